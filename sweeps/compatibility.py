"""Refuses to continue a sweep whose earlier trials could not be compared with its new ones.

Budgets, `confirm`, resources and the sampler may change; arms and controls may be added, and ranges and lists widened.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import semnmt_core as core
from sweeps.corpora import Spread
from sweeps.engines.settings import TrialSettings
from sweeps.ledger import Ledger
from sweeps.results import Trial
from sweeps.spec import Spec
from sweeps.spec.space import Space

_SHOWN = 10
_UNRECORDED_DEFAULTS = {"train.optimizer": "adam"}
"""Those of a sweep whose ledger records none, where they are not today's."""


class Incomparable(core.InputError):
    pass


def with_its_defaults(spec: Spec, ledger: Ledger) -> Spec:
    """A sweep keeps the defaults that it began with, so that the same command continues it in a later release."""
    today = {key: _default(key) for key in TrialSettings.fields()}
    if not ledger.trials:
        ledger.note(defaults=today)
    began = ledger.facts.get("defaults", _UNRECORDED_DEFAULTS)
    kept = {key: value for key, value in began.items() if today.get(key, value) != value}
    spaces = {arm: replace(space, fixed={**kept, **space.fixed}) for arm, space in spec.spaces.items()}
    return replace(spec, spaces=spaces)


def check_spec(spec: Spec, ledger: Ledger, folder: Path) -> None:
    if ledger.trials:
        _refuse("spec", _spec_differences(spec, ledger), folder)


def check_corpus(spec: Spec, ledger: Ledger, folder: Path, spread: Spread) -> None:
    if ledger.trials:
        _refuse("corpus", _corpus_differences(spec, ledger, spread), folder)


def changed_settings(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """A setting that an earlier release lacked had its default. A corpus may move: its content is checked."""
    before, now = ({key.partition(".")[0] for key in keys if "." in key} for keys in (old, new))
    for name in sorted((before ^ now).difference(TrialSettings.model_fields)):
        yield f"the plug-in {name} {'is new' if name in now else 'is gone'}"
    if old.get("engine") == new.get("engine"):
        old = {key: _default(key) for key in (new.keys() - old.keys()) & TrialSettings.fields().keys()} | dict(old)
    for key in (key for key in {**old, **new} if (key in old and key in new) or TrialSettings.is_flag(key)):
        if _portable(key, old.get(key)) != _portable(key, new.get(key)):
            yield f"{key} was {old.get(key)!r} and is now {new.get(key)!r}"


def changed_corpus(old: Mapping[str, Any], new: Mapping[str, Any], arm: str) -> Iterator[str]:
    """From two fingerprints. A digest that one release lacks is no change, nor is a file that was only saved again."""
    if parts := {part for part in (old.keys() & new.keys()) - {"files"} if old[part] != new[part]}:
        what = "the text differs" if "text" in parts else f"the annotations or the vocabulary of arm {arm} differ"
        files = [name for name in old["files"] | new["files"] if old["files"].get(name) != new["files"].get(name)]
        yield f"{what}: {', '.join(files)}" if files else what


def _default(key: str) -> Any:
    return Space({}, {}).value(key, {})


def _portable(key: str, value: Any) -> Any:
    if key in ("data.dir", "data.fetch", "data.train", "data.dev", "data.test", "fairseq.python"):
        return None
    if isinstance(value, list):
        return [_portable(key, item) for item in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _refuse(what: str, differences: Iterable[str], folder: Path) -> None:
    if lines := list(dict.fromkeys(differences)):
        shown = "".join(f"\n  {line}" for line in lines[:_SHOWN]) + ("\n  ..." if len(lines) > _SHOWN else "")
        problem = f"the {what} has changed, so the trials in this folder could not be compared with new ones:"
        raise Incomparable(f"{problem}{shown}\nUndo the change, or choose another --out.", folder)


def _spec_differences(spec: Spec, ledger: Ledger) -> Iterator[str]:
    options = {"compare_by": spec.options.compare_by, "objective": spec.options.search.objective}
    yield from changed_settings({key: ledger.facts[key] for key in options}, options)
    arms = {arm.name: arm for arm in spec.arms}
    for trial in ledger.trials.values():
        if trial.arm not in arms:
            yield f"arm {trial.arm} is gone"
        elif trial.phase == "search":
            yield from _trial_differences(spec, trial)
        elif arms[trial.arm].control == "widened" and ledger.facts["arms"][0]["name"] != spec.baseline:
            yield f"the baseline was {ledger.facts['arms'][0]['name']} and is now {spec.baseline}"


def _trial_differences(spec: Spec, trial: Trial) -> Iterator[str]:
    """Whether the spec can still give this trial, with all the same settings."""
    if trial.arm not in spec.spaces:
        yield f"arm {trial.arm} is now a control"
        return
    space = spec.spaces[trial.arm]
    values = space.build(lambda dimension: trial.settings.get(dimension.key))
    for key in sorted(values.keys() ^ trial.values.keys()):
        yield f"{key} {'is now' if key in values else 'is no longer'} searched in arm {trial.arm}"
    for key, value in trial.values.items():
        if key in values and value not in space.dimensions[key]:
            yield f"{key} can no longer be {value!r}"
    then = {key: value for key, value in trial.settings.items() if key not in trial.values}
    # A plug-in that is searched only under a condition is no part of the other trials.
    known = TrialSettings.fields([*space.fixed, *trial.values])
    keys = (key for key in space.keys if key not in trial.values and (key in known or TrialSettings.is_flag(key)))
    yield from changed_settings(then, {key: space.value(key, values) for key in keys})


def _corpus_differences(spec: Spec, ledger: Ledger, spread: Spread) -> Iterator[str]:
    for earlier in ledger.facts["fingerprints"]:
        space, old = spec.spaces.get(earlier["arm"]), earlier["fingerprint"]
        if space is None or not space.valid(earlier["values"]):
            continue
        new = core.prepare(space.settings(earlier["values"]), spread).fingerprint()
        yield from changed_corpus(old, new, earlier["arm"])
