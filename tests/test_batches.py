"""`fit_batches` and `fit_statistics` equal the in-memory fit, whatever the order or split."""

import pickle
import weakref
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import bayesfast as bf
from bayesfast import reference
from bayesfast._batches.source import add_up
from tests import strategies as make
from tests import support
from tests.splits import assert_same_fit, cut, in_order, splits, target_for, towns
from tests.support import EVIDENCE_ERROR, NEWTON_ERROR, SEPARATED, classification, regression

Linear, Logistic = bf.BayesianLinearRegression, bf.BayesianLogisticRegression
summarise = bf.SufficientStatistics.from_data
MODELS = [Linear, bf.BayesianRidge, Logistic, bf.BayesianProbitRegression]
BOTH_KINDS = pytest.mark.parametrize("estimator", [Linear, Logistic])
LIBRARIES = [lambda X: X, pl.from_pandas, partial(pa.Table.from_pandas, preserve_index=False)]


def in_mixed_forms(problem, data, shuffle=True):
    batches = cut(data.draw(splits(len(problem.y), shuffle)), *problem.data)
    forms = st.sampled_from([np.asarray, np.asfortranarray, scipy.sparse.csr_array])
    return [(data.draw(forms)(X), y, weights) for X, y, weights in batches]


@settings(max_examples=30)
@given(make.problems(make.TALL | make.WIDE), st.sampled_from([1.0, 0.995]), st.data())
def test_ridge_in_any_split(problem, forgetting, data):
    arguments = data.draw(make.ridge_arguments(problem, make.PROPER, learned=False))
    arguments["forgetting"] = forgetting
    batches = in_mixed_forms(problem, data, shuffle=forgetting == 1)
    actual = bf.BayesianRidge(**arguments).fit_batches(iter(batches))
    expected = reference.BayesianRidge(**arguments).fit(*problem.data)
    error = support.rounding_error(expected.posterior_)
    support.assert_same_regression(actual, expected, *problem.new, error)


@settings(max_examples=30)
@given(make.problems(), st.data())
def test_statistics_add_up_in_any_order(problem, data):
    arguments = data.draw(make.normal_gamma_arguments(problem))
    parts = [pickle.dumps(summarise(*batch)) for batch in in_mixed_forms(problem, data)]
    stats = sum(map(pickle.loads, parts))
    assert stats.n_rows == len(problem.y)
    expected = reference.BayesianLinearRegression(**arguments).fit(*problem.data)
    error = support.rounding_error(expected.posterior_)
    actual = Linear(**arguments).fit_statistics(stats)
    support.assert_same_regression(actual, expected, *problem.new, error)


@settings(max_examples=40)
@given(make.problems(make.tall_shapes(4) | make.WIDE, binary=True), st.data())
def test_laplace_in_any_split(problem, data):
    arguments = data.draw(make.logistic_arguments(problem))
    actual = support.Laplace(**arguments).fit_batches(in_mixed_forms(problem, data))
    expected = support.Laplace(**arguments).fit(*problem.data)
    support.assert_same_classification(actual, expected, *problem.new, NEWTON_ERROR)


@given(st.sampled_from(MODELS), st.booleans(), st.sampled_from(LIBRARIES), st.data())
def test_batches_that_each_lack_some_level(estimator, intercept, library, data):
    model = estimator(fit_intercept=intercept)
    X, score = towns()
    order = np.argsort(X[data.draw(st.sampled_from(X.columns.tolist()))].to_numpy())[::-1]
    X, y = X.iloc[order], target_for(model, score)[order]
    batches = cut(data.draw(splits(len(y), shuffle=False)), X, y)
    actual = clone(model).fit_batches([(library(X), y) for X, y in batches])
    assert_same_fit(actual, model.fit(library(X), y), EVIDENCE_ERROR)


