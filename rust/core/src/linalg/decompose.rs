//! Symmetric eigenvalue and singular value decompositions.

use faer::{MatRef, Side};

use super::{SMALL, view};
use crate::{Error, Matrix, Result, Vector};

/// A matrix of up to this many entries is decomposed before anyone could want to stop it.
const QUICK_ENTRIES: usize = 400_000;

/// Eigenvalues in no particular order, and their vectors as columns.
pub struct Eigen {
    pub values: Vector,
    pub vectors: Matrix,
}

impl Eigen {
    /// Drops the pairs whose eigenvalue is zero to rounding.
    pub fn positive_part(self) -> Self {
        let (kept, _) = positive_and_zero(&self.values);
        Self { values: self.values.select_rows(&kept), vectors: self.vectors.select_columns(&kept) }
    }
}

/// The places of the eigenvalues that are above zero, and of those that are zero to rounding.
pub fn positive_and_zero(values: &Vector) -> (Vec<usize>, Vec<usize>) {
    let rounding = 4.0 * (values.len() + 16) as f64 * f64::EPSILON * values.amax();
    (0..values.len()).partition(|&k| values[k] > rounding)
}

pub fn symmetric_eigen(matrix: &Matrix) -> Result<Eigen> {
    if matrix.is_empty() {
        return Ok(Eigen { values: Vector::zeros(0), vectors: matrix.clone() });
    }
    if matrix.nrows() <= SMALL {
        let eigen = matrix.clone().try_symmetric_eigen(f64::EPSILON, 1000).ok_or_else(diverged)?;
        return Ok(Eigen { values: eigen.eigenvalues, vectors: eigen.eigenvectors });
    }
    interruptibly(matrix, |matrix| {
        let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(|_| diverged())?;
        let values = eigen.S().column_vector().iter().copied().collect::<Vec<_>>().into();
        Ok(Eigen { values, vectors: owned(eigen.U()) })
    })
}

/// The eigen-decomposition of `matrix · matrixᵀ`, without forming it and so losing half the digits.
pub fn left_singular(matrix: &Matrix) -> Result<Eigen> {
    interruptibly(matrix, |matrix| {
        let svd = matrix.thin_svd().map_err(|_| diverged())?;
        let values = svd.S().column_vector().iter().map(|value| value * value).collect::<Vec<_>>();
        Ok(Eigen { values: values.into(), vectors: owned(svd.U()) })
    })
}

fn interruptibly<T: Send + 'static>(
    matrix: &Matrix,
    decompose: fn(MatRef<f64>) -> Result<T>,
) -> Result<T> {
    if matrix.len() <= QUICK_ENTRIES {
        return decompose(view(matrix));
    }
    let (rows, columns) = matrix.shape();
    crate::ensure_room(5.0 * matrix.len() as f64, || {
        format!("decomposing {rows}×{columns} values")
    })?;
    let matrix = matrix.clone();
    crate::parallel::abandonable(move || decompose(view(&matrix)))?
}

/// As [`left_singular`], without the vectors or the eigenvalues that the shape makes zero.
pub fn squared_singular_values(matrix: &Matrix) -> Result<Vec<f64>> {
    if matrix.is_empty() {
        return Ok(Vec::new());
    }
    let values = interruptibly(matrix, |matrix| matrix.singular_values().map_err(|_| diverged()))?;
    Ok(values.iter().map(|value| value * value).collect())
}

fn owned(matrix: MatRef<f64>) -> Matrix {
    Matrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
}

pub(super) fn diverged() -> Error {
    Error::Invalid(
        "a matrix decomposition failed, as happens when the data and the prior differ in size by \
         more than float64 can hold; rescale the columns"
            .into(),
    )
}
