"""Parquet files and folders give the fit of the table that they hold."""

import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import bayesfast as bf
from tests.splits import assert_same_fit, target_for, towns

Linear, Logistic = bf.BayesianLinearRegression, bf.BayesianLogisticRegression


@pytest.mark.parametrize("estimator", [Linear, Logistic])
@pytest.mark.parametrize("folders", [None, ["town"]])
def test_a_file_or_folder_equals_its_table(estimator, folders, tmp_path):
    X, score = towns()
    frame = X.assign(y=target_for(estimator(), score)).sort_values("town")  # so it has an index
    frame.to_parquet(tmp_path / "data", partition_cols=folders)
    table = pq.read_table(tmp_path / "data")
    features = [name for name in table.column_names if name in X]
    actual = estimator().fit_batches(bf.parquet_batches(tmp_path / "data", "y", batch_size=30))
    assert_same_fit(actual, estimator().fit(table.select(features), table["y"]), 1e-7)
    assert np.mean(actual.predict(X) == actual.predict(X[features])) == 1


def test_columns_weights_and_offsets(tmp_path):
    X, score = towns()
    frame = X.assign(y=score > 0, count=X.index % 3, known=np.sin(X.index))
    frame[:0].to_parquet(tmp_path / "a.parquet")
    frame[:100].to_parquet(tmp_path / "b.parquet")
    frame[100:].iloc[:, ::-1].to_parquet(tmp_path / "c.parquet")
    columns = ["town", "age"]
    batches = bf.parquet_batches(tmp_path, "y", columns, sample_weight="count", offset="known")
    expected = Logistic().fit(X[columns], frame["y"], frame["count"], frame["known"])
    assert_same_fit(Logistic().fit_batches(batches), expected, 1e-7)


def test_mistakes_are_named(tmp_path):
    with pytest.raises(ValueError, match="no Parquet files"):
        bf.parquet_batches(tmp_path, "y")
    with pytest.raises(FileNotFoundError):
        bf.parquet_batches(tmp_path / "absent", "y")
    X, y = towns()
    X.assign(y=y).to_parquet(tmp_path / "a.parquet")
    for arguments, error, message in [
        (["z"], ValueError, "no column 'z'. They have 'age'"),
        (["y", ["age", "height"]], ValueError, "no column 'height'"),
        (["y", ["age", "y"]], ValueError, "cannot be among"),
        (["y", []], ValueError, "no column for X"),
        (["y", "age"], TypeError, "list of names"),
    ]:
        with pytest.raises(error, match=message):
            bf.parquet_batches(tmp_path, *arguments)
    X.to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ValueError, match=r"b.parquet' has no column 'y'"):
        Linear().fit_batches(bf.parquet_batches(tmp_path, "y"))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.dataset", None)
    with pytest.raises(ImportError, match="'parquet' extra"):
        bf.parquet_batches(tmp_path, "y")
