"""One parent run for a sweep and one child run for each trial, found again by their tags."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from sweeps.results import Results, Trial
from sweeps.tables import as_text
from sweeps.tracking import database

_STATUS = {"running": "RUNNING", "paused": "KILLED", "complete": "FINISHED", "stopped": "FINISHED", "failed": "FAILED"}
_FILES = ("spec.yaml", "trials.csv", "verdict.json", "report.html")
_SAMPLES = 20
_MARK = "semnmt.mirrored"
"""Written last, and says how much of a trial its run holds."""


class Mirror:
    def __init__(self, results: Results) -> None:
        self.client = MlflowClient(database.URI)
        self.splits = results.splits
        self.tags = {"semnmt.sweep": results.id, "semnmt.corpus": "synthetic" if results.synthetic else "real"}
        self.experiment = database.experiment_of(results.folder, results.id) or self._create_experiment(results)
        self.client.set_experiment_tag(self.experiment, f"mlflow.sharedViewState.{database.VIEW}", _view(results))
        runs = list(self._earlier_runs())
        self.runs = {run.data.tags.get("semnmt.trial"): run.info.run_id for run in runs}
        self.marks = {run.info.run_id: run.data.tags.get(_MARK) for run in runs}
        if None not in self.runs:
            self.runs[None] = self._create_run(results.name, results.trials[0], {})
        self.parent = self.runs[None]
        self._unless_deleted(self.parent, self.client.update_run, self.parent, "RUNNING")

    def follow(self, results: Results) -> None:
        for trial in results.trials:
            number = str(trial.number)
            if number not in self.runs:
                tags = {"mlflow.parentRunId": self.parent, "semnmt.trial": number, "semnmt.arm": trial.arm}
                self.runs[number] = self._create_run(
                    f"{number}-{trial.arm}", trial, tags | {"semnmt.phase": trial.phase}
                )
            run, mark = self.runs[number], f"{trial.state} {len(trial.evaluations)}"
            if self.marks.get(run) != mark:
                self._unless_deleted(run, self._write_trial, run, trial, results, mark)
                self.marks[run] = mark
        if not results.running:
            self._unless_deleted(self.parent, self._close_parent, results)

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
            final = _named(trial.scores) | {"parameters": trial.parameters}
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
            self.client.set_terminated(run, _STATUS[trial.state], _milliseconds(trial.ended))
        self.client.set_tag(run, _MARK, mark)

    def _close_parent(self, results: Results) -> None:
        for path in (results.folder / name for name in _FILES):
            if path.exists():
                self.client.log_artifact(self.parent, str(path))
        if results.best:
            self.client.set_tag(self.parent, "semnmt.best_trial", results.best)
        status = "KILLED" if not results.finished else "FINISHED" if results.best else "FAILED"
        self.client.set_terminated(self.parent, status)

    def _create_experiment(self, results: Results) -> str:
        name = f"{results.name} (synthetic corpus)" if results.synthetic else results.name
        name += " sweep" if self.client.get_experiment_by_name(name) else ""
        # The kind makes the UI open on runs and metrics, not on its pages for language-model traces.
        tags = {**self.tags, "mlflow.experimentKind": "custom_model_development"}
        return self.client.create_experiment(name, database.artifact_root(results.folder), tags)

    def _create_run(self, name: str, trial: Trial, tags: dict[str, str]) -> str:
        return self.client.create_run(self.experiment, _milliseconds(trial.started), self.tags | tags, name).info.run_id

    def _earlier_runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs([self.experiment], run_view_type=ViewType.ALL, page_token=token)
            yield from (run for run in page if run.data.tags.get("semnmt.sweep") == self.tags["semnmt.sweep"])
            if not (token := page.token):
                return

    def _unless_deleted(self, run: str, write: Any, *arguments: Any) -> None:
        """A run that was deleted in the UI stays so, and does not hold up the others."""
        try:
            write(*arguments)
        except MlflowException:
            if self.client.get_run(run).info.lifecycle_stage != "deleted":
                raise


def _view(results: Results) -> str:
    """The runs table with the trials, best first, and their scores and searched settings as columns."""
    searched = dict.fromkeys(key for arm in results.arms for key in arm.searched)
    scores = [f"metrics.`best_dev_{metric}`" for metric in dict.fromkeys(["bleu", "meteor", "ter", results.objective])]
    view = {
        # Listed with their parent, trials would start folded away under it.
        "searchFilter": "tags.semnmt.trial != ''",
        "orderByKey": f"metrics.`best_dev_{results.objective}`",
        "orderByAsc": results.objective == "ter",
        "selectedColumns": scores + [f"params.`{key}`" for key in ("arm", "phase", *searched)],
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
