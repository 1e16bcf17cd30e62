"""The generative classifier against its NumPy twin, and against the laws that it must obey."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import gammaln, logsumexp
from threadpoolctl import threadpool_limits

import bayesfast as bf
from bayesfast import reference
from tests.strategies import FORMS, SPARSE_FORMS
from tests.support import SIGMAS, assert_independent_draws, assert_within

Discriminant = bf.BayesianDiscriminantAnalysis
KINDS = ["per_class", "shared", "diagonal"]
each_kind = pytest.mark.parametrize("covariance", KINDS)


def clouds(counts=(40, 25, 15), columns=4, seed=0, apart=1.0):
    """Classes that differ in their means and their covariances, in random order."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.normal(size=(len(y), columns)) + 0.5 * y[:, None] * rng.normal(size=(len(y), 1))
    return X + apart * rng.normal(size=(len(counts), columns))[y], y


def assert_same_answers(actual, expected, X, error=1e-9, form=np.asarray):
    logs = actual.predict_log_proba(form(X)), expected.predict_log_proba(X)
    assert_allclose(*logs, rtol=error, atol=error)
    assert_allclose(actual.log_evidence_, expected.log_evidence_, rtol=error, atol=100 * error)


@st.composite
def problems(draw, sizes=(1, 2, 5, 31, 33, 300), widths=(1, 2, 3, 7, 8, 9, 17, 33)):
    counts = [12, *draw(st.lists(st.sampled_from(sizes), min_size=1, max_size=4))]
    columns, seed = draw(st.sampled_from(widths)), draw(st.integers(0, 2**16))
    X, y = clouds(counts, columns, seed, draw(st.sampled_from([1.0, 0.0, 5.0])))
    rng, decades = np.random.default_rng(seed), draw(st.sampled_from([0, 6]))
    if draw(st.booleans()):
        X /= np.sqrt(rng.chisquare(3, (len(y), 1)))
    extras = {
        "rare count": rng.poisson(0.1, len(y)) + 2 * (np.arange(len(y)) == 1),
        "dummy": X[:, 0] > np.median(X[:, 0]),
        "constant": np.full(len(y), 3.0),
        "zero in a class": (y > 0) * rng.normal(size=len(y)),
        "class": y,
    }
    X = np.column_stack(
        [
            X,
            *(
                extras[name]
                for name in draw(st.lists(st.sampled_from(list(extras)), max_size=2, unique=True))
            ),
        ]
    )
    X = (X + 10 * rng.normal(size=X.shape[1])) * 10 ** rng.uniform(-decades, decades, X.shape[1])
    whole = rng.integers(1, 3, len(y)) * (np.arange(len(y)) % 7 > 0) * 1.0
    whole[np.argmax(y == 1)] = 1  # or only one class might have rows
    return X, y, draw(st.sampled_from([None, whole, rng.uniform(0.5, 2, len(y))]))


@settings(max_examples=40)
@given(problems(), st.sampled_from(KINDS))
def test_it_equals_the_reference(problem, covariance):
    X = problem[0]
    model = Discriminant(covariance=covariance).fit(*problem)
    twin = reference.BayesianDiscriminantAnalysis(covariance=covariance).fit(*problem)
    assert_same_answers(model, twin, 1.1 * X - 0.1 * X[::-1], 1e-7)
    assert_allclose(1 / model.tail_df_, 1 / twin.tail_df_, atol=1e-9)
    for actual, expected in zip(model.class_posteriors_, twin.class_posteriors_, strict=True):
        assert actual.names == tuple(f"x{column}" for column in twin.columns_)
        numbers = [actual.count + 1, actual.mean_strength, actual.df]
        assert_allclose(numbers, [expected.concentration, expected.mean_strength, expected.df])
        units = np.sqrt(expected.scale.diagonal())
        assert_within(actual.mean, expected.mean + twin.centre_[twin.columns_], 1e-9 * units)
        scale = np.diag(actual.scale) if covariance == "diagonal" else actual.scale
        assert_within(scale, expected.scale, 1e-8 * np.outer(units, units))


@pytest.mark.parametrize("covariance", ["per_class", "diagonal"])
def test_thousands_of_degrees_of_freedom_keep_the_evidences_digits(covariance):
    """There a ratio of gamma functions comes from Stirling's series."""
    X, y = clouds((2_100, 20), columns=8)
    model = Discriminant(covariance=covariance).fit(X, y)
    twin = reference.BayesianDiscriminantAnalysis(covariance=covariance).fit(X, y)
    assert_same_answers(model, twin, X[:50], 1e-11)


@settings(max_examples=20)
@given(problems(sizes=(1, 2, 9), widths=(1, 3, 20)), st.sampled_from(KINDS))
def test_loo_equals_refitting_under_the_same_prior(problem, covariance):
    twin = reference.BayesianDiscriminantAnalysis(covariance=covariance).fit(*problem)
    result = Discriminant(covariance=covariance).fit(*problem).loo(*problem)
    assert_allclose(result.pointwise, twin.loo(*problem), rtol=1e-7, atol=1e-7)


