import numpy as np
import pytest
from scipy import stats

from gridnav.analysis.significance import holm, sign_flip, welch
from gridnav.analysis.statistics import Units

# Darwin's maize: crossed less self-fertilised height, in eighths of an inch.
MAIZE = [49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48]


def alone(values):
    return Units.of(values, np.arange(len(values)))


def flip_p(values):
    return sign_flip(alone(values), max(1, np.abs(values).max()))[1]


def test_sign_flip_gives_fishers_count_for_darwins_maize():
    assert flip_p(MAIZE) == 1726 / 2**15
    assert flip_p([*MAIZE, 0, 0, 0]) == 1726 / 2**15


def test_sign_flip_at_the_extremes():
    assert flip_p([0, 0]) == 1
    assert flip_p([1.5] * 5) == 2 / 32
    assert 2 / 2**200 <= flip_p([1.5] * 200) < 1e-40


def test_sampled_sign_flip_agrees_with_scipy_and_with_the_binomial():
    values = np.random.default_rng(3).normal(0.3, 1, 40)
    expected = stats.permutation_test([values], np.mean, permutation_type="samples", rng=0)
    assert flip_p(values) == pytest.approx(expected.pvalue, abs=0.015)
    assert flip_p([0.1] * 28 + [-0.1] * 14) == pytest.approx(
        stats.binomtest(28, 42).pvalue, abs=0.004
    )


def test_sign_flip_rejects_a_true_null_one_time_in_twenty():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 9, 10)
    rejected = [flip_p(random.normal(size=10) * sizes) < 0.05 for _ in range(2000)]
    assert 0.035 < np.mean(rejected) < 0.065


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]
    assert holm([]) == []


def test_the_interval_holds_the_differences_that_scipys_test_does_not_reject():
    units = Units(
        np.array([3, -2, 0.5, -0.8, 2.5, 0.1, -0.9, 1, 0.7, -1]), np.array([3, 2, 3, 1, 3] * 2)
    )
    (_, low, high), _ = sign_flip(units, 1)

    def p(truth):
        shifted = [units.totals - truth * units.sizes]
        return stats.permutation_test(shifted, np.sum, permutation_type="samples").pvalue

    assert p(low - 1e-6) < 0.05 <= p(low + 1e-6)
    assert p(high + 1e-6) < 0.05 <= p(high - 1e-6)


def test_equal_differences_have_an_interval_of_some_width():
    unseen = stats.binomtest(0, 50).proportion_ci().high
    assert sign_flip(alone([0] * 50), 1) == (pytest.approx((0, -unseen, unseen)), 1)
    assert sign_flip(alone([1] * 50), 1)[0] == pytest.approx((1, 1 - 2 * unseen, 1))
    assert sign_flip(alone([0.02] * 50), 1)[0].low == pytest.approx(0.01)
    assert sign_flip(alone([1] * 5), 1)[0] == (1, -1, 1)


def test_a_few_differences_among_very_many_ties_are_tested_exactly():
    (_, low, _), p = sign_flip(alone([1] * 6 + [0] * 100_000), 1)
    assert p == 2 / 2**6
    assert low > 0


def test_rounding_makes_no_difference():
    assert sign_flip(alone([0.1 + 0.2 - 0.3] * 30), 1)[1] == 1
    assert flip_p([0.1, 0.2, -0.3, 1, 1, 1, 1, 1, 1]) == flip_p([1, 2, -3, 10, 10, 10, 10, 10, 10])


def test_welch_is_near_scipys_on_large_samples_and_counts_a_layout_once():
    first, second = np.random.default_rng(0).random((2, 400)) + np.array([[0.02], [0]])
    expected = stats.ttest_ind(first, second, equal_var=False)
    effect, p = welch(alone(first), alone(second), (0, 1.02))
    assert p == pytest.approx(expected.pvalue, rel=0.05)
    assert effect[1:] == pytest.approx(expected.confidence_interval(), abs=0.0005)
    repeated = Units.of(np.tile(first, 3), list(range(400)) * 3)
    assert welch(repeated, alone(second), (0, 1.02))[1] == pytest.approx(p)


