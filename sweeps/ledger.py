"""The only record of a sweep: a few SQLite tables with one writer. Each change is one transaction."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from semnmt_core import InputError, SemnmtError
from sweeps.results import Phase, Point, Trial

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE trials (
    number INTEGER PRIMARY KEY, arm TEXT NOT NULL, "group" TEXT, phase TEXT NOT NULL, seed INTEGER NOT NULL,
    state TEXT NOT NULL, "values" TEXT NOT NULL, settings TEXT NOT NULL, updates INTEGER NOT NULL, parameters INTEGER,
    seconds REAL NOT NULL, sentences_per_second REAL, scores TEXT NOT NULL, signatures TEXT NOT NULL, error TEXT,
    checkpoint TEXT, round INTEGER, started REAL NOT NULL, ended REAL
);
CREATE TABLE evaluations (
    trial INTEGER NOT NULL REFERENCES trials, updates INTEGER NOT NULL, tokens INTEGER NOT NULL, seconds REAL NOT NULL,
    metrics TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (trial, updates)
);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, trial INTEGER NOT NULL REFERENCES trials, from_update INTEGER NOT NULL,
    until REAL NOT NULL, started REAL NOT NULL, ended REAL, outcome TEXT
);
CREATE TABLE rounds (number INTEGER PRIMARY KEY, seeds INTEGER NOT NULL, winners TEXT NOT NULL, time REAL NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_SPANS = """
SELECT jobs.started, CASE outcome WHEN 'interrupted' THEN (
    SELECT coalesce(max(time), jobs.started) FROM evaluations
    WHERE trial = jobs.trial AND time BETWEEN jobs.started AND jobs.ended
) ELSE jobs.ended END FROM jobs JOIN trials ON trial = number WHERE phase = 'search'
"""
_JSON = ("values", "settings", "scores", "signatures")
_NO_COLUMN = ("evaluations", "folder", "targets")


class Winner(NamedTuple):
    arm: str
    group: str | None
    values: Mapping[str, Any]


class Round(NamedTuple):
    """One choice of what to confirm. A new one is a new look at the test sets."""

    number: int
    seeds: int
    winners: Sequence[Winner]


class Ledger:
    """Its attributes are a snapshot taken on opening, and follow this object's own writes."""

    def __init__(self, path: Path | None = None) -> None:
        """Open or create the ledger at `path`; with none, keep it in memory."""
        self.path = path
        self.facts: dict[str, Any] = {}
        self.trials: dict[int, Trial] = {}
        self.round = Round(0, 0, [])
        self.revision = 0
        """Rises with each change to a trial."""
        with self._explained():
            self._db = sqlite3.connect(path or ":memory:", timeout=60)
            self._db.row_factory = sqlite3.Row
            self._db.execute("BEGIN")
            self._version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if self._version > FORMAT:
                raise InputError("was written by a later release of semnmt", path)
            if self._version:
                self._load()
            self._db.rollback()

    def close(self) -> None:
        self._db.close()

    def note(self, **facts: Any) -> None:
        with self._writing():
            rows = [(name, json.dumps(value)) for name, value in facts.items()]
            self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)
        self.facts |= {name: json.loads(value) for name, value in rows}

    def add_trial(self, arm: str, group: str | None, phase: Phase, values: dict, settings: dict) -> Trial:
        number = len(self.trials) + 1
        trial = Trial(number, arm, group, phase, settings["train.seed"], "paused", values, settings)
        trial = replace(trial, started=time.time(), round=self.round.number if phase == "confirm" else None)
        with self._writing():
            self._save(trial)
        self.trials[number] = trial
        return trial

    def add_round(self, seeds: int, winners: Sequence[Winner]) -> None:
        number = self.round.number + 1
        with self._writing():
            self._insert("rounds", number=number, seeds=seeds, winners=json.dumps(winners), time=time.time())
        self.round = Round(number, seeds, winners)

    def start_job(self, number: int, until: float) -> None:
        """Any scores that the trial had at a pause no longer stand."""
        trial = self.trials[number]
        trial = replace(trial, state="running", scores={}, signatures={}, ended=None, targets=(*trial.targets, until))
        with self._writing():
            self._insert("jobs", trial=number, from_update=trial.updates, until=until, started=time.time())
            self._save(trial)
        self.trials[number] = trial

    def update(self, number: int, point: Point | None = None, outcome: str | None = None, **changes: Any) -> None:
        """Change a trial; with a `point`, add that evaluation; with an `outcome`, end its job."""
        trial = replace(self.trials[number], **changes)
        with self._writing():
            # A trial that lost its checkpoint goes over old ground, which is on its curve already.
            if point and not (trial.evaluations and point.updates <= trial.evaluations[-1].updates):
                self._save_point(number, point)
                trial = replace(trial, evaluations=[*trial.evaluations, point])
            if outcome:
                end = "UPDATE jobs SET ended = ?, outcome = ? WHERE trial = ? AND outcome IS NULL"
                self._db.execute(end, (time.time(), outcome, number))
            self._save(trial)
        self.trials[number] = trial

    def adopt(self, number: int, twin: Trial) -> Trial:
        """Give a trial the curve and the checkpoint of one that has trained the same model further."""
        trial = self.trials[number]
        reached = trial.evaluations[-1].updates if trial.evaluations else -1
        points = [replace(point, time=time.time()) for point in twin.evaluations if point.updates > reached]
        shared = {name: getattr(twin, name) for name in ("checkpoint", "updates", "seconds", "parameters")}
        trial = replace(trial, evaluations=[*trial.evaluations, *points], **shared)
        with self._writing():
            for point in points:
                self._save_point(number, point)
            self._save(trial)
        self.trials[number] = trial
        return trial

    def search_spans(self) -> list[tuple[float, float | None]]:
        """When each job of the search started and ended.

        An interrupted job ends at its last validation: if its driver was killed, the end was written on resuming.
        """
        return [tuple(row) for row in self._db.execute(_SPANS)] if self._version else []

    def losses(self, number: int) -> int:
        """How many workers have died under a trial since it last got any further."""
        query = "SELECT count(*) FROM jobs WHERE trial = ? AND from_update = ? AND outcome = 'lost'"
        return self._db.execute(query, (number, self.trials[number].updates)).fetchone()[0]

    def confirmations(self, winner: Winner) -> list[Trial]:
        trials = (trial for trial in self.trials.values() if trial.phase == "confirm")
        return [trial for trial in trials if (trial.arm, trial.group, trial.values) == winner]

    def _load(self) -> None:
        self.facts = {name: json.loads(value) for name, value in self._db.execute("SELECT * FROM facts")}
        points = defaultdict(list)
        for number, updates, tokens, seconds, metrics, at in self._db.execute(
            "SELECT * FROM evaluations ORDER BY trial, updates"
        ):
            points[number].append(Point(updates, tokens, seconds, json.loads(metrics), at))
        targets = defaultdict(list)
        for number, until in self._db.execute("SELECT trial, until FROM jobs ORDER BY id"):
            targets[number].append(until)
        for row in self._db.execute("SELECT * FROM trials ORDER BY number"):
            fields = dict(row) | {name: json.loads(row[name]) for name in _JSON}
            number = row["number"]
            self.trials[number] = Trial(**fields, evaluations=points[number], targets=tuple(targets[number]))
        if row := self._db.execute("SELECT * FROM rounds ORDER BY number DESC").fetchone():
            self.round = Round(row["number"], row["seeds"], [Winner(*each) for each in json.loads(row["winners"])])

    def _save(self, trial: Trial) -> None:
        fields = {name: value for name, value in vars(trial).items() if name not in _NO_COLUMN}
        self._insert("trials", **fields | {name: json.dumps(fields[name]) for name in _JSON})
        self.revision += 1

    def _save_point(self, number: int, point: Point) -> None:
        self._insert("evaluations", trial=number, **vars(point) | {"metrics": json.dumps(point.metrics)})

    def _insert(self, table: str, **row: Any) -> None:
        columns, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
        self._db.execute(f"INSERT OR REPLACE INTO {table} ({columns}) VALUES ({marks})", list(row.values()))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._explained(), self._db:
            if not self._version:
                self._db.executescript(_SCHEMA)
                self._version = FORMAT
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise SemnmtError(f"{self.path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise InputError(str(error), self.path) from None
