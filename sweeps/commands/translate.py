"""`semnmt translate`."""

import argparse
import json
import sys
from pathlib import Path

import semnmt_core as core
from sweeps.engines.models import load_model
from sweeps.store import encode_lines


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
        _check_output(output, [source, args.amr, args.conllu])
    translator = load_model(args.folder, args.user_dir)
    if json.loads((args.folder / "model.json").read_bytes()).get("synthetic"):
        print("semnmt: this model knows only the synthetic demo corpus", file=sys.stderr)
    language = translator.pipeline.settings.data.source
    files = {suffix: path for suffix, path in {".amr": args.amr, f".{language}.conllu": args.conllu}.items() if path}
    lines = list(core.read_lines(source or sys.stdin.buffer, encoding, keep_blank_end=True, setting="--encoding"))
    text = encode_lines(translator.translate(lines, beam, files))
    if output:
        output.write_bytes(text)
    else:
        sys.stdout.buffer.write(text)


def _check_output(output: Path, inputs: list[Path | None]) -> None:
    """Refuse now what would fail, or lose an input, after the work is done."""
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise core.InputError("should be a file in a folder that exists", output)
    if output.is_file() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise core.InputError("is also an input, and would be overwritten", output)
