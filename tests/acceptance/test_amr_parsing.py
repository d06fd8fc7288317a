"""A corpus with no graphs, parsed by a real sweep's workers."""

import pytest

from sweeps.results import read_results
from tests.core.amr_parser import FAILING, PARSES, train_parser
from tests.sweep.sweeping import TINY, finish, launch, write_spec

pytestmark = pytest.mark.acceptance


def test_two_workers_parse_a_corpus_in_order(tmp_path):
    train_parser(tmp_path / "parser")
    sentences = list(PARSES)
    splits = {"train": sentences[2:] * 50, "dev": [FAILING, *sentences[:2]] * 200}
    (tmp_path / "corpus").mkdir()
    for split, lines in splits.items():
        (tmp_path / "corpus" / f"{split}.en").write_text("\n".join(lines))
        (tmp_path / "corpus" / f"{split}.vi").write_text(
            "\n".join(f"{line.upper()} {n}" for n, line in enumerate(lines))
        )
    rest = (
        "graph: {source: amr, parser: parser, width: 16, heads: 2}\nconfirm: {seeds: 0}\ntracking: {enabled: false}\n"
    )
    spec = write_spec(tmp_path, TINY + rest + "resources: {cpus: 0.5, workers: 2}\n")
    finish(launch("run", spec, "--out", tmp_path / "out", SEMNMT_CACHE=tmp_path / "cache", HF_HUB_OFFLINE=1))
    results = read_results(tmp_path / "out")
    assert [trial.state for trial in results.trials] == ["complete"]
    assert results.corpora["baseline"]["coverage"]["graph"]["dev"]["failed parses"] == 200
    graphs = ["(failed parse) amr-empty", "see-01 :ARG1 cat; cat :mod red", "see-01 :ARG1 cat; cat :mod blue"]
    assert [row["graph"] for row in results.splits["dev"].annotations["baseline"]] == graphs * 200
