import json

import pytest

from sweeps.cli import main
from tests.core.corpus.files import numbered, write

SPEC = """
data: {dir: corpus, source: en, target: de, vocabulary: word}
space: {data.vocab_size: [20, 30], train.lr: [0.001, 0.002]}
arms: {baseline: {}, "[bold]amr": {graph: {source: amr}}}
"""


@pytest.fixture
def spec(tmp_path):
    write(tmp_path / "corpus", numbered("train", range(50)) | numbered("dev", [49, 50, 51]))
    return str(write(tmp_path, {"spec.yaml": SPEC}) / "spec.yaml")


def test_it_prints_each_distinct_corpus(spec, capsys):
    assert main(["prepare", spec]) == 0
    out = capsys.readouterr().out
    assert out.count("train: dropped 1, source also in dev or test") == 1
    for expected in ("Vocabulary: 20", "Vocabulary: 30", "Arm [bold]amr", "graph coverage"):
        assert expected in out
    assert "synthetic" not in out


def test_json(spec, capsys):
    assert main(["prepare", spec, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["rows"] == {"train": 49, "dev": 3}
    assert [corpus["vocabulary"] for corpus in answer["corpora"]] == [20, 30, 20, 30]


def test_the_demo_is_called_synthetic(tmp_path, capsys):
    write(tmp_path, {"spec.yaml": "data: {source: en, target: vi, vocabulary: word, max_rows: 50}"})
    assert main(["prepare", str(tmp_path / "spec.yaml")]) == 0
    assert "synthetic en-vi corpus" in capsys.readouterr().out


def test_a_fault_in_a_later_arms_file_is_bad_input(spec, tmp_path, capsys):
    write(tmp_path / "corpus", {"dev.amr": ["(a / b)", "(a / b))", "(a / b)"]})
    assert main(["prepare", spec, "--json"]) == 2
    out, err = capsys.readouterr()
    assert not out
    assert "dev.amr:2: malformed graph" in err
