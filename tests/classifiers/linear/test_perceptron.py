import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prpy import *


@pytest.mark.parametrize("passes", [1, 7, 200])
def test_the_batch_rule_keeps_the_best_weights_of_a_plain_loop(passes):
    A, w = gendats([400, 300], 3, seed=1), np.array([0.1, 0.2, -0.3, 0.4])
    W = A * perlc(passes, 0.05, init=w)
    Z, y = np.column_stack([np.ones(700), +(A * (A * scalem("variance")))]), 1 - 2 * A.nlab
    met = [w]
    for _ in range(passes):
        met.append(met[-1] + 0.05 * (y * (y * (Z @ met[-1]) <= 0)) @ Z)
    best = min(met, key=lambda w: np.sum(y * (Z @ w) <= 0))
    assert_array_equal(A * W * labeld, np.where(Z @ best > 0, 1, 2))


@pytest.mark.parametrize("mode", ["batch", "seq"])
def test_separable_classes_end_without_errors_and_confidences_sum_to_one(mode):
    A = wine()
    D = A * (A * perlc(mode=mode, seed=1))
    assert D * testc == 0
    assert_allclose((+D).sum(axis=1), 1)


def test_first_weights_must_fit_the_features():
    with pytest.raises(ValueError, match="5 first weights"):
        iris() * perlc(init=[1, 2])
