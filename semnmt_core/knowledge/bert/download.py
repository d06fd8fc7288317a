"""An encoder's files on this machine. This is the only place that calls the Hugging Face Hub."""

import re
from pathlib import Path

from semnmt_core.corpus.cache import key_of, stage
from semnmt_core.corpus.fetch import check_may_download
from semnmt_core.errors import InputError

_DESCRIPTIONS = ("*.json", "*.txt", "*.model", "*.codes", "*.spm")
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
"""In the order in which transformers prefers them."""
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


def locate(model: str, revision: str = "") -> tuple[Path, str]:
    """The folder of `model`, and its revision if it is from the Hub.

    A name keeps the revision that it first had for as long as the cache lasts, so that trials agree and run offline.
    """
    if Path(model).is_dir():
        return Path(model), ""
    if not _HUB_NAME.fullmatch(model):
        raise InputError("is not a folder, nor the name of a model on the Hugging Face Hub (bert.model)", model)

    def download(folder: Path) -> None:
        (folder / "place").write_text(str(_download(model, revision)), "utf-8")

    place = Path((stage("hub", key_of(model, revision), download) / "place").read_text("utf-8"))
    if not (place / "config.json").is_file() or not _weights(place):
        place = _download(model, place.name)
    return place, place.name


def model_files(folder: Path) -> list[Path]:
    """The files that decide what the encoder in `folder` computes."""
    if not (folder / "config.json").is_file() or not _weights(folder):
        raise InputError("is not a Hugging Face model: it needs config.json and weights (bert.model)", folder)
    return sorted(path for pattern in _DESCRIPTIONS for path in _matches(folder, pattern)) + _weights(folder)


def _weights(folder: Path) -> list[Path]:
    return next((found for pattern in _WEIGHTS if (found := _matches(folder, pattern))), [])


def _matches(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.is_file() and not path.name.startswith("."))


def _download(model: str, revision: str) -> Path:
    from huggingface_hub import constants, snapshot_download

    check_may_download(model)
    # Otherwise the client describes its environment to the Hub, and makes a request of its own to do so.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    for weights in _WEIGHTS:
        wanted = [*_DESCRIPTIONS, weights]
        try:
            # Only the top folder: many repositories keep copies in other formats below it.
            place = Path(
                snapshot_download(model, revision=revision or None, allow_patterns=wanted, ignore_patterns="*/*")
            )
        except Exception as error:  # The client passes on its HTTP library's errors, which have no common base.
            reason = next(iter(str(error).strip().splitlines()), type(error).__name__)
            raise InputError(
                f"bert.model: {model} is not a folder, and cannot be downloaded: {reason}\n"
                "Check the name and the connection. A gated or private model needs `hf auth login`."
            ) from None
        if _weights(place):
            break
    return place
