"""The generative classifier on rows that are not Gaussian, and its intervals."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, log_softmax
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayesfast import reference
from tests.support import SIGMAS
from tests.test_discriminant import KINDS, Discriminant, assert_same_answers, clouds, each_kind


def held_out_losses(X, y):
    """Ours and logistic regression's, on each of eight splits."""
    for seed in range(8):
        old_X, new_X, old_y, new_y = train_test_split(X, y, test_size=0.3, random_state=seed)
        models = Discriminant(), make_pipeline(StandardScaler(), LogisticRegression())
        yield [log_loss(new_y, each.fit(old_X, old_y).predict_proba(new_X)) for each in models]


def population(rng, rows, columns, covariance="per_class", df=np.inf):
    """Two correlated classes, and each row's true log density in each."""
    y, means = np.arange(rows) % 2, rng.normal(size=(2, columns)) / np.sqrt(columns)
    spreads = rng.uniform(0.6, 1.6, (2, columns))[[0, int(covariance != "shared")]]
    mixing = np.eye(columns) + (covariance != "diagonal") * rng.normal(size=(columns, columns))
    roots = spreads[:, :, None] * mixing
    laws = [stats.multivariate_t(means[k] @ mixing, roots[k].T @ roots[k], df) for k in (0, 1)]
    X = np.stack([law.rvs(rows, rng) for law in laws]).reshape(2, rows, -1)[y, np.arange(rows)]
    return X, y, np.column_stack([law.logpdf(X) for law in laws])


@pytest.mark.parametrize(
    ("load", "labels"), [(load_wine, range(3)), (load_digits, [3, 8]), (load_digits, range(10))]
)
def test_nearly_separated_classes(load, labels):
    X, y = load(return_X_y=True)
    used = np.isin(y, labels)
    ours, theirs = np.transpose(list(held_out_losses(X[used], y[used])))
    assert (ours < theirs + 0.03).all()


def test_skewed_columns_cost_about_twice_the_loss_of_logistic_regression():
    """A Gaussian costs four times; the rest is the price of modelling X."""
    ours, theirs = np.mean(list(held_out_losses(*load_breast_cancer(return_X_y=True))), axis=0)
    assert ours < 2.3 * theirs


@pytest.mark.parametrize("covariance", ["per_class", "shared"])
@pytest.mark.parametrize("df", [5, 10, np.inf])
def test_the_tails_are_found_and_the_probabilities_are_nearly_the_best(covariance, df):
    X, y, logs = population(np.random.default_rng(0), 20_000, 10, covariance, df)
    model = Discriminant(covariance=covariance).fit(X[:10_000], y[:10_000])
    assert_allclose(1 / model.tail_df_, 1 / df, rtol=0.2)
    best = log_softmax(logs, axis=1)[np.arange(len(y)), y]
    assert (best - model.log_predictive_density(X, y))[10_000:].mean() < 0.01


def test_heavy_tails_do_not_hide_a_small_difference_between_columns():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    before = rng.standard_t(3, len(y))
    change = 1e-4 * (4 * y + (1 + y) * rng.normal(size=len(y)))
    X = np.column_stack([before, before + change])
    assert Discriminant().fit(X, y).score(X, y) > 0.88


@each_kind
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_fourth_powers_survive_any_units_origin_and_first_row(covariance, form):
    X, y, _ = population(np.random.default_rng(0), 300, 3, df=4)
    X, weights = np.pad(X, [(0, 0), (0, 60)]), np.ones(len(y))
    X[0, 0], weights[0] = 300, 1e-8
    plain = Discriminant(covariance=covariance).fit(X[::-1], y[::-1], weights[::-1])
    assert plain.tail_df_ < 10
    for unit, origin in [(1, 0), (1e130, 0), (1e-130, 0), (1, 1e6)]:
        moved = form(unit * X + origin * (X != 0))
        model = Discriminant(covariance=covariance).fit(moved, y, weights)
        assert_allclose(model.tail_df_, plain.tail_df_, rtol=1e-7)
        assert_allclose(model.predict_proba(moved), plain.predict_proba(X), atol=1e-6)


