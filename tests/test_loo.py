"""Leave-one-out densities against real refits, and the ranking of models by them."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from arviz_stats.base import array_stats
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.base import is_classifier

import bayesfast as bf
from bayesfast import reference
from bayesfast._loo.smoothing import _smooth_in_place
from tests import strategies
from tests.support import Laplace, classification, data_for, regression, with_ones

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

Variational = partial(bf.BayesianLogisticRegression, method="variational")
Sampled = partial(bf.BayesianLogisticRegression, method="mcmc", random_state=0)
Horseshoe = partial(bf.ShrinkageRegression, random_state=0)
SpikeSlab = partial(bf.SpikeSlabRegression, random_state=0)
ONE_OF_EACH = [
    pytest.param(bf.BayesianLinearRegression, id="linear"),
    pytest.param(bf.BayesianRidge, id="ridge"),
    pytest.param(bf.ARDRegression, id="ard"),
    pytest.param(Horseshoe, id="horseshoe"),
    pytest.param(Laplace, id="laplace"),
    pytest.param(Sampled, id="sampled"),
]
CONJUGATE = {
    "flat": ("BayesianLinearRegression", {}),
    "normal-gamma": ("BayesianLinearRegression", {"prior_strength": 2.0, "noise_prior": (2, 3)}),
    "known noise": ("BayesianRidge", {"prior_precision": 0.5, "noise_precision": 2.0}),
}


def some_weights(rows, seed=0):
    return np.random.default_rng(seed).choice([0, 0.4, 1, 1, 2, 3.5], rows)


def three_classes(rows):
    X, rng = classification(rows)[0], np.random.default_rng(1)
    return X, np.array(["b", "c", "a"])[(X + rng.gumbel(size=X.shape)).argmax(axis=1)]


@settings(max_examples=30)
@given(
    st.sampled_from(list(CONJUGATE)), st.integers(1, 5), *[st.booleans()] * 2, st.integers(0, 99)
)
def test_the_closed_form_equals_refits_in_numpy(kind, columns, intercept, weighted, seed):
    name, arguments = CONJUGATE[kind]
    arguments = arguments | {"fit_intercept": intercept, "prior_mean": 0.3}
    X, y = regression(20, columns, seed)
    weights = some_weights(20, seed) if weighted else None
    found = getattr(bf, name)(**arguments).fit(X, y, weights).loo(X, y, weights)
    expected = reference.leave_one_out(
        partial(getattr(reference, name), **arguments), X, y, weights
    )
    assert_allclose(found.pointwise, expected, rtol=1e-8)
    assert_allclose(found.elpd, expected @ (weights if weighted else np.ones(20)), rtol=1e-8)


@given(strategies.problems(st.one_of(strategies.TALL, strategies.WIDE)), st.booleans(), st.data())
def test_any_given_prior_in_any_units(problem, known_noise, data):
    rows, columns = problem.X.shape
    kinds = strategies.ANY_PRIOR if rows > 2 * columns + 8 else strategies.PROPER
    if known_noise:
        arguments = data.draw(strategies.ridge_arguments(problem, kinds, learned=False))
    else:
        arguments = data.draw(strategies.normal_gamma_arguments(problem, kinds, automatic=False))
    assume(rows > 4)
    model = (bf.BayesianRidge if known_noise else bf.BayesianLinearRegression)(**arguments)
    found = model.fit(*problem.data).loo(*problem.data)
    assert "Prior: " in str(model.posterior_.summary())
    weights = np.ones(rows) if problem.weights is None else problem.weights.copy()
    weights[-1] -= min(weights[-1], 1)
    expected = model.fit(problem.X, problem.y, weights).log_predictive_density(*problem.data[:2])
    assert_allclose(found.pointwise[-1], expected[-1], rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("kind", ["normal-gamma", "known noise"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_wide_data(kind, form):
    (name, arguments), (X, y), weights = CONJUGATE[kind], regression(15, 140), some_weights(15)
    make, X = partial(getattr(bf, name), **arguments), X * (X > 1)
    found = make().fit(form(X), y, weights).loo(form(X), y, weights)
    assert_allclose(found.pointwise, reference.leave_one_out(make, X, y, weights), rtol=1e-8)


@pytest.mark.parametrize("columns", [30, 140])
def test_an_integrated_strength_is_reweighed_without_each_row(columns):
    (X, y), weights = regression(10, columns), np.array([0, 0.5, 1.5, *[1] * 7])
    scales = np.cov(X.T, aweights=weights, ddof=0).diagonal()
    ratios, densities, masses = np.logspace(-3, 3, 57), [], []
    for ratio, of_prior in zip(ratios, reference.linear.log_ratio_masses(columns, 8), strict=True):
        model = bf.BayesianLinearRegression(prior_strength=scales * columns / ratio**2)
        for row in range(4):
            model.fit(X, y, weights - np.minimum(weights, 1) * (np.arange(10) == row))
            densities.append(model.log_predictive_density(X, y)[row])
            masses.append(model.log_evidence_ + of_prior)
    masses = special.log_softmax(np.reshape(masses, (57, 4)), axis=0)
    expected = special.logsumexp(masses + np.reshape(densities, (57, 4)), axis=0)
    model = bf.BayesianLinearRegression().fit(X, y, weights)
    assert_allclose(model.loo(X, y, weights).pointwise[1:4], expected[1:], rtol=1e-7)
    assert_allclose(model.loo(X, y, weights).pointwise[0], model.log_predictive_density(X, y)[0])
    with pytest.raises(ValueError, match="cannot be them"):
        model.loo(X[::-1], y, weights)


@pytest.mark.parametrize("estimator", [bf.BayesianLinearRegression, bf.BayesianRidge])
@pytest.mark.parametrize("columns", [30, 140])
def test_wide_rows_keep_the_discount_of_their_weights(estimator, columns):
    (X, y), weights = regression(10, columns), np.full(10, 3.0)
    found = estimator().fit(X, y, weights).loo(X, y, weights)
    assert_allclose(found.pointwise, estimator().fit(X, y).loo(X, y).pointwise, rtol=1e-6)


def test_a_ridge_holds_its_learned_precisions():
    X, y = regression(30)
    model = bf.BayesianRidge().fit(X, y)
    held = {"prior_precision": model.prior_precision_, "noise_precision": model.noise_precision_}
    expected = reference.leave_one_out(partial(bf.BayesianRidge, **held), X, y)
    assert_allclose(model.loo(X, y).pointwise, expected, rtol=1e-8)


def test_many_rows_and_a_stream():
    X, y = regression(20_000)
    model = bf.BayesianLinearRegression().fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    refit = bf.BayesianLinearRegression().fit(X[:-1], y[:-1])
    assert_allclose(model.loo(X, y).pointwise[-1], refit.log_predictive_density(X, y)[-1], 1e-10)


@pytest.mark.parametrize(
    "make",
    [
        bf.ARDRegression,
        bf.RelevanceVectorRegressor,
        bf.RelevanceVectorClassifier,
        partial(bf.ShrinkageRegression, prior="laplace", method="variational"),
        partial(bf.ShrinkageRegression, prior="student_t", method="em"),
    ],
)
def test_models_with_a_precision_for_each_coefficient_are_refitted(make):
    (X, y), weights = data_for(make(), 30, 2), some_weights(30)
    found = make().fit(X, y, weights).loo(X, y, weights)
    assert_allclose(found.pointwise, reference.leave_one_out(make, X, y, weights), atol=1e-3)


def test_a_refit_keeps_the_offset():
    (X, y), offset = classification(30, 2), np.linspace(-2, 2, 30)
    refit = bf.RelevanceVectorClassifier().fit(X[1:], y[1:], offset=offset[1:])
    found = bf.RelevanceVectorClassifier().fit(X, y, offset=offset).loo(X, y, offset=offset)
    assert_allclose(found.pointwise[0], refit.log_predictive_density(X, y, offset)[0], atol=1e-3)


def test_pruning_earns_no_credit_for_fitting_noise():
    """Scores are taken against the true model's, so that the luck of the rows cancels."""
    rng, scores = np.random.default_rng(0), []
    new = rng.normal(size=(20_000, 30)), rng.normal(size=20_000)
    for _ in range(12):
        X, y = rng.normal(size=(1000, 30)), rng.normal(size=1000)
        model, truth = bf.ARDRegression().fit(X, y), stats.norm.logpdf(y).sum()
        held = bf.BayesianRidge(
            prior_precision=np.minimum(model.prior_precision_, 1e12),
            noise_precision=model.noise_precision_,
        ).fit(X, y)
        on_new = 1000 * np.mean(model.log_predictive_density(*new) - stats.norm.logpdf(new[1]))
        scores.append([each.loo(X, y).elpd - truth - on_new for each in (model, held)])
    assert model.loo(X, y).method == "refits in 10 folds"
    refitted, in_closed_form = np.mean(scores, axis=0) / stats.sem(scores, axis=0)
    assert abs(refitted) < 3 < in_closed_form


