"""Regressors that average nearby targets."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import load_diabetes
from sklearn.neighbors import KNeighborsRegressor

from prpy import *

X, y = load_diabetes(return_X_y=True)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("k", [1, 3, 221])
def test_knnr_is_scikit_learns_on_real_data(k, metric):
    expected = KNeighborsRegressor(k, metric=metric).fit(X[::2], y[::2]).predict(X[1::2])
    np.testing.assert_allclose((+(X[1::2] * (gendatr(X[::2], y[::2]) * knnr(k, metric))))[:, 0], expected)


@pytest.mark.parametrize("h", [1e-4, 0.05, 10])
def test_ksmoothr_weighs_the_targets_by_its_kernel(h):
    Y, targets = np.vstack([X, X + 0.01, X - 0.02]), np.r_[y, -y, 2 * y]
    queries = X[:200] * 1.1
    expected = softmax(cdist(queries, Y, "sqeuclidean") / -(h * h), axis=1) @ targets
    np.testing.assert_allclose((+(queries * (gendatr(Y, targets) * ksmoothr(h))))[:, 0], expected)


@pytest.mark.parametrize("h", [1e-200, 1])
def test_far_from_the_data_ksmoothr_gives_the_nearest_target(h):
    W = gendatr([0, 1, 2], [5, 6, 7]) * ksmoothr(h)
    assert (+(prdataset([-1e9, 1e9]) * W)).tolist() == [[5], [7]]


@pytest.mark.parametrize("U", [knnr, ksmoothr], ids=str)
def test_duplicate_objects_and_a_constant_target(U):
    A = gendatr([1, 1, 1, 2], [0.5] * 4)
    np.testing.assert_allclose(+(A * (A * U)), 0.5)


def test_more_neighbours_than_objects_is_a_clear_error():
    with pytest.raises(ValueError, match="knnr needs 3 neighbours, but the training set offers 2"):
        gendatr([0, 1], [0, 1]) * knnr


@pytest.mark.parametrize("U", [knnr, ksmoothr(0.5)], ids=str)
def test_the_leave_one_out_shortcut_equals_retraining(U):
    A = gendatr(np.random.default_rng(0).integers(4, size=(40, 2)), y[:40])
    retrained = [+(A[i] * (A[np.arange(40) != i] * U)) for i in range(40)]
    np.testing.assert_allclose(+U._traits["leave_one_out"](A, **U.options), np.vstack(retrained), rtol=1e-13)
