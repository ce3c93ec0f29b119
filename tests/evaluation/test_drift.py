"""Streams whose classes move."""

import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2_contingency

from prpy import *
from prpy.evaluation.drift import Alarm

POLICIES = [{}, {"window": 3}, {"forget": 0.7}, {"retrain": 5, "window": 5}, {"retrain": "alarm"}]


@pytest.mark.parametrize("kind", ["gradual", "abrupt"])
@pytest.mark.parametrize("U", [ldc, fisherc])
@pytest.mark.parametrize("policy", [*POLICIES, {"retrain": "alarm", "window": 4}, {"retrain": "alarm", "forget": 0.7}])
def test_under_drift_every_policy_beats_never_retraining(kind, U, policy):
    stream = gendatdrift(100, 40, kind, seed=1)
    assert driftval(stream, U, **policy).error.mean() < driftval(stream, U, None).error.mean() - 0.03


@pytest.mark.parametrize("n", [10, 100])
def test_on_a_steady_stream_the_alarm_is_rare(n):
    assert len(driftval(gendatdrift(n, 500, "steady", seed=1), ldc, "alarm").retrained) <= 5


@pytest.mark.parametrize("errors", range(10, 30, 2))
def test_the_alarm_is_a_one_sided_chi_squared_test(errors):
    alarm = Alarm()
    assert not alarm.rings(30, 300)
    p = chi2_contingency([[30, 270], [errors, 100 - errors]]).pvalue / 2
    assert alarm.rings(errors, 100) == (p < 0.003)


@pytest.mark.parametrize("U", [qdc, fisherc])
@pytest.mark.parametrize("window", [None, 2])
def test_the_curve_equals_a_plain_loop(U, window):
    stream = list(gendatdrift(60, 8, seed=1))
    expected = [
        np.mean(stream[t] * (concat(stream[:t][-(window or t) :]) * U) * labeld != stream[t].labels)
        for t in range(1, 8)
    ]
    curve = driftval(iter(stream), U, window=window)
    assert_allclose(curve.error, expected)
    assert curve.xvalues.tolist() == curve.retrained.tolist() == list(range(1, 8))


def test_forgetting_weighs_old_objects_like_fewer_copies():
    old, new = gendatdrift(50, 2, seed=1)
    assert_allclose(((0.5 * old.moments + new.moments) * ldc).means, (concat([old, new, new]) * ldc).means)


@pytest.mark.parametrize(
    ("U", "policy", "held"), [(fisherc, {"window": 3}, 5), (ldc, {}, 2), (fisherc, {"forget": 0.5}, 2)]
)
def test_only_the_window_is_held_in_memory(U, policy, held):
    alive, most = weakref.WeakSet(), []

    def stream():
        for batch in gendatdrift(50, 20, seed=1):
            alive.add(batch)
            most.append(len(alive))
            yield batch

    driftval(stream(), U, **policy)
    assert max(most) <= held


@pytest.mark.filterwarnings("ignore::prpy.PRWarning")
@pytest.mark.parametrize("U", [qdc, nmc, fisherc])
@pytest.mark.parametrize("policy", [{"window": 2}, {"forget": 0.2}, {"retrain": "alarm"}])
def test_classes_may_appear_and_vanish(U, policy):
    corners = {"a": [0, 0], "b": [20, 0], "c": [0, 20]}
    stream = [
        prdataset(gendatgauss([30] * len(names), [corners[n] for n in names]), genlab([30] * len(names), list(names)))
        for names in ["a", "ab", "ab", "abc", "abc", "abc", *["bc"] * 5, *["c"] * 6]
    ]
    curve = driftval(stream, U, **policy)
    assert curve.xvalues[0] == 2 and curve.error[1] == pytest.approx(1 / 3) and not curve.error[3:].any()


def test_a_list_gives_a_line_each_from_one_pass():
    stream = gendatdrift(40, 6, seed=1)
    both = driftval(iter(stream), [ldc, nmc], 2)
    assert_array_equal(both.error[1], driftval(stream, nmc, 2).error)
    assert both.lines()[0].retrained.tolist() == [2, 4]
