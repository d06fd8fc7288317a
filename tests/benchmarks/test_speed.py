import sys

import psutil
import pytest

from benchmarks.speed.arithmetic import flops_a_token
from benchmarks.speed.bench import alternate
from benchmarks.speed.steps import ENDLESS, STRIDE, OurSteps, PeerSteps
from semnmt_core import SemnmtError, Settings

# Each line reports 100 tokens an update, and takes 20 ms of CPU.
PEER = """
import time
while True:
    end = time.process_time() + 0.02
    while time.process_time() < end: pass
    print(100, flush=True)
"""


def test_sides_take_turns_and_get_their_medians():
    readings = iter([1, 10, 9, 30, 2, 20])
    assert alternate({"a": readings.__next__, "b": readings.__next__}, 3) == {"a": 2, "b": 20}


def test_a_peer_is_timed_by_its_own_clock_and_does_not_outlive_its_turn():
    before = set(psutil.Process().children())
    with PeerSteps([sys.executable, "-c", PEER], float) as peer:
        (process,) = set(psutil.Process().children()) - before
        assert peer.rate(0.4) == pytest.approx(100 * STRIDE / 0.02, rel=0.3)
    assert not process.is_running()


def test_a_peer_that_fails_is_quoted():
    command = [sys.executable, "-c", "raise SystemExit('no such flag')"]
    with pytest.raises(SemnmtError, match="no such flag"), PeerSteps(command, lambda _: None):
        pass


@pytest.mark.parametrize("backbone", ["lstm", "transformer"])
def test_counted_flops_miss_no_weight(backbone):
    """A weight costs two FLOPs a token forwards and four backwards. Padding and attention add to that."""
    data = {"dir": "demo", "source": "en", "target": "vi"}
    settings = Settings.parse({"data": data}).replace(
        {**ENDLESS, "model.backbone": backbone, "train.batch_tokens": 256, "train.optimizer": "adam"}
    )
    assert 0.85 < flops_a_token(settings, 4) / (6 * OurSteps(settings).trainer.parameters) < 1.3
