import numpy as np
import pytest
from scipy.stats import kstest

from prpy import gendatlin, gendatsinc


def test_gendatsinc_adds_normal_noise_to_the_sinc_of_a_uniform_feature():
    A = gendatsinc(2000, 0.3, seed=1)
    x = A.data[:, 0]
    assert kstest(x, "uniform", (-5, 10)).pvalue > 0.01
    assert kstest((A.targets - np.sin(np.pi * x) / (np.pi * x)) / 0.3, "norm").pvalue > 0.01


def test_gendatlin_has_a_feature_for_each_slope():
    A = gendatlin(2000, 1, [2, -3], 0.5, seed=1)
    assert kstest(A.data.ravel(), "uniform").pvalue > 0.01
    assert kstest((A.targets - 1 - A.data @ [2, -3]) / 0.5, "norm").pvalue > 0.01


def test_a_fractional_size_is_refused():
    with pytest.raises(ValueError, match="whole number"):
        gendatsinc(2.5)
