"""The specs that come with semnmt, by names such as `amr` and `paper/amr`."""

from pathlib import Path

# In a clone this is a link to search_spaces/; a wheel has the files themselves.
FOLDER = (Path(__file__).parent.parent / "search_spaces").resolve()


def packaged_specs() -> dict[str, Path]:
    paths = sorted(FOLDER.rglob("*.yaml"), key=lambda path: (len(path.parts), path.with_suffix("")))
    return {path.relative_to(FOLDER).with_suffix("").as_posix(): path for path in paths}


def find_spec(name: str, asker: Path | None = None) -> Path | None:
    """The file `name` or `NAME.yaml`, beside the spec that asks or in the working directory; or else a packaged spec.

    `search_spaces/amr.yaml` is a name too, so that one command works both in a clone and outside it.
    """
    local = (asker.parent if asker else Path()) / Path(name).expanduser()
    if local.exists() and not local.is_dir():
        return local
    # A user's own amr.yaml may extend `amr`.
    if (file := Path(f"{local}.yaml")).is_file() and not (asker and file.samefile(asker)):
        return file
    specs = packaged_specs()
    return (specs | {f"{FOLDER.name}/{key}.yaml": path for key, path in specs.items()}).get(Path(name).as_posix())


def no_such_spec(name: str, asker: Path | None = None) -> str:
    local = (asker.parent if asker else Path()) / Path(name).expanduser()
    problem = f"{local} is a folder, not a spec" if local.is_dir() else f"there is no file {local}"
    return f"{problem}, and no packaged spec has that name. They are: {', '.join(packaged_specs())}"
