"""The README and docs/ as blocks of code."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    file: str | None
    """From `title="PATH"` after the language: the block is a file that the reader saves."""
    text: str

    @property
    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks_of(page):
    blocks = []
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type in ("fence", "code_block"):
            title = re.search(r'title="(.+?)"', token.info)
            language = token.info.partition(" ")[0]
            blocks.append(Block(page, token.map[0] + 1, language, title and title[1], token.content))
    return blocks


def save_files(page, folder):
    """Write the files that a page tells its reader to save."""
    for block in blocks_of(page):
        if block.file:
            (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
            (folder / block.file).write_text(block.text, "utf-8")
