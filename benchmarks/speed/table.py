"""A part's results, to print as Markdown and to save as JSON."""

import sys
from dataclasses import dataclass, field

Cell = str | int | float | None


@dataclass
class Table:
    title: str
    rows: list[dict[str, Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, row: dict[str, Cell]) -> None:
        """Add a row, and show it as progress."""
        self.rows.append(row)
        print("; ".join(f"{name}: {_text(cell)}" for name, cell in row.items()), file=sys.stderr, flush=True)

    def markdown(self) -> str:
        columns = list(dict.fromkeys(name for row in self.rows for name in row))
        lines = [columns, ["---"] * len(columns), *([_text(row.get(name)) for name in columns] for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines if line)
        return "\n\n".join(filter(None, [f"## {self.title}", grid, *self.notes])) + "\n"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _text(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell:.2f}"
