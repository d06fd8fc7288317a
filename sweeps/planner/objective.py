"""Refuses, before anything trains, an objective by which trials could not be ranked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from semnmt_core import InputError
from sweeps.planner.ranking import LOSS, LOSSES
from sweeps.spec import Spec
from sweeps.tables import METRICS

if TYPE_CHECKING:
    from semnmt_core import Corpus


def check_objective(spec: Spec, corpora: Mapping[str, "Corpus"]) -> None:
    """`corpora` has one of each arm."""
    objective = spec.options.search.objective
    if objective == "dev_loss" and any("data.vocab_size" in space.dimensions for space in spec.spaces.values()):
        raise InputError(f"search.objective: dev_loss depends on data.vocab_size, which is searched; use {LOSS}")
    for arm, corpus in corpora.items() if objective not in (*METRICS, *LOSSES) else ():
        if objective not in (scores := corpus.score("dev", corpus.text.splits["dev"].references()[0]).values):
            known = ", ".join([*scores, *LOSSES])
            raise InputError(f"search.objective: arm {arm} has no score {objective}; it has {known}")
