"""The parts of a spec that steer the sweep, as opposed to one trial."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from semnmt_core import Section
from sweeps.results import Control


class SearchOptions(Section):
    trials: PositiveInt = 10
    """The budget of each arm, for each value of `compare_by`. A finite space may be used up sooner."""
    sampler: Literal["tpe", "random", "grid"] = "tpe"
    """What picks configurations after the opening draws. `grid` needs a finite space."""
    opening: PositiveInt = 5
    """How many of each arm's first trials take the same draws of the shared settings."""
    stop: Literal["none", "asha"] = "none"
    """`asha` stops a trial that trails its arm on dev loss per character. It is cheaper, but loses slow starters."""
    objective: Literal["bleu", "chrf", "meteor", "ter"] = "bleu"
    """The final dev score that ranks trials. Dev loss per character breaks ties."""
    seed: NonNegativeInt = 0
    """Decides the draws."""


class ConfirmOptions(Section):
    seeds: int = Field(3, ge=0, le=100)
    """How many times each arm's winner is trained again, under fresh seeds; 0 skips confirmation."""
    margin: float = Field(0.5, gt=0)
    """The difference in BLEU within which two systems count as equivalent."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The accepted chance of any false difference."""


class ResourceOptions(Section):
    cpus: float = Field(1, ge=0.01)
    """Cores for one trial."""
    gpus: float | None = Field(None, ge=0, le=1)
    """The share of a GPU for one trial. By default, a whole one if there is any."""
    workers: PositiveInt | None = None
    """The most trials at once. By default, as many as fit."""


class TrackingOptions(Section):
    enabled: bool = True
    """Mirror the sweep into MLflow. A later run with this on catches up."""


class Options(Section):
    name: str = Field(min_length=1, max_length=100, pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*$")
    """Names the sweep in MLflow and in `runs/`. By default, the spec's file name."""
    compare_by: str | None = None
    """A searched setting. Arms are searched, confirmed and compared for each of its values."""
    controls: tuple[Control, ...] = ()
    """`shuffled`: each arm with its annotations dealt to the wrong sentences. `widened`: the baseline at its size."""
    search: SearchOptions = SearchOptions()
    confirm: ConfirmOptions = ConfirmOptions()
    resources: ResourceOptions = ResourceOptions()
    tracking: TrackingOptions = TrackingOptions()
