"""Starting from a trained plain model. Every one of its weights loads and means what it did, or nothing runs."""

import re
from pathlib import Path

from semnmt_core.corpus.cache import file_digest, key_of
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.errors import InputError
from semnmt_core.folder import load, shareable
from semnmt_core.model import Model
from semnmt_core.settings import Settings

_FREE = re.compile(r"bert\..*|model\..*dropout|.*\.shuffle")
"""Settings that may differ between the two models."""


class WarmStart:
    def __init__(self, folder: str, settings: Settings) -> None:
        """Open `folder`, and refuse it unless its languages and architecture are those of `settings`."""
        self._folder = Path(folder)
        self._plain = load(self._folder, "cpu")
        theirs = self._plain.pipeline.settings
        if theirs.bert.fused:  # type: ignore[attr-defined]
            raise self._refusal("it has BERT already, and should be a plain model")
        shaping = ("data.source", "data.target", "model.", *(f"{name}." for name in theirs.knowledge()))
        old, new = shareable(theirs.flat()), shareable(settings.flat())
        differences = [
            f"{key} is {old[key]} there and {new.get(key)} here"
            for key in old
            if key.startswith(shaping) and not _FREE.fullmatch(key) and old[key] != new.get(key)
        ]
        if differences:
            raise self._refusal(f"its weights do not fit: {'; '.join(differences)}")
        files = [self._folder / "model.safetensors", self._folder / "subwords.model"]
        self.digest = key_of(*map(file_digest, files))

    def check_vocabulary(self, subwords: Subwords) -> None:
        theirs = self._plain.pipeline.subwords
        if theirs.pieces != subwords.pieces:
            raise self._refusal(
                f"its vocabulary ({len(theirs):,} tokens) is not this corpus's ({len(subwords):,}); train it on the "
                "same corpus, with the same data and factors settings"
            )

    def apply(self, model: Model) -> None:
        ours, theirs = model.state_dict(), self._plain.model.state_dict()
        misfits = [name for name, weight in theirs.items() if name not in ours or ours[name].shape != weight.shape]
        if misfits:
            raise self._refusal(f"{len(misfits)} of its {len(theirs)} weights have no place here, such as {misfits[0]}")
        model.load_state_dict(theirs, strict=False)

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"cannot be the bert.warm_start: {problem}", self._folder)
