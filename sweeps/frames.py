"""A sweep folder as pandas tables."""

import json
from os import PathLike
from pathlib import Path

import pandas as pd

from semnmt_core import InputError
from sweeps.results import read_results
from sweeps.tables import trial_rows


def read_trials(folder: str | PathLike[str]) -> pd.DataFrame:
    """A row for each trial, with the columns of `trials.csv`. `attrs["folder"]` is the sweep's path."""
    results = read_results(Path(folder))
    header, *rows = trial_rows(results)
    table = pd.DataFrame(rows, columns=header)
    table.attrs["folder"] = results.folder
    return table


def read_verdict(folder: str | PathLike[str]) -> pd.DataFrame:
    """A row for each comparison in `verdict.json`."""
    path = Path(folder) / "verdict.json"
    try:
        return pd.DataFrame(json.loads(path.read_bytes())["comparisons"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot be read ({error!r}); `semnmt report` writes it", path) from None
