"""A trained model that turns text into text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from semnmt_core.corpus.batches import Examples
from semnmt_core.decoding.beam import beam_search
from semnmt_core.decoding.settings import DecodeSettings
from semnmt_core.hardware import Hardware
from semnmt_core.model import Model
from semnmt_core.pipeline import Pipeline

_SPARE_TOKENS = 10
_CPU_TOKENS, _GPU_TOKENS = 12288, 32768


@dataclass(frozen=True)
class Translator:
    pipeline: Pipeline
    model: Model
    hardware: Hardware

    def translate(
        self, lines: Sequence[str], beam: int | None = None, files: Mapping[str, Path] | None = None
    ) -> list[str]:
        """One translation for each line. `files` hold ready annotations by suffix, such as `{".amr": path}`."""
        if isinstance(lines, str):
            raise TypeError("translate takes a list of sentences, not one string")
        if not (lines := list(lines)):
            return []
        return [self.pipeline.restore(line) for line in self.search(self.pipeline.read(lines, files or {}), beam)]

    def search(self, examples: Examples, beam: int | None = None, settings: DecodeSettings | None = None) -> list[str]:
        """The model's output for each example, before rewrites are undone. A blank source gives a blank line."""
        settings = settings or self.pipeline.settings.decode
        beam = settings.beam if beam is None else type(settings).parse({"beam": beam}).beam
        lengths = examples.source.lengths
        limits = (lengths * self.pipeline.length_ratio * settings.length_slack + _SPARE_TOKENS) * (lengths > 0)
        budget = settings.batch_tokens or (_CPU_TOKENS if self.hardware.device.type == "cpu" else _GPU_TOKENS)
        lines = [""] * len(examples)
        self.model.eval()
        with self.hardware.fast(), self.hardware.autocast():
            for rows in examples.by_source_length(budget // beam):
                batch = examples.batch(rows).to(self.hardware.device)
                room = torch.from_numpy(limits[rows]).long().to(self.hardware.device)
                for row, tokens in zip(
                    rows, beam_search(self.model, batch, room, beam, settings.length_penalty), strict=True
                ):
                    lines[row] = self.pipeline.subwords.decode(tokens)
        return lines
