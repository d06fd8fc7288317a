"""The running code as a wheel, and the versions that it runs on. semnmt is on no index, so it has to be carried."""

import base64
import hashlib
import io
import os
import re
import zipfile
from collections.abc import Collection
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import semnmt_core
import sweeps

NAME = "semnmt"
LANGUAGE_EXTRAS = ("amr", "bert", "japanese", "korean", "radicals", "spacy", "vietnamese")
_SPECS = "search_spaces"
NOT_CODE = ("__pycache__", "infra", _SPECS)
_LOGIN = re.compile(rb"://\S*@|token=|secret|password", re.IGNORECASE)


def wheel_name() -> str:
    return f"{NAME}-{_distribution().version}-py3-none-any.whl"


def code_digest() -> str:
    """Changes with the code, but not with a packaged spec."""
    digests = [f"{name} {_digest(content)}" for name, content in _files().items()]
    return _digest(_lines(digests))


def wheel(specs: bool = True) -> bytes:
    """The same bytes for the same code. It needs no checkout and no build tool."""
    files = _files() | (_specs() if specs else {})
    own = _distribution()
    info = f"{NAME}-{own.version}.dist-info"
    kept = ("Metadata-Version", "Name", "Version", "Requires-Python", "Requires-Dist", "Provides-Extra")
    fields = [f"{key}: {value}" for key in kept for value in own.metadata.get_all(key, [])]
    files[f"{info}/METADATA"] = _lines(fields)
    files[f"{info}/WHEEL"] = _lines(["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"])
    files[f"{info}/entry_points.txt"] = str(own.read_text("entry_points.txt")).encode()
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{info}/RECORD"] = _lines([*record, f"{info}/RECORD,,"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def installed() -> dict[str, str]:
    """Each installed package's version, without a build's label such as `+cpu`, which an index would not have."""
    versions = {}
    for package in reversed(list(metadata.distributions())):
        fields = package.metadata
        if fields["Name"] and fields["Name"] != NAME:
            versions[str(canonicalize_name(fields["Name"]))] = Version(fields["Version"]).public
    return versions


def requirements(extras: Collection[str] = (), without: Collection[str] = ()) -> list[str]:
    """What semnmt needs, and those of `extras` that are installed, each pinned to its installed version."""
    declared = [Requirement(text) for text in _distribution().requires or ()]
    needed = [each for each in declared if not each.marker or each.marker.evaluate({"extra": ""})]
    for extra in extras:
        group = [each for each in declared if each.marker and each.marker.evaluate({"extra": extra})]
        needed += group * all(map(_is_installed, group))
    return sorted({_pinned(each) for each in needed if each.name not in without})


def _distribution() -> metadata.Distribution:
    """An installer's record, in preference to the stale one that a build may have left in a checkout."""
    return max(metadata.distributions(name=NAME), key=lambda found: bool(found.read_text("RECORD")))


def _files() -> dict[str, bytes]:
    files = {}
    for package in (semnmt_core, sweeps):
        root = Path(package.__path__[0])
        for folder, inner, names in os.walk(root):
            inner[:] = sorted(name for name in inner if name not in NOT_CODE and name[0] != ".")
            for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
                files[path.relative_to(root.parent).as_posix()] = path.read_bytes()
    return files


def _specs() -> dict[str, bytes]:
    """In a clone, users keep their own files beside ours. Only specs go, and none that may hold a login."""
    root = Path(sweeps.__path__[0])
    paths = sorted((root / _SPECS).rglob("[!.]*.yaml"))
    found = {path.relative_to(root.parent).as_posix(): path.read_bytes() for path in paths}
    return {name: content for name, content in found.items() if not _LOGIN.search(content)}


def _pinned(requirement: Requirement) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}=={Version(metadata.version(requirement.name)).public}"


def _is_installed(requirement: Requirement) -> bool:
    try:
        inner = [Requirement(text) for text in metadata.requires(requirement.name) or ()]
    except metadata.PackageNotFoundError:
        return False
    return all(
        _is_installed(each)
        for extra in requirement.extras
        for each in inner
        if each.marker and each.marker.evaluate({"extra": extra})
    )


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
