"""`semnmt run`."""

import argparse
from pathlib import Path

from sweeps.commands.arguments import add_spec_arguments, spec_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="the sweep folder; by default runs/NAME")
    parser.add_argument("--address", metavar="HOST:PORT", help="an existing Ray cluster, of which this is a node")
    parser.add_argument("--dry-run", action="store_true", help="show what would be searched, and what it would cost")


def run(args: argparse.Namespace) -> None:
    spec = spec_from(args)
    if args.dry_run:
        from sweeps.preview import preview

        for line in preview(spec):
            print(line, flush=True)
    else:
        from sweeps.driver import run_sweep

        run_sweep(spec, args.out or Path("runs") / spec.options.name, args.address)
