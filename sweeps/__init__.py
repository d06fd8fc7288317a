"""Many models: search, confirmation and the verdict.

Each name is imported on first use, so that no command waits for pandas.
"""

import importlib
from typing import TYPE_CHECKING, Any

_MODULES = {"read_trials": "frames", "read_verdict": "frames", "rescore": "rescoring", "run_sweep": "launch"}

if TYPE_CHECKING:
    from sweeps.frames import read_trials as read_trials
    from sweeps.frames import read_verdict as read_verdict
    from sweeps.launch import run_sweep as run_sweep
    from sweeps.rescoring import rescore as rescore


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
