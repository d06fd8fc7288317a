"""Folders as each released format version wrote them, from the synthetic corpus. Never write an archive again."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from semnmt_core import InputError, load
from sweeps.compatibility import check_spec, with_its_defaults
from sweeps.ledger import Ledger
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


def test_a_stored_sweep_keeps_the_defaults_of_its_release(sweep):
    (plain := sweep / "plain.yaml").write_text("data: {source: en, target: vi}")
    with closing(Ledger(sweep / "ledger.db")) as stored, closing(Ledger()) as new:
        specs = [with_its_defaults(read_spec(plain), ledger) for ledger in (stored, new)]
    assert [spec.example("baseline").train.optimizer for spec in specs] == ["adam", "muon"]


def test_a_stored_sweep_refuses_a_setting_that_its_release_lacked(sweep):
    with closing(Ledger(sweep / "ledger.db")) as ledger:
        check_spec(read_spec(sweep / "spec.yaml"), ledger, sweep)
        with pytest.raises(InputError, match=r"model\.norm was 'layer' and is now 'scale'"):
            check_spec(read_spec(sweep / "spec.yaml", sets=["model.norm=scale"]), ledger, sweep)


def test_a_stored_model_translates_as_it_did(sweep):
    (graph := sweep / "input.amr").write_text("(r / read-01 :ARG0 (t / teacher) :ARG1 (b / book))")
    found = load(sweep / "best", "cpu").translate(["The teacher reads a book."], files={".amr": graph})
    assert found == ["Người giáo viên đóng."]
