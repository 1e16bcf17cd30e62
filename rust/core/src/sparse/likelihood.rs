//! What the search needs of a likelihood: its expansion about the mode m of the kept columns,
//!
//! −2 log p(y | β) ≈ constant + γ‖r − Φ(β − m)‖²,
//!
//! where the rows of Φ and r are weighted, and the intercept has been projected out.

use crate::kernels::{add_scaled, dot};
use crate::linalg::{self, column_of};
use crate::{Matrix, Result, Vector};

/// The columns in the model, and the ratio ρ of each one's prior precision to the noise precision.
#[derive(Clone, Default)]
pub struct Kept {
    pub columns: Vec<usize>,
    pub ratios: Vec<f64>,
}

impl Kept {
    /// Σρm²
    pub fn penalty(&self, mean: &Vector) -> f64 {
        self.ratios.iter().zip(mean).map(|(ratio, mean)| ratio * mean * mean).sum()
    }
}

pub struct Expansion {
    /// The kept columns of Φ.
    pub basis: Matrix,
    /// The factor of their cross-products plus diag(ρ).
    pub lower: Matrix,
    pub mean: Vector,
    pub residual: Vector,
    /// The deviance, or the residual sum of squares, plus Σρm².
    pub squares: f64,
}

impl Expansion {
    /// log |ΦᵀΦ + diag(ρ)| − log |diag(ρ)|
    pub fn log_determinant(&self, kept: &Kept) -> f64 {
        let relative = |(index, ratio): (usize, &f64)| self.lower[(index, index)] / ratio.sqrt();
        linalg::log_determinant(kept.ratios.iter().enumerate().map(relative))
    }
}

/// Every column's product with the kept ones, with the residual, and with itself.
pub struct Survey {
    pub overlaps: Matrix,
    pub scores: Vec<f64>,
    pub squares: Vec<f64>,
}

pub trait Likelihood {
    /// Whether an expansion holds everywhere, and not merely near its mode.
    const QUADRATIC: bool;

    fn expand(&mut self, kept: &Kept) -> Result<Expansion>;

    /// Columns of Φ under the last expansion.
    fn basis(&self, columns: &[usize]) -> Matrix;

    fn survey(&mut self, kept: &Kept, expansion: &Expansion) -> Result<Survey>;
}

/// The step (ΦᵀΦ + diag(ρ))⁻¹(Φᵀr − ρm) to the mode, and its product with that gradient.
pub fn newton_step(expansion: &Expansion, kept: &Kept) -> (Vector, f64) {
    let Expansion { basis, lower, mean, residual, .. } = expansion;
    let mut step = mean.map_with_location(|index, _, mean| {
        dot(column_of(basis, index), residual.as_slice()) - kept.ratios[index] * mean
    });
    if step.is_empty() {
        return (step, 0.0);
    }
    linalg::solve_lower(lower, step.as_mut_slice());
    let decrement = step.norm_squared();
    linalg::solve_lower_transposed(lower, step.as_mut_slice());
    (step, decrement)
}

/// `out += factor · basis · weights`
pub fn add_combination(out: &mut [f64], factor: f64, basis: &Matrix, weights: &Vector) {
    for (index, weight) in weights.iter().enumerate() {
        add_scaled(out, factor * weight, column_of(basis, index));
    }
}
