"""The one exception family that semnmt raises on purpose."""

from os import PathLike


class SemnmtError(Exception):
    """A failure whose message is meant for the user. Commands print it and exit with 1."""


class InputError(SemnmtError):
    """Bad input: a file, a setting or a missing extra. Commands exit with 2."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + message)
        self.path = path
        self.line = line


class SettingError(InputError):
    """A setting that is unknown or has a bad value. `key` is its dotted name, by which a spec finds its line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key = key
        self.problem = problem

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.key, self.problem)


class DivergedError(SemnmtError):
    """The loss is no longer a finite number."""
