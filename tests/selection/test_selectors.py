import pickle
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SequentialFeatureSelector, f_classif
from sklearn.naive_bayes import GaussianNB

from prpy import *
from prpy.selection import searches
from prpy.selection.criteria import criterion_of


def correlated(m, k, seed):
    rng, y = np.random.default_rng(seed), np.arange(m) % 3
    return prdataset(rng.normal(size=(m, k)) @ rng.normal(size=(k, k)) + rng.normal(size=(3, k))[y], y)


@pytest.mark.parametrize(("selector", "direction"), [(featself, "forward"), (featselb, "backward")])
def test_stepwise_searches_equal_scikit_learns(selector, direction):
    A = correlated(3000, 6, 1)
    split = [(np.arange(1500), np.arange(1500, 3000))]
    peer = SequentialFeatureSelector(GaussianNB(), n_features_to_select=3, direction=direction, cv=split)
    chosen = (A[:1500] * selector(udc, 3, A[1500:])).features
    assert sorted(chosen) == peer.fit(+A, A.labels).get_support(indices=True).tolist()


def test_individual_ranking_is_that_of_the_f_statistic():
    A = correlated(90, 12, 2)
    assert_array_equal(featrank(A, "in-in"), np.argsort(-f_classif(+A, A.labels)[0]))


@pytest.mark.parametrize("shortcut", [True, False])
@pytest.mark.parametrize("crit", ["maha-s", "maha-m", "in-in", "eucl-m", "eucl-s"])
@pytest.mark.parametrize(("m", "d", "k"), [(60, 11, 4), (60, 11, 8), (9, 11, 2), (60, 5, 5), (60, 5, 1)])
def test_branch_and_bound_equals_exhaustive_search(crit, m, d, k, shortcut, monkeypatch):
    if not shortcut:
        monkeypatch.setattr(searches, "_few_enough", lambda free, wanted, k: wanted in (0, free))
    A, subsets = correlated(m, d, k), np.array(list(combinations(range(d), k)))
    with criterion_of(A, crit, None, None, "test") as criterion:
        best = subsets[criterion.values(subsets).argmax()]
    assert_array_equal((A * featselo(crit, k)).features, best)


def test_branch_and_bound_warns_of_a_criterion_that_can_fall():
    with pytest.warns(PRWarning, match="may be missed"):
        assert len((iris() * featselo("NN", 2)).features) == 2


def test_floating_search_takes_back_the_best_single_feature_where_a_pair_is_better():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    shared, noise = 10 * rng.normal(size=400), rng.normal(size=(400, 3))
    A = prdataset(np.column_stack([y + noise[:, 0], shared + y + noise[:, 1] / 10, shared, noise[:, 2]]), y)
    assert (A * featself("maha-s", 2)).features[0] == 0
    for selector in (featselp("maha-s", 2), featsellr("maha-s", 2, 3, 1), featselb("maha-s", 2), featselo):
        assert sorted((A * selector).features) == [1, 2]


@pytest.mark.parametrize(
    ("plus", "minus"), [(1, 0), (0, 1), (2, 1), (1, 2), (3, 1), (1, 3), (2, 0), (0, 2), (7, 6), (6, 7)]
)
def test_exactly_k_features_come_back(plus, minus):
    A = correlated(60, 5, 3)
    for k in range(1, 6):
        assert len(set((A * featsellr("maha-s", k, plus, minus)).features)) == k
        assert len(set((A * featselp("maha-s", k)).features)) == k
    W = A * featsellr("NN", 0, plus, minus)
    assert feateval(A * W) == max(W.history)


@pytest.mark.parametrize("selector", [featself, featselb, featselp, featsellr(l=2, r=1), featseli])
def test_the_history_holds_each_steps_value(selector):
    A = wine()[:, :6]
    history = pickle.loads(pickle.dumps(A * selector(crit="maha-m", k=3))).history
    assert_allclose(history, [feateval(A[:, list(subset)], "maha-m") for subset in history.subsets])
    assert history.to_frame()["size"].tolist() == history.sizes
    assert len(repr(history).splitlines()) == len(history) + 1


def test_ties_go_to_the_lowest_feature_and_the_smallest_subset():
    A = gendats([20, 20], 1, 20, seed=1)
    copies = concat([A * 3, A, A * 7], axis=1)
    assert featrank(copies, "maha-s").tolist() == [0, 1, 2]
    assert (copies * featself).features.tolist() == [0]
    assert (copies * featselb).features.tolist() == [2]
    assert (copies * featselo("maha-s", 1)).features.tolist() == [0]


def test_the_output_has_the_chosen_columns_with_their_names():
    A = wine()
    W = A * featself("maha-s", 3)
    for mapping in (W, featsel(W.features), featsel(A.featlab[W.features].tolist())):
        assert_array_equal(A * mapping, A.data[:, W.features])
        assert_array_equal((A * mapping).featlab, A.featlab[W.features])
    assert featsel([3, 0]).features.tolist() == [3, 0]


def test_moments_are_enough_for_the_scatter_criteria():
    A = wine()
    assert_array_equal((A.moments * featself("maha-s", 4)).features, (A * featself("maha-s", 4)).features)


def test_only_cross_validation_makes_a_selector_random():
    assert not featself("NN", 2)._random
    assert featself(ldc, 2, 5)._random
    assert not featself(ldc, 2, 5, seed=1)._random


def test_impossible_requests_are_named():
    with pytest.raises(ValueError, match="cannot select 5 of 4 features"):
        iris() * featself("NN", 5)
    with pytest.raises(ValueError, match="Make l and r differ"):
        featsellr("NN", 2, 1, 1)
    with pytest.raises(IndexError, match="4 features"):
        iris() * featsel([4])
    with pytest.raises(MemoryError, match="smaller steps"):
        correlated(30, 200, 1) * featsellr("eucl-s", 10, 10, 1)
