import numpy as np
import pytest
from scipy import stats

from gridnav.analysis.statistics import Estimate, Units, across_seeds, bootstrap, wilson


def alone(values):
    return Units.of(values, np.arange(len(values)))


@pytest.mark.parametrize(("wins", "count"), [(0, 5), (5, 5), (1, 29), (81, 263), (499, 500)])
def test_wilson_is_scipys_when_each_episode_is_a_unit(wins, count):
    expected = stats.binomtest(wins, count).proportion_ci(method="wilson")
    found = wilson(alone([1] * wins + [0] * (count - wins)))
    assert found == pytest.approx((wins / count, *expected))


def test_repeating_a_layout_adds_no_certainty():
    outcomes = [1] * 7 + [0] * 3
    repeated = Units.of(outcomes * 5, list(range(10)) * 5)
    assert wilson(repeated) == pytest.approx(wilson(alone(outcomes)))
    assert bootstrap(repeated, (0, 1)) == pytest.approx(bootstrap(alone(outcomes), (0, 1)))


def test_the_mean_is_over_episodes():
    units = Units.of([1, 1, 1, 0], ["a", "a", "a", "b"])
    assert wilson(units).mean == bootstrap(units, (0, 1)).mean == 0.75


def test_bootstrap_is_near_scipys_on_a_large_sample_and_ignores_order():
    values = np.random.default_rng(1).beta(2, 5, 400)
    expected = stats.bootstrap([values], np.mean, rng=0).confidence_interval
    found = bootstrap(alone(values), (0, 1))
    assert found[1:] == pytest.approx(expected, abs=0.002)
    assert bootstrap(alone(values[::-1]), (0, 1)) == found


def test_bootstrap_of_five_failures_is_jeffreys_interval():
    found = bootstrap(alone([0] * 5), (0, 1.5))
    assert found == pytest.approx((0, 0, 1.5 * stats.beta.ppf(0.975, 0.5, 5.5)), abs=0.03)


LAYOUT_SIZES = {
    "five": [1] * 5,
    "even": [3] * 30,
    "uneven": [1, 2, 2, 4, 8] * 6,
    "a few large": [1] * 40 + [25] * 4,
}


@pytest.mark.parametrize("sizes", LAYOUT_SIZES.values(), ids=LAYOUT_SIZES)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
@pytest.mark.parametrize("alike", [0.3, 1.0], ids=["loosely alike", "wholly alike"])
def test_intervals_cover_the_truth(sizes, share, alike):
    random, labels = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)

    def successes():
        of_layout = (random.random(len(sizes)) < share)[labels]
        own = random.random(len(labels)) < share
        return np.where(random.random(len(labels)) < alike, of_layout, own)

    def coverage(intervals, truth):
        return np.mean([low <= truth <= high for _, low, high in intervals])

    shares = [wilson(Units.of(successes(), labels)) for _ in range(600)]
    scores = [successes() * random.choice([1.2, 1.5], len(labels)) for _ in range(120)]
    scores = [bootstrap(Units.of(values, labels), (0, 1.5)) for values in scores]
    assert coverage(shares, share) >= 0.91
    assert coverage(scores, 1.35 * share) >= 0.9


def test_treating_episodes_as_independent_would_fail_that_check():
    random, sizes = np.random.default_rng(0), LAYOUT_SIZES["a few large"]
    draws = [np.repeat(random.random(len(sizes)) < 0.5, sizes) for _ in range(300)]
    assert np.mean([low <= 0.5 <= high for _, low, high in map(wilson, map(alone, draws))]) < 0.6


def test_seeds_widen_an_interval_by_students_margin():
    seeds = [0.4, 0.5, 0.6]
    expected = stats.ttest_1samp(seeds, 0).confidence_interval()
    assert across_seeds(Estimate(0.5, 0.5, 0.5), seeds, (0, 1))[1:] == pytest.approx(expected)
    assert across_seeds(Estimate(0.5, 0.4, 0.7), [0.5] * 3, (0, 1)) == pytest.approx(
        (0.5, 0.4, 0.7)
    )
