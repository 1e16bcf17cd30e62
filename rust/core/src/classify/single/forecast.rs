//! The evidence bound near a Gaussian whose variances are known, with no further Hessian.
//!
//! A row's variance is vᵢ = cᵢ/(1 + Wᵢcᵢ), where cᵢ is its variance given the other rows alone. That
//! depends on very many weights, each slightly, so all the cᵢ are taken to change by one factor s.
//! With vᵢ = v̄ᵢ·s·exp tᵢ and the prior's precision multiplied by a, the bound is, up to a constant,
//!
//! Σ E[ℓᵢ] + a·log p(m) + ½Σ(tᵢ − (1 − W̄ᵢv̄ᵢ)exp tᵢ) + ½(D·log s − (D − ΣW̄ᵢv̄ᵢ)·as) + ½C·log a,
//!
//! for D parameters of which the prior covers C. L-BFGS climbs it in (m, t, log s, log a).

use super::{Likelihood, Response};
use crate::classify::learning::{self, LEAST_MULTIPLIER};
use crate::classify::prior::Prior;
use crate::classify::solver::Solved;
use crate::kernels::{add_scaled, dot};
use crate::{Matrix, Result, Vector, linalg};

type Secants = crate::secants::Secants<10>;

/// At its best, the forecast's own error is this share of the distance that it covers.
const TRUSTED: f64 = 0.003;
/// By then the anchor's factor is a poor guide, and a fresh one costs less than going on.
const MOST_STEPS: usize = 25;
/// The relative error of the expectations.
const ROUNDING: f64 = 1e-9;

/// N(mean, (L Lᵀ)⁻¹), where L Lᵀ = multiplier·P + XᵀW̄X, and the rows' variances v̄ under it.
pub struct Anchor {
    pub mean: Vector,
    pub lower: Matrix,
    pub multiplier: f64,
    pub curvatures: Vec<f64>,
    pub variances: Vec<f64>,
    /// ΣW̄ᵢv̄ᵢ, the number of parameters that the data determine.
    pub determined: f64,
}

impl Anchor {
    pub fn into_fit(self, log_evidence: f64, iterations: usize, converged: bool) -> Solved {
        let Self { mean, lower, multiplier, curvatures, .. } = self;
        let (curvatures, variational) = (Some(curvatures), true);
        Solved {
            mean,
            lower,
            curvatures,
            log_evidence,
            variational,
            multiplier,
            iterations,
            converged,
        }
    }
}

pub struct Forecast<'a, R> {
    likelihood: &'a Likelihood<'a, R>,
    /// After the anchor's multiplier.
    prior: Prior,
    anchor: &'a Anchor,
    learns: bool,
    dimension: f64,
}

pub struct Trial {
    /// m, t, log s and log a, in that order.
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    /// Each row's expected curvature.
    curvatures: Vec<f64>,
}

/// Where a climb ended.
pub struct Summit {
    pub mean: Vector,
    pub curvatures: Vec<f64>,
    pub multiplier: f64,
    /// The forecast gain in the bound.
    pub rise: f64,
    /// Whether it is the top, and not just as far as the climb got.
    pub is_top: bool,
}

impl<'a, R: Response> Forecast<'a, R> {
    pub fn new(
        likelihood: &'a Likelihood<'a, R>,
        prior: &Prior,
        anchor: &'a Anchor,
        learns: bool,
        dimension: usize,
    ) -> Self {
        let prior = prior.times(anchor.multiplier);
        Self { likelihood, prior, anchor, learns, dimension: dimension as f64 }
    }

    /// At the anchor itself, where nothing is approximate.
    pub fn start(&self) -> Result<Trial> {
        let Anchor { mean, variances, .. } = self.anchor;
        self.at([mean.as_slice(), &vec![0.0; variances.len() + 2]].concat())
    }

    /// The evidence bound, given the start.
    pub fn bound(&self, start: &Trial) -> f64 {
        start.value + 0.5 * self.anchor.determined + self.prior.log_normalisers(&self.anchor.lower)
    }

    /// At least the length of the full step from the start, in posterior standard deviations. The
    /// step in H has the squared length ½Σᵢⱼ δWᵢδWⱼ(xᵢᵀH⁻¹xⱼ)², which is at most ½Σ δWᵢ²vᵢ/Wᵢ.
    pub fn distance(&self, start: &Trial) -> f64 {
        let Anchor { mean, lower, multiplier, curvatures, variances, determined } = self.anchor;
        let mut whitened = start.gradient[..mean.len()].to_vec();
        linalg::solve_lower(lower, &mut whitened);
        // Where Wᵢ is all but zero, the triangle inequality gives the closer bound Σ|δWᵢ|vᵢ.
        let (mut squares, mut sum) = (0.0, 0.0);
        for ((new, old), variance) in start.curvatures.iter().zip(curvatures).zip(variances) {
            let (change, leverage) = (((new - old) * variance).abs(), old * variance);
            if leverage > 1e-9 { squares += change * change / leverage } else { sum += change }
        }
        let trace = mean.len() as f64 - determined;
        let update = self.learns.then(|| learning::update(&self.prior, *multiplier, mean, trace));
        let learned = update.map_or(0.0, |update| update.step.powi(2) * update.effective.max(1.0));
        (dot(&whitened, &whitened) + 0.5 * (squares.sqrt() + sum).powi(2) + learned).sqrt()
    }

