"""JSON Lines and Parquet."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from semnmt_core.corpus.chunks import CHUNK_ROWS
from semnmt_core.corpus.formats.columns import choose_columns
from semnmt_core.corpus.lines import open_bytes, read_lines
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError


def read_json_lines(path: Path, data: DataSettings) -> Iterator[Sequence[str]]:
    chosen: list[str] = []
    for number, line in enumerate(read_lines(path, data.encoding), 1):
        if not line:
            continue
        try:
            # A sentence that is a bare number keeps its spelling. `NaN` is pandas's missing value.
            record = json.loads(line, strict=False, parse_int=str, parse_float=str, parse_constant=lambda _: None)
            if not isinstance(record, dict):
                raise ValueError("this line holds something else")
            fields = _flat(record)
        except (ValueError, RecursionError) as error:
            problem = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"expected one JSON object on each line ({problem})", path, number) from None
        if not chosen:
            names = list(fields)
            chosen = [names[index] for index in choose_columns(names, data, path)]
        try:
            row = _row([fields[name] for name in chosen])
            "".join(row).encode()
        except KeyError as error:
            raise InputError(f"has no field {error}", path, number) from None
        except UnicodeError:
            raise InputError("has a \\u escape that is half of a character", path, number) from None
        except TypeError as error:
            raise InputError(str(error), path, number) from None
        yield row


def read_parquet(path: Path, data: DataSettings) -> Iterator[Sequence[str]]:
    import pyarrow.parquet as pq

    with open_bytes(path) as stream:
        try:
            file = pq.ParquetFile(stream, pre_buffer=False)
            names = file.schema_arrow.empty_table().flatten().column_names
            chosen = [names[index] for index in choose_columns(names, data, path)]
            for chunk in file.iter_batches(CHUNK_ROWS, columns=chosen):
                table = pa.Table.from_batches([chunk]).flatten()
                yield from map(_row, zip(*(table[name].to_pylist() for name in chosen), strict=True))
        except (TypeError, UnicodeError) as error:
            raise InputError(f"{error}; choose the text with data.columns", path) from None
        except pa.ArrowException as error:
            problem = f"is not a whole Parquet file ({error}); a failed download leaves part of one, or an HTML page"
            raise InputError(problem, path) from None


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in record.items():
        fields |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return fields


def _row(cells: Sequence[Any]) -> list[str]:
    """A null is a blank sentence, and a list in a target column holds several references."""
    row = [cells[0]]
    for cell in cells[1:]:
        row += (cell or [None]) if isinstance(cell, list) else [cell]
    for cell in row:
        if not isinstance(cell, str | None):
            raise TypeError(f"expected a sentence, found {str(cell)[:40]}")
    return [cell or "" for cell in row]
