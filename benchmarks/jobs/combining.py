"""Stacking, bagging, boosting and the chain search."""

from functools import partial
from itertools import product

from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from benchmarks.job import Job, Split, blobs, fit_and_predict, train_and_test
from prpy import *

LDA = partial(LinearDiscriminantAnalysis, solver="lsqr")


class Outputs(TransformerMixin, BaseEstimator):
    """A classifier as the first step of a pipeline."""

    def __init__(self, classifier):
        self.classifier = classifier

    def fit(self, X, y):
        self.classifier_ = clone(self.classifier).fit(X, y)
        return self

    def transform(self, X):
        return getattr(self.classifier_, "predict_proba", self.classifier_.decision_function)(X)


def stacking(n_jobs):
    members = [("lda", LDA()), ("qda", QuadraticDiscriminantAnalysis()), ("nb", GaussianNB())]
    return StackingClassifier(members, RidgeClassifier(), cv=10, n_jobs=n_jobs)


def bagging(n_jobs):
    return BaggingClassifier(DecisionTreeClassifier(criterion="entropy"), 25, n_jobs=n_jobs)


def grid_search(n_jobs):
    last = [RidgeClassifier(), LDA(), QuadraticDiscriminantAnalysis(reg_param=1e-3)]
    first = ["passthrough", PCA(0.95), *map(Outputs, last)]
    grid = [{"first": [a], "last": [b]} for a, b in product(first, last)]
    return GridSearchCV(Pipeline([("first", "passthrough"), ("last", LDA())]), grid, cv=5, n_jobs=n_jobs)


def on_one_core_and_all(make):
    return {f"sklearn n_jobs={n}": fit_and_predict(partial(make, n)) for n in (1, -1)}


def eight_classes():
    train, test = (genmdat("gendatm", 2, [m] * 8, seed=m) for m in (50, 200))
    return Split(+train, train.nlab, +test, test.nlab)


def ensembles(objects, features):
    data, size = partial(blobs, objects, features, 4, modes=2), f"{objects:,} x {features}"
    stack = train_and_test(lambda: crossfit([ldc, qdc, udc] * classc) * fisherc)
    boosting = {"sklearn": fit_and_predict(partial(AdaBoostClassifier, n_estimators=50))}
    return [
        Job(f"stacking, {size}", data, stack, on_one_core_and_all(stacking), 2),
        Job(
            f"baggingc(treec, 25), {size}",
            data,
            train_and_test(lambda: baggingc(treec, 25)),
            on_one_core_and_all(bagging),
            2,
        ),
        Job(f"adaboostc(stumpc, 50), {size}", data, train_and_test(lambda: adaboostc(stumpc, 50)), boosting, 2),
    ]


search = train_and_test(lambda: bestc(chains([pcam(0.95), fisherc, ldc, qdc([], [], 1e-6)])))
JOBS = [
    *ensembles(200, 10),
    *ensembles(10_000, 20),
    Job("chain search, 400 x 2", eight_classes, search, on_one_core_and_all(grid_search), 10),
    Job("chain search, 20,000 x 30", partial(blobs, 20_000, 30, 6), search, on_one_core_and_all(grid_search), 10),
]
