"""Hard and bad inputs to the generative classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from tests.test_discriminant import Discriminant, assert_same_answers, clouds, each_kind


def chances(X, y, covariance="per_class", weights=None):
    return Discriminant(covariance=covariance).fit(X, y, weights).predict_proba(X)


@each_kind
def test_units_origins_and_the_order_of_labels_change_nothing(covariance):
    X, y = clouds((30, 30, 30))
    moved = X * [1e6, 6e4, 1e-100, -1e100] + [1.7e9, 1.7e12, 0, 0]
    assert_allclose(
        chances(moved, 2 - y, covariance)[:, ::-1], chances(X, y, covariance), atol=1e-7
    )


@pytest.mark.parametrize("covariance", ["per_class", "shared"])
def test_a_difference_of_timestamps_is_found(covariance):
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.1
    start, duration = 1.7e9 + 1e7 * rng.normal(size=len(y)), 30 + 2 * y + rng.normal(size=len(y))
    expected = chances(np.column_stack([start, duration]), y, covariance)
    found = chances(np.column_stack([start, start + duration]), y, covariance)
    assert_allclose(found, expected, atol=0.01)


@each_kind
def test_redundant_columns_change_nothing(covariance):
    X, y = clouds((300, 20))
    steps = np.arange(1, len(y) + 1)
    extras = [0 * steps, steps * 0.1 / steps]
    if covariance != "diagonal":
        extras += [X[:, 0], X[:, 1] - 3 * X[:, 2] + 1e3]
    assert_allclose(
        chances(np.column_stack([X, *extras]), y, covariance), chances(X, y, covariance)
    )


@pytest.mark.parametrize("covariance", ["per_class", "shared"])
def test_a_rounded_copy_changes_little(covariance):
    X, y = clouds((3000, 300), apart=0.5)
    rounded = np.column_stack([X, (X[:, 0] + 12).astype(np.float32)])
    assert np.abs(chances(rounded, y, covariance) - chances(X, y, covariance)).mean() < 0.01


@each_kind
def test_only_constant_columns_give_the_shares(covariance):
    X, y = np.ones((8, 2)), [0] * 6 + [1] * 2
    model = Discriminant(covariance=covariance).fit(X, y)
    assert_allclose(model.predict_proba(X + 1), [[0.7, 0.3]] * 8)
    assert_allclose(np.exp(model.loo(X, y).pointwise), [6 / 9] * 6 + [2 / 9] * 2)
    means, covariances = model.class_posteriors_[0].sample(3, 0)
    assert means.shape == covariances.shape[:2] == (3, 0)


@each_kind
def test_a_rare_dummy_says_little(covariance):
    rng = np.random.default_rng(0)
    y, X = np.arange(5000) < 185, np.column_stack([rng.normal(size=5000), np.arange(5000) >= 4995])
    found = Discriminant(covariance=covariance).fit(X, y).predict_proba([[0, 0], [0, 1]])
    assert_allclose(found[:, 1], 0.037, atol=0.005)


@each_kind
def test_a_rare_count_does_not_sway_the_other_rows(covariance):
    y, X = np.arange(5000) < 185, np.zeros((5000, 1))
    X[-5:, 0] = 1, 1, 2, 3, 1
    assert 0.03 < Discriminant(covariance=covariance).fit(X, y).predict_proba([[0]])[0, 1] < 0.06


@each_kind
def test_classes_that_are_far_apart_or_have_no_spread(covariance):
    X, y = clouds((200, 200, 3))
    far, further = (chances(X + gap * (y == 2)[:, None], y, covariance) for gap in (1e5, 1e9))
    assert_array_equal(further.argmax(axis=1) == 2, y == 2)
    assert_allclose(further, far, atol=1e-4)
    assert_array_equal(chances(y[:, None], y, covariance).argmax(axis=1), y)


@each_kind
@pytest.mark.parametrize(("counts", "columns"), [((10, 30), 100), ((300, 5), 20)])
@pytest.mark.parametrize("effect", [0.0, 1.5])
def test_a_class_with_fewer_rows_than_columns(covariance, counts, columns, effect):
    rng, y = np.random.default_rng(0), np.tile(np.repeat([0, 1], counts), 21)
    X = rng.normal(size=(len(y), columns)) + effect * np.outer(y, np.arange(columns) < 5)
    old, new = slice(sum(counts)), slice(sum(counts), None)
    model = Discriminant(covariance=covariance).fit(X[old], y[old])
    loss = -model.log_predictive_density(X[new], y[new]).mean()
    assert loss < (0.7 if effect else 1.25) * log_loss(y, np.full(len(y), y.mean()))


@each_kind
@pytest.mark.parametrize("columns", [4, 100])
def test_weights_count_rows(covariance, columns):
    X, y = clouds(columns=columns)
    weights = np.arange(len(y)) % 4
    X[weights == 0] *= 1e3
    repeated = Discriminant(covariance=covariance).fit(X.repeat(weights, 0), y.repeat(weights))
    assert_same_answers(Discriminant(covariance=covariance).fit(X, y, weights), repeated, X, 1e-8)


@each_kind
def test_huge_weights_give_the_plug_in_limit(covariance):
    X, y = clouds()
    assert_allclose(chances(X, y, covariance, 1e14), chances(X, y, covariance, 1e8), atol=1e-5)


@each_kind
def test_frames_with_levels_that_batches_lack(covariance):
    X, y = clouds((100, 80, 60), 3)
    town = np.array(["Ayr", "Ely", "Rye", "Wye"])[np.digitize(X[:, 1], [-1, 0, 1])]
    frame = pd.DataFrame({"age": X[:, 0], "town": town, "member": X[:, 2] > 0})
    model = Discriminant(covariance=covariance).fit(frame, y)
    assert model.class_posteriors_[0].names[:2] == ("age", "town[Ely]")
    coded = np.column_stack([X[:, 0], town[:, None] == np.unique(town)[1:], X[:, 2] > 0])
    assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), chances(coded, y, covariance))
    batches = [(part, y[part.index]) for _, part in frame.groupby(["town", y])][::-1]
    batched = Discriminant(covariance=covariance).fit_batches(batches)
    assert_same_answers(batched, model, frame, form=pd.DataFrame)
    declared = frame.assign(town=pd.Categorical(town, ["Ash", "Awe", *np.unique(town)]))
    stream = Discriminant(covariance=covariance).partial_fit(declared[:3], y[:3], [0, 1, 2])
    assert_same_answers(stream.partial_fit(declared[3:], y[3:]), model, frame, form=pd.DataFrame)


@each_kind
@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "infinity")])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("row", "column"), [(0, 1), (70, 50)])
def test_a_bad_value_is_named_and_changes_nothing(covariance, value, name, form, row, column):
    X, y = clouds()
    X = np.pad(X, [(0, 0), (0, 60)])
    model = Discriminant(covariance=covariance).fit(X, y)
    before, X[row, column] = pickle.dumps(model), value
    for call in (model.fit, model.partial_fit, model.log_predictive_density, model.loo):
        with pytest.raises(ValueError, match=f"{name} at row {row}, column {column}"):
            call(form(X), y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X, y: model.fit(X, 0 * y), "only one class"),
        (lambda model, X, y: model.fit(X[:0], y[:0]), "0 sample"),
        (lambda model, X, y: model.fit(X, y[1:]), "inconsistent numbers"),
        (lambda model, X, y: model.fit(X, y, y - 1.0), "negative"),
        (lambda model, X, y: model.fit(X, y, 0.0), "zero for every row"),
        (lambda model, X, y: model.fit(X, y, y == 1), "Only one class"),
        (lambda model, X, y: model.fit(X, y, 1 / len(y)), "Weights count rows"),
        (lambda model, X, y: model.fit(X * 1e-200, y), "varies by too little"),
        (lambda model, X, y: model.fit_batches([(X, y, None, y)]), "no offset"),
        (lambda model, X, y: model.partial_fit(X, y), "classes must be passed"),
        (lambda model, X, y: model.partial_fit(X, y, [0, 1]), "not among the classes"),
        (lambda model, X, y: model.set_params(covariance="full").fit(X, y), "covariance must be"),
    ],
)
def test_bad_input_is_refused(call, message):
    model = Discriminant()
    with pytest.raises(ValueError, match=message):
        call(model, *clouds())
    assert not hasattr(model, "classes_")


def test_a_stream_may_change_its_covariance_unless_it_began_diagonal():
    X, y = clouds()
    model = Discriminant().fit(X[:50], y[:50]).set_params(covariance="diagonal")
    whole = Discriminant(covariance="diagonal").fit(X, y)
    assert_same_answers(model.partial_fit(X[50:], y[50:]), whole, X)
    with pytest.raises(ValueError, match="earlier rows"):
        whole.set_params(covariance="shared").partial_fit(X, y)


def test_very_wide_rows_need_a_diagonal_covariance():
    X, y = scipy.sparse.eye_array(4, 500_000, format="csr"), [0, 0, 1, 1]
    with pytest.raises(MemoryError, match="diagonal"):
        Discriminant().fit(X, y)
    assert_array_equal(Discriminant(covariance="diagonal").fit(X, y).predict(X), y)
