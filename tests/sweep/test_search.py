"""Probes, budgets, starts and shared training, against made-up scores."""

import math
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

from semnmt_core import InputError
from sweeps.executor.recorder import Recorder
from sweeps.ledger import Ledger
from sweeps.planner.checkpoints import MOST_KEPT
from sweeps.planner.objective import check_objective
from sweeps.planner.planner import Planner
from sweeps.results import Point
from sweeps.store import FolderStore
from tests.sweep.playing import ARMS, DATA, RATES, count, near_the_best_rate, perform, play, trials
from tests.sweep.sweeping import spec_of

GRID = DATA + "confirm: {seeds: 0}\nspace:\n  model.layers: {low: 1, high: 8}\n  model.width: [16, 32, 64, 128, 256]\n"


def finished(ledger, **fields):
    return trials(ledger, phase="search", state="complete", **fields)


@pytest.mark.parametrize(("budget", "workers", "expected"), [(3, 1, 3), (5, 1, 3), (5, 4, 3), (12, 3, 6)])
def test_each_arm_finishes_its_best_and_the_rest_stay_paused_with_scores(tmp_path, budget, workers, expected):
    spec = spec_of(tmp_path, ARMS, f"search.trials={budget}", "model.backbone=lstm")
    ledger = play(spec, tmp_path, workers=workers)
    for winner in ledger.round.winners:
        tried, done = trials(ledger, arm=winner.arm, phase="search"), finished(ledger, arm=winner.arm)
        assert (len(tried), len(done)) == (budget, expected)
        assert all((t.state, t.updates, t.partial) == ("paused", 1, True) for t in tried if t not in done)
        assert winner.values == max(tried, key=lambda trial: near_the_best_rate(trial.settings)).values


def test_a_partly_trained_trial_never_wins(tmp_path):
    spec = spec_of(tmp_path, RATES, "confirm.seeds=1")
    ledger = play(spec, tmp_path, early=lambda settings: 40 + near_the_best_rate(settings))
    assert ledger.round.winners[0].values in [trial.values for trial in finished(ledger)]
    assert Recorder(spec, ledger, FolderStore(tmp_path)).best().state == "complete"


def test_slow_starters_are_found_where_probes_mislead(tmp_path):
    def layers(settings):
        return settings["model.layers"]

    ledger = play(spec_of(tmp_path, GRID, "search.trials=30"), tmp_path, layers, early=lambda s: -layers(s))
    assert max(trial.settings["model.layers"] for trial in finished(ledger)) == 8


def test_of_equally_good_models_the_small_are_tried(tmp_path):
    def mean_width(sampler):
        spec = spec_of(tmp_path, GRID, "search.trials=17", f"search.sampler={sampler}")
        late = trials(play(spec, tmp_path, lambda settings: 20))[5:]
        return sum(math.log2(trial.settings["model.width"]) for trial in late) / len(late)

    assert mean_width("gp") < 5.2 < mean_width("random")


def test_a_driver_that_restarts_around_every_job_searches_alike(tmp_path):
    spec = spec_of(tmp_path, GRID, "search.trials=14")

    def score(settings):
        return settings["model.layers"] * math.log(settings["model.width"])

    def reopened():
        recorder = Recorder(spec, ledger := Ledger(tmp_path / "ledger.db"), FolderStore(tmp_path))
        recorder.settle()
        return Planner(spec, ledger, count), recorder

    while lost := reopened()[0].next_job():
        planner, recorder = reopened()
        assert planner.next_job() == lost
        perform(lost, recorder, score)
    calm = play(spec, tmp_path / "calm", score)
    assert [(t.values, t.state) for t in trials(planner.ledger)] == [(t.values, t.state) for t in trials(calm)]


def test_a_larger_budget_finishes_paused_trials_and_disk_stays_bounded(tmp_path):
    def run(budget, ledger=None):
        spec = spec_of(tmp_path, GRID, f"search.trials={budget}", "search.sampler=random", "search.stop=pause")
        return play(spec, tmp_path, lambda s: s["model.layers"] + s["model.width"] / 500, ledger, trained=watch)

    def watch(job):
        updates[job.trial] += 1
        assert len(list(tmp_path.glob("checkpoints/*"))) <= MOST_KEPT + 4

    updates = Counter()
    ledger = run(40)
    states = Counter(trial.state for trial in trials(ledger))
    assert states["complete"] == 20 and states["paused"] <= MOST_KEPT and all(t.scores for t in trials(ledger))
    paused = [trial.number for trial in trials(ledger, state="paused")]
    assert len(finished(run(120, ledger))) == 40 and {updates[number] for number in paused} == {10}


