"""One parent run for a sweep and one child run for each trial, found again by their tags."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunInfo, RunTag
from mlflow.exceptions import MlflowException

from sweeps.planner.ranking import LOSSES, LOWER_IS_BETTER, score
from sweeps.results import Results, Trial
from sweeps.tables import as_text
from sweeps.tracking import database, model
from sweeps.tracking.runs import MARK, earlier_runs, experiment_for

_STATUS = {"paused": "KILLED", "failed": "FAILED"}
"""Of a trial that is not running, and has no scores."""
_FILES = ("spec.yaml", "trials.csv", "verdict.json", "report.html")
_SAMPLES = 20


class Mirror:
    def __init__(self, results: Results, server: str | None) -> None:
        """With no `server`, the working directory must be the sweep's folder."""
        self.client = MlflowClient(server or database.URI)
        self.tags = {"semnmt.sweep": results.id, "semnmt.corpus": "synthetic" if results.synthetic else "real"}
        name = f"{results.name} (synthetic corpus)" if results.synthetic else results.name
        artifacts = None if server else database.artifact_root(results.folder)
        self.experiment = experiment_for(self.client, name, self.tags, artifacts)
        self.client.set_experiment_tag(self.experiment, f"mlflow.sharedViewState.{database.VIEW}", _view(results))
        runs = earlier_runs(self.client, self.experiment, results.id)
        self.runs = {trial: run.info for trial, run in runs.items()}
        self.marks = {run.info.run_id: run.data.tags.get(MARK) for run in runs.values()}
        self.parent = (self.runs.get(None) or self._create_run(results.name, results.trials[0], {})).run_id
        self._unless_deleted(self.parent, self.client.set_tag, self.parent, MARK, "parent")
        self._unless_deleted(self.parent, self.client.update_run, self.parent, "RUNNING")
        self.model: str | None = None
        """The URI of `best/`, once it is logged."""

    def follow(self, results: Results) -> None:
        for trial in results.trials:
            run, mark = self._run_of(trial), f"{trial.state} {len(trial.evaluations)}" + " partial" * trial.partial
            if self.marks.get(run) != mark:
                self._unless_deleted(run, self._write_trial, run, trial, results, mark)
                self.marks[run] = mark
        if not results.running:
            self._unless_deleted(self.parent, self._close_parent, results)
            best, folder = model.exported(results), results.folder / model.NAME
            if best and (folder / "MLmodel").exists():
                self.model = model.log(self.client, self.experiment, self._run_of(best), folder, best)
                self._unless_deleted(self.parent, self.client.set_tag, self.parent, "semnmt.model", self.model)

    def _run_of(self, trial: Trial) -> str:
        number = str(trial.number)
        if number in self.runs and self.runs[number].start_time != _milliseconds(trial.started):
            # The sweep was restored from a ledger that lacked its last trials, and has given this number out again.
            stale = self.runs.pop(number).run_id
            self._unless_deleted(stale, self.client.delete_run, stale)
        if number not in self.runs:
            tags = {"mlflow.parentRunId": self.parent, "semnmt.trial": number, "semnmt.arm": trial.arm}
            self.runs[number] = self._create_run(f"{number}-{trial.arm}", trial, tags | {"semnmt.phase": trial.phase})
        return self.runs[number].run_id

    def _write_trial(self, run: str, trial: Trial, results: Results, mark: str) -> None:
        earlier = self.marks.get(run)
        # MLflow stores a point once if its key, value, step and time are the same, and the ledger has all four.
        metrics = [
            Metric(key, value, _milliseconds(point.time), point.updates)
            for point in trial.evaluations[int(earlier.split()[1]) if earlier else 0 :]
            for key, value in {**point.metrics, "tokens": point.tokens, "seconds": point.seconds}.items()
        ]
        params = {} if earlier else {"arm": trial.arm, "phase": trial.phase, **trial.settings}
        tags = [RunTag("semnmt.state", trial.state)]
        if trial.scores:
            # It describes the scores, which stay in MLflow while a promoted trial trains on.
            tags.append(RunTag("semnmt.partly_trained", str(trial.partial).lower()))
            final = _named(trial.scores) | {"parameters": trial.parameters}
            final |= {f"best_{loss}": score(trial, loss) for loss in LOSSES}
            final["sentences_per_second"] = trial.sentences_per_second
            metrics += [Metric(key, value, _milliseconds(trial.ended), trial.updates) for key, value in final.items()]
            tags += [RunTag(_key(f"signature.{name}"), text) for name, text in trial.signatures["dev"].items()]
            self.client.log_text(run, _samples(trial, results), "samples.html")
        if trial.error:
            tags.append(RunTag("semnmt.error", trial.error.partition("\n")[0][:1000]))
            self.client.log_text(run, trial.error, "traceback.txt")
        self.client.log_batch(run, metrics, [Param(key, as_text(value)) for key, value in params.items()], tags)
        if trial.state == "running":
            self.client.update_run(run, "RUNNING")
        else:
            status = "FINISHED" if trial.scores else _STATUS[trial.state]
            self.client.set_terminated(run, status, _milliseconds(trial.ended))
        self.client.set_tag(run, MARK, mark)

    def _close_parent(self, results: Results) -> None:
        for path in (results.folder / name for name in _FILES):
            if path.exists():
                self.client.log_artifact(self.parent, str(path))
        if results.best:
            self.client.set_tag(self.parent, "semnmt.best_trial", results.best)
        status = "KILLED" if not results.finished else "FINISHED" if results.best else "FAILED"
        self.client.set_terminated(self.parent, status)

    def _create_run(self, name: str, trial: Trial, tags: dict[str, str]) -> RunInfo:
        return self.client.create_run(self.experiment, _milliseconds(trial.started), self.tags | tags, name).info

    def _unless_deleted(self, run: str, write: Any, *arguments: Any) -> None:
        """A run that was deleted in the UI stays so, and does not hold up the others."""
        try:
            write(*arguments)
        except MlflowException as error:
            if error.error_code != "INVALID_PARAMETER_VALUE":
                raise
            if self.client.get_run(run).info.lifecycle_stage != "deleted":
                raise


