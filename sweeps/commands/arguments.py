"""Arguments that several commands share."""

import argparse
from pathlib import Path

from sweeps.spec import Spec, read_spec


def add_spec_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", type=Path, metavar="SPEC", help="a YAML spec, such as search_spaces/amr.yaml")
    parser.add_argument("--data", metavar="DIR", help="the corpus folder, in place of the spec's data.dir")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, or pin a searched one; may be repeated",
    )


def spec_from(args: argparse.Namespace) -> Spec:
    """The spec that the arguments of `add_spec_arguments` describe. `Spec.corpora` lists what to prepare."""
    return read_spec(args.spec, args.set, args.data)
