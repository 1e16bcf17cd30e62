//! The Gaussian likelihood, −2 log p(y | β) = constant + γ‖y − Φβ‖², which is its own expansion.

use std::collections::HashMap;

use super::dictionary::{Dictionary, extended, penalised_factor};
use super::likelihood::{Expansion, Kept, Likelihood, Survey, add_combination, newton_step};
use crate::linalg::column_of;
use crate::{Matrix, Result, Vector};

/// Columns whose products are remembered, for each that is kept: deleted ones often come back.
const REMEMBERED: usize = 4;
/// The share of yᵀy left unexplained by a fit that counts as close.
const CLOSE_FIT: f64 = 1e-4;

pub struct LeastSquares<D> {
    dictionary: D,
    /// Each column's squared length; zero for one that must not be chosen.
    squares: Vec<f64>,
    targets: Vector,
    /// A sum of squares that no column explains, which keeps the noise above rounding.
    rounding: f64,
    /// Φᵀφ for the columns that have lately been kept.
    known: HashMap<usize, Vec<f64>>,
    /// Φᵀy, once a survey with nothing kept has found it.
    with_targets: Vec<f64>,
}

impl<D: Dictionary> LeastSquares<D> {
    /// `least_residual` is what the rounding of y alone would leave.
    pub fn new(
        dictionary: D,
        squares: Vec<f64>,
        targets: Vector,
        (least_residual, observations): (f64, f64),
    ) -> Self {
        // Errors of arithmetic are not spread over the rows, so one column could explain them all.
        let arithmetic = observations * (8.0 * f64::EPSILON).powi(2) * targets.norm_squared();
        let (known, with_targets) = Default::default();
        Self {
            dictionary,
            squares,
            targets,
            rounding: least_residual + arithmetic,
            known,
            with_targets,
        }
    }
}

impl<D: Dictionary> Likelihood for LeastSquares<D> {
    const QUADRATIC: bool = true;

    fn expand(&mut self, kept: &Kept) -> Result<Expansion> {
        let basis = self.basis(&kept.columns);
        let (lower, mean) = (penalised_factor(&basis, &kept.ratios)?, Vector::zeros(basis.ncols()));
        let mut found =
            Expansion { basis, lower, mean, residual: self.targets.clone(), squares: 0.0 };
        // The second step recovers the digits that forming cross-products lost.
        for _ in 0..2 {
            let (step, _) = newton_step(&found, kept);
            add_combination(found.residual.as_mut_slice(), -1.0, &found.basis, &step);
            found.mean += step;
        }
        found.squares = found.residual.norm_squared() + kept.penalty(&found.mean) + self.rounding;
        Ok(found)
    }

    fn basis(&self, columns: &[usize]) -> Matrix {
        self.dictionary.select(columns)
    }

    fn survey(&mut self, kept: &Kept, expansion: &Expansion) -> Result<Survey> {
        let (columns, count) = (self.squares.len(), kept.columns.len());
        if self.known.len() > REMEMBERED * count {
            self.known.retain(|column, _| kept.columns.contains(column));
        }
        let is_new = |&slot: &usize| !self.known.contains_key(&kept.columns[slot]);
        let new = Vec::from_iter((0..count).filter(is_new));
        // Φᵀy − ΦᵀΦm spares a pass over Φ, but it cancels when the fit is close.
        let spared = new.is_empty()
            && !self.with_targets.is_empty()
            && expansion.squares > CLOSE_FIT * self.targets.norm_squared();
        let mut scores = self.with_targets.clone();
        if !spared {
            let vectors = extended(expansion.basis.select(&new), expansion.residual.as_slice());
            let fresh = self.dictionary.overlaps(&vectors)?;
            for (place, &slot) in new.iter().enumerate() {
                self.known.insert(kept.columns[slot], column_of(&fresh, place).to_vec());
            }
            scores = column_of(&fresh, new.len()).to_vec();
        }
        let mut values = Vec::with_capacity(columns * count);
        kept.columns.iter().for_each(|column| values.extend_from_slice(&self.known[column]));
        let overlaps = Matrix::from_vec(columns, count, values);
        if spared {
            add_combination(&mut scores, -1.0, &overlaps, &expansion.mean);
        } else if count == 0 {
            self.with_targets = scores.clone();
        }
        Ok(Survey { overlaps, scores, squares: self.squares.clone() })
    }
}
