import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from prpy import distm, gendatb, hclust, iris, kcentres, modeseek
from prpy.linalg.kcentres import k_centres

ROUTINES = [hclust(k=2), kcentres(2), modeseek(2)]


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
def test_hclust_equals_scikit_learn(linkage):
    D = +distm(gendatb(seed=1))
    expected = AgglomerativeClustering(5, metric="precomputed", linkage=linkage).fit_predict(D)
    assert adjusted_rand_score(expected, hclust(D, linkage[0], 5)) == 1
    assert_array_equal(hclust(D, linkage).cut(5), hclust(D, linkage, 5))


@pytest.mark.parametrize("X", [np.arange(6), np.zeros(6), np.zeros(1)], ids=["even", "copies", "one"])
def test_there_are_k_clusters_even_where_distances_tie(X):
    for k in range(1, len(X) + 1):
        assert set(hclust(distm(X), "single", k)) == set(kcentres(distm(X), k)) == set(range(k))


def test_a_dendrogram_knows_the_labels_and_its_size():
    tree = hclust(distm(iris()))
    assert_array_equal(tree.labels, iris().labels)
    with pytest.raises(ValueError, match="150 objects"):
        tree.cut(151)


@pytest.mark.parametrize("objects", [60, 600])
def test_kcentres_ends_where_no_centre_or_object_can_improve(objects):
    D = +distm(gendatb(objects, seed=2))
    clusters, centres = k_centres(D, 4, 5, np.random.default_rng(0))
    assert_array_equal(clusters, D[:, centres].argmin(axis=1))
    for j, centre in enumerate(centres):
        within = D[clusters == j]
        assert within[:, centre].max() == within[:, clusters == j].max(axis=0).min()


def naive_modes(D, k):
    radii, totals = np.sort(D, axis=1)[:, k - 1], (D * D).sum(axis=1)
    hoods = [np.flatnonzero(row <= radius) for row, radius in zip(D, radii, strict=True)]
    pointers = [min(hood, key=lambda j: (radii[j], D[i, j], totals[j], j)) for i, hood in enumerate(hoods)]
    modes = list(range(len(D)))
    for _ in D:
        modes = [pointers[i] for i in modes]
    return modes


@pytest.mark.parametrize("k", [1, 2, 7, 300])
@pytest.mark.parametrize("grid", [4, 30, 10**6])
def test_modeseek_equals_a_naive_twin(k, grid):
    X = np.random.default_rng(k).integers(grid, size=(300, 2))  # a coarse grid forces ties and copies
    D = cdist(X, X, "cityblock")
    assert adjusted_rand_score(naive_modes(D, k), modeseek(D, k)) == 1
    assert adjusted_rand_score(modeseek(D[::-1, ::-1], k)[::-1], modeseek(D, k)) == 1


def test_modeseek_keeps_copies_together():
    assert modeseek(distm([0, 0, 0, 0, 9, 9, 9]), 3).tolist() == [0, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("routine", ROUTINES, ids=str)
@pytest.mark.parametrize(
    ("D", "cause"),
    [
        (iris(), "square.*distm"),
        (np.eye(3) - 1, "from 0 up"),
        (np.eye(3), "far from itself"),
        (np.array([[0, np.nan], [1, 0]]), "nan in row 0"),
        (np.zeros((1, 1)), "among 1 object"),
    ],
)
def test_what_is_no_matrix_of_dissimilarities_is_refused(routine, D, cause):
    with pytest.raises(ValueError, match=cause):
        routine(D)


def test_hclust_needs_symmetry_but_forgives_rounding():
    with pytest.raises(ValueError, match="symmetric"):
        hclust(np.array([[0, 1], [2, 0]]))
    assert hclust(np.array([[-1e-16, 1], [1 + 1e-12, 0]]), k=2).tolist() == [0, 1]
