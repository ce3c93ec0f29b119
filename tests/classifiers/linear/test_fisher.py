"""Fisher's classifier against plain least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

from prpy import *

quiet = pytest.mark.filterwarnings("ignore::prpy.PRWarning")


@pytest.mark.parametrize("shape", [(300, 5), (20, 50), (600, 220)])
@pytest.mark.parametrize("repeat", [False, True])
def test_fisherc_is_minimum_norm_least_squares(shape, repeat):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape) * rng.uniform(0.1, 10, shape[1]), np.arange(shape[0]) % 3 > 0
    X = np.column_stack([X, 2 * X[:, 0], np.full(len(X), 0.1)]) if repeat else X
    found = (prdataset(X, y) * fisherc).weights[:, 1]
    expected = LinearRegression().fit(X, y).coef_
    assert_allclose(found / np.linalg.norm(found), expected / np.linalg.norm(expected), atol=1e-9)


def test_with_many_classes_fisherc_decides_as_plain_least_squares():
    A = gendatgauss([30] * 40, np.random.default_rng(0).normal(size=(40, 8)), seed=1)
    fitted = LinearRegression().fit(+A, np.eye(40)[A.nlab]).predict(+A)
    assert_array_equal(A * (A * fisherc) * labeld, A.lablist[fitted.argmax(axis=1)])


def test_fisherc_keeps_a_small_feature_beside_a_repeated_large_one():
    A = gendatd([100, 100], seed=1)
    B = A[:, [0, 1, 1]] * [1e-9, 1e9, 1e9]
    assert_array_equal(B * (B * fisherc) * labeld, A * (A * fisherc) * labeld)
