"""What all tests and doctests share."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import settings

import prpy

plt.switch_backend("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _names_for_doctests(doctest_namespace):
    doctest_namespace.update({name: getattr(prpy, name) for name in prpy.__all__}, np=np)


@pytest.fixture(autouse=True)
def _clean_slate():
    prpy.randreset(0)
    yield
    plt.close("all")
