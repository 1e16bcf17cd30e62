//! Matrix products, threaded over fixed slabs of the result.

use std::ops::Range;

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};

use super::{Operand, view_mut, zeros};
use crate::{Matrix, Result, parallel};

/// Multiply-adds that are worth a thread's while, and the fewest columns that keep it efficient.
const SLAB_WORK: usize = 1 << 23;
const SLAB_COLUMNS: usize = 128;
/// A product this narrow is not worth trimming.
const NARROWEST: usize = 64;

pub fn product<'a>(left: impl Into<Operand<'a>>, right: impl Into<Operand<'a>>) -> Result<Matrix> {
    let (left, right) = (left.into().0, right.into().0);
    let mut out = room_for(left.nrows(), right.ncols())?;
    each_slab(view_mut(&mut out), left.ncols(), |first, slab| {
        let right = right.subcols(first, slab.ncols());
        matmul(slab, Accum::Replace, left, right, 1.0, Par::Seq);
    })?;
    Ok(out)
}

/// `factor · factorᵀ`, exactly symmetric. A triangular factor costs a third as much.
pub fn gram<'a>(factor: impl Into<Operand<'a>>) -> Result<Matrix> {
    let factor = factor.into().0;
    let mut out = room_for(factor.nrows(), factor.nrows())?;
    lower_gram(&mut out, factor, Accum::Replace)?;
    mirror_lower(&mut out);
    Ok(out)
}

/// Copies the lower triangle to the upper, in tiles that stay in cache.
pub fn mirror_lower(matrix: &mut Matrix) {
    const TILE: usize = 32;
    let size = matrix.nrows();
    for first in (0..size).step_by(TILE) {
        for column in first + 1..size {
            let (earlier, own) = matrix.as_mut_slice().split_at_mut(column * size);
            let sources = earlier[first * size + column..].iter().step_by(size);
            own[first..column.min(first + TILE)].iter_mut().zip(sources).for_each(|(a, b)| *a = *b);
        }
    }
}

/// Puts `factor · factorᵀ` in the lower triangle of `out`, passing over the factor's margins of
/// zeros. To be replaced, `out` must start as zeros.
pub(super) fn lower_gram(out: &mut Matrix, factor: MatRef<f64>, mode: Accum) -> Result<()> {
    each_slab(view_mut(out), factor.ncols(), |first, slab| trimmed(slab, first, factor, mode))
}

/// As [`lower_product`]. Where the slab's rows of the factor form a triangle, each half of them has
/// a wider margin than the whole.
fn trimmed(slab: MatMut<f64>, first: usize, factor: MatRef<f64>, mode: Accum) {
    let (count, half) = (slab.ncols(), (slab.ncols() / 2).next_multiple_of(8));
    let factor = factor.get(.., used_columns(factor.subrows(first, count)));
    let has_margin =
        |first, count| used_columns(factor.subrows(first, count)).len() < factor.ncols();
    if count > NARROWEST && (has_margin(first, half) || has_margin(first + half, count - half)) {
        let (left, right) = slab.split_at_col_mut(half);
        trimmed(left, first, factor, mode);
        return trimmed(right, first + half, factor, mode);
    }
    let depth = used_columns(factor.transpose()).end.max(first + count);
    lower_product(slab.get_mut(..depth, ..), first, factor.get(..depth, ..), (mode, 1.0));
}

/// A range of columns outside which all are zero. Only its margins are read.
fn used_columns(matrix: MatRef<f64>) -> Range<usize> {
    const STEP: usize = 16;
    let is_zero = |first: usize| matrix.subcols(first, STEP).norm_l1() == 0.0;
    let mut used = 0..matrix.ncols();
    while used.len() > NARROWEST && is_zero(used.end - STEP) {
        used.end -= STEP;
    }
    while used.len() > NARROWEST && is_zero(used.start) {
        used.start += STEP;
    }
    used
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

pub(super) fn room_for(rows: usize, columns: usize) -> Result<Matrix> {
    crate::ensure_room(rows as f64 * columns as f64, || format!("a {rows}×{columns} matrix"))?;
    Ok(zeros(rows, columns))
}

/// Hands `visit` each slab of columns, and the index of its first, if an entry costs `depth`.
pub(super) fn each_slab(
    mut matrix: MatMut<f64>,
    depth: usize,
    visit: impl Fn(usize, MatMut<f64>) + Sync,
) -> Result<()> {
    let Some(affordable) = SLAB_WORK.checked_div(matrix.nrows() * depth) else { return Ok(()) };
    let (width, mut slabs) = (SLAB_COLUMNS.max(affordable), Vec::new());
    if matrix.ncols() <= width {
        visit(0, matrix);
        return Ok(());
    }
    parallel::check_interrupt()?;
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
