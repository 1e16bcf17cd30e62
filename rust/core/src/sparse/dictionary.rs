//! The columns Φ that a model chooses from. Only products with a few vectors are ever taken, so
//! ΦᵀΦ is never formed.

use crate::data::DualRows;
use crate::linalg::{self, column_of, transposed};
use crate::{Matrix, Result};

pub trait Dictionary {
    fn select(&self, columns: &[usize]) -> Matrix;

    /// Φᵀ · vectors
    fn overlaps(&self, vectors: &Matrix) -> Result<Matrix>;
}

impl Dictionary for Matrix {
    fn select(&self, columns: &[usize]) -> Matrix {
        let mut values = Vec::with_capacity(self.nrows() * columns.len());
        columns.iter().for_each(|&index| values.extend_from_slice(column_of(self, index)));
        Self::from_vec(self.nrows(), columns.len(), values)
    }

    fn overlaps(&self, vectors: &Matrix) -> Result<Matrix> {
        // This way round, threads share the columns of Φ, and it is read in place.
        Ok(linalg::product(&vectors.transpose(), self)?.transpose())
    }
}

impl Dictionary for DualRows {
    fn select(&self, columns: &[usize]) -> Matrix {
        match self {
            Self::Dense { transpose } => transpose.select_rows(columns).transpose(),
            Self::Sparse { transpose, root_weights, remainder } => {
                let mut out = root_weights * -remainder.select_rows(columns).transpose();
                for (slot, &column) in columns.iter().enumerate() {
                    transpose.entries(column).for_each(|(row, value)| out[(row, slot)] += value);
                }
                out
            }
        }
    }

    fn overlaps(&self, vectors: &Matrix) -> Result<Matrix> {
        self.transposed_times(vectors)
    }
}

/// The columns of `matrix`, and then those in `more`.
pub fn extended(matrix: Matrix, more: &[f64]) -> Matrix {
    let (rows, mut values) = (matrix.nrows(), Vec::from(matrix.data));
    values.extend_from_slice(more);
    Matrix::from_vec(rows, values.len() / rows, values)
}

/// The lower factor of ΦᵀΦ + diag(ρ).
pub fn penalised_factor(basis: &Matrix, ratios: &[f64]) -> Result<Matrix> {
    let mut precision = linalg::gram(transposed(basis))?;
    ratios.iter().enumerate().for_each(|(index, ratio)| precision[(index, index)] += ratio);
    linalg::nearest_cholesky(&precision)
}
