"""The one way in which a text file becomes lines."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from semnmt_core.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000

_WEB_PAGE = re.compile(r"\s*(<!doctype html|<html[\s>])", re.IGNORECASE)


def read_lines(
    path: Path | IO[bytes], encoding: str = "utf-8", *, keep_blank_end: bool = False, setting: str = "data.encoding"
) -> Iterator[str]:
    """The lines of a file (gzipped if named `.gz`) or of a binary stream such as `sys.stdin.buffer`.

    Only a line feed ends a line; it is removed, with carriage returns before it and a byte order mark. Blank lines
    at the end are left out unless `keep_blank_end`. `setting` is what a decoding error tells the user to change.
    """
    name = path if isinstance(path, Path) else str(getattr(path, "name", "input"))
    number = held = 0
    started = False
    with open_bytes(path) as stream:
        file = io.TextIOWrapper(stream, encoding, newline="\n")
        try:
            while raw := file.readline(MAX_LINE_CHARACTERS + 2):
                number += 1
                line = raw.rstrip("\r\n").lstrip("\ufeff")
                if not line or line.isspace():
                    if keep_blank_end:
                        yield ""
                    else:
                        held += 1
                    continue
                if not started:
                    started = True
                    _check_start(raw, name, number)
                if len(raw) > MAX_LINE_CHARACTERS and (len(line) > MAX_LINE_CHARACTERS or raw[-1] == "\r"):
                    raise InputError(f"the line is over the limit of {MAX_LINE_CHARACTERS:,} characters", name, number)
                if "\0" in line:
                    raise InputError(f"has NUL bytes, so it is not {encoding} text; check {setting}", name, number)
                if held:
                    yield from [""] * held
                    held = 0
                yield line
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                # The decoder works on a block that begins in the next line and may hold many more.
                number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
            problem = f"is not {encoding} text; save it as UTF-8, or name its encoding in {setting}"
            raise InputError(problem, name, number + 1) from None
        finally:
            if not stream.closed:
                file.detach()


@contextmanager
def open_bytes(path: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """Open a file, gzipped if named `.gz`, so that a failure to read it is an `InputError`. A stream stays open."""
    if not isinstance(path, Path):
        yield path
        return
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        problem = f"is not a whole gzip file ({error}); a failed download leaves part of one, or an HTML page"
        raise InputError(problem, path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", path) from None


def _check_start(raw: str, name: Path | str, number: int) -> None:
    if _WEB_PAGE.match(raw.lstrip("\ufeff")):
        raise InputError("is an HTML page, not data; download the raw file instead", name)
    if raw.startswith("version https://git-lfs."):
        raise InputError("is a Git LFS pointer, not the file itself; run `git lfs pull`", name)
    if number == 1 and not raw.endswith("\n") and raw.count("\r") > 1:
        raise InputError("has carriage returns but no line feed; save it with LF or CRLF line ends", name)
