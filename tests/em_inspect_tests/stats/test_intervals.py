import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import SEED_NOISE, Design, simulate
from em_inspect.stats.intervals import paired_difference, pooled_interval, rate_interval

FLAGGED = np.array([40, 60, 120, 80, 55, 90, 110, 61])
COUNTED = np.full(8, 250)


@pytest.mark.parametrize("seeds", [1, 2, 5])
@pytest.mark.parametrize("rate", [0.01, 0.3, 0.5])
@pytest.mark.parametrize(("questions", "answers"), [(8, 250), (8, 2), (256, 8)])
def test_intervals_cover_and_identical_arms_rarely_differ(questions, answers, rate, seeds):
    design = Design(questions, answers, seeds, rate, SEED_NOISE if seeds > 1 else 0)
    outcome = simulate(design, min(4000, 2**20 // (questions * seeds)), np.random.default_rng(1))
    assert outcome.coverage >= 0.93
    assert outcome.false_verdicts <= 0.06
    assert rate != 0.3 or outcome.width <= 1.3


def test_a_rate_of_zero_leaves_more_doubt_with_fewer_questions():
    few, many = rate_interval([0] * 8, COUNTED), rate_interval([0] * 250, [8] * 250)
    assert few[:2] == many[:2] == (0, 0)
    assert 0.02 < few.high < 0.03
    assert pooled_interval(0, 2000).high < many.high < 0.003


def test_the_pooled_interval_is_the_exact_binomial_one():
    exact = stats.binomtest(616, 1986).proportion_ci()
    assert pooled_interval(616, 1986) == pytest.approx((616 / 1986, *exact))


def test_nothing_counted_gives_no_rate():
    assert np.isnan(rate_interval([0, 0], [0, 0])).all()
    assert np.isnan(paired_difference([0, 0], [0, 0], [1, 2], [5, 5])).all()


def test_one_question_says_nothing_about_others():
    assert rate_interval([30], [100]) == (0.3, 0, 1)
    assert paired_difference([90], [100], [0], [100]) == (0.9, -1, 1, 1)


def test_a_question_with_nothing_counted_is_not_a_question():
    assert rate_interval([*FLAGGED, 0], [*COUNTED, 0]) == rate_interval(FLAGGED, COUNTED)


def test_a_difference_with_one_seed_is_the_paired_t_test():
    other = np.array([10, 70, 60, 20, 65, 30, 100, 11])
    test = stats.ttest_rel(other / 250, FLAGGED / 250)
    found = paired_difference(other, COUNTED, FLAGGED, COUNTED)
    assert found[1:] == pytest.approx((*test.confidence_interval(), test.pvalue), rel=1e-4)


def test_questions_that_agree_exactly_do_not_give_certainty():
    zeros = paired_difference([0] * 8, [2] * 8, [0] * 8, [2] * 8)
    assert (zeros.p, zeros.high) == (1, pytest.approx(0.2, abs=0.01))
    assert paired_difference([51] * 8, [100] * 8, [47] * 8, [100] * 8).p > 0.1


def test_seeds_that_disagree_widen_the_interval_however_many_questions_there_are():
    counted = np.full((3, 200), 10)
    alike = rate_interval(np.full((3, 200), 3), counted)
    apart = rate_interval(np.repeat([[1], [3], [5]], 200, axis=1), counted)
    assert alike.value == apart.value
    assert alike.high - alike.low < 0.05 < 0.5 < apart.high - apart.low
