//! The data in the eigenbasis of their cross-products, where each quantity costs O(d).
//!
//! With eigenvalues λᵢ of XᵀX (columns whitened by the prior), components zᵢ of y, and the ratio ρ
//! of prior precision to noise precision, direction i keeps the share λᵢ/(λᵢ + ρ) of its estimate.

use crate::Vector;

pub struct Spectrum {
    /// Only those above zero.
    pub eigenvalues: Vector,
    pub components: Vector,
    /// The sum of squares of y outside the span of the columns.
    pub residual: f64,
    /// Rows left after the intercept and any flat directions.
    pub observations: f64,
    /// Below this ratio, rounding would decide the directions that the data leave open.
    pub least_ratio: f64,
}

/// The ridge solution m at one ratio.
#[derive(Default)]
pub struct Shrunk {
    /// g = Σ λᵢ/(λᵢ + ρ)
    pub effective_parameters: f64,
    /// ‖y − Xm‖²
    pub residual: f64,
    /// ρ‖m‖²
    pub penalty: f64,
    /// log |I + XᵀX/ρ|
    pub log_determinant: f64,
}

impl Spectrum {
    pub fn at(&self, ratio: f64) -> Shrunk {
        let (mut shrunk, mut product) =
            (Shrunk { residual: self.residual, ..Shrunk::default() }, 1.0);
        for (eigenvalue, component) in
            self.eigenvalues.as_slice().iter().zip(self.components.as_slice())
        {
            let inverse = (eigenvalue + ratio).recip();
            let (kept, lost) = (eigenvalue * inverse, ratio * inverse);
            shrunk.effective_parameters += kept;
            shrunk.residual += (component * lost).powi(2);
            shrunk.penalty += component * component * kept * lost;
            // One logarithm serves as many factors as will not underflow.
            if product * lost < 1e-200 {
                shrunk.log_determinant -= f64::ln(std::mem::replace(&mut product, 1.0));
            }
            product *= lost;
        }
        shrunk.log_determinant -= product.ln();
        shrunk
    }

    /// The ratio beyond which signal and an unknown noise look alike.
    ///
    /// Near no signal, 1/ρ has the standard error √(2/Σ(λᵢ − λ̄)²), over all n directions. The
    /// signal is held to that, times the share of the directions that the columns reach, which is
    /// next to nothing on tall data; but it is never made larger than the noise.
    pub fn resolved_ratio(&self) -> f64 {
        let (rank, mean) = (self.eigenvalues.len() as f64, self.eigenvalues.mean());
        let spread = (&self.eigenvalues / mean).norm_squared() - rank * rank / self.observations;
        mean * ((0.5 * spread.max(0.0)).sqrt() * self.observations / rank).max(1.0)
    }

    /// The ratio that leaves so many effective parameters, which must be fewer than the rank.
    pub fn ratio_for(&self, effective_parameters: f64) -> f64 {
        // g is concave in 1/ρ, so Newton's method rises to the root from zero.
        let mut inverse = 0.0;
        for _ in 0..500 {
            let (value, slope) =
                self.eigenvalues.iter().fold((0.0, 0.0), |(value, slope), eigenvalue| {
                    let lost = f64::recip(1.0 + eigenvalue * inverse);
                    (value + eigenvalue * inverse * lost, slope + eigenvalue * lost * lost)
                });
            let step = (effective_parameters - value) / slope;
            inverse += step;
            if step <= 1e-9 * inverse {
                break;
            }
        }
        inverse.recip()
    }
}
