"""A model comes back from its file bit for bit, and a bad file is refused with its cause."""

import datetime
import hashlib
import io
import json
import os
import pickle
import zipfile
from decimal import Decimal
from fractions import Fraction

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import bayesfast as bf
from bayesfast._state import FORMAT
from tests.fixtures import make
from tests.support import UNIT_PRECISIONS, classification, regression


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.bayesfast"


@pytest.fixture
def saved(path):
    bf.BayesianRidge().fit(*regression(10, 1)).save(path)
    return path


def reloaded(model, path):
    model.save(path)
    return bf.load(path)


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path)


def rewrite(path, change, seal=False, compression=zipfile.ZIP_STORED):
    """Unzips, lets `change` edit the header and the members, and zips again."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["model.json"])
    change(header, members)
    members["model.json"] = json.dumps(header, indent=1).encode()
    if seal:
        del members["sha256"]
        members["sha256"] = hashlib.sha256(b"".join(members.values())).hexdigest()
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("restore", [reloaded, through_joblib])
@pytest.mark.parametrize("name", make.MODELS)
def test_every_kind_of_model_comes_back_bit_for_bit(name, restore, path):
    model, rows = make.fit(name), make.new_rows(name)
    twin = restore(model, path)
    assert repr(twin) == repr(model)
    assert make.observe(twin, rows) == make.observe(model, rows)


@pytest.mark.parametrize("name", make.MODELS)
def test_saving_again_gives_the_same_plain_file(name, path):
    twin, first = reloaded(make.fit(name), path), path.read_bytes()
    twin.save(path)
    assert path.read_bytes() == first
    with np.load(path, allow_pickle=False) as members:
        json.loads(members["model.json"], parse_constant=pytest.fail)
        arrays = set(members) - {"model.json", "sha256"}
        assert all(isinstance(members[array], np.ndarray) for array in arrays)


@pytest.mark.parametrize("columns", [4, 140])
@pytest.mark.parametrize(
    "model",
    [
        bf.BayesianLinearRegression(prior_strength=2.0),
        bf.BayesianRidge(forgetting=0.97),
        bf.BayesianRidge(**UNIT_PRECISIONS),
        bf.BayesianLogisticRegression(prior_precision=1.0),
        bf.BayesianDiscriminantAnalysis(),
    ],
    ids=repr,
)
def test_a_stream_resumes_bit_for_bit(model, columns, path):
    X, y = classification(80, columns)
    twin = reloaded(model.fit(X[:20], y[:20]), path)
    for rows in [slice(20, 21), slice(21, 22), slice(22, 79), slice(79, 80)]:
        model.partial_fit(X[rows], y[rows])
        twin = reloaded(twin.partial_fit(X[rows], y[rows]), path)
        assert_array_equal(twin.log_predictive_density(X, y), model.log_predictive_density(X, y))


def assert_identical(actual, expected):
    assert type(actual) is type(expected)
    assert repr(actual) == repr(expected)
    assert getattr(actual, "dtype", None) == getattr(expected, "dtype", None)


@pytest.mark.parametrize(
    "value",
    [
        bf.MCMC(draws=np.int64(7), thin=2, step_size=0.1),
        (1, 2.0, ("$", None)),
        [0.1, float("inf"), float("-inf"), float("nan"), -0.0, 5e-324, 2**80, True],
        np.float32(0.1),
        np.float64("nan"),
        np.True_,
        np.array(3.0),
        np.arange(6, dtype=">f4").reshape(2, 3).T,
        np.arange(10)[::-3],
        np.empty((0, 2)),
        np.array([[1, "é"], [None, 2.5]], object),
        pd.Series([1.0, np.inf], ["age", "dose"], name="prior"),
        pd.Series([1, 2], pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["x", None])),
        pd.DataFrame(np.eye(2), ["a", "b"], ["a", "b"]),
        {"$": "array", "value": "arrays/0.npy", 3: b"\xff"},
        {"dtype": 1, "shape": 2, "data": 3},
        Fraction(1, 3),
        "\ud800 <script>",
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_argument_survives(value, path):
    model = reloaded(bf.BayesianRidge(prior_mean=value), path)
    assert_identical(model.prior_mean, value)
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("prior", [pd.Series([1.0, 2, 3]), pl.Series([1.0, 2, 3]), range(1, 4)])
def test_array_like_priors_serve_a_resumed_stream(prior, path):
    X, y = regression()
    model = bf.BayesianRidge(prior_precision=prior).fit(X, y)
    twin = reloaded(model, path)
    assert_array_equal(twin.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


@pytest.mark.parametrize("algorithm", ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"])
@pytest.mark.parametrize("kind", [np.random.Generator, np.random.RandomState])
def test_a_generator_goes_on_where_it_left_off(kind, algorithm, path):
    rng = kind(getattr(np.random, algorithm)(5))
    rng.standard_normal(3)
    twin = reloaded(bf.ShrinkageRegression(random_state=rng), path).random_state
    assert type(twin) is kind
    assert_array_equal(twin.standard_normal(5), rng.standard_normal(5))
    if kind is np.random.Generator:
        assert twin.spawn(1)[0].random() == rng.spawn(1)[0].random()


@pytest.mark.parametrize(
    "pair",
    [
        np.array(["no", "yes"]),
        np.array([b"no", b"yes"]),
        np.array(["no", "yés"], object),
        np.array([False, True]),
        np.array([-1, 1], np.int8),
        np.array([1.0, 2.0]),
        pd.Categorical([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
        pd.Categorical(pd.to_datetime(["2020-01-01", "2021-01-01"])),
        pd.Categorical([Decimal("0.5"), Decimal("1.5")]),
        pd.cut([0.5, 1.5], [0, 1, 2]),
    ],
    ids=lambda pair: type(pair[0]).__name__,
)
def test_labels_survive(pair, path):
    X, y = classification(30)
    labels = pair[y.astype(int)]
    labels = labels if isinstance(pair, np.ndarray) else pd.Series(labels)
    model = bf.BayesianLogisticRegression().fit(X, labels)
    twin = reloaded(model, path)
    assert_identical(twin.predict(X), model.predict(X))
    assert_array_equal(*(fit.log_predictive_density(X, labels) for fit in (twin, model)))


def test_code_is_refused_but_still_pickles(saved):
    class Mine(bf.BayesianRidge):
        pass

    before, (X, y) = saved.read_bytes(), regression(20, 20)
    model = bf.RelevanceVectorRegressor(kernel=np.inner).fit(X, y)
    with pytest.raises(TypeError, match=r"kernel, which holds a function.*pickle"):
        model.save(saved)
    with pytest.raises(TypeError, match="Mine, which is not one of"):
        Mine().save(saved)
    assert saved.read_bytes() == before
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left.*model\.bayesfast"):
        bf.ARDRegression().save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="links and modes are POSIX's")
def test_replacing_keeps_a_link_and_the_mode(saved):
    saved.chmod(0o600)
    (link := saved.with_name("latest")).symlink_to(saved)
    bf.ARDRegression().save(str(link))
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600
    assert isinstance(bf.load(saved), bf.ARDRegression)


def test_bad_paths(tmp_path):
    with pytest.raises(ValueError, match="is a folder"):
        bf.BayesianRidge().save(tmp_path)
    with pytest.raises(FileNotFoundError, match="model"):
        bf.BayesianRidge().save(tmp_path / "absent" / "model")
    with pytest.raises(FileNotFoundError):
        bf.load(tmp_path / "model")


def test_a_truncated_file_is_refused(saved):
    content = saved.read_bytes()
    for length in [*range(0, len(content), 37), len(content) - 1]:
        saved.write_bytes(content[:length])
        with pytest.raises(ValueError, match="truncated or damaged"):
            bf.load(saved)


def test_a_flipped_bit_is_refused_or_harmless(saved):
    content, rng = saved.read_bytes(), np.random.default_rng(0)
    refused = 0
    for place in range(0, len(content), 7):
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.integers(8)
        saved.write_bytes(damaged)
        try:
            model = bf.load(saved)
        except ValueError:
            refused += 1
        else:
            model.save(saved)
            assert saved.read_bytes() == content
    assert refused > len(content) / 14


def an_npz():
    np.savez(buffer := io.BytesIO(), a=np.eye(2))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"age,dose\n1,2\n", "is not a saved bayesfast model"),
        (pickle.dumps(bf.BayesianRidge()), "looks like a pickle"),
        (an_npz(), "a zip file, but not a saved"),
    ],
    ids=["text", "pickle", "npz"],
)
def test_a_foreign_file_is_refused(content, message, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        bf.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(format=FORMAT + 1), "Upgrade bayesfast"),
        (lambda header, _: header.update(format="1"), "its format is '1'"),
        (lambda header, _: header.update(library="other"), "not a saved bayesfast model"),
        (lambda header, _: header["fitted"]["model"]["summary"].update(columns=2**60), "checksum"),
        (lambda _, members: members.pop("arrays/1.npy"), "checksum"),
        (lambda _, members: members.pop("sha256"), "checksum"),
    ],
)
def test_an_edited_or_newer_file_is_refused(change, message, saved):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        bf.load(saved)


def npy_header(descr, shape):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return {"arrays/0.npy": buffer.getvalue() + bytes(8)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(estimator="pathlib.Path"), "does not have"),
        (lambda header, _: header.update(estimator="MCMC"), "does not have"),
        (lambda header, _: header["attributes"].update(predict=1), "uses 'predict'"),
        (lambda header, _: header["attributes"].update(tol={"$": "x", "value": 1}), "damaged"),
        (lambda header, _: header["fitted"].pop("schema"), "damaged"),
        (lambda header, _: header["fitted"]["model"].update(summary=[]), "damaged"),
        (lambda _, members: members.update(npy_header("<f8", (2**50,))), "damaged"),
        (lambda _, members: members.update(npy_header("|O", (1,))), "damaged"),
    ],
)
def test_a_right_checksum_is_not_enough(change, message, saved):
    rewrite(saved, change, seal=True)
    with pytest.raises(ValueError, match=message):
        bf.load(saved)


def test_nothing_is_decompressed(saved):
    rewrite(saved, lambda *_: None, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed member"):
        bf.load(saved)


def test_an_argument_that_the_file_lacks_takes_its_default(saved):
    rewrite(saved, lambda header, _: header["attributes"].pop("progress"), seal=True)
    assert bf.load(saved).get_params() == bf.BayesianRidge().get_params()


def test_a_newer_pickle_is_refused():
    model = bf.BayesianRidge()
    with pytest.raises(ValueError, match="Upgrade bayesfast"):
        model.__setstate__(model.__getstate__() | {"format": FORMAT + 1})
