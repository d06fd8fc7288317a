"""A sweep's spec, from YAML to the settings that each arm can have. Nothing here imports a heavy library."""

from sweeps.spec.reader import read_spec
from sweeps.spec.spec import Spec

__all__ = ["Spec", "read_spec"]
