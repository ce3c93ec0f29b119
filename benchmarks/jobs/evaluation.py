"""Cross-validation, curves, searches and measures."""

import warnings
from functools import partial

import numpy as np
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_score,
    learning_curve,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline

import prpy as pr
from benchmarks.job import Job, Split, blobs, halves
from prpy import fisherc, knnc, ldc, nmc, pcam, prcrossval, prdataset, qdc, udc

LDA = partial(LinearDiscriminantAnalysis, solver="lsqr")
FEATURES = [2, 4, 8, 12, 20, 30, 40, 50]
SIZES = [5, 10, 20, 40]


def cross_validation(name, data, U, estimator, folds, goal):
    splits = LeaveOneOut() if folds is None else StratifiedKFold(folds, shuffle=True, random_state=0)
    return Job(
        f"{'leave-one-out' if folds is None else f'{folds}-fold'} {U}, {name}",
        data,
        lambda d: prcrossval(prdataset(d.X, d.y), U, folds, seed=0),
        {"sklearn": lambda d: 1 - cross_val_score(estimator, d.X, d.y, cv=splits).mean()},
        goal,
    )


def our_feature_curve(d):
    return pr.clevalf(prdataset(d.X, d.y), pcam(0.95) * ldc, FEATURES, repeats=12, seed=0).error.mean()


def peer_feature_curve(d):
    """Like `clevalf`, it scores the training set too."""
    errors = []
    for repeat in range(12):
        X, X_test, y, y_test = train_test_split(d.X, d.y, train_size=0.5, stratify=d.y, random_state=repeat)
        for k in FEATURES:
            fitted = make_pipeline(PCA(0.95), LDA()).fit(X[:, :k], y)
            errors.append([np.mean(fitted.predict(B[:, :k]) != labels) for B, labels in ((X_test, y_test), (X, y))])
    return np.mean(errors, axis=0)[0]


def peer_learning_curve(d):
    sizes = np.multiply(SIZES, len(set(d.y)))
    return 1 - learning_curve(LDA(), d.X, d.y, train_sizes=sizes, cv=10, shuffle=True, random_state=0)[2].mean()


def selection(name, data, selector, make_peer, goal):
    """The score is the test error of the linear discriminant on the chosen features."""

    def error(d, chosen):
        return prdataset(d.X_test[:, chosen], d.y_test) * (prdataset(d.X[:, chosen], d.y) * ldc) * pr.testc

    def peer(d):
        with warnings.catch_warnings(action="ignore"):
            return error(d, make_peer().fit(d.X, d.y).get_support())

    return Job(
        f"{selector}, {name}",
        data,
        lambda d: error(d, (prdataset(d.X, d.y) * selector).features),
        {"sklearn": peer},
        goal,
    )


def sequential(estimator, k, direction="forward"):
    return partial(SequentialFeatureSelector, estimator, n_features_to_select=k, direction=direction, cv=5)


def our_tuning(d):
    W = prdataset(d.X, d.y) * pr.bestc([knnc(k) for k in range(1, 20, 2)], seed=0)
    return prdataset(d.X_test, d.y_test) * W * pr.testc


def peer_tuning(d):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 20, 2)})
    return 1 - search.fit(d.X, d.y).score(d.X_test, d.y_test)


def confidences(objects):
    d = blobs(objects, 5, 2)
    return Split(d.X, d.y, GaussianNB().fit(d.X, d.y).predict_proba(d.X), d.y)


def measure(name, ours, peer, objects):
    def our_side(d):
        return ours(prdataset(d.X_test, d.y, featlab=[0, 1]))

    return Job(f"{name}, {objects:,} objects", partial(confidences, objects), our_side, {"sklearn": peer})


def measures(objects):
    return [
        measure("testauc", pr.testauc, lambda d: 1 - metrics.roc_auc_score(d.y, d.X_test[:, 1]), objects),
        measure(
            "prroc", lambda D: pr.prroc(D).error[0], lambda d: metrics.roc_curve(d.y, d.X_test[:, 1])[0][-1], objects
        ),
        measure(
            "confmat",
            lambda D: pr.confmat(D)[0, 1] / len(D),
            lambda d: metrics.confusion_matrix(d.y, d.X_test.argmax(axis=1))[0, 1] / len(d.y),
            objects,
        ),
    ]


def digits():
    return halves(pr.digits())


lab, thousand, searched = partial(blobs, 200, 10, 4), partial(blobs, 1000, 20, 3), partial(blobs, 2000, 40, 4)
pca_qda = make_pipeline(PCA(20), QuadraticDiscriminantAnalysis())

JOBS = [
    cross_validation("30,000 x 50", partial(blobs, 30_000, 50, 6), pcam(20) * qdc, pca_qda, 10, 10),
    cross_validation("digits", digits, pcam(20) * qdc, pca_qda, 10, 2),
    cross_validation("200 x 10", lab, pcam(0.95) * fisherc, make_pipeline(PCA(0.95), RidgeClassifier()), 10, 5),
    cross_validation("100 classes", partial(blobs, 10_000, 30, 100), ldc, LDA(), 10, 2),
    cross_validation("1,000 x 20", thousand, ldc, LDA(), None, 100),
    cross_validation("1,000 x 20", thousand, qdc, QuadraticDiscriminantAnalysis(), None, 50),
    cross_validation("1,000 x 20", thousand, udc, GaussianNB(), None, 50),
    cross_validation("1,000 x 20", thousand, nmc, NearestCentroid(), None, 50),
    cross_validation("digits", digits, ldc, LDA(), None, 50),
    Job("clevalf, 3,000 x 50", partial(blobs, 3000, 50, 8), our_feature_curve, {"sklearn": peer_feature_curve}, 8),
    Job(
        "cleval, 400 x 10",
        partial(blobs, 400, 10, 4),
        lambda d: pr.cleval(prdataset(d.X, d.y), ldc, SIZES, 10, seed=0).error.mean(),
        {"sklearn": peer_learning_curve},
        5,
    ),
    Job("bestc of 10 knnc, 200 x 10", lab, our_tuning, {"sklearn": peer_tuning}, 10),
    selection("2,000 x 40", searched, pr.featself(ldc, 6, 5, seed=0), sequential(LDA(), 6), 20),
    selection("digits", digits, pr.featself(ldc, 4, 5, seed=0), sequential(LDA(), 4), 20),
    selection("200 x 10", lab, pr.featself(fisherc, 4, 5, seed=0), sequential(RidgeClassifier(), 4), 5),
    selection("200 x 10", lab, pr.featselb("NN", 4), sequential(KNeighborsClassifier(1), 4, "backward"), 20),
    selection("400 x 5,000", partial(blobs, 400, 5000, 6), pr.featseli("maha-s", 20), partial(SelectKBest, k=20), 1),
    *measures(200),
    *measures(1_000_000),
]
