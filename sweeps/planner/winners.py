"""What is confirmed: each arm's best configuration, on one backbone, and the controls made from those."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from sweeps.engines.settings import TrialSettings
from sweeps.ledger import Winner
from sweeps.planner.controls import CONTROLS
from sweeps.planner.probes import by_promise, promise
from sweeps.planner.ranking import merit, ranked
from sweeps.results import Trial
from sweeps.spec import Spec
from sweeps.spec.space import Space, Values

BACKBONE = "model.backbone"


def choose_winners(spec: Spec, trials: Sequence[Trial], count: Callable[[TrialSettings], int]) -> list[Winner]:
    """From the search `trials`. An arm with no fully trained one has no winner. `count` counts parameters."""
    objective, trials = spec.options.search.objective, [trial for trial in trials if trial.state == "complete"]
    winners = []
    for group in spec.groups:
        spaces = {arm: spec.space(arm, group) for arm in spec.spaces}
        orders = {arm: ranked((t for t in trials if (t.arm, t.group) == (arm, group)), objective) for arm in spaces}
        orders = {arm: order for arm, order in orders.items() if order}
        # An arm on another engine has no backbone to share.
        ours = {arm: order for arm, order in orders.items() if BACKBONE in spaces[arm].keys}
        backbone = _common_backbone(spaces, ours, objective)
        best = {arm: _best_on(backbone if arm in ours else None, spaces[arm], order) for arm, order in orders.items()}
        chosen = {arm: values for arm, values in best.items() if values is not None}
        for arm in spec.arms:
            if arm.control and arm.control_of in chosen and spec.baseline in chosen:
                values = CONTROLS[arm.control](spec, arm.control_of, chosen, count)
                chosen |= {} if values is None else {arm.name: values}
        winners += [Winner(arm, group, values) for arm, values in chosen.items()]
    return winners


def unmatched(spec: Spec, trials: Sequence[Trial]) -> Iterator[list[Trial]]:
    """An arm's trials on a backbone that may be chosen, wherever all of those are partly trained.

    Until one is finished, the arms could not be confirmed on that backbone on equal terms.
    """
    for group in spec.groups:
        ours = [trial for trial in trials if trial.group == group and trial.scores and BACKBONE in trial.settings]
        arms = [own for arm in spec.spaces if (own := [trial for trial in ours if trial.arm == arm])]
        for backbone in _contenders(arms, spec.options.search.objective):
            for own in arms:
                there = [trial for trial in own if trial.settings[BACKBONE] == backbone]
                if there and all(trial.partial for trial in there):
                    yield there


def _contenders(arms: Sequence[Sequence[Trial]], objective: str) -> list[str]:
    """Each arm's best backbone, and the one whose probes did best over all arms."""
    promises: dict[str, list[tuple[float, float]]] = {}
    for own in arms:
        for backbone, trial in {t.settings[BACKBONE]: t for t in reversed(by_promise(own, objective))}.items():
            promises.setdefault(backbone, []).append(promise(trial, objective) or (0, 0))
    shared = [max(sorted(promises), key=lambda name: _overall(promises[name]))] if promises and len(arms) > 1 else []
    return list(dict.fromkeys([*(ranked(own, objective)[0].settings[BACKBONE] for own in arms), *shared]))


def _overall(merits: Sequence[tuple[float, float]]) -> tuple[float, ...]:
    """From one merit for each arm that has any: how many those are, and their means."""
    return len(merits), *map(fmean, zip(*merits, strict=True))


def _common_backbone(spaces: Mapping[str, Space], orders: Mapping[str, Sequence[Trial]], objective: str) -> str | None:
    """Of the backbones that the most arms finished, the one with the best mean of the arms' best dev scores.

    No arm has more say than another. None if the spec gives the arms no backbone in common.
    """
    bests: dict[str, list[tuple[float, float]]] = {}
    for order in orders.values():
        for backbone, trial in {trial.settings[BACKBONE]: trial for trial in reversed(order)}.items():
            bests.setdefault(backbone, []).append(merit(trial, objective))
    allowed = [name for name in sorted(bests) if all(_allows(spaces[arm], name) for arm in orders)]
    return max(allowed, key=lambda name: _overall(bests[name]), default=None)


def _allows(space: Space, backbone: str) -> bool:
    dimension = space.dimensions.get(BACKBONE)
    return backbone in dimension if dimension else backbone == space.value(BACKBONE, {})


def _best_on(backbone: str | None, space: Space, order: Sequence[Trial]) -> Values | None:
    for trial in order:
        if backbone is None or backbone == trial.settings[BACKBONE]:
            return dict(trial.values)
    # The arm has no score on this backbone. Its best settings move there, lest the verdict compare two backbones.
    space = space.pinned(BACKBONE, backbone)
    return next(filter(space.valid, (space.nearest(trial.values) for trial in order)), None)
