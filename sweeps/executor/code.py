"""The code that workers run. An existing cluster gets the driver's own, so its nodes need only the libraries."""

import importlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semnmt_core import PLUGINS_VARIABLE
from sweeps.package import NOT_CODE

_OURS = ("semnmt_core", "sweeps")


def runtime_environment(folder: Path, plugins: Mapping[str, str]) -> dict[str, Any]:
    """Copy our packages, and those of `plugins` (each as `module:class`, by name), to `folder` for Ray to send."""
    folder.mkdir(exist_ok=True)
    for name in {*_OURS, *(target.partition(":")[0].partition(".")[0] for target in plugins.values())}:
        module = importlib.import_module(name)
        for package in getattr(module, "__path__", ()):
            left_out = shutil.ignore_patterns(".*", *(NOT_CODE if name in _OURS else ["__pycache__"]))
            shutil.copytree(package, folder / name, ignore=left_out, dirs_exist_ok=True)
        if not hasattr(module, "__path__"):
            shutil.copy(str(module.__file__), folder)
    named = ",".join(f"{name}={target}" for name, target in plugins.items())
    # As the working folder, and not as `py_modules`, it also keeps the driver's folders off the workers' import path.
    return {"working_dir": str(folder), "env_vars": {PLUGINS_VARIABLE: named}}
