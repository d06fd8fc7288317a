"""Writes docs/settings.md from the types: `python -m sweeps.spec.reference > docs/settings.md`."""

import json
from itertools import groupby
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from sweeps.engines.settings import TrialSettings

_HEAD = """# Settings

Each setting of a trial has one dotted name, the same in a spec, in `space`, after `--set`, in MLflow and in Python.
The options of the sweep itself are in [sweeps.md](sweeps.md#options).

This page is generated: `python -m sweeps.spec.reference > docs/settings.md`.
"""


def reference() -> str:
    lines = [_HEAD]
    for section, fields in groupby(TrialSettings.fields().items(), key=lambda item: item[0].partition(".")[0]):
        lines += [f"## {section}\n", "| Setting | Default | Meaning |", "|---|---|---|"]
        lines += [*(_row(key, field) for key, field in fields), ""]
    return "\n".join(lines)


def _row(key: str, field: FieldInfo) -> str:
    kinds = (field.annotation, *get_args(field.annotation))
    choices = [_code(choice) for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    choices += ["`true`", "`false`"] * (bool in kinds and bool(choices))
    meaning = " ".join((field.description or "").split()) + (f" Choices: {', '.join(choices)}." if choices else "")
    default = "required" if field.is_required() else _code(field.default)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{key}`", default, meaning)) + " |"


def _code(value: object) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


if __name__ == "__main__":
    print(reference(), end="")
