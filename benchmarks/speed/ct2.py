"""CTranslate2's side of decoding, as a program for the peers' interpreter. Its output is like fairseq-generate's.

python -m benchmarks.speed.ct2 MODEL TYPE BEAM BATCH INPUT
"""

import sys
import time
from pathlib import Path

import ctranslate2

from benchmarks.speed.stopwatch import report


def main() -> None:
    model, precision, beam, batch, source = sys.argv[1:]
    translator = ctranslate2.Translator(model, compute_type=precision, inter_threads=1, intra_threads=1)
    sentences = [line.split() for line in Path(source).read_text(encoding="utf-8").splitlines()]
    started = time.process_time()
    results = translator.translate_batch(sentences, beam_size=int(beam), max_batch_size=int(batch))
    report(started)
    for number, result in enumerate(results):
        print(f"H-{number}\t0\t{' '.join(result.hypotheses[0])}")


if __name__ == "__main__":
    main()
