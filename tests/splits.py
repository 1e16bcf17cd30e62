"""Frames with categories, and ways to cut rows into batches."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from sklearn.base import is_classifier

from tests import support


def towns(rows=240, seed=0, levels=5):
    """A frame with a column of each kind, and a noisy score that depends on them all."""
    rng = np.random.default_rng(seed)
    town, size = rng.permutation(rows) % levels, rng.integers(1, 4, rows)
    X = pd.DataFrame(
        {
            "age": rng.normal(40, 10, rows),
            "town": [f"town {k:03}" for k in town],
            "owner": rng.random(rows) < 0.3,
            "size": pd.Categorical.from_codes(size, ["none", "small", "medium", "large"]),
        }
    )
    score = X["age"] / 20 + np.sin(town) + X["owner"] - size / 2 + rng.normal(size=rows)
    return X, (score - score.mean()).to_numpy()


def target_for(model, score, classes=2):
    if not is_classifier(model):
        return score
    edges = np.quantile(score, np.arange(1, classes) / classes)
    return np.array(["mid", "low", "top", "beyond"])[np.digitize(score, edges)]


@st.composite
def splits(draw, rows, shuffle=True):
    """The rows of each batch. Some batches are empty, and some hold one row."""
    cuts = draw(st.lists(st.integers(0, rows), max_size=6))
    cuts += range(draw(st.integers(0, min(rows, 3))))
    order = np.arange(rows)
    if shuffle:
        order = np.random.default_rng(draw(st.integers(0, 99))).permutation(rows)
    return np.split(order, sorted(cuts))


def cut(parts, *data):
    def take(values, rows):
        return None if values is None else getattr(values, "iloc", values)[rows]

    return [tuple(take(values, rows) for values in data) for rows in parts]


def in_order(size, *data):
    rows = np.arange(len(data[1]))
    return cut(np.split(rows, rows[size::size]), *data)


def assert_same_fit(actual, expected, error=1e-9):
    assert actual.posterior_.names == expected.posterior_.names
    support.assert_same_posterior(actual.posterior_, expected.posterior_, error)
    if hasattr(expected, "log_evidence_"):
        support.assert_same_evidence(actual, expected, error)
    if is_classifier(expected):
        np.testing.assert_array_equal(actual.classes_, expected.classes_, strict=True)
        assert actual.method_ == expected.method_
