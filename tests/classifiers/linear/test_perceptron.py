import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prpy import *


@pytest.mark.parametrize("passes", [1, 7, 200])
@pytest.mark.parametrize(("prior", "weights"), [(None, [1, 1]), ([0.25, 0.75], [7 / 16, 7 / 4])])
def test_the_batch_rule_keeps_the_best_weights_of_a_plain_loop(passes, prior, weights):
    A, w = gendats([400, 300], 3, seed=1), np.array([0.1, 0.2, -0.3, 0.4])
    A = prdataset(+A, A.labels, prior)
    W = A * perlc(passes, 0.05, init=w)
    Z, y = np.column_stack([np.ones(700), +(A * (A * scalem("variance")))]), 1 - 2 * A.nlab
    met, counts = [w], np.take(weights, A.nlab)
    for _ in range(passes):
        met.append(met[-1] + 0.05 * (counts * y * (y * (Z @ met[-1]) <= 0)) @ Z)
    best = min(met, key=lambda w: counts @ (y * (Z @ w) <= 0))
    assert_array_equal(A * W * labeld, np.where(Z @ best > 0, 1, 2))


@pytest.mark.parametrize("mode", ["batch", "seq"])
def test_separable_classes_end_without_errors_and_confidences_sum_to_one(mode):
    A = wine()
    D = A * (A * perlc(mode=mode, seed=1))
    assert D * testc == 0
    assert_allclose((+D).sum(axis=1), 1)


@pytest.mark.parametrize("prior", [[0, 0, 1], [0.5, 0, 0.5]])
def test_a_class_with_a_prior_of_0_is_never_chosen(prior):
    D = iris() * (setprior(iris(), prior) * perlc(seed=1))
    assert set((+D).argmax(axis=1)) == set(np.flatnonzero(prior))


@pytest.mark.parametrize("mode", ["batch", "seq"])
def test_the_order_of_the_rows_does_not_matter(mode):
    A, U = gendats(seed=1), perlc(mode=mode, seed=1)
    assert_allclose(A * (A[::-1] * U), A * (A * U), atol=1e-9)


def test_first_weights_must_fit_the_features():
    with pytest.raises(ValueError, match="5 first weights"):
        iris() * perlc(init=[1, 2])
