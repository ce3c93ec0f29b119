"""The laws of the algebra, as seeded properties."""

import pickle
from functools import reduce
from operator import mul

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import prpy
from prpy import *

pytestmark = pytest.mark.filterwarnings("ignore::prpy.PRWarning")

FRONT = [pcam, pcam(0.9), klm(3), klms, scalem("variance"), scalem("domain"), sigm(3), normm(2)]
ENDS = [fisherc, ldc, qdc(0, 0.01), udc, nmc, nmsc, ldc * classc, [ldc, udc] * meanc]

stage_lists = st.builds(
    lambda first, second, last: [first, *second, last],
    st.sampled_from(FRONT),
    st.lists(st.sampled_from([pcam, scalem("c-variance"), sigm(2), fisherc]), max_size=2),
    st.sampled_from(ENDS),
)


@st.composite
def problems(draw):
    """A training and a test set of overlapping classes of unequal size, with or without stored priors."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    c, k = draw(st.integers(2, 4)), draw(st.integers(4, 7))
    prior = rng.dirichlet([5] * c) if draw(st.booleans()) else None
    means, mixing = rng.normal(size=(c, k)), np.eye(k) + 0.3 * rng.normal(size=(k, k))
    labels = [rng.permutation(np.repeat(np.arange(c), rng.integers(30, 60, c))) for _ in range(2)]
    return [prdataset((means[y] + rng.normal(size=(len(y), k))) @ mixing, y, prior) for y in labels]


def plain_route(stages, A, B):
    """Each stage trained and applied by itself, on fresh datasets that know nothing of the ones before."""
    for stage in stages:
        W = A * stage if isinstance(stage, Untrained) else stage
        A, B = (prdataset(+(D * W), D.labels, D.objects.prior) for D in (A, B))
    return B


@given(problems(), stage_lists, st.data())
def test_brackets_among_mappings_never_change_a_result(problem, stages, data):
    A, B = problem
    cut = data.draw(st.integers(1, len(stages) - 1))
    left_first, split = reduce(mul, stages), reduce(mul, stages[:cut]) * reduce(mul, stages[cut:])
    assert left_first == split and hash(left_first) == hash(split)
    assert_array_equal(B * (A * left_first), B * (A * split))


@given(problems(), stage_lists)
def test_applying_a_chain_is_applying_its_stages_in_turn(problem, stages):
    A, B = problem
    W = A * reduce(mul, stages)
    assert_allclose(B * W, reduce(mul, W.stages, B), rtol=1e-8, atol=1e-12)
    assert_array_equal(B * (W * classc) * labeld, B * W * labeld)


@given(problems(), st.sampled_from(FRONT), st.sampled_from([pcam, scalem("variance")]), st.sampled_from(ENDS))
def test_deferred_training_equals_the_plain_route(problem, first, second, last):
    A, B = problem
    assert_allclose(B * (A * (first * second * last)), plain_route([first, second, last], A, B), rtol=1e-9, atol=1e-12)


@given(problems(), stage_lists)
def test_operands_are_unchanged(problem, stages):
    A, B = problem
    U = reduce(mul, stages)
    before = [A.to_frame(), B.to_frame(), A.prior.copy(), repr(U)]
    W = A * U
    first = +(B * W)
    B * (B * U) * testc
    assert before[0].equals(A.to_frame()) and before[1].equals(B.to_frame())
    assert_array_equal(before[2], A.prior)
    assert before[3] == repr(U) and W.learner == U
    assert_array_equal(first, B * W)


@given(problems(), stage_lists, stage_lists)
def test_a_stack_is_its_members_side_by_side(problem, first, second):
    A, B = problem
    u, v = reduce(mul, first), reduce(mul, second)
    assert_allclose(B * (A * [u, v]), np.hstack([B * (A * u), B * (A * v)]), rtol=1e-12)
    assert list(B * (A * [u, v]) * classc * testc) == [B * (A * u) * testc, B * (A * v) * testc]


@given(stage_lists, stage_lists)
def test_printing_and_pickling_give_the_mapping_back(first, second):
    u, v = reduce(mul, first), reduce(mul, second)
    for U in (u, stacked([u, v]), pcam(2) * [u, v], [u, [u, v]] * maxc, parallel([u, v], [2, 3]) * [u, v]):
        assert eval(repr(U), vars(prpy)) == U
        assert pickle.loads(pickle.dumps(U)) == U


@given(problems(), st.sampled_from([ldc, qdc, udc, pcam(3) * qdc, fisherm * ldc, scalem("variance") * klms * udc]))
def test_added_moments_train_the_same_classifier_as_the_joined_data(problem, U):
    A, B = problem
    parts = [A[A.nlab == 0], A[A.nlab > 0][::2], A[A.nlab > 0][1::2]]
    assert_allclose(B * (sum(part.moments for part in parts) * U), B * (concat(parts) * U), rtol=1e-9)


@given(problems(), st.sampled_from([fisherc, ldc, qdc, udc, nmsc, quadrc, fisherm * nmc]), st.integers(0, 99))
def test_units_and_offsets_do_not_matter_to_these_classifiers(problem, U, seed):
    A, B = problem
    units = 10.0 ** np.random.default_rng(seed).integers(-9, 10, A.shape[1])
    assert_array_equal((B + 100) * units * ((A + 100) * units * U) * labeld, B * (A * U) * labeld)
