//! Reading row-major input: convert, subtract the origin and transpose, in registers.

use super::{Lanes, Pack, Panel, Upcoming, dispatch};

/// An element type that has a vectorised path from row-major input.
pub trait Float: Copy + Into<f64> {
    /// Reads one register from the start of `values`.
    #[inline(always)]
    fn widen<S: Lanes>(simd: S, values: &[Self]) -> Pack<S> {
        let (values, mut wide) = (&values[..S::F64_LANES], [0.0; 8]);
        for lane in 0..S::F64_LANES {
            wide[lane] = values[lane].into();
        }
        Pack::load(simd, &wide)
    }
}

impl Float for f32 {}

impl Float for f64 {
    #[inline(always)]
    fn widen<S: Lanes>(simd: S, values: &[f64]) -> Pack<S> {
        Pack::load(simd, values)
    }
}

/// Writes rows of the row-major `values`, less `origin`, to the columns of `panel` from `first` on.
/// `row_of` gives the row that goes in each of the panel's rows. The padding is left arbitrary.
pub fn transpose_rows<T: Float>(
    values: &[T],
    row_of: impl Fn(usize) -> usize,
    origin: &[f64],
    panel: &mut Panel,
    first: usize,
) {
    dispatch!(|simd| transpose(simd, values, row_of, origin, panel, first))
}

#[inline(always)]
fn transpose<S: Lanes, T: Float>(
    simd: S,
    values: &[T],
    row_of: impl Fn(usize) -> usize,
    origin: &[f64],
    panel: &mut Panel,
    first: usize,
) {
    let (lanes, width, count, stride) = (S::F64_LANES, origin.len(), panel.rows(), panel.stride());
    let out = &mut panel.storage_mut()[first * stride..][..width * stride];
    for row in (0..count).step_by(lanes) {
        each_column::<S, T, 1>(
            simd,
            values,
            |offset| row_of((row + offset).min(count - 1)),
            origin,
            #[inline(always)]
            |_, column, entries| {
                let start = column * stride + row;
                // SAFETY: the column is under `width`, and its padding completes the last register.
                entries.store(unsafe { out.get_unchecked_mut(start..start + lanes) });
            },
        );
    }
}

/// Sets the one column of `out` to `constant` plus (row − `origin`)·`slopes`, for as many rows as
/// it has from `start` on. To the last bit, that is what transposing and then combining gives.
pub fn multiply_rows<T: Float>(
    values: &[T],
    start: usize,
    origin: &[f64],
    (constant, slopes): (f64, &[f64]),
    out: &mut Panel,
    upcoming: &Upcoming,
) {
    dispatch!(|simd| multiply(simd, values, start, origin, (constant, slopes), out, upcoming))
}

#[inline(always)]
fn multiply<S: Lanes, T: Float>(
    simd: S,
    values: &[T],
    start: usize,
    origin: &[f64],
    (constant, slopes): (f64, &[f64]),
    out: &mut Panel,
    upcoming: &Upcoming,
) {
    /// Sums that are kept going at once, since each waits on its last term.
    const SUMS: usize = 2;
    let (count, together) = (out.rows(), SUMS * S::F64_LANES);
    let mut fetcher = upcoming.over(count.div_ceil(together) * origin.len().div_ceil(S::F64_LANES));
    let slopes = &slopes[..origin.len()];
    for row in (0..count).step_by(together) {
        let mut sums = [Pack::splat(simd, constant); SUMS];
        each_column::<S, T, SUMS>(
            simd,
            values,
            |offset| start + (row + offset).min(count - 1),
            origin,
            #[inline(always)]
            |part, column, entries| {
                if part == 0 && column % S::F64_LANES == 0 {
                    fetcher.step();
                }
                sums[part] = entries.mul_add(entries.constant(slopes[column]), sums[part]);
            },
        );
        for part in 0..SUMS {
            sums[part].store(&mut out.column_mut(0)[row + part * S::F64_LANES..]);
        }
    }
}

/// For each of `PARTS` registers of rows, hands `visit` each column in order, less its origin.
#[inline(always)]
fn each_column<S: Lanes, T: Float, const PARTS: usize>(
    simd: S,
    values: &[T],
    row_of: impl Fn(usize) -> usize,
    origin: &[f64],
    mut visit: impl FnMut(usize, usize, Pack<S>),
) {
    let (lanes, width) = (S::F64_LANES, origin.len());
    let (mut starts, mut furthest) = ([[0; 8]; PARTS], 0);
    for part in 0..PARTS {
        for offset in 0..lanes {
            starts[part][offset] = row_of(part * lanes + offset) * width;
            furthest = furthest.max(starts[part][offset]);
        }
    }
    // A row's last register runs over into the next row, whose values are dropped.
    let readable = values[furthest..].len().min(width.next_multiple_of(lanes)) / lanes * lanes;
    for column in (0..readable).step_by(lanes) {
        for part in 0..PARTS {
            let mut square = [Pack::splat(simd, 0.0); 8];
            for offset in 0..lanes {
                let start = starts[part][offset] + column;
                // SAFETY: no read ends past the `readable` values of the furthest row.
                square[offset] =
                    T::widen(simd, unsafe { values.get_unchecked(start..start + lanes) });
            }
            exchange::<S, 1>(&mut square);
            exchange::<S, 2>(&mut square);
            exchange::<S, 4>(&mut square);
            for offset in 0..lanes {
                let Some(&origin) = origin.get(column + offset) else { break };
                visit(part, column + offset, square[offset] - origin);
            }
        }
    }
    for column in readable..width {
        for part in 0..PARTS {
            let mut entries = [0.0; 8];
            for offset in 0..lanes {
                entries[offset] = values[starts[part][offset] + column].into();
            }
            visit(part, column, Pack::load(simd, &entries) - origin[column]);
        }
    }
}

/// One of the log₂(lanes) rounds that transpose a square of registers.
#[inline(always)]
fn exchange<S: Lanes, const SPAN: usize>(square: &mut [Pack<S>; 8]) {
    for index in 0..S::F64_LANES {
        if SPAN < S::F64_LANES && index & SPAN == 0 {
            [square[index], square[index + SPAN]] =
                square[index].butterfly::<SPAN>(square[index + SPAN]);
        }
    }
}
