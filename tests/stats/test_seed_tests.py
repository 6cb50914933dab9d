import numpy as np
import pytest
from scipy import stats

from qhead.stats.seed_tests import bonferroni, brown_forsythe, summarise, welch

pytestmark = pytest.mark.filterwarnings("error")


def ten_scores(mean, sd):
    return mean + sd * stats.zscore(np.arange(10), ddof=1)


def test_the_papers_own_figures_are_reproduced():
    t, df, p, d = welch(ten_scores(75.53, 0.75), ten_scores(74.54, 0.89))
    assert (round(t, 2), round(df, 1), round(p, 3), round(d, 2)) == (2.69, 17.5, 0.015, 1.20)
    t, df, p, d = welch(ten_scores(69.88, 0.66), ten_scores(66.84, 1.73))
    assert (round(t, 2), round(df, 1), round(d, 2)) == (5.19, 11.6, 2.32)
    summary = summarise(ten_scores(75.53, 0.75), alpha=0.05)
    assert (summary.normal_low, summary.normal_high) == pytest.approx((75.07, 75.99), abs=0.005)


def test_unequal_samples_match_scipy():
    random = np.random.default_rng(0)
    first, second = random.normal(0, 1, 4), random.normal(1, 3, 9)
    expected = stats.ttest_ind(first, second, equal_var=False)
    assert welch(first, second)[:3] == pytest.approx(
        (expected.statistic, expected.df, expected.pvalue)
    )
    pooled_t = stats.ttest_ind(first, second).statistic
    assert welch(first, second).cohens_d == pytest.approx(pooled_t * np.sqrt(1 / 4 + 1 / 9))

    distances = [np.abs(scores - np.median(scores)) for scores in (first, second)]
    assert brown_forsythe(first, second) == pytest.approx(stats.f_oneway(*distances).pvalue)
    summary = summarise(second, alpha=0.1)
    bounds = stats.ttest_1samp(second, 0).confidence_interval(0.9)
    assert (summary.low, summary.high) == pytest.approx(tuple(bounds))


def test_too_few_or_identical_seeds_give_nothing():
    same, varied = np.array([0.3, 0.1 + 0.2, 0.3]), np.array([0.1, 0.2, 0.4])
    assert np.isnan(welch(same, same + 0.1)).all()
    assert np.isnan(welch(varied, varied[:1])).all()
    assert np.isnan([brown_forsythe(same, same), brown_forsythe(varied, varied[:2])]).all()
    assert np.isnan(summarise(varied[:1], 0.05)[1:]).all()
    assert np.isnan([summarise(scores, 0.05).shapiro_p for scores in (same, varied[:2])]).all()


def test_bonferroni_counts_the_tests_really_made():
    np.testing.assert_allclose(bonferroni([0.01, np.nan, 0.6]), [0.02, np.nan, 1])
