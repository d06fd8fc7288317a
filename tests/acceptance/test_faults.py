"""The faults that the quick sweep test and the soak do not cause."""

import json
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from sweeps.results import read_results
from tests.core.toys import write_graph_task
from tests.sweep.clusters import OWN_MOUNTS, need_mounts, wait_until
from tests.sweep.invariants import Watch, check_invariants, outcomes, stop_cleanly
from tests.sweep.sweeping import TINY, finish, launch, stop, write_spec

pytestmark = pytest.mark.acceptance

TWO_TRIALS = """
train.optimizer: adam
arms: {good: {train.lr: 3e-3}, poor: {train.lr: 1e-9}}
confirm: {seeds: 0}
resources: {workers: 1, gpus: 0}
"""


@pytest.fixture
def spec(tmp_path):
    write_graph_task(tmp_path / "corpus")
    return write_spec(tmp_path, TINY + TWO_TRIALS)


def freeze_while_writing(driver, out, checkpoint):
    """Stop the worker in the middle of a checkpoint, and return it."""
    found = []
    wait_until(lambda: found.extend(out.glob(f"checkpoints/.{checkpoint}.*.partial")) or found, driver)
    worker = psutil.Process(int(found[0].name.split(".")[2]))
    worker.suspend()
    return worker


def test_kills_in_the_middle_of_a_checkpoint_and_truncated_ones_cost_an_interval_each(spec, tmp_path):
    out = tmp_path / "out"
    # Its checkpoints take long enough to write for a signal to fall within.
    command = ["run", spec, "--out", out, "--set=model={width: 256, ffn: 12000}", "--set=data.max_rows=64"]
    with Watch(out) as watch:
        driver = launch(*command)
        freeze_while_writing(driver, out, "0001-8").kill()
        freeze_while_writing(driver, out, "0001-12")
        stop_cleanly(driver, driver.kill, -signal.SIGKILL)
        assert list(out.glob("checkpoints/.0001-12.*"))
        check_invariants(out, watch)

        driver = launch(*command)
        freeze_while_writing(driver, out, "0002-12")
        stop_cleanly(driver, driver.terminate, 130)
        check_invariants(out, watch)
        for trial in read_results(out).trials:
            os.truncate(out / trial.checkpoint, 1000)
        assert "the best trial, 1, is damaged" in finish(launch(*command))

    assert check_invariants(out, watch)["checkpoints"] == 1
    assert dict(watch.writes) == {1: [4, 8, 12, 12], 2: [4, 8, 8, 12]}
    assert [(t.state, len(t.evaluations)) for t in read_results(out).trials] == [("complete", 3)] * 2
    assert outcomes(out) == {"lost": 1, "interrupted": 2, "complete": 3}

    ui = launch("ui", out, "--port", 0)
    link = next(line for line in ui.stdout if line.startswith("http://127.0.0.1:"))
    server, experiment = link.split("/#")[0], link.split("/experiments/")[1].split("/")[0]
    try:
        with urlopen(f"{server}/api/2.0/mlflow/experiments/get?experiment_id={experiment}") as answer:
            assert json.load(answer)["experiment"]["name"] == "spec"
    finally:
        assert stop(ui, lambda: os.killpg(ui.pid, signal.SIGINT), 130)[1] == []


def test_a_sweep_that_fills_its_disk_ends_and_a_copy_of_it_goes_on(spec, tmp_path):
    need_mounts()
    (small := tmp_path / "small").mkdir()
    mount = [*OWN_MOUNTS, "sh", "-c", 'mount -t tmpfs -o size=16m none "$0" && exec "$@"', small]
    holder = launch(under=mount, program=("-c", "print(flush=True); import time; time.sleep(600)"))
    command = ["run", spec, "--set=train={max_updates: 150, validations: 6}", "--out"]
    try:
        holder.stdout.readline()
        inside = Path(f"/proc/{holder.pid}/root{small}")
        enter = ["nsenter", "--target", str(holder.pid), "--user", "--mount", "--preserve-credentials"]
        driver = launch(*command, small / "out", under=enter)
        wait_until(lambda: list(inside.glob("out/checkpoints/0002-*")), driver)

        def fill():
            while driver.poll() is None:
                with suppress(OSError), (inside / "filler").open("ab", buffering=0) as file:
                    file.write(bytes(1 << 20))

        output = stop_cleanly(driver, fill, 1)
        shutil.copytree(inside / "out", tmp_path / "rescued")
    finally:
        holder.kill()
        holder.communicate()
    assert "No space left" in output or "disk is full" in output
    before = read_results(tmp_path / "rescued").trials[1]
    with Watch(tmp_path / "rescued") as watch:
        finish(launch(*command, tmp_path / "rescued"))
    check_invariants(tmp_path / "rescued", watch)
    assert [trial.state for trial in read_results(tmp_path / "rescued").trials] == ["complete"] * 2
    assert watch.writes[2].count(before.updates) <= 1

    shutil.copytree(tmp_path / "rescued", tmp_path / "copy")
    finish(launch(*command, tmp_path / "copy"))
    assert check_invariants(tmp_path / "copy") == check_invariants(tmp_path / "rescued")
