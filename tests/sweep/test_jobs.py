"""Real training through the planner, the worker and the ledger, in this process."""

import hashlib
import itertools

import pytest

from semnmt_core import InputError, SemnmtError
from sweeps.compatibility import check_corpus, check_spec
from sweeps.corpora import prepare_corpora
from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import Translated, run_job, score_job
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from sweeps.store import FolderStore, checkpoint_key
from tests.core.toys import write_graph_task
from tests.sweep.sweeping import TINY, TWO_ARMS, spec_of, train_here


@pytest.fixture
def corpus(tmp_path):
    return write_graph_task(tmp_path / "corpus")


def curve(trial):
    return [(point.updates, point.metrics) for point in trial.evaluations], trial.scores


def test_other_test_references_leave_the_same_trials_chosen(tmp_path, corpus):
    spec = spec_of(tmp_path, TINY + TWO_ARMS, "search={trials: 3, opening: 2}", "confirm.seeds=1")
    first = train_here(spec, tmp_path / "first")
    (corpus / "test.vi").write_text("nothing like it\n" * 40)
    second = train_here(spec, tmp_path / "second")

    def choices(ledger):
        return [(t.arm, t.values, t.seed, t.scores["dev"], bool(t.checkpoint)) for t in ledger.trials.values()]

    assert choices(first) == choices(second) and first.round == second.round
    assert first.trials[8].scores["test"] != second.trials[8].scores["test"]
    assert [sorted(trial.scores) for trial in first.trials.values()] == [["dev"]] * 6 + [["dev", "test"]] * 2
    assert sorted(path.parent.name for path in tmp_path.glob("first/trials/*/test.txt")) == ["0007", "0008"]


def test_a_trial_that_turns_nan_fails_alone_and_only_the_best_checkpoint_is_kept(tmp_path, corpus):
    spec = spec_of(tmp_path, TINY + "space: {train.lr: [1e30, 0.03, 1e-9]}", "confirm.seeds=0")
    by_rate = {trial.values["train.lr"]: trial for trial in train_here(spec, tmp_path).trials.values()}
    assert [by_rate[rate].state for rate in (1e30, 0.03, 1e-9)] == ["failed", "complete", "complete"]
    assert by_rate[1e30].error.startswith("DivergedError") and "Traceback" in by_rate[1e30].error
    best = by_rate[0.03].number
    assert set(FolderStore(tmp_path).keys_under("checkpoints")) == {checkpoint_key(best, 8), checkpoint_key(best, 12)}


@pytest.mark.parametrize("damage", ["none", "truncated", "missing"])
def test_an_interrupted_trial_ends_as_an_uninterrupted_one(tmp_path, corpus, damage):
    spec, store = spec_of(tmp_path, TINY, "confirm.seeds=0"), FolderStore(tmp_path)
    ledger = Ledger(tmp_path / "ledger.db")
    events = run_job(Planner(spec, ledger, len).next_job(), store, "cpu")
    for event in itertools.islice(events, 2):
        Recorder(spec, ledger, store).record(1, event)
    unrecorded = next(events).checkpoint
    ledger = Ledger(tmp_path / "ledger.db")
    Recorder(spec, ledger, store).settle()
    key = ledger.trials[1].checkpoint
    assert set(store.keys_under("checkpoints")) == {checkpoint_key(1, 4), key} and key != unrecorded
    if damage == "truncated":
        store.put(key, store.get(key)[:1000])
    if damage == "missing":
        store.delete(key)
    events = list(run_job(Planner(spec, ledger, len).next_job(), store, "cpu"))
    assert [event.point.updates for event in events[:-1]] == ([12] if damage == "none" else [8, 12])
    for event in events:
        Recorder(spec, ledger, store).record(1, event)
    assert curve(Ledger(tmp_path / "ledger.db").trials[1]) == curve(train_here(spec, tmp_path / "whole").trials[1])


def test_a_store_that_cannot_be_written_ends_the_sweep_and_spares_the_trial(tmp_path, corpus):
    spec, ledger = spec_of(tmp_path, TINY), Ledger()
    with pytest.raises(SemnmtError, match="trial 1 cannot go on"):
        train_here(spec, corpus / "dev.en", ledger)
    assert ledger.trials[1].open


def test_a_trial_that_keeps_killing_its_worker_fails(tmp_path):
    spec, ledger = spec_of(tmp_path, TINY, "confirm.seeds=0"), Ledger()
    planner, recorder, states = Planner(spec, ledger, len), Recorder(spec, ledger, FolderStore(tmp_path)), []
    while job := planner.next_job():
        recorder.lost(job.trial, "out of memory")
        states.append(ledger.trials[1].state)
    assert states == ["paused", "paused", "failed"]