def test_one_newton_step_in_numpy():
    (X, y), weights, offset = classification(70), some_weights(70), np.linspace(-1, 1, 70)
    model = Laplace().fit(X, y, weights, offset)
    design, precision = with_ones(X), np.linalg.inv(model.posterior_.cov)
    chances = special.expit(design @ model.posterior_.mean + offset)
    nodes, masses = special.roots_hermitenorm(60)
    expected = []
    for x, label, chance, removed in zip(design, y, chances, np.minimum(weights, 1), strict=True):
        variance = x @ np.linalg.solve(
            precision - removed * chance * (1 - chance) * np.outer(x, x), x
        )
        mean = special.logit(chance) - removed * (label - chance) * variance
        margins = (2 * label - 1) * (mean + np.sqrt(variance) * nodes)
        expected.append(np.log(np.average(special.expit(margins), weights=masses)))
    assert_allclose(model.loo(X, y, weights, offset).pointwise, expected, atol=1e-5)


@pytest.mark.parametrize("method", ["laplace", "variational"])
@pytest.mark.parametrize("kind", ["logit", "probit", "softmax", "wide"])
def test_one_step_makes_most_of_the_way_to_refits(kind, method):
    estimator = bf.BayesianProbitRegression if kind == "probit" else bf.BayesianLogisticRegression
    make = partial(estimator, method=method, prior_precision=10.0 if kind == "wide" else 0.5)
    X, y = {"softmax": three_classes(60), "wide": classification(30, 140)}.get(
        kind, classification(60)
    )
    weights = some_weights(len(y))
    model, expected = make().fit(X, y, weights), reference.leave_one_out(make, X, y, weights)
    optimism = np.abs(model.log_predictive_density(X, y) - expected).sum()
    assert np.abs(model.loo(X, y, weights).pointwise - expected).sum() < 0.1 * optimism


