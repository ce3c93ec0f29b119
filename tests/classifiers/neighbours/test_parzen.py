"""Parzen and nearest-neighbour densities against scikit-learn and their formulas."""

import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.neighbors import KernelDensity

from prpy import *


def assert_peak(criterion, h, low, high):
    """h is the maximum to 0.1 %, and no worse than any other width in the range."""
    others = [h / 1.002, h * 1.002, *np.geomspace(low, high, 40)]
    assert criterion(h) >= max(map(criterion, others))


@pytest.mark.parametrize(("A", "h"), [(iris(), 0.4), (wine(), 30), (digits()[:600], 9)], ids=["iris", "wine", "digits"])
def test_parzenc_is_the_prior_times_scikit_learns_kernel_density(A, h):
    train, X = A[::2], +A[1::2]
    logs = [KernelDensity(bandwidth=h, leaf_size=1000).fit(Y).score_samples(X) for Y in train.classes()]
    np.testing.assert_allclose((X * (train * parzenc(h))).scores, np.transpose(logs) + np.log(train.prior), rtol=1e-11)


@pytest.mark.parametrize("features", [2, 12])
@pytest.mark.parametrize("h", [1e-3, 0.1, 30])
def test_sums_over_many_tiles_are_exact_with_an_offset_and_an_outlier(h, features):
    X, Y = np.split(1e9 + np.random.default_rng(0).normal(size=(2300, features)), [1100])
    X[5] = Y[700] = 1e30
    X[6] = -1e12
    expected = logsumexp(cdist(X, Y, "sqeuclidean") / (-2 * h * h), axis=1, b=1 / len(Y))
    found = (X * (Y * parzenm(h))).scores[:, 0] + features * np.log(h * np.sqrt(2 * np.pi))
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("h", [[1, 2], [[1, 2], [0.5, 3]]])
def test_widths_by_class_and_by_feature(h):
    A, x = prdataset([[0, 0], [1, 2], [3, 1]], [1, 1, 2], prior=[0.3, 0.7]), np.array([1.0, 1.0])
    expected = A.prior * [norm.pdf(x, X, width).prod(axis=1).mean() for X, width in zip(A.classes(), h, strict=True)]
    np.testing.assert_allclose(+(x * (A * parzenc(h=h))), [expected])
    np.testing.assert_allclose(+(x * (A * parzenm(h=h))), [[expected.sum()]])
    np.testing.assert_allclose(+((x + 1e9) * ((A + 1e9) * parzendc(h=h))), [expected])


@pytest.mark.parametrize("A", [iris(), setprior(gendatb([70, 30], seed=1), [0.4, 0.6]), wine()], ids=len)
def test_the_default_width_maximises_the_leave_one_out_posteriors(A):
    D = cdist(+A, +A, "sqeuclidean") + np.diag(np.full(len(A), np.inf))

    def criterion(h):
        logs = D / (-2 * h * h) + np.log(A.prior / A.classsizes)[A.nlab]
        return (logsumexp(logs, axis=1, b=A.nlab == A.nlab[:, None]) - logsumexp(logs, axis=1)).sum()

    deviation = (+A).std(axis=0, ddof=1).max()
    assert_peak(criterion, (A * parzenc).h, deviation / 30, deviation * 10)


@pytest.mark.parametrize("X", [+iris(), np.random.default_rng(0).integers(3, size=(80, 12)), [[0], [0], [1], [1e6]]])
def test_parzenml_maximises_the_likelihood_without_pairs_of_copies(X):
    D = cdist(X, X, "sqeuclidean")
    D[D == 0] = np.inf
    h = parzenml(prdataset(X))
    assert_peak(lambda h: logsumexp(D / (-2 * h * h), axis=1).mean() - len(X[0]) * np.log(h), h, 1e-2, 1e7)


def test_the_default_widths_of_parzendc_and_parzenm_are_parzenml_on_standardised_classes():
    A = wine()
    whole = (+A).std(axis=0, ddof=1)
    for j, X in enumerate(A.classes()):
        own = X.std(axis=0, ddof=1)
        np.testing.assert_allclose((A * parzendc).h[j], whole * parzenml(X / whole), rtol=1e-3)
        np.testing.assert_allclose((A * parzenm).h[j], own * parzenml(X / own), rtol=1e-3)


def test_one_wild_object_does_not_set_the_width():
    A, B = gendatb([70, 30], seed=1), gendatb([350, 150], seed=2)
    for wild in ([1e12, 0], [-1e12, 0]):
        W = concat([A, prdataset([wild], [1])]) * parzenc
        assert W.h == pytest.approx((A * parzenc).h, rel=0.1)
        assert B * W * testc < 0.06


@pytest.mark.parametrize("U", [parzenc, parzendc, parzenm, knnm], ids=str)
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-100, 0), (1e100, 0)])
def test_defaults_follow_a_shift_and_a_change_of_scale(U, scale, offset):
    A = gendatb(seed=1)
    moved = A * scale + offset
    np.testing.assert_allclose((moved * (moved * U)).scores + 2 * np.log(scale), (A * (A * U)).scores, rtol=1e-3)


@pytest.mark.parametrize("U", [parzenc, parzendc], ids=str)
def test_a_constant_feature_changes_no_posterior(U):
    A = gendatb(seed=1)
    wider = prdataset(np.column_stack([+A, np.full(len(A), 0.1)]), A.labels)
    np.testing.assert_allclose(+(wider * (wider * U) * classc), +(A * (A * U) * classc), atol=1e-6)


