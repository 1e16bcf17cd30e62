//! The rows of a wide problem, A = diag(√w)(X − 1cᵀ)diag(s), with the products that dual forms use.
//!
//! Sparse rows are never centred: A = B − √w·rᵀ, where B is sparse and r is the scaled centre.

use serde::{Deserialize, Serialize};

use super::sparse_rows::SparseRows;
use super::{Design, Table};
use crate::linalg::{self, transposed};
use crate::stored::Shaped;
use crate::{Matrix, Result, Vector, ensure_room};

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum DualRows {
    /// Aᵀ
    Dense {
        #[serde(with = "crate::stored")]
        transpose: Matrix,
    },
    /// Bᵀ, √w and r
    Sparse {
        transpose: SparseRows,
        #[serde(with = "crate::stored")]
        root_weights: Vector,
        #[serde(with = "crate::stored")]
        remainder: Vector,
    },
}

impl DualRows {
    pub fn new(x: &Table, weights: &[f64], centre: &[f64], scales: &[f64]) -> Result<Self> {
        let (rows, columns) = (x.rows(), x.columns());
        let dense_size = if x.is_sparse() { 0.0 } else { rows as f64 * columns as f64 };
        let what = || format!("a fit of {rows} rows and {columns} columns");
        ensure_room(dense_size, what)?;
        let root_weights = Vector::from_column_slice(weights).map(f64::sqrt);
        if !x.is_sparse() {
            let mut transpose = linalg::zeros(columns, rows);
            x.copy_rows(&Vec::from_iter(0..rows), transpose.as_mut_slice(), |row, values| {
                let root_weight = root_weights[row];
                for ((value, centre), scale) in values.iter_mut().zip(centre).zip(scales) {
                    *value = (*value - centre) * scale * root_weight;
                }
            })?;
            return Ok(Self::Dense { transpose });
        }
        let (origin, mut sparse) =
            (Design::about(x, false, centre).origin, SparseRows::new(columns));
        for row in 0..rows {
            x.each_entry(row, |column, x| {
                sparse.push(column, (x - origin[column]) * scales[column])
            });
            sparse.end_row();
        }
        sparse.scale_rows(root_weights.as_slice());
        let remainder = Vector::from_fn(columns, |j, _| (centre[j] - origin[j]) * scales[j]);
        Ok(Self::Sparse { transpose: sparse.transpose(), root_weights, remainder })
    }

    pub fn has_shape(&self, rows: usize, columns: usize) -> bool {
        match self {
            Self::Dense { transpose } => transpose.shape() == (columns, rows),
            Self::Sparse { transpose, root_weights, remainder } => {
                transpose.has_columns(rows)
                    && [transpose.rows(), remainder.len(), root_weights.len()]
                        == [columns, columns, rows]
            }
        }
    }

    /// A Aᵀ
    pub fn kernel(&self) -> Result<Matrix> {
        let rows = match self {
            Self::Dense { transpose } => transpose.ncols(),
            Self::Sparse { transpose, .. } => transpose.width,
        };
        ensure_room(6.0 * (rows as f64).powi(2), || format!("a wide fit of {rows} rows"))?;
        match self {
            Self::Dense { transpose } => linalg::gram(transposed(transpose)),
            Self::Sparse { transpose, root_weights, remainder } => {
                let mut kernel = linalg::zeros(transpose.width, transpose.width);
                transpose.add_gram(kernel.as_mut_slice());
                let mut overlap = root_weights * (-0.5 * remainder.norm_squared());
                transpose.add_transposed(remainder.as_slice(), overlap.as_mut_slice());
                kernel.syger(-1.0, &overlap, root_weights, 1.0);
                kernel.syger(-1.0, root_weights, &overlap, 1.0);
                linalg::mirror_lower(&mut kernel);
                Ok(kernel)
            }
        }
    }

    /// A · vectors
    pub fn times(&self, vectors: &Matrix) -> Result<Matrix> {
        match self {
            Self::Dense { transpose } => linalg::product(transposed(transpose), vectors),
            Self::Sparse { transpose, root_weights, remainder } => {
                let mut out = root_weights * -remainder.tr_mul(vectors);
                for (vector, mut out) in vectors.column_iter().zip(out.column_iter_mut()) {
                    transpose.add_transposed(vector.as_slice(), out.as_mut_slice());
                }
                Ok(out)
            }
        }
    }

    /// Aᵀ · vectors
    pub fn transposed_times(&self, vectors: &Matrix) -> Result<Matrix> {
        match self {
            Self::Dense { transpose } => linalg::product(transpose, vectors),
            Self::Sparse { transpose, root_weights, remainder } => {
                let mut out = linalg::zeros(remainder.len(), vectors.ncols());
                for (vector, mut out) in vectors.column_iter().zip(out.column_iter_mut()) {
                    transpose.multiply(vector.as_slice(), out.as_mut_slice());
                    out.axpy(-root_weights.dot(&vector), remainder, 1.0);
                }
                Ok(out)
            }
        }
    }

    /// The diagonal of Aᵀ M A, for symmetric M.
    pub fn sandwich_diagonal(&self, middle: &Matrix) -> Result<Vector> {
        match self {
            Self::Dense { transpose } => {
                let mut terms = linalg::product(transpose, middle)?;
                terms.component_mul_assign(transpose);
                Ok(terms.column_sum())
            }
            Self::Sparse { transpose, root_weights, remainder } => {
                let (pulled, mut overlap) = (middle * root_weights, remainder.clone());
                transpose.multiply(pulled.as_slice(), overlap.as_mut_slice());
                let constant = pulled.dot(root_weights);
                Ok(remainder.map_with_location(|column, _, centre| {
                    let (form, _) = transpose.quadratic_form(column, middle);
                    form + centre * (centre * constant - 2.0 * overlap[column])
                }))
            }
        }
    }
}
