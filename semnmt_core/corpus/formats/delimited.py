"""TSV and CSV, from corpus tools and from spreadsheets."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from semnmt_core.corpus.formats.columns import choose_columns, matches
from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

Row = tuple[int, list[str]]

_SAMPLE_ROWS = 200
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*[A-Za-z0-9]|")


def read_tsv(path: Path, data: DataSettings) -> Iterator[Sequence[str]]:
    return _read(path, data, "\t" if data.delimiter in ("auto", "tab") else data.delimiter)


def read_csv(path: Path, data: DataSettings) -> Iterator[Sequence[str]]:
    if data.delimiter == "auto":
        return _read(path, data, _find_delimiter(path, data))
    return read_tsv(path, data)


def _read(path: Path, data: DataSettings, delimiter: str) -> Iterator[Sequence[str]]:
    quoted = (delimiter != "\t" or _is_quoted(path, data)) if data.quoted == "auto" else bool(data.quoted)
    rows = _rows(read_lines(path, data.encoding), delimiter, quoted, path)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        return
    header = _find_header(sample, data, path)
    if header is None:
        width = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
        chosen = _numbered_columns(sample, width, data, path)
    else:
        width, chosen = len(sample[header][1]), choose_columns(sample[header][1], data, path)
        sample = sample[header + 1 :]
    for line, cells in chain(sample, rows):
        # A stray or missing delimiter moves text into the wrong column, so every row must have the table's shape.
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            hint = "a cell that holds the delimiter needs quotes" if quoted else "for quoted cells set data.quoted=true"
            raise InputError(f"expected {width} cells, found {len(cells)}; {hint}", path, line)
        yield [cells[index] for index in chosen]


def _rows(lines: Iterable[str], delimiter: str, quoted: bool, path: Path) -> Iterator[Row]:
    """Each row that is not empty, with its first line."""
    if not quoted:
        yield from ((number, line.split(delimiter)) for number, line in enumerate(lines, 1) if line.strip())
        return
    # The csv module would end a row at a lone carriage return.
    feed = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        problem = f"a quoted cell does not end as it should ({error}); if quotes are text, set data.quoted=false"
        raise InputError(problem, path, start) from None


def _find_delimiter(path: Path, data: DataSettings) -> str:
    """The delimiter that gives a header, or else most rows of one width. Excel's depends on the user's country."""
    lines = list(islice(read_lines(path, data.encoding), _SAMPLE_ROWS))
    scores = {}
    for delimiter in ",;\t|":
        rows = []
        try:
            for row in _rows(lines, delimiter, data.quoted is not False, path):
                rows.append(row)
        except InputError:
            pass  # The wrong delimiter, or a sample that ends inside a cell: the rows so far decide.
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        scores[delimiter] = (_named_row(rows, data) is not None, max(widths.values(), default=0))
    best, *tied = [delimiter for delimiter, score in scores.items() if score == max(scores.values())]
    if tied and scores[best][1]:
        raise InputError(f"both {best!r} and {tied[0]!r} could separate its cells; set data.delimiter", path)
    return best


def _is_quoted(path: Path, data: DataSettings) -> bool:
    """Whether a TSV file's quotation marks are all of the kind that a spreadsheet or a CSV writer adds."""
    doubled, all_text, just_commas = False, True, True
    for line in read_lines(path, data.encoding):
        for cell in line.split("\t"):
            if '"' not in cell:
                all_text = all_text and not any(map(str.isalpha, cell))
                just_commas = just_commas and "," not in cell
            elif _QUOTED_CELL.fullmatch(cell):
                doubled = doubled or '""' in cell[1:-1]
                just_commas = just_commas and "," in cell
            else:
                # A quote that opens a cell and is not closed: the cell goes on past a line break, or it is text.
                return doubled and bool(_QUOTED_CELL.fullmatch(cell + '"'))
    # Excel quotes the cells with commas or quotes, and other writers quote all text. Any other pattern is dialogue.
    return doubled or all_text or just_commas


def _named_row(sample: list[Row], data: DataSettings) -> int | None:
    """The index of the row that names the wanted columns, which only titles may come before."""
    for index, (_, cells) in enumerate(sample[:10]):
        if all(matches(cells, data)):
            return index
        if sum(bool(cell.strip()) for cell in cells) > 1 and not cells[0].startswith("#"):
            break
    return None


def _find_header(sample: list[Row], data: DataSettings, path: Path) -> int | None:
    if data.header is False:
        return None
    if (index := _named_row(sample, data)) is not None:
        return index
    line, cells = sample[0]
    if data.header is True or not all(column.isdecimal() for column in data.columns):
        return 0
    single_words = [all(_IDENTIFIER.fullmatch(cell.strip()) for cell in cells) for _, cells in sample[:3]]
    if len(cells) > 1 and single_words[0] and not all(single_words):
        advice = "set data.header to true or false, and give the source and the target in data.columns"
        raise InputError(f"cannot tell whether {cells[:20]} names the columns; {advice}", path, line)
    return None


def _numbered_columns(sample: list[Row], width: int, data: DataSettings, path: Path) -> list[int]:
    line, example = next(row for row in sample if len(row[1]) == width)
    if width < 2:
        raise InputError("has one column; if something else separates its cells, set data.delimiter", path, line)
    if data.columns:
        return choose_columns([str(number) for number in range(1, width + 1)], data, path)
    filled = [index for index in range(width) if any("".join(cells[index : index + 1]).strip() for _, cells in sample)]
    if len(filled) != 2:
        listing = ", ".join(f"{number}: {cell[:30]!r}" for number, cell in enumerate(example[:20], 1))
        advice = f"give the numbers of the {data.source} and {data.target} columns, as in data.columns=1,2"
        raise InputError(f"has no header to name its columns ({listing}); {advice}", path, line)
    return filled