def test_a_classifier_fitted_in_pieces_knows_all_its_rows():
    X, y = classification(400)
    pieces = [(X[:200], y[:200]), (X[200:], y[200:])]
    whole, stream = Laplace().fit(X, y).loo(X, y), Laplace()
    for piece in pieces:
        stream.partial_fit(*piece, classes=[0, 1])
    for model in (stream, Laplace().fit_batches(pieces)):
        assert abs(model.loo(X, y).elpd - whole.elpd) < 0.1
        with pytest.raises(ValueError, match="counted 400 rows, and these count 200"):
            model.loo(*pieces[1])


@pytest.mark.parametrize("link", ["logit", "probit", "normal"])
def test_importance_sampling_is_that_of_arviz(link):
    if link == "normal":
        X, y = regression(100)
        model, extra = SpikeSlab().fit(X, y), {}
    else:
        (X, y), extra = classification(100), {"offset": np.linspace(-1, 1, 100)}
        estimator = bf.BayesianProbitRegression if link == "probit" else Sampled
        model = estimator(method="mcmc", random_state=0).fit(X, y, **extra)
    predictors = model.posterior_.draws @ with_ones(X).T + extra.get("offset", 0)
    if link == "normal":
        logs = stats.norm.logpdf(y, predictors, model.posterior_.hyper_draws["noise_sd"][..., None])
    else:
        logs = (special.log_ndtr if link == "probit" else special.log_expit)(
            (2 * y - 1) * predictors
        )
    expected, shapes, _ = array_stats.loo(logs, chain_axis=0, draw_axis=1)
    found = model.loo(X, y, **extra)
    smoothed = found.pareto_k != 0
    assert smoothed.sum() > 30
    assert_allclose(found.pareto_k[smoothed], shapes[smoothed], atol=1e-6)
    assert_allclose(found.pointwise[smoothed], expected[smoothed], atol=1e-8)
    assert_allclose(found.pointwise, expected, atol=1e-3)


def test_importance_sampling_meets_the_closed_form():
    (X, y), weights = regression(80), some_weights(80)
    fixed = {"prior_precision": 1.0, "noise_precision": 1.0}
    exact = bf.BayesianRidge(**fixed).fit(X, y, weights).loo(X, y, weights)
    model = bf.BayesianRidge(**fixed, method="mcmc", random_state=0).fit(X, y, weights)
    logs = stats.norm.logpdf(y, model.posterior_.draws @ with_ones(X).T)
    error = logs.std(axis=(0, 1)) / np.sqrt(4000)
    assert (np.abs(model.loo(X, y, weights).pointwise - exact.pointwise) < 6 * error).all()


