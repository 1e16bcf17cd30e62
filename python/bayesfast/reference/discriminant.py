"""x | class k ~ N(μₖ, Σₖ), with μₖ | Σₖ ~ N(m, Σₖ/κ) and Σₖ ~ inverse-Wishart(d + 1 + λ, λ·P).

P is a guess at the covariance, worth λ rows. After n rows with scatter S and mean x̄,

    Ψ = λP + S + κn/(κ + n)·(x̄ − m)(x̄ − m)ᵀ,    ν = d + 1 + λ + n,

and a new row is Student-t with ν − d + 1 degrees of freedom.

If the columns' kurtosis is 3/η for some η < 1, rows are taken to be Student-t with that kurtosis.
Each then says η as much about Σ, so Ψ and λ + n are multiplied by η, and the predictive is the
Student-t that has the covariance and the kurtosis of the mixture.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.special import expit, gammaln, log_softmax, multigammaln

from .arrays import RANK_TOLERANCE, Array, centre, is_constant


class ClassPosterior(NamedTuple):
    concentration: float
    mean: Array
    mean_strength: float
    df: float
    scale: Array


class BayesianDiscriminantAnalysis:
    """The generative classifier, with one Student-t density for each class."""

    def __init__(self, *, covariance: str = "per_class") -> None:
        self.covariance = covariance

    def fit(self, X: Array, y: NDArray[Any], sample_weight: Array | None = None) -> Self:
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        self.classes_ = np.unique(y)
        self._learn_columns(X, weights)
        rows, members = self._centred(X), (y == self.classes_[:, None]) * weights
        counts, means, scatters = _moments(rows, members)
        self._learn_scales(rows[weights > 0], counts, means, scatters)
        self._learn_tails(rows, members)
        self._learn_mean_prior(counts, means, scatters)
        self._blurs = counts[:, None, None] * np.diag(self._blur)
        self._learn_borrowing(counts, self._augmented(counts, means, scatters))
        self._learn_widening(counts, self._augmented(counts, means, scatters))
        self.class_posteriors_ = self._posteriors(rows, members)
        return self

    def predict_log_proba(self, X: Array) -> Array:
        return self._log_probabilities(self.class_posteriors_, self._centred(X))

    def predict_proba(self, X: Array) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict_interval(self, X: Array, level: float = 0.95, draws: int = 20_000) -> Array:
        """Central intervals of P(second class | x), from whole draws of every parameter."""
        rng, rows, size = np.random.default_rng(0), self._centred(X), len(self.columns_)
        joint: list[Array] = []
        for concentration, mean, strength, df, scale in self.class_posteriors_:
            if self.covariance == "diagonal":
                covs = scale / rng.chisquare(df, (draws, size, 1))
            elif self.covariance == "per_class" or not joint:
                covs = stats.invwishart(df, scale).rvs(draws, rng).reshape(draws, size, size)
            roots, noise = np.linalg.cholesky(covs), rng.normal(size=(draws, size, 1))
            squares = (np.linalg.solve(roots, (rows - mean).T) - noise / np.sqrt(strength)) ** 2
            parts = squares if self.covariance == "diagonal" else squares.sum(1, keepdims=True)
            power = (self.tail_df_ + size / parts.shape[1]) / 2
            falls = power * np.log1p(parts / (self.tail_df_ - 2)) if power < np.inf else parts / 2
            peaks = np.log(rng.gamma(concentration, size=draws)) - np.linalg.slogdet(roots)[1]
            joint.append(peaks[:, None] - falls.sum(axis=1))
        return expit(np.quantile(joint[1] - joint[0], [(1 - level) / 2, (1 + level) / 2], axis=0).T)

    def loo(self, X: Array, y: NDArray[Any], sample_weight: Array | None = None) -> Array:
        """Each label's log probability after a refit, under the same prior, with one row fewer."""
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        rows, labels, scores = self._centred(X), y == self.classes_[:, None], []
        for row in range(len(X)):
            rest = np.maximum(weights - (np.arange(len(X)) == row), 0)
            logs = self._log_probabilities(self._posteriors(rows, labels * rest), rows[[row]])
            scores.append(logs[0, labels[:, row].argmax()])
        return np.array(scores)

    def _centred(self, X: Array) -> Array:
        return (X - self.centre_)[:, self.columns_]

    def _learn_columns(self, X: Array, weights: Array) -> None:
        rows = X.copy()
        self.centre_ = centre(rows, weights)
        spread = np.sqrt(weights @ rows**2 / weights.sum())
        self.columns_ = np.flatnonzero(~is_constant(self.centre_, spread)).tolist()
        self._is_tall = weights.sum() > 2 * len(self.columns_)
        if self._is_tall and self.covariance != "diagonal":
            kept: list[int] = []
            for column in self.columns_:
                trial = rows[:, [*kept, column]] / spread[[*kept, column]]
                eigenvalues = np.linalg.eigvalsh(trial.T * weights @ trial)
                kept += [column] * bool(eigenvalues[0] > RANK_TOLERANCE * eigenvalues[-1])
            self.columns_ = kept

    def _learn_scales(self, rows: Array, counts: Array, means: Array, scatters: Array) -> None:
        squares = np.einsum("kjj->kj", scatters)
        total = (squares.sum(axis=0) + counts @ means**2) / counts.sum()
        self._spare = float(np.maximum(counts - 1, 0).sum())
        within = squares.sum(axis=0) / max(self._spare, 1)
        is_fixed = squares <= 1e-24 * counts[:, None] * total
        two_valued = np.array([len(np.unique(column)) == 2 for column in rows.T])
        self._has_tails = ~is_fixed & ~two_valued
        self._blur = np.select(
            [two_valued, is_fixed.all(axis=0), is_fixed[counts >= 10].any(axis=0)],
            [np.ptp(rows, axis=0) ** 2 / 12, total / np.count_nonzero(counts) ** 2, within],
        )
        self._guess = np.diag(within + self._blur)

    def _learn_tails(self, rows: Array, members: Array) -> None:
        counts, size = members.sum(axis=1), rows.shape[1]
        self._doubts, logs = np.zeros(size), 0.0
        for k, j in np.argwhere(self._has_tails):
            values = rows[:, j] / np.sqrt(self._guess[j, j])
            gaps = values - np.average(values, weights=members[k])
            second, fourth = (np.average(gaps**power, weights=members[k]) for power in (2, 4))
            logs += counts[k] * np.log(fourth / second**2 / 3) / (counts.sum() * size)
            excess = max(fourth / second**2 - 3 - 3 * np.sqrt(24 / counts[k]), 0)
            self._doubts[j] = max(self._doubts[j], second * np.sqrt(excess / counts[k]))
        chance = np.sqrt(24 / (counts.sum() * size))
        self._worth = max(np.exp(chance**2 / logs - logs), 1e-6) if logs > chance else 1.0
        self.tail_df_ = 2 + 2 / (1 - self._worth) if self._worth < 1 else np.inf

    def _learn_widening(self, counts: Array, scatters: Array) -> None:
        """What is added to each class's covariance for the doubt that rare values leave."""
        self._widening = np.zeros_like(self._guess)
        self._rows = counts + self._share * (self._strength + counts.sum() - counts)
        if self.covariance == "per_class":
            unit = np.sqrt(np.diag(self._guess))
            pooled = (self._strength * self._guess + scatters.sum(axis=0)) / np.outer(unit, unit)
            partial = unit**2 / np.diag(np.linalg.inv(pooled / (self._strength + counts.sum())))
            self._widening = np.diag((1 - self._share) * self._doubts * partial)

    def _learn_mean_prior(self, counts: Array, means: Array, scatters: Array) -> None:
        pooled = self._guess
        if self.covariance != "diagonal":
            scatter = scatters.sum(axis=0) + self._spare * np.diag(self._blur)
            self._strength = self._best_strength(self._spare, scatter)
            pooled = (scatter + self._strength * self._guess) / (self._spare + self._strength)
        seen, size = counts > 0, len(pooled)
        distance = np.trace(means[seen] @ np.linalg.solve(pooled, means[seen].T)) / size
        noise, others = np.sum(1 / counts[seen] - 1 / counts.sum()), seen.sum() - 1
        self._mean_strength = others / max(distance - noise, noise * np.sqrt(2 / (size * others)))

    def _best_strength(self, count: float, scatter: Array) -> float:
        least = -50 if self._is_tall else 0
        return _best(lambda rows: _evidence(rows, rows * self._guess, count, scatter), least, 20)

    def _learn_borrowing(self, counts: Array, scatters: Array) -> None:
        guess, total = self._guess, counts.sum()
        if self.covariance == "diagonal":
            score = partial(_evidence_by_column, guess, counts, scatters)
            self._strength, self._share = _best(score, 0, 20), 0.0
            evidence = score(self._strength)
        elif self.covariance == "shared":
            self._share = 1.0
            evidence = _evidence(
                self._strength, self._strength * guess, total, scatters.sum(axis=0)
            )
        else:
            sizes = np.einsum("kjj,j->k", scatters, 1 / np.diag(guess))
            order = np.lexsort((-sizes, -counts))
            in_turn = partial(self._evidence_in_turn, counts[order], scatters[order])
            score = partial(in_turn, self._worth)
            best = _best(score, -np.log2(total + self._strength), 0)
            self._share = best if score(best) > score(1.0) + 3 else 1.0
            largest = counts[order[0]], scatters[order[0]]
            strength = self._best_strength(*largest)
            evidence = _evidence(strength, strength * guess, *largest) + in_turn(1.0, self._share)
        shrinkage = np.log(self._mean_strength / (self._mean_strength + counts)).sum()
        labels = gammaln(counts + 1).sum() + gammaln(len(counts)) - gammaln(total + len(counts))
        self.log_evidence_ = evidence + len(guess) / 2 * shrinkage + labels

    def _evidence_in_turn(
        self, counts: Array, scatters: Array, worth: float, share: float
    ) -> float:
        """Of each class but the first, given a share of those before it, at this worth a row."""
        return sum(
            _evidence(
                worth * share * (self._strength + counts[:k].sum()),
                share * (self._strength * self._guess + scatters[:k].sum(axis=0)),
                worth * counts[k],
                scatters[k],
            )
            for k in range(1, len(counts))
        )

    def _augmented(self, counts: Array, means: Array, scatters: Array) -> Array:
        pull = self._mean_strength * counts / (self._mean_strength + counts)
        augmented: Array = scatters + self._blurs + np.einsum("k,ki,kj->kij", pull, means, means)
        return augmented

    def _posteriors(self, rows: Array, members: Array) -> list[ClassPosterior]:
        counts, means, scatters = _moments(rows, members)
        scatters, size = self._augmented(counts, means, scatters), rows.shape[1]
        posteriors = []
        for count, mean, scatter, fixed in zip(counts, means, scatters, self._rows, strict=True):
            if self.covariance == "diagonal":
                df = 2 + self._worth * (self._strength + count)
                scale = self._strength * self._guess + np.diag(np.diag(scatter))
            else:
                total = count + self._share * (self._strength + counts.sum() - count)
                df = size + 1 + self._worth * total
                others = self._strength * self._guess + scatters.sum(axis=0) - scatter
                scale = scatter + self._share * others + fixed * self._widening
            strength = self._mean_strength + count
            shrunk = mean * count / strength
            posteriors.append(ClassPosterior(count + 1, shrunk, strength, df, self._worth * scale))
        return posteriors

    def _log_probabilities(self, posteriors: list[ClassPosterior], rows: Array) -> Array:
        joint = []
        for concentration, mean, strength, df, scale in posteriors:
            spare = df - 1 - (1 if self.covariance == "diagonal" else len(mean))
            tails = 2 + 1 / (1 / (self.tail_df_ - 2) + self._worth / spare)
            widened = scale / spare * (1 + 1 / strength) * (tails - 2)
            if self.covariance == "diagonal":
                spread = np.sqrt(np.diag(widened) / tails)
                logs = np.sum(stats.t.logpdf(rows, tails, mean, spread), axis=1)
            else:
                logs = _student_t(rows - mean, widened, tails)
            joint.append(np.log(concentration) + logs)
        return log_softmax(np.column_stack(joint), axis=1)


