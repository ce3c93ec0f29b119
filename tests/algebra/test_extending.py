"""A student's own routines: what works without ceremony, and which slips are named."""

import pickle
from dataclasses import dataclass

import cloudpickle
import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

from prpy import *


@dataclass
class Centres(Trained):
    means: np.ndarray
    link = Link.EXP

    def apply(self, X):
        return -((X[:, None] - self.means) ** 2).sum(axis=2)


def train_centres(A):
    return Centres(A.moments.means)


@trainable
def centrec(A):
    return train_centres(A)


@dataclass
class Constant(Trained):
    outputs: np.ndarray

    def apply(self, X):
        return np.tile(self.outputs, (len(X), 1))


@trainable(role="classifier")
def majorityc(A):
    return Constant(np.bincount(A.nlab, minlength=len(A.lablist)).astype(float))


def test_a_plain_dataclass_works_in_chains_stacks_and_experiments():
    A = iris()
    alone, chained, library = prcrossval(A, [centrec, centrec * sigm, nmc], 5, seed=1)
    assert alone == chained == library
    assert repr(A * centrec) == "trained centrec [4 -> 3]" and A * centrec != A * centrec


def test_slots_and_taken_names_are_refused_by_name():
    with pytest.raises(TypeError, match="slots=True"):
        dataclass(slots=True)(type("Slim", (Trained,), {"__annotations__": {"x": int}}))
    for name in ("labels", "name", "origin", "apply"):
        with pytest.raises(TypeError, match=f"field '{name}'.*Rename"):
            type("Clash", (Trained,), {"__annotations__": {name: int}})


def test_a_misspelt_trait_is_an_error():
    with pytest.raises(TypeError, match=r"no trait 'rol'.*role"):
        trainable(rol="classifier")
    with pytest.raises(ValueError, match=r"'classifier'.*not 'clasifier'"):
        trainable(role="clasifier")
    for decorator, trait in (fixed, "leave_one_out"), (sink, "raw"), (trainable, "per_member"):
        with pytest.raises(TypeError, match=f"no trait '{trait}'"):
            decorator(**{trait: True})


@pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps, lambda x: pickle.dumps(x, 3)])
def test_decorating_leaves_the_function_as_it_was(dumps):
    for function, routine in (scipy.stats.zscore, fixed(scipy.stats.zscore)(ddof=1)), (train_centres, None):
        routine = routine or trainable(function, role="classifier")
        assert pickle.loads(dumps(function)) is function and not hasattr(function, "traits")
        restored = pickle.loads(dumps(routine))
        assert restored == routine == pickle.loads(dumps(restored)) and restored.role == routine.role
    assert pickle.loads(dumps(pickle.loads(dumps(centrec)))) == centrec


def test_a_function_of_moments_trains_on_them_without_a_role():
    A = iris()
    assert_allclose(A * (A.moments * centrec), A * (A * centrec))


def test_moments_have_no_labels_to_count():
    A = prdataset(np.arange(100), genlab([10, 90]))
    with pytest.raises(ValueError, match="majorityc needs the objects themselves"):
        A.moments * majorityc
    assert_allclose(driftval([A] * 3, majorityc).error, [0.1, 0.1])


def test_a_sink_answers_for_each_member():
    A = iris()
    D = A * (A * [nmc, pcam(2)])
    assert D * sink(lambda B: B.shape[1], per_member=True) == {"nmc": 3, "pcam(n=2)": 2}
    assert D * sink(lambda B, n=2: n * B.shape[1], per_member=lambda widths, n: sum(widths.values()) / n) == 5


def test_a_classifier_may_decide_without_its_scores():
    @dataclass
    class Hasty(Centres):
        def decide(self, A):
            return np.zeros(len(A), np.intp)

    A = iris()
    D = A * (A * trainable(lambda A: Hasty(A.moments.means)))
    assert set(D * labeld) == {"setosa"}
    assert_array_equal(D, A * (A * centrec))


@pytest.mark.parametrize("U", [svc, polyc(svc), scalem * svc, bestc([polyc(libsvc)], 2)])
def test_support_vectors_keep_the_users_row_numbers(U):
    A = prdataset([7, 7, 0, 1, 5, 9], [None, None, "a", "a", "b", "b"])
    with pytest.warns(PRWarning, match="unlabelled"):
        W = A * U
    assert getattr(W, "winner", W).stages[-1].support.tolist() == [3, 4]
