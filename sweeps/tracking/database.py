"""A sweep's own MLflow store: `mlflow.db` and `mlartifacts/` in its folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

URI = "sqlite:///mlflow.db"
"""Relative to the sweep folder, whose own name may hold characters that a database URI cannot."""
GUARDS = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
"""Without these in its environment, MLflow contacts its makers."""
VIEW = "trials"
"""The key of the saved view of the runs table that `semnmt ui` opens."""
LINK = "mlflow-server.txt"
"""In the folder of a sweep that is tracked on a server: where its runs are."""
BEHIND = 3
"""The exit code of a mirror that has itself said why it is behind."""


def link(server: str, experiment: str) -> str:
    """The page of a sweep's trials."""
    return f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"


def artifact_root(folder: Path) -> str:
    return (folder / "mlartifacts").as_uri()


def create(folder: Path) -> None:
    """Create the store if it is missing, from within `folder`. Killed half-way, MLflow could never open it again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if not (folder / "mlflow.db").exists():
        for remains in folder.glob(".mlflow.partial*"):
            remains.unlink()
        SqlAlchemyStore("sqlite:///.mlflow.partial", artifact_root(folder)).engine.dispose()
        (folder / ".mlflow.partial").replace(folder / "mlflow.db")


def relocate(folder: Path) -> None:
    """Point the store at its artifacts if the folder has moved. MLflow keeps absolute paths, and cannot change them."""
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as db, db:
        new = artifact_root(folder)
        query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE 'file:%/mlartifacts'"
        for old in {row[0] for row in db.execute(query)} - {new}:
            db.execute("UPDATE experiments SET artifact_location = ? WHERE artifact_location = ?", (new, old))
            db.execute("UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?)", (old, new))
            db.execute("UPDATE logged_models SET artifact_location = replace(artifact_location, ?, ?)", (old, new))


def experiment_of(folder: Path, sweep: str) -> str | None:
    """The id of the experiment that holds a sweep's runs, found without the seconds that importing MLflow takes."""
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as db:
        query = "SELECT experiment_id FROM experiment_tags WHERE key = 'semnmt.sweep' AND value = ?"
        row = db.execute(query, (sweep,)).fetchone()
    return str(row[0]) if row else None
