//! The logistic likelihood in Laplace's approximation. At the mode, with p = σ(η), it is least
//! squares with row weights W = p(1 − p), residuals (y − p)/√W and a noise precision of 1.

use std::collections::HashMap;

use super::dictionary::{Dictionary, extended, penalised_factor};
use super::likelihood::{Expansion, Kept, Likelihood, Survey, add_combination, newton_step};
use crate::classify::probabilities;
use crate::kernels::{add_scaled, dispatch, dot};
use crate::linalg::{self, column_of};
use crate::{Matrix, Result, Vector, parallel};

/// The squared distance from the mode, in posterior standard deviations, at which Newton stops.
const SETTLED: f64 = 1e-12;
const MOST_STEPS: usize = 200;
const MOST_HALVINGS: i32 = 50;

pub struct Laplace {
    pub dictionary: Matrix,
    /// +1 for an event, and otherwise −1.
    signs: Vector,
    weights: Vector,
    offsets: Vector,
    has_intercept: bool,
    /// An intercept that cancels the offsets' mean, and the deviance there with no slopes.
    fresh_start: (f64, f64),
    /// The last mode, from which the next search starts.
    intercept: f64,
    slopes: HashMap<usize, f64>,
    rows: Rows,
}

/// The rows' terms at one point.
#[derive(Default)]
struct Rows {
    deviance: f64,
    scores: Vector,
    curvatures: Vector,
    /// √W
    roots: Vector,
}

impl Laplace {
    pub fn new(
        dictionary: Matrix,
        [signs, weights, offsets]: [Vector; 3],
        has_intercept: bool,
    ) -> Result<Self> {
        let (slopes, rows, fresh_start) = Default::default();
        let intercept = if has_intercept { -offsets.dot(&weights) / weights.sum() } else { 0.0 };
        let mut new = Self {
            dictionary,
            signs,
            weights,
            offsets,
            has_intercept,
            fresh_start,
            intercept,
            slopes,
            rows,
        };
        let start = new.rows_at(&Matrix::zeros(0, 0), intercept, &Vector::zeros(0))?;
        new.fresh_start = (intercept, start.deviance);
        Ok(new)
    }

    /// The intercept at the last mode, and its precision given the slopes.
    pub fn intercept(&self) -> Option<(f64, f64)> {
        self.has_intercept.then(|| (self.intercept, self.precision()))
    }

    /// ΣW at the last mode.
    pub fn precision(&self) -> f64 {
        self.rows.curvatures.sum()
    }

    /// The point about which these columns' slopes are independent of the intercept.
    fn centres(&self, columns: &[usize]) -> Vector {
        let inverse = self.intercept().map_or(0.0, |(_, precision)| precision.recip());
        let sum =
            |column| dot(column_of(&self.dictionary, column), self.rows.curvatures.as_slice());
        Vector::from_iterator(columns.len(), columns.iter().map(|&column| sum(column) * inverse))
    }

    fn rows_at(&self, basis: &Matrix, intercept: f64, slopes: &Vector) -> Result<Rows> {
        let mut margins = self.offsets.add_scalar(intercept);
        add_combination(margins.as_mut_slice(), 1.0, basis, slopes);
        margins.component_mul_assign(&self.signs);
        let mut both = vec![0.0; 2 * margins.len()];
        probabilities(margins.as_slice(), &mut both)?;
        let (mut scores, mut curvatures) = (self.weights.clone(), self.weights.clone());
        let mut deviance = 0.0;
        for (row, &[wrong, right]) in both.as_chunks().0.iter().enumerate() {
            deviance -= 2.0 * self.weights[row] * (margins[row].min(0.0) + right.max(wrong).ln());
            scores[row] *= self.signs[row] * wrong;
            // The floor keeps subnormal numbers out of the cross-products.
            curvatures[row] *= (right * wrong).max(1e-100);
        }
        Ok(Rows { deviance, scores, roots: curvatures.map(f64::sqrt), curvatures })
    }

    fn expansion_at(&self, kept: &Kept, mean: Vector) -> Result<Expansion> {
        let Rows { deviance, scores, roots, .. } = &self.rows;
        let basis = self.basis(&kept.columns);
        Ok(Expansion {
            lower: penalised_factor(&basis, &kept.ratios)?,
            residual: scores
                .zip_map(roots, |score, root| if root > 0.0 { score / root } else { 0.0 }),
            squares: deviance + kept.penalty(&mean),
            basis,
            mean,
        })
    }

