import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_curve

from prpy import *

A, B = gendatb(seed=1), gendatb([70, 40], 2, seed=2)


@pytest.mark.parametrize("U", [ldc, knnc(5)])
def test_the_roc_curve_is_scikit_learns(U):
    D = B * (A * U * classc)
    accepted, found, _ = roc_curve(B.labels == 2, D.data[:, 1], drop_intermediate=False)
    curve = prroc(D, 2)
    assert_allclose(curve.xvalues, 1 - found[::-1], atol=1e-15)
    assert_allclose(curve.error, accepted[::-1], atol=1e-15)


@pytest.mark.parametrize("sink", [prroc, reject])
def test_a_stack_gets_a_line_for_each_member(sink):
    curve = B * (A * [ldc, knnc(5)]) * sink
    for line, U in zip(curve.lines(), [ldc, knnc(5)], strict=True):
        alone = B * (A * U) * sink
        assert_array_equal(line.error[: len(alone.error)], alone.error)
        assert_array_equal(line.xvalues[: len(alone.error)], alone.xvalues)
    assert len(repr(curve).splitlines()) < 25
    assert set(curve.to_frame().name) == {"ldc", "knnc(k=5)"}


def test_the_reject_curve_drops_the_least_confident_first():
    D = B * (A * qdc * classc)
    wrong = (D * labeld != B.labels)[D.data.max(axis=1).argsort()]
    assert_allclose((D * reject).error, [wrong[i:].sum() / len(B) for i in range(len(B) + 1)])


def test_after_rejectc_only_accepted_objects_count():
    W, plain = pickle.loads(pickle.dumps(rejectc(A, ldc, 0.3))), A * ldc * classc
    kept = (B * plain).data.max(axis=1) >= np.sort((A * plain).data.max(axis=1))[29]
    assert_array_equal(np.not_equal(B * W * labeld, None), kept)
    for measure in (testc, testd, testauc, testc("soft")):
        assert B * W * measure == pytest.approx(B[kept] * plain * measure)
    assert np.asarray(B * W * confmat)[:, -1].sum() == np.sum(~kept)


def test_outliers_are_rejected_also_where_densities_underflow():
    W = rejectc(A, qdc, 0.05, "outlier")
    assert (np.array([[0.0, 0.0], [1e4, 1e4]]) * W * labeld).tolist()[1] is None
    assert (A * W * labeld).tolist().count(None) == 4
    with pytest.raises(ValueError, match="all were rejected"):
        (B + 1e4) * W * testc


@pytest.mark.parametrize("U", [fisherc, qdc * classc, knnc(3)])
def test_confidences_cannot_show_outliers(U):
    with pytest.raises(ValueError, match="needs densities"):
        rejectc(A, U, kind="outlier")


def test_costs_give_the_cheapest_decision_also_far_from_the_data():
    C, W = np.array([[0, 1], [5, 0]]), A * qdc
    far = concat([B, B * 100])
    cheapest = A.lablist[((far * W * classc).data @ C).argmin(axis=1)]
    for decider in (classc * costm(C), costm(C.tolist()), costm(C=C)):
        assert_array_equal(far * W * decider * labeld, cheapest)
    with pytest.raises(ValueError, match="2 by 2 costs"):
        B * W * costm(np.eye(3))