def test_loo_refuses_other_rows():
    X, y = clouds()
    model = Discriminant().fit(X, y)
    for rows in [(X[1:], y[1:]), (X + 0.1, y), (X, y[::-1]), (X, y, 2.0)]:
        with pytest.raises(ValueError, match="fitted on"):
            model.loo(*rows)


@each_kind
def test_the_outputs_agree_with_each_other(covariance):
    for counts in [(40, 25), (40, 25, 15)]:
        X, y = clouds(counts, apart=3.0)
        model, rows = Discriminant(covariance=covariance).fit(X, y), np.vstack([X, 1e6 * X[:3]])
        logs = model.predict_log_proba(rows)
        assert_allclose(model.predict_proba(rows), np.exp(logs), rtol=1e-12, atol=1e-300)
        assert_array_equal(model.predict(rows), logs.argmax(axis=1))
        assert_array_equal(model.log_predictive_density(X, y), logs[np.arange(len(y)), y])
        rest = [logsumexp(np.delete(logs, k, axis=1), axis=1) for k in range(len(counts))]
        odds = logs - np.transpose(rest)
        assert_allclose(model.decision_function(rows), odds if len(counts) > 2 else odds[:, 1])
        assert model.predict_proba(X[:0]).shape == (0, len(counts))


def test_drawn_labels_follow_the_probabilities():
    X, y = clouds(apart=0.3)
    model = Discriminant().fit(X, np.array(["a", "b", "c"])[y])
    draws, chances = model.sample_y(X[:5], 4000, 0), model.predict_proba(X[:5])
    shares = (draws[:, :, None] == model.classes_).mean(axis=1)
    assert_within(shares, chances, SIGMAS * np.sqrt(chances * (1 - chances) / 4000) + 1 / 4000)


@each_kind
def test_the_predictive_is_the_average_over_posterior_draws(covariance):
    X, y = clouds((12, 8), columns=2)
    model, joint, errors = Discriminant(covariance=covariance).fit(X, y), [], []
    for seed, posterior in enumerate(model.class_posteriors_):
        means, covs = posterior.sample(20_000, seed)
        expected = posterior.covariance
        if covariance == "diagonal":
            covs, expected = covs[:, :, None] * np.eye(2), np.diag(expected)
        assert_independent_draws(means, posterior.mean, expected / posterior.mean_strength)
        assert_within(covs.mean(axis=0), expected, SIGMAS * covs.std(axis=0) / 141 + 1e-15)
        below = (means[:, :, None] < posterior.interval(0.8)).mean(axis=0)
        assert_within(below, [[0.1, 0.9]] * 2, SIGMAS * 0.3 / 141)
        gaps = X[0] - means
        squares = np.einsum("si,sij,sj->s", gaps, np.linalg.inv(covs), gaps)
        densities = np.exp(-squares / 2) / np.sqrt(np.linalg.det(covs))
        joint.append(np.log((posterior.count + 1) * densities.mean()))
        errors.append(densities.std() / densities.mean() / 141)
    assert abs(model.decision_function(X[:1])[0] - np.diff(joint)[0]) < SIGMAS * np.hypot(*errors)


def test_the_evidence_obeys_bayes_rule():
    # p(data) = p(data | θ)·p(θ)/p(θ | data) at any θ, with the prior read back from the posterior.
    X, y = clouds(columns=3)
    model = Discriminant(covariance="shared").fit(X, y)
    first, cov = model.class_posteriors_[0], model.class_posteriors_[0].covariance
    strength, df = first.mean_strength - first.count, first.df - len(y)
    within = sum(np.var(X[y == k], axis=0) * np.sum(y == k) for k in range(3)) / (len(y) - 3)
    total = stats.invwishart.logpdf(cov, df, (df - 4) * np.diag(within))
    total -= stats.invwishart.logpdf(cov, first.df, first.scale)
    normal = stats.multivariate_normal.logpdf
    for k, each in enumerate(model.class_posteriors_):
        total += normal(X[y == k], each.mean, cov).sum() + gammaln(each.count + 1)
        total += normal(each.mean, X.mean(axis=0), cov / strength)
        total -= normal(each.mean, each.mean, cov / each.mean_strength)
    assert_allclose(model.log_evidence_, total + gammaln(3) - gammaln(len(y) + 3), rtol=1e-10)


