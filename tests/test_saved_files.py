"""The files of every format so far still open, and predict what they did when they were saved."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesfast as bf
from bayesfast._posterior import Posterior
from bayesfast._saving import exported_estimators
from bayesfast._state import FORMAT
from tests.fixtures import make

FILES = sorted(make.FOLDER.glob("format_*/*.bayesfast"))
CURRENT = [path for path in FILES if path.parent.name == f"format_{FORMAT}"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_predicts_as_it_did(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    seen = make.observe(bf.load(path), expected["rows"])
    for key, values in expected["seen"].items():
        if np.asarray(values).dtype.kind == "U":
            assert seen[key] == values
        else:
            # An update iterates to the model's tol; the rest is rounding, which varies by machine.
            error = 1e-4 if key == "after_more_rows" else 1e-9
            assert_allclose(seen[key], values, rtol=error, atol=error, err_msg=key)


def test_every_format_has_files():
    assert {path.parent.name for path in FILES} == {f"format_{n + 1}" for n in range(FORMAT)}
    assert {path.stem for path in CURRENT} == set(make.MODELS)


def test_every_estimator_and_kind_of_posterior_has_a_file():
    models = list(map(bf.load, CURRENT))
    exports = [getattr(bf, name) for name in bf.__all__]
    estimators = {export for export in exports if hasattr(export, "fit")}
    assert set(map(type, models)) == estimators == set(exported_estimators().values())
    kinds = {model.posterior_._kind for model in models if hasattr(model, "posterior_")}
    assert kinds == set(Posterior._kinds)


def test_the_script_replaces_files_only_when_told_to(tmp_path, monkeypatch):
    monkeypatch.setattr(make, "MODELS", {name: make.MODELS[name] for name in ("linear", "ridge")})
    kept = tmp_path / "linear.bayesfast"
    kept.write_text("released")
    assert make.write(tmp_path) == ["ridge"]
    assert kept.read_text() == "released"
    assert make.write(tmp_path, replace=True) == ["linear", "ridge"]
    assert isinstance(bf.load(kept), bf.BayesianLinearRegression)
