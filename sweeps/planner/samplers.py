"""Ways to propose configurations. Each yields candidates, of which the planner takes the first valid new one."""

from collections.abc import Callable, Iterator

from sweeps.planner import study
from sweeps.planner.history import History
from sweeps.planner.twins import DECODE
from sweeps.spec.space import Space, Values

Sampler = Callable[[History], Iterator[Values]]


def _gp(space: Space) -> Sampler:
    from sweeps.planner.proposals import Proposals

    return Proposals(space)


def _grid(space: Space) -> Sampler:
    # Optuna's GridSampler knows no conditions, and would train the same model once for each value that does not apply.
    # Decoding varies fastest, so that a model's checkpoint is soon done with.
    named = {key for dimension in space.dimensions.values() for key in dimension.when}
    order = sorted(space.dimensions.items(), key=lambda item: item[0].startswith(DECODE) and item[0] not in named)
    return lambda history: Space(space.fixed, dict(order)).grid()


SAMPLERS: dict[str, Callable[[Space], Sampler]] = {
    "gp": _gp,
    "grid": _grid,
    "random": lambda space: study.random,
    "tpe": lambda space: study.tpe,
}
