"""Whatever it is given, each public call returns numbers or raises a clear error.

A panic in the core arrives as a RuntimeError, and fails these tests, as does any NaN that is not
documented. Pass --hypothesis-profile=explore for many more examples.
"""

import pickle
from contextlib import suppress
from inspect import signature
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

import bayesfast as bf
from tests import awkward, support
from tests.awkward import JUNK, LEVELS, NUMBERS, SIZES, mostly, one_of, spoiled
from tests.estimators import BY_NAME, KINDS, each_kind
from tests.hosts import quick

pytestmark = pytest.mark.filterwarnings("ignore")
FEWER = settings(max_examples=settings().max_examples // 3)
ROWS, COLUMNS = one_of([25, 25, 25, 7, 40, 3, 2, 1, 0]), one_of([2, 2, 1, 3, 9, 131])
TAKE_STATISTICS = [kind for kind in KINDS if kind.offers("fit_statistics")]
REFUSED = object()


def attempt(function, *arguments, **keywords):
    """The result, which holds no NaN, or REFUSED."""
    try:
        result = function(*arguments, **keywords)
    except (ValueError, TypeError, MemoryError):
        return REFUSED
    for part in result if isinstance(result, tuple) else [result]:
        if isinstance(part, float | np.ndarray) and np.asarray(part).dtype.kind == "f":
            assert not np.isnan(part).any(), f"NaN from {function.__name__}{arguments[-1:]}"
    return result


def draw_rows(draw, kind, rows, columns):
    X, y = kind.data(rows, columns)
    if kind.is_classifier:
        return draw(spoiled(X)), draw(one_of([y, np.arange(rows) % kind.classes, y.astype(str)]))
    return draw(spoiled(X)), draw(spoiled(y))


def draw_model(draw, kind, columns):
    options = awkward.constructor_arguments(columns)
    names = [name for name in options if kind.takes(name)]
    chosen = draw(st.lists(one_of(names), max_size=3, unique=True)) if names else []
    arguments = {name: draw(options[name], name) for name in chosen}
    if kind.takes("max_iter"):  # an absurd problem may rightly use them all
        arguments.setdefault("max_iter", 100)
    if kind.is_sampled:
        samplers = ["auto", *support.SAMPLERS] if kind.is_classifier else ["auto"]
        arguments["method"] = draw(awkward.short_runs(samplers))
    return kind.make(**arguments)


def draw_fit(draw, model, X, y, weights):
    ways = [way for way in ("fit", "fit", "partial_fit", "fit_batches") if hasattr(model, way)]
    way, extra = draw(one_of(ways), "way"), {}
    if way == "fit_batches":
        return attempt(model.fit_batches, [(X, y, weights)] * 2)
    if way == "partial_fit" and hasattr(type(model), "classes_"):
        extra = {"classes": np.unique(y) if isinstance(y, np.ndarray) else y}
    return attempt(getattr(model, way), X, y, sample_weight=weights, **extra)


def examine_posterior(draw, posterior):
    for name in ("mean", "std", "cov"):
        attempt(getattr, posterior, name)
    attempt(posterior.interval, draw(LEVELS))
    attempt(posterior.sample, draw(SIZES), 0)
    if (summary := attempt(posterior.summary)) is not REFUSED:
        assert str(summary)
    weights = draw(mostly(spoiled(np.ones(len(posterior.mean)))), "contrast")
    if (contrast := attempt(posterior.contrast, weights)) is not REFUSED:
        attempt(getattr, contrast, "std")
        attempt(contrast.interval)


def examine_predictions(draw, model, X, y):
    calls = [("predict", X), ("decision_function", X), ("log_predictive_density", X, y)]
    calls += [("predict_interval", X, draw(LEVELS)), ("sample_y", X, draw(SIZES), 0)]
    if hasattr(model, "predict_proba"):
        how = draw(one_of(["probit", "plugin", "monte_carlo"]))
        calls += [("predict_proba", X), ("predict_proba", X, how), ("predict_log_proba", X)]
    else:
        calls += [("predict", X, True), ("predict", X, False, True)]
    for name, *arguments in calls:
        if hasattr(model, name):
            attempt(getattr(model, name), *arguments)


def examine_attributes(model):
    undefined_under_flat_priors = ("log_evidence_", "elbo_")
    for name in dir(type(model)):
        if name.endswith("_") and name[0] != "_" and name not in undefined_under_flat_priors:
            attempt(getattr, model, name, None)


@each_kind()
@FEWER
@given(data=st.data())
def test_estimators(kind, data):
    draw = data.draw
    rows, columns = draw(ROWS, "rows"), draw(COLUMNS, "columns")
    form = awkward.FORMS[draw(one_of(list(awkward.FORMS)), "form")]
    model, (X, y) = draw_model(draw, kind, columns), draw_rows(draw, kind, rows, columns)
    weights = draw(awkward.weights(rows), "weights")
    if draw_fit(draw, model, form(X), y, weights) is REFUSED:
        with pytest.raises(NotFittedError):
            model.predict(form(X))
        return
    new_X, new_y = draw_rows(draw, kind, draw(one_of([4, 1, 0])), columns)
    if hasattr(model, "partial_fit") and draw(st.booleans(), "more rows"):
        attempt(model.partial_fit, form(new_X), new_y)
    if not callable(getattr(model, "kernel", None)) and draw(st.booleans(), "pickled"):
        model = pickle.loads(pickle.dumps(model))
    examine_attributes(model)
    examine_predictions(draw, model, draw(mostly(st.just(form(new_X)))), new_y)
    if hasattr(type(model), "posterior_"):
        if (posterior := attempt(getattr, model, "posterior_")) is not REFUSED:
            examine_posterior(draw, posterior)
    else:
        posteriors = attempt(getattr, model, "class_posteriors_")
        for posterior in () if posteriors is REFUSED else posteriors[:1]:
            attempt(posterior.interval, draw(LEVELS))
            attempt(posterior.sample, draw(SIZES), 0)
    if (result := attempt(model.loo, form(X), y, weights)) is not REFUSED:
        attempt(getattr, result, "elpd")
        assert str(result)
        assert str(bf.compare({"a": result, "b": result}))


@given(data=st.data())
def test_metropolis_hastings(data):
    draw, scale, junk = data.draw, data.draw(NUMBERS), data.draw(JUNK)
    assume("0" * 400 not in repr(junk))  # Python's own OverflowError is clear enough
    densities = [lambda x: -np.sum((x * scale) ** 2), np.sum, lambda _: scale, lambda _: junk]
    proposals = [None, None, lambda x, rng: x + scale * rng.normal(size=len(x))]
    proposals += [lambda x, _: (x + 1, scale), lambda *_: junk]
    posterior = attempt(
        bf.metropolis_hastings,
        draw(mostly(one_of(densities))),
        draw(mostly(NUMBERS | spoiled(np.ones(2)) | spoiled(np.ones((2, 3))))),
        mcmc=draw(mostly(awkward.short_runs(["auto"]))),
        proposal=draw(mostly(one_of(proposals))),
        random_state=0,
    )
    if posterior is not REFUSED:
        examine_posterior(draw, posterior)


@given(data=st.data())
def test_statistics(data):
    draw, columns, kind = data.draw, data.draw(COLUMNS), data.draw(one_of(TAKE_STATISTICS))
    parts = []
    for rows in draw(st.lists(ROWS, min_size=1, max_size=3)):
        form = awkward.FORMS[draw(one_of(["array", "array", "sparse", "pandas"]))]
        X, y = draw_rows(draw, kind, rows, columns)
        arguments = draw(mostly(st.just(form(X)))), draw(mostly(st.just(y)))
        parts += [
            attempt(bf.SufficientStatistics.from_data, *arguments, draw(awkward.weights(rows)))
        ]
    total, model = attempt(sum, parts), draw_model(draw, kind, columns)
    if attempt(model.fit_statistics, total) is not REFUSED:
        examine_attributes(model)
        examine_posterior(draw, model.posterior_)


@each_kind(lambda kind: not kind.is_sampled)
def test_junk_in_the_place_of_each_argument(kind):
    X, y = kind.data(20, 2)
    model, fitted = kind.make(), kind.make().fit(X, y)
    calls = [(model.fit, X, y, None), (fitted.loo, X, y, None), (fitted.score, X, y)]
    calls += [(fitted.sample_y, X, 1, 0), (fitted.log_predictive_density, X, y)]
    calls += [(getattr(model, name), None) for name in ["fit_batches"] if kind.offers(name)]
    for function, *arguments in calls:
        for place, junk in product(range(len(arguments)), awkward.ODDITIES):
            attempt(function, *arguments[:place], junk, *arguments[place + 1 :])


@pytest.mark.parametrize("function", [bf.MCMC, bf.compare, bf.load, bf.parquet_batches])
def test_junk_for_the_functions(function, workspace):
    for junk, more in product(awkward.ODDITIES, [(), ("y",)]):
        with suppress(OSError):
            attempt(function, junk, *more)


@pytest.mark.parametrize("name", bf.plot.__all__)
def test_junk_for_the_plots(name, workspace):
    function, (X, y) = getattr(bf.plot, name), support.classification(20, 2)
    kind = {"decision": "logistic", "inclusion": "spike-slab"}.get(name, "ridge")
    usual = {"model": BY_NAME[kind].make().fit(X, y), "X": X, "y": y, "first": "x0", "second": "x1"}
    parameters = signature(function).parameters
    usual = {key: value for key, value in usual.items() if key in parameters}
    for key, junk in product(parameters, [[], "?", np.nan, -1]):
        if key != "ax":
            attempt(function, **usual | {key: junk})


@pytest.mark.parametrize(
    ("name", "arguments", "y_scale", "weight", "message"),
    [
        ("vector-regressor", {}, 1e-300, None, "y varies by too little"),
        ("ard", {"noise_hyperprior": (1, awkward.HUGE)}, 0.01, None, "overflowed"),
        ("student-variational", {"hyperprior": (0.5, awkward.TINY)}, 1, None, "overflowed"),
        ("linear", {"noise_prior": (awkward.HUGE, 1)}, 1, None, "shape must be at most"),
        ("logistic-laplace", {}, 1, awkward.TINY, "overflowed"),
    ],
)
def test_extremes_that_would_give_nan_or_never_end(name, arguments, y_scale, weight, message):
    X, y = BY_NAME[name].data(25, 2)
    with pytest.raises(ValueError, match=message):
        BY_NAME[name].make(**arguments).fit(X, y_scale * y, weight)


@each_kind(lambda kind: kind.has_coefficients)
def test_a_minute_constant_column_counts_as_zero(kind):
    X, y = kind.data(25, 2)
    minute, zero = (quick(kind).fit(X * [1, 0] + [0, value], y) for value in (1e-300, 0))
    assert_allclose(minute.posterior_.std, zero.posterior_.std, rtol=1e-6)
