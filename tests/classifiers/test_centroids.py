import numpy as np
import pytest
from scipy.spatial.distance import cdist

from prpy import centroidc, digits, gendatrect, gendats, knnc, labeld, prdataset, testc, treec


def test_a_centre_for_each_object_learns_by_heart_and_tests_no_better():
    A, B = gendats([150, 150], seed=1), gendats([2000, 2000], seed=2)
    table = A * centroidc(len(A))
    assert A * table * testc == 0
    assert (B * table * labeld == B * (A * knnc(1)) * labeld).all()
    assert B * table * testc > B * (A * centroidc(8, seed=1)) * testc


@pytest.mark.parametrize("seed", range(3))
def test_on_rectangles_a_small_tree_beats_many_centres(seed):
    A, B = gendatrect(400, seed=seed), gendatrect(4000, seed=10)
    tree = A * treec
    assert tree.leaves < 30
    assert B * tree * testc < min(B * (A * centroidc(k, seed=seed)) * testc for k in (tree.leaves, 50, 400))


def test_outputs_are_the_class_frequencies_of_the_nearest_centre():
    A = digits()[::3]
    W = A * centroidc(20, seed=1)
    nearest = cdist(+A, W.centres).argmin(axis=1)
    expected = [np.bincount(A.nlab[nearest == j], minlength=10) / np.sum(nearest == j) for j in nearest]
    np.testing.assert_allclose(+(A * W), expected)


def test_copies_share_a_centre():
    A = prdataset([0, 0, 5], ["a", "b", "b"])
    assert (+(A * (A * centroidc(3)))).tolist() == [[0.5, 0.5], [0.5, 0.5], [0, 1]]
    with pytest.raises(ValueError, match="4 clusters among 3 objects"):
        A * centroidc(4)
