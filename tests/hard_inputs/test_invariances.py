"""Under default arguments, the way that the same data are written down changes no prediction."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.estimators import each_kind
from tests.hard_inputs.answers import (
    SHORT_RUNS,
    answers,
    assert_same_answers,
    is_unitless_regressor,
    tolerance,
)

pytestmark = SHORT_RUNS

FEW = settings(max_examples=settings().max_examples // 12)
SEEDS = st.integers(0, 2**16)
TALL, WIDE = [(40, 1), (60, 4), (150, 9)], [(24, 40), (24, 140)]
NEW_ROWS = 10


def draw_data(kind, data):
    """Training rows, y, new rows and a generator. Chains on wide data would take too long."""
    rows, columns = data.draw(st.sampled_from(TALL if kind.is_sampled else TALL + WIDE))
    seed = data.draw(SEEDS)
    X, y = kind.data(rows + NEW_ROWS, columns, seed)
    if kind.is_classifier:
        y[: 2 * kind.classes] = np.arange(2 * kind.classes) // 2
    return X[:rows], y[:rows], X[rows:], np.random.default_rng(seed + 1)


def assert_unchanged(kind, actual, X, y, new):
    assert_same_answers(kind, actual, answers(kind.make().fit(X, y), new), tolerance(kind))


@each_kind()
@FEW
@given(st.sampled_from([1, 6, 60]), st.data())
def test_units(kind, decades, data):
    X, y, new, rng = draw_data(kind, data)
    units = 10 ** rng.uniform(-decades, decades, X.shape[1]) * rng.choice([-1, 1], X.shape[1])
    unit = 10 ** rng.uniform(-decades, decades) if is_unitless_regressor(kind) else 1
    found = answers(kind.make().fit(X * units, y * unit), new * units)
    assert_unchanged(kind, found / unit, X, y, new)


@each_kind()
@FEW
@given(st.sampled_from([1.0, 1e3, 1e6]), st.data())
def test_origins(kind, distance, data):
    X, y, new, rng = draw_data(kind, data)
    origins, origin = distance * rng.normal(size=X.shape[1]), 0 if kind.is_classifier else distance
    found = answers(kind.make().fit(X + origins, y + origin), new + origins)
    assert_unchanged(kind, found - origin, X, y, new)


@each_kind()
@FEW
@given(st.data())
def test_order_of_rows(kind, data):
    X, y, new, rng = draw_data(kind, data)
    order = rng.permutation(len(y))
    assert_unchanged(kind, answers(kind.make().fit(X[order], y[order]), new), X, y, new)


@each_kind()
@FEW
@given(st.data())
def test_order_of_columns(kind, data):
    X, y, new, rng = draw_data(kind, data)
    order = rng.permutation(X.shape[1])
    assert_unchanged(kind, answers(kind.make().fit(X[:, order], y), new[:, order]), X, y, new)


@each_kind()
@FEW
@given(st.data())
def test_weights_are_repeats(kind, data):
    X, y, new, rng = draw_data(kind, data)
    counts = rng.integers(4, size=len(y))
    counts[:6] = 1, 2, 1, 1, 3, 1
    X[counts == 0] = 1e9  # a row of weight zero leaves no trace, not even in the columns' scales
    found = answers(kind.make().fit(X, y, counts), new)
    assert_unchanged(kind, found, X.repeat(counts, axis=0), y.repeat(counts), new)
