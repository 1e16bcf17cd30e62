//! The summary as a few dense pseudo-rows A and targets t, in standard units.
//!
//! With β = m₀ + u·(scale of y)/(scale of the column), ‖y − Xβ‖² ∝ ‖t − Au‖² + residual.

use super::Description;
use super::primal::Primal;
use super::summary::{KeptRows, Store, Summary};
use crate::kernels::{add_scaled, dot};
use crate::{Matrix, Result, Vector, ensure_room, linalg};

/// Rows of zeros fill the last SIMD register of every column.
const LANES: usize = 8;
/// A sampler cannot tell a smaller noise, relative to the scale of y, from its own rounding.
const LEAST_NOISE: f64 = 1e-12;

pub struct Reduced {
    /// A
    pub rows: Matrix,
    pub targets: Vector,
    /// The sum of squares of y that no column reaches. Never zero.
    pub residual: f64,
    /// The squared length of each column.
    pub squares: Vec<f64>,
    /// AᵀA, unless the data are wide.
    pub gram: Option<Matrix>,
    /// Aᵀt
    pub overlaps: Vec<f64>,
    pub data: Description,
    pub target_scale: f64,
    pub scales: Vector,
    prior_mean: Vector,
    /// Below so many rows, each column is zero.
    heights: Vec<usize>,
}

impl Reduced {
    /// For a prior about zero, on standardised columns or on the columns as they are, and in units
    /// of a noise that has the prior 1/σ.
    pub fn about_zero(summary: &Summary, intercept: bool, standardize: bool) -> Result<Self> {
        summary.ensure_some_rows()?;
        let (summary, data) = summary.weighed(intercept, true)?;
        data.ensure_noise_is_learnable("use BayesianRidge with known precisions")?;
        let scales = if standardize { data.scales() } else { Vector::repeat(summary.columns, 1.0) };
        Self::new(&summary, data, scales, Vector::zeros(summary.columns))
    }

    pub fn new(
        summary: &Summary,
        data: Description,
        scales: Vector,
        prior_mean: Vector,
    ) -> Result<Self> {
        let (transpose, targets, residual) = match &summary.store {
            Store::Rows(kept) => centred_rows(kept, &data, &prior_mean)?,
            Store::Factor(factor) => {
                let mut primal = Primal::new(factor, data.intercept);
                primal.remove_dependence(&data)?;
                let (transpose, targets) = primal.rows_about(&prior_mean);
                (transpose, targets, primal.residual())
            }
        };
        let (height, columns) = (targets.len().max(1).next_multiple_of(LANES), scales.len());
        let mut rows = transpose.transpose().resize_vertically(height, 0.0);
        let factors = data.columns.iter().zip(&scales).map(|(column, scale)| {
            if data.intercept && column.is_constant() { 0.0 } else { scale.recip() }
        });
        linalg::scale_columns(&mut rows, &factors.collect::<Vec<_>>());
        let target_scale = data.target.scale(data.intercept);
        let targets = targets.resize_vertically(height, 0.0) / target_scale;
        let residual = residual.max(data.least_residual()) / target_scale.powi(2);
        let each = || rows.as_slice().chunks_exact(height);
        let filled = |column: &[f64]| column.iter().rposition(|&x| x != 0.0).map_or(0, |at| at + 1);
        let is_tall = matches!(summary.store, Store::Factor(_)) && 2 * columns <= 3 * height;
        Ok(Self {
            residual: residual.max(data.weight * LEAST_NOISE.powi(2)),
            squares: each().map(|column| dot(column, column)).collect(),
            overlaps: each().map(|column| dot(column, targets.as_slice())).collect(),
            heights: each().map(|column| filled(column).next_multiple_of(LANES)).collect(),
            gram: is_tall.then(|| linalg::gram(linalg::transposed(&rows))).transpose()?,
            rows,
            targets,
            data,
            target_scale,
            scales,
            prior_mean,
        })
    }

    pub fn columns(&self) -> usize {
        self.rows.ncols()
    }

    pub fn observations(&self) -> f64 {
        self.data.observations()
    }

    /// A column of A, without the zeros at its end.
    pub fn column(&self, index: usize) -> &[f64] {
        &self.rows.as_slice()[index * self.rows.nrows()..][..self.heights[index]]
    }

    /// Aᵀ·`vector`
    pub fn overlaps_with(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.columns()).map(|index| dot(self.column(index), vector)).collect()
    }

    /// t − Au
    pub fn errors(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut errors = self.targets.as_slice().to_vec();
        for (index, &value) in coefficients.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            add_scaled(&mut errors, -value, self.column(index));
        }
        errors
    }

    /// Writes the user's intercept, if any, and coefficients. `error` is a draw of one row's noise.
    pub fn report(&self, coefficients: &[f64], error: f64, out: &mut [f64]) {
        let (intercept, slopes) = out.split_at_mut(usize::from(self.data.intercept));
        for (index, slope) in slopes.iter_mut().enumerate() {
            let change = coefficients[index] * self.target_scale / self.scales[index];
            *slope = self.prior_mean[index] + change;
        }
        if let [intercept] = intercept {
            let shift = self.data.columns.iter().zip(&*slopes).map(|(x, slope)| x.mean * slope);
            let at_centre = error * self.target_scale / self.data.weight.sqrt();
            *intercept = self.data.target.mean - shift.sum::<f64>() + at_centre;
        }
    }
}

/// The weighted rows as columns, and what the prior mean leaves of y.
fn centred_rows(
    kept: &KeptRows,
    data: &Description,
    mean: &Vector,
) -> Result<(Matrix, Vector, f64)> {
    let (table, rows, columns) = (kept.x.table()?, kept.y.len(), mean.len());
    let what = || format!("a dense copy of {rows}×{columns} values");
    ensure_room(4.0 * (rows + LANES) as f64 * columns as f64, what)?;
    let (mut transpose, centred) = (linalg::zeros(columns, rows), f64::from(data.intercept));
    let mut targets = Vector::zeros(rows);
    for (row, values) in transpose.as_mut_slice().chunks_exact_mut(columns).enumerate() {
        let root_weight = kept.weights[row].sqrt();
        table.read_row(row, values);
        for (value, column) in values.iter_mut().zip(&data.columns) {
            *value = (*value - centred * column.mean) * root_weight;
        }
        let target = (kept.y[row] - centred * data.target.mean) * root_weight;
        targets[row] = target - dot(values, mean.as_slice());
    }
    Ok((transpose, targets, 0.0))
}
