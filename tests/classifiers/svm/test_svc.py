import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, NuSVC

from prpy import *
from prpy.classifiers.svm import solver
from prpy.messages import collected_warnings

pytestmark = pytest.mark.filterwarnings("error::prpy.PRWarning")


def standardised(A):
    return A * (A * scalem("variance"))


KERNELS = [
    (proxm("p", 1), {"kernel": "linear"}),
    (proxm("r", 5), {"kernel": "rbf", "gamma": 1 / 25}),
    (proxm("p", 2), {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}),
    (proxm("h", 3), {"kernel": "poly", "degree": 3, "gamma": 1}),
]


@pytest.mark.parametrize(("kernel", "options"), KERNELS, ids=repr)
def test_svc_and_nusvc_have_the_decision_functions_of_libsvm(kernel, options):
    A = standardised(breast())
    for U, peer in [(svc(kernel, 0.5), SVC(C=0.5, **options)), (nusvc(kernel, 0.3), NuSVC(nu=0.3, **options))]:
        W, expected = A * U, -peer.set_params(tol=1e-6).fit(+A, A.nlab).decision_function(+A)
        assert_allclose(W.decision(A), expected, rtol=0.02, atol=0.02)
        assert len(set(W.support) ^ set(peer.support_)) <= 3


@pytest.mark.parametrize(("kernel", "options"), KERNELS, ids=repr)
def test_libsvc_has_the_pairwise_decision_functions_of_libsvm(kernel, options):
    A = standardised(wine())[np.random.default_rng(0).permutation(178)] + 0.5
    peer = SVC(tol=1e-6, decision_function_shape="ovo", **options).fit(+A, A.nlab)
    W = A * libsvc(kernel)
    assert_allclose(W.decision(A), peer.decision_function(+A), rtol=0.02, atol=0.02)
    assert len(set(W.support) ^ set(peer.support_)) <= 3


@pytest.mark.parametrize("prior", [None, [0.1, 0.2, 0.7]])
@pytest.mark.parametrize("size", [40, 1500], ids=["one block", "working sets"])
def test_many_classes_get_a_machine_for_each_pair_weighted_by_the_priors(prior, size):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1, 2], size))
    A = prdataset(rng.normal(size=(len(y), 3)) + 2.5 * np.eye(3)[y], y, prior)
    options = {"gamma": 1 / 9, "tol": 1e-6, "decision_function_shape": "ovo"}
    expected = SVC(class_weight=prior and dict(enumerate(3 * np.array(prior))), **options).fit(+A, y)
    for routine in svc, libsvc:
        assert_allclose((A * routine("r", 3)).decision(A), expected.decision_function(+A), atol=0.02)
    rows = np.arange(len(y)).repeat(np.take([1, 2, 7], y) if prior else 1)  # LIBSVM's nu-SVM knows no weights
    expected = NuSVC(nu=0.24, **options).fit(+A[rows], y[rows])
    assert_allclose((A * nusvc("r", 3, 0.24)).decision(A), expected.decision_function(+A), atol=0.03)


@pytest.mark.parametrize("U", [svc, libsvc, nusvc, pksvc, rbsvc(seed=1)], ids=repr)
def test_equal_priors_lift_the_recall_of_a_rare_class(U):
    A, rare = gendats([475, 25], 2, 2.5, seed=1), gendats([1000, 1000], 2, 2.5, seed=2)[1000:]
    A = prdataset(+A, A.labels)
    assert np.mean(rare * (A * U) * labeld == 2) < 0.7 and np.mean(rare * (setprior(A, 0) * U) * labeld == 2) > 0.8


@pytest.mark.parametrize("U", [svc, libsvc, nusvc, pksvc], ids=repr)
@pytest.mark.parametrize("prior", [[0, 0, 1], [0.5, 0, 0.5], [1, 0]])
def test_a_class_with_a_prior_of_0_is_never_chosen(U, prior):
    A = iris() if len(prior) == 3 else gendats(seed=1)
    assert set((+(A * (setprior(A, prior) * U))).argmax(axis=1)) == set(np.flatnonzero(prior))


@pytest.mark.parametrize("U", [svc, libsvc, svc("r", 3), svc("p", 2)], ids=repr)
@pytest.mark.parametrize("unit", [1e-4, 0.01, 0.03])
def test_without_a_given_c_data_in_small_units_get_a_margin(U, unit):
    A, B = gendats([60, 40], 2, 5, seed=1) * unit, gendats([600, 400], 2, 5, seed=2) * unit
    assert B * (prdataset(+A, A.labels) * U) * testc < 0.02  # the Bayes error is 0.006


def test_a_given_c_is_obeyed_and_overlap_alone_does_not_raise_it():
    for A, U in (gendats([60, 40], 2, 5, seed=1) * 0.01, svc(C=1)), (gendats([90, 10], 2, 0.5, seed=1), svc):
        expected = -SVC(kernel="linear", tol=1e-6).fit(+A, A.nlab).decision_function(+A)
        assert_allclose((prdataset(+A, A.labels) * U).decision(A), expected, atol=0.01)


