"""Logistic regression and the perceptron."""

from functools import partial

from sklearn.linear_model import Perceptron

from benchmarks.job import Job, blobs, both_builds, fit_and_predict, halves, train_and_test
from prpy import breast, digits, loglc, logmlc, perlc


def logistic(U, name, data, goal, solvers=("lbfgs", "newton-cholesky")):
    peers = {}
    for solver in solvers:
        peers |= both_builds(
            partial(lambda s, find: find("linear_model.LogisticRegression")(solver=s), solver), label=solver
        )
    return Job(f"{U}, {name}", data, train_and_test(lambda: U), peers, goal)


def perceptron(name, data, goal):
    """Both sides make the same number of passes."""
    peers = {"sklearn": fit_and_predict(partial(Perceptron, tol=None))}
    return Job(f"perlc, {name}", data, train_and_test(lambda: perlc), peers, goal)


JOBS = [
    logistic(loglc, "200,000 x 50", partial(blobs, 200_000, 50, 2), 3),
    logistic(logmlc, "50,000 x 30, 6 classes", partial(blobs, 50_000, 30, 6), 3),
    logistic(loglc, "lab size, 2 classes", partial(blobs, 200, 10, 2, modes=2), 3),
    logistic(logmlc, "lab size, 2 classes", partial(blobs, 200, 10, 2, modes=2), 3),
    logistic(loglc, "lab size, 8 classes", partial(blobs, 200, 10, 8), 3),
    logistic(logmlc, "lab size, 8 classes", partial(blobs, 200, 10, 8), 3),
    logistic(loglc, "breast", lambda: halves(breast()), 2),
    logistic(logmlc, "digits", lambda: halves(digits()), 1, ["lbfgs"]),
    logistic(logmlc, "10,000 x 30, 100 classes", partial(blobs, 10_000, 30, 100), 1, ["lbfgs"]),
    logistic(logmlc, "400 x 5,000, 6 classes", partial(blobs, 400, 5000, 6), 1, ["lbfgs"]),
    perceptron("lab size, 2 classes", partial(blobs, 200, 10, 2, modes=2), 3),
    perceptron("lab size, 8 classes", partial(blobs, 200, 10, 8), 3),
    perceptron("10,000 x 20", partial(blobs, 10_000, 20, 2, modes=2), 2),
]