def test_the_evidence_finds_the_kind_of_covariance():
    X, y = clouds((300, 300, 300))
    rng = np.random.default_rng(1)
    noise = rng.normal(size=X.shape)
    rows = {
        "per_class": X,
        "shared": noise + rng.normal(size=(900, 1)) + y[:, None],
        "diagonal": noise * (1 + y[:, None]),
    }
    for truth, X in rows.items():
        found = {kind: Discriminant(covariance=kind).fit(X, y).log_evidence_ for kind in KINDS}
        assert found[truth] > max(found.values()) - 3
        assert found[truth] > min(found.values()) + 50
    assert Discriminant().fit(rows["per_class"], y).pooling_ < 0.1
    assert Discriminant().fit(rows["shared"], y).pooling_ > 0.5


@settings(max_examples=30)
@given(problems(), st.sampled_from(KINDS), st.randoms(use_true_random=True))
def test_any_order_and_split_gives_the_same_fit(problem, covariance, random):
    X, y, weights = problem
    weights = np.ones(len(y)) if weights is None else weights
    order = random.choice([np.argsort(y), np.array(random.sample(range(len(y)), len(y)))])
    parts = np.split(order, sorted(random.choices(range(2, len(y)), k=4)))
    batches = [(X[rows], y[rows], weights[rows]) for rows in parts]
    stream = Discriminant(covariance=covariance)
    for rows, labels, counts in batches:
        stream.partial_fit(rows, labels, np.unique(y), counts)
    whole = Discriminant(covariance=covariance).fit(*problem)
    assert_same_answers(stream, whole, X, 1e-7)
    assert_same_answers(
        Discriminant(covariance=covariance).fit_batches(iter(batches)), whole, X, 1e-7
    )


@each_kind
def test_a_stream_answers_from_its_first_row(covariance):
    X, y = clouds()
    model = Discriminant(covariance=covariance).partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    assert_allclose(model.predict_proba(X[5:6])[0], (1 + (np.arange(3) == y[0])) / 4)
    for row in range(1, len(y)):
        model.partial_fit(X[row : row + 1], y[row : row + 1])
        assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert_same_answers(model, Discriminant(covariance=covariance).fit(X, y), X)


@each_kind
def test_dask_gives_the_same_fit_and_lazy_predictions(covariance):
    arrays, (X, y) = pytest.importorskip("dask.array"), clouds()
    rows, order = arrays.from_array(X, chunks=(7, 4)), np.argsort(y)
    model = Discriminant(covariance=covariance).fit(rows[order], y[order])
    assert_same_answers(model, Discriminant(covariance=covariance).fit(X, y), X)
    assert_array_equal(model.predict(rows).compute(), model.predict(X))
    assert_allclose(model.predict_proba(rows).compute(), model.predict_proba(X), rtol=1e-12)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_x_gives_the_same_fit(form):
    X, y = clouds((400, 300, 3), 9)
    assert_same_answers(Discriminant().fit(form(X), y), Discriminant().fit(X, y), X, form=form)


@each_kind
@pytest.mark.parametrize("counts", [(500, 400), (30, 20)], ids=["tall", "wide"])
def test_rows_that_are_read_sparsely(covariance, counts):
    (X, y), rng = clouds(counts, 60), np.random.default_rng(0)
    X[:, 1:] *= rng.random((len(y), 59)) < 0.04
    X[:, 0] += 1e4
    X[:, 1] = X[:, 1] != 0
    form, weights = SPARSE_FORMS["csr"], rng.uniform(0.5, 2, len(y))
    dense = Discriminant(covariance=covariance).fit(X, y, weights)
    sparse = Discriminant(covariance=covariance).fit(form(X), y, weights)
    assert_same_answers(sparse, dense, X, 1e-8, form)
    scores = sparse.loo(form(X), y, weights), dense.loo(X, y, weights)
    assert_allclose(scores[0].elpd, scores[1].elpd, rtol=1e-8)


@each_kind
def test_threads_change_no_bit(covariance):
    X, y = clouds((20_000, 15_000, 40), 30)
    X[:, 1] = X[:, 0] + 1e-6 * X[:, 1]
    results = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            model = Discriminant(covariance=covariance).fit(X, y)
            results.append(np.append(model.predict_proba(X), model.log_evidence_))
    assert_array_equal(*results)


@pytest.mark.parametrize("collinearity", [1.0, 1e-4])
def test_many_columns_equal_the_reference(collinearity):
    """There factors and spectra come from cross-products, unless those would lose digits."""
    X, y = clouds((300, 40), columns=129)
    X[:, 1] = X[:, 0] + collinearity * X[:, 1]
    twin = reference.BayesianDiscriminantAnalysis().fit(X, y)
    assert_same_answers(Discriminant().fit(X, y), twin, X[:20], 1e-7)


@each_kind
def test_very_many_rows_give_the_same_fit_in_either_order_of_storage(covariance):
    """Row-major ones are then read in runs that span several blocks of the others."""
    X, y = clouds((270_000, 130_000, 5), columns=2)
    weights = np.arange(len(y)) % 3
    fits = [Discriminant(covariance=covariance).fit(rows, y, weights) for rows in (X, X.copy("F"))]
    assert_same_answers(*fits, X[:100])
