"""Training that can be timed a stretch at a time, so that rivals take turns and start-up is paid once."""

import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Self
from unittest import mock

import psutil

from semnmt_core import SemnmtError, Settings, Trainer, prepare

STRIDE = 2
"""Updates between two looks at the clock."""
ENDLESS = {"train.max_updates": 10_000, "train.warmup": 0.005, "train.validations": 1}
"""A budget that no measurement reaches."""


class Steps:
    def step(self) -> float:
        """Train for `STRIDE` updates. Returns their target tokens."""
        raise NotImplementedError

    def clock(self) -> float:
        """CPU seconds."""
        raise NotImplementedError

    def rate(self, seconds: float) -> float:
        """Target tokens a second, over a stretch of at least `seconds`."""
        started, tokens = self.clock(), 0.0
        while self.clock() - started < seconds:
            tokens += self.step()
        return tokens / (self.clock() - started)


class OurSteps(Steps):
    def __init__(self, settings: Settings) -> None:
        self.trainer = Trainer(prepare(settings), "cpu")
        self._tokens = 0

    def step(self, updates: int = STRIDE) -> float:
        # Every `advance` ends in a validation, which the peers are spared too.
        with mock.patch("semnmt_core.training.trainer.validate", lambda *_: {"dev_loss": 0.0, "dev_bleu": 0.0}):
            before, self._tokens = self._tokens, self.trainer.advance(self.trainer.updates + updates).tokens
        return self._tokens - before

    def clock(self) -> float:
        return time.process_time()


class PeerSteps(Steps):
    """A peer's own training command, which is suspended whenever it is not being timed.

    It logs a line every `STRIDE` updates, from which `read` takes the target tokens an update. Entering runs it to the
    first such line.
    """

    def __init__(self, command: Sequence[object], read: Callable[[str], float | None]) -> None:
        words = [str(word) for word in command]
        self._process = psutil.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self._read = read
        self.log = ""

    def __enter__(self) -> Self:
        try:
            self.step()
        except BaseException:
            self.__exit__()
            raise
        self._process.suspend()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def step(self) -> float:
        for line in self._process.stdout:
            self.log += line
            if tokens := self._read(line):
                return tokens * STRIDE
        raise SemnmtError(f"a peer's training ended early:\n{self.log[-3000:]}")

    def clock(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system

    def rate(self, seconds: float) -> float:
        self._process.resume()
        rate = super().rate(seconds)
        self._process.suspend()
        return rate
