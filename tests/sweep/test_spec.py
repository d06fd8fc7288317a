import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError
from sweeps.preview import preview
from sweeps.spec import read_spec
from sweeps.spec.document import MAX_BYTES
from tests.sweep.sweeping import spec_of, write_spec

DATA = "data: {source: en, target: vi}\n"
AMR = f"""{DATA}model: {{backbone: transformer}}
space:
  model.backbone: [lstm, lightconv, transformer]
  train.lr: {{low: 3e-4, high: 1e-2, log: true}}
arms:
  baseline:
  amr:
    graph: {{source: amr}}
    space:
      graph.heads: {{values: [1, 2, 3], when: {{model.backbone: [lightconv, transformer]}}}}
      graph.layers: {{low: 1, high: 4}}
"""


def test_only_data_is_required(tmp_path):
    spec = spec_of(tmp_path, DATA)
    assert spec.options.name == "spec"
    assert [(arm.name, arm.searched) for arm in spec.arms] == [("baseline", [])]


def test_values_are_read_as_people_mean_them(tmp_path):
    text = "name: 2024\ndata: {source: no, target: en}\ntrain: {lr: 1e-4}\nmodel.backbone: BiLSTM\ngraph.senses: no\n"
    spec = spec_of(tmp_path, text + "search: {sampler: TPE}")
    flat = spec.example("baseline").flat()
    assert [flat[key] for key in ("data.source", "train.lr", "model.backbone", "graph.senses")] == [
        *("no", 1e-4, "bilstm", False)
    ]
    assert (spec.options.name, spec.options.search.sampler) == ("2024", "tpe")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_resaved_spec_is_the_same(tmp_path, encoding, ending):
    clean = spec_of(tmp_path, AMR)
    (tmp_path / "spec.yaml").write_bytes(AMR.rstrip().replace("\n", ending).encode(encoding))
    assert read_spec(tmp_path / "spec.yaml") == clean


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("model:\n  widht: 3", 3, "did you mean model.width"),
        ("serach: {trials: 2}", 2, "did you mean search"),
        ("model: {width: 8}\nmodel: {layers: 1}", 3, "given twice; first on line 2"),
        ("model: {width: 8}\nmodel.width: 16", 3, "given twice; first on line 2"),
        ("model:\n  width: wide", 3, "model.width: should be a valid integer"),
        ("model:\n  width: 10\n  heads: 4", 4, "4 does not divide"),
        ("model:\n\twidth: 8", 3, "not valid YAML"),
        ("model: 3", 2, "should be a mapping"),
        ("space:\n  train.seed: [1, 2]", 3, "cannot be searched"),
        ("space:\n  train.lr: 0.1", 3, "list of values"),
        ("space:\n  train.lr: {low: 1, hihg: 2}", 3, "did you mean high"),
        ("space:\n  train.lr: {low: 2, high: 1}", 3, "less than"),
        ("space:\n  model.dropout: {low: 0, high: 0.5, log: true}", 3, "above 0"),
        ("space:\n  model.backbone:\n  - lstm\n  - lsmt", 5, "lsmt"),
        ("space:\n  model.heads: [3, 5]", 3, "does not divide"),
        ("space:\n  model.heads: {values: [1], when: {model.heads: 1}}", 3, "circle"),
        ("space: {train.lr: {low: 1, high: 2}}\nsearch: {sampler: grid}", 3, "a grid needs"),
        ("arms:\n  a:\n    search: {trials: 2}", 4, "top of the spec"),
        ("arms: {a: {}, b: {}}\ncontrols: shuffled", 3, "needs an arm with a knowledge source"),
        ("arms: {a: {model.backbone: lstm}, b: {}}\ncompare_by: model.backbone", 3, "same values in every arm"),
        ("name: ../up", 2, "name:"),
        ("extends: spec.yaml", 2, "circle"),
        ("extends: missing.yaml", 2, "no file"),
        ("format: 99", 2, "format"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, line, message):
    with pytest.raises(InputError, match=f"spec.yaml:{line}: .*{message}"):
        spec_of(tmp_path, DATA + text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * (MAX_BYTES + 1), "at most"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(15)), "alias"),
        ("a: &a [*a]", "nested"),
        ("a: " + "[" * 100_000, "nested"),
    ],
    ids=["large", "bomb", "loop", "deep"],
)
def test_a_spec_past_the_limits_is_refused_quickly(tmp_path, text, message):
    started = time.process_time()
    with pytest.raises(InputError, match=message):
        spec_of(tmp_path, text)
    assert time.process_time() - started < 1


