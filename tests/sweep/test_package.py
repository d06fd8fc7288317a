import io
import zipfile

import sweeps
from sweeps import package


def names(wheel):
    return set(zipfile.ZipFile(io.BytesIO(wheel)).namelist())


def test_a_users_files_beside_the_specs_stay_at_home(tmp_path, monkeypatch):
    assert {"sweeps/search_spaces/amr.yaml", "sweeps/search_spaces/paper/amr.yaml"} <= names(package.wheel())
    (specs := tmp_path / "sweeps/search_spaces").mkdir(parents=True)
    (specs / "plain.yaml").write_text("data: {source: en, target: vi}")
    (specs / "team.yaml").write_text("tracking: {uri: 'https://me:letmein@mlflow.example'}")
    (specs / "train.en").write_text("A private corpus.")
    monkeypatch.setattr(sweeps, "__path__", [str(specs.parent)])
    assert {name for name in names(package.wheel()) if "search_spaces" in name} == {"sweeps/search_spaces/plain.yaml"}
    assert not any("search_spaces" in name for name in names(package.wheel(specs=False)))
