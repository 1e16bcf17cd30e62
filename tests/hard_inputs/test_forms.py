"""Arrays, frames and weights as users hold them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import DataConversionWarning

from tests import support
from tests.estimators import each_kind
from tests.hard_inputs.answers import answers, assert_same_answers, is_unitless_regressor, tolerance
from tests.strategies import ARRAY_FORMS, SPARSE_FORMS


@each_kind()
def test_every_form_of_array_equals_the_plain_copy(kind, tmp_path):
    X, y = kind.data(80)
    X = (4 * X).round()
    np.save(tmp_path / "X.npy", X)
    forms = [form(X) for form in [*ARRAY_FORMS.values(), SPARSE_FORMS["csr"], np.int8, np.float32]]
    forms.append(np.load(tmp_path / "X.npy", mmap_mode="r"))
    expected, error = answers(kind.make().fit(X, y), X), min(tolerance(kind), 1e-4)
    for rows in forms:
        assert_same_answers(kind, answers(kind.make().fit(rows, y), rows), expected, error)
    with pytest.warns(DataConversionWarning):
        assert_same_answers(kind, answers(kind.make().fit(X, y[:, None]), X), expected, error)
    marks = [answers(kind.make().fit(rows, y), rows) for rows in (X > 0, (X > 0) * 1.0)]
    assert_same_answers(kind, *marks, error)


def visits(kind):
    X, y = kind.data(150)
    town = np.array(["Ayr", "Ely", "Rye"])[np.digitize(X[:, 2], [-0.3, 0.6])]
    return pd.DataFrame({"age": X[:, 0], "dose": X[:, 1], "town": town}), y


@each_kind()
def test_later_frames_are_matched_by_name_or_refused(kind):
    frame, y = visits(kind)
    model, in_ely = kind.make().fit(frame, y), (frame["town"] == "Ely").to_numpy()
    found = answers(model, frame.loc[in_ely, frame.columns[::-1]])
    assert_same_answers(kind, found, answers(model, frame)[in_ely], 1e-9)
    for column, value in [("town", "Wye"), ("town", None), ("dose", np.nan)]:
        spoiled = frame.copy()
        spoiled.loc[17, column] = value
        with pytest.raises(ValueError, match=column):
            model.predict(spoiled)


@each_kind(lambda kind: kind.offers("fit_batches"))
def test_batches_that_each_hold_one_level(kind):
    frame, y = visits(kind)
    batches = [(part, y[part.index]) for _, part in frame.groupby("town")][::-1]
    found, expected = kind.make().fit_batches(batches), kind.make().fit(frame, y)
    assert_same_answers(kind, answers(found, frame), answers(expected, frame), tolerance(kind))


@each_kind()
def test_a_negative_weight_is_refused(kind):
    with pytest.raises(ValueError, match="negative at row 0"):
        kind.make().fit(*kind.data(30), np.arange(30) - 1)


@each_kind(is_unitless_regressor)
def test_weights_that_sum_to_one_are_refused(kind):
    with pytest.raises(ValueError, match="weights count rows"):
        kind.make().fit(*kind.data(30), np.full(30, 1 / 30))


@each_kind(lambda kind: kind.takes("fit_intercept"))
def test_weights_are_repeats_without_an_intercept(kind):
    (X, y), counts = kind.data(90, 4), np.arange(90) % 4
    model = kind.make(fit_intercept=False)
    expected = answers(model.fit(X.repeat(counts, axis=0), y.repeat(counts)), X)
    assert_same_answers(kind, answers(model.fit(X, y, counts), X), expected, tolerance(kind))


@each_kind(lambda kind: kind.name in ("linear", "ridge", "logistic-laplace"))
@pytest.mark.parametrize("shape", [(90, 4), (20, 140)], ids=["tall", "wide"])
def test_weights_are_repeats_in_every_output(kind, shape):
    (X, y), counts = kind.data(*shape), np.arange(shape[0]) % 4
    repeated = kind.make().fit(X.repeat(counts, axis=0), y.repeat(counts))
    error = support.NEWTON_ERROR if kind.is_classifier else support.EVIDENCE_ERROR
    support.assert_same_model(kind.make().fit(X, y, counts), repeated, X + 1, y, error)