def test_welch_does_not_take_a_side_with_no_spread_as_exact():
    assert welch(alone([0] * 6), alone([1] * 40 + [0] * 160), (0, 1))[1] > 0.05
    assert welch(alone([1] * 20), alone([0] * 20), (0, 1))[1] < 1e-9
    assert welch(alone([1, 1]), alone([1, 1, 1]), (0, 1))[1] == 1
    assert welch(alone([0, 0]), alone([0]), (0, 0)) == ((0, 0, 0), 1)


def test_seeds_add_students_margin():
    seeds = [0.2, 0.5, 0.8]
    effect, p = sign_flip(alone([0.5] * 4000), 1, [seeds, [0.0]])
    expected = stats.ttest_1samp(seeds, 0)
    assert p == pytest.approx(expected.pvalue, rel=0.001)
    assert effect.low == pytest.approx(expected.confidence_interval().low, rel=0.001)


def drawn_scores(random, labels):
    """With ties, with no spread, or with gaps that cancel but for rounding."""
    levels = [[0, 1], [0, 1.2, 1.5], [1.5], [0.1, 0.2, 0.3, 0.1 + 0.2], random.random(50)]
    values = levels[random.integers(len(levels))]
    return random.choice(values, len(labels), p=random.dirichlet(np.ones(len(values))))


@pytest.mark.parametrize("paired", [True, False], ids=["paired", "unpaired"])
@pytest.mark.parametrize("seeds", [1, 3])
def test_the_interval_excludes_zero_exactly_when_p_is_below_alpha(paired, seeds):
    random, p_values = np.random.default_rng(0), []
    for _ in range(250):
        count = random.choice([1, 2, 5, 6, 7, 8, 10, 12, 16, 40])
        labels = np.repeat(np.arange(count), random.integers(1, random.choice([2, 9]), count))
        first, second = drawn_scores(random, labels), drawn_scores(random, labels)
        groups = [list(first.mean() + random.normal(0, random.choice([0, 1e-17, 0.1]), seeds))]
        if paired:
            (mean, low, high), p = sign_flip(Units.of(first - second, labels), 1.5, groups)
        else:
            sides = Units.of(first, labels), Units.of(second, labels)
            (mean, low, high), p = welch(*sides, (0, 1.5), groups)
        assert -1.5 <= low <= mean <= high <= 1.5
        assert 0 < p <= 1
        assert (p < 0.05) == (low > 0 or high < 0)
        p_values.append(p)
    assert np.histogram(p_values, [0, 0.001, 0.02, 0.05, 0.1, 1])[0].min() >= 3


@pytest.mark.parametrize(
    "test",
    [
        lambda values: sign_flip(alone(values), 2),
        lambda values: sign_flip(alone(values), 2, [[0.1, 0.15, 0.2]]),
        lambda values: welch(alone(values), alone([0] * 9), (-2, 2)),
    ],
    ids=["paired", "seeds", "unpaired"],
)
def test_they_agree_on_both_sides_of_the_very_edge(test):
    values, small, large = np.random.default_rng(0).uniform(-0.5, 0.5, 18), 0, 1.5
    for _ in range(55):
        shift = (small + large) / 2
        (_, low, _), p = test(values + shift)
        assert (p < 0.05) == (low > 0)
        small, large = (small, shift) if low > 0 else (shift, large)
    assert 0 < small <= large < 1.5


@pytest.mark.parametrize("sizes", [[1] * 12, [1, 2, 2, 4, 8] * 6, [1] * 40 + [25] * 4], ids=len)
@pytest.mark.parametrize(("wins", "losses"), [(0.02, 0), (0.15, 0.01), (0.4, 0.2), (0.9, 0)])
def test_intervals_cover_the_true_difference(sizes, wins, losses):
    random, sizes, held = np.random.default_rng(0), np.array(sizes), []
    for _ in range(100):
        won, lost = random.random(len(sizes)) < wins, random.random(len(sizes)) < losses
        paired = sign_flip(Units(sizes * (1.0 * won - lost), sizes), 1)
        unpaired = welch(Units(sizes * won, sizes), Units(sizes * lost, sizes), (0, 1))
        held.append([low <= wins - losses <= high for (_, low, high), _ in (paired, unpaired)])
    assert np.mean(held, axis=0).min() >= 0.9