@each_kind
def test_sparse_rows_with_heavy_tails_merge(covariance):
    (X, y), rng = clouds((300, 200), 60), np.random.default_rng(0)
    X *= rng.random(X.shape) < 0.04
    rows, weights = scipy.sparse.csr_array(X), rng.uniform(0.5, 2, len(y))
    batches = [(rows[part], y[part], weights[part]) for part in np.array_split(np.argsort(y), 7)]
    dense = Discriminant(covariance=covariance).fit(X, y, weights)
    assert dense.tail_df_ < 5
    assert_same_answers(Discriminant(covariance=covariance).fit_batches(batches), dense, X, 1e-8)


@each_kind
def test_an_enormous_kurtosis_leaves_a_proper_posterior(covariance):
    X, y = clouds((40, 25), columns=1)
    weights = np.ones(len(y))
    for label in (0, 1):
        row = np.argmax(y == label)
        X[row], weights[row] = 1e5, 1e-10
    model = Discriminant(covariance=covariance).fit(X, y, weights)
    assert 4 < model.tail_df_ < 4.001
    assert all(0 < each.covariance.item() < 10 for each in model.class_posteriors_)
    assert np.isfinite(model.predict_interval(X)).all()


@each_kind
@pytest.mark.parametrize(
    ("rows", "columns", "df"),
    [(90, 1, np.inf), (90, 2, 3), (90, 6, np.inf), (90, 6, 3), (8, 2, np.inf), (200, 12, np.inf)],
)
def test_intervals_equal_those_of_whole_draws(covariance, rows, columns, df):
    X, y, _ = population(np.random.default_rng(1), rows, columns, covariance, df)
    # Between classes of one size and shape, errors in the covariances' volumes would cancel.
    kept = (y == 0) | (np.arange(rows) < 40)
    X, y = np.where(y[:, None] == 0, X, X[:, ::-1])[kept], y[kept]
    model = Discriminant(covariance=covariance).fit(X, y)
    twin = reference.BayesianDiscriminantAnalysis(covariance=covariance).fit(X, y)
    slack = SIGMAS * np.sqrt(0.1 * 0.9 * (1 / 2048 + 1 / 8000))
    new = X[:8] * np.linspace(0, 1, 8)[:, None]
    inner, outer = (twin.predict_interval(new, 0.8 + 2 * by, 8000) for by in (-slack, slack))
    ends = model.predict_interval(new, 0.8)
    assert (np.minimum(inner, outer) <= ends).all()
    assert (ends <= np.maximum(inner, outer)).all()


@pytest.mark.parametrize(
    ("covariance", "df", "least"),
    [*((kind, np.inf, 0.9) for kind in KINDS), ("per_class", 8, 0.8), ("shared", 8, 0.8)],
)
def test_intervals_cover_the_true_probability(covariance, df, least):
    """Doubt about the tails is not in them, so they cover less where there are any."""
    rng, inside = np.random.default_rng(0), []
    for _ in range(60):
        X, y, logs = population(rng, 220, 4, covariance, df)
        low, high = (
            Discriminant(covariance=covariance).fit(X[20:], y[20:]).predict_interval(X[:20]).T
        )
        truth = expit(logs[:20, 1] - logs[:20, 0])
        inside.append(np.mean((low <= truth) & (truth <= high)))
    assert least < np.mean(inside) < 0.99


@each_kind
def test_an_interval_depends_on_its_row_alone(covariance):
    X, y = clouds((40, 25))
    X = np.column_stack([np.ones(len(y)), X])
    model = Discriminant(covariance=covariance).fit(X, y)
    ends = model.predict_interval(X)
    assert_allclose(model.predict_interval(scipy.sparse.csr_array(X[50:])), ends[50:], rtol=1e-10)
    assert_array_equal(model.predict_interval(X), ends)
    assert model.predict_interval(X[:0]).shape == (0, 2)
    shares = model.fit(X[:, :1], y).predict_interval(X[:1, :1], 0.8)[0]
    assert_allclose(stats.beta.cdf(shares, 26, 41), [0.1, 0.9], atol=SIGMAS * 0.3 / 45)


def test_intervals_refuse_bad_requests():
    X, y = clouds()
    with pytest.raises(ValueError, match="only two classes"):
        Discriminant().fit(X, y).predict_interval(X)
    model = Discriminant().fit(X, y > 0)
    with pytest.raises(ValueError, match="level"):
        model.predict_interval(X, 95)
    with pytest.raises(ValueError, match="NaN at row 0, column 1"):
        model.predict_interval([[0, np.nan, 0, 0]])
