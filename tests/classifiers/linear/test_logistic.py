import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from prpy import *
from prpy.classifiers.linear import newton as solver

pytestmark = pytest.mark.filterwarnings("error::prpy.PRWarning")


def peer_confidences(A, penalty, y=None, **options):
    Z = +(A * (A * scalem("variance")))
    peer = LogisticRegression(C=1 / penalty if penalty else np.inf, solver="newton-cholesky", tol=1e-11, **options)
    return peer.fit(Z, A.nlab if y is None else y).predict_proba(Z)


def overlapping(m, k, shares, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), m, p=shares)
    return prdataset((rng.normal(size=(m, k)) + rng.normal(size=(len(shares), k))[y] / 2) @ rng.normal(size=(k, k)), y)


def test_theta_is_the_maximum_likelihood_solution_in_raw_units():
    A = breast()[:, :10]
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(+A, A.labels)
    W = A * loglc
    assert_allclose(W.theta, [*peer.intercept_, *peer.coef_[0]], rtol=1e-5)
    assert_allclose(A * linearc(W.theta, A.lablist), A * W, atol=1e-12)


@pytest.mark.parametrize("A", [breast(), digits()[digits().nlab < 2][:40]], ids=["tall", "wide"])
@pytest.mark.parametrize(("U", "penalty"), [(loglc, 1), (logmlc, 0.5), (loglc(0), 1e-3), (loglc(0.01), 0.01)], ids=repr)
def test_separable_classes_get_a_firm_penalty_unless_one_is_given(A, U, penalty):
    A = prdataset(+A, A.nlab)
    assert_allclose(A * (A * U), peer_confidences(A, penalty), atol=2e-3)


def test_one_separable_class_gives_all_of_logmlc_the_firm_penalty():
    assert_allclose(iris() * (iris() * logmlc), peer_confidences(iris(), 4 / 25), atol=2e-3)


@pytest.mark.parametrize(("others", "penalty"), [([0, 1], 4 / 25), ([-1, 1], 0)], ids=["at an end", "in between"])
def test_a_category_that_one_class_lacks_leaves_no_maximum(others, penalty):
    A = overlapping(300, 3, [0.3, 0.3, 0.4])
    A = A.with_data(np.column_stack([+A, 0.1 + np.resize(others, 300) * (A.nlab > 0)]))
    expected = [peer_confidences(A, own, A.nlab == j)[:, 1] for j, own in enumerate([penalty, 0, 0])]
    assert_allclose(A * (A * loglc), np.transpose(expected), atol=1e-4)
    assert_allclose(A * (A * logmlc), peer_confidences(A, penalty), atol=2e-3)


def test_each_class_is_trained_against_the_rest_and_only_a_separable_one_is_penalised():
    A = iris()
    expected = [peer_confidences(A, penalty, A.nlab == j)[:, 1] for j, penalty in enumerate([4 / 25, 0, 0])]
    W = A * loglc
    assert_allclose(A * W, np.transpose(expected), atol=1e-4)
    assert_allclose(A * W, expit(W.theta[:, 0] + +A @ W.theta[:, 1:].T), atol=1e-12)


@pytest.mark.parametrize("A", [iris(), wine(), seldat(digits()[:600], [1, 3, 8, 9])], ids=["iris", "wine", "digits"])
@pytest.mark.parametrize("penalty", [1e-3, 1])
def test_logmlc_is_multinomial_logistic_regression(A, penalty):
    W = A * logmlc(penalty)
    assert_allclose(A * W, peer_confidences(A, penalty), atol=2e-3)
    assert_allclose(A * W, softmax(W.theta[:, 0] + +A @ W.theta[:, 1:].T, axis=1), atol=1e-12)


@pytest.mark.parametrize(
    ("U", "shares"), [(loglc, [0.5, 0.5]), (loglc, [0.998, 0.002]), (logmlc, [0.7, 0.297, 0.003])], ids=repr
)
def test_starting_from_a_sample_ends_at_the_same_optimum(U, shares):
    A = overlapping(40_000, 5, shares)
    rare = np.zeros((len(A), 1))
    rare[[np.flatnonzero(A.nlab == j)[:3] for j in range(len(shares))], 0] = 1  # a feature that the sample misses
    A = A.with_data(np.hstack([+A, rare]))[np.argsort(A.nlab, kind="stable")]
    assert_allclose(A * (A * U), peer_confidences(A, 0), atol=5e-3)


def test_priors_shift_the_intercept_of_loglc_and_weigh_the_classes_of_logmlc():
    A = gendats([80, 20], seed=1)
    shift = (setprior(A, [0.5, 0.5]) * loglc).theta - (setprior(A, [0.8, 0.2]) * loglc).theta
    assert_allclose(shift, [np.log(4), 0, 0], atol=1e-12)
    assert_allclose(A * (A * logmlc), peer_confidences(A, 0, class_weight="balanced"), atol=1e-4)


@pytest.mark.parametrize("U", [loglc, logmlc])
def test_constant_and_repeated_features_and_units_change_nothing(U):
    A = overlapping(200, 3, [0.3, 0.3, 0.4])
    B = A.with_data(np.column_stack([+A * [1e-9, 1, 1e9] + [0, 1e9, 0], np.full(200, 0.1), +A[:, 0]]))
    assert_allclose(B * (B * U), A * (A * U), atol=2e-3)


@pytest.mark.parametrize("U", [loglc, logmlc])
def test_without_any_information_the_confidences_are_the_priors(U):
    A = prdataset(np.ones((4, 7)), list("aaab"))
    assert_allclose(A * (A * U), [[0.75, 0.25]] * 4, atol=1e-4)


def test_a_solver_that_stops_early_says_so(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_STEPS", 2)
    with pytest.warns(PRWarning, match="before it converged"):
        iris() * logmlc
