"""Bagging, boosting, random subspaces, stacked generalisation and the chain search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from prpy import *


def eight_classes(k, seed):
    return genmdat("gendatm", k, [50] * 8, seed=seed), genmdat("gendatm", k, [200] * 8, seed=seed + 100)


def test_crossfit_keeps_the_second_stage_useful_in_40_dimensions():
    gains = []
    for seed in range(10):
        train, test = eight_classes(40, seed)
        plain, honest = test * (train * [fisherc * fisherc, crossfit(fisherc, seed=seed) * fisherc]) * testc
        gains.append(plain - honest)
    assert np.mean(gains) >= 0.04


@pytest.mark.filterwarnings("ignore::prpy.PRWarning")
def test_the_chain_search_beats_every_single_stage():
    search = bestc(chains([pcam(0.95), fisherc, ldc, qdc([], [], 1e-6)]))
    assert (
        np.mean([test * (train * search) * testc for train, test in (eight_classes(2, s) for s in range(10))]) <= 0.09
    )


def test_crossfit_applies_the_stage_trained_on_all_the_data():
    A = wine()
    assert_array_equal(A * (A * crossfit([ldc, udc])), A * (A * [ldc, udc]))


def test_stacking_does_not_trust_a_member_that_only_memorises():
    train, test = gendats([100, 100], 2, 1, seed=1), gendats([2000, 2000], 2, 1, seed=2)
    naive, honest = (
        test * (train * [[treec, ldc * classc] * fisherc, crossfit([treec, ldc * classc]) * fisherc]) * testc
    )
    assert honest < 0.33 < naive  # the least possible error is 0.31


def test_chains_lists_each_sequence_once():
    assert chains([sigm, ldc, ldc], 3) == [
        ldc, sigm * ldc, ldc * ldc, sigm * sigm * ldc, sigm * ldc * ldc, ldc * sigm * ldc, ldc * ldc * ldc,
    ]  # fmt: skip
    with pytest.raises(ValueError, match="at most 100,000"):
        chains([ldc, qdc], 30)


@pytest.mark.parametrize("load", [wine, breast, digits])
@pytest.mark.parametrize(
    ("U", "peer"),
    [
        (baggingc(treec, 30, seed=1), BaggingClassifier(n_estimators=30, random_state=1)),
        (adaboostc(stumpc, 100, seed=1), AdaBoostClassifier(n_estimators=100, random_state=1)),
        (adaboostc(seed=1), AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), random_state=1)),
    ],
)
def test_ensembles_do_as_well_as_scikit_learns_on_real_data(load, U, peer):
    train, test = gendat(load(), 0.5, seed=1)
    assert testc(test, train * U).interval[0] <= 1 - peer.fit(+train, train.labels).score(+test, test.labels)


def test_an_ensemble_equals_its_bare_stack_and_rule_on_many_objects():
    A, B = gendatb(seed=1), gendatb([6000, 6000], seed=2)
    assert_array_equal(B * (A * baggingc(seed=1)), B * (A * baggingc(combiner=None, seed=1)) * votec)


def test_bagged_regressors_are_averaged():
    A = gendatsinc(40, seed=1)
    W = A * baggingc(linearr(order=3), 5, seed=1)
    assert_allclose(A * W, np.mean([+(A * member) for member in W.members], axis=0))


def test_boosting_votes_follow_from_the_weighted_errors():
    A = gendatb(seed=1)
    W = A * adaboostc(nmc, 6, seed=1)
    weights, votes = np.ones(len(A)), []
    for member in W.members:
        wrong = A * member * labeld != A.labels
        votes.append(np.log(weights[~wrong].sum() / weights[wrong].sum()) / 2)
        weights *= np.exp(np.where(wrong, votes[-1], -votes[-1]))
    assert_allclose(W.combiner.weights, np.divide(votes, sum(votes)))


def test_a_member_without_errors_does_not_end_the_boosting():
    W = gendats([20, 20], 2, 20, seed=1) * adaboostc(n=10, seed=1)
    assert_allclose(W.combiner.weights, np.full(10, 0.1))


def test_boosting_copes_with_members_that_are_useless():
    A = prdataset(np.zeros(20), [1, 2] * 10)
    assert A * (A * adaboostc(n=5, seed=1)) * testc == 0.5


def test_boosting_copes_with_a_class_of_one_object():
    A = gendatgauss([60, 1], [[0, 0], [0.5, 0]], seed=1)
    assert np.isfinite(A * (A * adaboostc(nmc, 30, seed=1))).all()


def test_the_members_warnings_come_once():
    with pytest.warns(PRWarning, match="20 times in 20 members") as caught:
        gendats([3, 3], 5, seed=1) * baggingc(qdc, 20, seed=1)
    assert len(caught) == 1