@pytest.mark.parametrize("estimator", [Linear, bf.BayesianRidge, Logistic])
@pytest.mark.parametrize(("rows", "size"), [(90, 7), (400, 10), (400, 150)])
def test_many_levels_arrive_a_few_at_a_time(estimator, rows, size):
    X, score = towns(rows, levels=140)
    X["town"], y = X["town"].astype("category"), target_for(estimator(), score)
    X = X.join(pd.DataFrame(regression(rows, 45)[0]).add_prefix("z")) if rows == 90 else X
    batches = [
        (X.assign(town=X["town"].cat.remove_unused_categories()), y)
        for X, y in in_order(size, X, y)
    ]
    assert_same_fit(estimator().fit_batches(batches), estimator().fit(X, y), NEWTON_ERROR)


@pytest.mark.parametrize("step", [1, -1])
def test_declared_orders_are_pieced_together(step):
    def part(*levels):
        X = pd.DataFrame({"size": pd.Categorical(levels, categories=levels)})
        return summarise(X, np.arange(len(levels)))

    parts = [part("small", "large"), part("small", "medium"), part("medium", "large")][::step]
    assert sum(parts).names == ("size[small]", "size[medium]", "size[large]")
    contradiction = [part("b", "a"), part("a", "b")][::step]
    assert sum(contradiction).names == ("size[a]", "size[b]")


@pytest.mark.parametrize("constant", ["ones", "dummies", "ones at first"])
def test_a_constant_term_is_judged_on_all_rows(constant):
    X, y = towns()
    extra = {"ones": 1.0, "dummies": ~X["owner"], "ones at first": 1.0 * (X.index < 120)}
    X["extra"], model = extra[constant], partial(Linear, fit_intercept=False)
    assert_same_fit(model().fit_batches(in_order(40, X, y)), model().fit(X, y), 1e-7)


@BOTH_KINDS
def test_text_is_judged_on_all_rows(estimator):
    X, score = towns(levels=30)
    y = target_for(estimator(), score)
    assert_same_fit(estimator().fit_batches(in_order(40, X, y)), estimator().fit(X, y), 1e-7)
    X["town"] = [f"person {row}" for row in X.index]
    with pytest.raises(ValueError, match=r"'town'.*240 different values in 240 rows"):
        estimator().fit_batches(in_order(10, X, y))


def test_an_endless_identifier_is_refused_early():
    def batches():
        for start in range(0, 10**9, 100):
            yield pd.DataFrame({"id": [f"k{start + k}" for k in range(100)]}), np.zeros(100)

    with pytest.raises(ValueError, match="like an identifier"):
        Linear().fit_batches(batches)


@BOTH_KINDS
def test_columns_are_matched_by_name(estimator):
    X, score = towns()
    y = target_for(estimator(), score)
    first, (X2, y2) = in_order(120, X, y)
    actual = estimator().fit_batches([first, (X2.iloc[:, ::-1], y2)])
    assert_same_fit(actual, estimator().fit(X, y), 1e-7)
    for changed, message in [
        (X2.drop(columns="age"), "'age' of X is in some batches"),
        (X2.assign(town=1.0), "'town' of X holds categories in some batches, but numbers"),
        (X2.assign(owner=1), "'owner' of X holds booleans in some batches, but numbers"),
        (X2.assign(town=None), r"'town' of X contains NaN(?s:.*)batch 1"),
        (np.ones(X2.shape), "column names in some batches"),
    ]:
        with pytest.raises(ValueError, match=message):
            estimator().fit_batches([first, (changed, y2)])


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (Logistic(), 2),
        (Logistic(), 4),
        (Logistic(prior_precision=0), 2),
        (Logistic(prior_precision="evidence"), 3),
        (bf.BayesianProbitRegression(method="variational"), 2),
    ],
    ids=str,
)
def test_rows_sorted_by_label(model, classes):
    X, score = regression(400)
    order = np.argsort(target_for(model, score, classes))[::-1]
    X, y = X[order], target_for(model, score, classes)[order]
    X[:, 0] = 1.7e9 + 1e6 * X[:, 0]
    assert_same_fit(clone(model).fit_batches(in_order(50, X, y)), clone(model).fit(X, y), 1e-7)


