"""Run a module as a program, and print the CPU seconds of each call of one method in it.

    python -m benchmarks.speed.stopwatch MODULE:CLASS.METHOD -m PROGRAM [ARGUMENT...]

Peers' interpreters run this too, so it needs only the standard library.
"""

import pkgutil
import re
import runpy
import sys
import time
from collections.abc import Sequence
from typing import Any


def watching(method: str, command: Sequence[object]) -> list[object]:
    """`command`, which is `PYTHON -m PROGRAM ...`, with `method` timed."""
    return [command[0], "-m", __name__, method, *command[1:]]


def report(started: float) -> None:
    print(f"stopwatch: {time.process_time() - started:f}", flush=True)


def reported_seconds(output: str) -> float:
    return sum(map(float, re.findall(r"^stopwatch: (\S+)$", output, re.MULTILINE)))


def main() -> None:
    _, target, _, program, *arguments = sys.argv
    class_name, _, name = target.rpartition(".")
    owner = pkgutil.resolve_name(class_name)
    method = getattr(owner, name)

    def timed(*args: Any, **kwargs: Any) -> Any:
        started = time.process_time()
        result = method(*args, **kwargs)
        report(started)
        return result

    setattr(owner, name, timed)
    sys.argv = [program, *arguments]
    runpy.run_module(program, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
