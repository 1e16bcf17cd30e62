//! Least squares from the lower factor of [X y]: with L = [L₁ 0; lᵀ r], m = L₁⁻ᵀl and RSS = r².

use super::Description;
use super::factor::Factor;
use super::problem::Solution;
use super::spectrum::Spectrum;
use crate::linalg::{self, Dependence, transposed};
use crate::posterior::{Covariance, Gaussian};
use crate::prior::GaussianPrior;
use crate::{Error, Matrix, Result, Vector};

pub struct Primal {
    /// The point that X and y are measured from.
    pub centre: Vector,
    pub lower: Matrix,
}

/// The rows (as columns, below `before` zeros) whose sum of squares is the prior's penalty.
pub fn prior_rows(prior: &GaussianPrior, strength: f64, before: usize) -> Matrix {
    let mut rows = prior.precision.times(strength).padded_root(before, 1);
    if prior.mean.iter().any(|&mean| mean != 0.0) {
        let targets = prior.mean.tr_mul(&rows.rows(before, prior.mean.len()));
        rows.set_row(rows.nrows() - 1, &targets);
    }
    rows
}

impl Primal {
    pub fn new(factor: &Factor, intercept: bool) -> Self {
        let (centre, lower) = factor.about_centre(intercept);
        Self { centre, lower }
    }

    pub fn columns(&self) -> usize {
        self.lower.nrows() - 1
    }

    /// Makes exact the dependence between columns that holds up to float64 rounding.
    pub fn remove_dependence(&mut self, data: &Description) -> Result<Vec<Dependence>> {
        // The values' own rounding goes with their size, and the arithmetic's with their spread.
        let arithmetic = 16.0 + 2.0 * (self.columns() as f64 + (data.rows as f64).sqrt());
        let noise = data.columns.iter().map(|column| {
            let error = 8.0 * column.mean.abs() + arithmetic * column.deviation;
            error * f64::EPSILON * data.weight.sqrt()
        });
        linalg::remove_dependence(&mut self.lower, &noise.collect::<Vec<_>>())
    }

    /// The pseudo-rows that are not zero, as columns, with what they leave of y at `mean`.
    pub fn rows_about(&self, mean: &Vector) -> (Matrix, Vector) {
        let columns = self.columns();
        let kept: Vec<_> = (0..columns).filter(|&index| self.lower[(index, index)] > 0.0).collect();
        let both = self.lower.select_columns(&kept);
        let targets = both.row(columns).transpose();
        let rows = both.remove_row(columns);
        let targets = targets - rows.tr_mul(mean);
        (rows, targets)
    }

    pub fn residual(&self) -> f64 {
        self.lower[(self.columns(), self.columns())].powi(2)
    }

    /// The spectrum of columns whitened by the prior. Dependence must have been removed.
    pub fn spectrum(&self, prior: &GaussianPrior, data: &Description) -> Result<Spectrum> {
        let (rows, mut targets) = self.rows_about(prior.mean);
        crate::parallel::check_interrupt()?;
        let (mut rows, mut residual) = (prior.precision.whiten(&rows)?, self.residual());
        let (flat, columns) = (prior.precision.flat_directions(), self.columns());
        if flat > 0 {
            // In a new factor, what follows the flat directions has had them regressed out.
            let mut both = rows.insert_row(columns, 0.0);
            both.set_row(columns, &targets.transpose());
            let mut lower = linalg::zeros(columns + 1, columns + 1);
            linalg::absorb_columns(&mut lower, both.as_mut_slice())?;
            let rest =
                Self { centre: Vector::zeros(0), lower: linalg::block(&lower, flat..columns + 1) };
            (rows, targets) = rest.rows_about(&Vector::zeros(columns - flat));
            residual += rest.residual();
        }
        let (mut values, mut components) =
            linalg::eigenvalues_and_components(&linalg::gram(transposed(&rows))?, &targets)?;
        let largest = values.amax();
        if values.iter().any(|&value| value < 1e-7 * largest) {
            let eigen = linalg::left_singular(&rows.transpose())?;
            (values, components) = (eigen.values, eigen.vectors.tr_mul(&targets));
        }
        Ok(Spectrum {
            components,
            least_ratio: if values.len() + flat < data.varying() { 1e-22 * largest } else { 0.0 },
            eigenvalues: values.map(|value| value.max(1e-40 * largest)),
            residual: residual.max(data.least_residual()),
            observations: data.observations() - flat as f64,
        })
    }

    /// The solution of a factor that has absorbed [`prior_rows`] of this strength.
    pub fn solution(
        mut self,
        prior: &GaussianPrior,
        strength: f64,
        data: &Description,
    ) -> Result<Solution> {
        let columns = self.columns();
        if prior.precision.flat_directions() > 0
            && let Some(open) = self.remove_dependence(data)?.first()
        {
            return Err(Error::undetermined(open.column));
        }
        let diagonal = (0..columns).map(|index| self.lower[(index, index)]);
        let of_prior = prior.precision.log_determinant() + columns as f64 * strength.ln();
        let log_determinant = linalg::log_determinant(diagonal) - of_prior;
        Ok(Solution::primal(self.residual(), log_determinant, self))
    }

    /// N(m, σ²(L₁L₁ᵀ)⁻¹), with the intercept.
    pub fn into_gaussian(self, noise_scale: f64, data: &Description) -> Gaussian {
        let (columns, first) = (self.columns(), usize::from(data.intercept));
        let (size, inverse) = (first + columns, noise_scale.recip());
        let mut mean = Vector::zeros(size);
        (0..columns).for_each(|index| mean[first + index] = self.lower[(columns, index)] * inverse);

        // L₁ moves within its own memory: one place down and across to admit the intercept, or up
        // to close the gap that y leaves.
        let mut values = Vec::from(self.lower.data);
        for step in 0..columns {
            let column = if data.intercept { columns - 1 - step } else { step };
            let (from, to) = (column * (columns + 1), (first + column) * size);
            values.copy_within(from..from + columns, to + first);
        }
        if data.intercept {
            values[..size].fill(0.0);
            values[0] = data.weight.sqrt();
        }
        values.truncate(size * size);
        crate::kernels::dispatch!(|_simd| values.iter_mut().for_each(|value| *value *= inverse));
        let lower = Matrix::from_vec(size, size, values);
        linalg::solve_lower_transposed(&lower, mean.as_mut_slice());
        mean.rows_mut(0, first).fill(self.centre[columns]);
        Gaussian::new(self.centre.remove_row(columns), mean, Covariance::Precision { lower })
    }
}
