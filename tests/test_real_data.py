"""Ordinary data that hurt: rounding noise, names out of order, singular covariances, priors and limits."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier

from prpy import *
from prpy.linalg import arrays

pytestmark = pytest.mark.filterwarnings("error::prpy.PRWarning")


def categories(seed, m=600):
    """Twelve idle columns of three categories, and x, which is 3 apart by class."""
    rng, y = np.random.default_rng(seed), np.arange(m) % 2
    table = {f"c{f}": rng.choice(list("abc"), m) for f in range(12)}
    return prdataset(pd.DataFrame(table | {"x": 3 * y + rng.normal(size=m)}), y)


def with_label_as_feature(seed):
    y = np.arange(100) % 2
    return prdataset(np.column_stack([np.random.default_rng(seed).normal(size=(100, 3)), y]), y)


@pytest.mark.parametrize("stage", [pcam, klm, pcam * scalem("variance"), klms])
@pytest.mark.parametrize("U", [fisherc, ldc, loglc])
def test_components_without_variance_are_no_signal(stage, U):
    A, B = categories(0), categories(1)
    W, stepwise = A * (cat2real * stage * U), B
    for step in W.stages:
        stepwise = stepwise * step
    assert_array_equal(B * W * labeld, stepwise * labeld)
    assert_array_equal(B * W * labeld, B * (A * (cat2real * U)) * labeld)


def test_least_squares_after_pcam_of_indicators():
    A, B = (gendatr(C[:, :12].to_frame().iloc[:, :12], C.data[:, 12]) for C in map(categories, (0, 1)))
    X, X_test = (+(C * (A * cat2real)) for C in (A, B))
    expected = LinearRegression().fit(X, A.targets).predict(X_test)
    assert_allclose((+(B * (A * (cat2real * pcam * linearr))))[:, 0], expected, atol=1e-8)


def test_klldc_on_wide_data():
    A, B = (gendatgauss([50, 50], [[0] * 2000, [1] * 2000], seed=seed) for seed in (1, 2))
    assert B * (A * klldc) * testc == 0


@pytest.mark.parametrize("mode", ["mean", "c-mean", "variance", "c-variance", "domain"])
def test_rounding_is_not_scaled_up(mode):
    A = prdataset([0.3, 0.1 + 0.2] * 2)
    assert_array_equal(A * (A * scalem(mode)), np.zeros((4, 1)))


@pytest.mark.parametrize("U", [fisherm * nmc, klms * nmc, klm * ldc, scalem("c-variance") * nmc, ldc, udc, nmsc])
def test_a_feature_that_is_the_label_is_the_best(U):
    assert with_label_as_feature(1) * (with_label_as_feature(0) * U) * testc == 0


@pytest.mark.parametrize("crit", ["maha-s", "maha-m", "in-in"])
def test_selection_finds_the_feature_that_is_the_label(crit):
    assert (with_label_as_feature(0) * featself(crit, 1)).features.tolist() == [3]


@pytest.mark.parametrize("U", [qdc, quadrc, mogc(seed=1)])
def test_singular_class_covariances_do_as_well_as_one_pooled(U):
    A, B = gendat(digits(), 0.2, seed=1)
    assert B * (A * U) * testc < B * (A * ldc(0, 0.1)) * testc + 0.01


def test_a_column_without_known_values_becomes_constant():
    A = prdataset([[1, None], [3, None]])
    assert_array_equal(A * (A * misval("mean")), [[1, 0], [3, 0]])


def test_priors_and_sizes_go_by_label():
    y = pd.Series(["a"] + ["b"] * 9)
    A = prdataset(np.arange(10), y, y.value_counts(normalize=True))
    assert A.prior.tolist() == [0.1, 0.9]
    assert gendat(A, pd.Series({"b": 5, "a": 1}))[0].classsizes.tolist() == [1, 5]
    with pytest.raises(ValueError, match="priors are for 'a', 'c'"):
        setprior(A, pd.Series({"a": 0.5, "c": 0.5}))


def test_costs_and_weights_go_by_name():
    D = prdataset([[0.3, 0.7]], featlab=["ill", "well"])
    costs = pd.DataFrame([[0, 1], [10, 0]], ["well", "ill"], ["well", "ill"])
    assert_allclose(D * costm(C=costs), [[-0.7, -3]])
    assert_allclose(D * 0 * (D * proxm("c", weights=pd.Series({"well": 10, "ill": 1}))), [[7.3]])
    with pytest.raises(ValueError, match="h must be"):
        parzenc(pd.Series({"b": 1, "a": 2}))


def test_arithmetic_means_and_pairs_of_labels_go_by_name():
    A = iris()
    backwards = A.to_frame().iloc[:, 3::-1]
    assert_allclose(A - backwards.mean(), +A - (+A).mean(axis=0))
    assert not (+(A - backwards)).any() and not (+(A - A[:, ::-1])).any()
    assert_allclose((+distmaha(A, backwards.mean()))[:, 0], ((+A - (+A).mean(axis=0)) ** 2).sum(axis=1))
    labels = pd.Series([1, 2, 2])
    for pair in (confmat, prdataset):
        with pytest.raises(ValueError, match="another index"):
            pair(labels, labels[::-1])


def test_a_column_of_a_filtered_table_still_serves_as_a_list():
    assert (prdataset([0, 1, 10]) * prkmeans(2, init=pd.Series([0, 1, 1], [7, 3, 5]))).tolist() == [0, 0, 1]


@pytest.mark.parametrize("names", [[450, 700], [0, 1], [0.5, 1.5]])
def test_columns_named_by_numbers_go_by_name(names):
    frame = pd.DataFrame([[0, 5], [1, 6], [5, 0], [6, 1]], columns=names)
    W = prdataset(frame, list("aabb")) * nmc
    assert (frame[names[::-1]] * W * labeld).tolist() == list("aabb")


@pytest.mark.parametrize(("library", "kind"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_other_libraries_tables_go_by_name(library, kind):
    make, columns = getattr(pytest.importorskip(library), kind), golf().to_frame().to_dict("list")
    W = prdataset(make(columns), "label") * id3c
    backwards = make({name: columns[name] for name in list(columns)[-2::-1]})
    assert_array_equal(W(backwards) * labeld, golf().labels)
    assert prdataset(make({"x": [1, None], "c": ["u", None]})).to_frame().isna().sum().tolist() == [1, 1]


def test_a_shuffled_dask_table_keeps_its_rows_and_labels_together():
    dd = pytest.importorskip("dask.dataframe")
    frame = iris().to_frame().assign(i=range(150))
    features = list(frame.columns[:4])
    left, right = dd.from_pandas(frame[[*features, "i"]], 5), dd.from_pandas(frame[["i", "label"]][::-1], 7, sort=False)
    merged = left.merge(right, on="i")
    for _ in range(3):
        assert_allclose((prdataset(merged[features], merged.label) * ldc).means, (iris() * ldc).means)


def test_categories_match_as_text_and_as_numbers_and_new_ones_are_named():
    W = prdataset(pd.DataFrame({"c": pd.Categorical([1, 2, 3])}), list("xyz")) * treec
    assert (pd.DataFrame({"c": pd.Categorical(["3", "1"])}) * W * labeld).tolist() == ["z", "x"]
    with pytest.warns(PRWarning, match="no '4', '5' in feature 'c'") as caught:
        pd.DataFrame({"c": pd.Categorical(["4", "5", "1"])}) * W
    assert len(caught) == 1


def test_masked_values_and_pandas_na_are_missing():
    masked = np.ma.array([1, -1, 2], mask=[0, 1, 0])
    for labels in (masked, np.array([1, pd.NA, 2], object)):
        assert prdataset([0, 1, 2], labels).labels.tolist() == [1, None, 2]
    with pytest.raises(ValueError, match="target in row 1"):
        gendatr([0, 1, 2], masked)


def test_joined_outputs_keep_their_members():
    A = gendatb(seed=1)
    D = A * (A * [nmc, ldc, qdc])
    assert list(concat([D[::2], D[1::2]]) * testc) == list(D * testc)


@pytest.mark.parametrize("change", [lambda A: concat([A, A]), lambda A: A[1:], lambda A: A[::-1]])
def test_an_experiment_refuses_a_stage_that_changes_the_objects(change):
    with pytest.raises(ValueError, match="other objects than it was given"):
        prcrossval(gendatb(seed=1), fixed(change) * ldc, 5)


def test_the_pair_from_gendat_is_no_dataset():
    with pytest.raises(TypeError, match=r"a, _ = gendat\("):
        gendat(iris(), 0.5) * pcam


def test_plote_draws_the_shares_of_variance():
    ax = plote(pcam(iris(), 0))
    assert_allclose(ax.lines[0].get_xydata(), [[1, 0.9246], [2, 0.9777], [3, 0.9948], [4, 1]], atol=1e-4)


def test_elementwise_functions_give_datasets():
    D = distm(iris())
    assert_array_equal(np.sqrt(D).labels, D.labels)
    assert_allclose(np.sqrt(D), D**0.5)
    assert type(np.isnan(D)) is type(np.sum(D, axis=0)) is np.ndarray


def test_a_fraction_leaves_an_object_on_each_side():
    assert [B.classsizes.tolist() for B in gendat(gendats([40, 4]), 0.8)] == [[32, 3], [8, 1]]


def test_heldout_has_a_column_for_every_class():
    D = heldout(iris()[:100], ldc, 5)
    assert D.featlab.tolist() == D.lablist.tolist() == iris().lablist.tolist() and not (+D)[:, 2].any()


@pytest.mark.parametrize("attempt", [treec, fisherc, testc, confmat, lambda A: confmat(A.labels, A.labels)])
def test_prices_are_no_classes(attempt):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="gendatr"):
        attempt(prdataset(rng.normal(size=20_000), rng.integers(500_000, size=20_000)))


def test_memory_is_judged_by_the_container(tmp_path, monkeypatch):
    (tmp_path / "limit").write_text("2000000000\n")
    monkeypatch.setattr(arrays, "_CONTAINER_LIMITS", [tmp_path / "limit"])
    with pytest.raises(MemoryError, match=r"3\.2 GB, but [01]\.\d GB"):
        distm(np.zeros(20_000))


def test_ctrl_c_stops_the_workers_that_train_networks(press_ctrl_c, monkeypatch):
    steps, step = [], MLPClassifier._backprop
    monkeypatch.setattr(MLPClassifier, "_backprop", lambda *arguments: steps.append(0) or step(*arguments))
    A = gendats([10_000, 10_000], 20)
    A[::100] * baggingc(bpxnc(2, 2), 2)
    press_ctrl_c(after=0.5)
    with pytest.raises(KeyboardInterrupt):
        A * baggingc(bpxnc(100), 4)
    time.sleep(1)
    taken = len(steps)
    time.sleep(0.3)
    assert len(steps) == taken


def test_a_users_thread_trains_the_same_machine():
    A = gendatd([1500, 1500], 12, seed=1)
    expected = A * (A * svc("r", 3))
    with ThreadPoolExecutor(1) as thread:
        assert_array_equal(thread.submit(lambda: +(A * (A * svc("r", 3)))).result(), expected)
