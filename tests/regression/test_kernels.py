import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import median_abs_deviation
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.svm import SVR

from prpy import gendatr, gpr, ldc, pinvr, proxm, ridger, svmr, wine

rng = np.random.default_rng(0)
X, X_TEST = rng.normal(1, 1, size=(60, 3)), rng.normal(1, 1, size=(5000, 3))
Y = np.sin(X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=60)
A = gendatr(X, Y)


def predictions(U, y=Y):
    return (+(X_TEST * (gendatr(X, y) * U))).ravel()


@pytest.mark.parametrize(
    ("kernel", "theirs"),
    [
        (proxm("r", 2), RBF(2**0.5)),
        (proxm("r", 2, [1, 2, 4]), RBF(2**0.5 / np.array([1, 2, 4]))),
        (proxm("p", 1), DotProduct(2**0.5)),
        (proxm("h", 1), DotProduct(1)),
        (proxm("p", 2), DotProduct(2**0.5) ** 2),
    ],
)
def test_gpr_equals_scikit_learn(kernel, theirs):
    expected = GaussianProcessRegressor(theirs, alpha=0.09, optimizer=None).fit(X, Y).predict(X_TEST)
    assert_allclose(predictions(gpr(kernel, 0.3, level=0)), expected, atol=1e-8)
    assert_allclose(predictions(gpr(kernel, 0.3, level=5), Y + 5), expected + 5, atol=1e-8)
    any_level = GaussianProcessRegressor(theirs + 1e6, alpha=0.09, optimizer=None)
    assert_allclose(predictions(gpr(kernel, 0.3)), any_level.fit(X, Y).predict(X_TEST), atol=1e-4)


@pytest.mark.parametrize("U", [svmr, svmr(kind="r", par=3), gpr, gpr("r", 3), gpr("r", 3, 0.1)], ids=repr)
@pytest.mark.parametrize(("factor", "shift"), [(0.01, 0), (1e4, 0), (1, 1e4)])
def test_predictions_follow_the_scale_and_level_of_the_targets(U, factor, shift):
    assert_allclose((predictions(U, Y * factor + shift) - shift) / factor, predictions(U), atol=0.01)


def test_the_defaults_of_svmr_come_from_the_spread_of_the_targets():
    peer = SVR(kernel="linear", C=100 * Y.std() / 60, epsilon=0.15 * median_abs_deviation(Y), tol=1e-6)
    assert_allclose(predictions(svmr), peer.fit(X, Y).predict(X_TEST), atol=0.02)


def test_gpr_follows_its_formula_for_a_kernel_that_is_no_covariance():
    expected = cdist(X_TEST, X) @ np.linalg.solve(cdist(X, X) + np.eye(60), Y)
    assert_allclose(predictions(gpr(proxm("d", 1), level=0)), expected, atol=1e-8)


@pytest.mark.parametrize("degree", [1, 2])
def test_pinvr_follows_its_formula(degree):
    def design(rows):
        return np.column_stack([((rows - X.mean(0)) @ (X - X.mean(0)).T + 1) ** degree, np.ones(len(rows))])

    expected = design(X_TEST) @ np.linalg.pinv(design(X), 1e-12) @ (Y - Y.mean()) + Y.mean()
    assert_allclose(predictions(pinvr("p", degree)), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("kind", "par", "kernel"),
    [
        ("p", 1, lambda a, b: a @ b.T + 1),
        ("polynomial", 2, lambda a, b: (a @ b.T + 1) ** 2),
        ("r", 2, lambda a, b: np.exp(-cdist(a, b, "sqeuclidean") / 4)),
        ("d", 1, lambda a, b: -cdist(a, b)),
        ("e", 2, lambda a, b: np.exp(-cdist(a, b) / 2)),
    ],
)
def test_svmr_solves_the_problem_of_libsvm(kind, par, kernel):
    expected = SVR(kernel=kernel, C=1 / 0.6, epsilon=0.1, tol=1e-6).fit(X, Y).predict(X_TEST)
    assert_allclose(predictions(svmr(0.01, kind, par, 0.1)), expected, atol=0.02)


def test_svmr_is_flat_if_its_tube_holds_all_targets():
    assert_allclose(predictions(svmr(kind="r", eps=100)), (Y.min() + Y.max()) / 2)


@pytest.mark.filterwarnings("error")
def test_svmr_converges_on_features_in_unlike_units():
    data = +wine()
    B = gendatr(data[:, 1:], data[:, 0])

    def objective(W):
        return 0.01 * (W.weights**2).sum() / 2 + np.maximum(abs((+(B * W)).ravel() - B.targets) - 0.2, 0).mean()

    assert objective(B * svmr(0.01, eps=0.2)) < min(objective(B * ridger(lam)) for lam in (0.1, 1, 3, 10))


def test_svmr_fits_tiny_targets():
    W = gendatr(X, 1e-5 * X[:, 0]) * svmr(eps=0)
    assert_allclose(W.theta, [0, 1e-5, 0, 0], atol=1e-7)


def test_wrong_kernels_are_refused():
    with pytest.raises(ValueError, match="must be an untrained proxm"):
        gpr(ldc)
    for U in pinvr("p", 9), gpr(proxm("p", 9)), svmr(kind="p", par=9):
        with pytest.raises(ValueError, match="overflow"):
            A * 1e30 * U


def test_a_kernel_matrix_that_cannot_fit_is_refused():
    large = gendatr(np.arange(300_000), np.arange(300_000))
    with pytest.raises(MemoryError, match="300,000 objects"):
        large * gpr(proxm("r", 1))
    assert_allclose((large * gpr).theta, [0, 1], atol=1e-4)
