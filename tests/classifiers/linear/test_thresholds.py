import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from prpy import *


def test_linearc_has_its_boundary_where_theta_says_and_gives_it_to_the_second_label():
    X = np.array([[1, 1.999], [1, 2], [3, 0], [1, 2.001]])
    W = linearc([-3, 1, 1], ["yes", "no"])
    assert (X * W * labeld).tolist() == (X * (W * classc) * labeld).tolist() == ["yes", "no", "no", "no"]
    assert_allclose((+(X * W))[:, 1], expit(X.sum(axis=1) - 3))
    assert W.theta.tolist() == [-3, 1, 1]


def test_squared_features_give_the_unit_circle():
    circle = np.column_stack([np.cos(np.arange(20)), np.sin(np.arange(20))])
    W = polym(2) * linearc([-1, 0, 0, 1, 1])
    assert set(0.999 * circle * W * labeld) == {0} and set(1.001 * circle * W * labeld) == {1}
    assert (np.array([[0, -1]]) * W * labeld).tolist() == [1]


@pytest.mark.parametrize("options", [([1],), ([1, np.inf],), ([1, 2], ["a", "a"]), ([1, 2], [1, 2, 3]), (iris(),)])
def test_linearc_refuses_what_is_no_classifier(options):
    with pytest.raises(ValueError, match="linearc"):
        linearc(*options)


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), (-1, 1), (2, 400), (False, True), ("benign", "malignant")])
def test_a_far_object_drags_a_thresholded_regression_but_not_logistic_regression(labels):
    near = prdataset([1, 2, 3, 4, 5, 6, 7, 8], np.repeat(labels, 4))
    far = prdataset([1, 2, 3, 4, 5, 6, 7, 8, 60], np.repeat(labels, [4, 5]))
    assert near * (near * (linearr * thresholdc)) * testc == 0
    slope, intercept = np.polyfit(far.data[:, 0], far.nlab, 1)
    for t in (0.5, 0.46):
        expected = [labels[int(slope * x + intercept >= t)] for x in range(1, 9)]
        assert (near * (far * (linearr * thresholdc(t))) * labeld).tolist() == expected
    assert near * (far * (linearr * thresholdc)) * testc > 0
    assert near * (far * loglc) * testc == 0


def test_a_plain_feature_is_thresholded_in_its_own_units():
    A = prdataset([10, 20, 30, 40], [1, 1, 2, 2])
    assert (A * (A * thresholdc(20)) * labeld).tolist() == [1, 2, 2, 2]


def test_thresholdc_names_the_remedy_for_more_features_or_classes():
    with pytest.raises(ValueError, match="mclassc"):
        iris() * thresholdc
    assert iris() * (iris() * mclassc(linearr * thresholdc)) * testc < 0.2
