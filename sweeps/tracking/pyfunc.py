"""What MLflow calls to open a model folder. A copy goes in the folder's `code/`, beside a wheel of semnmt."""

import importlib.util
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

_unpacked: list[tempfile.TemporaryDirectory[str]] = []


class TranslationModel:
    def __init__(self, folder: Path) -> None:
        from sweeps.engines.models import load_model

        self.translator = load_model(folder)
        # The scoring server calls from several threads.
        self.turn = threading.Lock()

    def predict(self, sentences: Any, params: dict[str, Any]) -> list[str]:
        """MLflow's signature has made `sentences` a table of one column, and filled in `params`."""
        from semnmt_core import InputError

        lines = sentences.iloc[:, 0].tolist()
        if not all(isinstance(line, str) for line in lines):
            raise MlflowException.invalid_parameter_value("every sentence should be a string")
        suffixes = {"amr": ".amr", "conllu": f".{self.translator.pipeline.settings.data.source}.conllu"}
        with self.turn, tempfile.TemporaryDirectory() as scratch:
            files = {suffix: Path(scratch, f"params.{name}") for name, suffix in suffixes.items() if len(params[name])}
            for path in files.values():
                path.write_text("".join(f"{text.strip()}\n\n" for text in params[path.suffix[1:]]), "utf-8")
            try:
                return self.translator.translate(lines, params["beam"], files)
            except InputError as error:
                problem = str(error).replace(f"{scratch}/", "")
                for name in suffixes:
                    problem = problem.replace(f"--{name}", f"params.{name}")
                raise MlflowException.invalid_parameter_value(problem) from None


def _load_pyfunc(path: str) -> TranslationModel:
    """An installed semnmt opens the folder, and otherwise the one that it carries."""
    if importlib.util.find_spec("semnmt_core") is None:
        (wheel,) = Path(path, "code").glob("*.whl")
        _unpacked.append(tempfile.TemporaryDirectory(prefix="semnmt-"))
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(_unpacked[-1].name)
        sys.path.insert(0, _unpacked[-1].name)
    return TranslationModel(Path(path))
