"""The user's files that a trial reads, on a node that may not have them. Each reaches a node's cache once."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import semnmt_core as core
from sweeps.engines.settings import TrialSettings
from sweeps.executor.depot import Depot

ROOT = Path("/")


def named_paths(settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """The absolute paths in each of the `settings` that names files."""
    found = {key: list(_absolute(value)) for key, value in settings.items()}
    return {key: paths for key, paths in found.items() if paths and _names_files(key)}


def under(root: Path, value: Any) -> Any:
    """A setting's value with its absolute paths moved below `root`."""
    if isinstance(value, dict):
        return {key: under(root, item) for key, item in value.items()}
    if isinstance(value, list):
        return [under(root, item) for item in value]
    return str(root / value.lstrip("/")) if isinstance(value, str) and value.startswith("/") else value


def fetch_inputs(depot: Depot, wanted: Collection[str], places: Collection[str] = ()) -> Path:
    """A folder below which the driver's `wanted` files and whole folders lie at their own paths.

    Those of `places` that are folders are there too, with only what is wanted of them.
    """
    files, folders = depot.run(_describe, sorted(wanted), sorted(places))
    if all(Path(folder).is_dir() for folder in folders) and all(_is_here(*file) for file in files.items()):
        return ROOT

    def download(path: str, folder: Path) -> None:
        depot.download(path, folder / "content")
        if core.file_digest(folder / "content") != files[path]:
            raise OSError(f"{path} changed while it was being sent")

    def link(root: Path) -> None:
        for folder in folders:
            Path(under(root, folder)).mkdir(parents=True, exist_ok=True)
        for path, digest in files.items():
            content, ours = core.stage("inputs", digest, partial(download, path)) / "content", Path(under(root, path))
            ours.parent.mkdir(parents=True, exist_ok=True)
            ours.symlink_to(os.path.relpath(content, ours.parent))

    return core.stage("input-folders", core.key_of(files, folders), link)


def stage_supplier(depot: Depot, their_cache: Path) -> Callable[[str, str, Path], bool]:
    """Fills this node's cache from the driver's."""

    def supply(name: str, key: str, folder: Path) -> bool:
        theirs = their_cache / name / key
        if (files := depot.run(_stage_files, theirs)) is None:
            return False
        for file in files:
            depot.download(str(theirs / file), folder / file)
        return True

    return supply


def _absolute(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _absolute(item)
    elif isinstance(value, str) and value.startswith("/"):
        yield value


@cache
def _names_files(key: str) -> bool:
    """Whether the spec's folder bears on a setting. Other text, such as a delimiter, may start with a slash."""
    for value in (".", ["."]):
        try:
            return TrialSettings.coerce(key, value, ROOT) != TrialSettings.coerce(key, value)
        except core.SettingError:
            continue
    return False


def _describe(wanted: list[str], places: list[str]) -> tuple[dict[str, str], list[str]]:
    files = {str(file): _digest(file) for path in wanted for file in _files(Path(path))}
    return files, [path for path in (*wanted, *places) if Path(path).is_dir()]


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for member in sorted(path.iterdir()):
            if not member.name.startswith(".") and member.name != "__pycache__":
                yield from _files(member)
    elif path.is_file():
        yield path


def _stage_files(folder: Path) -> list[str] | None:
    return [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()] if folder.is_dir() else None


def _is_here(path: str, digest: str) -> bool:
    try:
        return _digest(Path(path)) == digest
    except OSError:
        return False


def _digest(path: Path) -> str:
    stamp = path.stat()
    return _digest_once(path, stamp.st_size, stamp.st_mtime_ns)


@cache
def _digest_once(path: Path, size: int, modified: int) -> str:
    return core.file_digest(path)
