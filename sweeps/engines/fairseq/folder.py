"""The model folder of a fairseq trial.

model.json          the format version, the engine, the settings that it read, and facts about training
subwords.model      the SentencePiece model
fairseq/model.pt    a checkpoint that fairseq's own commands open, with the dictionaries beside it
"""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import semnmt_core as core
from sweeps.engines.fairseq.data import DICTIONARIES, binarised
from sweeps.engines.fairseq.translator import FairseqTranslator
from sweeps.engines.settings import TrialSettings

_OWN, _WEIGHTS = "fairseq", "model.pt"


def save(folder: Path, settings: TrialSettings, corpus: "core.Corpus", weights: bytes, updates: int) -> None:
    """Write a model folder, or replace one whole."""
    facts = {"engine": settings.engine, "updates": updates, "synthetic": corpus.text.synthetic}
    data = binarised(corpus, settings.fairseq.python)
    with core.writing_model(folder, corpus.pipeline, facts | {"settings": settings.flat()}) as new:
        (new / _OWN).mkdir()
        (new / _OWN / _WEIGHTS).write_bytes(weights)
        for name in DICTIONARIES:
            shutil.copyfile(data / name, new / _OWN / name)


def load(folder: Path, user_dir: Path | None) -> FairseqTranslator:
    """A folder may come from anyone, so neither the interpreter nor the plug-in that it names is run."""
    with core.reading_model(folder) as (manifest, subwords):
        settings = TrialSettings.parse(manifest["settings"])
        pipeline = core.Pipeline(settings, {}, subwords, manifest["length_ratio"])
    if user_dir is None and (plugin := settings.fairseq.flags().get("user_dir")):
        raise core.InputError(f"needs a plug-in. To run its code, add --user-dir {shlex.quote(str(plugin))}", folder)
    settings = settings.replace({"fairseq.python": None, "fairseq.user_dir": user_dir and str(user_dir.absolute())})
    return replace(FairseqTranslator.start(settings, pipeline, folder / _OWN, None), weights=f"data/{_WEIGHTS}")
