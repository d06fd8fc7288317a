"""Running an annotator over a split: in chunks, once, with a progress bar, and resumable."""

import importlib.util
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from semnmt_core.corpus.cache import key_of, read_table, stage, write_table
from semnmt_core.corpus.split import Sidecar
from semnmt_core.errors import InputError

Annotate = Callable[[list[Any]], pa.Table]
"""Gives one row for each input. It must pickle, so it loads its model on first use, through a cached function."""
Spread = Callable[[Annotate, Sequence[list[Any]]], Iterable[pa.Table]]
"""`map`, perhaps over other machines."""


@dataclass(frozen=True)
class Annotator:
    """How annotation runs: for a corpus, or for text that is being translated, which has no targets and no cache."""

    translating: bool = False
    spread: Spread | None = None

    def run(
        self,
        name: str,
        version: object,
        inputs: Sequence[Any],
        function: Annotate,
        chunk_rows: int = 1000,
        heavy: bool = False,
    ) -> Sidecar:
        """`function` over `inputs`, which are JSON-like and not empty.

        The result is cached by `name`, by `version` (all else that decides it) and by the inputs. `heavy` work goes to
        other workers where there are some.
        """
        chunks = [list(inputs[start : start + chunk_rows]) for start in range(0, len(inputs), chunk_rows)]
        if self.translating:
            return Sidecar(pa.concat_tables(map(function, chunks)), "")
        keys = [key_of(version, chunk) for chunk in chunks]
        spread = self.spread if heavy and self.spread else map

        def build(folder: Path) -> None:
            # Finished chunks are kept beside the stage, so that they outlive an interrupted build.
            kept = folder.with_suffix(".chunks")
            kept.mkdir(exist_ok=True)
            paths = [kept / str(number) for number in range(len(chunks))]
            missing = [number for number, path in enumerate(paths) if not path.exists()]
            done = len(inputs) - sum(len(chunks[number]) for number in missing)
            with tqdm(desc=name, total=len(inputs), initial=done, unit=" rows", mininterval=1) as bar:
                for number, table in zip(missing, spread(function, [chunks[n] for n in missing]), strict=True):
                    write_table(kept / "partial", table.schema, [table])
                    (kept / "partial").replace(paths[number])
                    bar.update(len(table))
            write_table(folder / "rows.arrow", read_table(paths[0]).schema, map(read_table, paths))
            shutil.rmtree(kept)

        key = key_of(keys)
        return Sidecar(read_table(stage(name, key, build) / "rows.arrow"), key)


def require(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, with the install command, unless `modules` can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise InputError(f"{purpose} needs {module}. In semnmt's folder, run: pip install '.[{extra}]'")
