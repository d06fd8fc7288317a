"""The files of a sweep folder, and the lock that gives it one driver."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from semnmt_core import InputError
from sweeps.ledger import Ledger
from sweeps.results import Arm, Comparison, Results, Split
from sweeps.store import FolderStore, trial_prefix, write_whole

_PLAIN_FACTS = (
    *("id", "name", "target", "compare_by", "groups", "seeds", "margin", "alpha", "objective", "budget"),
    *("finished", "unstarted", "work", "slots", "best", "tokenised", "synthetic", "corpora", "versions"),
)


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path = Path(path).resolve()
        self.ledger = self.path / "ledger.db"
        self.store = FolderStore(self.path)
        self._lock = self.path / ".driver.lock"
        self._splits = self.path / "splits.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Become the sweep's only writer, creating the folder if need be."""
        if not self.ledger.exists() and (self.path.is_file() or set(self.path.glob("*")) - {self._lock}):
            raise InputError("is neither empty nor a sweep folder; choose another --out", self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            # A reader holds the lock for an instant, to see whether there is a driver.
            lock = FileLock(self._lock).acquire(timeout=1)
        except Timeout:
            raise InputError("another command is running this sweep; `semnmt status` shows it", self.path) from None
        with lock:
            yield

    def driven(self) -> bool:
        try:
            with FileLock(self._lock, timeout=0.1):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def write_splits(self, splits: Mapping[str, Split]) -> None:
        content = json.dumps({name: asdict(split) for name, split in splits.items()}, ensure_ascii=False)
        write_whole(self._splits, content.encode())

    def read(self) -> Results:
        if not self.ledger.is_file():
            raise InputError("is not a sweep folder: it has no ledger.db", self.path)
        running = self.driven()
        with closing(Ledger(self.ledger)) as ledger:
            if "arms" not in ledger.facts:
                raise InputError("holds a sweep that has not yet begun to train", self.path)
            splits = {name: Split(**split) for name, split in json.loads(self._splits.read_bytes()).items()}
            return replace(self.view(ledger, running), splits=splits)

    def view(self, ledger: Ledger, running: bool = True) -> Results:
        """The results, without the text of the splits."""
        trials = {
            number: replace(
                trial,
                folder=self.path / trial_prefix(number),
                state="paused" if trial.open and not running else trial.state,
            )
            for number, trial in ledger.trials.items()
        }
        tested = (trial for trial in trials.values() if trial.scores.keys() - {"dev"})
        return Results(
            folder=self.path,
            arms=[Arm(**arm) for arm in ledger.facts["arms"]],
            comparisons=[Comparison(**comparison) for comparison in ledger.facts["comparisons"]],
            trials=list(trials.values()),
            confirmed={
                (winner.arm, winner.group): [trials[trial.number] for trial in ledger.confirmations(winner)]
                for winner in ledger.round.winners
            },
            splits={},
            looks=len({trial.round for trial in tested}),
            running=running,
            **{name: ledger.facts[name] for name in _PLAIN_FACTS if name in ledger.facts},
        )
