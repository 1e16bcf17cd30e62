//! What the linear models need to know of the data besides their cross-products.

use crate::data::Spread;
use crate::{Result, Vector};

/// The sizes and scales of the data, as a model with or without an intercept sees them.
pub struct Description {
    pub intercept: bool,
    pub weight: f64,
    pub rows: usize,
    pub columns: Vec<Spread>,
    pub target: Spread,
}

impl Description {
    /// The n of every formula: integrating out the intercept uses up one row.
    pub fn observations(&self) -> f64 {
        self.weight - f64::from(self.intercept)
    }

    pub fn scales(&self) -> Vector {
        self.columns.iter().map(|column| column.scale(self.intercept)).collect::<Vec<_>>().into()
    }

    /// How many columns say anything that the intercept, if there is one, does not.
    pub fn varying(&self) -> usize {
        let varies = |column: &&Spread| match self.intercept {
            true => !column.is_constant(),
            false => column.root_mean_square() > 0.0,
        };
        self.columns.iter().filter(varies).count()
    }

    /// The residual sum of squares that the rounding of y alone would give.
    pub fn least_residual(&self) -> f64 {
        let rounding = 4.0 * f64::EPSILON * self.target.scale(false);
        (self.observations() * rounding * rounding).max(f64::MIN_POSITIVE)
    }

    /// The terms of the log evidence that hold no parameter.
    pub fn evidence_constant(&self) -> f64 {
        let intercept = if self.intercept { self.weight.ln() } else { 0.0 };
        -0.5 * (self.observations() * std::f64::consts::TAU.ln() + intercept)
    }

    /// Fails unless there are rows to spare for what the prior leaves open.
    pub fn ensure_spare_rows(&self, spare: f64, remedy: &str) -> Result<()> {
        if spare > 1e-9 {
            return Ok(());
        }
        let weighted = (self.weight - self.rows as f64).abs() > 1e-9;
        Err(crate::Error::Improper(match weighted {
            true => format!(
                "the weights sum to {:.6}, which leaves the posterior improper; weights count rows \
                 (weight 2 is the row twice), so scale them to sum to the number of observations",
                self.weight
            ),
            false => format!(
                "{} sample(s) leave the posterior improper; add rows, or {remedy} (1 sample goes \
                 to the intercept, if there is one)",
                self.rows
            ),
        }))
    }

    /// Weights that have been normalised say nothing of how much data there is.
    pub fn ensure_noise_is_learnable(&self, remedy: &str) -> Result<()> {
        self.ensure_spare_rows(self.weight - f64::from(self.intercept || self.rows > 1), remedy)
    }
}
