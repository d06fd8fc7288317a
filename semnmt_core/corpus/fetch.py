"""Downloads of public corpora and parser models."""

import filecmp
import hashlib
import http.client
import shutil
import sys
import tarfile
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from semnmt_core.corpus.cache import stage
from semnmt_core.corpus.catalogue import CATALOGUE, Download, Resource
from semnmt_core.corpus.lines import open_bytes
from semnmt_core.errors import InputError, SemnmtError
from semnmt_core.section import suggestion

MAX_BYTES = 4 * 2**30
_TIMEOUT_SECONDS = 60
_REFUSING = ContextVar("refusing downloads", default=False)


@contextmanager
def refusing_downloads() -> Iterator[None]:
    """Within it, a corpus or model that is not in the cache is an error."""
    token = _REFUSING.set(True)
    try:
        yield
    finally:
        _REFUSING.reset(token)


def check_may_download(name: str) -> None:
    if _REFUSING.get():
        raise SemnmtError(f"{name} has not been downloaded; run `semnmt prepare` first")


def fetch(name: str, out: Path | None = None) -> Path:
    """The folder of a corpus or model in `CATALOGUE`, downloaded into the cache unless it is there.

    With `out`, the files are copied into that folder too, and it is returned. No file in it is replaced.
    """
    if name not in CATALOGUE:
        raise InputError(f"cannot fetch {name!r}: the choices are {', '.join(CATALOGUE)}{suggestion(name, CATALOGUE)}")
    if out is not None and out.exists() and not out.is_dir():
        raise InputError("is not a folder", out)
    folder = stage("downloads", name, lambda new: _build(name, CATALOGUE[name], new))
    return folder if out is None else _copy(folder, out)


def _build(name: str, resource: Resource, folder: Path) -> None:
    check_may_download(name)
    print(f"Fetching {name}: {resource.credit}\nLicence: {resource.licence}", file=sys.stderr)
    for download in resource.downloads:
        archive = folder / f".{download.file_name}"
        _download(download, archive)
        _verify(download, archive)
        try:
            _unpack(download, archive, folder, resource.languages)
        except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
            raise SemnmtError(f"cannot unpack {download.url}: {error}") from None
        archive.unlink()
    notice = f"{resource.credit}\nLicence: {resource.licence}\n" + "".join(f"{d.url}\n" for d in resource.downloads)
    (folder / "SOURCE").write_text(notice, "utf-8")


def _download(download: Download, path: Path) -> None:
    try:
        with urllib.request.urlopen(download.url, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
            size = response.length
            with tqdm(desc=download.file_name, total=size, unit="B", unit_scale=True) as progress:
                while block := response.read(2**16):
                    progress.update(file.write(block))
                    if max(file.tell(), size or 0) > MAX_BYTES:
                        raise OSError(f"it is over the limit of {MAX_BYTES:,} bytes")
            if size is not None and file.tell() < size:
                raise OSError(f"the connection closed after {file.tell():,} of {size:,} bytes")
    except (OSError, http.client.HTTPException) as error:
        raise SemnmtError(f"cannot download {download.url}: {error}") from None


def _verify(download: Download, path: Path) -> None:
    with path.open("rb") as file:
        if file.read(512).lstrip().startswith(b"<"):
            raise SemnmtError(f"{download.url} answered with an HTML page, not the file")
        blob = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
        for expected, start in ((download.sha256, hashlib.sha256), (download.git_blob, blob.copy)):
            file.seek(0)
            if expected and (found := hashlib.file_digest(file, start).hexdigest()) != expected:
                raise SemnmtError(f"{download.url} is not the published file: its digest is {found}, not {expected}")


def _unpack(download: Download, archive: Path, folder: Path, languages: tuple[str, ...]) -> None:
    if not download.file_name.endswith((".tgz", ".tar.gz")):
        with open_bytes(archive) as source, (folder / download.saved_as).open("wb") as target:
            shutil.copyfileobj(source, target)
        return
    with tarfile.open(archive) as tar:
        members = _files(tar)
        if languages:
            names = {f"{download.saved_as}.{code}": _member(members, code) for code in languages}
        else:
            # A model's archive wraps its files in one folder, which is left out.
            wrapped = len({path.parts[0] for path in members}) == 1 and all(len(path.parts) > 1 for path in members)
            names = {"/".join(path.parts[wrapped:]): member for path, member in members.items()}
        for name, member in names.items():
            tar.extract(member.replace(name=name), folder, filter="data")


def _files(tar: tarfile.TarFile) -> dict[PurePosixPath, tarfile.TarInfo]:
    """The archive's regular files, if it holds nothing unsafe."""
    files, size = {}, 0
    for member in tar:
        path, size = PurePosixPath(member.name), size + member.size
        if path.is_absolute() or ".." in path.parts or not (member.isfile() or member.isdir()):
            raise tarfile.TarError(f"{member.name!r} is a link or a device, or lies outside the archive's folder")
        if size > MAX_BYTES:
            raise tarfile.TarError(f"it is over the limit of {MAX_BYTES:,} bytes")
        # macOS adds a `._` file beside each real one.
        if member.isfile() and not path.name.startswith("._"):
            files[path] = member
    return files


def _member(members: dict[PurePosixPath, tarfile.TarInfo], language: str) -> tarfile.TarInfo:
    found = [member for path, member in members.items() if path.suffix == f".{language}"]
    if len(found) != 1:
        raise tarfile.TarError(f"it has {len(found)} files that end in .{language}, not one")
    return found[0]


def _copy(folder: Path, out: Path) -> Path:
    pairs = [(path, out / path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    try:
        for source, target in pairs:
            if target.exists() and not filecmp.cmp(source, target, shallow=False):
                raise InputError("exists and differs from the download; choose another folder", target)
        for source, target in pairs:
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target.with_name(f".{target.name}.partial")).rename(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", out) from None
    return out
