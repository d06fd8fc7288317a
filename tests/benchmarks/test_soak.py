import random

import pytest

from benchmarks.soak import plan_kills, soak


@pytest.mark.parametrize("seed", range(5))
def test_the_kills_are_seeded_and_one_falls_in_confirmation(seed):
    plan = plan_kills(200, 3, 20, random.Random(seed))
    assert plan == plan_kills(200, 3, 20, random.Random(seed)) and len(plan) == 20
    assert {victim for _, victim, _ in plan} == {"driver", "worker", "start-up"} and (198, "driver", 0) in plan


def test_a_short_soak():
    figures = soak(trials=16, kills=3, seed=1)
    assert figures["kills"] == {"worker": 2, "driver": 1}
    assert figures["trials"] == figures["MLflow runs"] >= 16 and figures["jobs"]["interrupted"]


@pytest.mark.acceptance
def test_200_trials_with_20_kills():
    figures = soak()
    print(figures)
    assert figures["trials"] == figures["MLflow runs"] >= 200 and sum(figures["kills"].values()) == 20
