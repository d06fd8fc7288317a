"""The files of `infra/`, and the package that a node or an image installs."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from sweeps import package

INFRA = Path(__file__).parent.parent / "infra"
PACKAGE = "package"


def write_package(folder: Path, clouds: tuple[str, ...]) -> None:
    """What `setup.sh` installs: this very code, on the versions and with the extras that are installed here."""
    texts = {
        "setup.sh": (INFRA / "setup.sh").read_text("utf-8").splitlines(),
        "python-version": ["{}.{}".format(*sys.version_info)],
        "code-digest": [package.code_digest()],
        "requirements.txt": [f"./{package.wheel_name()}", *package.requirements([*package.LANGUAGE_EXTRAS, *clouds])],
        "constraints.txt": [f"{name}=={version}" for name, version in sorted(package.installed().items())],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in texts.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    (folder / package.wheel_name()).write_bytes(package.wheel())


def missing_files(folder: Path) -> Iterator[Path]:
    """The files of `infra/` that `folder` lacks. Those that it has may have been edited."""
    for path in sorted(INFRA.rglob("*")):
        name = path.relative_to(INFRA)
        if path.is_file() and name.parts[0] != PACKAGE and name.name[0] != "." and not (folder / name).exists():
            yield name


def copy_file(name: Path, folder: Path) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(INFRA / name, folder / name)
