//! A few rows of a model matrix, dense or sparse, and the products that passes are made of.

use super::sparse_rows::SparseRows;
use super::{Design, Table};
use crate::kernels::{self, GRAIN, Moments, Panel, Shape, Upcoming};
use crate::{Matrix, Result, linalg};

pub struct Block {
    /// The index in X of the first row.
    pub start: usize,
    pub(super) rows: Rows,
    pub(super) upcoming: Upcoming,
}

pub(super) enum Rows {
    Dense(Panel),
    Sparse(SparseRows),
}

impl Block {
    pub fn new(design: &Design) -> Self {
        let rows = match design.x.is_sparse() {
            true => Rows::Sparse(SparseRows::new(design.width())),
            false => Rows::Dense(Panel::default()),
        };
        Self { start: 0, rows, upcoming: Upcoming::default() }
    }

    pub fn rows(&self) -> usize {
        match &self.rows {
            Rows::Dense(panel) => panel.rows(),
            Rows::Sparse(rows) => rows.rows(),
        }
    }

    /// The first row, the number of rows, and that number with padding.
    pub fn extent(&self) -> (usize, usize, usize) {
        (self.start, self.rows(), self.rows().next_multiple_of(GRAIN))
    }

    pub fn clear_padding(&mut self) {
        if let Rows::Dense(panel) = &mut self.rows {
            panel.clear_padding();
        }
    }

    /// Holds back the fetching of the next block, to leave it to a later and longer product.
    pub fn take_upcoming(&mut self) -> Upcoming {
        std::mem::take(&mut self.upcoming)
    }

    pub fn restore_upcoming(&mut self, upcoming: Upcoming) {
        self.upcoming = upcoming;
    }

    /// `out = self · coefficients`, with zeros in the padding. The coefficients are column-major.
    pub fn multiply(&self, coefficients: &[f64], out: &mut Panel) {
        match &self.rows {
            Rows::Dense(panel) => kernels::combine(panel, coefficients, out, &self.upcoming),
            Rows::Sparse(rows) => {
                out.reshape(rows.rows(), coefficients.len() / rows.width);
                out.clear_padding();
                for (index, vector) in coefficients.chunks_exact(rows.width).enumerate() {
                    rows.multiply(vector, out.values_mut(index));
                }
            }
        }
    }

    /// `out += selfᵀ · vectors`
    pub fn add_transposed(&self, vectors: &Panel, out: &mut [f64]) {
        match &self.rows {
            Rows::Dense(panel) => kernels::add_cross(panel, vectors, out, &Upcoming::default()),
            Rows::Sparse(rows) => {
                for (index, out) in out.chunks_exact_mut(rows.width).enumerate() {
                    rows.add_transposed(vectors.values(index), out);
                }
            }
        }
    }

    /// Multiplies each row by the square root of its weight; `weights` is overwritten.
    pub fn apply_weights(&mut self, weights: &mut [f64]) {
        kernels::dispatch!(|_simd| weights.iter_mut().for_each(|weight| *weight = weight.sqrt()));
        match &mut self.rows {
            Rows::Dense(panel) => {
                let stride = panel.stride();
                kernels::scale_each(panel.storage_mut(), stride, weights);
            }
            Rows::Sparse(rows) => rows.scale_rows(weights),
        }
    }

    /// Becomes a copy of a block of the same design, with [`Self::apply_weights`] done to it.
    pub fn copy_weighted(&mut self, source: &Self, weights: &mut [f64]) {
        match (&mut self.rows, &source.rows) {
            (Rows::Dense(panel), Rows::Dense(source)) => {
                panel.reshape(source.rows(), source.columns());
                panel.storage_mut().copy_from_slice(source.storage());
            }
            (Rows::Sparse(rows), Rows::Sparse(source)) => rows.clone_from(source),
            _ => unreachable!("the blocks of one design are of one kind"),
        }
        self.apply_weights(weights);
    }

