"""The model folder: all that translating needs, apart from pretrained models that it names.

model.json            the format version, every setting by dotted name, and facts about training
model.safetensors     the weights
subwords.model        the SentencePiece model
tables/SOURCE/*.arrow what each knowledge source learnt from the corpus
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import safetensors.torch
from torch import Tensor

from semnmt_core.corpus.stages import read_tables, write_tables
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.decoding.translator import Translator
from semnmt_core.errors import InputError, SettingError
from semnmt_core.hardware import Hardware
from semnmt_core.knowledge.source import create_sources
from semnmt_core.pipeline import Pipeline
from semnmt_core.settings import Settings

FORMAT_VERSION = 1
_MANIFEST, _WEIGHTS, _SUBWORDS, _TABLES = "model.json", "model.safetensors", "subwords.model", "tables"
_PRETRAINED = ("bert.model", "factors.parser", "graph.parser", "graph.tree_parser")
_DAMAGE = OSError, ValueError, KeyError, TypeError, RuntimeError, pa.ArrowException, safetensors.SafetensorError


def _is_model(folder: Path) -> bool:
    return (folder / _MANIFEST).is_file() and (folder / _SUBWORDS).is_file()


def shareable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted `settings` with each path that translating does not read cut to its last part.

    Paths tell who trained a model and where. Those of a pretrained model that is in use stay, as do a plug-in's.
    """
    own = Settings.parse({key: value for key, value in settings.items() if key in Settings.fields()})
    needed = {key for key in _PRETRAINED if key.partition(".")[0] in own.knowledge()}
    unread = {*Settings.fields(), "fairseq.python"} - needed
    return {key: _last_parts(value) if key in unread else value for key, value in settings.items()}


def _last_parts(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_last_parts, value))
    if isinstance(value, dict):
        return {key: _last_parts(item) for key, item in value.items()}
    return (Path(value).name or value) if isinstance(value, str) and Path(value).is_absolute() else value


@contextmanager
def writing_model(folder: Path, pipeline: Pipeline, facts: Mapping[str, Any]) -> Iterator[Path]:
    """A new folder with the manifest and the subwords, which takes the place of `folder` once the caller has filled it.

    `facts` go in the manifest, and include the `settings`. A `folder` that holds files but no model is refused.
    """
    folder = folder.resolve()
    if folder.exists() and not (folder.is_dir() and (_is_model(folder) or not any(folder.iterdir()))):
        raise InputError("already exists, and is not a model folder", folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new = Path(scratch) / "new"
        new.mkdir()
        manifest = {"format_version": FORMAT_VERSION, "length_ratio": pipeline.length_ratio, **facts}
        manifest["settings"] = shareable(facts["settings"])
        (new / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        (new / _SUBWORDS).write_bytes(pipeline.subwords.model)
        yield new
        if folder.exists():
            # Whatever else the user keeps in the folder stays.
            ours = {folder / _TABLES, *(folder / path.relative_to(new) for path in new.rglob("*") if path.is_file())}
            shutil.copytree(
                folder, new, True, lambda at, names: [n for n in names if Path(at, n) in ours], dirs_exist_ok=True
            )
            folder.rename(Path(scratch) / "old")
        new.rename(folder)


@contextmanager
def reading_model(folder: Path) -> Iterator[tuple[dict[str, Any], Subwords]]:
    """A model folder's manifest and subwords. A fault in these, or in what the caller reads, is an `InputError`."""
    if not (folder / _MANIFEST).is_file():
        hint = f"; the best model of this sweep is {folder / 'best'}" if (folder / "best" / _MANIFEST).is_file() else ""
        raise InputError(f"not a model folder: it has no {_MANIFEST}{hint}", folder)
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"has format version {manifest['format_version']}, which needs a later semnmt", folder)
        yield manifest, Subwords((folder / _SUBWORDS).read_bytes())
    except _DAMAGE as error:
        raise InputError(f"this model folder is damaged or incomplete: {error!r}", folder) from error


def save(folder: Path, pipeline: Pipeline, weights: Mapping[str, Tensor], facts: Mapping[str, Any]) -> None:
    """Write a model folder, or replace one whole."""
    # A subclass of `Settings` may have sections that `load` would not know, and a plug-in that is off is not needed.
    sections = {name: getattr(pipeline.settings, name) for name in Settings.model_fields}
    settings = Settings(**sections | pipeline.settings.knowledge())
    with writing_model(folder, pipeline, {**facts, "settings": settings.flat()}) as new:
        for name, source in pipeline.sources.items():
            kept = {key: table for key, table in source.tables.items() if key not in source.training_tables}
            write_tables(new / _TABLES / name, kept)
        (new / _WEIGHTS).write_bytes(
            safetensors.torch.save({name: value.contiguous() for name, value in weights.items()})
        )


def load(folder: str | PathLike[str], device: str | None = None) -> Translator:
    """Open a model folder, on CUDA if torch finds it and no `device` is named."""
    folder = Path(folder)
    with reading_model(folder) as (manifest, subwords):
        if engine := manifest.get("engine"):
            raise InputError(f"holds a {engine} model, which only `semnmt translate` can open", folder)
        try:
            settings = Settings.parse(manifest["settings"])
        except SettingError as error:
            raise InputError(str(error), folder / _MANIFEST) from error
        sources = create_sources(settings)
        for name, source in sources.items():
            source.tables = read_tables(folder / _TABLES / name)
        pipeline = Pipeline(settings, sources, subwords, manifest["length_ratio"])
        model = pipeline.model()
        model.load_state_dict(safetensors.torch.load_file(folder / _WEIGHTS))
    # A model trained in bfloat16 may be opened on a machine that lacks it.
    hardware = Hardware.choose("float32" if settings.train.precision == "float32" else "auto", device)
    return Translator(pipeline, model.to(hardware.device), hardware)