def started(spec):
    ledger = Ledger()
    ledger.note(compare_by=None, objective="bleu", arms=[], **prepare_corpora(spec, None).facts())
    planner = Planner(spec, ledger, len)
    assert planner.next_job() and planner.next_job()
    return ledger


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("train.max_updates=13", "train.max_updates was 12 and is now 13"),
        ("graph.layers=1", "graph.layers was 2 and is now 1"),
        ("train.lr=0.01", "train.lr is no longer searched in arm amr"),
        ("space.train.lr={low: 0.1, high: 1}", "train.lr can no longer be"),
        ("space.model.layers=[1, 2]", "model.layers is now searched"),
        ("search.objective=chrf", "objective was 'bleu' and is now 'chrf'"),
    ],
)
def test_a_change_that_makes_trials_incomparable_is_refused(tmp_path, corpus, change, message):
    ledger = started(spec_of(tmp_path, TINY + TWO_ARMS))
    with pytest.raises(InputError, match=message):
        check_spec(spec_of(tmp_path, TINY + TWO_ARMS, change), ledger, tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("dev.vi", "con", "cai", "the text differs: dev.vi"),
        ("train.amr", "cat", "dog", "annotations .* arm amr differ: train.amr"),
    ],
)
def test_a_sweep_may_grow_and_its_corpus_may_move_but_not_change(tmp_path, corpus, name, old, new, message):
    ledger = started(spec_of(tmp_path, TINY + TWO_ARMS))
    moved = corpus.rename(tmp_path / "moved")
    sets = f"data.dir={moved}", "search.trials=99", "space.train.lr={low: 1e-3, high: 1}", "controls=shuffled"
    spec = spec_of(tmp_path, TINY + TWO_ARMS + "  deep: {model.layers: 2}", *sets)
    check_spec(spec, ledger, tmp_path)
    check_corpus(spec, ledger, tmp_path, None)
    (moved / name).write_text((moved / name).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        check_corpus(spec, ledger, tmp_path, None)


@pytest.mark.parametrize(
    ("arm", "name", "old", "new"),
    [
        ("kg.constraint: monolingual", "kg.tsv", "ab\tnear\tcd", "ab\tnear\tef"),
        ("syntax: {pretrain: dependency, epochs: 1}", "train.en.conllu", "\t2\tdep", "\t1\tdep"),
    ],
)
def test_knowledge_that_is_in_no_column_may_be_saved_again_but_not_change(tmp_path, corpus, arm, name, old, new):
    (corpus / "kg.tsv").write_text("head\trelation\ttail\nab\tnear\tcd\ncd\tnear\tef\nef\tfar\tab\n")
    chain = "1\t{}\t_\tX\t_\t_\t0\troot\t_\t_\n2\t{}\t_\tX\t_\t_\t1\tdep\t_\t_\n3\t{}\t_\tX\t_\t_\t2\tdep\t_\t_\n\n"
    sources = (corpus / "train.en").read_text().splitlines()
    (corpus / "train.en.conllu").write_text("".join(chain.format(*line.split()) for line in sources))
    spec, path = spec_of(tmp_path, TINY + f"arms: {{plain: {{}}, a: {{{arm}}}}}"), corpus / name
    ledger = started(spec)
    assert ledger.facts["corpora"]["a"]["annotation_files"] == {name: hashlib.sha256(path.read_bytes()).hexdigest()}
    path.write_text(path.read_text(), newline="\r\n")
    check_corpus(spec, ledger, tmp_path, None)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"arm a differ: {name}"):
        check_corpus(spec, ledger, tmp_path, None)


def test_arms_scored_on_different_sentences_are_refused(tmp_path, corpus):
    (write_graph_task(tmp_path / "other") / "dev.vi").write_text("something else\n" * 40)
    with pytest.raises(InputError, match="arm b has other dev or test sentences"):
        prepare_corpora(spec_of(tmp_path, TINY + "arms: {a: {}, b: {data.dir: other}}"), None)


def test_a_worker_with_a_gpu_leaves_scoring_to_others(tmp_path, corpus):
    spec = spec_of(tmp_path, TINY, "confirm.seeds=0")
    job, store = Planner(spec, Ledger(), len).next_job(), FolderStore(tmp_path)
    *_, translated = run_job(job, store, "cpu", holds_gpu=True)
    *_, scored = run_job(job, store, "cpu")
    assert isinstance(translated, Translated)
    assert score_job(job, translated).scores == scored.scores
