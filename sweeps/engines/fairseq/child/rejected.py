"""The failures that are the user's to put right."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class Rejected(Exception):
    """The parent raises it again as `InputError`."""


@contextmanager
def rejecting(problem: str) -> Iterator[None]:
    """fairseq meets a bad flag with whatever exception comes to hand."""
    try:
        yield
    except (Rejected, MemoryError):
        raise
    except Exception as error:
        raise Rejected(f"{problem}: {type(error).__name__}: {error}") from None
