//! Maximising the evidence over the prior precision α, the noise precision γ, or both.
//!
//! MacKay: α ← (g + 2a)/(‖m‖² + 2b), γ ← (n − g + 2c)/(RSS + 2e).
//! EM:     α ← (d + 2a)/(‖m‖² + (d − g)/α + 2b), γ ← (n + 2c)/(RSS + g/γ + 2e).
//!
//! Given ρ = α/γ the best γ has a closed form, so both are iterations on log ρ alone. They start
//! from each local maximum of a grid, and take a secant step where that gains more than their own,
//! which keeps EM rising and spares it thousands of steps.

use serde::{Deserialize, Serialize};

use super::spectrum::{Shrunk, Spectrum};
use crate::prior::Hyperprior;

const GRID_STEP: f64 = 0.5;
/// This far beyond the eigenvalues, in log ρ, the evidence has at most one more maximum.
const GRID_MARGIN: f64 = 5.0;
const WIDEST: f64 = 650.0;
/// With this many degrees of freedom, a plugged-in noise costs a 95% interval under four points.
const AMPLE_FREEDOM: f64 = 8.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Update {
    MacKay,
    Em,
}

pub struct Search<'a> {
    pub spectrum: &'a Spectrum,
    /// `None` holds α at 1: the spectrum is whitened by the given prior.
    pub prior: Option<Hyperprior>,
    /// The value at which γ is held, if it is not learned.
    pub noise: Result<Hyperprior, f64>,
    pub update: Update,
    pub tolerance: f64,
    pub most_iterations: usize,
}

pub struct Point {
    pub log_ratio: f64,
    pub noise_precision: f64,
    objective: f64,
    shrunk: Shrunk,
}

pub struct Maximum {
    pub point: Point,
    pub iterations: usize,
    pub converged: bool,
}

