"""CTranslate2's side of decoding, as a program for the peers' interpreter. Its output is like fairseq-generate's.

python -m benchmarks.speed.ct2 MODEL TYPE INPUT BEAM BATCH MAX_LEN_A MAX_LEN_B
"""

import sys
import time
from pathlib import Path

import ctranslate2

from benchmarks.speed.stopwatch import report


def main() -> None:
    model, precision, source, *numbers = sys.argv[1:]
    beam, batch, room, spare = map(float, numbers)
    translator = ctranslate2.Translator(model, compute_type=precision, inter_threads=1, intra_threads=1)
    sentences = [line.split() for line in Path(source).read_text(encoding="utf-8").splitlines()]
    order = sorted(range(len(sentences)), key=lambda row: len(sentences[row]))
    # A call has one length limit, so batches are cut here.
    for start in range(0, len(order), int(batch)):
        rows, started = order[start : start + int(batch)], time.process_time()
        limit = int(room * len(sentences[rows[-1]]) + spare)
        results = translator.translate_batch(
            [sentences[row] for row in rows], beam_size=int(beam), max_decoding_length=limit
        )
        report(started)
        for row, result in zip(rows, results, strict=True):
            print(f"H-{row}\t0\t{' '.join(result.hypotheses[0])}")


if __name__ == "__main__":
    main()
