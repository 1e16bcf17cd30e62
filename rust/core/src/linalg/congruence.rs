//! UᵀSU for triangular U, in a quarter of the work of two full products.

use faer::linalg::matmul::triangular::BlockStructure::{
    Rectangular, TriangularLower, TriangularUpper,
};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, Par};

use super::{view, view_mut, zeros};
use crate::Matrix;

/// UᵀSU, for upper-triangular U and a symmetric S given by its lower triangle.
pub fn congruence(upper: &Matrix, mut symmetric: Matrix) -> Matrix {
    // With S = T + Tᵀ for lower-triangular T, the product UᵀT is lower-triangular too.
    symmetric.set_diagonal(&(symmetric.diagonal() / 2.0));
    let (mut left, upper) = (zeros(upper.nrows(), upper.ncols()), view(upper));
    let (lower, replace) = (TriangularLower, Accum::Replace);
    let (out, half) = (view_mut(&mut left), view(&symmetric));
    matmul(out, lower, replace, upper.transpose(), lower, half, lower, 1.0, Par::Seq);
    let out = view_mut(&mut symmetric);
    matmul(out, Rectangular, replace, view(&left), lower, upper, TriangularUpper, 1.0, Par::Seq);
    symmetric.transpose() + symmetric
}
