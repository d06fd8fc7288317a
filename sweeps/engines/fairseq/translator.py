"""Text to text through a fairseq session, as the core's translator does it with its own model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import semnmt_core as core
from sweeps.engines.fairseq.data import from_fairseq, to_fairseq
from sweeps.engines.fairseq.process import Session

if TYPE_CHECKING:
    from sweeps.engines.settings import TrialSettings

BATCH_TOKENS = 6144
"""The most tokens in a batch for the dev loss and, unless decode.batch_tokens is set, times the beam for decoding."""


def recipe(settings: "TrialSettings") -> dict[str, Any]:
    """The user's flags, over those that follow from our settings."""
    ours = {"seed": settings.train.seed, "max_update": settings.train.max_updates}
    if "train.batch_tokens" in settings.flat():
        ours["max_tokens"] = settings.train.batch_tokens
    return {"flags": ours | settings.fairseq.flags()}


@dataclass(frozen=True)
class FairseqTranslator:
    pipeline: "core.Pipeline"
    session: Session
    weights: str | None = None
    """A checkpoint in the session's folder; None for the weights in training."""

    @classmethod
    def start(cls, settings: "TrialSettings", pipeline: "core.Pipeline", data: Path, device: str | None) -> Self:
        """`data` holds the dictionaries. With no `device`, fairseq takes a GPU if its torch finds one."""
        import torch

        session = Session(settings.fairseq.python)
        # fairseq splits a path at colons, and writes it in checkpoints.
        (session.folder / "data").symlink_to(data.absolute())
        session.call("configure", **recipe(settings), cpu=device == "cpu", threads=torch.get_num_threads())
        return cls(pipeline, session)

    def translate(
        self, lines: Sequence[str], beam: int | None = None, files: Mapping[str, Path] | None = None
    ) -> list[str]:
        return self.search(self.pipeline.read(lines, {}), beam) if lines else []

    def search(self, examples: "core.Examples", beam: int | None = None, validating: bool = False) -> list[str]:
        """A blank source gives a blank line."""
        decode, subwords = self.pipeline.settings.decode, self.pipeline.subwords
        decode = decode.for_validation() if validating else decode
        beam = beam or decode.beam
        rows = examples.source.lengths.nonzero()[0].tolist()
        found = self.session.call(
            "generate",
            sources=[to_fairseq(examples.source[row]).tolist() for row in rows],
            weights=self.weights,
            batch_tokens=(decode.batch_tokens or BATCH_TOKENS) // beam,
            search={
                "beam": beam,
                "lenpen": decode.length_penalty,
                "max_len_a": self.pipeline.length_ratio * decode.length_slack,
                "max_len_b": 10,
            },
        )
        lines = [""] * len(examples)
        for row, tokens in zip(rows, found, strict=True):
            lines[row] = subwords.decode(from_fairseq(tokens, len(subwords)))
        return lines