@pytest.mark.parametrize("U", [svc("r", 2), libsvc, nusvc("r", 2), pksvc, rbsvc(seed=1)], ids=repr)
def test_the_order_of_tied_rows_does_not_matter(U):
    rng, y = np.random.default_rng(0), np.arange(240) // 80
    A = prdataset(rng.integers(0, 3, (240, 3)) + (rng.random((240, 3)) < 0.7) * y[:, None], y)
    assert_allclose(A * (A[rng.permutation(240)] * U), A * (A * U), atol=0.005)


@pytest.mark.parametrize("U", [nusvc("r", 3), pksvc, rbsvc(seed=1)], ids=repr)
def test_repeated_rows_change_neither_nu_nor_the_width(U):
    A = gendatb([60, 60], 2, seed=1)
    once, twice = A * U, concat([A, A]) * U
    assert twice.kernel == once.kernel and twice.nu == pytest.approx(once.nu)
    assert_allclose(twice.decision(A), once.decision(A), atol=0.02)


def test_pksvc_reaches_the_neighbours_in_many_features():
    A = gendats([50, 50], 300, 8, seed=1)
    gap = np.sort(np.sort(cdist(+A, +A), axis=1)[:, 1])[74]
    assert (A * pksvc).kernel.options["p"] >= 1.4999 * gap


def test_libsvc_labels_digits_as_libsvm_does():
    A, B = digits()[::2], digits()[1::2]
    peer = SVC(gamma=1 / 48**2).fit(+A, A.labels)
    D = B * (A * libsvc("r", 48))
    assert np.mean(D * labeld == peer.predict(+B)) > 0.98
    assert D * testc <= 1 - peer.score(+B, B.labels) + 0.003
    assert_allclose((+D).sum(axis=1), 1)


@pytest.mark.parametrize("routine", [svc, nusvc, libsvc])
def test_two_objects_get_their_own_labels_with_the_largest_confidence(routine):
    A = prdataset([[0], [1]], [1, 2])
    D = A * (A * routine)
    assert (D * labeld).tolist() == [1, 2] and (+D).argmax(axis=1).tolist() == [0, 1]


def test_the_margin_is_half_the_gap_between_separable_classes():
    A = prdataset([[0, 0], [-1, -2], [3, 4], [9, 9]], list("aabb")) + 1e9
    W = A * svc(C=100)
    assert W.margin == pytest.approx(2.5)
    assert_array_equal(W.support_vectors, +A[[0, 2]])
    assert_allclose(W.decision(W.support_vectors), [1, -1])
    assert not hasattr(A * svc("r", 1), "margin")


@pytest.mark.parametrize("routine", [svc, nusvc, libsvc, pksvc, rbsvc])
def test_support_counts_the_rows_as_they_were_given(routine):
    X, y = [7, 9, 5, 3, 1, 0], [None, "b", "b", None, "a", "a"]
    with pytest.warns(PRWarning, match="unlabelled"):
        W = prdataset(X, y) * routine
    assert_array_equal(np.array(X)[W.support], W.support_vectors[:, 0])
    assert {2, 4} <= set(W.support) <= {1, 2, 4, 5}


@pytest.mark.parametrize("routine", [svc, nusvc(nu=0.1), libsvc], ids=repr)
@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("data", [wine, breast])
def test_raw_features_in_unlike_units_converge_to_a_good_answer(routine, degree, data):
    A, B = data()[::2], data()[1::2]
    with collected_warnings() as messages:
        W = A * routine("p", degree)
    assert not any("converged" in message for message in messages)
    assert A * W * testc < 0.05 and B * W * testc < 0.15


@pytest.mark.parametrize("routine", [svc, nusvc])
@pytest.mark.parametrize("kernel", [proxm("p", 1), proxm("p", 3), proxm("r", 3), proxm("e", 3)], ids=repr)
def test_a_shift_of_1e9_changes_nothing(routine, kernel):
    A = gendatb(seed=1)
    assert_allclose((A + 1e9) * ((A + 1e9) * routine(kernel)), A * (A * routine(kernel)), atol=0.01)


def test_libsvc_centres_data_that_are_too_far_for_a_polynomial_kernel():
    A = gendatb(seed=1) + 1e9
    with pytest.warns(PRWarning, match="centred"):
        assert A * (A * libsvc("p", 3)) * testc < 0.03


def test_a_kernel_too_large_for_c_warns_and_still_gives_the_hard_margin_limit():
    A = gendats(seed=1)
    with pytest.warns(PRWarning, match="scalem"):
        W = (A * 1e9) * svc
    assert_allclose(W.decision(A * 1e9), (A * svc(C=1e4)).decision(A), atol=0.01)
    with pytest.raises(ValueError, match="overflow"):
        (A * 1e9) * svc("p", 30)


