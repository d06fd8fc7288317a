"""Asks each arm's engine, before anything trains, whether it accepts the arm."""

from collections.abc import Iterable, Iterator

from semnmt_core import InputError
from sweeps.engines.settings import TrialSettings
from sweeps.engines.table import ENGINES
from sweeps.spec.space import Space

_MOST_TRIED = 10


def check_arm(arm: str, first: TrialSettings, others: Iterable[TrialSettings] = ()) -> dict[str, str]:
    """Raises `InputError`. Returns the versions of the outside programs that the arm runs."""
    try:
        return ENGINES[first.engine].check(first, others)
    except InputError as error:
        raise InputError(f"{error} (in arm {arm})") from None


def flag_variants(space: Space) -> Iterator[TrialSettings]:
    """Settings that between them give each searched flag its listed values, or the ends of its range."""
    seen = [space.example()]
    for key, dimension in space.dimensions.items():
        landmarks = dimension.landmarks() if TrialSettings.is_flag(key) else ()
        for value in [*landmarks[:_MOST_TRIED], *landmarks[-1:]]:
            values = space.pinned(key, value).example(having=key)
            if values is not None and values not in seen:
                seen.append(values)
                yield space.settings(values)
