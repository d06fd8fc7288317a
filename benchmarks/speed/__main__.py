"""Measure semnmt beside fairseq, and against its own targets, on one CPU thread.

SEMNMT_REFERENCE_DATA names the folder of corpora. fairseq's environment is that of `make fairseq`, or of
SEMNMT_FAIRSEQ_PYTHON. Eole and CTranslate2 join in if SEMNMT_PEERS_PYTHON names a Python that has them.
"""

import argparse
import importlib
import json
import os
import signal
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.speed.bench import BACKBONES, ROOT, Bench, Unavailable
from semnmt_core import SemnmtError

PARTS = ("overhead", "sources", "train", "twins", "decode", "quality")
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "CUDA_VISIBLE_DEVICES": "",
    # fairseq's checkpoints hold more than weights. The only ones opened are those trained here.
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--backbone", action="append", choices=BACKBONES, help="only this one; may be repeated")
    parser.add_argument("--quick", action="store_true", help="check that the parts run; the figures mean little")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; the parts are {', '.join(PARTS)}")
    data = os.environ.get("SEMNMT_REFERENCE_DATA")
    if not data or not Path(data).is_dir():
        parser.error("SEMNMT_REFERENCE_DATA should name the folder that holds multi30k/ and the other corpora")
    # Libraries read these as they are imported, so the parts are imported afterwards.
    os.environ.update(_ENVIRONMENT)
    # A suspended peer must not outlive this process.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    out = ROOT / "runs" / "bench" / ("quick" if args.quick else "")
    out.mkdir(parents=True, exist_ok=True)
    bench = Bench(Path(data).absolute(), out, args.quick, tuple(args.backbone or BACKBONES))
    # One failure does not cost the parts after it.
    succeeded = [_measure(part, bench) for part in args.parts or PARTS]
    sys.exit(0 if all(succeeded) else 1)


def _measure(part: str, bench: Bench) -> bool:
    started = time.perf_counter()
    try:
        table = importlib.import_module(f"benchmarks.speed.{part}").measure(bench)
    except (Unavailable, SemnmtError) as error:
        print(f"## {part}: not measured\n\n{error}\n", flush=True)
        return False
    seconds = time.perf_counter() - started
    print(f"{table.markdown()}\nThis part took {seconds:.0f} s.\n", flush=True)
    (bench.out / f"{part}.json").write_text(json.dumps(asdict(table) | {"seconds": seconds}, indent=2) + "\n")
    return True


if __name__ == "__main__":
    main()
