"""`search.start_from`: configurations to try first, and what earlier sweeps found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semnmt_core import InputError, SettingError, suggestion
from sweeps.engines.settings import TrialSettings
from sweeps.ledger import Ledger
from sweeps.planner.ranking import LOSSES, ranked
from sweeps.results import read_results

# The spec's reader imports this module.
if TYPE_CHECKING:
    from sweeps.spec import Spec
    from sweeps.spec.space import Space, Values

KEY = "search.start_from"
_REPEATED = 3
"""How many of an earlier sweep's best configurations are tried again."""
_MOST_LEARNT = 200


def given_starts(spec: Spec) -> list[Values]:
    """The configurations in the spec, by dotted key. Raises `SettingError` for one that an arm cannot take."""
    found = []
    for number, start in enumerate(spec.options.search.start_from, 1):
        if not isinstance(start, str):
            try:
                found.append(_checked(spec, dict(_dotted(start))))
            except SettingError as error:
                raise SettingError(KEY, f"entry {number}: {error}") from None
    return found


def remember_earlier_sweeps(spec: Spec, ledger: Ledger) -> None:
    """Copy their results into the ledger, so that the sweep resumes alike whatever becomes of their folders."""
    known = ledger.facts.get("elsewhere", {})
    by_name = {Path(path).name: arms for path, arms in known.items()}

    def results(path: Path) -> dict[str, list[Values]]:
        # A spec that has moved names another place for the same folder, which may have stayed behind.
        return by_name[path.name] if path.name in by_name and not path.exists() else _read(spec, path)

    if new := {path: results(Path(path)) for path in _folders(spec) if path not in known}:
        ledger.note(elsewhere=known | new)


def elsewhere(spec: Spec, ledger: Ledger, arm: str, space: Space) -> list[tuple[Values, float]]:
    """What earlier sweeps finished in `space`, best first, each with its standing there."""
    found = []
    for path in _folders(spec):
        fitting = _within(space, _of_arm(ledger.facts["elsewhere"][path], arm))
        found += [(values, rank / len(fitting)) for rank, values in enumerate(fitting)]
    found.sort(key=lambda pair: pair[1])
    return found[:: 1 + len(found) // _MOST_LEARNT]


def first_tries(spec: Spec, space: Space, learnt: list[tuple[Values, float]]) -> list[Values]:
    return _within(space, given_starts(spec)) + [values for values, _ in learnt[:_REPEATED]]


def _folders(spec: Spec) -> list[str]:
    return [start for start in spec.options.search.start_from if isinstance(start, str)]


def _searched(spec: Spec) -> set[str]:
    return {key for space in spec.spaces.values() for key in space.dimensions}


def _dotted(start: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in start.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield TrialSettings.spelling(f"{prefix}{key}"), value


def _checked(spec: Spec, start: Values) -> Values:
    for key in start.keys() - _searched(spec):
        raise SettingError(key, f"is searched in no arm{suggestion(key, _searched(spec))}")
    start = {key: TrialSettings.coerce(key, value) for key, value in start.items()}
    for key, value in start.items():
        if not any(key in space.dimensions and value in space.dimensions[key] for space in spec.spaces.values()):
            raise SettingError(key, f"{value!r} is outside its space")
    spaces = [space for space in spec.spaces.values() if space.dimensions.keys() & start.keys()]
    if not any(_within(space, [start]) for space in spaces):
        spaces[0].settings(spaces[0].nearest(start) | {k: v for k, v in start.items() if k in spaces[0].dimensions})
        raise SettingError(", ".join(start), "no arm has these values together")
    return start


def _within(space: Space, starts: list[Values]) -> list[Values]:
    """Those that the space allows, with what they leave out filled in, and what it does not search dropped."""
    whole = ((start, space.nearest(start)) for start in starts)
    return [v for start, v in whole if all(start.get(key, v[key]) == v[key] for key in v) and space.valid(v)]


def _of_arm(arms: dict[str, list[Values]], arm: str) -> list[Values]:
    """An arm that the earlier sweep lacked learns from its baseline."""
    return arms.get(arm, next(iter(arms.values())))


def _read(spec: Spec, folder: Path) -> dict[str, list[Values]]:
    """By arm, the baseline first: the settings, of those now searched, of the finished trials, best first."""
    try:
        results = read_results(folder)
    except InputError as error:
        raise InputError(f"{KEY}: {error}") from None
    trials = [trial for trial in results.trials if (trial.phase, trial.state) == ("search", "complete")]
    objective, keys = spec.options.search.objective, _searched(spec)
    if objective not in LOSSES and not all(objective in trial.scores["dev"] for trial in trials):
        objective = results.objective
    arms: dict[str, list[Values]] = {arm.name: [] for arm in results.arms if not arm.control}
    for trial in ranked(trials, objective):
        arms[trial.arm].append({key: value for key, value in trial.settings.items() if key in keys})
    if not any(_within(space, _of_arm(arms, arm)) for arm, space in spec.spaces.items()):
        raise InputError(f"{KEY}: {folder} has no fully trained trial whose settings lie in this sweep's space")
    return arms
