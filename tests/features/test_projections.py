"""Projections and scalings, against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from prpy import *


@pytest.mark.parametrize("shape", [(500, 20), (30, 200), (400, 150)])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_pcam_equals_an_svd_wherever_the_data_lie(shape, offset):
    X = np.random.default_rng(0).integers(-50, 50, shape) * np.linspace(1, 5, shape[1]).round()
    W, peer = prdataset(X + offset, np.arange(len(X)) % 7) * pcam(5), PCA(5, svd_solver="full").fit(X)
    assert_allclose(W.explained, peer.explained_variance_ratio_, rtol=1e-7)
    assert_allclose(W.weights, peer.components_.T, atol=1e-6)


def test_wide_data_with_repeated_objects_give_orthonormal_axes_and_zeros_past_their_rank():
    X = np.random.default_rng(0).normal(size=(5, 30))
    W = np.vstack([X, X]) * pcam(20)
    assert_allclose(W.weights.T @ W.weights, np.diag([1] * 4 + [0] * 5), atol=1e-12)


def test_fisherm_finds_the_discriminant_directions():
    A = wine()
    expected = LinearDiscriminantAnalysis().fit_transform(+A, A.labels)
    found = +(A * (A * fisherm))
    assert_allclose(abs(np.corrcoef(found.T, expected.T)[[0, 1], [2, 3]]), 1, atol=1e-3)


def test_a_projection_on_tiny_variances_gets_its_moments_from_the_data():
    rng = np.random.default_rng(0)
    large = rng.normal(size=(200, 1)) * 1e6
    A = prdataset(large + rng.normal(size=(200, 3)) * 1e-2, np.arange(200) % 2)
    W = A * (pcam * udc)
    expected = [X.var(axis=0, ddof=1) for X in (A * W.stages[0]).classes()]
    assert_allclose(W.stages[1].covs.diagonal(axis1=1, axis2=2), expected, rtol=1e-6)


@pytest.mark.parametrize("mode", ["variance", "c-variance", "domain"])
def test_a_constant_feature_is_not_scaled_by_rounding_noise(mode):
    W = prdataset([0.1] * 6, [1, 1, 1, 2, 2, 2]) * scalem(mode)
    assert_allclose(np.array([0.1, 1.1]) * W, [[0], [1]])


def test_too_many_components_is_an_error():
    with pytest.raises(ValueError, match="5 components of 4 features"):
        iris() * pcam(5)
    with pytest.raises(ValueError, match="at most 2 outputs"):
        iris() * fisherm(3)


def test_distm_refuses_at_once_what_cannot_fit():
    with pytest.raises(MemoryError, match=r"80,000\.0 GB"):
        distm(np.zeros((10**6, 1)), np.zeros((10**7, 1)))


@pytest.mark.parametrize("p", [0.5, 1, 2, 7])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e140])
def test_normm_gives_unit_rows_at_any_scale(p, scale):
    X = np.random.default_rng(0).normal(size=(5, 20))
    expected = X / np.linalg.norm(X, p, axis=1, keepdims=True)
    assert_allclose(np.vstack([X * scale, np.zeros(20)]) * normm(p), np.vstack([expected, np.zeros(20)]))


@pytest.mark.parametrize("shape", [(900, 520), (520, 700)])
@pytest.mark.parametrize("repeats", [1, 12])
def test_a_few_components_of_a_large_problem_are_exact_even_if_eigenvalues_repeat(shape, repeats):
    rng, rank = np.random.default_rng(0), min(shape) - 1
    left = np.linalg.qr(np.column_stack([np.ones(shape[0]), rng.normal(size=(shape[0], rank))]))[0][:, 1:]
    roots = np.maximum(np.arange(1, rank + 1), repeats) ** -0.5
    X = left * roots @ np.linalg.qr(rng.normal(size=(shape[1], rank)))[0].T
    W = X * pcam(15)
    assert_allclose(W.explained, roots[:15] ** 2 / np.sum(roots**2), rtol=1e-9)
    assert_allclose(np.cov((+(X * W)).T, bias=True), np.diag(W.variances), atol=1e-13)
