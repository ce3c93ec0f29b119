import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from prpy import *

THREE_GROUPS = prdataset([0, 1, 2, 100, 101, 102, 200, 201, 202], list("aaabbbccc"))


@pytest.mark.parametrize(("select", "n", "size"), [("random", 7, 7), ("random", 0.07, 7), ("gendat", 0.1, 10)])
def test_kernelm_keeps_that_many_training_objects(select, n, size):
    A = gendatb(seed=1)
    D = +(A * (A * kernelm(select=select, n=n, seed=1)))
    rows = D.argmin(axis=0)
    assert len(set(rows)) == size
    assert_allclose(D, cdist(+A, +A[rows]))


def test_modeseek_keeps_the_middle_of_each_group():
    W = THREE_GROUPS * kernelm(select="modeseek", n=3)
    assert W.objects.ravel().tolist() == [1, 101, 201] and W.labels.tolist() == list("abc")


def test_kcentres_keeps_the_object_nearest_to_the_farthest():
    assert (THREE_GROUPS * kernelm(select="kcentres", n=1)).objects.item() == 101


@pytest.mark.parametrize("options", [{"n": 3}, {"select": "random"}, {"select": "random", "n": 2.5}])
def test_kernelm_refuses_an_unclear_selection(options):
    with pytest.raises(ValueError, match="kernelm"):
        kernelm(**options)


def test_kernelm_refuses_more_objects_than_there_are():
    with pytest.raises(ValueError, match="of 9 objects"):
        THREE_GROUPS * kernelm(select="random", n=10)


@pytest.mark.parametrize(("size", "kept"), [(10, 14), (200, 100)])
def test_kernelc_keeps_70_percent_of_the_objects_and_at_most_100(size, kept):
    assert (gendatb([size, size]) * kernelc).stages[0].size_out == kept
