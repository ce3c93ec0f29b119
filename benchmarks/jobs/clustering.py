"""Clustering and mixtures. The score of k-means is the share of the scatter that is left within the clusters."""

from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from sklearn.metrics import davies_bouldin_score
from sklearn.mixture import GaussianMixture

from benchmarks.job import Job, Split, blobs, both_builds, halves, train_and_test
from prpy import breast, dbi, digits, gendatb, hclust, mogc, prdataset, prkmeans


class ScatterShare:
    """The score of a clustering, worked out only when it is printed, so that it is not timed."""

    def __init__(self, X, clusters):
        self.X, self.clusters = X, clusters

    def __format__(self, form):
        spread = prdataset(self.X, self.clusters).spread
        return format(spread.scatters.sum() / spread.total().sum(), form)


def k_means_job(name, data, k, starts, goal):
    def theirs(make_estimator):
        return lambda X: ScatterShare(X, make_estimator().fit(X).labels_)

    peers = both_builds(lambda find: find("cluster.KMeans")(k, n_init=starts, random_state=0), theirs)
    U = prkmeans(k, starts=starts, seed=0)
    return Job(f"prkmeans({k}), {starts} starts, {name}", data, lambda X: ScatterShare(X, X * U), peers, goal)


def mixture_per_class(n, d):
    classes, sizes = np.unique(d.y, return_counts=True)
    logs = [GaussianMixture(n, random_state=0).fit(d.X[d.y == label]).score_samples(d.X_test) for label in classes]
    return np.mean(classes[(np.column_stack(logs) + np.log(sizes)).argmax(axis=1)] != d.y_test)


def mixture_job(name, data, n):
    peers = {"sklearn": partial(mixture_per_class, n)}
    return Job(f"mogc({n}), {name}", data, train_and_test(lambda: mogc(n, seed=0)), peers, 2)


def bananas(objects):
    A, B = (gendatb([objects // 2] * 2, seed=seed) for seed in (1, 2))
    return Split(A.data, A.labels, B.data, B.labels)


def hierarchy_job(objects, method):
    def data():
        return squareform(pdist(blobs(objects, 10, 5).X))

    def ours(D):
        hclust(D, method, 5)

    def theirs(D):
        fcluster(linkage(squareform(D), method), 5, "maxclust")

    return Job(f"hclust, {method}, {objects:,} objects", data, ours, {"scipy": theirs}, 0.9)


def index_job(objects):
    peers = {"sklearn": lambda d: davies_bouldin_score(d.X, d.y)}
    return Job(f"dbi, {objects:,} x 20", partial(blobs, objects, 20, 8), lambda d: dbi(d.X, d.y), peers)


JOBS = [
    k_means_job("200 x 10", lambda: blobs(200, 10, 8).X, 8, 10, 2),
    k_means_job("digits", lambda: digits().data.copy(), 10, 10, 2),
    k_means_job("200,000 x 20, overlapping", lambda: blobs(200_000, 20, 16, 1).X, 16, 3, 2),
    k_means_job("200,000 x 20, apart", lambda: make_blobs(200_000, 20, centers=16, random_state=0)[0], 16, 3, 2),
    k_means_job("20,000 x 200", lambda: blobs(20_000, 200, 100, 1).X, 100, 1, 1),
    mixture_job("200 bananas", partial(bananas, 200), 3),
    mixture_job("200 x 10", partial(blobs, 200, 10, 2, modes=2), 2),
    mixture_job("breast", lambda: halves(breast()), 2),
    mixture_job("digits", lambda: halves(digits()), 2),
    mixture_job("100,000 bananas", partial(bananas, 100_000), 3),
    mixture_job("100,000 x 20", partial(blobs, 100_000, 20, 4, modes=3), 3),
    *(hierarchy_job(objects, method) for objects in (200, 3000) for method in ("single", "average")),
    index_job(200),
    index_job(200_000),
]
