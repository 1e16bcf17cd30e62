//! Matrix products, threaded over fixed slabs of the result.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, Par};

use super::{Operand, zeros};
use crate::{Matrix, Result, parallel};

/// Multiply-adds that are worth a thread's while, and the fewest columns that keep it efficient.
const SLAB_WORK: usize = 1 << 23;
const SLAB_COLUMNS: usize = 128;

pub fn product<'a>(left: impl Into<Operand<'a>>, right: impl Into<Operand<'a>>) -> Result<Matrix> {
    let (left, right) = (left.into().0, right.into().0);
    by_slabs(left.nrows(), right.ncols(), left.ncols(), |first, slab| {
        let right = right.subcols(first, slab.ncols());
        matmul(slab, Accum::Replace, left, right, 1.0, Par::Seq);
    })
}

/// `factor · factorᵀ`, exactly symmetric.
pub fn gram<'a>(factor: impl Into<Operand<'a>>) -> Result<Matrix> {
    let factor = factor.into().0;
    let mut out = by_slabs(factor.nrows(), factor.nrows(), factor.ncols(), |first, slab| {
        let (own, below) = factor.get(first.., ..).split_at_row(slab.ncols());
        let (square, rest) = slab.get_mut(first.., ..).split_at_row_mut(own.nrows());
        let (right, replace) = (own.transpose(), Accum::Replace);
        triangular::matmul(
            square,
            TriangularLower,
            replace,
            own,
            Rectangular,
            right,
            Rectangular,
            1.0,
            Par::Seq,
        );
        matmul(rest, replace, below, right, 1.0, Par::Seq);
    })?;
    out.fill_upper_triangle_with_lower_triangle();
    Ok(out)
}

/// Calls `fill` with each slab of columns of the result, and the index of the slab's first.
fn by_slabs(
    rows: usize,
    columns: usize,
    depth: usize,
    fill: impl Fn(usize, MatMut<f64>) + Sync,
) -> Result<Matrix> {
    let mut out = zeros(rows, columns);
    if let Some(affordable) = SLAB_WORK.checked_div(rows * depth) {
        let width = SLAB_COLUMNS.max(affordable);
        parallel::map(out.as_mut_slice().chunks_mut(width * rows).enumerate(), |(index, slab)| {
            let columns = slab.len() / rows;
            fill(index * width, MatMut::from_column_major_slice_mut(slab, rows, columns));
            Ok(())
        })?;
    }
    Ok(out)
}
