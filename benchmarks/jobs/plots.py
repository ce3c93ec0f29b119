"""A sheet of decision surfaces, from the arrays to the rendered pixels."""

from functools import partial

import matplotlib.pyplot as plt
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from benchmarks.job import Job, blobs, libraries
from prpy import knnc, ldc, libsvc, prdataset, qdc, surfaces, treec, udc

RESOLUTION = 200


def render(figure):
    figure.canvas.draw()
    plt.close(figure)


def ours(d):
    plt.switch_backend("agg")
    classifiers = [knnc(5), udc, treec, ldc, qdc, libsvc("r", 1)]
    render(surfaces(prdataset(d.X, d.y), classifiers, prdataset(d.X_test, d.y_test), RESOLUTION).figure)


def theirs(find, d):
    """The same sheet, with the same savings: no layout engine, and ticks on the first panel only."""
    estimators = [
        find("neighbors.KNeighborsClassifier")(5),
        GaussianNB(),
        DecisionTreeClassifier(criterion="entropy"),
        LinearDiscriminantAnalysis(),
        QuadraticDiscriminantAnalysis(),
        find("svm.SVC")(gamma=1),
    ]
    figure = plt.figure(figsize=(10.4, 6.6))
    ax = figure.add_subplot(2, 4, 1, title="data", xlabel="feature 0", ylabel="feature 1")
    figure.legend(*ax.scatter(*d.X.T, c=d.y, s=15).legend_elements(), loc="lower center", ncols=8)
    for i, estimator in enumerate(estimators, 2):
        error = 1 - estimator.fit(d.X, d.y).score(d.X_test, d.y_test)
        ax = figure.add_subplot(2, 4, i, title=f"{type(estimator).__name__}\ntest error {error:.3f}")
        ax.xaxis.set_visible(False)
        ax.yaxis.set_visible(False)
        DecisionBoundaryDisplay.from_estimator(
            estimator, d.X, grid_resolution=RESOLUTION, response_method="predict", alpha=0.2, ax=ax
        )
        ax.scatter(*d.X.T, c=d.y, s=15)
    render(figure)


PEERS = {name: partial(theirs, find) for name, find in libraries().items()}
JOBS = [
    Job(f"surfaces of 6 classifiers, 200 x 2, {classes} classes", partial(blobs, 200, 2, classes), ours, PEERS, 2)
    for classes in (2, 8)
]
