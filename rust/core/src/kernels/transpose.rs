//! Row-major input into a panel: convert, subtract the origin and transpose, in registers.

use super::{Lanes, Pack, Panel, dispatch};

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
        let (mut starts, mut furthest) = ([0; 8], 0);
        for offset in 0..lanes {
            starts[offset] = row_of((row + offset).min(count - 1)) * width;
            furthest = furthest.max(starts[offset]);
        }
        // A row's last register runs over into the next row, whose values are dropped.
        if furthest + width.next_multiple_of(lanes) > values.len() {
            for (row, &start) in (row..count).zip(&starts[..lanes]) {
                for column in 0..width {
                    out[column * stride + row] = values[start + column].into() - origin[column];
                }
            }
            continue;
        }
        for column in (0..width).step_by(lanes) {
            let mut square = [Pack::splat(simd, 0.0); 8];
            for offset in 0..lanes {
                let start = starts[offset] + column;
                // SAFETY: no read ends past that of the furthest row, which was checked above.
                square[offset] =
                    T::widen(simd, unsafe { values.get_unchecked(start..start + lanes) });
            }
            exchange::<S, 1>(&mut square);
            exchange::<S, 2>(&mut square);
            exchange::<S, 4>(&mut square);
            for offset in 0..lanes {
                let Some(&origin) = origin.get(column + offset) else { break };
                let start = (column + offset) * stride + row;
                // SAFETY: the column is under `width`, and its padding completes the last register.
                (square[offset] - origin)
                    .store(unsafe { out.get_unchecked_mut(start..start + lanes) });
            }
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
