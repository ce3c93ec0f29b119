import numpy as np
import pytest
from scipy.stats import rankdata

from prpy.classifiers.trees.ranks import ROW, sort_features, spaced_ranks
from prpy.linalg.arrays import frozen


def awkward(m):
    rng = np.random.default_rng(m)
    special = rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 5e-324, -5e-324, 1e308], m)
    last_bits = 1 + rng.integers(50, size=m) * 2.0**-52
    return frozen(np.column_stack([rng.normal(size=m), last_bits, special, -last_bits, np.full(m, np.nan), np.ones(m)]))


@pytest.mark.parametrize("m", [1, 2, 64, 30_000])
def test_entries_hold_the_rows_in_order_with_their_ranks(m):
    X, entries = awkward(m), np.empty((6, m), np.int64)
    sort_features(X, entries)
    for column, own in zip(X.T, entries, strict=True):
        ordered = np.sort(column)
        np.testing.assert_array_equal(np.sort(own & ROW), np.arange(m))
        np.testing.assert_array_equal(column[own & ROW], ordered)
        np.testing.assert_array_equal(own >> 32, np.nan_to_num(rankdata(ordered, "dense", nan_policy="omit")) - 1)


def test_spaced_ranks_keep_order_ties_and_missing_values():
    X = awkward(500)
    for ranks, column in zip(spaced_ranks(X).T, X.T, strict=True):
        np.testing.assert_array_equal(rankdata(ranks, nan_policy="omit"), rankdata(column, nan_policy="omit"))