    /// Adds `selfᵀ self` to the lower triangle of `out`.
    pub fn add_gram(&self, out: &mut Matrix) {
        match &self.rows {
            Rows::Dense(panel) => kernels::add_gram(panel, out.as_mut_slice(), &self.upcoming),
            Rows::Sparse(rows) => rows.add_gram(out.as_mut_slice()),
        }
    }

    pub fn add_moments(&self, weights: Option<&[f64]>, out: &mut [Moments]) {
        match &self.rows {
            Rows::Dense(panel) => kernels::add_moments(panel, weights, out, &self.upcoming),
            Rows::Sparse(rows) => {
                for row in 0..rows.rows() {
                    let weight = weights.map_or(1.0, |weights| weights[row]);
                    for (column, value) in rows.entries(row) {
                        let (sum, seen) = (weight * value, if weight > 0.0 { value } else { 0.0 });
                        let squares = sum * value;
                        out[column].merge(Moments { sum, squares, least: seen, greatest: seen });
                    }
                }
            }
        }
    }

    /// Sets the one column of `out` to Σ cⱼxⱼ² for each row x.
    pub fn weighted_squares(&self, factors: &[f64], out: &mut Panel) {
        out.reshape(self.rows(), 1);
        let sums = out.column_mut(0);
        sums.fill(0.0);
        match &self.rows {
            Rows::Dense(panel) => {
                let mut fetcher = self.upcoming.over(factors.len());
                kernels::dispatch!(|_simd| for (column, factor) in factors.iter().enumerate() {
                    fetcher.step();
                    for (sum, value) in sums.iter_mut().zip(panel.column(column)) {
                        *sum += factor * value * value;
                    }
                })
            }
            Rows::Sparse(rows) => {
                for (row, sum) in sums[..rows.rows()].iter_mut().enumerate() {
                    *sum = rows.entries(row).map(|(column, x)| factors[column] * x * x).sum();
                }
            }
        }
    }

    /// Sets the one column of `out` to ‖Uᵀx‖² for each row x.
    pub fn squared_norms(&self, root: &Root, out: &mut Panel) {
        let rows = match &self.rows {
            Rows::Dense(panel) => {
                let coefficients = root.matrix.as_slice();
                return kernels::squared_norms(
                    panel,
                    coefficients,
                    root.shape,
                    out,
                    &self.upcoming,
                );
            }
            Rows::Sparse(rows) => rows,
        };
        out.reshape(rows.rows(), 1);
        out.clear_padding();
        for (row, out) in out.values_mut(0).iter_mut().enumerate() {
            let quick = root.square.as_ref().map(|square| rows.quadratic_form(row, square));
            *out = match quick {
                Some((form, diagonal)) if form >= 1e-6 * diagonal => form,
                _ => {
                    let along = |column: nalgebra::DVectorView<f64>| {
                        rows.entries(row).map(|(index, value)| value * column[index]).sum::<f64>()
                    };
                    root.matrix.column_iter().map(|column| along(column).powi(2)).sum()
                }
            };
        }
    }
}

/// A square root U of a covariance, readied for [`Block::squared_norms`].
pub struct Root<'a> {
    matrix: &'a Matrix,
    shape: Shape,
    /// UUᵀ, with which a sparse row costs the square of its entries, however wide it is.
    square: Option<Matrix>,
}

impl<'a> Root<'a> {
    pub fn new(matrix: &'a Matrix, x: &Table) -> Result<Self> {
        let pays = x.is_sparse() && 50 * x.rows() * x.entries_per_row() > matrix.nrows().pow(2);
        let square = pays.then(|| linalg::gram(matrix)).transpose()?;
        // Only dense blocks use the shape, and finding it costs more than a sparse row does.
        let shape = if x.is_sparse() { Shape::Full } else { Shape::of(matrix) };
        Ok(Self { matrix, shape, square })
    }
}
