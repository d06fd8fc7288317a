"""`semnmt fetch`."""

import argparse
from pathlib import Path

import semnmt_core as core


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=str.lower, metavar="NAME", help=f"one of {', '.join(core.CATALOGUE)}")
    parser.add_argument("--out", type=Path, metavar="DIR", help="copy the files here, as well as into the cache")


def run(args: argparse.Namespace) -> None:
    print(core.fetch(args.name, args.out))
