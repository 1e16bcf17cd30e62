//! UᵀSU for triangular U, in a quarter of the work of two full products.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};

use super::product::each_slab;
use super::{view, view_mut, zeros};
use crate::{Matrix, Result};

/// UᵀSU, for upper-triangular U and a symmetric S given by its lower triangle.
pub fn congruence(upper: &Matrix, mut symmetric: Matrix) -> Result<Matrix> {
    // With S = T + Tᵀ for lower-triangular T, the product UᵀT is lower-triangular too.
    symmetric.set_diagonal(&(symmetric.diagonal() / 2.0));
    symmetric.fill_upper_triangle(0.0, 1);
    let (size, upper) = (upper.nrows(), view(upper));
    let mut left = zeros(size, size);
    each_slab(view_mut(&mut left), size, |first, slab| {
        let half = view(&symmetric).get(first.., first..first + slab.ncols());
        lower_times(slab.get_mut(first.., ..), upper.transpose().get(first.., first..), half);
    })?;
    each_slab(view_mut(&mut symmetric), size, |first, slab| {
        let end = first + slab.ncols();
        let (square, below) = view(&left).get(.., ..end).split_at_row(end);
        let ((top, bottom), right) = (slab.split_at_row_mut(end), upper.get(..end, first..end));
        lower_times(top, square, right);
        matmul(bottom, Accum::Replace, below, right, 1.0, Par::Seq);
    })?;
    Ok(symmetric.transpose() + symmetric)
}

fn lower_times(out: MatMut<f64>, lower: MatRef<f64>, right: MatRef<f64>) {
    let (full, replace) = (Rectangular, Accum::Replace);
    triangular::matmul(out, full, replace, lower, TriangularLower, right, full, 1.0, Par::Seq);
}