impl Search<'_> {
    pub fn run(&self) -> Maximum {
        let bounds = self.bounds();
        let logs = self.spectrum.eigenvalues.iter().map(|eigenvalue| eigenvalue.ln());
        let first =
            (logs.clone().reduce(f64::min).unwrap_or(0.0) - GRID_MARGIN).clamp(bounds.0, bounds.1);
        let last = (logs.reduce(f64::max).unwrap_or(0.0) + GRID_MARGIN).clamp(bounds.0, bounds.1);
        let steps = ((last - first) / GRID_STEP).ceil().max(1.0) as usize;
        let place = |index: usize| first + (last - first) * index as f64 / steps as f64;
        let grid: Vec<f64> = (0..=steps).map(|index| self.at(place(index)).objective).collect();
        let is_peak = |&index: &usize| {
            (index == 0 || grid[index] > grid[index - 1])
                && (index == steps || grid[index] >= grid[index + 1])
        };
        let climbs = (0..=steps).filter(is_peak).map(|index| self.climb(place(index), bounds));
        let best =
            climbs.max_by(|one, other| one.point.objective.total_cmp(&other.point.objective));
        best.unwrap_or_else(|| self.climb(last, bounds))
    }

    /// What both variances are multiplied by, which leaves the mean as it is. Noise that is learned
    /// from ν = n − g degrees of freedom calls for a Student-t, and 8/ν widens a Gaussian about as
    /// much. Each column beyond the rows adds to ν, since the prior then makes the intervals.
    pub fn widening(&self, point: &Point, columns: usize) -> f64 {
        let (Some(prior), Ok(noise)) = (self.prior, self.noise) else { return 1.0 };
        if [prior.shape, prior.rate, noise.shape, noise.rate] != [0.0; 4] {
            return 1.0;
        }
        let freedom =
            self.spectrum.observations.max(columns as f64) - point.shrunk.effective_parameters;
        AMPLE_FREEDOM / freedom.clamp(1.0, AMPLE_FREEDOM)
    }

    /// Limits on log ρ that keep ½ ≤ g ≤ max(n − 1, n/2). Without them, no signal would report
    /// every coefficient as 0 ± 0, and wide data would report no noise. A hyperprior with a
    /// positive rate does that job itself. Nor may the signal be smaller than can be told from noise.
    fn bounds(&self) -> (f64, f64) {
        let Spectrum { observations, least_ratio, .. } = *self.spectrum;
        let rank = self.spectrum.eigenvalues.len() as f64;
        let most =
            self.noise.map_or(f64::INFINITY, |_| (observations - 1.0).max(observations / 2.0));
        let lower = match self.noise {
            Ok(noise) if noise.rate == 0.0 && most < rank => {
                self.spectrum.ratio_for(most).max(least_ratio)
            }
            _ => least_ratio,
        };
        let upper = match self.prior {
            Some(prior) if prior.rate == 0.0 && rank == 0.0 => return (0.0, 0.0),
            Some(prior) if prior.rate == 0.0 => {
                let resolved =
                    self.noise.map_or(f64::INFINITY, |_| self.spectrum.resolved_ratio().max(lower));
                self.spectrum.ratio_for(most.min(0.5)).min(resolved).ln()
            }
            _ => WIDEST,
        };
        (lower.ln().max(-WIDEST).min(upper), upper)
    }

    fn at(&self, log_ratio: f64) -> Point {
        let (ratio, observations) = (log_ratio.exp(), self.spectrum.observations);
        let shrunk = self.spectrum.at(ratio);
        let (prior, noise) = (self.prior.unwrap_or_default(), self.noise.unwrap_or_default());
        let count = observations + 2.0 * (prior.shape + noise.shape);
        let squares = shrunk.residual + shrunk.penalty + 2.0 * (prior.rate * ratio + noise.rate);
        let noise_precision = match (self.prior, self.noise) {
            (_, Err(held)) => held,
            (None, Ok(_)) => ratio.recip(),
            (Some(_), Ok(_)) => count / squares,
        };
        let twice =
            count * noise_precision.ln() - noise_precision * squares - shrunk.log_determinant;
        Point {
            log_ratio,
            noise_precision,
            objective: 0.5 * twice + prior.shape * log_ratio,
            shrunk,
        }
    }

    /// The change in log ρ that one update makes.
    fn step(&self, point: &Point, update: Update) -> f64 {
        let Shrunk { effective_parameters: used, residual, penalty, .. } = point.shrunk;
        let (noise_precision, ratio) = (point.noise_precision, point.log_ratio.exp());
        let rank = self.spectrum.eigenvalues.len() as f64;
        // EM's updates are MacKay's with a trace term added above and below.
        let traces = match update {
            Update::MacKay => [0.0, 0.0],
            Update::Em => [rank - used, used],
        };
        let change =
            |count: f64, squares: f64, hyperprior: Hyperprior, precision: f64, trace: f64| {
                let above = (count + 2.0 * hyperprior.shape).max(1e-300) + trace;
                (above / (noise_precision * squares + 2.0 * hyperprior.rate * precision + trace))
                    .ln()
            };
        let spare = self.spectrum.observations - used;
        let prior = self
            .prior
            .map(|prior| change(used, penalty, prior, ratio * noise_precision, traces[0]));
        let noise =
            self.noise.map(|noise| change(spare, residual, noise, noise_precision, traces[1]));
        prior.unwrap_or(0.0) - noise.unwrap_or(0.0)
    }

    fn climb(&self, start: f64, (lower, upper): (f64, f64)) -> Maximum {
        let (mut point, mut previous) = (self.at(start), None);
        for iterations in 1..=self.most_iterations {
            let (here, step) = (point.log_ratio, self.step(&point, self.update));
            point = self.at((here + step).clamp(lower, upper));
            if let Some((there, earlier_step)) = previous.replace((here, step)) {
                let jump: f64 = step * (here - there) / (earlier_step - step);
                // Where the steps are not yet shrinking, the maximum is still some way off.
                let jump = if jump * step > 0.0 {
                    jump.clamp(-2.0, 2.0)
                } else {
                    GRID_STEP.copysign(step)
                };
                let secant = self.at((here + jump).clamp(lower, upper));
                if secant.objective >= point.objective - 1e-14 * point.objective.abs() {
                    point = secant;
                }
            }
            // EM's own step can be tiny far from the maximum; MacKay's is a relative gradient.
            let next = point.log_ratio + self.step(&point, Update::MacKay);
            if (next.clamp(lower, upper) - point.log_ratio).abs() <= self.tolerance {
                return Maximum { point, iterations, converged: true };
            }
        }
        Maximum { point, iterations: self.most_iterations, converged: false }
    }
}
