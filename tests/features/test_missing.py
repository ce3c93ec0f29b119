import pickle

import numpy as np
import pytest
from sklearn.impute import SimpleImputer

from prpy import *

A = prdataset(
    [[1, "a", 5], [None, "b", 6], [4, "b", np.inf], [4, None, 7], [7, "a", 9]], [1, 1, 2, 2, 2], featlab=[*"xyz"]
)


@pytest.mark.parametrize(("how", "theirs"), [("mean", "mean"), ("median", "median"), ("majority", "most_frequent")])
def test_the_statistics_are_those_of_scikit_learn(how, theirs):
    X = np.where(np.random.default_rng(0).random((178, 13)) < 0.2, np.nan, +wine())
    np.testing.assert_allclose(
        X[100:] * (X[:100] * misval(how)), SimpleImputer(strategy=theirs).fit(X[:100]).transform(X[100:])
    )


def test_a_category_that_is_missing_or_new_becomes_the_most_common():
    B = prdataset([[None, "new", -np.inf], [0, "b", 0]]) * (A * misval("mean"))
    assert B.to_frame().to_numpy().tolist() == [[4, "a", 6.75], [0, "b", 0]]


def test_removing_objects_keeps_their_labels():
    assert (A * misval).labels.tolist() == [1, 2]
    assert [len(misval(A, features=chosen)) for chosen in ("x", ["x", "y"], [2], -1)] == [4, 3, 4, 4]
    with pytest.raises(ValueError, match="drop test objects"):
        misval * ldc


def test_removing_features_is_learned():
    W = A[[0, 1, 4]] * misval("f-remove")
    assert (A * W).featlab.tolist() == ["y", "z"]
    assert (A * misval("f-remove", "z")).features.tolist() == [0, 1]


def test_a_number_fills_in_itself_without_training():
    np.testing.assert_array_equal(
        A * misval(-1, ["x", "z"]), [[1, 0, 5], [-1, 1, 6], [4, 1, -1], [4, np.nan, 7], [7, 0, 9]]
    )


def test_features_that_are_not_listed_stay_as_they_are():
    np.testing.assert_array_equal((A * (A * misval("median", "x")))[:, 1:], A[:, 1:])


def test_a_constant_feature_stays_constant():
    B = prdataset([0.1, 0.1, 0.1, None])
    assert np.ptp(+(B * (B * misval("mean")))) == 0


def test_each_form_is_of_the_right_kind_however_it_is_reached():
    assert misval("mean")(how=0) == misval(0) == pickle.loads(pickle.dumps(misval(0)))
    assert misval(0)(how="remove") == misval
    assert isinstance(misval(0)(how="median"), Untrained)
    assert repr(misval("mean") * ldc) == "misval(how='mean') * ldc"


def test_it_is_the_remedy_that_errors_name():
    X = (+iris()).copy()
    X[3, 0], X[60, 1] = np.inf, np.nan
    B = prdataset(X, iris().labels)
    for how in "mean", "f-remove", 3:
        assert B * (B * (misval(how) * ldc)) * testc < 0.05


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: A * misval(0), "feature 'y' is categorical"),
        (lambda: A * misval("f-remove"), "leaves none"),
        (lambda: A * misval("mean", "w"), "no feature named 'w'"),
        (lambda: misval("c-mean"), "'f-remove', 'mean'"),
        (lambda: misval(np.inf), "finite number"),
    ],
)
def test_mistakes_are_explained(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
