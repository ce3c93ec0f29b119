import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LassoLars, LinearRegression, Ridge

from prpy import gendatr, gendatsinc, gpr, iris, lassor, linearr, pcam, pinvr, plsr, prdataset, proxm, ridger, svmr

REGRESSORS = [
    *(linearr, linearr(0.1), linearr(order=3), ridger, lassor, plsr, plsr(1)),
    *(pinvr, pinvr("r", 2), gpr, gpr(proxm("r", 2), 0), svmr, svmr(kind="r")),
]


def problem(m, k):
    rng = np.random.default_rng(m + k)
    X = rng.normal(size=(m, k)) + rng.normal(size=(m, 1)) + 2
    return X, X[:, :3].sum(axis=1) + rng.normal(size=m) + 5


def repeated():
    X, y = problem(60, 4)
    return np.column_stack([X, 2 * X[:, 0], np.full(60, 0.1)]), y


@pytest.fixture(params=["diabetes", "wide", "repeated", "long", "broad"], scope="module")
def data(request):
    makers = {
        "diabetes": lambda: load_diabetes(return_X_y=True, scaled=False),
        "wide": lambda: problem(20, 50),
        "repeated": repeated,
        "long": lambda: problem(30_000, 13),
        "broad": lambda: problem(300, 70),
    }
    return makers[request.param]()


def theta(estimator):
    return np.append(estimator.intercept_, estimator.coef_)


def predictions(U, X, y, X_test=None):
    return (+(prdataset(X if X_test is None else X_test) * (gendatr(X, y) * U))).ravel()


def test_linearr_is_the_shortest_least_squares_solution(data):
    assert_allclose((gendatr(*data) * linearr).theta, theta(LinearRegression().fit(*data)), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("lam", [1e-6, 3])
def test_ridger_equals_scikit_learn(data, lam):
    expected = theta(Ridge(lam, solver="svd").fit(*data))
    assert_allclose((gendatr(*data) * ridger(lam)).theta, expected, rtol=1e-6, atol=1e-7)


def test_linearr_penalises_its_intercept_too(data):
    X, y = data
    expected = Ridge(5, fit_intercept=False, solver="svd").fit(np.column_stack([np.ones(len(X)), X]), y).coef_
    assert_allclose((gendatr(X, y) * linearr(5)).theta, expected, rtol=1e-7, atol=1e-9)


def test_ridger_copes_with_repeated_objects_in_wide_data():
    X, y = problem(10, 30)
    X, y = np.vstack([X, X]), np.append(y, y + 1)
    assert_allclose(predictions(ridger(1e-9), X, y), np.tile(y[:10] + 0.5, 2), atol=1e-6)


@pytest.mark.parametrize("lam", [0.5, 200])
def test_lassor_lies_on_the_usual_lasso_path(data, lam):
    X, y = data
    W = gendatr(X, y) * lassor(lam)
    peer = LassoLars(lam * abs(W.weights).sum() / len(X)).fit(X, y)
    assert_allclose(W.theta, theta(peer), rtol=1e-5, atol=1e-6)
    assert ((W.theta[1:] == 0) == (peer.coef_ == 0)).all()


@pytest.mark.parametrize("n", [1, 3, 4])
def test_plsr_equals_scikit_learn(data, n):
    X, y = data
    assert_allclose(predictions(plsr(n), X, y), PLSRegression(n, scale=False).fit(X, y).predict(X), atol=1e-7)


def test_plsr_stops_at_the_rank():
    assert_allclose(predictions(plsr(5), *repeated()), predictions(linearr, *repeated()), atol=1e-8)
    with pytest.raises(ValueError, match="7 components in 6 features"):
        predictions(plsr(7), *repeated())


def test_polynomial_weights_are_in_the_units_of_the_data():
    A = gendatsinc(40, seed=1) + 3
    expected = np.polynomial.polynomial.polyfit(A.data[:, 0], A.targets, 4)
    assert_allclose((A * linearr(order=4)).theta, expected, rtol=1e-8)


def test_a_high_order_holds_far_from_the_origin():
    years = np.arange(2000.0, 2030)
    y = np.sin(years / 4)
    assert_allclose(predictions(linearr(order=12), years, y), np.polynomial.Chebyshev.fit(years, y, 12)(years), 0, 1e-9)


def test_powers_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        gendatr([1e80, -1e80, 0], [1, 2, 3]) * linearr(order=4)


@pytest.mark.parametrize("U", [linearr, linearr(order=2), ridger, lassor, plsr(2), pinvr, pinvr("r", 2), svmr], ids=str)
def test_offsets_change_nothing(U):
    X, y = problem(50, 4)
    assert_allclose(predictions(U, X + 1e9, y + 1e9) - 1e9, predictions(U, X, y), atol=5e-3 if U is svmr else 1e-4)


@pytest.mark.parametrize("U", [linearr, plsr, pinvr], ids=str)
def test_least_squares_ignores_units(U):
    X, y = problem(50, 3)
    assert_allclose(predictions(U, X * [1e-9, 1, 1e9], y), predictions(U, X, y), atol=1e-9)


@pytest.mark.parametrize("U", REGRESSORS, ids=str)
def test_degenerate_data_give_finite_predictions(U):
    X, y = problem(12, 2)
    for objects, targets in repeated(), (X[:1], y[:1]), (np.ones((5, 2)), y[:5]), (X[[0, 0, 1, 1]], y[:4]), (X, 0 * y):
        assert np.isfinite(predictions(U, objects, targets)).all()


@pytest.mark.parametrize("U", [linearr, linearr(order=2), ridger, lassor, plsr(1), pinvr("r", 1), svmr], ids=str)
def test_a_constant_target_is_predicted(U):
    X, _ = problem(30, 3)
    assert_allclose(predictions(U, X, np.full(30, 0.1), X + 1), 0.1, atol=1e-12)


def test_a_regressor_follows_pcam_in_a_chain():
    X, y = problem(50, 4)
    scores = +(prdataset(X) * pcam(X, 2))
    assert_allclose(predictions(pcam(2) * linearr, X, y), LinearRegression().fit(scores, y).predict(scores))


def test_labels_serve_as_targets_if_they_are_numbers_or_two():
    assert_allclose((prdataset([0, 1, 2], [10, 20, 30]) * linearr).theta, [10, 10])
    assert_allclose((prdataset([0, 2], ["no", "yes"]) * linearr).theta, [0, 0.5], atol=1e-12)
    with pytest.raises(ValueError, match="gendatr"):
        iris() * linearr
