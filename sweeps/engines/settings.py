"""Everything that decides one trial of a sweep: the core's settings, the engine, and the engine's own."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from semnmt_core import SettingError, Settings
from sweeps.engines.engine import Trainer
from sweeps.engines.fairseq.settings import PREFIX, FairseqSettings, coerce_flag
from sweeps.engines.table import ENGINES

if TYPE_CHECKING:
    from semnmt_core import Corpus


class TrialSettings(Settings):
    engine: Literal["semnmt", "fairseq"] = "semnmt"
    """What trains the trial. It may differ by arm."""
    fairseq: FairseqSettings = FairseqSettings()

    @classmethod
    def is_flag(cls, key: str) -> bool:
        """Whether `key` is passed on to another program, and so has no declared type or default."""
        return key.startswith(PREFIX) and key not in cls.fields()

    @classmethod
    def spelling(cls, key: str) -> str:
        """A flag may be written with hyphens, as in the recipe that it comes from."""
        return PREFIX + key.removeprefix(PREFIX).lstrip("-").replace("-", "_") if cls.is_flag(key) else key

    @classmethod
    def coerce(cls, key: str, value: Any, base: Path | None = None) -> Any:
        return coerce_flag(key, value, base) if cls.is_flag(key) else super().coerce(key, value, base)

    def flat(self) -> dict[str, Any]:
        """The settings that the engine reads. No other may pass for a fact about the trial."""
        flags = {PREFIX + name: value for name, value in self.fairseq.flags().items()}
        return {key: value for key, value in (super().flat() | flags).items() if reads(self.engine, key, flags)}

    def trainer(self, corpus: "Corpus", device: str | None = None) -> Trainer:
        """A new trainer for the `corpus` that these settings prepared."""
        return ENGINES[self.engine].trainer(self, corpus, device)

    @model_validator(mode="after")
    def _engine_can_train(self) -> Self:
        for key in self.fairseq.missing():
            if reads(self.engine, key, ()):
                raise SettingError("engine", f"{self.engine} needs {key}")
        return self


def reads(engine: str, key: str, given: Collection[str]) -> bool:
    """Whether the setting `key` bears on a trial of `engine` in whose arm the keys `given` are set or searched."""
    return key == "engine" or ENGINES[engine].reads(key, given)
