"""Finds a sweep's experiment and runs again by their tags, in a store that other sweeps may share."""

import secrets
from collections import defaultdict
from collections.abc import Iterator

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException

MARK = "semnmt.mirrored"
"""Written last, and says how much of a trial its run holds."""


def experiment_for(client: MlflowClient, name: str, tags: dict[str, str], artifacts: str | None) -> str:
    """The id of the experiment tagged with the sweep's id, which is created if need be."""
    while not (found := client.search_experiments(filter_string=f"tags.`semnmt.sweep` = '{tags['semnmt.sweep']}'")):
        try:
            # The kind makes the UI open on runs and metrics, not on its pages for language-model traces.
            return client.create_experiment(
                name, artifacts, tags | {"mlflow.experimentKind": "custom_model_development"}
            )
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
            name += f" {secrets.token_hex(3)}"
    return found[0].experiment_id


def earlier_runs(client: MlflowClient, experiment: str, sweep: str) -> dict[str | None, Run]:
    """The sweep's runs by trial, the parent under None.

    A server may carry out a request long after it was given up and repeated. Such a twin is deleted here.
    """
    twins = defaultdict(list)
    for run in _all_runs(client, experiment):
        if run.data.tags.get("semnmt.sweep") == sweep:
            twins[run.data.tags.get("semnmt.trial")].append(run)
    for runs in twins.values():
        runs.sort(key=lambda run: (MARK in run.data.tags, run.info.start_time, _active(run)), reverse=True)
        for run in filter(_active, runs[1:]):
            client.delete_run(run.info.run_id)
    return {trial: runs[0] for trial, runs in twins.items()}


def _active(run: Run) -> bool:
    return run.info.lifecycle_stage == "active"


def _all_runs(client: MlflowClient, experiment: str) -> Iterator[Run]:
    token = None
    while True:
        page = client.search_runs([experiment], run_view_type=ViewType.ALL, page_token=token)
        yield from page
        if not (token := page.token):
            return
