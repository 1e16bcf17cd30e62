//! Dense linear algebra: the only place that names a back end.
//!
//! nalgebra serves small matrices, and faer those on which blocked algorithms win. faer runs on one
//! thread; large jobs are cut into fixed slabs here, so results never depend on thread counts.

mod absorb;
mod cholesky;
mod components;
mod conditioning;
mod congruence;
mod decompose;
mod dependence;
mod product;
#[cfg(test)]
mod tests;
mod triangular;
mod tridiagonal;

pub use absorb::{absorb_columns, with_columns};
pub use cholesky::{
    cholesky, cholesky_of_semidefinite, nearest_cholesky, sound_cholesky, upper_root,
};
pub use components::eigenvalues_and_components;
pub use conditioning::{MAGNIFICATION_LIMIT, accurate_cholesky, magnifications};
pub use congruence::congruence;
pub use decompose::{
    Eigen, left_singular, positive_and_zero, squared_singular_values, symmetric_eigen,
};
pub use dependence::{Dependence, remove_dependence};
pub use product::{gram, mirror_lower, product};
pub use triangular::{
    inverse_from_factor, inverse_root, invert_lower, log_determinant, solve_factored, solve_lower,
    solve_lower_each, solve_lower_transposed, solve_lower_transposed_each,
};
pub use tridiagonal::tridiagonal;

use faer::{MatMut, MatRef};

use crate::Matrix;

/// Up to this order nalgebra's unblocked factorisations are the faster.
const SMALL: usize = 16;
/// Up to this order a second thread gains a factorisation nothing.
const ONE_THREAD: usize = 400;

/// A matrix, or its transpose, as an operand.
#[derive(Clone, Copy)]
pub struct Operand<'a>(MatRef<'a, f64>);

impl<'a> From<&'a Matrix> for Operand<'a> {
    fn from(matrix: &'a Matrix) -> Self {
        Self(view(matrix))
    }
}

pub fn transposed(matrix: &Matrix) -> Operand<'_> {
    Operand(view(matrix).transpose())
}

fn view(matrix: &Matrix) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

fn view_mut(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

fn as_columns(vectors: &mut [f64], size: usize) -> MatMut<'_, f64> {
    let count = vectors.len() / size.max(1);
    MatMut::from_column_major_slice_mut(vectors, size, count)
}

/// A matrix of zeros whose pages the system supplies only when they are written to.
pub fn zeros(rows: usize, columns: usize) -> Matrix {
    Matrix::from_vec(rows, columns, vec![0.0; rows * columns])
}

#[inline]
pub fn column_of(matrix: &Matrix, index: usize) -> &[f64] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

/// Multiplies row i by `factors[i]`.
pub fn scale_rows(matrix: &mut Matrix, factors: &[f64]) {
    let rows = matrix.nrows().max(1);
    crate::kernels::scale_each(matrix.as_mut_slice(), rows, factors);
}

/// Multiplies column j by `factors[j]`.
pub fn scale_columns(matrix: &mut Matrix, factors: &[f64]) {
    matrix.column_iter_mut().zip(factors).for_each(|(mut column, &factor)| column *= factor);
}

/// The squared length of each row.
pub fn row_squares(matrix: &Matrix) -> crate::Vector {
    let mut squares = vec![0.0; matrix.nrows()];
    crate::kernels::add_squares(&mut squares, matrix.as_slice());
    squares.into()
}

/// Adds the lower triangle of `other`, touching none of the memory above it.
pub fn add_lower(total: &mut Matrix, other: Matrix) {
    let size = total.nrows().max(1);
    let columns =
        total.as_mut_slice().chunks_exact_mut(size).zip(other.as_slice().chunks_exact(size));
    for (index, (total, other)) in columns.enumerate() {
        crate::kernels::add_scaled(&mut total[index..], 1.0, &other[index..]);
    }
}

/// A copy of the square block that spans `range` both ways.
pub fn block(matrix: &Matrix, range: std::ops::Range<usize>) -> Matrix {
    let mut values = Vec::with_capacity(range.len() * range.len());
    for column in range.clone() {
        values.extend_from_slice(&matrix.as_slice()[column * matrix.nrows()..][range.clone()]);
    }
    Matrix::from_vec(range.len(), range.len(), values)
}
