import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score

from prpy import gendatlin, gendatr, gendats, gendatsinc, ldc, linearr, rsquared, testc, testr

A, B = gendatsinc(40, seed=1), gendatsinc(40, seed=2)


@pytest.mark.parametrize(
    ("measure", "peer"), [(testr, mean_squared_error), (testr("mad"), mean_absolute_error), (rsquared, r2_score)]
)
def test_measures_equal_scikit_learn_for_each_member_of_a_stack(measure, peer):
    members = [linearr, linearr(order=8)]
    expected = [peer(B.targets, +(B * (A * U))) for U in members]
    assert list(B * (A * members) * measure) == pytest.approx(expected)
    assert measure(B, A * linearr) == pytest.approx(expected[0])


@pytest.mark.parametrize(("measure", "truth"), [(testr, 0.01), (rsquared, 1 - 0.01 / (0.01 + 1 / 12))])
def test_intervals_cover_the_truth_95_times_in_100(measure, truth):
    W = gendatlin(sigma=0, seed=0) * linearr
    low, high = np.transpose([measure(gendatlin(500, seed=seed), W).interval for seed in range(400)])
    assert 0.92 < np.mean((low < truth) & (truth < high)) < 0.98


def test_the_wrong_measure_names_the_right_one():
    C = gendats(seed=1)
    for measure in testr, rsquared:
        with pytest.raises(ValueError, match="Use testc"):
            C * (C * ldc) * measure
    with pytest.raises(ValueError, match="Use testr"):
        B * (A * linearr) * testc


@pytest.mark.parametrize(
    ("D", "cause"),
    [(lambda W: B, "these are features"), (lambda W: B[:0] * W, "no objects"), (lambda W: +B * W, "true targets")],
)
def test_what_cannot_be_scored_is_refused(D, cause):
    with pytest.raises(ValueError, match=cause):
        D(A * linearr) * testr


def test_a_constant_target_has_an_error_but_no_rsquared():
    flat = gendatr([1, 2, 3], [0.1] * 3)
    assert flat * (flat * linearr) * testr == 0
    with pytest.raises(ValueError, match="targets that vary"):
        flat * (flat * linearr) * rsquared