def _view(results: Results) -> str:
    """The runs table with the trials, best first, and their scores and searched settings as columns."""
    searched = dict.fromkeys(key for arm in results.arms for key in arm.searched)
    objective = results.objective.removeprefix("dev_")
    scores = [f"metrics.`best_dev_{metric}`" for metric in dict.fromkeys(["bleu", "meteor", "ter", objective])]
    view = {
        # Listed with their parent, trials would start folded away under it.
        "searchFilter": "tags.semnmt.trial != ''",
        "orderByKey": f"metrics.`best_dev_{objective}`",
        "orderByAsc": results.objective in LOWER_IS_BETTER,
        "selectedColumns": [*scores, "tags.`semnmt.state`"]
        + [f"params.`{key}`" for key in ("arm", "phase", *searched)],
    }
    return json.dumps(view)


def _named(scores: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    """`best_dev_bleu` and its like come from the best weights, with beam search; `dev_bleu` is the greedy curve."""
    prefixes = {split: "best_dev" if split == "dev" else split for split in scores}
    return {_key(f"{prefixes[split]}_{name}"): value for split in scores for name, value in scores[split].items()}


def _samples(trial: Trial, results: Results) -> str:
    dev = results.splits["dev"]
    rows = list(zip(dev.sources, dev.references[0], trial.hypotheses("dev"), strict=True))
    rows = [("Source", "Reference", "Translation"), *rows[:: max(1, len(rows) // _SAMPLES)][:_SAMPLES]]
    cells = "".join(f"<tr>{''.join(f'<td>{html.escape(cell)}' for cell in row)}\n" for row in rows)
    title = "Dev sentences of the synthetic corpus" if results.synthetic else "Dev sentences"
    style = "td {padding: .3em .8em; border-bottom: 1px solid #ccc} tr:first-child {font-weight: bold}"
    return f'<!doctype html><meta charset="utf-8"><style>{style}</style><h3>{title}</h3><table>\n{cells}</table>\n'


def _key(name: str) -> str:
    """One key that MLflow rejects would take its whole batch with it."""
    return re.sub(r"[^\w.-]", "_", name)


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(1000 * seconds)
