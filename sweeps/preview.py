"""What `--dry-run` shows. It reads no corpus."""

import itertools
from collections.abc import Iterator

from sweeps.engines.table import NATIVE
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from sweeps.spec import Spec
from sweeps.spec.dimension import Choice, Dimension
from sweeps.spec.space import Space
from sweeps.tables import as_text, describe

_MOST_COUNTED = 5000
_SAMPLES = 5


def preview(spec: Spec) -> Iterator[str]:
    options, data = spec.options, spec.example(spec.baseline).data
    planner = Planner(spec, Ledger(), count_parameters=lambda settings: 0)
    corpus = ", on the synthetic demo corpus" if data.synthetic else ""
    yield f"Sweep {options.name}: {data.source} to {data.target}{corpus}"
    each = f"arm and value of {options.compare_by}" if options.compare_by else "arm"
    yield (
        f"At most {planner.unstarted()} trials. For each {each}: up to {options.search.most_trials} to search "
        f"({options.search.sampler}), then {options.confirm.seeds} to confirm"
    )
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
