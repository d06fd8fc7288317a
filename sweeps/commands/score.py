"""`semnmt score`"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semnmt_core import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hyp", type=Path, required=True, metavar="FILE", help="the translations, one a line")
    parser.add_argument(
        "--ref", type=Path, required=True, action="extend", nargs="+", metavar="FILE", help="one or more references"
    )
    parser.add_argument("--lang", required=True, metavar="CODE", help="their language, which decides the tokeniser")
    parser.add_argument("--tokenised", action="store_true", help="also give BLEU on the tokens as they stand")
    parser.add_argument("--encoding", default="utf-8", help="of every file (default: %(default)s)")
    parser.add_argument("--json", action="store_true", help="print the scores and signatures as JSON")


def run(args: argparse.Namespace) -> dict[str, Any]:
    from semnmt_core import Scorer

    hypotheses, *references = _read_aligned([args.hyp, *args.ref], args.encoding)
    scores = Scorer(args.lang, args.tokenised).score(hypotheses, references)
    for name, value in scores.values.items():
        print(f"{name:<15}{value:7.2f}  {scores.signatures[name]}")
    return {**scores.values, "signatures": scores.signatures}


def _read_aligned(paths: Sequence[Path], encoding: str) -> list[list[str]]:
    """Each file's lines, cleaned as a corpus is, without the blank lines that end all of them."""
    from semnmt_core import clean, read_lines

    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a text encoding") from None
    files = [list(map(clean, read_lines(path, encoding, keep_blank_end=True, setting="--encoding"))) for path in paths]
    filled = [max((number for number, line in enumerate(lines, 1) if line), default=0) for lines in files]
    count = max(filled)
    fullest = paths[filled.index(count)]
    if not any(filled[1:]):
        raise InputError("has no text", paths[1])
    for path, lines, last in zip(paths, files, filled, strict=True):
        if len(lines) < count:
            raise InputError(f"has {len(lines):,} lines, but {fullest} has {count:,}", path)
        if last < count:
            print(f"semnmt: {path} is blank after line {last:,} of {count:,}; scoring it so", file=sys.stderr)
    return [lines[:count] for lines in files]
