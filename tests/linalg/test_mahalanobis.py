import numpy as np
import pytest
from numpy.testing import assert_allclose

from prpy.linalg.mahalanobis import FullWhitener, Mahalanobis


@pytest.mark.parametrize(("objects", "features"), [(0, 3), (1, 1), (64, 4), (131, 9)])
def test_triangular_and_full_roots_give_the_plain_formula(objects, features):
    rng = np.random.default_rng(0)
    X, means = 1e9 + rng.normal(size=(objects, features)), 1e9 + rng.normal(size=(2, features))
    roots = [np.triu(rng.normal(size=(features, features))), rng.normal(size=(features, features))]
    distances = np.transpose([(((X - mean) @ root) ** 2).sum(axis=1) for mean, root in zip(means, roots, strict=True)])
    assert_allclose(
        Mahalanobis(means, [FullWhitener(0, root) for root in roots], -0.5, np.array([1.0, 2.0]))(X),
        [1, 2] - distances / 2,
    )
