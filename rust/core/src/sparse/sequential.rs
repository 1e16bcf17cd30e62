//! Tipping and Faul's (2003) sequential algorithm: add, re-estimate or delete the column that most
//! raises  log evidence − least gain × columns kept.
//!
//! It departs from the paper in three ways.
//! - Steps are taken within a working set of the kept columns and the most promising others, at a
//!   cost free of n and d. All columns are surveyed between such rounds, by matrix products.
//! - The ratios ρ = α/γ are held while the noise is updated, so γ = n/yᵀC⁻¹y follows every step.
//! - Columns that matter only together cannot each pass a least gain above zero. So where the search
//!   stops, some are let in free and then judged, and the outcome stands if it is better.

use super::climb::Climb;
use super::column::Criterion;
use super::likelihood::{Expansion, Kept, Likelihood};
use crate::linear::Hyperprior;
use crate::{Result, linalg};

const MOST_LET_IN: usize = 32;
const ROUGH_TOLERANCE: f64 = 1e-2;

#[derive(Clone, Copy)]
pub struct Stopping {
    /// The gain in log evidence that is not worth a step.
    pub tolerance: f64,
    pub most_steps: usize,
}

#[derive(Clone, Copy)]
pub struct Noise {
    pub observations: f64,
    pub hyperprior: Hyperprior,
}

#[derive(Clone, Copy)]
pub struct Search {
    /// The numbers of rows and columns of Φ.
    pub shape: (usize, usize),
    /// `None` holds γ at 1.
    pub noise: Option<Noise>,
    pub hyperprior: Hyperprior,
    pub least_gain: f64,
    pub most_kept: usize,
    pub stopping: Stopping,
}

pub struct Maximum {
    pub kept: Kept,
    pub expansion: Expansion,
    pub noise_precision: f64,
    /// Without the terms that hold no parameter.
    pub log_evidence: f64,
    pub steps: usize,
    pub converged: bool,
}

impl Search {
    /// `rank` bounds the number of independent columns.
    pub fn run(&self, likelihood: &mut impl Likelihood, rank: usize) -> Result<Maximum> {
        let mut best = self.climb(likelihood, Kept::default(), 0)?;
        while self.least_gain > 0.0 && best.converged {
            let count = best.kept.columns.len();
            let room = (rank.min(self.most_kept).saturating_sub(count) / 3).clamp(1, MOST_LET_IN);
            let stopping = Stopping { tolerance: ROUGH_TOLERANCE, ..self.stopping };
            let most_kept = self.most_kept.min(count + room);
            let lenient = Self { least_gain: 0.0, most_kept, stopping, ..*self };
            let crowded = lenient.climb(likelihood, best.kept.clone(), best.steps)?;
            let other = self.climb(likelihood, crowded.kept, crowded.steps)?;
            if self.objective(&other) <= self.objective(&best) + ROUGH_TOLERANCE {
                return Ok(Maximum { steps: other.steps, ..best });
            }
            best = other;
        }
        Ok(best)
    }

    fn climb(&self, likelihood: &mut impl Likelihood, kept: Kept, steps: usize) -> Result<Maximum> {
        let mut climb = Climb::new(self, kept, steps);
        let mut expansion = likelihood.expand(&climb.kept)?;
        while !climb.cut_short && climb.round(likelihood, &mut expansion)? {}
        let Climb { kept, steps, cut_short, .. } = climb;
        let noise_precision = self.criterion(expansion.squares, &kept.ratios).noise_precision;
        let observations = self.noise.map_or(0.0, |noise| noise.observations);
        let fit = observations * noise_precision.ln() - noise_precision * expansion.squares;
        let log_evidence = 0.5 * (fit - expansion.log_determinant(&kept));
        Ok(Maximum { kept, expansion, noise_precision, log_evidence, steps, converged: !cut_short })
    }

    fn objective(&self, maximum: &Maximum) -> f64 {
        let Hyperprior { shape, rate } =
            self.noise.map(|noise| noise.hyperprior).unwrap_or_default();
        let of_noise = shape * maximum.noise_precision.ln() - rate * maximum.noise_precision;
        maximum.log_evidence + of_noise - self.least_gain * maximum.kept.columns.len() as f64
    }

    /// Whether so many columns are kept that γ creeps if it moves only while the ratios are held.
    pub fn is_crowded(&self, kept: &Kept) -> bool {
        self.noise.is_some_and(|noise| 2.0 * kept.columns.len() as f64 > noise.observations)
    }

    /// For a crowded model, what MacKay's update γ ← (n − g)/RSS, which holds α, does to the ratios.
    pub fn noise_shrinkage(&self, kept: &Kept, at: &Expansion) -> Option<f64> {
        let Noise { observations, hyperprior } = self.noise.filter(|_| self.is_crowded(kept))?;
        let variances = linalg::row_squares(&linalg::invert_lower(&at.lower).transpose());
        let used =
            kept.ratios.iter().zip(&variances).map(|(ratio, variance)| 1.0 - ratio * variance);
        let spare = observations - used.sum::<f64>() + 2.0 * hyperprior.shape;
        let residual = at.squares - kept.penalty(&at.mean) + 2.0 * hyperprior.rate;
        let factor = self.criterion(at.squares, &kept.ratios).noise_precision * residual / spare;
        (factor > 0.0).then_some(factor)
    }

    /// The criterion at the best γ for these ratios.
    pub fn criterion(&self, squares: f64, ratios: &[f64]) -> Criterion {
        let Self { least_gain, hyperprior, .. } = *self;
        let noise_precision = self.noise.map_or(1.0, |Noise { observations, hyperprior: own }| {
            let kept = ratios.iter().filter(|ratio| ratio.is_finite());
            let shape = own.shape + hyperprior.shape * kept.clone().count() as f64;
            let rate = own.rate + hyperprior.rate * kept.sum::<f64>();
            (observations + 2.0 * shape) / (squares + 2.0 * rate)
        });
        Criterion { noise_precision, least_gain, hyperprior }
    }
}
