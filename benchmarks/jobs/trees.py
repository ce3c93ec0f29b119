"""Trees, forests, naive Bayes, and the preparing of categories and missing values."""

from functools import partial

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from benchmarks.job import Job, blobs, both_builds, fit_and_predict, halves, train_and_test
from prpy import cartc, cat2real, digits, misval, naivebc, prdataset, randomforestc, stumpc, treec


def tree(U, name, data, goal=1, **options):
    peer = fit_and_predict(partial(DecisionTreeClassifier, **{"criterion": "entropy", **options}))
    return Job(f"{U}, {name}", data, train_and_test(lambda: U), {"sklearn": peer}, goal)


def forest(n, nfeat, name, data, goal=1):
    def make(find):
        return find("ensemble.RandomForestClassifier")(n, max_features=nfeat, n_jobs=-1)

    return Job(
        f"randomforestc({n}, {nfeat}), {name}",
        data,
        train_and_test(lambda: randomforestc(n, nfeat)),
        both_builds(make),
        goal,
    )


def naive(name, data, goal=1):
    peer = fit_and_predict(
        lambda: make_pipeline(
            KBinsDiscretizer(10, encode="ordinal", strategy="uniform"), CategoricalNB(min_categories=10)
        )
    )
    return Job(f"naivebc, {name}", data, train_and_test(lambda: naivebc), {"sklearn": peer}, goal)


def preparing(U, transformer, name, data):
    def ours(X):
        A = prdataset(X)
        A * (A * U)

    def peer(X):
        transformer().fit_transform(X)

    return Job(f"{U}, {name}", data, ours, {"sklearn": peer})


def with_gaps(objects, features):
    X = np.random.default_rng(0).normal(size=(objects, features))
    return np.where(X > 1.5, np.nan, X)


def words(objects, features):
    return np.random.default_rng(0).choice(["red", "green", "blue", "grey", "black"], (objects, features))


LAB = partial(blobs, 200, 10, 4)
ONE_HOT = partial(OneHotEncoder, sparse_output=False, handle_unknown="ignore")

JOBS = [
    tree(treec, "200 x 10", LAB, 3),
    tree(treec, "50,000 x 20", partial(blobs, 50_000, 20, 4), 15),
    tree(treec, "digits", lambda: halves(digits())),
    tree(treec, "100 classes", partial(blobs, 5000, 20, 100)),
    tree(treec, "400 x 2,000", partial(blobs, 400, 2000, 6)),
    tree(cartc, "20,000 x 20", partial(blobs, 20_000, 20, 4), criterion="gini"),
    tree(stumpc, "200 x 10", LAB, 3, max_depth=1),
    tree(stumpc, "50,000 x 20", partial(blobs, 50_000, 20, 4), max_depth=1),
    forest(200, 3, "200 x 10", LAB),
    forest(50, 5, "20,000 x 25", partial(blobs, 20_000, 25, 4), 3),
    forest(100, 8, "digits", lambda: halves(digits())),
    forest(20, 4, "100 classes", partial(blobs, 5000, 20, 100)),
    forest(50, 45, "400 x 2,000", partial(blobs, 400, 2000, 6)),
    naive("200 x 10", LAB, 3),
    naive("100,000 x 50", partial(blobs, 100_000, 50, 8)),
    preparing(misval("mean"), SimpleImputer, "200 x 10", partial(with_gaps, 200, 10)),
    preparing(misval("mean"), SimpleImputer, "100,000 x 50", partial(with_gaps, 100_000, 50)),
    preparing(cat2real, ONE_HOT, "200 x 10", partial(words, 200, 10)),
    preparing(cat2real, ONE_HOT, "50,000 x 10", partial(words, 50_000, 10)),
]