    /// Takes a damped Newton step, and returns the new slopes unless this is the mode.
    fn step(&mut self, basis: &Matrix, kept: &Kept, here: &Expansion) -> Result<Option<Vector>> {
        let ((step, decrement), score) = (newton_step(here, kept), self.rows.scores.sum());
        let rise = self.intercept().map_or(0.0, |(_, precision)| score / precision);
        if decrement + rise * score < SETTLED {
            return Ok(None);
        }
        let rise = rise - self.centres(&kept.columns).dot(&step);
        for length in (0..MOST_HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            let (intercept, slopes) = (self.intercept + length * rise, &here.mean + length * &step);
            let rows = self.rows_at(basis, intercept, &slopes)?;
            if rows.deviance + kept.penalty(&slopes) <= here.squares * (1.0 + 1e-13) {
                (self.intercept, self.rows) = (intercept, rows);
                return Ok(Some(slopes));
            }
        }
        Ok(None)
    }

    /// Σ W φ² for every column.
    fn weighted_squares(&self) -> Result<Vec<f64>> {
        let curvatures = self.rows.curvatures.as_slice();
        let of_group = |group: &[f64]| {
            let mut weighted = vec![0.0; curvatures.len()];
            let square = |column: &[f64]| {
                let terms = weighted.iter_mut().zip(column).zip(curvatures);
                dispatch!(|_simd| terms.for_each(|((out, value), weight)| *out = value * weight));
                dot(&weighted, column)
            };
            Ok(group.chunks_exact(curvatures.len()).map(square).collect::<Vec<_>>())
        };
        let group = (1_usize << 19).next_multiple_of(curvatures.len());
        Ok(parallel::map(self.dictionary.as_slice().chunks(group), of_group)?.concat())
    }
}

impl Likelihood for Laplace {
    const QUADRATIC: bool = false;

    fn expand(&mut self, kept: &Kept) -> Result<Expansion> {
        let basis = self.dictionary.select(&kept.columns);
        let earlier = kept.columns.iter().map(|column| *self.slopes.get(column).unwrap_or(&0.0));
        let mut slopes = Vector::from_iterator(basis.ncols(), earlier);
        self.rows = self.rows_at(&basis, self.intercept, &slopes)?;
        // Losing a column can leave the last mode far out, where there is no curvature to go by.
        if self.rows.deviance > self.fresh_start.1 {
            (self.intercept, slopes) = (self.fresh_start.0, slopes * 0.0);
            self.rows = self.rows_at(&basis, self.intercept, &slopes)?;
        }
        let mut here = self.expansion_at(kept, slopes)?;
        for _ in 0..MOST_STEPS {
            parallel::check_interrupt()?;
            let Some(slopes) = self.step(&basis, kept, &here)? else { break };
            here = self.expansion_at(kept, slopes)?;
        }
        self.slopes = kept.columns.iter().copied().zip(here.mean.iter().copied()).collect();
        Ok(here)
    }

    fn basis(&self, columns: &[usize]) -> Matrix {
        let (mut basis, roots) = (self.dictionary.select(columns), self.rows.roots.as_slice());
        linalg::scale_rows(&mut basis, roots);
        let centres = self.centres(columns);
        for (column, centre) in basis.as_mut_slice().chunks_exact_mut(roots.len()).zip(&centres) {
            add_scaled(column, -centre, roots);
        }
        basis
    }

    fn survey(&mut self, kept: &Kept, expansion: &Expansion) -> Result<Survey> {
        let (Rows { scores, curvatures, roots, .. }, count) = (&self.rows, kept.columns.len());
        let mut vectors = expansion.basis.clone();
        linalg::scale_rows(&mut vectors, roots.as_slice());
        let vectors = extended(extended(vectors, scores.as_slice()), curvatures.as_slice());
        let (products, mut squares) =
            (self.dictionary.overlaps(&vectors)?, self.weighted_squares()?);
        if let Some((_, precision)) = self.intercept() {
            let sums = column_of(&products, count + 1);
            squares.iter_mut().zip(sums).for_each(|(square, sum)| *square -= sum * sum / precision);
        }
        let scores = column_of(&products, count).to_vec();
        Ok(Survey { overlaps: products.remove_columns(count, 2), scores, squares })
    }
}
