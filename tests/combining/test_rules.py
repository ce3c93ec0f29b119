"""Combining rules, on outputs small enough to work out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prpy import *

RULES = [maxc, minc, meanc, medianc, prodc, votec]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (maxc, [0.75, 0.9]),
        (minc, [0.1, 0.25]),
        (meanc, [1.45 / 3, 1.55 / 3]),
        (medianc, [0.6, 0.4]),
        (prodc, [0.045, 0.09]),
        (votec, [3 / 5, 2 / 5]),
        (wvotec([1, 1, 3]), [0.4, 0.6]),
    ],
)
def test_a_density_has_as_much_say_as_a_confidence(rule, expected):
    D = prdataset([[0.003, 0.001, 0.6, 0.4, 0.1, 0.9]], featlab=["a", "b"] * 3)
    assert_allclose(D * rule, [expected])


@pytest.mark.parametrize("rule", RULES)
def test_rules_are_right_where_every_density_underflows(rule):
    A = gendatgauss([30] * 3, np.eye(3) * 5, seed=1)
    W = A * ([ldc, nmc, nmsc] * rule)
    assert (np.eye(3) * 1e4 * W * labeld).tolist() == [1, 2, 3]


@pytest.mark.parametrize("rule", RULES)
def test_a_member_has_no_say_on_a_class_that_it_does_not_know(rule):
    A = gendatgauss([30] * 3, [[0], [10], [20]], seed=1)
    D = A * ([seldat(A, [1, 2]) * ldc, seldat(A, [2, 3]) * ldc, A * ldc] * rule)
    assert D.featlab.tolist() == [1, 2, 3] and np.isfinite(D).all()
    assert (seldat(D, 2) * labeld == 2).all()


@pytest.mark.parametrize("rule", [*RULES, wvotec, fisherc])
def test_a_parallel_stack_is_combined_like_the_outputs_of_its_views(rule):
    A = iris()
    outputs = concat([view * (view * ldc) for view in (A[:, :2], A[:, 2:])], axis=1)
    W = outputs * rule if isinstance(rule, Untrained) else rule
    assert_allclose(A * (A * (parallel([ldc, ldc], [2, 2]) * rule)), outputs * W, atol=1e-12)


def test_averagec_is_the_linear_classifier_of_the_mean_weights():
    A = gendatd(seed=1)
    members = [A[::2] * fisherc, A[1::2] * nmc]
    expected = np.mean([(+A - W.centre) @ W.weights + W.offset for W in members], axis=0)
    assert_allclose(A * (members * averagec) * invsigm, expected)
    with pytest.raises(ValueError, match="use meanc"):
        A * (A * ([ldc, qdc] * averagec))


def test_regressors_are_averaged():
    A = gendatsinc(50, seed=1)
    D = A * (A * [linearr, linearr(order=5)])
    assert_allclose(D * meanc, np.mean(+D, axis=1, keepdims=True))
    assert_array_equal(D * maxc, np.max(+D, axis=1, keepdims=True))
    with pytest.raises(ValueError, match="use meanc or medianc"):
        D * votec


def test_a_rule_on_plain_features_says_what_it_needs():
    with pytest.raises(ValueError, match="outputs of classifiers"):
        gendatb() * meanc
