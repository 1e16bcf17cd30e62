//! Linear combinations of a panel's columns: X·C, and the squared length of each row of X·C.

use super::{Lanes, Pack, Panel, Upcoming, dispatch, packs};

/// Registers of rows in a tile.
const DEPTH: usize = 4;

/// Which entries of a coefficient matrix can be other than zero.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Full,
    Upper,
}

impl Shape {
    pub fn of(matrix: &crate::Matrix) -> Self {
        let columns = matrix.as_slice().chunks_exact(matrix.nrows().max(1));
        let is_upper = dispatch!(|_simd| columns.enumerate().all(|(index, column)| {
            let below = column.get(index + 1..).unwrap_or_default();
            below.iter().fold(true, |all, &value| all & (value == 0.0))
        }));
        if is_upper { Self::Upper } else { Self::Full }
    }
}

/// Sets `out` to `panel · coefficients`; the coefficients are column-major.
pub fn combine(panel: &Panel, coefficients: &[f64], out: &mut Panel, upcoming: &Upcoming) {
    out.reshape(panel.rows(), coefficients.len() / panel.columns());
    dispatch!(|simd| sweep::<_, false>(simd, panel, coefficients, Shape::Full, out, upcoming))
}

/// Sets the one column of `out` to the squared length of each row of `panel · coefficients`.
pub fn squared_norms(
    panel: &Panel,
    coefficients: &[f64],
    shape: Shape,
    out: &mut Panel,
    upcoming: &Upcoming,
) {
    out.reshape(panel.rows(), 1);
    out.column_mut(0).fill(0.0);
    dispatch!(|simd| sweep::<_, true>(simd, panel, coefficients, shape, out, upcoming))
}

#[inline(always)]
fn sweep<S: Lanes, const SQUARE: bool>(
    simd: S,
    panel: &Panel,
    coefficients: &[f64],
    shape: Shape,
    out: &mut Panel,
    upcoming: &Upcoming,
) {
    let (width, count) = (panel.columns(), coefficients.len() / panel.columns());
    let (widest, tile_rows) = (if S::ROOMY { 4 } else { 2 }, DEPTH * S::F64_LANES);
    let mut fetcher = upcoming.over(count.div_ceil(widest) * panel.padded_rows() / tile_rows);
    for row in (0..panel.padded_rows()).step_by(tile_rows) {
        let mut first = 0;
        while first < count {
            fetcher.step();
            let taken = 1 << widest.min(count - first).ilog2();
            let used = if shape == Shape::Upper { width.min(first + taken) } else { width };
            let coefficients = &coefficients[first * width..];
            match taken {
                1 => tile::<S, 1, SQUARE>(simd, panel, row, used, coefficients, first, out),
                2 => tile::<S, 2, SQUARE>(simd, panel, row, used, coefficients, first, out),
                _ => tile::<S, 4, SQUARE>(simd, panel, row, used, coefficients, first, out),
            }
            first += taken;
        }
    }
}

/// `COUNT` combinations of the first `used` columns, over one tile of rows.
#[inline(always)]
fn tile<S: Lanes, const COUNT: usize, const SQUARE: bool>(
    simd: S,
    panel: &Panel,
    row: usize,
    used: usize,
    coefficients: &[f64],
    first: usize,
    out: &mut Panel,
) {
    let mut vectors = [&[][..]; COUNT];
    for index in 0..COUNT {
        vectors[index] = &coefficients[index * panel.columns()..][..used];
    }
    let (storage, stride, tile_rows) = (panel.storage(), panel.stride(), DEPTH * S::F64_LANES);
    assert!(used <= panel.columns() && row + tile_rows <= stride);
    let mut sums = [[Pack::splat(simd, 0.0); DEPTH]; COUNT];
    for column in 0..used {
        let start = column * stride + row;
        // SAFETY: the storage holds `stride` numbers for each column, and the assertion above
        // keeps both the column and the rows inside it.
        let values = packs(simd, unsafe { storage.get_unchecked(start..start + tile_rows) });
        for index in 0..COUNT {
            let factor = Pack::splat(simd, vectors[index][column]);
            for part in 0..DEPTH {
                sums[index][part] = factor.with(values[part]).mul_add(factor, sums[index][part]);
            }
        }
    }
    for index in 0..COUNT {
        let out = &mut out.column_mut(if SQUARE { 0 } else { first + index })[row..row + tile_rows];
        for part in 0..DEPTH {
            let (sum, out) = (sums[index][part], &mut out[part * S::F64_LANES..]);
            if SQUARE { sum.mul_add(sum, Pack::load(simd, out)) } else { sum }.store(out);
        }
    }
}
