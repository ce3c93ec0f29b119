"""Generating objects near those of a dataset."""

import numpy as np
import pytest

from prpy import *


@pytest.mark.parametrize("generate", [gendatk, gendatp])
def test_labels_priors_and_names_are_kept_and_a_seed_repeats(generate):
    A = setprior(iris(), [0.2, 0.3, 0.5])
    B = generate(A, seed=1)
    assert B.labels.tolist() == A.labels.tolist()
    assert (B.prior.tolist(), B.featlab.tolist()) == ([0.2, 0.3, 0.5], A.featlab.tolist())
    np.testing.assert_array_equal(+B, +generate(A, [], seed=1))
    np.testing.assert_allclose(generate(A, 5000).classsizes / 5000, A.prior, atol=0.03)
    assert generate(A[:100]).classsizes.tolist() == [50, 50, 0]
    assert generate(+A, 7).shape == (7, 4)


def test_gendatk_moves_along_the_line_to_the_nearest_member_of_the_same_class():
    A = prdataset([[0, 0], [3, 6], [0.1, 0], [0.1, 4]], [1, 1, 2, 2])
    first, second = gendatk(A, [4000, 4000], s=0.5, seed=1).classes()
    np.testing.assert_allclose(first[:, 1], 2 * first[:, 0], atol=1e-12)
    assert (second[:, 0] == 0.1).all()
    assert second[:, 1].var() == pytest.approx(4 + 0.5**2 * 16, rel=0.05)


def test_gendatk_divides_by_k_and_draws_for_each_neighbour():
    moves = np.mean([1 + 9, 1 + 4, 4 + 9]) / 2**2
    assert (+gendatk(prdataset([0, 1, 3]), 30_000, 2, seed=1)).var() == pytest.approx(np.var([0, 1, 3]) + moves, 0.03)


def test_gendatk_gives_every_object_its_turn():
    assert np.bincount((+gendatk(prdataset(range(5)), 15, s=0))[:, 0].astype(int)).tolist() == [3] * 5


def test_gendatp_adds_noise_of_the_given_widths_and_covariance():
    cov = np.array([[2, 1], [1, 3]])
    classes = gendatp(prdataset([[0, 0], [5, 5]], [1, 2]), [20_000] * 2, [1, 3], cov, seed=1).classes()
    for X, s in zip(classes, [1, 3], strict=True):
        np.testing.assert_allclose(np.cov(X.T), s * s * cov, rtol=0.06)


def test_gendatp_takes_the_likeliest_width_by_default():
    assert (+gendatp(prdataset([0, 3]), 20_000, seed=1)).var() == pytest.approx(1.5**2 + 3**2, rel=0.04)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gendatk(iris(), k=50), "class 'setosa' has 50. Use a smaller k"),
        (lambda: gendatp(prdataset([0, 1, 2], [1, 1, 2])), "class 2, which has no spread"),
        (lambda: gendatp(iris(), s=[1, 2]), "each of the 3 classes"),
        (lambda: gendatp(iris()[:100], [1, 1, 1]), "class 'virginica', which has no objects"),
        (lambda: gendatk(iris()[:0]), "no objects"),
        (lambda: gendatk(prdataset([0, np.nan])), "misval"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
