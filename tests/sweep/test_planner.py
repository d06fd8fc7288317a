"""The planner against made-up scores, with no training."""

from collections import Counter

import pytest

from tests.sweep.playing import ARMS, DATA, FINITE, near_the_best_rate, play, trials
from tests.sweep.sweeping import spec_of


@pytest.mark.parametrize("sampler", ["gp", "grid", "random", "tpe"])
def test_a_finite_space_is_used_up_with_nothing_invalid_or_repeated(tmp_path, sampler):
    ledger = play(spec_of(tmp_path, FINITE, f"search.sampler={sampler}", "search.trials=50"), tmp_path, workers=3)
    tried = Counter(tuple(trial.values.values()) for trial in trials(ledger))
    lstms = [("lstm", layers) for layers in (1, 2, 3)]
    assert tried == Counter(lstms + [("transformer", layers, heads) for layers in (1, 2, 3) for heads in (2, 4)])


def test_arms_open_with_the_same_draws_which_cover_the_backbones(tmp_path):
    ledger = play(spec_of(tmp_path, ARMS, "search.trials=7"), tmp_path)
    baseline, amr = (
        [(t.values["model.backbone"], t.values["train.lr"]) for t in trials(ledger, arm=arm, phase="search")]
        for arm in ("baseline", "amr")
    )
    assert len(baseline) == len(amr) == 7
    assert baseline[:5] == amr[:5]
    assert {backbone for backbone, _ in baseline[:3]} == {"lstm", "bilstm", "transformer"}


def test_an_opening_draw_that_one_arm_cannot_take_is_given_to_none(tmp_path):
    text = "space: {model.width: [12, 16, 24]}\nmodel.heads: 2\narms: {a: {}, b: {graph: {source: amr, heads: 3}}}"
    ledger = play(spec_of(tmp_path, DATA + text, "search.trials=2"), tmp_path)
    assert {trial.settings["model.width"] for trial in trials(ledger)} == {12, 24}


def test_samplers_close_in_on_the_best_where_random_search_does_not(tmp_path):
    def late_mean(sampler):
        spec = spec_of(tmp_path, ARMS, f"search.sampler={sampler}", "search.trials=24", "search.stop=none")
        late = trials(play(spec, tmp_path), phase="search")[24:]
        return sum(trial.scores["dev"]["bleu"] for trial in late) / len(late)

    assert min(late_mean("gp"), late_mean("tpe")) > late_mean("random") + 2


def test_extending_gives_the_trials_of_one_longer_search(tmp_path):
    short, long = (
        spec_of(tmp_path, ARMS, f"search.trials={n}", "confirm.seeds=0", "search.sampler=tpe") for n in (3, 7)
    )
    extended = play(long, tmp_path, ledger=play(short, tmp_path))
    assert [t.values for t in trials(extended)] == [t.values for t in trials(play(long, tmp_path))]


def test_winners_are_confirmed_under_seeds_of_their_own(tmp_path):
    ledger = play(spec_of(tmp_path, ARMS, "model.backbone=lstm"), tmp_path, workers=4)
    for arm in ("baseline", "amr"):
        best = max(trials(ledger, arm=arm, phase="search"), key=lambda trial: trial.scores["dev"]["bleu"])
        assert [trial.values for trial in trials(ledger, arm=arm, phase="confirm")] == [best.values] * 3
    seeds = {trial.seed for trial in trials(ledger, phase="confirm")}
    assert len(seeds) == 6 and not seeds & {trial.seed for trial in trials(ledger, phase="search")}


def test_lower_ter_wins(tmp_path):
    ledger = play(spec_of(tmp_path, DATA + "space: {train.lr: [0.01, 0.1]}", "search.objective=ter"), tmp_path)
    assert ledger.round.winners[0].values == {"train.lr": 0.1}


def test_arms_are_confirmed_on_the_backbone_that_is_best_for_both(tmp_path):
    table = {
        "none": {"lstm": 30, "bilstm": 28, "transformer": 10},
        "amr": {"lstm": 10, "bilstm": 28, "transformer": 40},
    }
    ledger = play(spec_of(tmp_path, ARMS), tmp_path, lambda s: table[s["graph.source"]][s["model.backbone"]])
    assert {trial.settings["model.backbone"] for trial in trials(ledger, phase="confirm")} == {"bilstm"}


def test_a_failed_trial_never_wins_and_its_backbone_is_not_confirmed(tmp_path):
    def score(settings):
        lstm = settings["model.backbone"] == "lstm"
        return None if lstm and settings["graph.source"] == "amr" else 90 if lstm else 10

    ledger = play(spec_of(tmp_path, ARMS), tmp_path, score)
    (backbone,) = {trial.settings["model.backbone"] for trial in trials(ledger, phase="confirm")}
    assert backbone != "lstm" and trials(ledger, state="failed")