def test_a_far_outlier_on_its_own_side_changes_nothing():
    A = gendats(seed=1)
    far = concat([A, prdataset([[1e9, 0]], [2])])
    assert_allclose((far * svc).decision(A), (A * svc).decision(A), atol=0.01)


def test_a_distance_serves_with_its_sign_turned():
    A = iris()
    assert_allclose((A * libsvc("d", 2, 0.5)).decision(A), (A * libsvc).decision(A), atol=0.02)


@pytest.mark.parametrize("kind", "dmcerphsong")
def test_every_proximity_serves_as_a_kernel(kind):
    A = iris()
    assert A * (A * libsvc(kind, 100 if kind == "s" else 2, 100)) * testc < 0.1


def test_the_weights_of_a_kernel_scale_the_features():
    A, weights = gendatb(seed=1), [3, 0.1]
    for kind in "pr":
        expected = ((A * weights) * svc(kind, 1)).decision(A * weights)
        assert_allclose((A * svc(proxm(kind, 1, weights))).decision(A), expected, atol=0.01)


def test_the_short_forms_of_a_kernel():
    A = gendatb(seed=1)
    assert svc("r", 3, 10) == svc([], "r", 3, 10) == svc("r", 3, C=10) == svc(proxm("r", 3), 10)
    assert svc(A, "p", 2).learner == svc(proxm("p", 2))
    with pytest.raises(ValueError, match="untrained proxm"):
        svc(ldc)


def test_the_linear_nusvc_ignores_the_scale_of_the_data():
    A = iris()
    assert_allclose((A * 1e-12) * ((A * 1e-12) * nusvc), A * (A * nusvc), atol=0.01)


def test_an_infeasible_nu_is_lowered():
    with pytest.warns(PRWarning, match="lowered"):
        assert 0.19 < (setprior(gendatb([90, 10], seed=1), [0.9, 0.1]) * nusvc("r", 3, 0.5)).nu < 0.2


def test_a_nu_that_leaves_no_margin_is_raised():
    A, B = gendats(seed=1), gendats([500, 500], seed=2)
    with pytest.warns(PRWarning, match="raised"):
        W = A * nusvc(nu=0.02)
    assert W.nu > 0.2 and B * W * testc < 0.19


def test_where_no_nu_leaves_a_margin_the_larger_class_wins():
    A = prdataset([-3, -2, -0.1, 0.1, 2, 3], list("bbaabb"))
    with pytest.warns(PRWarning, match="no nu"):
        assert set(A * (A * nusvc) * labeld) == {"b"}


def test_the_default_nu_is_twice_the_nearest_neighbour_error():
    A = gendatb([100, 100], 2, seed=1)
    assert (A * nusvc("r", 3)).nu == pytest.approx(2 * testk(A, 1))


@pytest.mark.parametrize("size", [50, 600])
def test_a_solver_that_stops_early_says_so(monkeypatch, size):
    monkeypatch.setattr(solver, "_solve_in_block", lambda *_: None)
    with pytest.warns(PRWarning, match="before it converged"):
        gendatb([size, size], seed=1) * svc


def test_the_sigmoids_of_libsvc_do_not_spoil_what_its_machines_separate():
    rng = np.random.default_rng(0)
    tiny = prdataset(rng.normal(size=(100, 10)).repeat(3, axis=0) + rng.normal(0, 0.1, (300, 10)), np.arange(300) // 3)
    lopsided = prdataset([*np.linspace(1, 1.5, 20), *np.linspace(-1, -20, 20), -1e6], [1] * 20 + [2] * 21)
    for A in (tiny, lopsided):
        assert A * (A * libsvc) * testc == 0
    assert (+(lopsided[:20] * (lopsided * libsvc)))[:, 0].min() > 0.52


def test_many_tiny_classes_train_and_pickle():
    X = np.repeat(np.arange(150.0), 3)[:, None] * [1, -1] + np.random.default_rng(0).normal(0, 0.05, (450, 2))
    A = prdataset(X, np.repeat(np.arange(150), 3))
    W = A * libsvc("r", 1, 10)
    assert A * W * testc == 0
    assert_array_equal(A[:3] * pickle.loads(pickle.dumps(W)), A[:3] * W)


def test_a_learning_curve_from_two_objects_a_class():
    assert np.isfinite(cleval(gendatb(), [ldc, svc], [2, 5, 10], 5).error).all()


def test_pksvc_takes_its_width_from_parzenc():
    A = gendatb(seed=1)
    assert (A * pksvc(2)).kernel.options["p"] == pytest.approx(6 * 2**0.5 * (A * parzenc).h)


def test_rbsvc_finds_a_good_width_despite_an_outlier():
    A = concat([gendatb(seed=1), prdataset([[1e6, 0]], [1])])
    W = A * rbsvc(seed=1)
    assert W.kernel.options["p"] < 20 and gendatb([500, 500], seed=2) * W * testc < 0.05
    assert (A[::4] * rbsvc).kernel == (A[::4] * pksvc).kernel
