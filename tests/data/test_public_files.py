"""Public files that are not part of the project. PRPY_DATA names their folder; docs/data.md says what it holds."""

import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from prpy import *

FOLDER = Path(os.environ.get("PRPY_DATA", ""))
pytestmark = pytest.mark.skipif("PRPY_DATA" not in os.environ, reason="PRPY_DATA is not set")

FIRST_FIFTY = np.arange(2000) % 200 < 50


def test_each_file_gives_its_expected_result():
    cases = json.loads((FOLDER / "expected.json").read_text())
    assert cases
    for case in cases:
        A = prdataset.read(FOLDER / case["file"], case["labels"])
        assert A.shape == (case["objects"], case["features"]), case["file"]
        assert Counter(str(label) for label in A.labels if label is not None) == case["class_sizes"], case["file"]
        assert (np.isnan(A).sum(), len(A.features.categorical())) == (case["missing"], case["categorical"])
        assert np.nansum(np.delete(+A, A.features.categorical(), axis=1)) == pytest.approx(case["checksum"], rel=1e-7)


def split(*views):
    A = concat([prdataset.read(FOLDER / f"mfeat_{view}.mat") for view in views], axis=1)
    return A[FIRST_FIFTY], A[~FIRST_FIFTY]


def test_the_digit_project(tmp_path):
    train, test = split("pix")
    means, neighbour, reduced = test * (train * [nmc, knnc(1), pcam(20) * ldc]) * testc
    assert (means, neighbour) == pytest.approx((0.084, 0.036), abs=0.001)
    assert reduced <= 0.05
    assert test * (train * qdc) * testc < means  # with 50 objects of a class in 240 features
    prsave(tmp_path / "digits.prpy", train * (pcam(20) * ldc))
    assert np.mean(+test * prload(tmp_path / "digits.prpy") * labeld != test.labels) == pytest.approx(reduced)


@pytest.mark.parametrize("rename", [np.asarray, lambda labels: np.char.add("digit ", labels.astype(str))])
def test_zernike_moments_confuse_six_with_nine(rename):
    train, test = (setlabels(A, rename(A.labels)) for A in split("zer"))
    counts = np.asarray(confmat(test * (train * ldc)))
    errors = counts.sum() - counts.trace()
    assert counts.sum(axis=1).tolist() == [150] * 10
    assert errors / 1500 == pytest.approx(0.19, abs=0.01)
    assert 0.4 < (counts[6, 9] + counts[9, 6]) / errors < 0.6


def test_combined_views_beat_each_single_one():
    singles = [test * (train * ldc) * testc for train, test in map(split, ("kar", "zer", "mor"))]
    assert singles == pytest.approx([0.06, 0.19, 0.26], abs=0.01)
    train, test = split("kar", "zer", "mor")
    views = parallel([ldc * classc] * 3, [64, 47, 6])
    mean, product, trained = (test * (train * (views * rule)) * testc for rule in (meanc, prodc, fisherc))
    assert (mean, product) == pytest.approx((0.05, 0.03), abs=0.01)
    assert trained < min(singles)
