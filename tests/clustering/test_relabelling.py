import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from prpy import PRWarning, emclust, iris, nmc, pcam, prdataset, prkmeans, qdc


def test_with_nmc_it_is_k_means():
    A = iris()
    assert_array_equal(emclust(A, nmc), A * prkmeans(3, init=A.labels))


def test_with_qdc_it_finds_the_ellipses_that_k_means_cuts():
    A = iris()
    assert adjusted_rand_score(A.labels, emclust(A, qdc)) > 0.85 > adjusted_rand_score(A.labels, emclust(A, nmc))


@pytest.mark.parametrize("objects", [30, 1500])
def test_it_starts_from_centres_if_given_a_number(objects):
    truth = np.arange(objects) % 3
    X = np.random.default_rng(0).normal(size=(objects, 2)) + 20 * truth[:, None]
    assert adjusted_rand_score(truth, emclust(X, pcam(1) * nmc, 3, seed=1)) == 1
    assert set(emclust(X)) == {0, 1}


def test_a_vanished_cluster_is_reported_and_leaves_no_gap():
    with pytest.warns(PRWarning, match="found 2 clusters, not 3"):
        assert emclust(prdataset([0, 1, 10, 11], [1, 2, 2, 3])).tolist() == [0, 0, 1, 1]
    with pytest.warns(PRWarning, match="found 1 cluster, not 2"):
        assert emclust(np.ones((4, 2))).tolist() == [0] * 4


def test_unlabelled_objects_join_a_cluster():
    assert emclust(prdataset([0, 1, 10, 11], ["a", None, None, "b"])).tolist() == [0, 0, 1, 1]


def test_impossible_requests_name_their_cause():
    with pytest.raises(ValueError, match="needs one classifier"):
        emclust(iris(), pcam(2))
    with pytest.raises(ValueError, match="5 clusters among 2 objects"):
        emclust(prdataset([0, 1]), n=5)
