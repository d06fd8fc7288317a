"""`semnmt report`"""

import argparse
from pathlib import Path
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="SWEEP_DIR", help="a sweep's folder, finished or not")
    parser.add_argument("--json", action="store_true", help="print what verdict.json holds")


def run(args: argparse.Namespace) -> dict[str, Any]:
    from sweeps.report import write_report

    verdict = write_report(args.folder)
    print(*verdict.sentences, f"Report: {args.folder / 'report.html'}", sep="\n")
    return verdict.as_json()
