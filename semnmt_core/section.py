"""The base of every group of settings: strict, frozen, and able to name the key at fault."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from semnmt_core.errors import SettingError


class Section(BaseModel):
    """Settings that refuse unknown keys. A validator that compares fields raises `SettingError` itself."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_write_it(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        kinds = (annotation, *get_args(annotation))
        if isinstance(value, bool) and (int in kinds or float in kinds):
            raise ValueError("should be a number")
        if isinstance(value, str):
            choices = (choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind))
            return next((choice for choice in choices if str(choice).lower() == value.lower()), value)
        return value

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate nested or dotted `values`; raise `SettingError` for the first fault."""
        try:
            return cls.model_validate(nest(values))
        except ValidationError as error:
            # A misspelt key also makes the right one missing, and is the more useful of the two to report.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                sections = {known.rpartition(".")[0] for known in cls.keys()} - {""}
                raise SettingError(key, f"unknown setting{suggestion(key, [*cls.keys(), *sections])}") from None
            if fault["type"] == "missing":
                raise SettingError(key, "is required") from None
            problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise SettingError(key, f"{problem}, not {fault['input']!r}") from None

    @classmethod
    def keys(cls) -> Iterator[str]:
        """The dotted name of every setting."""
        for name, field in cls.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
                yield from (f"{name}.{key}" for key in field.annotation.keys())  # noqa: SIM118
            else:
                yield name

    def flat(self) -> dict[str, Any]:
        """Every setting's JSON value by dotted name. `parse` takes it back."""
        values = self.model_dump(mode="json")
        flat = {}
        for key in self.keys():
            value = values
            for part in key.split("."):
                value = value[part]
            flat[key] = value
        return flat

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy with the dotted `changes` applied."""
        return self.parse({**self.flat(), **changes})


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
