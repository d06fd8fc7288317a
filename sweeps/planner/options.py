"""The `search` section."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from semnmt_core import Section


class SearchOptions(Section):
    trials: PositiveInt = 10
    """The budget of each arm, for each value of `compare_by`. A finite space may be used up sooner."""
    sampler: Literal["tpe", "random", "grid"] = "tpe"
    """What picks configurations after the opening draws. `grid` needs a finite space."""
    opening: PositiveInt = 5
    """How many of each arm's first trials take the same draws of the shared settings."""
    stop: Literal["none", "asha"] = "none"
    """`asha` stops a trial that trails its arm on dev loss per character. It is cheaper, but loses slow starters."""
    objective: Literal["bleu", "chrf", "meteor", "ter"] = "bleu"
    """The final dev score that ranks trials. Dev loss per character breaks ties."""
    seed: NonNegativeInt = 0
    """Decides the draws."""
