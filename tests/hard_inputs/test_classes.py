"""Separated classes, rare events, offsets and the types of labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesfast as bf
from tests import support
from tests.estimators import BY_NAME, each_kind
from tests.hard_inputs.answers import is_discriminant
from tests.support import SEPARATED

# The mode, then the mean and sd of the exact posterior.
UNDER_SEPARATION = {"logistic": (1.981, 2.646, 1.493), "probit": (1.581, 2.447, 1.449)}
each_classifier = each_kind(lambda kind: kind.is_classifier)


@pytest.mark.parametrize("name", UNDER_SEPARATION)
def test_separated_classes_under_a_proper_prior(name):
    mode, mean, sd = UNDER_SEPARATION[name]
    model = BY_NAME[name].make(prior_precision=0.16, fit_intercept=False, method="laplace")
    assert_allclose(model.fit(*SEPARATED).coef_, [[mode]], atol=5e-4)
    draws = model.set_params(method="mcmc").fit(*SEPARATED).posterior_.draws
    support.assert_moments(draws, mean, sd, slack=5e-4)


@each_kind(lambda kind: kind.classes == 2 and kind.has_coefficients)
@pytest.mark.parametrize("how", ["tied at the boundary", "complete", "one dummy", "tall dummy"])
def test_separated_classes_under_a_flat_prior_are_refused(kind, how):
    X, y = kind.data(40_000 if how == "tall dummy" else 300)
    if how == "tied at the boundary":
        X, y = SEPARATED
    elif how == "complete":
        y = X[:, 0] > X[:, 1]
    else:
        X[:, 0] = np.isin(np.arange(len(y)), np.flatnonzero(y)[:3])
    with pytest.raises(ValueError, match="separated"):
        kind.make(prior_precision=0).fit(X, y)


@each_classifier
def test_separated_classes_get_the_right_side_by_default(kind):
    X = np.linspace(-2, 2, 40)[:, None]
    chances = kind.make().fit(X, X[:, 0] > 0).predict_proba([[-1.0], [1.0]])
    assert chances.diagonal().min() > 0.9


@pytest.mark.parametrize("prior", ["weak", "evidence"])
@pytest.mark.parametrize("name", ["3 against 8", "wine", "digits"])
def test_nearly_separated_classes_get_good_probabilities(prior, name):
    X, y = (datasets.load_wine if name == "wine" else datasets.load_digits)(return_X_y=True)
    keep = np.isin(y, [3, 8]) | (name != "3 against 8")
    X, new, y, truth = train_test_split(X[keep], y[keep], stratify=y[keep], random_state=0)
    model = bf.BayesianLogisticRegression(prior_precision=prior)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    ours, theirs = (log_loss(truth, each.fit(X, y).predict_proba(new)) for each in (model, peer))
    assert ours < theirs + 0.03


@each_kind(lambda kind: kind.classes == 2 and "laplace" not in kind.name and not kind.is_kernel)
def test_a_rare_dummy_without_events_keeps_about_the_base_rate(kind):
    X, y = np.zeros((5_000, 1)), np.zeros(5_000)
    X[:5], y[-185:] = 1, 1
    allowed = 0.008 if kind.is_sampled else 0.004
    assert_allclose(kind.make().fit(X, y).predict_proba([[1.0]])[0, 1], 0.038, atol=allowed)


@each_classifier
@pytest.mark.parametrize("pair", [("no", "yes"), (False, True), (-1, 1), (1, 2)])
def test_labels_come_back(kind, pair):
    X, y = support.classification(80)
    names, plain = np.array(pair), kind.make().fit(X, y)
    model = kind.make().fit(X, names[y.astype(int)])
    assert_array_equal(model.classes_, names, strict=True)
    assert_array_equal(model.predict(X), names[plain.predict(X).astype(int)], strict=True)
    assert_array_equal(model.predict_proba(X), plain.predict_proba(X))
    assert set(model.sample_y(X, 2, 0).ravel()) == set(pair)


@each_classifier
def test_one_class_is_refused(kind):
    with pytest.raises(ValueError, match="one class"):
        kind.make().fit(kind.data(20)[0], ["yes"] * 20)
    X, y = support.classification(20)
    if not is_discriminant(kind):  # which predicts a class without rows from its prior
        with pytest.raises(ValueError, match="one class"):
            kind.make().fit(X, y, sample_weight=y)


@each_kind(lambda kind: kind.classes == 2 and not is_discriminant(kind))
def test_a_forgotten_offset_is_refused(kind):
    X, y = kind.data(80)
    model = kind.make().fit(X, y, offset=np.ones(len(y)))
    for method in ("predict", "predict_proba", "decision_function", "predict_interval", "sample_y"):
        with pytest.raises(ValueError, match="offset"):
            getattr(model, method)(X)
