"""Makes `best/` an MLflow model, where it lies and in the tracking store."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from sweeps import package
from sweeps.engines.settings import TrialSettings
from sweeps.engines.table import ENGINES
from sweeps.results import Results, Trial
from sweeps.tracking import pyfunc

NAME = "best"
TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
_LOADER = "semnmt_pyfunc"
_FILES = ("MLmodel", "code", "conda.yaml", "python_env.yaml", "requirements.txt")
_SWEEP_ONLY = ("ray", "optuna")
_SLOWEST_BYTES_PER_SECOND = 5_000_000


def exported(results: Results) -> Trial | None:
    """The trial in `best/`, once the sweep has ended."""
    there = results.finished and (results.folder / NAME / "model.json").exists()
    return results.trials[results.best - 1] if there and results.best else None


def describe(folder: Path, trial: Trial) -> None:
    """Add to the model folder of `trial` the files that MLflow opens it by."""
    settings = TrialSettings.parse(trial.settings)
    # A column with no name is the only signature that takes a plain list of strings.
    text = Schema([ColSpec("string")])
    params = [ParamSpec(name, "string", [], (-1,)) for name in ("amr", "conllu")]
    signature = ModelSignature(text, text, ParamSchema([*params, ParamSpec("beam", "long", settings.decode.beam)]))
    needs = package.requirements(package.LANGUAGE_EXTRAS if settings.knowledge() else (), without=_SWEEP_ONLY)
    with tempfile.TemporaryDirectory(prefix=".mlflow-", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        loader, wheel = Path(scratch, f"{_LOADER}.py"), Path(scratch, package.wheel_name())
        shutil.copyfile(pyfunc.__file__, loader)
        wheel.write_bytes(package.wheel(specs=False))
        code = [str(loader), str(wheel)]
        # It asks for an input example, which it would load the model to try.
        with warnings.catch_warnings(action="ignore"):
            mlflow.pyfunc.save_model(str(new), _LOADER, code_paths=code, signature=signature, pip_requirements=needs)
        for earlier in set((folder / "code").glob(f"{package.NAME}-*.whl")) - {folder / "code" / wheel.name}:
            earlier.unlink()
        for path in _files(new, _FILES):
            (folder / path.parent).mkdir(exist_ok=True)
            (new / path).replace(folder / path)


def log(client: MlflowClient, experiment: str, run: str, folder: Path, trial: Trial) -> str:
    """Log the described `folder` as the model of `run`, unless that has been done. Returns its URI."""
    found = client.search_logged_models([experiment], f"name = '{NAME}' AND source_run_id = '{run}'")
    tags = {"semnmt.trial": str(trial.number), "semnmt.arm": trial.arm}
    ready = [model for model in found if model.status == "READY"]
    model = [*ready, *found][0] if found else client.create_logged_model(experiment, NAME, run, tags)
    if not ready:
        _upload(client, model, folder, trial)
        client.finalize_logged_model(model.model_id, "READY")
    state = client.get_run(run)
    linked = [output.model_id for output in state.outputs.model_outputs] if state.outputs else []
    if model.model_id not in linked and state.info.lifecycle_stage == "active":
        client.log_outputs(run, [LoggedModelOutput(model.model_id, trial.updates)])
    return model.model_uri


def _upload(client: MlflowClient, model: LoggedModel, folder: Path, trial: Trial) -> None:
    """Whatever else the user keeps in `folder` stays there."""
    own = ENGINES[TrialSettings.parse(trial.settings).engine].files
    code = (f"code/{_LOADER}.py", f"code/{package.wheel_name()}")
    names = {"model.json", "subwords.model", *own, *_FILES, *code} - {"MLmodel", "code"}
    for path in _files(folder, tuple(sorted(names))):
        with _time_for((folder / path).stat().st_size):
            client.log_model_artifact(model.model_id, str(folder / path), "/".join(path.parent.parts) or None)
    manifest = Model.load(folder)
    manifest.model_id, manifest.run_id = model.model_id, model.source_run_id
    with tempfile.TemporaryDirectory() as scratch:
        manifest.save(f"{scratch}/MLmodel")
        client.log_model_artifact(model.model_id, f"{scratch}/MLmodel")


def _files(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """The files at or under `names`, relative to `folder`."""
    paths = (path for name in names for path in [folder / name, *sorted((folder / name).rglob("*"))])
    return [path.relative_to(folder) for path in paths if path.is_file()]


@contextmanager
def _time_for(size: int) -> Iterator[None]:
    """A server answers an upload only once it has passed the file on to its own storage."""
    with mock.patch.dict(os.environ, {TIMEOUT: str(int(os.environ[TIMEOUT]) + size // _SLOWEST_BYTES_PER_SECOND)}):
        yield