@given(st.lists(st.sampled_from([*AMR.split(" "), *"[]{},:&*!|>'\"#?-\n\t\0", "<<", "&a", "*a", "!!int"]), max_size=30))
def test_any_text_gives_a_spec_or_an_input_error(tmp_path_factory, words):
    try:
        spec = spec_of(tmp_path_factory.getbasetemp(), DATA + " ".join(words))
    except InputError as error:
        assert "spec.yaml" in str(error)
    else:
        assert spec.example(spec.baseline).data.source == "en"


def test_paths_are_relative_to_where_they_were_written(tmp_path, monkeypatch):
    (tmp_path / "parent").mkdir()
    write_spec(tmp_path / "parent", "data: {dir: corpus, source: en, target: vi}")
    child = write_spec(tmp_path, "extends: parent/spec.yaml")
    monkeypatch.chdir(tmp_path / "parent")
    assert read_spec(child).example("baseline").data.dir == str(tmp_path / "parent/corpus")
    assert read_spec(child, data="../2024").example("baseline").data.dir == str(tmp_path / "2024")


def test_extends_merges_arms_and_a_fixed_value_pins(tmp_path):
    write_spec(tmp_path, AMR, "base.yaml")
    spec = spec_of(tmp_path, "extends: base.yaml\ntrain.lr: 0.5\narms: {amr: {graph.layers: 3}, more: {}}")
    assert {arm.name: arm.searched for arm in spec.arms} == {
        "baseline": ["model.backbone"],
        "amr": ["model.backbone", "graph.heads"],
        "more": ["model.backbone"],
    }
    assert spec.example("amr").graph.layers == 3


def test_set_pins_a_searched_key_and_never_informs_the_baseline(tmp_path):
    spec = spec_of(tmp_path, AMR, "graph.layers=9", "graph.source=dependency", "arms.amr.model.width=64")
    assert "graph.layers" not in spec.spaces["amr"].dimensions
    amr, baseline = spec.example("amr"), spec.example("baseline")
    assert (amr.graph.layers, amr.graph.source, amr.model.width) == (9, "dependency", 64)
    assert (baseline.knowledge(), baseline.model.width) == ({}, 128)
    assert spec_of(tmp_path, DATA, "graph.source=amr").example("baseline").graph.source == "amr"


def test_an_arm_does_not_search_a_source_that_it_lacks(tmp_path):
    spec = spec_of(tmp_path, DATA + "space: {graph.layers: [1, 2]}\narms: {plain: {}, amr: {graph.source: amr}}")
    assert [arm.searched for arm in spec.arms] == [[], ["graph.layers"]]


def test_steps_anchors_and_merges(tmp_path):
    text = "arms:\n  a: &a {space: {model.dropout: {low: 0, high: 0.3, step: 0.1}}}\n  b: {<<: *a, model.layers: 1}"
    assert spec_of(tmp_path, DATA + text).spaces["b"].dimensions["model.dropout"].values == [0, 0.1, 0.2, 0.3]


def test_the_saved_spec_gives_the_same_sweep(tmp_path):
    spec = spec_of(tmp_path, AMR + "  lstm: {model.backbone: lstm}\ncontrols: [shuffled]", "data.dir=here")
    saved = spec_of(tmp_path, spec.as_yaml())
    assert (saved.options, saved.arms, list(saved.corpora())) == (spec.options, spec.arms, list(spec.corpora()))
    assert [space.dimensions for space in saved.spaces.values()] == [s.dimensions for s in spec.spaces.values()]


def test_corpora_cover_every_value_that_may_need_other_files(tmp_path):
    spec = spec_of(tmp_path, DATA + "space: {graph.source: [none, amr, dependency], data.vocab_size: [300, 400]}")
    needed = [settings for _, settings in spec.corpora()]
    assert {settings.graph.source for settings in needed} == {"none", "amr", "dependency"}
    assert {settings.data.vocab_size for settings in needed} == {300, 400}


def test_a_dry_run_calls_only_the_demo_corpus_synthetic(tmp_path):
    text = "data: {dir: demo, source: en, target: vi}"
    assert "synthetic" in next(preview(spec_of(tmp_path, text)))
    assert "synthetic" not in next(preview(spec_of(tmp_path, text, "data.train=mine.tsv")))


def test_only_arms_with_annotations_of_their_own_get_a_shuffled_control(tmp_path):
    text = """data: {source: zh, target: en}
radicals: {segmenter: entropy}
arms: {baseline: {}, parts: {radicals.character: true}, positions: {syntax.lstm_positions: source}}
controls: [shuffled]"""
    assert [arm.name for arm in spec_of(tmp_path, text).arms if arm.control] == ["parts-shuffled"]
