"""Datasets in Dask chunks give what they give in memory, also on worker processes of which one is lost."""

import os
import pickle
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prpy
from prpy import *
from prpy.algebra.support.options import REQUIRED

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

HEADLINE = pcam(0.95) * fisherc


def pair(seed, offset=0.0, classes=4, prior=None):
    """The same data in memory and in chunks. The classes come in order, so each chunk lacks some."""
    rng = np.random.default_rng(seed)
    y = np.sort(rng.integers(classes, size=600))
    X = offset + (2 * np.eye(6)[y] + rng.normal(size=(600, 6))) * [1, 2, 3, 1, 0.1, 0.1]
    labels = np.array(["a", "bb", "c", "d"])[y]
    chunks = da.from_array(X, chunks=((1, 249, 0, 150, 200), 6))
    return prdataset(X, labels, prior), prdataset(chunks, da.from_array(labels, chunks=170), prior)


def assert_same(found, expected, tolerance=1e-8):
    found = found.compute()
    assert_array_equal(found.labels, expected.labels)
    assert_array_equal(found.featlab, expected.featlab)
    assert_allclose(found.scores, expected.scores, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "U",
    [
        *[HEADLINE, ldc, qdc, udc, nmc, nmsc, fisherc, fisherc * fisherc, polyc(ldc, 2), pcldc(3)],
        *[klm(3), klms(3), fisherm * qdc, scalem("variance") * nmc, scalem("domain") * sigm * ldc],
        *[featsel([0, 2]) * ldc, [ldc * classc, qdc * classc] * meanc, parallel([ldc, fisherc], [2, 4]) * classc * nmc],
    ],
    ids=repr,
)
@pytest.mark.parametrize("classes, prior", [(4, [0.1, 0.2, 0.3, 0.4]), (2, None)])
def test_training_and_applying_equal_those_in_memory(U, classes, prior):
    (A, chunked_A), (B, chunked_B) = pair(0, 0, classes, prior), pair(1, 0, classes, prior)
    assert_same(chunked_B * (chunked_A * U), B * (A * U))


@pytest.mark.filterwarnings("ignore::prpy.PRWarning")
def test_every_routine_either_trains_as_in_memory_or_says_that_it_needs_all_rows():
    (A, chunked), trained = pair(0, classes=2), set()
    for name in prpy.__all__:
        U = getattr(prpy, name)
        if isinstance(U, Untrained) and REQUIRED not in U.options.values():
            try:
                W = chunked * U
            except ValueError as error:
                if "needs all the objects at once" not in str(error):  # then these data do not suit it anywhere
                    with pytest.raises(ValueError, match=re.escape(str(error))):
                        A * U
            else:
                assert_allclose(A * W, A * (A * U), rtol=1e-7, atol=1e-9, err_msg=name)
                trained.add(name)
    assert trained >= {"scalem", "pcam", "klm", "fisherm", "fisherc", "ldc", "qdc", "udc", "nmc", "nmsc"}


def test_an_offset_costs_no_digits():
    assert_allclose((pair(0, 1e9)[1] * pcam).variances, (pair(0)[0] * pcam).variances, rtol=1e-5)


def test_a_feature_that_follows_from_others():
    A = pair(0)[0][:, [0, 1, 2, 0]]
    chunked = prdataset(da.from_array(+A, chunks=(100, 2)), A.labels)
    assert_same(chunked * (chunked * fisherc), A * (A * fisherc))


@pytest.mark.parametrize("U", [knnc(3), treec, pcam(2) * parzenc, stacked([ldc, knnc(1)])], ids=repr)
def test_any_trained_mapping_applies_and_the_measures_reduce(U):
    W, (B, chunked) = pair(0)[0] * U, pair(1, prior=[0.4, 0.3, 0.2, 0.1])
    assert_allclose(chunked * W * testc, B * W * testc)
    assert repr(confmat(chunked * W)) == repr(confmat(B * W))
    assert_array_equal((chunked * W * labeld).compute(), B * W * labeld)
    assert_allclose((chunked.to_dask() * W).to_dask().compute(), +(B * W))


def test_the_headline_reads_the_training_data_twice_and_never_all_at_once():
    A, reads = pair(0)[0], []
    X = da.from_array(+A, chunks=(100, 6)).map_blocks(lambda X: reads.append(len(X)) or X, meta=np.empty((0, 0)))
    chunked = prdataset(X, A.labels)
    assert reads == [100]  # for the one object on which mappings are tried
    chunked * HEADLINE
    assert reads == [100] * 13


