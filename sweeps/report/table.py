"""A table of results, and the formats in which it can be pasted elsewhere."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sweeps.tables import inert

MISSING = "–"

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be read as an option of the line break before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "−": "$-$", MISSING: "--"}
)
_MARKDOWN = str.maketrans(
    {character: f"\\{character}" for character in "\\`*_[]|$~"} | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
)


@dataclass(frozen=True)
class Column:
    title: str
    show: Callable[..., str] | None = None
    """Turns the cell's numbers into text. A column without it holds text."""
    parts: tuple[str, ...] = ()
    """If each cell is a tuple, the names of its parts, which get a column each in CSV."""

    def text(self, cell: Any) -> str:
        if cell is None:
            return MISSING
        if self.show is None:
            return re.sub(r"[\s\x00-\x1f]+", " ", str(cell))
        return (self.show(*cell) if self.parts else self.show(cell)).replace("-", "−")


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]

    def texts(self) -> list[list[str]]:
        return [[column.text(cell) for column, cell in zip(self.columns, row, strict=True)] for row in self.rows]

    def latex(self) -> str:
        header, *rows = (" & ".join(cells) + r" \\" for cells in self._escaped(_LATEX))
        alignment = "".join("r" if column.show else "l" for column in self.columns)
        lines = [r"% Needs \usepackage{booktabs}.", r"\begin{table*}", r"\centering\small"]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines += [r"\end{tabular}", rf"\caption{{{self.caption.translate(_LATEX)}}}", r"\end{table*}"]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        header, *rows = self._escaped(_MARKDOWN)
        rule = ["---:" if column.show else "---" for column in self.columns]
        lines = (f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))
        return f"{self.caption.translate(_MARKDOWN)}\n\n{''.join(lines)}"

    def csv(self) -> str:
        """Numbers are unrounded, and one to a cell."""

        def flat(row: Sequence[Any]) -> Iterator[Any]:
            for column, cell in zip(self.columns, row, strict=True):
                yield from (cell or [None] * len(column.parts)) if column.parts else [cell]

        header = [f"{column.title} {part}".strip() for column in self.columns for part in column.parts or [""]]
        text = io.StringIO()
        csv.writer(text).writerows(map(inert, row) for row in (header, *map(flat, self.rows)))
        return text.getvalue()

    def _escaped(self, escapes: dict[int, str]) -> list[list[str]]:
        header = [Column("").text(column.title) for column in self.columns]
        return [[cell.translate(escapes) for cell in cells] for cells in (header, *self.texts())]
