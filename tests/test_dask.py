"""Dask arrays and frames give the in-memory answers, on threads and on worker processes."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import bayesfast as bf
from tests import support
from tests.splits import assert_same_fit, splits, target_for, towns
from tests.support import classification, regression

Linear, Logistic = bf.BayesianLinearRegression, bf.BayesianLogisticRegression
BOTH_KINDS = pytest.mark.parametrize("estimator", [Linear, Logistic])


@settings(max_examples=25)
@given(st.sampled_from([Linear(), Linear(forgetting=0.98), Logistic()]), st.data())
def test_arrays_in_any_chunks(model, data):
    def chunks():
        return tuple(map(len, data.draw(splits(200, shuffle=False))))

    (X, y), weights = classification(), np.arange(200) % 3
    lazy_X = da.from_array(X, (chunks(), data.draw(st.sampled_from([2, 3]))))
    actual = clone(model).fit(lazy_X, da.from_array(y, (chunks(),)), weights)
    assert_same_fit(actual, clone(model).fit(X, y, weights), 1e-7)


def test_a_deep_tree_keeps_the_order_of_the_rows():
    X, y = regression(150)
    actual = Linear(forgetting=0.95).fit(da.from_array(X, (2, 3)), y)
    assert_same_fit(actual, Linear(forgetting=0.95).fit(X, y))


@BOTH_KINDS
@pytest.mark.parametrize("form", ["column", "other partitions", "array", "in memory"])
def test_frames_whose_partitions_lack_levels(estimator, form):
    X, score = towns()
    frame = X.assign(y=target_for(estimator(), score)).sort_values("town", ignore_index=True)
    lazy = dd.from_pandas(frame, npartitions=10)
    lazy, frame = lazy[lazy["town"] != "town 001"], frame[frame["town"] != "town 001"]
    y = {
        "column": lazy["y"],
        "other partitions": lazy["y"].repartition(npartitions=3),
        "array": lazy["y"].map_partitions(np.asarray),
        "in memory": frame["y"],
    }[form]
    actual = estimator().fit(lazy[list(X)], y, 2.0)
    assert_same_fit(actual, estimator().fit(frame[list(X)], frame["y"].to_numpy(), 2.0), 1e-7)
    assert_array_equal(actual.predict(lazy[list(X)]).compute(), actual.predict(frame[list(X)]))


def test_discriminant_analysis_scores_rows_of_unknown_number():
    X, score = regression()
    lazy, kept = da.from_array(X, (20, 3)), X[:, 0] > 0
    model, y = bf.BayesianDiscriminantAnalysis().fit(X, score > 1), score[kept] > 1
    assert model.score(lazy[lazy[:, 0] > 0], y) == model.score(X[kept], y)


@BOTH_KINDS
@pytest.mark.filterwarnings("error")
def test_a_frame_is_scored_against_its_own_columns(estimator):
    X, score = towns()
    y, weights = target_for(estimator(), score), np.arange(len(X)) % 3
    lazy = dd.from_pandas(X.assign(y=y, weight=weights), npartitions=3)
    lazy, model = lazy.shuffle("weight"), estimator().fit(X, y)
    actual = model.score(lazy[list(X)], lazy["y"], lazy["weight"])
    assert actual == pytest.approx(model.score(X, y, weights))


def test_a_frame_read_from_parquet(tmp_path):
    X, y = towns()
    dd.from_pandas(X.assign(y=y), npartitions=6).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    stats = bf.SufficientStatistics.from_data(lazy[["age", "town"]], lazy["y"])
    assert_same_fit(Linear().fit_statistics(stats), Linear().fit(X[["age", "town"]], y))


@pytest.mark.parametrize(
    "model",
    [
        Linear(),
        bf.ARDRegression(),
        bf.SpikeSlabRegression(random_state=0),
        bf.RelevanceVectorRegressor(),
        Logistic(),
        Logistic(method="mcmc", random_state=0),
        bf.RelevanceVectorClassifier(),
    ],
    ids=str,
)
@pytest.mark.parametrize("as_frame", [False, True])
def test_predictions_are_lazy_and_equal(model, as_frame):
    X, y = support.data_for(model, rows=60)
    X = pd.DataFrame(X, columns=list("abc")) if as_frame else X
    lazy = dd.from_pandas(X, npartitions=3) if as_frame else da.from_array(X, ((25, 0, 35), 2))
    model = clone(model).fit(X, y)
    calls = {"predict": (), "predict_interval": (0.8,), "log_predictive_density": (y,)}
    if hasattr(model, "classes_"):
        calls |= {"predict_proba": ("plugin",), "decision_function": ()}
    for name, arguments in calls.items():
        result, expected = (getattr(model, name)(rows, *arguments) for rows in (lazy, X))
        assert isinstance(result, da.Array)
        assert (result.dtype, result.shape[1:]) == (expected.dtype, expected.shape[1:])
        assert_allclose(result.compute(), expected, rtol=1e-9, atol=1e-12)
    assert model.score(lazy, y) == pytest.approx(model.score(X, y))


def test_a_lazy_prediction_reads_nothing_and_keeps_its_model():
    (X, y), reads = regression(), []
    model = Linear().fit(X, y)
    lazy = da.from_array(X, (20, 3)).map_blocks(lambda x: reads.append(1) or x, meta=X[:0])
    expected, results = model.predict(X, True), model.predict(lazy, return_std=True)
    model.partial_fit(X, -y)
    assert not reads
    assert_allclose(dask.compute(*results), expected)
    assert len(reads) == 3


def test_offsets_and_several_classes():
    X, score = regression(200)
    lazy, offset = da.from_array(X, (70, 3)), np.sin(np.arange(200))
    model = Logistic().fit(lazy, score > 1, offset=da.from_array(offset, 50))
    assert_same_fit(model, Logistic().fit(X, score > 1, offset=offset), 1e-7)
    chances = model.predict_proba(lazy, offset=offset).compute()
    assert_allclose(chances, model.predict_proba(X, offset=offset))
    with pytest.raises(ValueError, match="pass offset="):
        model.predict(lazy)
    model.fit(lazy, target_for(model, score, 3))
    assert_array_equal(model.predict(lazy).compute(), model.predict(X))
    assert_allclose(model.predict_proba(lazy).compute(), model.predict_proba(X))


def test_mistakes_are_named():
    X, y = regression()
    model, lazy = Linear().fit(X, y), da.from_array(X, (20, 3))
    spoilt = da.where(lazy == X[45, 1], np.nan, lazy)
    frame = dd.from_pandas(pd.DataFrame(X), npartitions=2)
    for call, error, message in [
        (lambda: model.fit(spoilt, y), ValueError, r"row 5(?s:.*)partition 2"),
        (lambda: model.fit(lazy, y[1:]), ValueError, "60 rows, but y has 59"),
        (lambda: model.fit(lazy, None), ValueError, "requires y"),
        (lambda: model.fit(lazy[:, 0], y), ValueError, "2D Dask array"),
        (lambda: model.fit(lazy[:0], y[:0]), ValueError, "0 sample"),
        (lambda: model.predict(lazy[:, :2]), ValueError, "X has 2 features"),
        (lambda: model.predict(lazy, return_cov=True), ValueError, r"X.compute\(\)"),
        (lambda: model.sample_y(frame), TypeError, r"X.compute\(\)"),
        (lambda: model.predict_interval(lazy, 2), ValueError, "level"),
    ]:
        with pytest.raises(error, match=message):
            call()


class TestOnWorkerProcesses:
    @pytest.fixture(scope="class")
    @staticmethod
    def client():
        settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
        loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
        with LocalCluster(**settings, **loopback) as cluster, Client(cluster) as client:
            yield client

    @pytest.mark.parametrize("model", [Linear(), Logistic(method="mcmc", random_state=0)], ids=str)
    def test_frames(self, client, model):
        X, score = towns()
        y, lazy = target_for(model, score), dd.from_pandas(X, npartitions=4).persist()
        actual = clone(model).fit(lazy, y)
        assert_same_fit(actual, clone(model).fit_batches([(X, y)]), 1e-6)
        assert_allclose(actual.predict_interval(lazy).compute(), actual.predict_interval(X))

    @pytest.mark.parametrize(("estimator", "fatal_read"), [(Linear, 1), (Logistic, 4)])
    def test_a_lost_worker_changes_nothing(self, client, estimator, fatal_read, tmp_path):
        (X, y), log, test_process = classification(1200), tmp_path / "reads", os.getpid()

        def read(block, block_id=None):
            if block_id == (7, 0):
                with log.open("a") as file:
                    print(os.getpid(), file=file)
                if len(log.read_text().split()) == fatal_read and os.getpid() != test_process:
                    os._exit(1)
            return block

        client.wait_for_workers(2, timeout=120)
        lazy = da.from_array(X, (100, 3)).persist()
        actual = estimator().fit(lazy.map_blocks(read, meta=X[:0]), y)
        readers = log.read_text().split()
        assert readers[fatal_read - 1] != readers[fatal_read]
        undisturbed = estimator().fit(lazy, y)
        assert_array_equal(support.outputs(actual, X), support.outputs(undisturbed, X))
        assert_same_fit(actual, estimator().fit(X, y), 1e-7)
