import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind_from_stats

from benchmarks.significance import World, significant_shares
from semnmt_core import corpus_bleu
from sweeps.verdict.bootstrap import paired_bootstrap
from sweeps.verdict.decision import decide
from sweeps.verdict.difference import Difference, Spread, estimate


def difference(delta, seed_deviation=0.3, test_error=0.3, level=30.0):
    sides = (Spread(mean, seed_deviation**2, 3) for mean in (level + delta, level))
    return Difference(*sides, test_error**2, 1000)


def decision(*args, **kwargs):
    return decide([difference(*args, **kwargs)], alpha=0.05, margin=0.5)[0]


def test_false_positives_stay_near_alpha_where_the_single_run_bootstraps_do_not():
    verdict, bootstrap = significant_shares(World(gain=0), resamples=100)
    assert verdict <= 0.06 and bootstrap > 0.08


def test_a_gain_of_one_is_usually_found():
    verdict, _ = significant_shares(World(gain=1), resamples=1)
    assert verdict >= 0.6


def test_the_simulation_has_the_deviations_it_claims_and_the_estimates_recover_them():
    random = np.random.default_rng(0)
    draws = [World().draw(random) for _ in range(600)]
    scores = corpus_bleu(np.array(draws).sum(3))
    assert scores.var(2, ddof=1).mean() == pytest.approx(0.3**2, rel=0.1)
    assert (scores[:, 0] - scores[:, 1]).mean(1).var() == pytest.approx(0.3**2 + 2 * 0.3**2 / 3, rel=0.15)
    assert np.mean([estimate(*draw).test_variance for draw in draws]) == pytest.approx(0.3**2, rel=0.05)


def test_without_test_set_error_it_is_welchs_test():
    found = Difference(Spread(31, 0.25, 3), Spread(30, 0.04, 5), 0, 100)
    assert found.p_value == pytest.approx(ttest_ind_from_stats(31, 0.5, 3, 30, 0.2, 5, equal_var=False).pvalue)


def test_holm_steps_down_and_counts_comparisons_not_yet_made():
    family = [difference(delta) for delta in (0.1, 2.0, 0.95)]
    last, first, second = (one.p_value for one in family)
    assert [one.p_value for one in decide(family, 0.05, 0.5)] == pytest.approx([last, 3 * first, 2 * second])
    assert decide(family[1:2], 0.05, 0.5, planned=3)[0].p_value == pytest.approx(3 * first)


@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(0.01, 0.5), st.floats(0, 0.5)), min_size=1, max_size=6))
def test_p_value_interval_and_outcome_agree(shapes):
    for found in decide([difference(*shape) for shape in shapes], 0.05, 0.5):
        low, high = found.interval
        assert found.significant == (found.p_value < 0.05) == (not low <= 0 <= high)
        assert (found.outcome == "equivalent") == (-0.5 <= low <= 0 <= high <= 0.5)


def test_each_outcome():
    assert [decision(delta).outcome for delta in (2, -2, 0.3)] == ["better", "worse", "inconclusive"]
    assert decision(0.05, 0.1, 0.1).outcome == "equivalent"


def test_seeds_needed_is_the_fewest_that_would_decide():
    needed = decision(1, seed_deviation=1).seeds_needed
    outcomes = [decide([difference(1, 1).with_seeds(n)], 0.05, 0.5)[0].outcome for n in (needed - 1, needed)]
    assert outcomes == ["inconclusive", "better"]


def test_no_number_of_seeds_makes_up_for_a_small_test_set():
    found = decision(0.4, test_error=1)
    assert (found.obstacle, found.seeds_needed) == ("test_set", None)
    assert decision(0.4, seed_deviation=10, test_error=0.1).obstacle == "seeds"


def test_without_variance_a_difference_is_certain_and_untrained_systems_are_not_equivalent():
    assert (decision(100, 0, 0, level=0).outcome, decision(100, 0, 0, level=0).p_value) == ("better", 0)
    assert (decision(0, 0, 0, level=100).outcome, decision(0, 0, 0, level=100).p_value) == ("equivalent", 1)
    assert (decision(0, 0, 0, level=0).outcome, decision(0, 0, 0, level=0).obstacle) == ("inconclusive", "untrained")


def test_with_identical_seeds_the_test_agrees_with_the_paired_bootstrap():
    arm, against = World(gain=0.5, sentences=400).draw(np.random.default_rng(3))[:, :1]
    found = estimate(arm.repeat(3, 0), against.repeat(3, 0))
    assert found.p_value == pytest.approx(paired_bootstrap(arm[0], against[0]).p_value, abs=0.03)
    assert paired_bootstrap(arm[0], arm[0]) == (0, 1)
