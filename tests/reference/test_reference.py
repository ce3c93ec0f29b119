"""prpy against numbers that it did not compute. README.md says where they come from."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prpy

FOLDER = Path(__file__).parent
NAMES = {"np": np, **{name: getattr(prpy, name) for name in prpy.__all__}}

pytestmark = pytest.mark.filterwarnings("ignore::prpy.PRWarning")


def cases_in(pattern):
    cases = [case for path in sorted(FOLDER.glob(pattern)) for case in json.loads(path.read_text())]
    return pytest.mark.parametrize("case", cases, ids=[case.get("id") or case["expr"] for case in cases])


def value_of(case, **datasets):
    return eval(case["expr"], NAMES | datasets)


@cache
def columns_of(name):
    table = np.loadtxt(FOLDER / "data" / f"{name}.csv", delimiter=",")
    return table[:, :-1], table[:, -1]


def dataset(case, part):
    X, y = columns_of(f"{case['data']}_{part}")
    return prpy.gendatr(X, y) if case["data"] in ("sinc", "plane") else prpy.prdataset(X, y, case.get("prior"))


def same_values(found, expected, case):
    assert_allclose(found, expected, rtol=case.get("rtol") or 0, atol=case.get("atol") or 0)


def same_columns_up_to_sign(found, expected, case):
    same_values(np.where((found * expected).sum(axis=0) < 0, -found, found), expected, case)


def enough_labels_agree(found, expected, case):
    assert (found == expected).mean() >= case["agree"]


def same_partition(found, expected, case):
    assert_array_equal(np.equal.outer(found, found), np.equal.outer(expected, expected))


def no_larger(found, expected, case):
    assert found <= expected + (case.get("atol") or 0)


COMPARISONS = {
    "values": same_values,
    "columns": same_columns_up_to_sign,
    "labels": enough_labels_agree,
    "partition": same_partition,
    "at_most": no_larger,
}


@cases_in("cases/*.json")
def test_expression_gives_the_reference_value(case):
    result = value_of(case, A=dataset(case, "train"), B=dataset(case, "test"))
    found, expected = (np.array(values, dtype=float).squeeze() for values in (result, case["expected"]))
    assert found.shape == expected.shape
    COMPARISONS[case["compare"]](found, expected, case)


@cases_in("generators.json")
def test_generator_has_the_reference_moments(case):
    for X, mean, cov in zip(value_of(case).classes(), case["mean"], case["cov"], strict=True):
        deviations = np.sqrt(np.diag(cov))
        assert abs((X.mean(axis=0) - mean) / deviations).max() < 0.05
        assert abs((np.cov(X.T) - cov) / np.outer(deviations, deviations)).max() < 0.07


@cache
def eight_classes(k, size, seed):
    return prpy.genmdat("gendatm", k, [size] * 8, seed=seed)


@cases_in("accident.json")
def test_mean_error_on_the_eight_class_problem(case):
    U, k, draws = value_of(case), case["k"], 20
    errors = [prpy.testc(eight_classes(k, 300, 1000 + s), eight_classes(k, case["m"], s) * U) for s in range(draws)]
    standard_error = case["std"] * np.sqrt(1 / draws + 1 / case["draws"])
    assert np.mean(errors) == pytest.approx(case["mean"], abs=0.005 + 4 * standard_error)
