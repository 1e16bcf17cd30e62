//! The summary as a few dense pseudo-rows A and targets t, in standard units.
//!
//! With β = m₀ + u·(scale of y)/(scale of the column), ‖y − Xβ‖² ∝ ‖t − Au‖² + residual.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use super::Description;
use super::primal::Primal;
use super::summary::{KeptRows, Store, Summary};
use crate::kernels::{add_scaled, dot};
use crate::{Matrix, Result, Vector, ensure_room, linalg};

/// Rows of zeros fill the last SIMD register of every column.
const LANES: usize = 8;
/// A sampler cannot tell a smaller noise, relative to the scale of y, from its own rounding.
const LEAST_NOISE: f64 = 1e-12;
/// A fit that leaves less noise than this is exact, up to the rounding of a factor.
const EXACT_FIT: f64 = 1e-9;
/// An exact fit is put down to repeated rows if they are at most so many for each spare column.
const REPEATS_PER_SPARE_COLUMN: usize = 4;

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
    /// What every weight has been multiplied by; see [`Self::about_zero`].
    pub discount: f64,
    prior_mean: Vector,
    /// Below so many rows, each column is zero.
    heights: Vec<usize>,
}

impl Reduced {
    /// For a prior about zero, on standardised columns or on the columns as they are, and in units
    /// of a noise that has the prior 1/σ.
    ///
    /// Where the columns can fit any y, a repeated row would prove that there is no noise, and leave
    /// the posterior improper. So there the weights are scaled to sum to the distinct rows.
    pub fn about_zero(summary: &Summary, intercept: bool, standardize: bool) -> Result<Self> {
        summary.ensure_some_rows()?;
        let data = summary.describe(intercept)?;
        data.ensure_noise_is_learnable("use BayesianRidge with known precisions")?;
        let scales = if standardize { data.scales() } else { Vector::repeat(summary.columns, 1.0) };
        let mut problem = Self::new(summary, data, scales, Vector::zeros(summary.columns))?;
        let interpolated = match &summary.store {
            Store::Rows(kept) => distinct_rows(kept)?,
            Store::Factor(_) => problem.interpolated_rows(),
        };
        if let Some(rows) = interpolated.filter(|&rows| rows > 1) {
            problem.scale_weights((rows as f64 / problem.data.weight).min(1.0));
        }
        Ok(problem)
    }

    /// How many distinct rows a factor stands for, if its fit is exact only because they are few.
    fn interpolated_rows(&self) -> Option<usize> {
        let rank = self.rows.row_iter().filter(|row| row.iter().any(|&value| value != 0.0)).count();
        let spare = self.squares.iter().filter(|&&own| own > 0.0).count().saturating_sub(rank);
        let distinct = rank + usize::from(self.data.intercept);
        let rounding = 16.0 * self.data.least_residual() / self.target_scale.powi(2);
        let is_exact = self.residual <= rounding.max(self.data.weight * EXACT_FIT.powi(2));
        (is_exact && self.data.rows <= distinct + REPEATS_PER_SPARE_COLUMN * spare)
            .then_some(distinct)
    }

    fn scale_weights(&mut self, factor: f64) {
        self.rows *= factor.sqrt();
        self.targets *= factor.sqrt();
        let squares = self.gram.iter_mut().flatten().chain(&mut self.squares);
        let others = [&mut self.residual, &mut self.data.weight, &mut self.discount];
        squares.chain(&mut self.overlaps).chain(others).for_each(|value| *value *= factor);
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
            discount: 1.0,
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

/// How many rows differ, unless two share their x and not their y, and so show the noise.
fn distinct_rows(kept: &KeptRows) -> Result<Option<usize>> {
    let table = kept.x.table()?;
    let (mut seen, mut values) = (HashMap::new(), vec![0.0; table.columns()]);
    for (row, &target) in kept.y.iter().enumerate() {
        let mut hasher = DefaultHasher::new();
        table.read_row(row, &mut values);
        hasher.write(bytemuck::cast_slice(&values));
        if *seen.entry(hasher.finish()).or_insert(target) != target {
            return Ok(None);
        }
    }
    Ok(Some(seen.len()))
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
