//! Matrix products, threaded over fixed slabs of the result.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};

use super::{Operand, view_mut, zeros};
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

/// `factor · factorᵀ`, exactly symmetric. A triangular factor costs a third as much.
pub fn gram<'a>(factor: impl Into<Operand<'a>>) -> Result<Matrix> {
    let factor = factor.into().0;
    let mut out = by_slabs(factor.nrows(), factor.nrows(), factor.ncols(), |first, slab| {
        let is_used =
            |&column: &usize| (first..first + slab.ncols()).any(|row| factor[(row, column)] != 0.0);
        let start = (0..factor.ncols()).find(is_used).unwrap_or(factor.ncols());
        let end = (start..factor.ncols()).rfind(is_used).map_or(start, |last| last + 1);
        lower_product(slab, first, factor.get(.., start..end), (Accum::Replace, 1.0));
    })?;
    out.fill_upper_triangle_with_lower_triangle();
    Ok(out)
}

/// The part on and below the diagonal of some columns of `factor · factorᵀ`, from `first` on.
pub(super) fn lower_product(
    slab: MatMut<f64>,
    first: usize,
    factor: MatRef<f64>,
    (mode, times): (Accum, f64),
) {
    let (own, below) = factor.get(first.., ..).split_at_row(slab.ncols());
    let (square, rest) = slab.get_mut(first.., ..).split_at_row_mut(own.nrows());
    let (right, full) = (own.transpose(), Rectangular);
    triangular::matmul(square, TriangularLower, mode, own, full, right, full, times, Par::Seq);
    matmul(rest, mode, below, right, times, Par::Seq);
}

/// Calls `fill` with each slab of columns of the result, and the index of the slab's first.
fn by_slabs(
    rows: usize,
    columns: usize,
    depth: usize,
    fill: impl Fn(usize, MatMut<f64>) + Sync,
) -> Result<Matrix> {
    crate::ensure_room(rows as f64 * columns as f64, || format!("a {rows}×{columns} matrix"))?;
    let mut out = zeros(rows, columns);
    each_slab(view_mut(&mut out), depth, fill)?;
    Ok(out)
}

/// Hands `visit` each slab of columns, and the index of its first, if an entry costs `depth`.
pub(super) fn each_slab(
    mut matrix: MatMut<f64>,
    depth: usize,
    visit: impl Fn(usize, MatMut<f64>) + Sync,
) -> Result<()> {
    let Some(affordable) = SLAB_WORK.checked_div(matrix.nrows() * depth) else { return Ok(()) };
    let (width, mut slabs) = (SLAB_COLUMNS.max(affordable), Vec::new());
    while matrix.ncols() > 0 {
        let taken = width.min(matrix.ncols());
        let (slab, rest) = matrix.split_at_col_mut(taken);
        slabs.push((slabs.len() * width, slab));
        matrix = rest;
    }
    let run = |(first, slab)| {
        visit(first, slab);
        Ok(())
    };
    parallel::reduce(slabs, run, drop)
}
