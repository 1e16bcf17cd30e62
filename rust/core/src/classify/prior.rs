//! A Gaussian prior over all of a classifier's parameters.

use crate::prior::{GaussianPrior, PrecisionRoot};
use crate::{Matrix, Result, Vector, linalg};

/// The parameters fall in equal runs, each with `flat` intercepts and then this same prior.
#[derive(Clone)]
pub struct Prior {
    pub flat: usize,
    pub mean: Vector,
    pub precision: PrecisionRoot,
}

impl Prior {
    /// The same prior with its precision multiplied.
    pub fn times(&self, multiplier: f64) -> Self {
        Self {
            flat: self.flat,
            mean: self.mean.clone(),
            precision: self.precision.times(multiplier),
        }
    }

    pub fn has_flat_slopes(&self) -> bool {
        self.precision.flat_directions() > 0
    }

    /// The log density up to its constant. Its gradient is added to `gradient`, unless that is empty.
    pub fn log_kernel(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let prior = GaussianPrior { mean: &self.mean, precision: &self.precision };
        self.spans(point.len())
            .map(|span| prior.log_kernel(&point[span.clone()], gradient.get_mut(span)))
            .sum()
    }

    /// The constant of the log density, plus that of the integral of a Gaussian over all the
    /// parameters whose precision has the factor `lower`. A flat prior counts as having density 1.
    pub fn log_normalisers(&self, lower: &Matrix) -> f64 {
        let determinant =
            if self.has_flat_slopes() { 0.0 } else { self.precision.log_determinant() };
        let each = self.flat as f64 * std::f64::consts::TAU.ln() + determinant;
        let runs = self.spans(lower.nrows()).count() as f64;
        0.5 * (runs * each - linalg::log_determinant(lower.diagonal().iter().copied()))
    }

    /// How many of so many parameters the prior covers.
    pub fn covered(&self, parameters: usize) -> usize {
        self.spans(parameters).map(|span| span.len()).sum()
    }

    /// tr(P·UUᵀ)
    pub fn trace(&self, root: &Matrix) -> Result<f64> {
        self.spans(root.nrows())
            .map(|span| self.precision.squares(root.rows_range(span).into_owned()))
            .sum()
    }

    pub fn add_precision(&self, matrix: &mut Matrix) -> Result<()> {
        self.spans(matrix.nrows()).try_for_each(|span| self.precision.add_to(matrix, span.start))
    }

    /// L Lᵀ ← L Lᵀ + P
    pub fn absorb_into(&self, lower: &mut Matrix) -> Result<()> {
        let size = lower.nrows();
        self.spans(size).try_for_each(|span| {
            linalg::absorb_columns(
                lower,
                self.precision.padded_root(span.start, size - span.end).as_mut_slice(),
            )
        })
    }

    fn spans(&self, parameters: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        (self.flat..parameters)
            .step_by(self.flat + self.mean.len())
            .map(|first| first..first + self.mean.len())
    }
}