def test_offsets_and_weights():
    X, y = classification()
    X = np.column_stack([X, X[:, 0] + 1e-6 * np.cos(np.arange(200))])  # needs the accurate factor
    weights, offset = np.arange(200) // 50, np.sin(np.arange(200))
    model = Logistic(prior_precision=0).fit_batches(in_order(50, X, y, weights, offset))
    assert_same_fit(model, Logistic(prior_precision=0).fit(X, y, weights, offset), 1e-6)
    with pytest.raises(ValueError, match="pass offset="):
        model.predict(X)
    with pytest.raises(ValueError, match="Some batches have an offset"):
        model.fit_batches([(X, y, None, offset), (X, y)])
    with pytest.raises(ValueError, match="takes no offset"):
        Linear().fit_batches([(X, y, None, offset)])


@pytest.mark.parametrize(
    "model",
    [
        bf.ARDRegression(),
        bf.ShrinkageRegression(prior="laplace", method="variational"),
        bf.SpikeSlabRegression(random_state=0),
    ],
    ids=str,
)
def test_every_summary_regressor_takes_batches(model):
    X, y = towns()
    expected = clone(model).fit(X, y).predict(X)
    assert_allclose(clone(model).fit_batches(in_order(50, X, y)).predict(X), expected, atol=0.03)
    assert_allclose(clone(model).fit_statistics(summarise(X, y)).predict(X), expected, atol=0.03)


def test_a_stream_goes_on_from_batches():
    X, y = regression()
    model = Linear(forgetting=0.9).fit_batches(in_order(7, X[:40], y[:40]))
    assert_same_fit(model.partial_fit(X[40:], y[40:]), Linear(forgetting=0.9).fit(X, y))
    with pytest.raises(ValueError, match="order of the rows"):
        model.fit_statistics(summarise(X, y))


def test_statistics_without_rows_add_nothing():
    X, y = towns()
    stats, empty = summarise(X, y, 2), summarise(X[:0].astype(object), y[:0])
    assert (empty + stats + empty).weight == 480
    assert_same_fit(Linear().fit_statistics(empty + stats), Linear().fit(X, y, 2))
    assert summarise(X[["town"]][:0], y[:0]).n_rows == 0
    restored = pickle.loads(pickle.dumps(stats))
    assert_same_fit(Linear().fit_statistics(restored + stats), Linear().fit(X, y, 4))


class Counted(list):
    passes = 0

    def __iter__(self):
        self.passes += 1
        return super().__iter__()


