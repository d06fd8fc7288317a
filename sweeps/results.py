"""A sweep folder as read back, finished or not. It is all that the report sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Phase = Literal["search", "confirm"]
State = Literal["running", "paused", "complete", "stopped", "failed"]
Control = Literal["shuffled", "widened"]

_ROUNDING = 1e-9


def spent(settings: Mapping[str, Any], updates: int, seconds: float) -> float:
    """The share spent of whichever budget, in updates or in seconds, is running out first."""
    limit = settings.get("train.max_seconds")
    return min(1.0, max(updates / settings["train.max_updates"], seconds / limit if limit else 0.0))


def reached(share: float, mark: float) -> bool:
    """Shares are quotients of floats, so one may fall short of its mark by a rounding error."""
    return share + _ROUNDING >= mark


@dataclass(frozen=True)
class Arm:
    """One of the systems compared. A control has confirmation trials only."""

    name: str
    searched: Sequence[str] = ()
    """The dotted keys searched in this arm, those shared by all arms first."""
    control: Control | None = None
    control_of: str | None = None
    """The arm whose annotations this control shuffles, or whose size it widens the baseline to."""


@dataclass(frozen=True)
class Point:
    """One validation during training."""

    updates: int
    tokens: int
    seconds: float
    """Training and validation time so far."""
    metrics: Mapping[str, float]
    """`train_loss`, `lr`, `dev_loss`, `dev_loss_per_char`, and greedy `dev_bleu` and `dev_chrf`."""
    time: float = 0.0
    """When it was recorded, in seconds since the epoch."""


@dataclass(frozen=True)
class Trial:
    number: int
    arm: str
    group: str | None
    """Its value of `compare_by`, as text; None if the spec has no `compare_by`."""
    phase: Phase
    seed: int
    state: State
    values: Mapping[str, Any]
    """The searched settings. A key whose `when` condition does not hold is absent."""
    settings: Mapping[str, Any]
    """Every setting, by dotted name."""
    updates: int = 0
    parameters: int | None = None
    seconds: float = 0.0
    """Time spent on training and validation."""
    sentences_per_second: float | None = None
    """The speed of beam search over dev."""
    evaluations: Sequence[Point] = ()
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Final beam-search scores, 0 to 100, by split and metric. Only confirmation trials have test splits."""
    signatures: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    error: str | None = None
    """Why it failed, with the traceback."""
    folder: Path | None = None
    """Holds `SPLIT.txt` for each split in `scores`."""
    checkpoint: str | None = None
    """The store's key of its latest state, while it can still continue or win."""
    round: int | None = None
    """For a confirmation trial, the choice of winners that it was started for."""
    started: float = 0.0
    ended: float | None = None
    """In seconds since the epoch."""
    targets: tuple[float, ...] = ()
    """The share of its budget that each of its jobs was to reach."""

    @property
    def open(self) -> bool:
        """Whether it is under way. A paused trial that has scores is not: it goes on only if it is picked again."""
        return self.state == "running" or (self.state == "paused" and not self.scores)

    @property
    def partial(self) -> bool:
        """Whether its scores are those of a partly trained model."""
        return bool(self.scores) and self.state != "complete"

    @property
    def standing(self) -> str:
        """Its state in words."""
        return f"{self.state} at {self.progress:.0%}" if self.partial else self.state

    @property
    def scoring_seconds(self) -> float:
        """From its last validation to its scores."""
        return max(0.0, self.ended - self.evaluations[-1].time) if self.ended and self.evaluations else 0.0

    @property
    def progress(self) -> float:
        """The share of its budget that it has spent."""
        return spent(self.settings, self.updates, self.seconds)

    def share(self, point: Point) -> float:
        """The share of its budget that it had spent at one of its evaluations."""
        return spent(self.settings, point.updates, point.seconds)

    def reaching(self, mark: float) -> Point | None:
        """Its first evaluation at or past a share of its budget."""
        return next((point for point in self.evaluations if reached(self.share(point), mark)), None)

    def hypotheses(self, split: str) -> list[str]:
        """The translations of a split in `scores`, one for each row."""
        assert self.folder is not None
        return (self.folder / f"{split}.txt").read_bytes().decode().split("\n")[:-1]


@dataclass(frozen=True)
class Comparison:
    """A comparison that the spec calls for, on each test split."""

    arm: str
    against: str
    group: str | None = None


@dataclass(frozen=True)
class Split:
    sources: Sequence[str]
    references: Sequence[Sequence[str]]
    """One stream for each reference, each with a line for each row."""
    annotations: Mapping[str, Sequence[Mapping[str, str]]] = field(default_factory=dict)
    """By arm and row: each knowledge source's annotation as text. Controls are absent."""


@dataclass(frozen=True)
class Results:
    name: str
    folder: Path
    arms: Sequence[Arm]
    """The baseline first, controls last."""
    trials: Sequence[Trial]
    """In order of number."""
    comparisons: Sequence[Comparison]
    confirmed: Mapping[tuple[str, str | None], Sequence[Trial]]
    """By arm and group: the confirmation trials of the current winner, in any state. Absent until it is chosen."""
    splits: Mapping[str, Split]
    """`dev`, then each test split. There may be no test split."""
    target: str
    """The target language's code."""
    compare_by: str | None = None
    groups: Sequence[str | None] = (None,)
    seeds: int = 3
    """Confirmation trials planned for each arm and group; 0 if confirmation is skipped."""
    margin: float = 0.5
    """The difference in BLEU within which two systems count as equivalent."""
    alpha: float = 0.05
    looks: int = 0
    """How many different sets of winners have been scored on the test splits."""
    finished: bool = True
    """Whether every planned trial has ended."""
    tokenised: bool = False
    synthetic: bool = False
    corpora: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """`corpus.summary()` by arm. Controls are absent."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """Of Python, semnmt and the libraries that decide results."""
    objective: str = "bleu"
    """The dev score that ranks trials."""
    budget: int = 0
    """Search trials allowed for each arm and group; 0 if only time limits them."""
    best: int | None = None
    """The trial in `best/`."""
    running: bool = False
    """Whether a command is working on the sweep now."""
    unstarted: int = 0
    """At most how many trials are still to be added."""
    work: int | None = None
    """About how many full trainings are still to start."""
    slots: int = 1
    """How many trials run at once."""
    id: str = ""
    """Stays the same when the folder is moved."""


def read_results(folder: Path) -> Results:
    """Read a sweep folder. It may be in use, and is not changed."""
    from sweeps.folder import SweepFolder  # It builds on the types above.

    return SweepFolder(folder).read()
