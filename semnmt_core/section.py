"""The base of every group of settings: strict, frozen, and able to name the key at fault."""

import difflib
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.fields import FieldInfo

from semnmt_core.errors import SettingError

DEMO = "demo"


def _anchor(text: str, info: ValidationInfo) -> str:
    if text == DEMO or not info.context:
        return text
    return os.path.normpath(info.context["base"].absolute() / Path(text).expanduser())


def _anchor_if_present(text: str, info: ValidationInfo) -> str:
    path = _anchor(text, info)
    return path if Path(path).exists() else text


Location = Annotated[str, AfterValidator(_anchor)]
"""A path, which `Section.coerce` makes absolute; or `demo`, for the built-in data."""
NameOrLocation = Annotated[str, AfterValidator(_anchor_if_present)]
"""A path if it exists, and otherwise the name of something to download."""


class Section(BaseModel):
    """Settings that refuse unknown keys. A validator that compares fields raises `SettingError` itself."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _tidy(cls, value: Any, info: ValidationInfo) -> Any:
        return _as_declared(value, cls.model_fields[str(info.field_name)])

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate nested or dotted `values`; raise `SettingError` for the first fault."""
        try:
            return cls.model_validate(nest(values))
        except ValidationError as error:
            raise cls._explain(error) from None

    @classmethod
    def coerce(cls, key: str, value: Any, base: Path | None = None) -> Any:
        """Validate one setting alone and return its JSON value, with its paths taken as relative to `base`."""
        if key not in cls.fields():
            raise cls._unknown(key)
        field = cls.fields()[key]
        adapter = _adapter(field)
        try:
            value = adapter.validate_python(_as_declared(value, field), context=base and {"base": base})
        except ValidationError as error:
            raise cls._explain(error, key) from None
        except ValueError as error:
            raise SettingError(key, f"{error}, not {value!r}") from None
        return adapter.dump_python(value, mode="json")

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        """Every setting's type, default and description, by dotted name."""
        return _fields(cls)

    def flat(self) -> dict[str, Any]:
        """Every setting's JSON value by dotted name. `parse` takes it back."""
        values = self.model_dump(mode="json")
        flat = {}
        for key in self.fields():
            value = values
            for part in key.split("."):
                value = value[part]
            flat[key] = value
        return flat

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy with the dotted `changes` applied."""
        return self.parse({**self.flat(), **changes})

    @classmethod
    def _unknown(cls, key: str) -> SettingError:
        sections = {known.rpartition(".")[0] for known in cls.fields()} - {""}
        return SettingError(key, f"unknown setting{suggestion(key, [*cls.fields(), *sections])}")

    @classmethod
    def _explain(cls, error: ValidationError, *within: str) -> SettingError:
        # A misspelt key also makes the right one missing, and is the more useful of the two to report.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(map(str, (*within, *fault["loc"])))
        if fault["type"] == "extra_forbidden":
            return cls._unknown(key)
        if fault["type"] == "missing":
            return SettingError(key, "is required")
        problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        return SettingError(key, f"{problem}, not {fault['input']!r}")


@cache
def _fields(section: type[Section]) -> dict[str, FieldInfo]:
    fields: dict[str, FieldInfo] = {}
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            fields |= {f"{name}.{key}": inner for key, inner in _fields(field.annotation).items()}
        else:
            fields[name] = field
    return fields


@cache
def _adapter(field: FieldInfo) -> TypeAdapter[Any]:
    return TypeAdapter(field.rebuild_annotation(), config=ConfigDict(allow_inf_nan=False))


def _as_declared(value: Any, field: FieldInfo) -> Any:
    """Match a choice in any letter case, and keep `true` from passing as the number 1."""
    kinds = (field.annotation, *get_args(field.annotation))
    if isinstance(value, bool) and (int in kinds or float in kinds):
        raise ValueError("should be a number")
    if isinstance(value, str):
        choices = (choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind))
        return next((choice for choice in choices if str(choice).lower() == value.lower()), value)
    return value


def nest(values: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted keys into nested mappings. Where two keys name one setting, the later wins."""
    nested: dict[str, Any] = {}
    for key, value in values.items():
        head, dot, rest = str(key).partition(".")
        if dot:
            value = {rest: value}
        if isinstance(value, Mapping):
            earlier = nested.get(head)
            value = nest({**earlier, **value} if isinstance(earlier, dict) else value)
        nested[head] = value
    return nested


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of an error message that offers the known name nearest to `name`, if any is near."""
    known = list(known)
    elsewhere = [other for other in known if other.rpartition(".")[2] == name.rpartition(".")[2].lower()]
    nearest = difflib.get_close_matches(name.lower(), elsewhere or known, n=1, cutoff=0 if elsewhere else 0.5)
    return f"; did you mean {nearest[0]}?" if nearest else ""
