"""Arguments that several commands share."""

import argparse

from sweeps.spec import Spec, read_spec
from sweeps.spec.packaged import packaged_specs


def add_spec_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help=f"a YAML file, or a packaged spec: {', '.join(packaged_specs())}")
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
