import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

from prpy import *


def test_histograms_are_categorical_naive_bayes_on_the_bins():
    A = wine()
    X = +A
    bins = np.ceil(7 * (X - X.min(axis=0)) / np.ptp(X, axis=0)).clip(1, 7) - 1
    expected = CategoricalNB(min_categories=7).fit(bins, A.labels).predict_proba(bins)
    np.testing.assert_allclose(A * (A * naivebc(7)) * classc, expected, rtol=1e-9)


def test_categories_are_those_of_scikit_learn():
    A = golf()[:, ["Outlook", "Windy"]]
    expected = CategoricalNB().fit(+A, A.labels).predict_joint_log_proba(+A)
    np.testing.assert_allclose(A * (A * naivebc), np.exp(expected))


def test_a_normal_density_for_each_feature_is_udc():
    A = wine()
    np.testing.assert_allclose(A * (A * naivebc(gaussm)), A * (A * udc), rtol=1e-9)


def test_the_density_has_area_one_and_its_end_bins_go_on():
    W = prdataset([0, 1, 1, 4], [1, 1, 2, 2]) * naivebc(2)
    heights = [[3 / 16, 2 / 16], [1 / 16, 2 / 16]]
    np.testing.assert_allclose(prdataset([-np.inf, 0, 2, 2.01, 4, np.inf]) * W, np.repeat(heights, 3, axis=0))
    assert np.sum(heights) * 2 == 1


@pytest.mark.parametrize("bins", [10, parzenm(5)])
def test_missing_new_and_constant_values_are_left_out(bins):
    A = golf()
    expected = +(A[0, ["Temp", "Windy"]] * (A[:, ["Temp", "Windy"]] * naivebc(bins)))
    np.testing.assert_allclose(prdataset([["foggy", 75, None, "true"]]) * (A * naivebc(bins)), expected)
    B = iris()
    padded = prdataset(np.column_stack([+B, np.full(150, 0.1), np.full(150, np.nan)]), B.labels)
    np.testing.assert_allclose(padded * (padded * naivebc(bins)), B * (B * naivebc(bins)))


def test_a_category_without_training_objects_is_as_good_as_new():
    A = prdataset([["a"], ["b"], ["b"], ["c"]], [1, 2, 2, 1])
    np.testing.assert_allclose(A[2:] * (A[:3] * naivebc), [[1 / 3 * 1 / 3, 2 / 3 * 3 / 4], [1 / 3, 2 / 3]])


def test_training_counts_only_known_values():
    A = prdataset([0, None, None, 2, 2], [1, 1, 1, 2, 2])
    np.testing.assert_allclose(A[0] * (A * naivebc(2)), [[0.6 * 2 / 3, 0.4 * 1 / 4]])


def test_a_class_without_known_values_takes_the_density_of_all():
    A = prdataset([None, None, -1, 0, 1], [1, 1, 2, 2, 2])
    np.testing.assert_allclose(A[3] * (A * naivebc(gaussm)), np.array([[0.4, 0.6]]) / np.sqrt(2 * np.pi))


def test_ties_go_to_the_first_class_in_any_units():
    A, B = gendats([10, 10], 4, seed=0), gendats([200, 200], 4, seed=1)
    labels = B * (A * naivebc) * labeld
    for scale in 3.7, [1e-9, 1, 1e9, 0.3]:
        np.testing.assert_array_equal(B * scale * (A * scale * naivebc) * labeld, labels)


def test_tiles_add_up():
    A = gendats([20_000, 20_000], 30, seed=0)
    apart = sum(np.log(+(A[:50, f] * (A[:, f] * naivebc)) * 2) for f in range(30))
    np.testing.assert_allclose(np.log(+(A * (A * naivebc)) * 2)[:50], apart)


@pytest.mark.parametrize("U", [ldc, pcam])
def test_only_a_density_can_stand_for_the_bins(U):
    with pytest.raises(ValueError, match="is no density"):
        iris() * naivebc(U)
