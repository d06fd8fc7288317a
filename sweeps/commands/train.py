"""`semnmt train`."""

import argparse
from pathlib import Path

from semnmt_core import InputError, suggestion
from sweeps.commands.arguments import add_spec_arguments, spec_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser)
    parser.add_argument("--arm", metavar="NAME", help="the arm to train; by default the first")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder to write")


def run(args: argparse.Namespace) -> None:
    spec = spec_from(args)
    arm = args.arm or spec.baseline
    if arm not in spec.spaces:
        raise InputError(f"--arm {arm}: the arms are {', '.join(spec.spaces)}{suggestion(arm, spec.spaces)}")
    from sweeps.single import train_model

    train_model(spec, arm, args.out)
