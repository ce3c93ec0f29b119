"""Nearest neighbours and Parzen densities."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KernelDensity, KNeighborsClassifier, KNeighborsRegressor

from benchmarks.job import Job, blobs, both_builds, fit_and_predict, halves, train_and_test
from prpy import digits, gendatr, knnc, knnr, ksmoothr, parzenc, parzenm, prcrossval, prdataset, testr


def waves(objects, features, tests=None):
    """`blobs` with a real target."""
    d = blobs(objects, features, 4, tests)
    return d._replace(y=np.sin(d.X[:, 0]) + d.y / 4, y_test=np.sin(d.X_test[:, 0]) + d.y_test / 4)


def regress(U):
    return lambda d: gendatr(d.X_test, d.y_test) * (gendatr(d.X, d.y) * U) * testr


def squared_error(make_estimator):
    return lambda d: np.mean((make_estimator().fit(d.X, d.y).predict(d.X_test) - d.y_test) ** 2)


def neighbour_peers(kind, run, k, **options):
    """With threads and without: starting them costs scikit-learn more than a small search does."""
    path = f"neighbors.KNeighbors{kind}"
    peers = both_builds(lambda find: find(path)(k, n_jobs=-1, **options), run)
    return peers | both_builds(lambda find: find(path)(k, **options), run, "serial")


def voting(size, data, goal, k=5, metric="euclidean"):
    U = knnc(k, metric)
    peers = neighbour_peers("Classifier", fit_and_predict, k, metric=metric)
    return Job(f"{U}, {size}", data, train_and_test(lambda: U), peers, goal)


def averaging(size, data, goal):
    return Job(f"knnr, {size}", data, regress(knnr), neighbour_peers("Regressor", squared_error, 3), goal)


def parzen(size, data):
    peers = {"sklearn": fit_and_predict(KernelDensities)}
    return Job(f"parzenc(0.7), {size}", data, train_and_test(lambda: parzenc(0.7)), peers, 3)


def density(size, data):
    peers = {"sklearn": lambda d: -KernelDensity(bandwidth=0.7).fit(d.X).score_samples(d.X_test).mean()}
    return Job(f"parzenm(0.7), {size}", data, lambda d: -(d.X_test * (d.X * parzenm(0.7))).scores.mean(), peers, 3)


def smoothing(size, data):
    def peer(d):
        estimator = partial(KNeighborsRegressor, len(d.X), weights=lambda D: np.exp(-D * D))
        return squared_error(estimator)(d)

    return Job(f"ksmoothr, {size}", data, regress(ksmoothr), {"sklearn": peer}, 3)


class KernelDensities(ClassifierMixin, BaseEstimator):
    """Parzen's classifier, made of scikit-learn's parts."""

    def fit(self, X, y):
        self.classes_, self.sizes_ = np.unique(y, return_counts=True)
        self.densities_ = [KernelDensity(bandwidth=0.7).fit(X[y == label]) for label in self.classes_]
        return self

    def predict(self, X):
        logs = np.column_stack([density.score_samples(X) for density in self.densities_])
        return self.classes_[np.argmax(logs + np.log(self.sizes_), axis=1)]


def leave_one_out(U, estimator):
    peers = {"sklearn": lambda d: 1 - cross_val_score(estimator, d.X, d.y, cv=LeaveOneOut()).mean()}
    data = partial(blobs, 1000, 20, 3)
    return Job(f"leave-one-out of {U}, 1,000 x 20", data, lambda d: prcrossval(prdataset(d.X, d.y), U), peers, 50)


JOBS = [
    voting("200 x 10", partial(blobs, 200, 10, 8), 3),
    voting("100,000 x 3", partial(blobs, 100_000, 3, 4), 2),
    voting("30,000 x 80", partial(blobs, 30_000, 80, 4, tests=5000), 2),
    voting("50,000 x 8", partial(blobs, 50_000, 8, 4, tests=10_000), 2),
    voting("digits", lambda: halves(digits()), 2),
    voting("200 x 10", partial(blobs, 200, 10, 8), 3, k=1),
    voting("100,000 x 3", partial(blobs, 100_000, 3, 4), 2, k=1),
    voting("100,000 x 2, 100 classes", partial(blobs, 100_000, 2, 100), 2, k=1),
    voting("30,000 x 80", partial(blobs, 30_000, 80, 4, tests=5000), 2, k=1),
    voting("10,000 x 40", partial(blobs, 10_000, 40, 4, tests=2000), 1, metric="cityblock"),
    voting("10,000 x 40", partial(blobs, 10_000, 40, 4, tests=2000), 2, metric="cosine"),
    averaging("200 x 10", partial(waves, 200, 10), 3),
    averaging("100,000 x 3", partial(waves, 100_000, 3), 2),
    averaging("100,000 x 20", partial(waves, 100_000, 20, tests=5000), 2),
    parzen("200 x 10", partial(blobs, 200, 10, 8)),
    parzen("10,000 x 10", partial(blobs, 10_000, 10, 4, tests=2000)),
    density("200 x 2", partial(blobs, 200, 2, 2)),
    density("20,000 x 2", partial(blobs, 20_000, 2, 2, tests=1000)),
    smoothing("200 x 2", partial(waves, 200, 2)),
    smoothing("5,000 x 2", partial(waves, 5000, 2, tests=1000)),
    leave_one_out(knnc(5), KNeighborsClassifier(5)),
    leave_one_out(knnc, KNeighborsClassifier(5)),  # prpy also chooses k anew without each object
    leave_one_out(parzenc(0.7), KernelDensities()),
]
