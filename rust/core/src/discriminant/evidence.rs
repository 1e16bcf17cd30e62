//! The evidence of n rows with scatter S, given Σ ~ inverse-Wishart(ν = d + 1 + λ, Ψ):
//!
//! log Γ_d((ν + n)/2) − log Γ_d(ν/2) − (n/2)·log|πΨ| − ((ν + n)/2)·log|I + Ψ⁻¹S|
//!
//! Once the spectrum of Ψ⁻¹S is known, any multiple of the prior costs O(d).

use std::f64::consts::PI;

use super::spectrum::Spectrum;

/// Grid points in an octave. A grid gives the same choice however the rows were summed.
const STEPS: f64 = 8.0;
/// The evidence that an octave away from 1 must earn, which settles flat maxima.
const PULL: f64 = 0.25;
pub const MOST_OCTAVES: f64 = 20.0;

/// Some rows, beside a prior that is worth `strength` rows.
pub struct Rows {
    pub size: usize,
    pub count: f64,
    pub strength: f64,
    /// log|Ψ|
    pub log_volume: f64,
    /// That of Ψ⁻¹S.
    pub spectrum: Spectrum,
}

impl Rows {
    /// The log evidence when both λ and Ψ are multiplied by `multiple`.
    pub fn evidence(&self, multiple: f64) -> f64 {
        self.tempered_evidence(multiple, 1.0)
    }

    /// The same, up to a constant, if each row here or behind the prior counts as `worth` rows.
    pub fn tempered_evidence(&self, multiple: f64, worth: f64) -> f64 {
        let (size, half) = (self.size as f64, worth * self.count / 2.0);
        let before = (size + 1.0 + worth * multiple * self.strength) / 2.0;
        let gammas: f64 = (0..self.size).map(|j| log_rise(before - j as f64 / 2.0, half)).sum();
        let growth = self.spectrum.log_growth(multiple);
        gammas - half * (self.log_volume + size * (PI * multiple).ln()) - (before + half) * growth
    }
}

/// The same for independent columns with these sums of squares, each with the guess 1.
pub fn evidence_by_column(squares: &[f64], count: f64, strength: f64) -> f64 {
    let (before, half) = (1.0 + strength / 2.0, count / 2.0);
    let each = log_rise(before, half) - half * (PI * strength).ln();
    let growth: f64 = squares.iter().map(|square| (square / strength).ln_1p()).sum();
    squares.len() as f64 * each - (before + half) * growth
}

/// The multiple, between these powers of two, that has the best score.
pub fn best_multiple(least: f64, most: f64, score: impl Fn(f64) -> f64) -> f64 {
    let (least, most) = ((least * STEPS).ceil() as i32, (most * STEPS) as i32);
    let multiple = |point: i32| (f64::from(point) / STEPS).exp2();
    let scored =
        |point: i32| (score(multiple(point)) - PULL * f64::from(point.abs()) / STEPS, point);
    let better = |best: (f64, i32), other: (f64, i32)| if other.0 > best.0 { other } else { best };
    let mut best = (least..most).step_by(32).map(scored).fold(scored(most), better);
    for step in [16, 8, 4, 2, 1] {
        let near = [best.1 - step, best.1 + step].into_iter();
        best = near.filter(|point| (least..=most).contains(point)).map(scored).fold(best, better);
    }
    multiple(best.1)
}

/// log Γ(from + by) − log Γ(from), which keeps its digits however large `from` is.
pub fn log_rise(from: f64, by: f64) -> f64 {
    if from < 1e3 {
        return libm::lgamma(from + by) - libm::lgamma(from);
    }
    let to = from + by;
    (from - 0.5) * (by / from).ln_1p() + by * (to.ln() - 1.0) - by / (12.0 * from * to)
}
