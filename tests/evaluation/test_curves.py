import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prpy import *


def recorder(seen):
    @trainable(role="classifier")
    def recording(A):
        seen.append(A)
        return A * nmc

    return recording


def test_a_learning_curve_has_nested_sets_and_the_errors_of_a_plain_loop():
    A, first, second = setprior(gendatb([30, 20], seed=1), None), [], []
    curve = cleval(A, [recorder(first), recorder(second)], [2, 5, 10], 3, seed=1)
    assert [B.classsizes.tolist() for B in first] == [[size] * 2 for size in (2, 5, 10) for _ in range(3)]
    assert all(np.array_equal(B, C) and B.prior.tolist() == [0.6, 0.4] for B, C in zip(first, second, strict=True))
    assert all(np.isin(+B, +C).all() for B, C in zip(first, first[3:], strict=False))
    rests = [setprior(A[~np.isin(A.data[:, 0], B.data[:, 0])], A.prior) for B in first]
    tested = np.reshape([rest * (B * nmc) * testc for B, rest in zip(first, rests, strict=True)], (3, 3))
    apparent = np.reshape([B * (B * nmc) * testc for B in first], (3, 3))
    assert_allclose(curve.error, [tested.mean(axis=1)] * 2)
    assert_allclose(curve.apperror[0], apparent.mean(axis=1))
    assert_allclose(curve.std[0], tested.std(axis=1, ddof=1) / np.sqrt(3))
    assert curve.xlabel == "Training objects per class"


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("U", [pcam(0.95) * ldc, qdc, udc, fisherc, knnc(1)], ids=repr)
def test_a_feature_curve_with_a_test_set_is_a_plain_loop(U, offset):
    A, B = (genmdat("gendatm", 8, [m] * 8, seed=m) + offset for m in (30, 40))
    curve = clevalf(A, U, [1, 3, 6], test=B)
    assert_allclose(curve.error, [B[:, :k] * (A[:, :k] * U) * testc for k in (1, 3, 6)])
    assert_allclose(curve.apperror, [A[:, :k] * (A[:, :k] * U) * testc for k in (1, 3, 6)])
    assert not curve.std.any()


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("U", [ldc, pcam(0.95) * ldc, scalem("variance") * ldc, nmc], ids=repr)
def test_a_feature_curve_on_the_rest_is_a_plain_loop(U, offset):
    A, seen = setprior(genmdat("gendatm", 6, [40] * 8, seed=1), np.arange(1, 9) / 36), []
    A = (A + offset) + 1e6 * (np.arange(len(A)) == 9)[:, None] * [0, 0, 1, 0, 0, 0]
    clevalf(A, recorder(seen), 6, seed=2)
    train, rest = seen[0], A[~np.isin(A.data[:, 0], seen[0].data[:, 0])]
    curve = clevalf(A, U, [1, 3, 6], seed=2)
    for errors, B in [(curve.error, rest), (curve.apperror, train)]:
        assert_allclose(errors, [B[:, :k] * (train[:, :k] * U) * testc for k in (1, 3, 6)])


def test_a_feature_curve_keeps_one_split_for_all_sizes():
    seen = []
    curve = clevalf(iris(), recorder(seen), seed=1)
    assert curve.xvalues.tolist() == [1, 2, 3, 4]
    assert all(np.array_equal(B, seen[-1][:, :k]) and len(B) == 75 for k, B in enumerate(seen, 1))


def test_a_test_set_is_matched_by_its_feature_names():
    A = iris()
    assert_array_equal(clevalf(A, ldc, [1, 2], test=A[:, ::-1]).error, clevalf(A, ldc, [1, 2], test=A).error)
    with pytest.raises(ValueError, match="same features"):
        cleval(A, ldc, [5], test=A[:, :2])


def test_regressors_get_curves_of_their_squared_error():
    R = gendatlin(200, 2, [1, -1, 2], seed=1)
    learning, features = cleval(R, linearr, [6, 100], 10, seed=1), clevalf(R, linearr, seed=1)
    assert learning.error[0] > learning.error[1] == pytest.approx(0.01, rel=0.3)
    assert features.error[-1] == pytest.approx(0.01, rel=0.3)
    assert (learning.xlabel, learning.ylabel) == ("Training objects", "Mean squared error")


@pytest.mark.filterwarnings("ignore::prpy.PRWarning")
def test_the_smallest_training_sets_give_finite_errors():
    assert np.isfinite(cleval(gendatb(seed=1), [ldc, svc], [1, 2, 5, 10], 5).error).all()


def test_sizes_beyond_the_data_are_dropped_with_a_warning():
    with pytest.warns(PRWarning, match="drops the sizes 50, 70, because the smallest class has 50"):
        assert cleval(iris(), nmc, [49, 50, 70]).xvalues.tolist() == [49]
    with pytest.warns(PRWarning, match="drops the size 9, because the data have 4 features"):
        assert clevalf(iris(), nmc, [2, 9]).xvalues.tolist() == [2]
    with pytest.raises(ValueError, match="at most 49"):
        cleval(iris(), nmc, [60])
    with pytest.raises(ValueError, match="nothing to test on"):
        clevalf(iris(), nmc, learnsize=[50] * 3)


def test_an_error_names_the_classifier_and_the_size():
    with pytest.raises(ValueError, match=r"knnc\(k=9\) failed at size 2 in repeat 1"):
        cleval(gendatb(seed=1), [nmc, knnc(9)], [2, 10])


def test_a_curve_pickles_and_tabulates():
    curve = pickle.loads(pickle.dumps(cleval(iris(), [nmc, ldc], [5, 10], 2, testfun=testauc)))
    assert_array_equal(curve.to_frame().query("name == 'ldc'").error, curve["ldc"].error)
    assert curve.ylabel == "testauc"
    assert not curve.error.flags.writeable
