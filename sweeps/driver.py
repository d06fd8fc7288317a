"""One run of a sweep. Starting, resuming and extending are the same steps."""

import platform
import shutil
import time
import uuid
from contextlib import ExitStack, closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import semnmt_core as core
from sweeps.compatibility import Incomparable, check_corpus, check_spec, with_its_defaults
from sweeps.corpora import Corpora, prepare_corpora
from sweeps.engines.checks import check_arm, flag_variants
from sweeps.engines.models import export_model
from sweeps.executor.cluster import Cluster
from sweeps.executor.recorder import Recorder
from sweeps.executor.resume import restore
from sweeps.executor.supplies import Reads
from sweeps.folder import SweepFolder
from sweeps.ledger import Ledger
from sweeps.planner.objective import check_objective
from sweeps.planner.planner import Planner
from sweeps.preview import never_valid
from sweeps.progress import Progress, new_console
from sweeps.results import Trial
from sweeps.spec import Spec
from sweeps.storage.archive import Archive, gather_checkpoints
from sweeps.store import CHECKPOINTS, earlier_checkpoints, write_whole
from sweeps.tables import leaderboard, trials_csv
from sweeps.tracking.process import mirroring

_LIBRARIES = ("semnmt", "torch", "sacrebleu", "nltk", "sentencepiece", "penman", "optuna", "ray", "mlflow", "scipy")
_SECONDS_BETWEEN_FRAMES = 0.5


def run_sweep(spec: Spec, out: Path, address: str | None = None) -> None:
    """Bring the sweep in `out` to its verdict. Raises `SemnmtError` if no trial completes."""
    folder, fresh = SweepFolder(out), not out.exists()
    storage, tracking = spec.options.storage, spec.options.tracking
    with folder.locked(), ExitStack() as stack:
        archive, ledger = stack.enter_context(Archive(storage, folder)) if storage else None, None
        try:
            if archive:
                archive.open(spec.options.name)
            ledger = stack.enter_context(closing(Ledger(folder.ledger)))
            spec = with_its_defaults(spec, ledger)
            check_spec(spec, ledger, folder.path)
            ledger.note(id=ledger.facts.get("id") or uuid.uuid4().hex)
            gather_checkpoints(ledger, folder, archive)
            with mirroring(folder.path, ledger, tracking) if tracking.enabled else ExitStack():
                _Run(spec, folder, ledger, archive).run(address)
        except core.InputError as error:
            restored = archive and archive.restored
            if fresh and (restored or not (ledger and ledger.trials)):
                shutil.rmtree(folder.path, ignore_errors=True)
            if archive and restored and isinstance(error, Incomparable):
                hint = f"This sweep was restored from {archive.shown}. A new sweep needs another storage."
                raise core.InputError(f"{error}\n{hint}") from None
            raise


