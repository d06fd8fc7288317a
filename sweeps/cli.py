"""The `semnmt` command.

Each command is a module `sweeps.commands.NAME`, imported only when it is used. It has `add_arguments(parser)` and
`run(args)`, and fails by raising `SemnmtError`. If it has a `--json` flag and that is given, what `run` returns is
all that reaches standard output.
"""

import argparse
import contextlib
import importlib
import json
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType

from semnmt_core import InputError, SemnmtError

COMMANDS = {
    "run": "start, resume or extend a sweep",
    "prepare": "check and cache a spec's corpus",
    "train": "train one model, with no search",
    "translate": "translate text with a model folder",
    "score": "score translations against references",
    "status": "show where a sweep stands",
    "report": "write a sweep's verdict and report",
    "rescore": "score a sweep's saved translations with your own metric",
    "ui": "open a sweep in MLflow",
    "cluster": "launch, submit to and tear down a cloud cluster",
    "fetch": "download a public corpus or parser model",
}
BAD_PATH = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError)
"""The errors of the system that count as bad input."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 if it is done, 1 if it failed, 2 for bad input and 130 if it was interrupted."""
    arguments = sys.argv[1:] if arguments is None else arguments
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if any("tracking.uri" in argument for argument in arguments):
            importlib.import_module("sweeps.tracking.credentials").leave_command_line()
        _run(parse(arguments))
    except KeyboardInterrupt:
        print("semnmt: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SemnmtError, OSError) as error:
        print(f"semnmt: {error}", file=sys.stderr)
        return 2 if isinstance(error, (InputError, *BAD_PATH)) else 1
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return 0


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="semnmt", description="Does linguistic knowledge improve my translations?")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in arguments[:1]:
            _module(name).add_arguments(command)
    return parser.parse_args(arguments)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"sweeps.commands.{name}")


def _run(args: argparse.Namespace) -> None:
    if getattr(args, "json", False):
        with contextlib.redirect_stdout(sys.stderr):
            answer = _module(args.command).run(args)
        print(json.dumps(answer, indent=2))
    else:
        _module(args.command).run(args)
    sys.stdout.flush()


if __name__ == "__main__":
    sys.exit(main())
