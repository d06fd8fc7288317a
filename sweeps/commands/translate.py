"""`semnmt translate`."""

import argparse
import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO

import semnmt_core as core
from semnmt_core import MAX_SENTENCE_WORDS, clean, count_words, read_lines
from sweeps.engines.models import load_model
from sweeps.startup import loading, without_pandas
from sweeps.store import encode_lines
from sweeps.streaming import ReadyRuns, full_runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="MODEL_DIR", help="a model folder, such as a sweep's best/")
    parser.add_argument("-i", "--input", type=Path, metavar="FILE", help="a sentence a line; by default standard input")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="by default standard output")
    parser.add_argument("--beam", type=int, metavar="N", help="by default the model's decode.beam")
    parser.add_argument("--amr", type=Path, metavar="FILE", help="an AMR graph for each line")
    parser.add_argument("--conllu", type=Path, metavar="FILE", help="a dependency tree for each line")
    parser.add_argument("--user-dir", type=Path, metavar="DIR", help="the plug-in that a fairseq model needs")
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help="the input's; the output is UTF-8")


def run(args: argparse.Namespace) -> None:
    encoding = core.Settings.coerce("data.encoding", args.encoding)
    beam = None if args.beam is None else core.Settings.coerce("decode.beam", args.beam)
    source, output = (None if str(path) == "-" else path for path in (args.input, args.output))
    if output:
        _check_output(output, [source or Path("/dev/stdin"), args.amr, args.conllu])
    runs = _runs(source, encoding)
    with loading():
        translator = load_model(args.folder, args.user_dir)
    if json.loads((args.folder / "model.json").read_bytes()).get("synthetic"):
        print("semnmt: this model knows only the synthetic demo corpus", file=sys.stderr)
    language = translator.pipeline.settings.data.source
    files = {suffix: path for suffix, path in {".amr": args.amr, f".{language}.conllu": args.conllu}.items() if path}
    # An annotation file is matched with the text as a whole, since only their lengths show how it treats blank lines.
    runs = [list(chain.from_iterable(runs))] if files else runs
    texts = (encode_lines(translator.translate(run, beam, files)) for run in runs)
    # An annotator's library may need pandas.
    with nullcontext() if translator.pipeline.sources else without_pandas():
        _write(texts, output)


def _write(texts: Iterator[bytes], output: Path | None) -> None:
    # Most faults show in the first run, and then an earlier output is not lost.
    first = next(texts, b"")
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as sink:
        for text in chain([first], texts):
            sink.write(text)
            sink.flush()


def _runs(source: Path | None, encoding: str) -> Iterable[list[str]]:
    if source and (source.is_file() or source.is_dir() or not source.exists()):
        # Reading costs nothing beside translating, so a fault in the last line need not wait for its turn.
        deque(_lines(source, encoding), maxlen=0)
        return full_runs(_lines(source, encoding))
    if not source and sys.stdin.buffer.seekable() and not sys.stdin.isatty():
        return full_runs(_lines(sys.stdin.buffer, encoding))
    # Python aborts at exit if a thread is waiting inside the buffer of standard input.
    return ReadyRuns(_lines(source or sys.stdin.buffer.raw, encoding))  # type: ignore[union-attr]


def _lines(source: Path | IO[bytes], encoding: str) -> Iterator[str]:
    """The lines, each refused here if too long, where its number in the whole input is known."""
    for number, line in enumerate(read_lines(source, encoding, keep_blank_end=True, setting="--encoding"), 1):
        if len(line) > MAX_SENTENCE_WORDS and (words := count_words(clean(line))) > MAX_SENTENCE_WORDS:
            name = source if isinstance(source, Path) else "<stdin>"
            raise core.InputError(f"has {words:,} words, over the limit of {MAX_SENTENCE_WORDS:,}", name, number)
        yield line


def _check_output(output: Path, inputs: list[Path | None]) -> None:
    """Refuse now what would fail, or lose an input, after the work is done."""
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise core.InputError("should be a file in a folder that exists", output)
    if output.is_file() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise core.InputError("is also an input, and would be overwritten", output)
