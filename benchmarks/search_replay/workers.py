"""The one account of cost, which every method goes through."""

import heapq
import itertools
from typing import Any, NamedTuple, Protocol

from .table import Run, Table

MOST_COST, MOST_TRIALS = 100, 300


class Stretch(NamedTuple):
    """Train `run` from one checkpoint to another."""

    run: Run
    start: int
    end: int
    ticket: Any = None


class Method(Protocol):
    def next(self) -> Stretch | None: ...

    def done(self, stretch: Stretch) -> None: ...


def cost_to_find(table: Table, method: Method, workers: int) -> float | None:
    """Checkpoints trained by all workers, over the table's mean run, until a good run ends; None for a miss."""
    running: list[tuple[int, int, Stretch]] = []
    now, trained, order = 0, 0, itertools.count()
    while True:
        while len(running) < workers and (stretch := method.next()):
            heapq.heappush(running, (now + stretch.end - stretch.start, next(order), stretch))
        if not running:
            return None
        trained += (running[0][0] - now) * len(running)
        now, _, stretch = heapq.heappop(running)
        if trained > MOST_COST * table.unit:
            return None
        if stretch.end == stretch.run.length and stretch.run.bleu >= table.goal:
            return trained / table.unit
        method.done(stretch)