@pytest.mark.parametrize("backbone", ["lstm", "bilstm", "transformer"])
def test_an_arm_that_fixes_its_backbone_is_met_there_even_if_the_baseline_never_tried_it(tmp_path, backbone):
    ledger = play(spec_of(tmp_path, ARMS, f"arms.amr.model.backbone={backbone}", "search.trials=1"), tmp_path)
    assert [trial.settings["model.backbone"] for trial in trials(ledger, phase="confirm")] == [backbone] * 6


def test_arms_that_fix_different_backbones_keep_them(tmp_path):
    ledger = play(spec_of(tmp_path, DATA + "arms: {a: {model.backbone: lstm}, b: {}}"), tmp_path)
    confirmed = {trial.arm: trial.settings["model.backbone"] for trial in trials(ledger, phase="confirm")}
    assert confirmed == {"a": "lstm", "b": "transformer"}


def test_compare_by_gives_each_value_its_own_budget_and_winners(tmp_path):
    spec = spec_of(tmp_path, ARMS, "compare_by=model.backbone", "search.trials=2", "confirm.seeds=1")
    ledger = play(spec, tmp_path)
    assert all(trial.group == trial.settings["model.backbone"] for trial in trials(ledger))
    counts = Counter((trial.arm, trial.group, trial.phase) for trial in trials(ledger))
    assert len(counts) == 12 and all(n == (2 if phase == "search" else 1) for (*_, phase), n in counts.items())
    assert [comparison.group for comparison in spec.comparisons()] == ["lstm", "bilstm", "transformer"]


def test_controls_are_the_winners_with_one_change(tmp_path):
    spec = spec_of(tmp_path, ARMS, "controls=[shuffled, widened]", "model.backbone=transformer", "confirm.seeds=1")
    confirmed = {t.arm: t.settings | {"train.seed": 0} for t in trials(play(spec, tmp_path), phase="confirm")}
    assert confirmed["amr-shuffled"] == confirmed["amr"] | {"graph.shuffle": True}
    # 128 times the root of 2 is 181, and four heads allow 180 or 184.
    assert confirmed["amr-widened"] == confirmed["baseline"] | {"model.width": 180}
    assert [(comparison.arm, comparison.against) for comparison in spec.comparisons()] == [
        *[("amr", "baseline"), ("amr-shuffled", "baseline"), ("amr", "amr-shuffled"), ("amr", "amr-widened")]
    ]


def test_asha_stops_trials_against_their_own_arm_only(tmp_path):
    spec = spec_of(tmp_path, ARMS, "search.stop=asha", "search.sampler=random", "search.opening=10")
    ledger = play(spec, tmp_path, lambda s: near_the_best_rate(s) + (40 if s["graph.source"] == "amr" else 0))
    baseline, amr = ([t.state for t in trials(ledger, arm=arm, phase="search")] for arm in ("baseline", "amr"))
    assert baseline == amr and 2 <= baseline.count("stopped") < 9
    assert all(trial.scores and trial.updates in (2, 4) for trial in trials(ledger, state="stopped"))
    assert all(trial.state == "complete" for trial in trials(ledger, phase="confirm"))


def test_confirmation_is_repeated_only_for_new_winners_or_more_seeds(tmp_path):
    def rerun(ledger, *sets):
        ledger = play(spec_of(tmp_path, DATA, *sets), tmp_path, ledger=ledger)
        return ledger, [trial.round for trial in trials(ledger, phase="confirm")]

    ledger, rounds = rerun(None, "space.train.lr=[0.001]", "confirm.seeds=2")
    assert rounds == [1, 1]
    assert rerun(ledger, "space.train.lr=[0.001, 1]", "confirm.seeds=2")[1] == [1, 1]
    assert rerun(ledger, "space.train.lr=[0.001, 1]", "confirm.seeds=3")[1] == [1, 1, 2]
    assert rerun(ledger, "space.train.lr=[0.001, 1, 0.01]", "confirm.seeds=2")[1] == [1, 1, 2, 3, 3]


def test_an_arm_that_is_added_later_takes_no_seed_of_a_control(tmp_path):
    sets = "controls=[shuffled, widened]", "search.trials=1", "model.backbone=transformer"
    ledger = play(spec_of(tmp_path, ARMS, *sets), tmp_path)
    before = len(ledger.trials)
    play(spec_of(tmp_path, ARMS + "  late: {graph.source: amr}", *sets, "confirm.seeds=4"), tmp_path, ledger=ledger)
    confirmed = trials(ledger, phase="confirm")
    assert before == 2 + 4 * 3 and len(confirmed) == len({trial.seed for trial in confirmed}) == 7 * 4
