"""Support vector machines, kernels and distances."""

from functools import partial

import numpy as np

from benchmarks.job import Job, Split, blobs, both_builds, halves, train_and_test
from prpy import breast, digits, distm, libsvc, nusvc, prdataset, proxm, svc, wine


def standardised(d):
    """Scaled so that scikit-learn's default gamma is 1 / features."""
    return d._replace(X=d.X / d.X.std(), X_test=d.X_test / d.X.std())


def overlapping(objects, features, classes, **options):
    return standardised(blobs(objects, features, classes, **{"modes": 3, **options}))


def unbalanced(objects, features):
    d = overlapping(objects, features, 20)
    return Split(d.X, np.where(d.y == 0, "rare", "common"), d.X_test, np.where(d.y_test == 0, "rare", "common"))


def machine(U, name, data, goal, estimator="SVC", **options):
    def peer(find):
        return find(f"svm.{estimator}")(**options)

    return Job(f"{U.__name__} {name}", data, train_and_test(lambda: U), both_builds(peer), goal)


def radial(routine, name, data, features, goal, **options):
    return machine(routine("r", features**0.5), f"radial, {name}", data, goal, gamma=1 / features, **options)


def linear(routine, name, data, goal, **options):
    return machine(routine, f"linear, {name}", data, goal, kernel="linear", **options)


def matrix(name, ours, peer, objects, features, **options):
    def theirs(make):
        return lambda d: make()(d.X_test, d.X, **options)

    peers = {"sklearn": both_builds(lambda find: find(peer), theirs)["sklearn"]}
    data = partial(overlapping, objects, features, 2)
    return Job(f"{name}, {objects:,} x {features}", data, lambda d: ours(d), peers)


def proximity(kind, p, peer, objects, features, **options):
    def ours(d):
        return d.X_test * (prdataset(d.X) * proxm(kind, p))

    return matrix(f"proxm('{kind}', {p})", ours, f"metrics.{peer}", objects, features, **options)


JOBS = [
    radial(libsvc, "10,000 x 20", partial(overlapping, 10_000, 20, 2), 20, 4),
    radial(libsvc, "10,000 x 20, nearly separable", partial(overlapping, 10_000, 20, 2, modes=1), 20, 4),
    radial(libsvc, "10,000 x 20, unbalanced", partial(unbalanced, 10_000, 20), 20, 2),
    radial(libsvc, "5,000 x 20, 6 classes", partial(overlapping, 5000, 20, 6), 20, 2),
    radial(libsvc, "2,000 x 20, 100 classes", partial(overlapping, 2000, 20, 100, modes=1), 20, 1),
    radial(libsvc, "digits", lambda: halves(digits()), 2300, 2),
    linear(libsvc, "5,000 x 20", partial(overlapping, 5000, 20, 2), 2),
    linear(libsvc, "raw breast", lambda: halves(breast()), 3),
    linear(libsvc, "raw wine", lambda: halves(wine()), 3),
]
for classes in (2, 8):
    lab, name = partial(overlapping, 200, 10, classes, modes=1), f"lab size, {classes} classes"
    JOBS += [
        radial(libsvc, name, lab, 10, 3),
        linear(libsvc, name, lab, 3),
        radial(svc, name, lab, 10, 3),
        linear(svc, name, lab, 3),
        machine(nusvc("r", 10**0.5, 0.1), f"radial, {name}", lab, 3, "NuSVC", gamma=0.1, nu=0.1),
    ]
for size in ((200, 10), (4000, 50)):
    JOBS += [
        matrix("distm", lambda d: distm(d.X_test, d.X), "metrics.euclidean_distances", *size, squared=True),
        proximity("d", 1, "euclidean_distances", *size),
        proximity("r", 5, "pairwise_kernels", *size, metric="rbf", gamma=1 / 25),
        proximity("p", 3, "pairwise_kernels", *size, metric="poly", gamma=1),
        proximity("c", 1, "pairwise_distances", *size, metric="cityblock"),
        proximity("o", 1, "pairwise_distances", *size, metric="cosine"),
    ]
