"""What every part is given, and how it runs and times other programs."""

import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from semnmt_core import SemnmtError

ROOT = Path(__file__).parents[2]
SEMNMT = Path(sys.executable).with_name("semnmt")
BACKBONES = ("lstm", "bilstm", "convs2s", "lightconv", "transformer")
Key = TypeVar("Key")


class Unavailable(Exception):
    """Why a part, or a peer in it, is skipped."""


@dataclass(frozen=True)
class Bench:
    data: Path
    """The reference corpora."""
    out: Path
    quick: bool
    backbones: tuple[str, ...]

    def rounds(self, full: int) -> int:
        return 1 if self.quick else full

    def seconds(self, full: float) -> float:
        return full / 5 if self.quick else full


@dataclass(frozen=True)
class Finished:
    output: str
    cpu: float
    """User and system seconds of the whole process."""
    wall: float


def run(*command: object, status: int = 0) -> Finished:
    """Run a command that should end with `status`."""
    words = [str(word) for word in command]
    cpu, wall = _children_seconds(), time.perf_counter()
    done = subprocess.run(words, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != status:
        raise SemnmtError(f"{shlex.join(words)} ended with {done.returncode}:\n{done.stdout[-3000:]}")
    return Finished(done.stdout, _children_seconds() - cpu, time.perf_counter() - wall)


def alternate(sides: Mapping[Key, Callable[[], float]], rounds: int) -> dict[Key, float]:
    """Each side's median. The sides take turns, so that a drift in the machine's speed reaches all of them."""
    samples = [[measure() for measure in sides.values()] for _ in range(rounds)]
    return dict(zip(sides, map(statistics.median, zip(*samples, strict=True)), strict=True))


def interpreter(variable: str, peer: str, default: Path | None = None) -> Path:
    """The Python of a peer's own environment."""
    path = os.environ.get(variable) or default
    if not path or not Path(path).is_file():
        raise Unavailable(f"{peer} is skipped: {variable} names no Python interpreter.")
    return Path(path).absolute()


def peers_python(peer: str) -> Path:
    """The environment of `pip install eole aiohttp`, which brings CTranslate2 with it."""
    return interpreter("SEMNMT_PEERS_PYTHON", peer)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
