"""The headline expression and the Gaussian classifiers."""

import compileall
import subprocess
import sys
from functools import partial
from pathlib import Path

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import prpy
from benchmarks.job import Job, blobs, both_builds, fit_and_predict, halves, train_and_test
from prpy import digits, fisherc, ldc, pcam, qdc, udc

OUR_SCRIPT = """
from prpy import *
train, test = genmdat('gendatm', 10, [25] * 8, seed=1), genmdat('gendatm', 10, [25] * 8, seed=2)
test * (train * (pcam(0.95) * fisherc)) * testc
"""
PEER_SCRIPT = """
import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
X, y = np.random.default_rng(0).normal(size=(400, 10)), np.arange(400) % 8
make_pipeline(PCA(0.95), RidgeClassifier()).fit(X[:200], y[:200]).score(X[200:], y[200:])
"""


def after_pca(make_classifier, label):
    return both_builds(lambda find: make_pipeline(find("decomposition.PCA")(0.95), make_classifier(find)), label=label)


def headline(name, data, goal):
    peers = after_pca(lambda find: find("linear_model.RidgeClassifier")(), "PCA + ridge")
    peers |= after_pca(lambda find: LinearDiscriminantAnalysis(solver="lsqr"), "PCA + LDA")
    return Job(f"pcam(0.95) * fisherc, {name}", data, train_and_test(lambda: pcam(0.95) * fisherc), peers, goal)


def gaussian(U, estimator, objects, goal):
    data, peers = partial(blobs, objects, 50, 8), {"sklearn": fit_and_predict(estimator)}
    return Job(f"{U}, {objects:,} x 50", data, train_and_test(lambda: U), peers, goal)


def components(n, objects, features):
    peers = both_builds(lambda find: find("decomposition.PCA")(n), lambda make: lambda d: make().fit_transform(d.X))
    data = partial(blobs, objects, features, 10, tests=1)
    return Job(f"pcam({n}), {objects:,} x {features:,}", data, lambda d: d.X * (d.X * pcam(n)), peers)


def as_installed():
    """pip leaves bytecode beside an installed package, as scikit-learn has."""
    compileall.compile_dir(Path(prpy.__file__).parent, quiet=1)


def script(text, _):
    subprocess.run([sys.executable, "-c", text], check=True)


JOBS = [
    headline("200 x 10", partial(blobs, 200, 10, 8), 5),
    headline("200,000 x 100", partial(blobs, 200_000, 100, 8), 2),
    headline("400 x 5,000", partial(blobs, 400, 5000, 6), 2),
    headline("digits", lambda: halves(digits()), 2),
    headline("10,000 x 784", partial(blobs, 10_000, 784, 10), 1),
    components(10, 3000, 1500),
    gaussian(ldc, partial(LinearDiscriminantAnalysis, solver="lsqr"), 200_000, 3),
    gaussian(qdc, QuadraticDiscriminantAnalysis, 100_000, 4),
    gaussian(udc, GaussianNB, 200_000, 4),
    Job("a whole script", as_installed, partial(script, OUR_SCRIPT), {"sklearn": partial(script, PEER_SCRIPT)}, 1.3),
]
