"""The first draws of a search, whose shared settings are the same in every arm."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from sweeps.spec.dimension import Choice, Dimension
from sweeps.spec.space import Space, Values

_STRATA = 5
_ATTEMPTS = 30


def _share(dimension: Dimension, seed: int, index: int, attempt: int) -> float:
    """Draw `index` of one setting, in [0, 1). First attempts are stratified: five backbones get one of five trials."""
    jitter = random.Random(f"{seed} {dimension.key} {index} {attempt}").random()
    if attempt:
        return jitter
    strata = len(dimension.values) if isinstance(dimension, Choice) else _STRATA
    block, place = divmod(index, strata)
    order = random.Random(f"{seed} {dimension.key} {block}").sample(range(strata), strata)
    return (order[place] + jitter) / strata


def opening_draws(spaces: Mapping[str, Space], shared: Sequence[str], seed: int) -> Iterator[dict[str, Values]]:
    """A valid configuration for each arm, again and again, until no new draw of the `shared` settings is found."""
    seen: list[list[Values]] = []

    def pick(index: int, attempt: int, own_attempt: int, dimension: Dimension) -> object:
        return dimension.at(_share(dimension, seed, index, attempt if dimension.key in shared else own_attempt))

    def complete(space: Space, index: int, attempt: int) -> Values | None:
        attempts = range(_ATTEMPTS if space.dimensions.keys() - shared else 1)
        candidates = (space.build(partial(pick, index, attempt, own)) for own in attempts)
        return next(filter(space.valid, candidates), None)

    while True:
        for attempt in range(_ATTEMPTS):
            draws = {arm: draw for arm, s in spaces.items() if (draw := complete(s, len(seen), attempt)) is not None}
            common = [{key: draw[key] for key in shared if key in draw} for draw in draws.values()]
            if len(draws) == len(spaces) and common not in seen:
                seen.append(common)
                yield draws
                break
        else:
            return
