import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from prpy import classc, digits, gaussm, gendat, gendatb, iris, labeld, mogc, prdataset, qdc, testc, wine


def bumps(objects):
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(objects * 3 // 4, 2)) @ [[2, 1], [0, 1]]
    return np.vstack([wide, rng.normal([5, -1], 0.7, size=(objects // 4, 2))])


@pytest.mark.parametrize("objects", [400, 40_000])
def test_em_reaches_the_maximum_that_scikit_learn_finds(objects):
    X = bumps(objects)
    W, peer = X * gaussm(2, seed=0), GaussianMixture(2, tol=1e-9, max_iter=999, random_state=0).fit(X)
    assert np.log(+(X * W)).mean() == pytest.approx(peer.score(X), abs=1e-4)
    ours, theirs = np.argsort(W.components.priors), np.argsort(peer.weights_)
    assert_allclose(W.components.means[ours], peer.means_[theirs], atol=0.02)
    assert_allclose(W.components.covs[ours], peer.covariances_[theirs], atol=0.05)


def test_outputs_are_the_priors_times_the_sums_of_the_components():
    A = prdataset(iris(), prior=[0.2, 0.3, 0.5])
    W = A * mogc([2, 1, 3], seed=1)
    G = W.components
    parts = [p * multivariate_normal(mean, cov).pdf(+A) for p, mean, cov in zip(G.priors, G.means, G.covs, strict=True)]
    assert_allclose(+(A * W), np.add.reduceat(parts, [0, 2, 3]).T, rtol=1e-8, atol=1e-250)
    assert_allclose(np.add.reduceat(G.priors, [0, 2, 3]), A.prior)
    assert_allclose(+(A * (A * gaussm([2, 1, 3], seed=1))), (+(A * W)).sum(axis=1, keepdims=True))


def test_a_density_has_area_one():
    grid = np.linspace(-20, 20, 4001)[:, None]
    assert (+(grid * (bumps(200)[:, :1] * gaussm(3)))).sum() / 100 == pytest.approx(1, abs=1e-3)


def test_one_component_is_qdc_and_needs_only_moments():
    A = wine()
    assert_allclose(+(A * (A.moments * mogc(1, 0.1, 0.2))), +(A * (A * qdc(0.1, 0.2))))


def test_the_default_is_two_components_where_a_class_has_enough_objects():
    assert (gendatb([3, 4], seed=1) * mogc).n.tolist() == [1, 2]


def test_regularisation_applies_to_each_component():
    for cov in (bumps(400) * gaussm(2, s=1)).components.covs:
        assert_allclose(cov, cov[0, 0] * np.eye(2), atol=1e-12)
    for cov in (+wine() * gaussm(2, dim=2)).components.covs:
        assert np.ptp(np.linalg.eigvalsh(cov)[:-2]) < 1e-6


@pytest.mark.parametrize(
    "spoil",
    [lambda X: X + 1e9, lambda X: X * 1e-9, lambda X: np.column_stack([X, np.full(len(X), 0.1)])],
    ids=["offset", "scale", "constant"],
)
@pytest.mark.filterwarnings("ignore:.*ignored")
@pytest.mark.parametrize("n", [3, [1, 3]])
def test_what_carries_no_information_changes_no_posterior(spoil, n):
    A = gendatb([100, 100], seed=1)
    B = prdataset(spoil(+A), A.labels)
    assert_allclose(+(B * (B * mogc(n, seed=1)) * classc), +(A * (A * mogc(n, seed=1)) * classc), atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*ignored")
@pytest.mark.parametrize("n", [3, [1, 3]])
def test_a_repeated_feature_favours_no_class(n):
    A = gendatb([100, 100], seed=1)
    B = A[:, [0, 1, 0, 1]]
    assert np.mean(B * (B * mogc(n, seed=1)) * labeld == A * (A * mogc(n, seed=1)) * labeld) > 0.98


def test_a_component_on_an_outlier_does_not_collapse():
    X = np.vstack([np.random.default_rng(0).normal(size=(100, 2)), [[1e7, 0]]])
    G = (X * gaussm(2)).components
    assert_array_equal(np.sort(G.priors * 101).round(6), [1, 100])
    assert np.linalg.eigvalsh(G.covs).min() > 0.5 and np.linalg.eigvalsh(G.covs).max() < 1.5


@pytest.mark.parametrize(
    "X",
    [np.ones((40, 2)), np.tile([[0.1, 0], [0.7, 1]], (20, 1)), np.eye(40), np.arange(80).reshape(40, 2)],
    ids=["one point", "two points", "wide", "line"],
)
def test_degenerate_classes_give_finite_posteriors(X):
    A = prdataset(X, np.arange(40) // 20)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert_allclose((+((A + 0.5) * (A * mogc(3)) * classc)).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore:qdc")
@pytest.mark.parametrize("data", [wine, digits])
def test_few_objects_for_their_features_classify_no_worse_than_with_one_component(data):
    splits = [gendat(data(), 0.5, seed=seed) for seed in range(4)]
    mixed, single = np.mean([B * (A * [mogc(2, seed=1), qdc]) * testc for A, B in splits], axis=0)
    assert mixed <= single


def test_a_component_does_not_collapse_onto_one_value_of_a_count():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=200) + 50 * (np.arange(200) < 100), rng.poisson(2, 200)])
    X[:100, 1] = 0
    variances = np.sort((X * gaussm(2)).components.covs[:, 1, 1])
    assert_allclose(variances, [X[100:, 1].var() / 2 / 100, X[100:, 1].var()], rtol=1e-3)


def test_impossible_numbers_of_components_are_refused():
    with pytest.raises(ValueError, match="60 components to the 50 objects of class 'setosa'"):
        iris() * mogc(60)
    with pytest.raises(ValueError, match="each of the 3 classes"):
        iris() * mogc([2, 2])