@pytest.mark.parametrize("choice", [(), ("search.sampler=tpe", "search.stop=asha")])
def test_hours_end_the_search_with_a_winner_for_each_arm_and_outlast_a_kill(tmp_path, monkeypatch, choice):
    def tick(job):
        now[0] += 1

    now = [0.0]
    monkeypatch.setattr("time.time", lambda: now[0])
    spec, ledger = spec_of(tmp_path, ARMS, f"search.hours={80 / 3600}", "confirm.seeds=1", *choice), Ledger()
    planner, recorder = Planner(spec, ledger, count), Recorder(spec, ledger, FolderStore(tmp_path))
    for _ in range(6):
        perform(planner.next_job(), recorder, trained=tick)
    assert planner.next_job()
    now[0] += 1000
    recorder.settle()
    play(spec, tmp_path, ledger=ledger, trained=tick)
    assert 65 < sum(trial.updates for trial in trials(ledger, phase="search")) <= 80
    assert len(trials(ledger, phase="confirm")) == 2 and not Planner(spec, ledger, count).has_work()
    before = len(ledger.trials)
    play(spec_of(tmp_path, ARMS, f"search.hours={160 / 3600}", *choice), tmp_path, ledger=ledger, trained=tick)
    assert len(trials(ledger, phase="search")) > before


def test_each_arm_gets_one_model_however_short_the_time(tmp_path):
    ledger = play(spec_of(tmp_path, ARMS, "search.hours=1e-9"), tmp_path)
    assert [trial.arm for trial in finished(ledger)] == ["baseline", "amr"] and len(ledger.round.winners) == 2


def test_hours_are_not_spent_on_trials_that_all_fail(tmp_path):
    assert len(play(spec_of(tmp_path, RATES, "search.hours=1"), tmp_path, lambda settings: None).trials) == 10


@pytest.mark.parametrize(("objective", "rate"), [("best_dev_bleu", 0.01), ("dev_ter", 0.1), ("DEV_LOSS", 0.001)])
def test_any_logged_score_ranks_in_its_own_direction(tmp_path, objective, rate):
    spec = spec_of(tmp_path, DATA + "space: {train.lr: [0.001, 0.01, 0.1]}", f"search.objective={objective}")
    bleu = {0.001: 20, 0.01: 30, 0.1: 10}
    ledger = play(spec, tmp_path, lambda s: bleu[s["train.lr"]], early=lambda s: -s["train.lr"])
    assert ledger.round.winners[0].values == {"train.lr": rate}


def test_given_configurations_come_first_in_every_arm_that_can_take_them(tmp_path):
    starts = "search.start_from: [{train.lr: 2e-3, model: {backbone: transformer}, graph.heads: 2}, {train.lr: 0.05}]"
    ledger = play(spec := spec_of(tmp_path, ARMS + starts, "search.trials=4"), tmp_path)
    first = {"model.backbone": "transformer", "train.lr": 0.002}
    assert [trial.values for trial in trials(ledger)[:2]] == [first, first | {"graph.heads": 2}]
    assert [trial.values["train.lr"] for trial in trials(ledger)[2:4]] == [0.05, 0.05]
    assert spec_of(tmp_path, spec.as_yaml()).options == spec.options


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("start_from: {train.rl: 0.01}", "entry 1: train.rl: is searched in no arm; did you mean train.lr"),
        ("start_from: [{train.lr: 0.01}, {train.lr: 5}]", "entry 2: train.lr: 5.0 is outside its space"),
        ("start_from: [{train.lr: fast}]", "entry 1: train.lr: should be a valid number"),
        ("start_from: [{graph.heads: 3}]", "entry 1: graph.heads"),
        ("start_from: [[1, 2]]", "should be sweep folders, or configurations"),
        ("start_from: nowhere", "search.start_from: .*nowhere.* is not a sweep folder"),
        ("objective: test_bleu", "should be a dev score"),
    ],
)
def test_a_bad_start_or_objective_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        Planner(spec_of(tmp_path, f"{ARMS}search.{line}"), Ledger(), count)


