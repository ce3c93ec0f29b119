"""Reading files, saving, and what the bridge to scikit-learn costs."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from benchmarks.job import Job, blobs, fit_and_predict, train_and_test
from prpy import from_sklearn, ldc, prdataset, to_sklearn


def csv_file(decimals, **style):
    """A million rows of ten numbers and a label, in a folder that goes when the job is done."""
    rng, folder = np.random.default_rng(0), tempfile.TemporaryDirectory()
    frame = pd.DataFrame(rng.normal(size=(20_000, 10)).round(decimals), columns=list("abcdefghij"))
    frame["class"] = rng.choice(["setosa", "versicolor", "virginica"], len(frame))
    frame.loc[::100, "c"] = np.nan
    path = Path(folder.name, "data.csv")
    path.write_text(frame[:0].to_csv(index=False, **style) + 50 * frame.to_csv(index=False, header=False, **style))
    return path, folder


def reading(name, decimals, **style):
    """The goal is at most three times the time of pandas, which is told the file's style."""
    peers = {"pandas": lambda file: pd.read_csv(file[0], **style).shape[0]}
    data = partial(csv_file, decimals, **style)
    return Job(f"prdataset.read, 1,000,000 rows, {name}", data, lambda file: len(prdataset.read(file[0])), peers, 0.33)


def cross_validate(make_estimator):
    return lambda d: 1 - cross_val_score(make_estimator(), d.X, d.y).mean()


def into_sklearn(objects, features):
    peers = {"sklearn": cross_validate(partial(LinearDiscriminantAnalysis, solver="lsqr"))}
    name, data = f"cross_val_score(to_sklearn(ldc)), {objects:,} x {features}", partial(blobs, objects, features, 8)
    return Job(name, data, cross_validate(lambda: to_sklearn(ldc)), peers)


def out_of_sklearn(objects, features):
    """The same estimator on both sides, so the ratio shows what the bridge adds."""
    name, data = f"from_sklearn(LogisticRegression()), {objects:,} x {features}", partial(blobs, objects, features, 8)
    ours = train_and_test(lambda: from_sklearn(LogisticRegression()))
    return Job(name, data, ours, {"sklearn": fit_and_predict(LogisticRegression)}, 0.7)


JOBS = [
    reading("3 decimals", 3),
    reading("17 digits", 17),
    reading("decimal commas", 3, sep=";", decimal=","),
    into_sklearn(200, 10),
    into_sklearn(100_000, 50),
    out_of_sklearn(200, 10),
    out_of_sklearn(50_000, 100),
]