def test_draws_meet_rows_in_blocks():
    X, y = classification(5000, 2)
    model = Sampled().fit(X, y)
    tracemalloc.start()
    found = model.loo(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 4000 * 8 / 10
    assert abs(found.elpd - Laplace().fit(X, y).loo(X, y).elpd) < 0.5


def test_an_influential_row_gets_a_warning_and_a_certain_one_does_not():
    X, y = regression(30)
    X[4], y[4] = 25, -60
    with pytest.warns(UserWarning, match="Pareto k is over 0.7 for row 4,"):
        found = Horseshoe().fit(X, y).loo(X, y)
    assert found.unreliable.tolist() == [4]
    assert "Pareto k" in str(bf.compare({"only": found}))
    X, y = classification(200, 1, seed=3)
    X[0], X[1], y[1] = 0, 30, Laplace().fit(X, y).predict([[30]])[0]
    found = Sampled(fit_intercept=False).fit(X, y).loo(X, y)
    assert found.pareto_k[:2].tolist() == [0, 0]
    assert_allclose(found.pointwise[0], np.log(0.5))


@pytest.mark.parametrize("stuck", [150, 400])
def test_a_tail_of_one_value_is_unreliable_and_not_nan(stuck):
    ratios = np.sort(np.random.default_rng(0).normal(size=4000))
    ratios[-stuck - 100 * (stuck < 200) : -100 * (stuck < 200) or None] = ratios[-100]
    assert _smooth_in_place(ratios, array_stats.psislw) == np.inf
    assert np.isfinite(ratios).all()


@pytest.mark.parametrize("strength", ["auto", 0.0])
def test_the_only_row_of_a_level_is_named_and_left_out_of_every_total(strength):
    X, y = regression(30, 1)
    frame = pd.DataFrame({"x": X[:, 0], "site": ["a", "b"] * 14 + ["rare", "a"]})
    model = bf.BayesianLinearRegression(prior_strength=strength).fit(frame, y)
    with pytest.warns(UserWarning, match="elpd leaves out row 28,"):
        flat = model.loo(frame, y)
    assert flat.unscored.tolist() == [28]
    assert flat.pointwise[28] == -np.inf
    rest = frame.drop(28), np.delete(y, 28)
    assert_allclose(flat.elpd, model.fit(*rest).loo(*rest).elpd)
    ridge = bf.BayesianRidge().fit(frame, y).loo(frame, y)
    table = bf.compare({"flat": flat, "ridge": ridge})
    assert_allclose(table.to_pandas().loc["ridge", "elpd"], ridge.elpd - ridge.pointwise[28])
    assert np.isfinite(table.to_pandas()).all(axis=None)
    assert "row 28" in table.notes[-1]


@pytest.mark.parametrize("estimator", [bf.BayesianLinearRegression, bf.BayesianRidge])
@pytest.mark.parametrize("kind", ["exact", "constant", "twins", "timestamps", "tiny", "float32"])
def test_hard_training_rows_raise_no_alarm(estimator, kind):
    X, y = regression(40)
    plain = estimator().fit(X, y).loo(X, y).pointwise
    X, y, expected = {
        "exact": (X, 2 * X[:, 0], None),
        "constant": (X, np.full(40, 7.0), None),
        "twins": (X[:, [0, 1, 2, 0]], y, plain if estimator is not bf.BayesianRidge else None),
        "timestamps": (1.7e12 + 6e4 * X, y, plain),
        "tiny": (X, y * 1e-30, plain + np.log(1e30)),
        "float32": (X.astype(np.float32), y.astype(np.float32), plain),
    }[kind]
    found = estimator().fit(X, y).loo(X, y)
    assert np.isfinite([*found.pointwise, found.se]).all()
    if expected is not None:
        assert_allclose(found.pointwise, expected, atol=1e-5)


@pytest.mark.parametrize("make", ONE_OF_EACH)
def test_other_rows_are_refused(make):
    model = make()
    (X, y), other = data_for(model, 60), data_for(model, 60, seed=4)
    model = pickle.loads(pickle.dumps(model.fit(X, y)))
    for rows in [(X[:40], y[:40]), other, (X, y, np.full(60, 2))]:
        with pytest.raises(ValueError, match=r"cannot be them.*log_predictive_density"):
            model.loo(*rows)
    holed = X.copy()
    holed[33, 1] = np.nan
    for rows, message in [
        ((holed, y), "NaN at row 33"),
        ((X, y[1:]), "60 rows"),
        ((X, y, -np.ones(60)), "negative"),
        ((X, y, np.full(60, np.nan)), "NaN"),
        ((X, y, 0), "weight above zero"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.loo(*rows)
    assert len(model.loo(scipy.sparse.csr_array(X), list(y)).pointwise) == 60
    if is_classifier(model):
        with pytest.raises(ValueError, match="without an offset"):
            model.loo(X, y, offset=y)


def test_other_columns_beside_the_right_y_are_refused():
    X, y = regression()
    model, centred = bf.BayesianLinearRegression().fit(X, y), X - X.mean(axis=0)
    with pytest.raises(ValueError, match="do not sum to zero"):
        model.loo(centred, y)
    with pytest.raises(ValueError, match="larger than the fit's"):
        model.loo(X[::-1], y)
    with pytest.raises(ValueError, match="leverage over 1"):
        bf.BayesianRidge().fit(X, y).loo(X + 20 * centred, y)
    X, y = classification()
    with pytest.raises(ValueError, match="intercept is far"):
        Laplace().fit(X, y).loo(X + 10, y)


def test_fits_that_have_no_answer_say_why():
    X, y = regression(5)
    with pytest.raises(ValueError, match="can score no row"):
        bf.BayesianLinearRegression().fit(X, y).loo(X, y)
    with pytest.raises(ValueError, match="forgetting=1"):
        bf.BayesianRidge(forgetting=0.9).fit(X, y).loo(X, y)
    X, y = classification()
    with pytest.raises(ValueError, match="pass offset="):
        Laplace().fit(X, y, offset=X[:, 0]).loo(X, y)


@pytest.mark.parametrize("make", [bf.BayesianLinearRegression, Laplace, Variational])
def test_weights_count_rows(make):
    X, y = data_for(make(), 50)
    counts = np.random.default_rng(0).integers(0, 4, 50)
    repeated = np.repeat(X, counts, axis=0), np.repeat(y, counts)
    found, expected = (
        make().fit(X, y, counts).loo(X, y, counts),
        make().fit(*repeated).loo(*repeated),
    )
    assert_allclose(np.repeat(found.pointwise, counts), expected.pointwise, atol=1e-4)
    assert_allclose([found.elpd, found.se], [expected.elpd, expected.se], rtol=1e-4)


def test_compare_ranks_with_paired_errors():
    X, y = regression(80)
    designs = {"one": X[:, :1], "<all>": X, "two": X[:, :2]}
    results = {name: bf.BayesianRidge().fit(Z, y).loo(Z, y) for name, Z in designs.items()}
    table = bf.compare(results)
    scores = np.array([results[name].pointwise for name in table.names])
    assert table.names[0] == "<all>"
    assert (np.diff(scores.sum(axis=1)) < 0).all()
    expected = [
        statistic
        for values in (scores, scores - scores[0])
        for statistic in (values.sum(axis=1), np.sqrt(80) * values.std(axis=1, ddof=1))
    ]
    assert_allclose(table.to_pandas().T, expected)
    assert table.to_polars().columns == ["name", "elpd", "se", "elpd_diff", "se_diff"]
    assert "&lt;all&gt;" in table._repr_html_()
    assert_array_equal(pickle.loads(pickle.dumps(results["<all>"])).pointwise, scores[0])


def test_compare_refuses_different_rows():
    def loo(X, y, weights=None, make=bf.BayesianRidge):
        return make().fit(X, y, weights).loo(X, y, weights)

    X, y = classification(60)
    for other, message in [
        (loo(X[:50], y[:50]), "60 and 50 rows"),
        (loo(X[::-1], y[::-1]), "differ in y"),
        (loo(X, 2 * y), "differ in y"),
        (loo(X, y, 2), "differ in sample_weight"),
        (loo(X, y, make=Laplace), "a regressor and a classifier"),
    ]:
        with pytest.raises(ValueError, match=message):
            bf.compare({"a": loo(X, y), "b": other})
    assert len(bf.compare({"a": loo(X, y), "b": loo(X, y.astype(int), 1)}).names) == 2
    with pytest.raises(TypeError, match="'a' is a BayesianRidge"):
        bf.compare({"a": bf.BayesianRidge()})
    with pytest.raises(TypeError, match="takes a dict"):
        bf.compare([loo(X, y)])
    with pytest.raises(ValueError, match="at least one"):
        bf.compare({})
