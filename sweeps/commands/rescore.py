"""`semnmt rescore`."""

import argparse
import json
from pathlib import Path
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="SWEEP_DIR", help="a sweep folder, which is not changed")
    parser.add_argument(
        "--metric",
        action="append",
        required=True,
        metavar="FILE.py:FUNCTION",
        help="or MODULE:FUNCTION; it takes a list of hypotheses and one of references; may be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print the tables `trials` and `arms` as JSON")


def run(args: argparse.Namespace) -> dict[str, Any]:
    from sweeps.rescoring import rescore

    tables = rescore(args.folder, *args.metric)._asdict()
    shown = (table.to_string(index=False, na_rep="-", float_format="{:.6g}".format) for table in tables.values())
    print(*shown, sep="\n\n")
    return {name: json.loads(table.to_json(orient="records", double_precision=15)) for name, table in tables.items()}
