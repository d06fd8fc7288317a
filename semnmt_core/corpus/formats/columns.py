"""Which columns of a table hold the source and the references."""

from collections.abc import Sequence
from pathlib import Path

from semnmt_core.corpus.languages import tags_for
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError
from semnmt_core.section import suggestion

_SOURCE_NAMES = {"source", "src", "source_text", "source_sentence"}
_TARGET_NAMES = {"target", "tgt", "trg", "target_text", "target_sentence", "reference", "ref"}


def matches(names: Sequence[str], data: DataSettings) -> list[list[int]]:
    """For the source and each reference, the indices of the `names` that could mean it."""
    names = [name.strip().lower() for name in names]
    if named := [column.lower() for column in data.columns if not column.isdecimal()]:
        return [[index for index, name in enumerate(names) if name == column] for column in named]
    # Hugging Face's `translation` column holds a field for each language.
    names = [name.removeprefix("translation.") for name in names]
    labels = [name if len(name.split()) == 1 or name.endswith(")") else "" for name in names]
    found = []
    for language, roles in ((data.source, _SOURCE_NAMES), (data.target, _TARGET_NAMES)):
        tags = tags_for(language, labels) or roles
        found.append([index for index, name in enumerate(names) if name.replace(" ", "_") in tags or name in tags])
    return found


def choose_columns(names: Sequence[str], data: DataSettings, path: Path) -> list[int]:
    """The indices of the source column and each reference column, in a table whose columns have `names`."""
    listing = f"its columns are {', '.join(repr(name[:40]) for name in names[:20])}"
    found = iter(matches(names, data))
    chosen = []
    for wanted in data.columns or (data.source, data.target):
        indices = [int(wanted) - 1] if wanted.isdecimal() else next(found)
        if len(indices) > 1:
            raise InputError(f"several columns could be {wanted}; {listing}. Choose with data.columns", path)
        if not indices or not 0 <= indices[0] < len(names):
            advice = suggestion(wanted, names) if data.columns else ". Name the source and the target in data.columns"
            raise InputError(f"has no column {wanted}; {listing}{advice}", path)
        chosen += indices
    if len(set(chosen)) < len(chosen):
        raise InputError(f"one column would be both languages; {listing}. Choose with data.columns", path)
    return chosen
