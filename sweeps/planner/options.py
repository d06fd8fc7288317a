"""The `search` section."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt

from semnmt_core import Location, Section

_TRIALS = 10
UNLIMITED = 10**6
_OBJECTIVES = ("bleu", "tokenised_bleu", "chrf", "meteor", "ter", "unknown", "dev_loss", "dev_loss_per_char")


def _objective(given: str) -> str:
    """Take a score by its name in trials.csv or MLflow too. A knowledge source may add a BLEU in units of its own."""
    name = given.lower().removeprefix("best_").removeprefix("dev_")
    name = f"dev_{name}" if name.startswith("loss") else name
    if name.startswith("test") or not (name in _OBJECTIVES or name.endswith("_bleu")):
        raise ValueError(f"should be a dev score, such as {', '.join(_OBJECTIVES)}")
    return name


def _listed(starts: Any) -> Any:
    starts = starts if isinstance(starts, list | tuple) else [] if starts is None else [starts]
    if not all(start and isinstance(start, str | Mapping) for start in starts):
        raise ValueError("should be sweep folders, or configurations such as {train.lr: 0.001}")
    return starts


class SearchOptions(Section):
    trials: PositiveInt | None = None
    """The configurations that each arm may try, for each value of `compare_by`: 10, or no limit if `hours` is set."""
    hours: float | None = Field(None, gt=0)
    """A budget in wall-clock time for the search of all arms together. Confirmation comes on top."""
    sampler: Literal["gp", "tpe", "random", "grid"] = "gp"
    """What picks configurations after the opening draws. `grid` needs a finite space."""
    stop: Literal["auto", "pause", "none", "asha"] = "auto"
    """Which trials are trained in full. `auto` is `pause` with the `gp` sampler, and otherwise `none`."""
    opening: PositiveInt = 5
    """How many of each arm's first trials take the same draws of the shared settings."""
    start_from: Annotated[tuple[Location | dict[str, Any], ...], BeforeValidator(_listed)] = ()
    """Configurations to try first, and folders of earlier sweeps to learn from."""
    objective: Annotated[str, AfterValidator(_objective)] = "bleu"
    """The dev score that ranks trials. Dev loss per character breaks ties."""
    seed: NonNegativeInt = 0
    """Decides the draws."""

    @property
    def most_trials(self) -> int:
        return self.trials or (UNLIMITED if self.hours else _TRIALS)

    @property
    def pauses(self) -> bool:
        return self.stop == "pause" or (self.stop, self.sampler) == ("auto", "gp")
