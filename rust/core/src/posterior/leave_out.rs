//! The density of each training row of a regression, given the other rows, from the one fit.
//!
//! A row of residual r and leverage h = xᵀΣx/s² loses u = min(weight, 1) of its weight. With
//! g = 1 − uh, its residual becomes r/g and its leverage h/g. An unknown noise also gives back
//! u degrees of freedom and ur²/g of its sum of squares νs².

use std::f64::consts::{PI, TAU};
use std::sync::{Mutex, PoisonError};

use super::{Covariance, Gaussian};
use crate::data::Dataset;
use crate::{Result, Vector, ensure};

/// Under this value of g, a row alone decides its own prediction, as far as rounding can tell.
const LEAST_SHARE: f64 = 1e-7;
/// The dual form subtracts from the prior's variance, and so has fewer digits.
const LEAST_DUAL_SHARE: f64 = 1e-5;

/// Refuses rows that contradict the fit, saying how.
pub(crate) fn ensure_training_rows(holds: bool, sign: &str) -> Result<()> {
    ensure!(
        holds,
        "loo needs the X, y and sample_weight that the model was fitted on, and these cannot be \
         them: {sign}. To score new rows, use log_predictive_density"
    );
    Ok(())
}

/// The scale s of an observation about its mean, with ν degrees of freedom; infinite if it is known.
#[derive(Clone, Copy)]
pub struct NoiseScale {
    variance: f64,
    degrees_of_freedom: f64,
    /// The least variance that the rounding of y allows.
    least_variance: f64,
    /// The density's constant once a whole row is gone.
    usual_constant: f64,
}

/// A row as the other rows see it.
pub(crate) struct LeftOut {
    pub log_density: f64,
    /// The noise's sum of squares without it.
    pub squares: f64,
}

impl NoiseScale {
    pub(crate) fn new(scale: f64, degrees_of_freedom: f64, size_of_y: f64) -> Self {
        Self {
            variance: scale * scale,
            degrees_of_freedom,
            least_variance: (4.0 * f64::EPSILON * size_of_y).powi(2),
            usual_constant: log_constant(degrees_of_freedom - 1.0),
        }
    }

    #[inline]
    pub(crate) fn leave_out(&self, removed: f64, residual: f64, leverage: f64) -> LeftOut {
        let growth = (1.0 - removed * leverage).recip();
        let (error, widening) = (residual * growth, 1.0 + leverage * growth);
        if self.degrees_of_freedom.is_infinite() {
            let variance = self.variance * widening;
            let log_density = -0.5 * (error * error / variance + (TAU * variance).ln());
            return LeftOut { log_density, squares: f64::INFINITY };
        }
        let (all, left) =
            (self.degrees_of_freedom * self.variance, self.degrees_of_freedom - removed);
        let least = (f64::EPSILON * all).max(left * self.least_variance);
        let squares = (all - removed * residual * error).max(least);
        if left < 1e-9 {
            return LeftOut { log_density: f64::NEG_INFINITY, squares };
        }
        let constant = if removed == 1.0 { self.usual_constant } else { log_constant(left) };
        let spread = squares * widening;
        let kernel = spread.ln() + (left + 1.0) * (error * error / spread).ln_1p();
        LeftOut { log_density: constant - 0.5 * kernel, squares }
    }
}

/// log Γ((ν + 1)/2) − log Γ(ν/2) − ½log π
fn log_constant(freedom: f64) -> f64 {
    match freedom < 1e4 {
        true => libm::lgamma((freedom + 1.0) / 2.0) - libm::lgamma(freedom / 2.0) - 0.5 * PI.ln(),
        false => 0.5 * (freedom / TAU).ln() - 0.25 / freedom,
    }
}

/// What the rows must agree with the fit on.
#[derive(Default)]
struct Audit {
    residuals: f64,
    squares: f64,
    greatest_leverage: f64,
}

impl Gaussian {
    /// Each row's log density given the others; −∞ where they do not determine it. The Gaussian is
    /// the scale matrix of a Student-t, unless the degrees of freedom are infinite.
    pub(crate) fn leave_one_out(
        &self,
        (scale, degrees_of_freedom): (f64, f64),
        data: &Dataset,
        out: &mut [f64],
    ) -> Result<()> {
        self.ensure_digits(scale, data)?;
        let size = (0..data.x.rows()).map(|row| data.weights.get(row) * data.y.get(row).powi(2));
        let size_of_y = (size.sum::<f64>() / data.weights.total).sqrt();
        let noise = NoiseScale::new(scale, degrees_of_freedom, size_of_y);
        let (audit, least_share) = (Mutex::new(Audit::default()), self.least_share());
        let precision = noise.variance.recip();
        self.predict_with_variance(data.x, [out, &mut []], |start, means, variances| {
            let mut block = Audit::default();
            for (row, (value, variance)) in (start..).zip(means.iter_mut().zip(variances)) {
                let (weight, residual) = (data.weights.get(row), data.y.get(row) - *value);
                let (removed, leverage) = (weight.min(1.0), *variance * precision);
                block.add(weight * residual, weight * residual * residual, weight * leverage);
                *value = match 1.0 - removed * leverage > least_share {
                    true => noise.leave_out(removed, residual, leverage).log_density,
                    false => f64::NEG_INFINITY,
                };
            }
            let mut total = audit.lock().unwrap_or_else(PoisonError::into_inner);
            total.add(block.residuals, block.squares, block.greatest_leverage);
        })?;
        let audit = audit.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.check(&audit, &noise, (data.weights.total, size_of_y))
    }

    pub(crate) fn least_share(&self) -> f64 {
        if matches!(self.covariance, Covariance::Dual(_)) { LEAST_DUAL_SHARE } else { LEAST_SHARE }
    }

    /// A dual form's variances carry the prior's rounding, which must be small beside the noise.
    fn ensure_digits(&self, scale: f64, data: &Dataset) -> Result<()> {
        let spread = || Vector::from_vec(data.y.to_vec()).variance().sqrt();
        ensure!(
            !matches!(self.covariance, Covariance::Dual(_)) || scale > 1e-6 * spread(),
            "loo can score no row: the model fits these wide data exactly, and so has no noise. \
             Use a stronger prior"
        );
        Ok(())
    }

    /// The margins are wide, so that rounding never refuses the true rows.
    fn check(
        &self,
        audit: &Audit,
        noise: &NoiseScale,
        (weight, size_of_y): (f64, f64),
    ) -> Result<()> {
        let slopes = &self.centred_mean.as_slice()[usize::from(self.intercept)..];
        let shift: f64 = slopes.iter().zip(&self.origin).map(|(b, x)| (b * x).abs()).sum();
        let (scale, rounding) = (noise.variance.sqrt(), 1e-6 * size_of_y + 1e-13 * shift);
        let allowed = 0.01 * scale * weight.sqrt() + rounding * weight;
        ensure_training_rows(
            !self.intercept || audit.residuals.abs() <= allowed,
            "their residuals do not sum to zero",
        )?;
        let allowed = 1.001 * scale * noise.degrees_of_freedom.sqrt() + rounding * weight.sqrt();
        ensure_training_rows(
            audit.squares.sqrt() <= allowed,
            "their residuals are larger than the fit's",
        )?;
        ensure_training_rows(
            scale < rounding || audit.greatest_leverage < 1.01,
            "one of them has a leverage over 1",
        )
    }
}

impl Audit {
    fn add(&mut self, residuals: f64, squares: f64, leverage: f64) {
        self.residuals += residuals;
        self.squares += squares;
        self.greatest_leverage = self.greatest_leverage.max(leverage);
    }
}
