"""Prints how closely the fits meet outside answers: `python -m tests.outside_figures`."""

import arviz as az
import numpy as np
import statsmodels.api as sm
from sklearn import datasets

import bayesfast as bf
from tests.support import SAMPLERS, outside_data, with_ones
from tests.test_outside_answers import LINEAR_POSTERIORS, fit_nist, like_stan

LINKS = {"logit": bf.BayesianLogisticRegression, "probit": bf.BayesianProbitRegression}
WELLS = "wells_data-wells_dist100ars_model"


def relative_error(found, expected):
    return np.abs(np.ravel(found) / np.ravel(expected) - 1).max()


def digits(found, certified):
    known = np.array(certified) != 0
    if not known.any():
        return "–"
    return f"{-np.log10(max(relative_error(found[known], np.array(certified)[known]), 1e-15)):.1f}"


def gaps(mean, sd, expected_mean, expected_sd):
    shift = np.abs((mean - expected_mean) / expected_sd).max()
    return f"{shift:.3f} sd", f"{relative_error(sd, expected_sd):.1%}"


def nist():
    for name, problem in outside_data("nist").items():
        whole, streamed = (fit_nist(problem, streamed) for streamed in (False, True))
        of_means = [digits(each.mean, problem["coef"]) for each in (whole, streamed)]
        yield name, *of_means, digits(whole.scale, problem["stderr"])


def stan():
    for name in LINEAR_POSTERIORS:
        problem = outside_data(f"posteriordb/{name}")
        yield name, *gaps(*like_stan(problem), problem["mean"], problem["sd"])
    problem = outside_data(f"posteriordb/{WELLS}")
    model = bf.BayesianLogisticRegression(prior_precision=0, method="mcmc", random_state=0)
    found = model.fit(np.array(problem["X"])[:, 1:], problem["y"]).posterior_
    yield WELLS, *gaps(found.mean, found.std, problem["mean"], problem["sd"])


def german_credit():
    problem = outside_data("german_credit")
    for sampler in ["auto", *SAMPLERS]:
        method, cells = bf.MCMC(sampler=sampler), []
        for link, make in LINKS.items():
            model = make(prior_precision=1, fit_intercept=False, method=method, random_state=0)
            found = model.fit(problem["X"], problem["y"]).posterior_
            cells += gaps(found.mean, found.std, problem["mean"][link], problem["sd"][link])
        yield sampler, *cells


def peers():
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    found, peer = bf.BayesianLinearRegression().fit(X, y).posterior_, sm.OLS(y, with_ones(X)).fit()
    pairs = {"OLS": [(found.mean, peer.params), (found.scale, peer.bse)]}
    X, y = datasets.load_breast_cancer(return_X_y=True)
    for make, other in zip(LINKS.values(), [sm.Logit, sm.Probit], strict=True):
        found = make(prior_precision=0).fit(X[:, :8], y).posterior_
        peer = other(y, with_ones(X[:, :8])).fit(disp=False, tol=1e-12)
        pairs[other.__name__] = [(found.mean, peer.params), (found.std, peer.bse)]
    found = bf.BayesianLogisticRegression(method="mcmc", random_state=0).fit(X, y).posterior_
    series = np.moveaxis(found.draws, 2, 0)
    pairs["ArviZ: R̂, bulk ESS, tail ESS, MCSE"] = [
        (found.r_hat, [az.rhat(each) for each in series]),
        (found.ess_bulk, [az.ess(each, method="bulk") for each in series]),
        (found.ess_tail, [az.ess(each, method="tail", prob=(0.05, 0.95)) for each in series]),
        (found.mcse, [az.mcse(each) for each in series]),
    ]
    for name, each in pairs.items():
        yield name, *(f"{relative_error(*pair):.0e}" for pair in each)


if __name__ == "__main__":
    for table in (peers, nist, stan, german_credit):
        print(*("| " + " | ".join(row) + " |" for row in table()), "", sep="\n")