@pytest.mark.filterwarnings("ignore::prpy.PRWarning")
@pytest.mark.parametrize("U", [parzenc, parzendc, parzenm, knnm], ids=str)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0, 0], [1, 1]], [1, 2]),
        ([[0.1, 0.1]] * 4, [1, 1, 2, 2]),
        ([[0, 0.1, 0], [1, 0.1, 1], [2, 0.1, 2], [9, 0.1, 9]], [1, 1, 1, 2]),
        ([[0, 0], [0, 1], [0, 1], [4, 0], [5, 1], [5, 1]], [1, 1, 1, 2, 2, 2]),
    ],
)
def test_classes_without_spread_give_finite_outputs(U, X, y):
    A = prdataset(X, y)
    assert np.isfinite(+(A * (A * U))).all()


def test_a_class_without_spread_is_reported_but_not_a_constant_feature():
    A = prdataset([[0, 0], [0, 1], [4, 0], [5, 1], [9, 9]], ["a", "a", "b", "b", "c"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        A[:4] * [parzenm, knnm]
    with pytest.warns(PRWarning, match="no spread in class 'c'"):
        A * parzendc


def test_labels_stay_right_where_every_density_underflows():
    W = prdataset([0, 1], ["a", "b"]) * parzenc(0.01)
    assert (prdataset([-1e6, 1e6]) * W * labeld).tolist() == ["a", "b"]


def test_a_class_with_prior_zero_never_wins():
    A = setprior(iris(), [0.5, 0.5, 0])
    assert set(A * (A * parzenc) * labeld) == {"setosa", "versicolor"}


@pytest.mark.parametrize(
    ("sizes", "prior", "h"),
    [([9, 20], None, 1.0), ([9, 20], [0.7, 0.3], [0.5, 2]), ([9, 1, 12], [0.2, 0.3, 0.5], 0.01), ([9, 1, 12], None, 2)],
)
def test_the_leave_one_out_shortcut_equals_retraining(sizes, prior, h):
    y = np.repeat(np.arange(len(sizes)), sizes)
    A = prdataset(1e9 + np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None], y, prior)
    retrained = [(A[i] * (A[np.arange(len(A)) != i] * parzenc(h))).scores for i in range(len(A))]
    np.testing.assert_allclose(parzenc._traits["leave_one_out"](A, h=h).scores, np.vstack(retrained), rtol=1e-12)
    assert parzenc._traits["leave_one_out"](A, h=None) is None


def test_testp_drops_the_own_kernel_but_keeps_the_class_sizes():
    A = setprior(gendats([8, 30], seed=3), [0.5, 0.5])
    K = np.exp(cdist(+A, +A, "sqeuclidean") / -8) - np.eye(len(A))
    assert testp(A, 2) == np.mean((K @ np.eye(2)[A.nlab] / A.classsizes).argmax(axis=1) != A.nlab)
    assert testp(A) == testp(A, (A * parzenc).h)


def test_knnm_is_k_over_n_and_the_volume_of_an_ellipse():
    X = np.random.default_rng(0).normal(size=(400, 2)) * [1, 50]
    deviations = X.std(axis=0, ddof=1)
    radii = np.sort(cdist(X[:9] / deviations, X / deviations), axis=1)[:, 19]
    np.testing.assert_allclose((+(X[:9] * (X * knnm)))[:, 0], 20 / (400 * np.pi * radii**2 * deviations.prod()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: parzenc(0), "h must be a width above 0"),
        (lambda: parzenc("1"), "h must be a width above 0"),
        (lambda: iris() * parzenc([1, 2]), r"shape \(2,\) for 3 classes and 4 features"),
        (lambda: iris() * knnm(51), "51 neighbours, but class 'setosa' offers 50"),
        (lambda: parzenml(prdataset([1, 1])), "only copies of one"),
        (lambda: parzenml(iris()[:0]), "no objects"),
        (lambda: parzenml(prdataset([1, np.nan])), "misval"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_lab_parzen_widths_integrate_to_one_and_held_out_likelihood_peaks():
    A, B = gendats([20, 20], 1, 8, seed=1), gendats([200, 200], 1, 8, seed=2)
    grid, widths = np.arange(-40, 50, 0.005), [4, 2, 1, 0.5, 0.2, 0.05, 0.01]
    for W in [A * parzenm, +A * parzenm, A * parzenc, A * parzendc, *(+A * parzenm(h) for h in widths)]:
        assert (+(grid * W)).sum() * 0.005 == pytest.approx(1, abs=1e-3)
    training, held_out = ([(data * (+A * parzenm(h))).scores.mean() for h in widths] for data in (A, B))
    assert (np.diff(training) > 0).all()
    assert widths[np.argmax(held_out)] in (1, 0.5, 0.2)
    assert (+A * parzenm).h.item() == pytest.approx(parzenml(A), rel=1e-3)


@pytest.mark.parametrize("U", [parzenc, parzendc], ids=str)
def test_the_sample_that_sets_a_width_ignores_the_order_of_the_rows(U, monkeypatch):
    monkeypatch.setattr("prpy.linalg.widths._MOST_PAIRS", 1)
    monkeypatch.setattr("prpy.linalg.widths._FEWEST_PROBES", 30)
    A = gendatb([200, 200], 2, seed=1)
    np.testing.assert_allclose((A[::-1] * U).h, (A * U).h, rtol=1e-5)
