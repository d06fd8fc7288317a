"""The files of one corpus, and where its annotations lie."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from semnmt_core.corpus.sidecar import Side
from semnmt_core.errors import InputError

SHARD = re.compile(r"-\d+-of-\d+(-\w+)?$")


@dataclass(frozen=True)
class CorpusFiles:
    """One corpus: a file with both languages, or a source file and then a file for each reference.

    `prefix` is what comes before a suffix such as `.amr`; for a bare `en.conllu`, it ends with the folder's slash.
    """

    paths: tuple[Path, ...]
    prefix: str
    languages: tuple[str, str]

    @property
    def formats(self) -> list[str]:
        """Each file's extension, but for `.gz`."""
        return [unzipped(path).suffix[1:].lower() for path in self.paths]

    @property
    def tagged(self) -> bool:
        """Whether these are IWSLT's `train.tags.*` files, which have each talk's metadata among the sentences."""
        return ".tags." in self.paths[0].name

    @property
    def stem(self) -> str:
        """The corpus's name, without a language pair or a shard's number, in a form fit to name a split."""
        source, target = map(re.escape, self.languages)
        name = SHARD.sub("", self.prefix.rpartition(os.sep)[2])
        name = re.sub(rf"[._-]({source}-{target}|{target}-{source})$", "", name, flags=re.IGNORECASE)
        return re.sub(r"[^a-z0-9_.-]", "_", name.lower())

    def file_of(self, side: Side) -> Path:
        return self.paths[:2][0 if side == "source" else -1]

    def side_of(self, suffix: str) -> Side | None:
        """The side that a suffix such as `.en.conllu` names, if any."""
        sides: dict[str, Side] = {self.languages[0]: "source", self.languages[1]: "target"}
        return sides.get(suffix.lstrip(".").partition(".")[0])

    def expected(self, suffix: str) -> Path:
        """Where the annotation file with this suffix belongs."""
        return Path(self.prefix + (suffix[1:] if self.prefix.endswith(os.sep) else suffix))

    def beside(self, suffix: str) -> Path | None:
        """The annotation file with this suffix, if there is one. `train.en.amr` serves as well as `train.amr`."""
        suffixes = [suffix] if self.side_of(suffix) else [suffix, f".{self.languages[0]}{suffix}"]
        found = [path for end in suffixes for gz in ("", ".gz") if (path := self.expected(end + gz)).is_file()]
        return only(found) if found else None


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def only(paths: list[Path]) -> Path:
    """The one file that can be meant."""
    if len(paths) > 1:
        raise InputError(f"{paths[1].name} could be meant as well; move one of them away", paths[0])
    return paths[0]
