"""The mirror on a real store, through what a shared and unreliable one does to it."""

import shutil
from dataclasses import replace
from pathlib import Path

from sweeps.results import read_results
from sweeps.tracking import database


def test_twins_namesakes_a_restored_ledger_and_a_move(tmp_path, monkeypatch):
    for name, value in (database.GUARDS | {"MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}).items():
        monkeypatch.setenv(name, value)
    from mlflow.models import Model

    from sweeps.tracking import model
    from sweeps.tracking.mirror import Mirror

    shutil.unpack_archive(Path(__file__).parents[2] / "stored/sweep-1.zip", folder := tmp_path / "first")
    monkeypatch.chdir(folder)
    results = read_results(folder)
    model.describe(folder / "best", model.exported(results))
    (folder / "best/private.txt").write_text("not for the team")

    def mirrored(results):
        (mirror := Mirror(results, None)).follow(results)
        runs = mirror.client.search_runs([mirror.experiment], "tags.semnmt.trial != ''")
        assert sorted(int(run.data.tags["semnmt.trial"]) for run in runs) == [1, 2, 3, 4, 5, 6]
        assert {run.info.status for run in runs} == {"FINISHED"}
        return mirror

    first = mirrored(results)
    client, run = first.client, first.runs["1"]
    assert Mirror(replace(results, id="namesake"), None).experiment != first.experiment
    client.create_run(first.experiment, run.start_time, first.tags | {"semnmt.trial": "1"})
    again = replace(last := results.trials[-1], started=last.started + 1, settings=last.settings | {"train.lr": 0.5})
    second = mirrored(replace(results, trials=[*results.trials[:-1], again]))
    assert second.runs["1"].run_id == run.run_id
    assert client.get_run(second.runs["6"].run_id).data.params["train.lr"] == "0.5"

    (logged,) = client.search_logged_models([first.experiment])
    assert first.model == second.model == logged.model_uri
    assert [each.model_id for each in client.get_run(logged.source_run_id).outputs.model_outputs] == [logged.model_id]
    database.relocate(moved := folder.rename(tmp_path / "moved"))
    assert not list(moved.glob("mlartifacts/**/private.txt"))
    (manifest,) = moved.glob("mlartifacts/**/MLmodel")
    assert client.get_logged_model(logged.model_id).artifact_location == manifest.parent.as_uri()
    assert Model.load(manifest).model_id == logged.model_id
