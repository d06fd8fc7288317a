"""Folders as each released format version wrote them, from the synthetic corpus. Never write an archive again."""

import json
import shutil
from pathlib import Path

import pytest

from semnmt_core import load
from sweeps.report import write_report
from sweeps.results import read_results
from sweeps.spec import read_spec


@pytest.fixture(params=[1])
def sweep(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"sweep-{request.param}.zip"), tmp_path)
    return tmp_path


def test_a_stored_sweep_gives_its_verdict_again(sweep):
    (before,) = json.loads((sweep / "verdict.json").read_bytes())["comparisons"]
    write_report(sweep)
    (after,) = json.loads((sweep / "verdict.json").read_bytes())["comparisons"]
    assert (after["outcome"], after["delta_bleu"]) == (before["outcome"], pytest.approx(before["delta_bleu"]))
    assert [trial.state for trial in read_results(sweep).trials] == ["complete"] * 6
    assert list(read_spec(sweep / "spec.yaml").spaces) == ["baseline", "positions"]


def test_a_stored_model_translates_as_it_did(sweep):
    (graph := sweep / "input.amr").write_text("(r / read-01 :ARG0 (t / teacher) :ARG1 (b / book))")
    found = load(sweep / "best", "cpu").translate(["The teacher reads a book."], files={".amr": graph})
    assert found == ["Người giáo viên đóng."]
