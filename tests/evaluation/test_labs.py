"""Four classic exercises, from start to end."""

import warnings

import numpy as np
import pytest

from prpy import *


def test_learning_curves_cross():
    H = gendath([1000, 1000], seed=1)
    A = concat([H, np.random.default_rng(1).normal(size=(2000, 60))], axis=1)
    curve = cleval(A, [nmc, ldc, qdc], [64, 128, 256, 512], 10, seed=1)
    assert curve.error[:, 0].argmax() == curve.error[:, -1].argmin() == 2
    assert curve["qdc"].error[0] > 3 * curve["qdc"].error[-1]
    assert (curve.apperror < curve.error).all()


def test_fishers_learning_curve_peaks_where_objects_equal_features():
    curve = cleval(gendats([500, 500], 40, seed=1), fisherc, [1, 10, 20, 100], 20, seed=1)
    assert curve.error[1:] == pytest.approx([0.35, 0.42, 0.20], abs=0.04)
    assert curve.error[1] < curve.error[2] > curve.error[3]


def test_the_error_over_kernel_widths_is_u_shaped():
    candidates = [svc("r", width, 10) for width in (0.1, 3, 100)]
    sets = [gendatb([20, 20], seed=seed) for seed in range(5)]
    narrow, good, wide = np.mean([prcrossval(A, candidates, 10, seed=1) for A in sets], axis=0)
    assert good < 0.1 < wide < narrow
    assert np.argmin(prcrossval(sets[0], candidates)) == 1
    table = prcrossval(sets[0], candidates, 5, 4, seed=1)
    assert max(error.sd for error in table) > 0
    assert repr(table) == repr(prcrossval(sets[0], candidates, 5, 4, seed=1))


def test_selecting_before_cross_validating_fools_and_is_warned_of():
    selector, fooled, honest = featseli("eucl-s", 10), [], []
    for seed in range(8):
        A = prdataset(np.random.default_rng(seed).normal(size=(40, 500)), np.arange(40) % 2)
        with pytest.warns(PRWarning, match=r"prcrossval\(A, featseli\(crit='eucl-s', k=10\) \* nmc"):
            fooled.append(prcrossval(A * (A * selector), nmc, 5))
        with warnings.catch_warnings(action="error"):
            honest.append(prcrossval(A, selector * nmc, 5))
    assert np.mean(fooled) == pytest.approx(0.1, abs=0.06)
    assert np.mean(honest) == pytest.approx(0.5, abs=0.1)
