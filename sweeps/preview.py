"""What `--dry-run` shows."""

import itertools
from collections.abc import Iterator

from semnmt_core import SemnmtError
from sweeps.engines.table import NATIVE
from sweeps.ledger import Ledger
from sweeps.planner.options import UNLIMITED
from sweeps.planner.planner import Planner
from sweeps.planner.probes import PROBE
from sweeps.spec import Spec
from sweeps.spec.dimension import Choice, Dimension
from sweeps.spec.space import Space
from sweeps.tables import as_text, describe

_MOST_COUNTED = 5000
_SAMPLES = 5


def preview(spec: Spec) -> Iterator[str]:
    """Line by line, since the estimates at the end take some seconds."""
    options, data = spec.options, spec.example(spec.baseline).data
    fresh, planner = (Planner(spec, Ledger(), count_parameters=lambda settings: 0) for _ in range(2))
    corpus = ", on the synthetic demo corpus" if data.synthetic else ""
    yield f"Sweep {options.name}: {data.source} to {data.target}{corpus}"
    yield from _budget(spec, fresh)
    for _ in range(_SAMPLES * len(spec.spaces)):
        planner.next_job()
    for arm, space in spec.spaces.items():
        sources = ", ".join(spec.example(arm).knowledge()) or "no knowledge source"
        sources += "" if (engine := spec.example(arm).engine) == NATIVE else f", on {engine}"
        yield f"\nArm {arm} ({'the baseline; ' if arm == spec.baseline else ''}{sources}): {_size(space)}"
        yield from (f"  {key}: {_values(dimension)}" for key, dimension in space.dimensions.items())
        samples = [trial for trial in planner.ledger.trials.values() if trial.arm == arm and trial.values]
        yield from ["  For example:"] * bool(samples)
        yield from (f"    {describe(trial.values)}" for trial in samples)
    if controls := [arm.name for arm in spec.arms if arm.control]:
        yield f"\nControls: {', '.join(controls)}"
    yield from never_valid(spec)
    yield "\nRough estimates for this machine, from a few updates of those examples:"
    from sweeps.estimate import estimate

    trials = planner.ledger.trials.values()
    tried = {arm: [planner.settings(t) for t in trials if t.arm == arm] or [spec.example(arm)] for arm in spec.spaces}
    try:
        yield from estimate(spec, fresh, tried)
    except (SemnmtError, RuntimeError, MemoryError) as error:
        # The data, the GPU or the memory may be only where the sweep is to run.
        yield f"  No estimate: {error}"


def _budget(spec: Spec, planner: Planner) -> Iterator[str]:
    options, search = spec.options, spec.options.search
    each = f"arm and value of {options.compare_by}" if options.compare_by else "arm"
    total = "" if search.hours else f"At most {planner.unstarted()} trials. "
    count = "as many as time allows" if search.most_trials == UNLIMITED else f"up to {search.most_trials}"
    yield f"{total}For each {each}: {count} to search ({search.sampler}), then {options.confirm.seeds} to confirm"
    if search.hours:
        yield f"The whole search has {search.hours:g} h, and confirmation comes on top"
    if planner.budgeted_probes():
        yield f"Search trials pause at {PROBE:.0%} of their training, and the most promising are finished"


def never_valid(spec: Spec) -> Iterator[str]:
    """A note for each listed value that no trial will take, since the arm's other settings rule it out."""
    for arm, space in spec.spaces.items():
        for key, dimension in space.dimensions.items():
            listed = dimension.values[: _SAMPLES**2] if isinstance(dimension, Choice) else ()
            if unused := [as_text(value) for value in listed if space.pinned(key, value).example(having=key) is None]:
                yield f"Note: in arm {arm}, no valid configuration has {key} = {' or '.join(unused)}"


def _size(space: Space) -> str:
    grid = list(itertools.islice(space.grid(), _MOST_COUNTED + 1))
    count = sum(map(space.valid, grid))
    size = f"{'over ' * (len(grid) > _MOST_COUNTED)}{count:,} configuration{'s' * (count != 1)}"
    return f"{size}, times any value of {' and '.join(space.continuous())}" if space.continuous() else size


def _values(dimension: Dimension) -> str:
    if isinstance(dimension, Choice):
        text = ", ".join(map(as_text, dimension.values))
    else:
        text = f"{dimension.low:g} to {dimension.high:g}{' on a log scale' * dimension.log}"
    conditions = (f"{key} is {' or '.join(map(as_text, values))}" for key, values in dimension.when.items())
    return f"{text}, when {' and '.join(conditions)}" if dimension.when else text