def _moments(rows: Array, members: Array) -> tuple[Array, Array, Array]:
    counts = members.sum(axis=1)
    means = members @ rows / np.where(counts > 0, counts, 1)[:, None]
    scatters = [(rows - m).T * w @ (rows - m) for m, w in zip(means, members, strict=True)]
    return counts, means, np.array(scatters)


def _student_t(gaps: Array, scale: Array, df: Any) -> Array:
    # In each column's own unit, or SciPy would take a small one for a singularity.
    unit = np.sqrt(np.diag(scale))
    density = stats.multivariate_t(shape=scale / np.outer(unit, unit) / df, df=df)
    logs: Array = np.atleast_1d(density.logpdf(gaps / unit)) - np.log(unit).sum()
    return logs


def _evidence(strength: float, prior: Array, count: float, scatter: Array) -> float:
    """log ∫ Π N(x; 0, Σ) dΣ under inverse-Wishart(d + 1 + strength, prior)."""
    size = len(prior)
    before, after = (size + 1 + strength) / 2, (size + 1 + strength + count) / 2
    gammas = multigammaln(after, size) - multigammaln(before, size)
    volumes = before * np.linalg.slogdet(prior)[1] - after * np.linalg.slogdet(prior + scatter)[1]
    return float(gammas + volumes - count * size / 2 * np.log(np.pi))


def _evidence_by_column(guess: Array, counts: Array, scatters: Array, strength: float) -> float:
    prior, squares = strength * np.diag(guess), np.einsum("kjj->kj", scatters)
    before, after = 1 + strength / 2, 1 + (strength + counts[:, None]) / 2
    volumes = before * np.log(prior) - after * np.log(prior + squares)
    gammas = gammaln(after) - gammaln(before) - counts[:, None] / 2 * np.log(np.pi)
    return float(np.sum(gammas + volumes))


def _best(score: Callable[[float], float], least: float, most: float) -> float:
    """The best of 2^least … 2^most in eighths of an octave, with a faint pull towards 1."""
    octaves = np.arange(np.ceil(8 * least), 8 * most + 1) / 8
    return float(2 ** max(octaves, key=lambda octave: score(2**octave) - abs(octave) / 4))
