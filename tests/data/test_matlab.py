"""PRTools' three layouts, and plain MATLAB variables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.io.matlab import MatlabObject

from prpy import *

IMAGES = np.arange(24, dtype=np.uint8).reshape(4, 2, 3)
BY_COLUMN = IMAGES.transpose(0, 2, 1).reshape(4, 6)
NAMES, NUMBERS, PRIOR = np.array(["pear ", "apple"]), np.array([[1], [2], [0], [1]]), np.array([[0.25, 0.75]])
NOTHING = np.empty((0, 0))


def cell(*rows):
    cells = np.empty((len(rows), len(rows[0])), object)
    for i, j in np.ndindex(cells.shape):
        cells[i, j] = rows[i][j]
    return cells


def instance(classname, **fields):
    record = np.empty((1, 1), [(name, object) for name in fields])
    for name, value in fields.items():
        record[name][0, 0] = value
    return MatlabObject(record, classname)


def version_4(classname="dataset", **changes):
    fields = {"data": BY_COLUMN, "lablist": NAMES, "nlab": NUMBERS, "labtype": "crisp", "targets": NOTHING}
    fields |= {"featlab": NOTHING, "prior": PRIOR, "featsize": np.array([[2, 3]]), "name": "Fruit"}
    return instance(classname, **fields | changes)


LAYOUTS = {
    "3": instance("dataset", d=BY_COLUMN, l=NUMBERS, ll=cell([NAMES]), f=np.arange(1, 7)[:, None], p=PRIOR.T, c=2),
    "3, names in no cell": instance("dataset", d=BY_COLUMN, l=NUMBERS, ll=NAMES, f=NOTHING, p=PRIOR.T, c=2),
    "4.0": version_4(),
    "5, with two sets of labels": version_4(
        "prdataset",
        nlab=np.hstack([np.ones((4, 1)), NUMBERS]),
        lablist=cell(
            [np.array([[7]]), NOTHING, NOTHING, "crisp"],
            [NAMES, NOTHING, NOTHING, "crisp"],
            [np.array(["default", "fruit  "]), 2, 0, NOTHING],
        ),
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(variables, **options):
        savemat(tmp_path / "data.mat", variables)
        return prdataset.read(tmp_path / "data.mat", **options)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_prtools_dataset_keeps_labels_priors_and_images(read, layout):
    A = read({"anything": LAYOUTS[layout], "n": 4})
    assert A.labels.tolist() == ["pear", "apple", None, "pear"]
    assert_allclose(A.prior, [0.75, 0.25])
    assert_array_equal(A.data.reshape(-1, *A.featsize), IMAGES)


def test_names_targets_and_a_size_that_is_not_whole(read):
    targets = np.array([[0.5], [1], [2], [3]])
    changes = {"featlab": np.array(list("abcdef")), "featsize": np.array([[4, 1.5]])}
    A = read({"a": version_4(labtype="targets", targets=targets, **changes)})
    assert (A.name, A.featsize, "".join(A.featlab)) == ("Fruit", None, "abcdef")
    assert_array_equal(A.targets, targets.ravel())
    assert_array_equal(+A, BY_COLUMN)


def test_plain_variables(read):
    X, species = np.array([[0.5, 1], [1.5, 2], [2.5, 1]]), cell(["b"], ["a"], ["b"])
    for options in ({}, {"labels": "species"}):
        A = read({"X": X, "species": species}, **options)
        assert (A.data.tolist(), A.labels.tolist()) == (X.tolist(), ["b", "a", "b"])
    assert read({"X": X}).labels.tolist() == [1, 2, 1]
    assert read({"X": X, "species": species}, labels=False).shape == (3, 2)
    assert read({"X": X.T, "y": [3, 4, 4]}, labels="y").shape == (3, 2)
    assert read({"X": X, "y": [0.1, 0.2, 0.3]}, targets="y").targets.tolist() == [0.1, 0.2, 0.3]
    with pytest.raises(ValueError, match="any of 'y', 'z'"):
        read({"X": X, "y": [1, 2, 3], "z": [1, 1, 2]})


def test_what_is_unclear_or_empty_gets_a_list_of_the_contents(read):
    both = {"train": version_4(), "test": version_4(name="Test")}
    with pytest.raises(ValueError, match=r"train \(dataset\), test \(dataset\).*variable="):
        read(both)
    assert read(both, variable="test").name == "Test"
    with pytest.raises(ValueError, match=r"no dataset.*a \(datafile\)"):
        read({"a": instance("datafile", files="images")})
    with pytest.raises(ValueError, match="class numbers"):
        read({"a": version_4(nlab=NUMBERS + 1)})


@pytest.mark.parametrize("content", [b"", b"# Created by Octave\n" * 20, b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"])
def test_other_formats_get_the_remedy(tmp_path, content):
    (tmp_path / "data.mat").write_bytes(content)
    with pytest.raises(ValueError, match="save with -v7"):
        prdataset.read(tmp_path / "data.mat")
