"""All that a sweep asks of an engine. Corpora, scores and the choice of jobs are the same for every engine."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from semnmt_core import SemnmtError

if TYPE_CHECKING:
    from semnmt_core import Corpus, Decoded, Evaluation, Pipeline
    from sweeps.engines.settings import TrialSettings


class ProcessDiedError(SemnmtError):
    """The engine's own process was killed. As after the loss of a worker, the trial can go on from its checkpoint."""


class Trainer(Protocol):
    """The part of `semnmt_core.Trainer` that a sweep uses."""

    @property
    def updates(self) -> int: ...

    @property
    def parameters(self) -> int: ...

    @property
    def finished(self) -> bool: ...

    def advance(self, *, pause: float = ...) -> "Evaluation":
        """Train to the next validation, or to the share `pause` of the budget. A pause changes nothing that follows."""

    def rehearse(self) -> int: ...

    def translate(self, split: str) -> "Decoded": ...

    def checkpoint(self) -> bytes: ...

    def restore(self, checkpoint: bytes) -> None: ...

    def export(self, folder: Path) -> None: ...


class Translator(Protocol):
    @property
    def pipeline(self) -> "Pipeline": ...

    def translate(self, lines: Sequence[str], beam: int | None, files: Mapping[str, Path]) -> list[str]: ...


class Engine(Protocol):
    """Its module imports nothing heavy until a method needs it."""

    files: tuple[str, ...]
    """What it writes in a model folder, beside the manifest and the subwords."""

    def reads(self, key: str, given: Collection[str]) -> bool:
        """Whether the setting `key` bears on a trial in whose arm the keys `given` are set or searched."""

    def check(self, first: "TrialSettings", others: Iterable["TrialSettings"]) -> dict[str, str]:
        """Raise `InputError` if an arm cannot train. Returns the versions of any outside programs."""

    def trainer(self, settings: "TrialSettings", corpus: "Corpus", device: str | None) -> Trainer: ...

    def load(self, folder: Path, user_dir: Path | None) -> Translator:
        """Open a model folder. `user_dir` is the only code of the user's that may run."""