class _Run:
    def __init__(self, spec: Spec, folder: SweepFolder, ledger: Ledger, archive: Archive | None) -> None:
        self.spec = spec
        self.folder = folder
        self.ledger = ledger
        self.archive = archive
        self.console = new_console()
        self.recorder = Recorder(spec, ledger, archive.guarded if archive else folder.store)
        self.planner = self._new_planner()

    def run(self, address: str | None) -> None:
        self.recorder.settle()
        store = self.archive.store if self.archive else None
        plugins = {name: plugin.source for name, plugin in self.spec.plugins().items()}
        try:
            with Cluster(self.spec.options.resources, self.folder.store, address, store, plugins) as cluster:
                self._say(f"Sweep {self.spec.options.name}, in {self.folder.path}", *never_valid(self.spec))
                if self.archive and self.archive.restored:
                    self._say(f"Restored {len(self.ledger.trials)} trials from {self.archive.shown}")
                if address and not self.ledger.facts.get("finished"):
                    # Preparing a corpus may take hours, and a request that can never be met should not wait for it.
                    _ = cluster.capacity
                check_corpus(self.spec, self.ledger, self.folder.path, cluster.spread)
                corpora = prepare_corpora(self.spec, cluster.spread)
                check_objective(self.spec)
                work = self.planner.has_work()
                programs = self._check_engines() if work else {}
                capacity = cluster.capacity if work else None
                self._begin(corpora, programs)
                reads = Reads(corpora.files(), corpora.downloads)
                if capacity:
                    self._train(cluster, reads)
                self._secure_best(cluster, reads)
        finally:
            self.recorder.settle()
            self._write_csv()
            self._sync()
        self._conclude()

    def _new_planner(self) -> Planner:
        return Planner(self.spec, self.ledger, lambda settings: core.count_parameters(core.prepare(settings)))

    def _sync(self) -> None:
        if self.archive:
            self.archive.sync()

    def _check_engines(self) -> dict[str, str]:
        """Returns the versions of the outside programs that the arms run."""
        programs: dict[str, str] = {}
        for arm, space in self.spec.spaces.items():
            programs |= check_arm(arm, self.spec.example(arm), flag_variants(space))
        return programs

    def _begin(self, corpora: Corpora, programs: dict[str, str]) -> None:
        """Record the plan, now that nothing more can refuse it."""
        spec, options = self.spec, self.spec.options
        self.folder.write_splits(corpora.splits())
        write_whole(self.folder.path / "spec.yaml", spec.as_yaml().encode())
        if self.archive:
            self.archive.keep_plan()
        self.ledger.note(
            name=options.name,
            arms=[asdict(arm) for arm in spec.arms],
            comparisons=[asdict(comparison) for comparison in spec.comparisons()],
            compare_by=options.compare_by,
            groups=list(spec.groups),
            objective=options.search.objective,
            budget=options.search.trials or (0 if options.search.hours else options.search.most_trials),
            finished=False,
            versions=_versions(self.ledger.facts.get("versions", {}) if self.ledger.trials else {}, programs),
            **options.confirm.model_dump(),
            **corpora.facts(),
        )
        rows = ", ".join(f"{n:,} {split}" for split, n in self.ledger.facts["corpora"][spec.baseline]["rows"].items())
        self._say(f"{'Synthetic corpus' if self.ledger.facts['synthetic'] else 'Corpus'}: {rows} rows")

    def _train(self, cluster: Cluster, reads: Reads) -> None:
        capacity = cluster.capacity
        from sweeps.executor.tuner import run_jobs  # Ray may be imported only now that it has its guards.

        self._say(f"Training {capacity.slots} at a time, each with {capacity.cpus:g} CPU and {capacity.gpus:g} GPU")
        self.ledger.note(slots=capacity.slots)
        trials, drawn, slots = self.ledger.trials.values(), 0.0, [capacity.slots]

        def tick(wait: float = _SECONDS_BETWEEN_FRAMES) -> None:
            nonlocal drawn
            self._sync()
            cluster.recount()
            if capacity.slots != slots[-1]:
                slots.append(capacity.slots)
                self.ledger.note(slots=max(1, capacity.slots))
                self._say(
                    f"Now {capacity.slots} at a time" if capacity.slots else "Waiting for a node that fits a trial"
                )
            if time.monotonic() - drawn >= wait:
                drawn, unstarted = time.monotonic(), self.planner.unstarted()
                work = round(self.planner.work_left())
                if (unstarted, work) != (self.ledger.facts.get("unstarted"), self.ledger.facts.get("work")):
                    self.ledger.note(unstarted=unstarted, work=work)
                if progress.show(trials, unstarted, work):
                    self._write_csv()

        with Progress(self.console, trials, capacity.slots) as progress:
            run_jobs(self.planner, self.recorder, capacity, reads, tick)
            tick(wait=0)

    def _conclude(self) -> None:
        from sweeps.report import write_report

        self.ledger.note(finished=True, unstarted=0, work=0)
        self._sync()
        results = self.folder.view(self.ledger)
        failed = [trial for trial in results.trials if trial.state == "failed"]
        if not any(trial.state == "complete" for trial in results.trials):
            first = f" Trial {failed[0].number} failed with {failed[0].error}" if failed else ""
            raise core.SemnmtError(f"no trial completed.{first}")
        self.console.print("", leaderboard(results), "")
        self._say(*write_report(self.folder.path).sentences)
        if failed:
            self._say(f"Failed trials: {', '.join(str(trial.number) for trial in failed)}. `semnmt status` says why.")
        self._say(f"\nReport:      {self.folder.path / 'report.html'}")
        self._say(f"Best model:  {self.folder.path / 'best'} (trial {self.ledger.facts['best']})")

    def _secure_best(self, cluster: Cluster, reads: Reads) -> None:
        """Export the best trial. If its checkpoint is damaged, it is first trained to its end and scored again."""
        retried = set()
        while (best := self.recorder.best()) and not self._export(best):
            if best.number in retried:
                raise core.SemnmtError(f"the checkpoint of the best trial, {best.number}, cannot be read back")
            retried.add(best.number)
            self._say(f"The last checkpoint of the best trial, {best.number}, is damaged, so it is made again")
            self.ledger.update(best.number, state="paused", scores={}, signatures={}, ended=None)
            self.planner = self._new_planner()
            self._train(cluster, reads)

    def _export(self, best: Trial) -> bool:
        target, store = self.folder.path / "best", self.recorder.store
        if best.number != self.ledger.facts.get("best") or not target.exists():
            settings = self.planner.settings(best)
            trainer = settings.trainer(core.prepare(settings), "cpu")
            if not (best.checkpoint and restore(trainer, store, best.checkpoint)):
                return False
            export_model(trainer, target)
            self.ledger.note(best=best.number)
            wanted = {trial.checkpoint for trial in self.ledger.trials.values()}
            for spare in set(earlier_checkpoints(store.keys_under(CHECKPOINTS), best.checkpoint)) - wanted:
                store.delete(spare)
        return True

    def _write_csv(self) -> None:
        if self.ledger.trials:
            write_whole(self.folder.path / "trials.csv", trials_csv(self.folder.view(self.ledger)))

    def _say(self, *lines: str) -> None:
        self.console.print(*lines, sep="\n", soft_wrap=True)


def _versions(earlier: dict[str, str], programs: dict[str, str]) -> dict[str, str]:
    """Every version that the sweep has run under."""
    now = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES} | programs
    each = {name: dict.fromkeys([*earlier.get(name, new).split(", "), new]) for name, new in now.items()}
    return earlier | {name: ", ".join(versions) for name, versions in each.items()}