@pytest.mark.parametrize(
    ("model", "shape", "most"),
    [
        (Linear(), (5000, 3), 1),
        (Logistic(), (5000, 3), 8),
        (Logistic(), (40, 3000), 2),
        (Logistic(method="mcmc", random_state=0), (5000, 3), 12),
    ],
    ids=str,
)
def test_passes_are_few(model, shape, most):
    batches = Counted(in_order(shape[0] // 4, *classification(*shape)))
    clone(model).fit_batches(batches)
    assert batches.passes <= most


@BOTH_KINDS
@pytest.mark.parametrize("columns", [3, 300])
def test_a_reader_may_refill_its_buffers(estimator, columns):
    X, y = classification(200, columns)

    def batches():
        buffers = np.empty((20, columns)), np.empty(20)
        for batch in in_order(20, X, y):
            buffers[0][:], buffers[1][:] = batch
            yield buffers

    assert_same_fit(estimator().fit_batches(batches), estimator().fit(X, y), 1e-6)


def test_sums_keep_their_order_and_few_are_held():
    alive, peaks = weakref.WeakSet(), []

    class Part:
        def __init__(self, items):
            self.items = items
            alive.add(self)
            peaks.append(len(alive))

        def __add__(self, later):
            return Part(self.items + later.items)

    assert add_up(Part([k]) for k in range(1000)).items == list(range(1000))
    assert max(peaks) <= 10


def test_mcmc_on_batches_matches_quadrature():
    model = Logistic(prior_precision=0.16, fit_intercept=False, method="mcmc", random_state=0)
    posterior = model.fit_batches(in_order(2, *SEPARATED)).posterior_
    assert posterior.sampler == "independence"
    support.assert_converged(posterior)
    support.assert_moments(posterior.draws, 2.646, 1.493, slack=1e-3)


def test_mcmc_on_batches_gives_the_prior_its_full_weight():
    X, y = classification(20, 2)
    model = Logistic(prior_mean=1.0, prior_precision=30.0, method="mcmc", random_state=0)
    expected = clone(model).fit(X, y).posterior_
    draws = model.set_params(random_state=1).fit_batches(in_order(8, X, y)).posterior_.draws
    support.assert_moments(draws, expected.mean, expected.std, expected.ess_bulk.min() ** -0.5)


def test_mcmc_on_batches_is_in_the_users_units():
    X, y = classification(60, 2)
    model = Logistic(method="mcmc", random_state=0)
    expected = clone(model).fit(X + 50, y).posterior_
    draws = model.fit_batches(in_order(25, X + 50, y)).posterior_.draws
    support.assert_moments(draws, expected.mean, expected.std, expected.ess_bulk.min() ** -0.5)
    with pytest.raises(ValueError, match="only the independence sampler"):
        Logistic(method=bf.MCMC(sampler="hamiltonian")).fit_batches([(X, y)])


def test_mcmc_far_from_a_gaussian_still_converges():
    X, y = classification(60, 100)
    model = Logistic(method="mcmc", random_state=0)
    support.assert_converged(model.fit_batches(in_order(20, X, y)).posterior_)


@BOTH_KINDS
def test_bad_batches_leave_the_model_as_it_was(estimator):
    X, y = classification()
    model = estimator().fit(X, y)
    before, spoilt = support.outputs(model, X), X.copy()
    spoilt[7, 1] = np.inf
    for batches, error, message in [
        ([(X, y), (spoilt, y)], ValueError, r"row 7(?s:.*)batch 1"),
        ([(X, y), (X[:0], y)], ValueError, "0 rows"),
        ([(X, y), (X[:, :2], y)], ValueError, "3 columns in some batches, but 2"),
        ([(X[:0], y[:0])], ValueError, "0 sample"),
        ([], ValueError, "0 sample"),
        ([(X,)], ValueError, "has 1 item"),
        ((X, y), TypeError, "must be a tuple"),
        (lambda: None, TypeError, "must be an iterable"),
    ]:
        with pytest.raises(error, match=message):
            model.fit_batches(batches)
    with pytest.raises(ValueError, match="row 7"):
        model.partial_fit(spoilt, y)
    assert_array_equal(support.outputs(model, X), before)


def test_a_classifier_needs_the_same_rows_in_every_pass():
    X, y = classification()
    once = iter(in_order(50, X, y))
    with pytest.raises(ValueError, match="can be read only once"):
        Logistic().fit_batches(once)
    with pytest.raises(ValueError, match="200 rows in the first pass, but 0 in pass 2"):
        Logistic().fit_batches(lambda: once)
    with pytest.raises(ValueError, match="mixes kinds of label"):
        Logistic().fit_batches([(X, y), (X, y.astype(str))])


def test_the_bar_counts_rows_and_passes(capsys):
    batches = in_order(50, *classification())
    Logistic(progress=True).fit_batches(batches)
    assert "200/200" in capsys.readouterr().err
    Linear().fit_batches(batches, progress=True)
    assert "pass 1: 200 rows" in capsys.readouterr().err
    Logistic(progress=True).fit_batches(batches, progress=False)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("levels", [140, 300])
def test_statistics_of_factors_with_many_levels(levels):
    X, y = towns(1000, levels=levels)
    design = pd.get_dummies(X.astype({"owner": "category"}), dtype=float)
    summary = summarise(X, y)._summary
    for intercept, scales in [(True, design.std(ddof=0)), (False, np.sqrt((design**2).mean()))]:
        assert_allclose(summary.scales(intercept), scales.replace(0, 1), atol=1e-12)
