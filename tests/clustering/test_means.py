import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score

from prpy import PRWarning, dbi, gendatb, golf, iris, prdataset, prkmeans, wine


def test_prkmeans_finds_clear_clusters_wherever_they_lie():
    truth = np.arange(300) % 6
    X = np.random.default_rng(0).normal(size=(300, 6)) + 20 * np.eye(6)[truth]
    assert adjusted_rand_score(truth, X * prkmeans(6)) == 1
    assert_array_equal((X + 1e9) * prkmeans(6, seed=1), prkmeans(X, 6, seed=1))


def test_a_random_start_ends_with_each_object_at_the_nearest_mean():
    X = +gendatb(seed=1)
    clusters = X * prkmeans(5, init="rand")
    means = np.array([X[clusters == j].mean(axis=0) for j in range(5)])
    assert_array_equal(clusters, ((X[:, None] - means) ** 2).sum(axis=2).argmin(axis=1))


def test_starting_labels_may_be_text_and_fewer_than_k():
    A = iris()
    assert np.bincount(A * prkmeans(3, init=A.labels)).tolist() == [50, 61, 39]
    assert len(set(A * prkmeans(5, init=A.labels))) == 5


def test_prkmeans_says_when_it_stops_early():
    with pytest.warns(PRWarning, match="after 2 iterations"):
        gendatb([500, 500], seed=1) * prkmeans(9, 2)


@pytest.mark.parametrize("init", [None, "rand"])
def test_duplicates_give_fewer_clusters_and_a_warning(init):
    with pytest.warns(PRWarning, match="found 2 clusters, not 3"):
        assert sorted(np.bincount(prdataset([0.1, 0.1, 0.1, 5, 5]) * prkmeans(3, init=init))) == [2, 3]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: prdataset([1, 2]) * prkmeans(3), "3 clusters among 2 objects"),
        (lambda: iris()[:0] * prkmeans, "no objects"),
        (lambda: prdataset([1, np.nan, 3]) * prkmeans, "row 1"),
        (lambda: golf() * prkmeans, "categorical"),
        (lambda: iris() * prkmeans(init=iris().labels), "Set k=3"),
        (lambda: iris() * prkmeans(init=[0, 1]), "150 objects"),
        (lambda: prkmeans(init="random"), "rand"),
        (lambda: dbi([1, 2, 3]), "a cluster for each object"),
        (lambda: dbi([1, 2, 3], [0, 0, 0]), "at least two"),
        (lambda: dbi([1, 2, 3], [0, 1, 0]), "same mean"),
    ],
)
def test_impossible_requests_name_their_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_dbi_equals_scikit_learn():
    A = wine()
    clusters = A * prkmeans(5)
    assert dbi(A, clusters) == pytest.approx(davies_bouldin_score(+A, clusters))
    assert dbi(A + 1e9) == pytest.approx(davies_bouldin_score(+A, A.labels))