    pub fn climb(&self, mut here: Trial, tolerance: f64) -> Result<Summit> {
        let (foot, mut is_top) = (here.value, false);
        let (mut secants, mut enough) = (Secants::default(), None);
        let less = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a - b).collect();
        for _ in 0..MOST_STEPS {
            let step = self.step(&here, &secants);
            let distance = dot(&step, &here.gradient).max(0.0).sqrt();
            is_top = distance <= *enough.get_or_insert((TRUSTED * distance).max(0.1 * tolerance));
            if is_top {
                break;
            }
            let Some(next) = self.search(&here, &step)? else { break };
            secants.add(less(&next.point, &here.point), less(&here.gradient, &next.gradient));
            here = next;
        }
        let multiplier = self.anchor.multiplier * here.point[here.point.len() - 1].exp();
        here.point.truncate(self.anchor.mean.len());
        let Trial { point, value, curvatures, .. } = here;
        Ok(Summit { mean: point.into(), curvatures, multiplier, rise: value - foot, is_top })
    }

    /// The quasi-Newton step, from a guess at the curvature that is scaled to the latest secant.
    fn step(&self, here: &Trial, secants: &Secants) -> Vec<f64> {
        let scale = secants.latest().map_or(1.0, |latest| {
            let mut solved = latest.fall.clone();
            self.precondition(here, &mut solved);
            latest.curvature / dot(&solved, &latest.fall)
        });
        secants.step(&here.gradient, |vector| {
            self.precondition(here, vector);
            vector.iter_mut().for_each(|value| *value *= scale);
        })
    }

    /// Multiplies by a guess at the inverse of the curvature.
    fn precondition(&self, here: &Trial, vector: &mut [f64]) {
        let (mean, rest) = vector.split_at_mut(self.anchor.mean.len());
        let (rows, shared) = rest.split_at_mut(rest.len() - 2);
        linalg::solve_factored(&self.anchor.lower, mean);
        let scale = here.point[here.point.len() - 2].exp();
        mean.iter_mut().for_each(|value| *value *= scale);
        rows.iter_mut().for_each(|value| *value *= 2.0);
        shared.iter_mut().for_each(|value| *value *= 2.0 / self.dimension);
    }

    /// Halves the step until the value rises, to within its rounding.
    fn search(&self, here: &Trial, step: &[f64]) -> Result<Option<Trial>> {
        let (rise, rounding) = (dot(step, &here.gradient), ROUNDING * (here.value.abs() + 1.0));
        for length in (0..8).map(|halvings| 0.5_f64.powi(halvings)) {
            let mut point = here.point.clone();
            add_scaled(&mut point, length, step);
            let next = self.at(point)?;
            if next.value >= here.value + 1e-4 * length * rise - rounding {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// The value leaves out the terms that are constant, and is −∞ past a learned prior's limits.
    fn at(&self, point: Vec<f64>) -> Result<Trial> {
        let Anchor { curvatures: old, variances: known, determined, .. } = self.anchor;
        let (mean, rest) = point.split_at(self.anchor.mean.len());
        let (own, [log_shared, log_multiple]) = rest.split_last_chunk().expect("they are there");
        let (shared, multiple) = (log_shared.exp(), log_multiple.exp());
        let growths = Vec::from_iter(own.iter().map(|own| own.exp()));
        let variances = Vec::from_iter(
            known.iter().zip(&growths).map(|(known, growth)| known * shared * growth),
        );
        let (sums, curvatures) = self.likelihood.expect_given(mean, &variances)?;

        let (mut value, mut gradient) = (sums.values[0], sums.gradients);
        let log_prior = self.prior.times(multiple).log_kernel(mean, &mut gradient);
        for row in 0..own.len() {
            let kept = 1.0 - old[row] * known[row];
            value += 0.5 * (own[row] - kept * (growths[row] - 1.0));
            gradient.push(0.5 * (1.0 - kept * growths[row] - curvatures[row] * variances[row]));
        }
        let (open, covered) =
            (self.dimension - determined, self.dimension - self.prior.flat as f64);
        let (trace, determined) = (open * multiple * shared, dot(&curvatures, &variances));
        value +=
            log_prior + 0.5 * (self.dimension * log_shared + covered * log_multiple + open - trace);
        gradient.push(0.5 * (self.dimension - trace - determined));
        gradient.push(if self.learns { 0.5 * (covered - trace) + log_prior } else { 0.0 });
        // The general iteration finds a precision that is at its floor, or that no signal bounds.
        let is_too_weak = self.anchor.multiplier * multiple < LEAST_MULTIPLIER;
        if (is_too_weak && multiple < 1.0) || (determined < 2.0 && multiple > 1.0) {
            value = f64::NEG_INFINITY;
        }
        Ok(Trial { point, value, gradient, curvatures })
    }
}
