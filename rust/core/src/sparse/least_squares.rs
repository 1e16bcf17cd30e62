//! The Gaussian likelihood, −2 log p(y | β) = constant + γ‖y − Φβ‖², which is its own expansion.

use std::collections::HashMap;

use super::dictionary::{Dictionary, column_of, extended, penalised_factor};
use super::likelihood::{Expansion, Kept, Likelihood, Survey, add_combination, newton_step};
use crate::{Matrix, Result, Vector, linalg};

pub struct LeastSquares<D> {
    dictionary: D,
    /// Each column's squared length; zero for one that must not be chosen.
    squares: Vec<f64>,
    targets: Vector,
    /// A sum of squares that no column explains, which keeps the noise above rounding.
    rounding: f64,
    /// Φᵀφ for the columns kept at the last survey, and the place of each.
    known: (Matrix, HashMap<usize, usize>),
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
        let known = (Matrix::zeros(0, 0), HashMap::new());
        Self { dictionary, squares, targets, rounding: least_residual + arithmetic, known }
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
        let (earlier, places) = &self.known;
        let slots = kept.columns.iter().zip(0..);
        let new: Vec<_> =
            slots.clone().filter(|each| !places.contains_key(each.0)).map(|each| each.1).collect();
        let vectors = extended(expansion.basis.select(&new), expansion.residual.as_slice());
        let fresh = self.dictionary.overlaps(&vectors)?;
        let mut overlaps = linalg::zeros(fresh.nrows(), kept.columns.len());
        for (column, slot) in slots.clone() {
            overlaps.column_mut(slot).copy_from_slice(match places.get(column) {
                Some(&place) => column_of(earlier, place),
                None => column_of(&fresh, new.partition_point(|&other| other < slot)),
            });
        }
        self.known = (overlaps.clone(), slots.map(|(&column, slot)| (column, slot)).collect());
        let scores = column_of(&fresh, new.len()).to_vec();
        Ok(Survey { overlaps, scores, squares: self.squares.clone() })
    }
}
