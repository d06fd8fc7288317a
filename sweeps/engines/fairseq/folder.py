"""The model folder of a fairseq trial.

model.json          the format version, the engine, the settings that it read, and facts about training
subwords.model      the SentencePiece model
fairseq/model.pt    a checkpoint that fairseq's own commands open, with the dictionaries beside it
"""

import json
import shlex
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import semnmt_core as core
from sweeps.engines.fairseq.data import DICTIONARIES, binarised
from sweeps.engines.fairseq.translator import FairseqTranslator
from sweeps.engines.settings import TrialSettings

FORMAT_VERSION = 1
_MANIFEST, _SUBWORDS, _OWN, _WEIGHTS = "model.json", "subwords.model", "fairseq", "model.pt"


def save(folder: Path, settings: TrialSettings, corpus: "core.Corpus", weights: bytes, updates: int) -> None:
    """Write a model folder, or replace one whole, keeping the user's files. Any other folder is refused."""
    folder = folder.resolve()
    is_model = (folder / _MANIFEST).is_file() and (folder / _SUBWORDS).is_file()
    if folder.exists() and not (is_model or (folder.is_dir() and not any(folder.iterdir()))):
        raise core.InputError("already exists, and is not a model folder", folder)
    manifest = {
        "format_version": FORMAT_VERSION,
        "engine": settings.engine,
        "updates": updates,
        "synthetic": corpus.text.synthetic,
        "length_ratio": corpus.pipeline.length_ratio,
        "settings": settings.flat(),
    }
    data = binarised(corpus, settings.fairseq.python)
    files = {
        _MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n",
        _SUBWORDS: corpus.pipeline.subwords.model,
        f"{_OWN}/{_WEIGHTS}": weights,
        **{f"{_OWN}/{name}": (data / name).read_bytes() for name in DICTIONARIES},
    }
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new = shutil.copytree(folder, Path(scratch) / "new", symlinks=True)
        (new / _OWN).mkdir(exist_ok=True)
        for name, content in files.items():
            (new / name).unlink(missing_ok=True)
            (new / name).write_bytes(content)
        folder.rename(Path(scratch) / "old")
        new.rename(folder)


def load(folder: Path, user_dir: Path | None) -> FairseqTranslator:
    """A folder may come from anyone, so neither the interpreter nor the plug-in that it names is run."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise core.InputError(f"has format version {manifest['format_version']}, for a later semnmt", folder)
        settings = TrialSettings.parse(manifest["settings"])
        subwords = core.Subwords((folder / _SUBWORDS).read_bytes())
        pipeline = core.Pipeline(settings, {}, subwords, manifest["length_ratio"])
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise core.InputError(f"this model folder is damaged or incomplete: {error!r}", folder) from error
    if user_dir is None and (plugin := settings.fairseq.flags().get("user_dir")):
        raise core.InputError(f"needs a plug-in. To run its code, add --user-dir {shlex.quote(str(plugin))}", folder)
    settings = settings.replace({"fairseq.python": None, "fairseq.user_dir": user_dir and str(user_dir.absolute())})
    return replace(FairseqTranslator.start(settings, pipeline, folder / _OWN, None), weights=f"data/{_WEIGHTS}")
