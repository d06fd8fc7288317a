"""The text stage: from the files that `data` names to clean, filtered splits."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from semnmt_core.corpus.cache import key_of, read_table, stage, write_table
from semnmt_core.corpus.chunks import read_chunks
from semnmt_core.corpus.languages import looks_tokenised
from semnmt_core.corpus.layout import find_splits
from semnmt_core.corpus.rows import MEASURES, SENTENCES, Part, check_length
from semnmt_core.corpus.selection import SELECTION_SETTINGS, select
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.split import SPLIT_SCHEMA, Split, rows_digest
from semnmt_core.errors import InputError
from semnmt_core.section import DEMO

_TOKENISATION_SAMPLE = 1000


@dataclass(frozen=True, eq=False)
class Text:
    """A corpus's splits: `train`, `dev` and any `test*`. `key` is a digest of their rows.

    `report` has `"files"` (each file's SHA-256 by name), `"unused"` (names of files in no split) and `"splits"`.
    For each split, that has `read`, `kept`, `dropped` (by reason), `held_out` (rows given to other splits),
    `from_train` (whether it was cut from the training corpora), `overlap` (rows read whose source is in each other
    split), `blank` (kept rows blank on a side), `references` and `lengths` (words, for `source` and `target`).
    """

    splits: dict[str, Split]
    key: str
    synthetic: bool
    tokenised: bool
    report: dict[str, Any] = field(repr=False)


def load_text(data: DataSettings) -> Text:
    """Read, check and filter the corpus, or reopen it from the cache."""
    layout = find_splits(_folder(data), data)
    parts = {name: [Part.read(files, data) for files in corpora] for name, corpora in layout.splits.items()}
    key = key_of(
        {name: [part.key for part in group] for name, group in parts.items()},
        data.model_dump(include=SELECTION_SETTINGS),
    )
    cached = stage("text", key, lambda new: _build(new, parts, data))
    index = json.loads((cached / "index.json").read_text("utf-8"))
    splits = {
        name: Split(name, digest, read_table(cached / f"{name}.arrow"), parts.get(name, parts["train"]))
        for name, digest in index["keys"].items()
    }
    tokenised = index["tokenised"] if data.tokenised == "auto" else bool(data.tokenised)
    report = {"splits": index["splits"], "files": _digests(parts), "unused": layout.unused}
    return Text(splits, key_of(index["keys"], tokenised), data.synthetic, tokenised, report)


def _folder(data: DataSettings) -> Path | None:
    """The folder that holds the splits which `data` does not name."""
    if data.synthetic:
        from semnmt_core.corpus.demo import demo_folder

        return demo_folder()
    if data.dir is None and data.fetch != "none":
        from semnmt_core.corpus.fetch import fetch

        return fetch(data.fetch)
    return None if data.dir in (None, DEMO) else Path(str(data.dir)).absolute()


def _build(folder: Path, parts: dict[str, list[Part]], data: DataSettings) -> None:
    measures = {
        name: pa.concat_tables(read_table(part.path).select(MEASURES.names) for part in group)
        for name, group in parts.items()
    }
    given = {name: _fingerprints(table) for name, table in measures.items() if name != "train"}
    selection = select(measures["train"], given, data)
    dropped = {reason: int(mask.sum()) for reason, mask in selection.dropped.items()}
    if not selection.splits["train"].any():
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in dropped.items() if count)
        problem = f"no training row is left (dropped: {reasons}); see data.max_length and data.overlap"
        raise InputError(problem, parts["train"][0].files.paths[0])

    masks = selection.splits | {name: np.ones(len(measures[name]), bool) for name in given}
    masks = {name: masks[name] for name in sorted(masks, key=lambda name: (name != "train", name))}
    kept = {name: measures.get(name, measures["train"]).filter(mask) for name, mask in masks.items()}
    held = {name: len(kept[name]) for name in selection.splits if name != "train"}
    others = {name: _fingerprints(table) for name, table in kept.items() if name != "train"}
    index: dict[str, Any] = {"keys": {}, "splits": {}}
    for name, mask in masks.items():
        path = folder / f"{name}.arrow"
        write_table(path, SPLIT_SCHEMA, _kept_rows(parts.get(name, parts["train"]), mask, name == "train"))
        index["keys"][name] = rows_digest(read_chunks(path))
        read = measures.get(name, kept[name])
        prints = _fingerprints(read)
        index["splits"][name] = {
            "read": len(read),
            "kept": len(kept[name]),
            "dropped": dropped if name == "train" else {},
            "held_out": held if name == "train" else {},
            "from_train": name in held,
            "overlap": {
                other: int(np.isin(prints, theirs).sum())
                for other, theirs in others.items()
                if other != name and other not in held
            },
            "blank": int((np.minimum(kept[name]["source_words"], kept[name]["target_words"]) == 0).sum()),
            "references": _count_references(path, parts.get(name, parts["train"])),
            "lengths": {side: _lengths(kept[name][f"{side}_words"].to_numpy()) for side in ("source", "target")},
        }
    sample = [read_table(folder / f"{name}.arrow")["target"][:_TOKENISATION_SAMPLE] for name in ("dev", "train")]
    # The references decide; training text speaks only if they are too few to.
    index["tokenised"] = looks_tokenised(
        [*sample[0].to_pylist(), *sample[1][: max(0, 20 - len(sample[0]))].to_pylist()]
    )
    (folder / "index.json").write_text(json.dumps(index), "utf-8")


def _kept_rows(parts: list[Part], mask: np.ndarray, training: bool) -> Iterator[pa.RecordBatch]:
    start = 0
    for number, part in enumerate(parts):
        first = start
        for chunk in read_chunks(part.path):
            rows = np.flatnonzero(mask[start : start + len(chunk)])
            kept, rows, start = chunk.take(rows), rows + start - first, start + len(chunk)
            source, target, alternatives = kept.select(SENTENCES.names).columns
            if training:
                alternatives = [[]] * len(rows)
            else:
                check_length(kept["source_words"].to_numpy(), part.files.file_of("source"), rows)
                check_length(kept["target_words"].to_numpy(), part.files.file_of("target"), rows)
            if len(rows):
                origin = np.full(len(rows), number, np.int32)
                yield pa.record_batch([source, target, alternatives, origin, rows], schema=SPLIT_SCHEMA)


def _count_references(path: Path, parts: list[Part]) -> int:
    counts = {1 + int(n) for chunk in read_chunks(path) for n in np.unique(chunk["alternatives"].value_lengths())}
    if len(counts) > 1:
        problem = f"some rows of {path.stem} have {min(counts)} references and some {max(counts)}; all need the same"
        raise InputError(problem, parts[-1].files.file_of("target"))
    return counts.pop()


def _fingerprints(measures: pa.Table) -> np.ndarray:
    """The fingerprints of the source sentences that are not blank."""
    return measures["fingerprint"].to_numpy()[measures["source_words"].to_numpy() > 0]


def _lengths(words: np.ndarray) -> dict[str, float]:
    median, p95 = map(int, np.percentile(words, [50, 95], method="inverted_cdf"))
    return {"mean": round(float(words.mean()), 1), "median": median, "p95": p95, "max": int(words.max())}


def _digests(parts: dict[str, list[Part]]) -> dict[str, str]:
    every = (part for group in parts.values() for part in group)
    return by_name(
        {path: digest for part in every for path, digest in zip(part.files.paths, part.digests, strict=True)}
    )


def by_name(files: dict[Path, str]) -> dict[str, str]:
    """Each file's SHA-256 by name, or by path where names repeat."""
    names = [path.name for path in files]
    return {path.name if names.count(path.name) == 1 else str(path): digest for path, digest in files.items()}
