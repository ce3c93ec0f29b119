"""The Gaussian and least-squares classifiers, against other libraries and on data chosen to hurt."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from prpy import *

quiet = pytest.mark.filterwarnings("ignore::prpy.PRWarning")


def test_qdc_gives_the_normal_densities_on_real_data():
    A = wine()
    logs = [multivariate_normal(X.mean(axis=0), np.cov(X.T)).logpdf(+A) for X in A.classes()]
    assert_allclose((A * (A * qdc)).scores, np.transpose(logs) + np.log(A.prior), rtol=1e-9)
    assert_allclose((A * qdc).covs, [np.cov(X.T) for X in A.classes()], rtol=1e-8)


@quiet
@pytest.mark.parametrize("load", [iris, wine, breast, digits])
@pytest.mark.parametrize(
    ("U", "peer"), [(ldc, LinearDiscriminantAnalysis), (udc, partial(GaussianNB, var_smoothing=1e-13))]
)
def test_real_data_go_no_worse_than_in_scikit_learn(load, U, peer):
    train, test = gendat(load(), 0.6, seed=1)
    assert testc(test, train * U) <= 1 - peer().fit(+train, train.labels).score(+test, test.labels) + 0.01


@pytest.mark.parametrize("U", [ldc, qdc])
@pytest.mark.filterwarnings("error")
def test_redundant_features_leave_the_posteriors_as_they_were(U):
    A = iris()
    B = prdataset(np.column_stack([+A, (+A)[:, 0] + (+A)[:, 1], np.full(150, 0.1)]), A.labels)
    assert_allclose(B * (B * U) * classc, A * (A * U) * classc, atol=1e-9)


@quiet
@pytest.mark.parametrize("U", [ldc, qdc, ldc(0.1), qdc(0.1, 0.2), ldc(dim=4), qdc(dim=0.5), ldc(0, 0.1, 5)])
def test_the_route_for_wide_data_equals_the_plain_one(U, monkeypatch):
    A, B = (gendatgauss([m] * 3, np.eye(3, 150), seed=m) for m in (12, 5))
    wide = B * (A * U)
    monkeypatch.setattr(Dataset, "is_wide", lambda *_: False)
    assert_allclose(wide.scores, (B * (A * U)).scores, rtol=1e-8)


def test_a_class_on_a_line_is_named_and_still_classified():
    A = prdataset([(0, 0), (0, 1), (0, 2), (0, 3), (4, 0), (5, 1), (4, 2), (6, 3)], genlab([4, 4]))
    with pytest.warns(PRWarning, match="covariance of class 1 is singular"):
        assert A * (A * qdc) * testc == 0


def test_a_class_of_one_object_takes_the_others_covariance():
    A = gendatgauss([30, 1], [[0, 0], [9, 9]], seed=1)
    with pytest.warns(PRWarning, match="class 2 is singular"):
        assert_allclose((A * qdc).covs[1], np.cov(A.classes()[0].T))


def test_few_objects_in_many_features_give_finite_confidences():
    A = gendats([5, 5], 20)
    assert_allclose(np.sum(+(A * (A * (qdc(0, 0.1) * classc))), axis=1), 1)


@quiet
@pytest.mark.parametrize("U", [ldc, qdc, udc, nmsc, nmc])
def test_one_factor_on_all_features_changes_no_posterior(U):
    A = concat([gendatgauss([4, 4, 4], np.eye(3, 6), seed=1), np.ones((12, 1))], axis=1)
    assert_allclose(A * 1e-12 * (A * 1e-12 * U) * classc, A * (A * U) * classc, atol=1e-8)


@pytest.mark.parametrize("U", [gaussm, ldc, qdc, udc])
def test_a_density_has_area_one(U):
    grid = np.linspace(-12, 14, 5001)
    assert np.sum(+(grid * (gendats([20, 30], 1) * U))) * (grid[1] - grid[0]) == pytest.approx(1, abs=1e-3)


def test_cnormc_moves_no_boundary_and_finds_the_true_steepness():
    A = gendats([20000, 20000], 1, 2, seed=1)  # the log-odds are 2 - 2x
    W = cnormc(fixed(lambda A: 5 - 5 * A), A)
    assert_allclose(np.array([0.0, 1.0]) * W * invsigm, [[2, -2], [0, 0]], atol=0.06)


def test_test_labels_are_matched_with_the_classifiers_by_name():
    A = gendatgauss([20] * 3, [[0], [10], [20]], seed=1)
    W = seldat(A, [1, 3]) * ldc
    assert (A * W * testc).per_class == {1: 0, 2: 1, 3: 0}
    assert seldat(A, 3) * W * testc == 0
    with pytest.raises(ValueError, match=r"1, 3, but the test set has '1', '2', '3'"):
        setlabels(A, A.labels.astype(str)) * W * testc


def test_ldc_decides_first_and_still_gives_its_densities():
    A = iris()
    W, X = A * ldc, np.array(A)
    D = X * W
    X[:] = 0  # the output must not read the user's array later
    densities = np.transpose([multivariate_normal(mean, W.covs[0]).pdf(+A) / 3 for mean in W.means])
    assert_array_equal(D * labeld, A.lablist[densities.argmax(axis=1)])
    assert "scores" not in vars(D)
    assert_allclose(D, densities, rtol=1e-9)


@pytest.mark.parametrize("others", [0, 20_000])
def test_a_far_object_gets_the_nearer_class_in_any_company(others):
    W = gendatgauss([50, 50], np.eye(2, 20), seed=1) * ldc
    X = np.zeros((2 + others, 20))
    X[:2, 0] = -1e17, 1e17
    D = prdataset(X) * W
    for labels in (D * labeld, D[:2] * labeld, D * classc * labeld):
        assert labels[:2].tolist() == [2, 1]
