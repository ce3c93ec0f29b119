"""The regressors. The score is the mean squared error."""

from functools import partial

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_diabetes
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge

from benchmarks.job import Job, Split, blobs, both_builds
from prpy import gendatr, gpr, lassor, linearr, plsr, proxm, ridger, svmr, testr


def plane(objects, features):
    """Correlated features, of which every third counts."""
    d, rng = blobs(objects, features, 3), np.random.default_rng(1)
    slopes = rng.normal(size=features) * (np.arange(features) % 3 == 0)
    y, y_test = (X @ slopes + rng.normal(size=len(X)) for X in (d.X, d.X_test))
    return Split(d.X, y, d.X_test, y_test)


def diabetes():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    return Split(X[::2].copy(), y[::2].copy(), X[1::2].copy(), y[1::2].copy())


def ours(U):
    return lambda d: gendatr(d.X_test, d.y_test) * (gendatr(d.X, d.y) * U) * testr


def theirs(make_estimator):
    return lambda d: np.mean((make_estimator().fit(d.X, d.y).predict(d.X_test) - d.y_test) ** 2)


def linear_jobs(name, data, goal):
    for U, path in (linearr, "linear_model.LinearRegression"), (ridger, "linear_model.Ridge"):
        yield Job(f"{U}, {name}", data, ours(U), both_builds(lambda find, path=path: find(path)(), theirs), goal)


def wide_jobs():
    """Intel's build takes many seconds here."""
    for U, estimator in (linearr, LinearRegression), (ridger, Ridge):
        yield Job(f"{U}, 400 x 5,000", partial(plane, 400, 5000), ours(U), {"sklearn": theirs(estimator)})


def lasso_job(objects):
    """The peer gets the penalty on the 1-norm that has the same solution."""
    data, lam = partial(plane, objects, 20), objects / 100
    alpha = {}

    def with_alpha():
        d = data()
        alpha["alpha"] = lam * abs((gendatr(d.X, d.y) * lassor(lam)).weights).sum() / objects
        return d

    peers = both_builds(lambda find: find("linear_model.Lasso")(**alpha), theirs)
    return Job(f"lassor, {objects:,} x 20", with_alpha, ours(lassor(lam)), peers)


def pls_job(objects):
    peers = {"sklearn": theirs(partial(PLSRegression, 5, scale=False))}
    return Job(f"plsr(5), {objects:,} x 20", partial(plane, objects, 20), ours(plsr(5)), peers)


def process_job(objects):
    peers = {
        "sklearn process": theirs(lambda: GaussianProcessRegressor(RBF(5 / 2**0.5), alpha=1, optimizer=None)),
        "sklearn kernel ridge": theirs(partial(KernelRidge, kernel="rbf", gamma=1 / 25)),
    }
    return Job(f"gpr, radial, {objects:,} x 10", partial(plane, objects, 10), ours(gpr(proxm("r", 5))), peers)


def support_job(objects):
    peers = both_builds(lambda find: find("svm.SVR")(C=1000 / objects, epsilon=0.2, gamma=1 / 25), theirs)
    return Job(f"svmr, radial, {objects:,} x 10", partial(plane, objects, 10), ours(svmr(0.001, "r", 5)), peers)


JOBS = [
    *linear_jobs("200 x 10", partial(plane, 200, 10), 2),
    *linear_jobs("diabetes", diabetes, 2),
    *linear_jobs("100,000 x 5", partial(plane, 100_000, 5), 2),
    *linear_jobs("100,000 x 20", partial(plane, 100_000, 20), 2),
    *linear_jobs("100,000 x 100", partial(plane, 100_000, 100), 2),
    *wide_jobs(),
    *(job(objects) for job in (lasso_job, pls_job) for objects in (200, 100_000)),
    *map(process_job, (200, 2000)),
    *map(support_job, (200, 5000)),
]
