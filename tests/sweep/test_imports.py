"""Which package may know which."""

import ast
from pathlib import Path

import semnmt_core
from tests.sweep.sweeping import finish, launch

ROOT = Path(semnmt_core.__file__).parent.parent


def imports(folder):
    """Each file in `folder` with each dotted name that it imports."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(ROOT).as_posix(), prefix + alias.name) for alias in node.names)


def importers(folder, *packages):
    return {path for path, name in imports(folder) if name.split(".")[0] in packages}


def test_the_core_knows_nothing_of_sweeps():
    assert importers("semnmt_core", "torch")
    assert not importers("semnmt_core", "ray", "optuna", "mlflow", "sweeps")


def test_sweeps_use_only_the_public_names_of_the_core():
    used = {name for _, name in imports("sweeps") if name.startswith("semnmt_core.")}
    assert used and used <= {f"semnmt_core.{name}" for name in dir(semnmt_core)}


def test_only_the_executor_knows_ray_and_only_tracking_knows_mlflow():
    assert {path.split("/")[1] for path in importers("sweeps", "ray")} == {"executor"}
    assert {path.split("/")[1] for path in importers("sweeps", "mlflow")} == {"tracking"}


def test_the_private_name_that_keeps_ray_from_calling_out_exists():
    code = "import inspect, ray; print(inspect.getsource(ray._private.node.Node.start_head_processes))"
    assert "self.start_api_server(" in finish(launch(program=("-c", code)))
