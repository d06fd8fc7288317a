"""The model folder: all that translating needs, apart from pretrained models that it names.

model.json            the format version, every setting by dotted name, and facts about training
model.safetensors     the weights
subwords.model        the SentencePiece model
tables/SOURCE/*.arrow what each knowledge source learnt from the corpus
"""

import json
import shutil
import tempfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import safetensors.torch
from torch import Tensor

from semnmt_core.corpus.stages import read_tables, write_tables
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.decoding.translator import Translator
from semnmt_core.errors import InputError
from semnmt_core.hardware import Hardware
from semnmt_core.knowledge.source import create_sources
from semnmt_core.pipeline import Pipeline
from semnmt_core.settings import Settings

FORMAT_VERSION = 1
_MANIFEST, _WEIGHTS, _SUBWORDS, _TABLES = "model.json", "model.safetensors", "subwords.model", "tables"


def _is_model(folder: Path) -> bool:
    return (folder / _MANIFEST).is_file() and (folder / _SUBWORDS).is_file()


def save(folder: Path, pipeline: Pipeline, weights: Mapping[str, Tensor], facts: Mapping[str, Any]) -> None:
    """Write a model folder, or replace one whole. A folder that holds anything else is refused."""
    folder = folder.resolve()
    if folder.exists() and not (folder.is_dir() and (_is_model(folder) or not any(folder.iterdir()))):
        raise InputError("already exists, and is not a model folder", folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new = Path(scratch) / "new"
        for name, source in pipeline.sources.items():
            kept = {key: table for key, table in source.tables.items() if key not in source.training_tables}
            write_tables(new / _TABLES / name, kept)
        new.mkdir(exist_ok=True)
        (new / _WEIGHTS).write_bytes(
            safetensors.torch.save({name: value.contiguous() for name, value in weights.items()})
        )
        (new / _SUBWORDS).write_bytes(pipeline.subwords.model)
        manifest = {
            "format_version": FORMAT_VERSION,
            **facts,
            "length_ratio": pipeline.length_ratio,
            "settings": pipeline.settings.flat(),
        }
        (new / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        if folder.exists():
            # Whatever else the user keeps in the folder stays.
            ours = (_MANIFEST, _WEIGHTS, _SUBWORDS, _TABLES)
            shutil.copytree(folder, new, True, lambda at, _: ours if Path(at) == folder else (), dirs_exist_ok=True)
            folder.rename(Path(scratch) / "old")
        new.rename(folder)


def load(folder: str | PathLike[str], device: str | None = None) -> Translator:
    """Open a model folder, on CUDA if torch finds it and no `device` is named."""
    folder = Path(folder)
    if not (folder / _MANIFEST).is_file():
        hint = f"; the best model of this sweep is {folder / 'best'}" if (folder / "best" / _MANIFEST).is_file() else ""
        raise InputError(f"not a model folder: it has no {_MANIFEST}{hint}", folder)
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"has format version {manifest['format_version']}, which needs a later semnmt", folder)
        settings = Settings.parse(manifest["settings"])
        sources = create_sources(settings)
        for name, source in sources.items():
            source.tables = read_tables(folder / _TABLES / name)
        pipeline = Pipeline(settings, sources, Subwords((folder / _SUBWORDS).read_bytes()), manifest["length_ratio"])
        model = pipeline.model()
        model.load_state_dict(safetensors.torch.load_file(folder / _WEIGHTS))
    except (OSError, ValueError, KeyError, RuntimeError, pa.ArrowException, safetensors.SafetensorError) as error:
        raise InputError(f"this model folder is damaged or incomplete: {error!r}", folder) from error
    # A model trained in bfloat16 may be opened on a machine that lacks it.
    hardware = Hardware.choose("float32" if settings.train.precision == "float32" else "auto", device)
    return Translator(pipeline, model.to(hardware.device), hardware)
