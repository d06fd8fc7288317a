"""Keeps a short command from waiting on work that it has no use for."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """What is made inside is never searched for garbage. Searching torch, as it loads and at exit, takes a second."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """pyarrow imports pandas, if it can, to ask whether a list is a Series. That takes as long as 300 sentences do."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
