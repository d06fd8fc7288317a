"""Model folders, whichever engine wrote them."""

import json
import shutil
from pathlib import Path

from sweeps.engines.engine import Trainer, Translator
from sweeps.engines.table import ENGINES, NATIVE


def load_model(folder: Path, user_dir: Path | None = None) -> Translator:
    return ENGINES[_engine_of(folder) or NATIVE].load(folder, user_dir)


def export_model(trainer: Trainer, folder: Path) -> None:
    """Write a model folder. If it replaces a model of another engine, nothing of that one stays."""
    earlier = _engine_of(folder)
    trainer.export(folder)
    if earlier and earlier != _engine_of(folder):
        for path in (folder / name for name in ENGINES[earlier].files):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _engine_of(folder: Path) -> str | None:
    """None if the manifest is missing or damaged, which the core then explains."""
    try:
        name = json.loads((folder / "model.json").read_bytes()).get("engine", NATIVE)
        return name if name in ENGINES else None
    except (OSError, ValueError, AttributeError, TypeError):
        return None