def test_an_earlier_sweep_guides_the_first_trials_and_is_needed_only_once(tmp_path):
    earlier = tmp_path / "earlier"
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/sweep-1.zip", earlier)
    facts = Ledger(earlier / "ledger.db").facts
    (earlier / "ledger.db").unlink()
    (ledger := Ledger(earlier / "ledger.db")).note(**facts)
    play(spec_of(tmp_path, RATES, "search={trials: 12, sampler: random}"), earlier, ledger=ledger)
    best = max(trials(ledger), key=lambda trial: trial.scores["dev"]["bleu"])
    text = RATES + "search: {start_from: earlier, trials: 4, opening: 1, seed: 5}"
    ledger = play(spec_of(tmp_path, text), tmp_path)
    assert ledger.trials[1].values == best.values and near_the_best_rate(ledger.trials[4].settings) > 45
    with pytest.raises(InputError, match="no fully trained trial whose settings lie"):
        Planner(spec_of(tmp_path, text, "space.train.lr={low: 1, high: 2}"), Ledger(), count)
    shutil.rmtree(earlier)
    assert len(play(spec_of(tmp_path, text, "search.trials=6"), tmp_path, ledger=ledger).trials) == 6
    (moved := tmp_path / "moved").mkdir()
    assert len(play(spec_of(moved, text, "search.trials=7"), tmp_path, ledger=ledger).trials) == 7


@pytest.mark.parametrize(("objective", "message"), [("unknown", "no score unknown"), ("dev_loss", "vocabularies")])
def test_an_objective_must_suit_every_trial(tmp_path, objective, message):
    sets = (f"search.objective={objective}", "data.vocabulary=word", "data.max_rows=50")
    check_objective(spec_of(tmp_path, DATA, *sets))
    with pytest.raises(InputError, match=message):
        check_objective(spec_of(tmp_path, DATA + "space: {data.vocabulary: [word, bpe]}", sets[0], sets[2]))


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("choice", ["sampler=gp", "sampler=grid", "stop=asha"])
def test_trials_that_differ_only_in_decoding_train_once(tmp_path, choice, workers):
    text = DATA + "space: {decode.beam: [1, 2, 3], train.lr: [1e-4, 1e-3, 1e-2, 0.2]}\nconfirm.seeds: 0"
    spec, updates = spec_of(tmp_path, text, f"search.{choice}", "search.trials=12"), Counter()
    ledger = play(spec, tmp_path, workers=workers, trained=lambda job: updates.update([job.settings["train.lr"]]))
    assert len(ledger.trials) == 12 and all(trial.scores for trial in trials(ledger))
    assert all(trial.updates == len(trial.evaluations) == updates[trial.values["train.lr"]] for trial in trials(ledger))
    assert updates[0.01] == 10 and len(list(tmp_path.glob("checkpoints/*"))) <= 2


def test_planning_takes_under_a_second_at_500_trials(tmp_path):
    text = ARMS + "      graph.layers: {low: 1, high: 4}\n      model.dropout: {low: 0, high: 0.5}\n"
    text = text.replace("  baseline: {}\n", "") + "confirm.seeds: 0"
    spec, ledger = spec_of(tmp_path, text, "search={trials: 600, opening: 1}"), Ledger()
    space = spec.spaces["amr"]
    for values in [each for seed in (0, 1) for each in space.draws(seed) if space.valid(each)][:500]:
        number = ledger.add_trial("amr", None, "search", values, space.fixed | {"train.seed": 1}).number
        bleu, whole = near_the_best_rate(values), number % 2 == 0
        for until in (0.1, 1.0)[: 1 + whole]:
            ledger.start_job(number, until)
            point = Point(round(10 * until), 1, 1, {"dev_loss_per_char": -bleu})
            ending = {"state": "complete" if whole else "stopped", "scores": {"dev": {"bleu": bleu}}}
            ledger.update(number, point, "ended", updates=point.updates, **ending)
    planner, seconds = Planner(spec, ledger, count), []
    for _ in range(6):
        started = time.process_time()
        assert planner.next_job()
        seconds.append(time.process_time() - started)
    print("seconds for each job:", seconds)
    # One of them waits for scikit-learn and Optuna to be imported.
    assert len(ledger.trials) > 502 and sorted(seconds)[-2] < 1
