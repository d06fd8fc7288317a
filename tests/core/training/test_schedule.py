import pytest

from semnmt_core.training.schedule import Schedule, position
from semnmt_core.training.settings import TrainSettings

PLAN = Schedule.planned(TrainSettings(warmup=0.1, decay=0.4))


def test_warm_up_flat_decay():
    assert [PLAN.factor(at) for at in (0.05, 0.1, 0.6, 0.8, 1)] == pytest.approx([0.5, 1, 1, 0.5, 0])


def test_noam_falls_with_the_inverse_square_root():
    assert Schedule.planned(TrainSettings(schedule="noam", warmup=0.1, decay=0)).factor(0.4) == pytest.approx(0.5)


def test_early_stopping_starts_the_decay_once():
    early = PLAN.decaying_from(0.4)
    assert [early.factor(at) for at in (0.4, 0.45, 0.5)] == pytest.approx([1, 0.5, 0])
    assert early.decaying_from(0.45) == early
    assert PLAN.decaying_from(0.7) == PLAN


def test_the_nearer_budget_sets_the_position():
    settings = TrainSettings(max_updates=100, max_seconds=10)
    assert (position(settings, 50, 1), position(settings, 50, 8)) == (0.5, 0.8)
