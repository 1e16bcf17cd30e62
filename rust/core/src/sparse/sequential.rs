//! Tipping and Faul's (2003) sequential algorithm: add, re-estimate or delete the column that most
//! raises  log evidence − least gain × columns kept.
//!
//! It departs from the paper in four ways.
//! - Steps are taken within a working set of the kept columns and the most promising others, at a
//!   cost free of n and d. All columns are surveyed between such rounds, by matrix products.
//! - The ratios ρ = α/γ are held while the noise is updated, so γ = n/yᵀC⁻¹y follows every step.
//! - Signal that takes several columns together passes for noise, and stops the search early. So
//!   from there it goes on with the noise held low and no least gain, and then as before; the
//!   outcome stands if it is better.
//! - Near separation the evidence hardly tells a few huge weights from more of moderate size, and
//!   the second predict better. So a classifier prefers them.

use super::climb::Climb;
use super::column::Criterion;
use super::likelihood::{Expansion, Kept, Likelihood};
use super::toll::Toll;
use crate::prior::Hyperprior;
use crate::{Result, linalg};

const FEWEST_LET_IN: usize = 32;
/// How many times more columns may stand in for those with huge weights.
const MOST_SPREAD: usize = 4;
const NOISE_UNDERSTATED: f64 = 4.0;
/// An escape is tried again if it gained this much for each column kept.
const WORTH_REPEATING: f64 = 0.5;
/// Only the last ascent needs the full tolerance.
const ROUGH_TOLERANCE: f64 = 0.3;
/// Maxima that differ by less are taken to be the same one.
const SAME_HEIGHT: f64 = 1e-2;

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
    /// A bound on the number of independent columns.
    pub rank: usize,
    /// `None` holds γ at `held_precision`.
    pub noise: Option<Noise>,
    pub held_precision: f64,
    pub hyperprior: Hyperprior,
    pub toll: Toll,
    pub least_ratio: f64,
    /// A bound on ρ that is imposed only if it costs little evidence.
    pub preferred_least_ratio: f64,
    pub most_kept: usize,
    /// Whether to look beyond the first maximum.
    pub escapes: bool,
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

impl Maximum {
    /// A difference in log evidence that tuning a precision for each column does not account for.
    fn clear_gain(&self) -> f64 {
        2.0 * self.kept.columns.len() as f64
    }
}

impl Search {
    pub fn run(&self, likelihood: &mut impl Likelihood) -> Result<Maximum> {
        let tolerance = ROUGH_TOLERANCE.max(self.stopping.tolerance);
        let rough = Self { stopping: Stopping { tolerance, ..self.stopping }, ..*self };
        let first = rough.climb(likelihood, Kept::default(), 0)?;
        let best = rough.escape(likelihood, first)?;
        let (least_ratio, mut steps) = (self.preferred_least_ratio, best.steps);
        if best.converged && best.kept.ratios.iter().any(|&ratio| ratio < least_ratio) {
            let (mut kept, most_kept) =
                (best.kept.clone(), MOST_SPREAD * best.kept.columns.len().max(8));
            kept.ratios.iter_mut().for_each(|ratio| *ratio = ratio.max(least_ratio));
            let other = Self { least_ratio, most_kept, ..*self }.climb(likelihood, kept, steps)?;
            let is_clearly_worse = best.log_evidence - other.log_evidence > best.clear_gain();
            if other.kept.columns.len() < most_kept && !is_clearly_worse {
                return Ok(other);
            }
            steps = other.steps;
        }
        self.climb(likelihood, best.kept, steps)
    }

    /// The better of `best` and the maximum that is reached by pruning from all of these columns.
    pub fn run_backwards(
        &self,
        likelihood: &mut impl Likelihood,
        all: Kept,
        best: Maximum,
    ) -> Result<Maximum> {
        let other = self.climb(likelihood, all, best.steps)?;
        let is_better = self.objective(&other) > self.objective(&best) + SAME_HEIGHT;
        Ok(if is_better { other } else { Maximum { steps: other.steps, ..best } })
    }

    /// Looks for a higher maximum than `best`, for as long as that pays.
    fn escape(&self, likelihood: &mut impl Likelihood, mut best: Maximum) -> Result<Maximum> {
        while best.converged
            && let Some(lenient) = self.lenient(&best)
        {
            let crowded = lenient.climb(likelihood, best.kept.clone(), best.steps)?;
            let other = self.climb(likelihood, crowded.kept, crowded.steps)?;
            let gain = self.objective(&other) - self.objective(&best);
            // Small gains in Laplace's evidence make for worse predictions.
            let needed = if self.noise.is_some() { SAME_HEIGHT } else { other.clear_gain() };
            if gain <= needed || gain.is_nan() {
                return Ok(Maximum { steps: other.steps, ..best });
            }
            best = other;
            if gain <= 1.0 + WORTH_REPEATING * best.kept.columns.len() as f64 {
                break;
            }
        }
        Ok(best)
    }

    /// A search that lets in more columns than `best` has, if there is room for any.
    fn lenient(&self, best: &Maximum) -> Option<Self> {
        let count = best.kept.columns.len();
        let room =
            self.most_kept.saturating_sub(count).div_ceil(3).min(self.rank.saturating_sub(count));
        (self.escapes && room > 0).then_some(Self {
            noise: None,
            held_precision: NOISE_UNDERSTATED * best.noise_precision,
            toll: Toll::Flat(0.0),
            most_kept: count + room.min(count.max(FEWEST_LET_IN)),
            ..*self
        })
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
        maximum.log_evidence + of_noise - self.toll.of_all(maximum.kept.columns.len())
    }

    /// Whether so many columns are kept that γ creeps if it moves only while the ratios are held.
    pub fn is_crowded(&self, kept: &Kept) -> bool {
        self.noise.is_some_and(|noise| 2.0 * kept.columns.len() as f64 > noise.observations)
    }

    /// For a crowded model, what MacKay's update γ ← (n − g)/RSS, which holds α, does to the ratios.
    pub fn noise_shrinkage(&self, kept: &Kept, at: &Expansion) -> Result<Option<f64>> {
        let Some(Noise { observations, hyperprior }) = self.noise.filter(|_| self.is_crowded(kept))
        else {
            return Ok(None);
        };
        let variances = linalg::row_squares(&linalg::inverse_root(&at.lower)?);
        let used =
            kept.ratios.iter().zip(&variances).map(|(ratio, variance)| 1.0 - ratio * variance);
        let spare = observations - used.sum::<f64>() + 2.0 * hyperprior.shape;
        let residual = at.squares - kept.penalty(&at.mean) + 2.0 * hyperprior.rate;
        let factor = self.criterion(at.squares, &kept.ratios).noise_precision * residual / spare;
        Ok((factor > 0.0).then_some(factor))
    }

    /// The criterion at the best γ for these ratios.
    pub fn criterion(&self, squares: f64, ratios: &[f64]) -> Criterion {
        let Self { toll, least_ratio, hyperprior, .. } = *self;
        let kept = ratios.iter().filter(|ratio| ratio.is_finite());
        let count = kept.clone().count();
        let noise_precision =
            self.noise.map_or(self.held_precision, |Noise { observations, hyperprior: own }| {
                let shape = own.shape + hyperprior.shape * count as f64;
                let rate = own.rate + hyperprior.rate * kept.sum::<f64>();
                (observations + 2.0 * shape) / (squares + 2.0 * rate)
            });
        let least_gains = [toll.of_last(count + 1), toll.of_last(count)];
        Criterion { noise_precision, least_gains, least_ratio, hyperprior }
    }
}
