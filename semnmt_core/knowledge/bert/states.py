"""A split's states, computed once and memory-mapped.

The file holds float16 vectors, one for each piece, with sentences in order of length. That is the order in which
they are computed with the least padding, so the file only grows, and its size says where to resume.
"""

import shutil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from semnmt_core.corpus.batches import cut
from semnmt_core.corpus.cache import key_of, stage
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.errors import SettingError
from semnmt_core.hardware import Hardware
from semnmt_core.knowledge.bert.encoder import Encoder, unload

_BATCH_PIECES = {"cpu": 1024, "cuda": 16384}


def gigabytes(pieces: int, encoder: Encoder) -> float:
    return pieces * encoder.width * 2 / 1e9


def padded(pieces: Ragged) -> tuple[Tensor, Tensor]:
    """The matrix of `pieces`, and the mask of its real ones."""
    matrix = pieces.padded()
    return torch.from_numpy(matrix), torch.from_numpy(np.arange(matrix.shape[1]) < pieces.lengths[:, None])


class StoredStates:
    def __init__(self, encoder: Encoder, pieces: Ragged, key: str, precision: str) -> None:
        """Open the states of `pieces`, whose cache key is `key`, and compute them first if need be."""
        self._encoder, self._pieces, self._precision = encoder, pieces, precision
        self._lengths = pieces.lengths
        self._order = np.argsort(self._lengths, kind="stable")
        self._starts = np.empty(len(pieces), np.int64)
        self._starts[self._order] = np.cumsum(self._lengths[self._order]) - self._lengths[self._order]
        path = stage("bert-states", key_of(key, precision), self._compute) / "states"
        self._states = np.memmap(path, np.float16, "r", shape=(len(pieces.values), encoder.width))

    def take(self, rows: np.ndarray) -> Tensor:
        """[B, M, W]. A row's padding repeats its last state."""
        lengths = self._lengths[rows, None]
        places = self._starts[rows, None] + np.minimum(np.arange(lengths.max()), lengths - 1)
        return torch.from_numpy(np.asarray(self._states).take(places, axis=0))

    def _compute(self, folder: Path) -> None:
        # Beside the stage, so that it outlives an interrupted build.
        path = folder.with_suffix(".unfinished")
        path.touch()
        size, total = 2 * self._encoder.width, len(self._pieces.values)
        written = path.stat().st_size // size
        needed, free = gigabytes(total - written, self._encoder), shutil.disk_usage(folder).free / 1e9
        if needed > free:
            raise SettingError(
                "bert.disk_gb",
                f"BERT's states need {needed:.1f} GB, but {folder.parent} has {free:.1f} GB free. Lower this setting "
                "to encode each batch anew, or set SEMNMT_CACHE to a folder on a larger disk",
            )
        hardware = Hardware.choose(self._precision)
        device = hardware.device
        bar = tqdm(desc=f"BERT states ({needed:.2f} GB)", total=total, initial=written, unit=" pieces", mininterval=1)
        with path.open("r+b") as file, bar, hardware.fast():
            for rows in cut(self._order, self._lengths[self._order], _BATCH_PIECES[device.type]):
                start, end = int(self._starts[rows[0]]), int(self._starts[rows[-1]] + self._lengths[rows[-1]])
                if end > written:
                    pieces, mask = (tensor.to(device) for tensor in padded(self._pieces.take(rows)))
                    file.seek(start * size)
                    file.write(self._encoder.states(pieces, mask, self._precision)[mask].cpu().numpy().data)
                    bar.update(end - bar.n)
        path.rename(folder / "states")
        unload()
