"""Refuses, before anything trains, an objective by which trials could not be ranked."""

import semnmt_core as core
from sweeps.planner.ranking import LOSS, LOSSES
from sweeps.spec import Spec
from sweeps.tables import METRICS


def check_objective(spec: Spec) -> None:
    """Every form of the corpus that the spec may train on counts. They are prepared by now."""
    objective, vocabularies = spec.options.search.objective, set()
    for arm, settings in spec.corpora() if objective not in (*METRICS, LOSS) else ():
        corpus = core.prepare(settings)
        if objective in LOSSES:
            vocabularies.add(corpus.tokens.key)
        elif objective not in (scores := corpus.score("dev", corpus.text.splits["dev"].references()[0]).values):
            known = ", ".join([*scores, *LOSSES])
            raise core.InputError(f"search.objective: arm {arm} has trials with no score {objective}, only {known}")
    if len(vocabularies) > 1:
        raise core.InputError(f"search.objective: dev_loss differs between this sweep's vocabularies; use {LOSS}")