@pytest.mark.parametrize(
    "use",
    [
        lambda A: A * knnc,
        lambda A: A * (pcam(2) * treec),
        lambda A: A * (crossfit(ldc) * ldc),
        lambda A: prcrossval(A, ldc),
        lambda A: gendat(A, 0.5),
        lambda A: A * prkmeans(2),
        lambda A: A[[1, 2]],
        np.asarray,
        lambda A: A.labels,
    ],
)
def test_what_needs_all_rows_says_so(use):
    with pytest.raises(ValueError, match="needs all the objects at once"):
        use(pair(0)[1])


def test_it_is_not_gathered_for_storing(tmp_path):
    for store in (pickle.dumps, lambda A: prsave(tmp_path / "A.prpy", A)):
        with pytest.raises(TypeError, match=r"A.compute\(\)"):
            store(pair(0)[1])


def test_runs_of_rows_and_columns():
    A, chunked = pair(0)
    assert_same(chunked[240:420, 1:3], A[240:420, 1:3])
    assert repr(chunked).startswith(repr(A))
    assert_array_equal(setprior(chunked, 0).prior, [0.25] * 4)


def test_a_frame_with_categories_gaps_and_unlabelled_rows():
    A = pair(0)[0]
    frame = pd.DataFrame(
        {"x": A.data[:, 0], "z": A.data[:, 1], "colour": np.repeat(["r", "g", "b"], 200), "y": A.labels}
    )
    frame.loc[::50, "y"], frame.loc[507, "x"] = None, np.nan
    A, table = prdataset(frame, "y"), dd.from_pandas(frame, npartitions=4)
    for chunked in (prdataset(table, "y"), *(prdataset(table.drop(columns="y"), y) for y in (table.y, frame.y))):
        pd.testing.assert_frame_equal(chunked.compute().to_frame(), A.to_frame())
    with pytest.warns(PRWarning, match="skips 12 unlabelled"):
        assert_same(chunked * (tree := A * treec), A * tree)
        with pytest.raises(ValueError, match="'colour' is categorical"):
            chunked * ldc
        with pytest.raises(ValueError, match=r"chunk 3: .*nan in row .*feature 'x'.*misval"):
            chunked[:, :2] * ldc
        complete, expected = chunked[:, :2] * misval("remove"), A[:, :2] * misval("remove")
        assert_same(complete * (complete * fisherc), expected * (expected * fisherc))


def test_labels_must_fit():
    with pytest.raises(ValueError, match="10 objects needs one label, but there are 9"):
        prdataset(da.ones((10, 2), chunks=5), da.ones(9))
    with pytest.raises(ValueError, match="all text or all numbers"):
        prdataset(da.ones((2, 2), chunks=1), da.from_array(np.array([1, "a"], object), chunks=1))


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=True, **options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_results_of_memory(client):
    (A, chunked_A), (B, chunked_B) = pair(0), pair(1)
    assert_same(chunked_B * (chunked_A * HEADLINE), B * (A * HEADLINE))
    assert repr(confmat(chunked_B * (chunked_A * qdc))) == repr(confmat(B * (A * qdc)))


def test_folds_and_repeats_run_on_the_cluster(client, tmp_path):
    @trainable(role="classifier")
    def witnessed(A):
        (tmp_path / str(os.getpid())).touch()
        return A * ldc

    A = pair(0)[0]
    with joblib.parallel_config(backend="dask"):
        found = prcrossval(A, [witnessed, HEADLINE], 3, 2, seed=1)
    assert_allclose(found, prcrossval(A, [ldc, HEADLINE], 3, 2, seed=1))
    processes = {int(path.name) for path in tmp_path.iterdir()}
    assert processes and processes <= set(client.run(os.getpid).values())


def test_the_results_stay_when_a_worker_is_closed_mid_run(client, monkeypatch):
    """The worker goes between two of fisherc's passes, with the margins that it was keeping."""
    from prpy.classifiers import confidences as sigmoid

    step, lost = sigmoid._newton_step, []

    def step_after_a_loss(*arguments):
        if not lost:
            holdings = client.has_what()
            lost.append(max(holdings, key=lambda address: len(holdings[address])))
            assert holdings[lost[0]]
            name = client.scheduler_info()["workers"][lost[0]]["name"]
            client.sync(client.cluster.workers[name].close)
        return step(*arguments)

    (A, chunked_A), (B, chunked_B) = pair(0), pair(1)
    expected = B * (A * HEADLINE)
    monkeypatch.setattr(sigmoid, "_newton_step", step_after_a_loss)
    found = chunked_B * (chunked_A * HEADLINE)
    assert lost[0] not in client.nthreads()
    assert_same(found, expected)
    assert found * testc == expected * testc
