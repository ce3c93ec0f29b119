import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import mode

from prpy import *


def recorded(U, trained):
    @trainable(role=U.role)
    def recording(A):
        trained.append(A * U)
        return trained[-1]

    return recording


def test_a_classifiers_parts_follow_domingos():
    A, B, trained = gendatm(seed=1), gendatm([30] * 8, seed=2), []
    parts = biasvar(A, recorded(knnc(1), trained), 9, B, seed=1)
    votes = np.array([np.searchsorted(A.lablist, B * W * labeld) for W in trained])
    main = mode(votes).mode
    expected = np.mean(votes != B.nlab), np.mean(main != B.nlab), np.mean(votes != main)
    assert_allclose((parts.loss, parts.bias, parts.variance), expected)


def test_a_regressors_loss_is_its_bias_plus_its_variance():
    A, B, trained = gendatsinc(30, seed=1), gendatsinc(50, seed=2), []
    parts = biasvar(A, recorded(knnr(2), trained), 9, B, seed=1)
    predictions = np.hstack([+(B * W) for W in trained])
    assert parts.bias == pytest.approx(np.mean((predictions.mean(axis=1) - B.targets) ** 2))
    assert parts.variance == pytest.approx(predictions.var(axis=1).mean())
    assert parts.loss == pytest.approx(parts.bias + parts.variance)


def test_without_a_test_set_objects_are_tested_only_where_they_were_not_drawn():
    noise = gendats([100, 100], 2, 0, seed=1)
    parts = biasvar(noise, [knnc(1), nmc], 20, seed=1)
    assert_allclose(parts.loss, 0.5, atol=0.08)
    assert parts.to_frame().loc["nmc", "bias"] == parts.bias[1]


def test_bayes_rule_for_a_rare_condition():
    table = bayesrule(0.001, 0.99, 0.98)
    assert table.ppv == pytest.approx(99 / (99 + 1998))
    assert table.npv == pytest.approx(97902 / 97903)
    assert table.to_frame()["P(result)"].sum() == pytest.approx(1)
    assert "undefined" in repr(bayesrule(0, 1, 1))
    with pytest.raises(ValueError, match="sensitivity must be a number from 0 to 1"):
        bayesrule(0.1, 90, 0.9)
