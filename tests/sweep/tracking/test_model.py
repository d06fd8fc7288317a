import shutil
from pathlib import Path

import pytest

from semnmt_core import load
from sweeps.results import read_results
from sweeps.tracking.database import GUARDS

SENTENCES = ["The teacher reads a book.", "", "The teacher reads."]
GRAPHS = [
    "(r / read-01 :ARG0 (t / teacher)\n  :ARG1 (b / book))",
    "(a / amr-empty)",
    "(r / read-01 :ARG0 (t / teacher))",
]


def test_a_described_folder_translates_through_mlflow_after_a_move(tmp_path, monkeypatch):
    for name, value in GUARDS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(tmp_path)  # So that MLflow's change to the path is undone.
    from mlflow.exceptions import MlflowException
    from mlflow.pyfunc import load_model

    from sweeps.tracking.model import describe, exported

    shutil.unpack_archive(Path(__file__).parents[2] / "stored/sweep-1.zip", tmp_path / "first")
    for _ in range(2):
        describe(tmp_path / "first/best", exported(read_results(tmp_path / "first")))
    best = (tmp_path / "first").rename(tmp_path / "moved here") / "best"
    (graphs := tmp_path / "input.amr").write_text("\n\n".join(GRAPHS))
    model, direct = load_model(str(best)), load(best)
    for params in ({}, {"beam": 1}):
        expected = direct.translate(SENTENCES, files={".amr": graphs}, **params)
        assert model.predict(SENTENCES, params | {"amr": GRAPHS}) == expected
    assert model.predict(SENTENCES[0], {"amr": GRAPHS[:1], "beam": 1}) == expected[:1]
    with pytest.raises(MlflowException, match=r"none were given with params\.amr"):
        model.predict(SENTENCES)
    with pytest.raises(MlflowException, match=r"^params\.amr"):
        model.predict(SENTENCES, {"amr": GRAPHS[:1]})
