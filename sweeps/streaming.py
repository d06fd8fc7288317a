"""Cuts input into runs of lines to translate: long ones while input is plentiful, and at once when it pauses."""

import threading
from collections.abc import Iterable, Iterator

MAX_LINES = 4096
"""Enough that sorting by length leaves little padding in a batch."""
MAX_CHARACTERS = 1_000_000


def full_runs(lines: Iterable[str]) -> Iterator[list[str]]:
    """For input that never keeps its reader waiting. The runs depend on the lines alone."""
    run: list[str] = []
    characters = 0
    for line in lines:
        run.append(line)
        characters += len(line)
        if _full(run, characters):
            yield run
            run, characters = [], 0
    if run:
        yield run


class ReadyRuns:
    """Each run is what has arrived since the last. A thread reads ahead, by one full run at most."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._run: list[str] = []
        self._characters = 0
        self._ended = False
        self._error: Exception | None = None
        self._change = threading.Condition()
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()

    def __iter__(self) -> Iterator[list[str]]:
        """A fault in the input is raised after the lines before it."""
        while True:
            with self._change:
                self._change.wait_for(lambda: self._run or self._ended)
                run, self._run, self._characters = self._run, [], 0
                self._change.notify()
            if not run:
                break
            yield run
        if self._error:
            raise self._error

    def _read(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                with self._change:
                    self._change.wait_for(lambda: not _full(self._run, self._characters))
                    self._run.append(line)
                    self._characters += len(line)
                    self._change.notify()
        except Exception as error:
            self._error = error
        with self._change:
            self._ended = True
            self._change.notify()


def _full(run: list[str], characters: int) -> bool:
    return len(run) >= MAX_LINES or characters >= MAX_CHARACTERS
