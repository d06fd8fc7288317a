"""Optuna's samplers, each asked through a study that is rebuilt from the ledger."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sweeps.planner.history import History
from sweeps.planner.ranking import ranked
from sweeps.spec.dimension import Choice, Dimension
from sweeps.spec.space import Values

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler

_ASKS = 10


def random(history: History) -> Iterator[Values]:
    from optuna.samplers import RandomSampler

    yield from _ask(RandomSampler(zlib.crc32(history.seed.encode())), replace(history, trials=[]))


def tpe(history: History) -> Iterator[Values]:
    from optuna.samplers import TPESampler

    yield from _ask(TPESampler(n_startup_trials=2, seed=zlib.crc32(history.seed.encode())), history)


def _ask(sampler: "BaseSampler", history: History) -> Iterator[Values]:
    """Ask a study rebuilt from the trials. It is told their ranks; those that failed or are still open come last."""
    import optuna

    space, trials = history.space, history.trials
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    distributions = {key: _distribution(dimension) for key, dimension in space.dimensions.items()}
    ranks = {trial.number: rank for rank, trial in enumerate(ranked(trials, history.options.objective))}
    study = optuna.create_study(sampler=sampler)
    for trial in trials:
        params = {key: _encode(space.dimensions[key], value) for key, value in trial.values.items()}
        used = {key: distributions[key] for key in params}
        rank = ranks.get(trial.number, len(trials))
        study.add_trial(optuna.trial.create_trial(params=params, distributions=used, value=rank))
    for _ in range(_ASKS):
        asked = study.ask(distributions)
        yield space.build(lambda dimension: _decode(dimension, asked.params[dimension.key]))  # noqa: B023
        # It was invalid or a repeat: steer the next ask away from it.
        study.tell(asked, len(trials))


def _distribution(dimension: Dimension) -> "BaseDistribution":
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if not isinstance(dimension, Choice):
        if dimension.values:
            return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
        return FloatDistribution(dimension.low, dimension.high, log=dimension.log)
    values = list(dimension.values)
    if all(type(value) in (int, float) for value in values) and values == sorted(values):
        return IntDistribution(0, len(values) - 1)
    return CategoricalDistribution(range(len(values)))


def _encode(dimension: Dimension, value: Any) -> Any:
    return dimension.values.index(value) if isinstance(dimension, Choice) else value


def _decode(dimension: Dimension, param: Any) -> Any:
    return dimension.values[param] if isinstance(dimension, Choice) else dimension.tidy(param)
