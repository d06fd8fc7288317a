"""The engines, by the value of the setting `engine`."""

from sweeps.engines.engine import Engine
from sweeps.engines.fairseq.engine import Fairseq
from sweeps.engines.native import Native

NATIVE = "semnmt"
ENGINES: dict[str, Engine] = {NATIVE: Native(), "fairseq": Fairseq()}
