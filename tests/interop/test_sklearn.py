"""The bridge to scikit-learn, in both directions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.cluster import DBSCAN
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_score
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from prpy import *

TRAIN, TEST = gendatm([15] * 8, seed=1), gendatm([100] * 8, seed=2)


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        SVC(decision_function_shape="ovo"),
        RidgeClassifier(),
        KNeighborsClassifier(4),
        OutputCodeClassifier(RidgeClassifier(), random_state=0),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=repr,
)
@pytest.mark.parametrize("two", [False, True])
def test_a_classifier_assigns_its_own_labels(estimator, two):
    A = TRAIN[TRAIN.nlab < 2] if two else TRAIN
    expected = clone(estimator).fit(+A, A.labels).predict(+TEST)
    assert_array_equal(TEST * (A * from_sklearn(estimator)) * labeld, expected)


def test_outputs_are_its_probabilities_but_its_threshold_decides():
    A = gendats(seed=1)
    W = A * from_sklearn(LogisticRegression())
    assert_allclose(A * W, W.estimator.predict_proba(+A))
    W = A * from_sklearn(FixedThresholdClassifier(LogisticRegression(), threshold=0.9))
    assert_array_equal(A * W * labeld, W.estimator.predict(+A))


def test_transformers_and_regressors():
    A, R = iris(), gendatr(+TRAIN, TRAIN.nlab**2)
    assert_allclose(A * (A * from_sklearn(PCA(2))), PCA(2).fit_transform(+A), atol=1e-9)
    assert_array_equal(A * (A * from_sklearn(make_pipeline(SimpleImputer(), SelectKBest(k=2)))), A[:, 2:])
    assert_allclose(R * (R * from_sklearn(LinearRegression())), R * (R * linearr))
    assert prcrossval(A, from_sklearn(PCA(3)) * from_sklearn(SVC()), 5) < 0.1


def test_names_categories_and_missing_values_reach_estimators_that_take_them():
    A = prdataset(pd.DataFrame({"x": [1, None, 3, 4], "c": list("rgrg")}), list("abab"))
    prepare = make_column_transformer((SimpleImputer(), ["x"]), (OneHotEncoder(), ["c"]))
    W = A * (from_sklearn(prepare) * from_sklearn(SVC()))
    assert (pd.DataFrame({"c": ["g"], "x": [3]}) * W * labeld).tolist() == ["b"]
    with pytest.raises(ValueError, match="SVC needs numbers, but feature 'c' is categorical"):
        A * from_sklearn(SVC())
    with pytest.raises(ValueError, match=r"row 1, feature 'x'.*misval"):
        A[:, :1] * from_sklearn(SVC())


def test_the_mapping_is_immutable_seeded_and_picklable():
    forest = RandomForestClassifier(3)
    U = from_sklearn(forest, seed=1)
    assert from_sklearn(forest, seed=1) == U
    forest.set_params(n_estimators=50)
    before = np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002
    W, V = TRAIN * U, TRAIN * pickle.loads(pickle.dumps(U))
    assert (np.random.get_state()[1].tolist(), np.random.get_state()[2]) == before  # noqa: NPY002
    assert len(W.estimator) == 3 and not hasattr(forest, "estimators_")
    assert_array_equal(TEST * pickle.loads(pickle.dumps(W)), TEST * V)
    assert (TEST[:0] * W).shape == (0, 8)


def test_slips_get_their_remedy():
    with pytest.raises(TypeError, match=r"from_sklearn\(SVC\(\)\)"):
        TRAIN * SVC()
    with pytest.raises(TypeError, match=r"from_sklearn\(SVC\(\)\)"):
        from_sklearn(SVC)
    with pytest.raises(TypeError, match="cannot map new objects"):
        from_sklearn(DBSCAN())


@pytest.mark.filterwarnings("ignore::prpy.PRWarning", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("U", [ldc, pcam(2) * fisherc, knnc(3), treec, pcam, fisherm, sigm, linearr], ids=repr)
def test_mappings_pass_scikit_learns_checks(U):
    check_estimator(to_sklearn(U))


def test_the_kind_of_estimator_follows_from_the_mapping():
    kinds = [
        (is_classifier(e), is_regressor(e)) for e in map(to_sklearn, ([ldc, qdc] * meanc, pcam * linearr, [ldc, qdc]))
    ]
    assert kinds == [(True, False), (False, True), (False, False)]


def test_pipelines_and_searches_give_what_scikit_learns_own_estimators_give():
    X, y = +wine(), wine().labels
    ours = make_pipeline(StandardScaler(), to_sklearn(pcam(2)), to_sklearn(knnc(1)))
    theirs = make_pipeline(StandardScaler(), PCA(2), KNeighborsClassifier(1))
    assert_allclose(cross_val_score(ours, X, y), cross_val_score(theirs, X, y))
    ours = GridSearchCV(to_sklearn(pcam * knnc), {"pcam__n": [1, 3], "knnc__k": [1]}).fit(X, y)
    theirs = GridSearchCV(make_pipeline(PCA(), KNeighborsClassifier(1)), {"pca__n_components": [1, 3]}).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], atol=0.01)
    assert ours.best_estimator_.mapping == pcam(ours.best_params_["pcam__n"]) * knnc(1)
    aucs = (cross_val_score(e, X, y, scoring="roc_auc_ovr") for e in (to_sklearn(ldc), LinearDiscriminantAnalysis()))
    assert_allclose(*aucs, atol=0.002)


def test_options_are_parameters_at_any_depth():
    estimator = to_sklearn(pcam * [fisherc, mclassc(ldc), fisherc] * meanc)
    estimator.set_params(pcam=klm, pcam__n=2, **{"stack__mclassc__classifier__r": 0.1, "stack__fisherc-2": nmc})
    assert estimator.mapping == klm(2) * [fisherc, mclassc(ldc(0.1)), nmc] * meanc
    assert to_sklearn(knnc(3)).get_params()["k"] == 3
    with pytest.raises(ValueError, match=r"no parameter 'q'. It has k"):
        to_sklearn(knnc).set_params(q=1)


def test_frames_keep_their_categories_and_labels_their_type():
    frame = golf().to_frame()
    X, y = frame.iloc[:, :-1], frame["label"]
    assert to_sklearn(id3c).fit(X, y).score(X, y) == 1
    assert to_sklearn(ldc).fit(+TRAIN, TRAIN.nlab.astype(float)).predict(+TEST).dtype == float
    assert_array_equal(to_sklearn(TRAIN * ldc).fit(+TEST, TEST.labels).predict(+TEST), TEST * (TRAIN * ldc) * labeld)
