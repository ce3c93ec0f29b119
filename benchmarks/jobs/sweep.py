"""Every main routine on shapes that nothing was tuned to, and through each way in. None may be slower than its peer."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.ndimage import shift, zoom
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from benchmarks.job import Job, Split, blobs, both_builds, fit_and_predict, train_and_test
from prpy import *

CLASSIFIERS = [
    (ldc, lambda find: LinearDiscriminantAnalysis(solver="lsqr")),
    (qdc(0, 0.01), lambda find: QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01)),
    (udc, lambda find: GaussianNB()),
    (nmc, lambda find: find("neighbors.NearestCentroid")()),
    (fisherc, lambda find: find("linear_model.RidgeClassifier")()),
    (logmlc, lambda find: find("linear_model.LogisticRegression")()),
    (knnc(3), lambda find: find("neighbors.KNeighborsClassifier")(3)),
    (treec, lambda find: find("tree.DecisionTreeClassifier")(criterion="entropy")),
    (randomforestc(20), lambda find: find("ensemble.RandomForestClassifier")(20)),
    (libsvc, lambda find: find("svm.SVC")(kernel="linear")),
]
FEATURES = [
    (pcam(5), lambda find: find("decomposition.PCA")(5)),
    (fisherm(2), lambda find: LinearDiscriminantAnalysis(n_components=2)),
    (scalem("variance"), lambda find: find("preprocessing.StandardScaler")()),
    (scalem("domain"), lambda find: find("preprocessing.MinMaxScaler")()),
    (normm(2), lambda find: find("preprocessing.Normalizer")()),
    (polym(2, True), lambda find: find("preprocessing.PolynomialFeatures")(2, include_bias=False)),
]


@cache
def unbalanced_text():
    d, names = blobs(7000, 15, 20, seed=7), np.array(["rare", *["seldom"] * 3, *["common"] * 16])
    return Split(d.X, names[d.y], d.X_test, names[d.y_test])


@cache
def pixels():
    """The digits, enlarged to 16 by 16 bytes and moved about."""
    A, rng = digits(), np.random.default_rng(8)
    images = zoom(A.data.reshape(-1, 8, 8), (1, 2, 2), order=1)
    X = np.array([[shift(15 * image, rng.integers(-1, 2, 2), order=0).ravel() for image in images] for _ in range(2)])
    X, y = X.astype(np.uint8), np.tile(A.labels, 2)
    return Split(X[:, :1200].reshape(-1, 256), np.tile(y[:1200], 2), X[0, 1200:], y[1200 : len(A)])


@cache
def frames(objects):
    d, names = blobs(objects, 12, 3, seed=9), np.array(["red", "green", "blue"])
    table = partial(pd.DataFrame, columns=list("abcdefghijkl"))
    return Split(table(d.X), pd.Series(names[d.y]), table(d.X_test), pd.Series(names[d.y_test]))


SHAPES = {
    "100 classes": cache(partial(blobs, 6000, 25, 100, tests=2000, seed=6)),
    "unbalanced text labels": unbalanced_text,
    "byte pixels": pixels,
    "DataFrame of 150": partial(frames, 150),
    "DataFrame of 8,000": partial(frames, 8000),
}


def one_object(U, make_peer, way):
    """Training is not timed."""

    def data():
        d = frames(500) if way == "DataFrame" else blobs(500, 12, 3, seed=10)
        return d.X_test[:1], prdataset(d.X, d.y) * U, {name: fit(d) for name, fit in fits.items()}

    def peer(name):
        return lambda d: d[2][name].predict(d[0])

    fits = both_builds(make_peer, lambda make: lambda d: make().fit(d.X, d.y))
    peers = {name: peer(name) for name in fits}
    return Job(f"sweep: {U}, one object as {way}", data, lambda d: d[0] * d[1] * labeld, peers)


def as_estimator(U, make_peer):
    ours = fit_and_predict(partial(to_sklearn, U))
    return Job(f"sweep: to_sklearn({U}), 300 x 8", partial(blobs, 300, 8, 3, seed=11), ours, both_builds(make_peer))


def transforming(U, make_peer, objects):
    def ours(d):
        d.X_test * (prdataset(d.X, d.y) * U if isinstance(U, Untrained) else U)

    def theirs(make):
        return lambda d: make().fit(d.X, d.y).transform(d.X_test)

    data = partial(blobs, objects, 15, 4, seed=12)
    return Job(f"sweep: {U}, {objects:,} x 15", data, ours, both_builds(make_peer, theirs))


JOBS = [
    *(
        Job(f"sweep: {U}, {shape}", data, train_and_test(lambda U=U: U), both_builds(make_peer))
        for U, make_peer in CLASSIFIERS
        for shape, data in SHAPES.items()
        if not (U is libsvc and shape == "100 classes")  # svm.py has that
    ),
    *(one_object(*pair, way) for pair in CLASSIFIERS for way in ("array", "DataFrame")),
    *(as_estimator(*pair) for pair in CLASSIFIERS),
    *(transforming(*pair, objects) for pair in FEATURES for objects in (150, 150_000)),
]
