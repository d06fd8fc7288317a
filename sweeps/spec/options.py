"""The parts of a spec that steer the sweep, as opposed to one trial."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt, ValidationInfo, field_serializer

from semnmt_core import Section
from sweeps.planner.options import SearchOptions
from sweeps.results import Control
from sweeps.storage import place
from sweeps.tracking.options import TrackingOptions


def _place(value: object, info: ValidationInfo) -> str | None:
    return None if value is None else place.checked(value, info.context["base"] if info.context else None)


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
    """The share of a GPU for one trial. By default, a whole one if the cluster has any or can add any."""
    workers: PositiveInt | None = None
    """The most trials at once. By default, as many as fit."""


class Options(Section):
    name: str = Field(min_length=1, max_length=100, pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*$")
    """Names the sweep in MLflow and in `runs/`. By default, the spec's file name."""
    compare_by: str | None = None
    """A searched setting. Arms are searched, confirmed and compared for each of its values."""
    controls: tuple[Control, ...] = ()
    """`shuffled`: each arm with its annotations dealt to the wrong sentences. `widened`: the baseline at its size."""
    storage: Annotated[str | None, BeforeValidator(_place)] = Field(None, repr=False)
    """A folder, `s3://BUCKET/PATH` or `gs://BUCKET/PATH` for the checkpoints and all else that restores the sweep."""
    search: SearchOptions = SearchOptions()
    confirm: ConfirmOptions = ConfirmOptions()
    resources: ResourceOptions = ResourceOptions()
    tracking: TrackingOptions = TrackingOptions()

    @field_serializer("storage")
    def _without_credentials(self, storage: str | None) -> str | None:
        return storage and place.public(storage)
