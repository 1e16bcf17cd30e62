//! Reading row-major input: convert, subtract the origin and transpose, in registers.

use super::{Lanes, Pack, Panel, Upcoming, dispatch};

/// An element type that has a vectorised path from row-major input.
pub trait Element: Copy {
    fn wide(self) -> f64;

    /// Reads one register from the start of `values`.
    #[inline(always)]
    fn widen<S: Lanes>(simd: S, values: &[Self]) -> Pack<S> {
        let (values, mut wide) = (&values[..S::F64_LANES], [0.0; 8]);
        for lane in 0..S::F64_LANES {
            wide[lane] = values[lane].wide();
        }
        Pack::load(simd, &wide)
    }
}

macro_rules! elements {
    ($($element:ty),+) => {
        $(impl Element for $element {
            #[inline(always)]
            fn wide(self) -> f64 {
                self as f64
            }
        })+
    };
}

elements!(f32, i64, i32, u8);

impl Element for f64 {
    #[inline(always)]
    fn wide(self) -> f64 {
        self
    }

    #[inline(always)]
    fn widen<S: Lanes>(simd: S, values: &[f64]) -> Pack<S> {
        Pack::load(simd, values)
    }
}

/// Writes rows of the row-major `values`, less `origin`, to the columns of `panel` from `first` on.
/// `start_of` gives where each of the panel's rows starts. The padding is left arbitrary.
pub fn transpose_rows<T: Element>(
    values: &[T],
    start_of: impl Fn(usize) -> usize,
    origin: &[f64],
    panel: &mut Panel,
    first: usize,
) {
    dispatch!(|simd| transpose(simd, values, start_of, origin, panel, first))
}

#[inline(always)]
fn transpose<S: Lanes, T: Element>(
    simd: S,
    values: &[T],
    start_of: impl Fn(usize) -> usize,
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
            |offset| start_of((row + offset).min(count - 1)),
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

/// Adds (row − `origin`)·`slopes` to `out` for each row, where rows start `stride` apart. To the
/// last bit, that is what transposing and then combining gives.
pub fn multiply_rows<T: Element>(
    values: &[T],
    stride: usize,
    origin: &[f64],
    slopes: &[f64],
    out: &mut [f64],
    upcoming: &Upcoming,
) {
    dispatch!(|simd| multiply(simd, values, stride, origin, slopes, out, upcoming))
}

#[inline(always)]
fn multiply<S: Lanes, T: Element>(
    simd: S,
    values: &[T],
    stride: usize,
    origin: &[f64],
    slopes: &[f64],
    out: &mut [f64],
    upcoming: &Upcoming,
) {
    /// Sums that are kept going at once, since each waits on its last term.
    const SUMS: usize = 2;
    let (count, lanes, slopes) = (out.len(), S::F64_LANES, &slopes[..origin.len()]);
    let mut fetcher = upcoming.over(count.div_ceil(SUMS * lanes) * origin.len().div_ceil(lanes));
    for row in (0..count).step_by(SUMS * lanes) {
        let own = |part: usize| (row + part * lanes).min(count)..count;
        let mut sums = [Pack::splat(simd, 0.0); SUMS];
        for part in 0..SUMS {
            sums[part].raw = simd.partial_load_f64s(&out[own(part)]);
        }
        each_column::<S, T, SUMS>(
            simd,
            values,
            |offset| (row + offset).min(count - 1) * stride,
            origin,
            #[inline(always)]
            |part, column, entries| {
                if part == 0 && column % lanes == 0 {
                    fetcher.step();
                }
                sums[part] = entries.mul_add(entries.constant(slopes[column]), sums[part]);
            },
        );
        for part in 0..SUMS {
            simd.partial_store_f64s(&mut out[own(part)], sums[part].raw);
        }
    }
}

/// For each of `PARTS` registers of rows, hands `visit` each column in order, less its origin.
#[inline(always)]
fn each_column<S: Lanes, T: Element, const PARTS: usize>(
    simd: S,
    values: &[T],
    start_of: impl Fn(usize) -> usize,
    origin: &[f64],
    mut visit: impl FnMut(usize, usize, Pack<S>),
) {
    let (lanes, width) = (S::F64_LANES, origin.len());
    let (mut starts, mut furthest) = ([[0; 8]; PARTS], 0);
    for part in 0..PARTS {
        for offset in 0..lanes {
            starts[part][offset] = start_of(part * lanes + offset);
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
            if let Some(origin) = origin.get(column..column + lanes) {
                for offset in 0..lanes {
                    visit(part, column + offset, square[offset] - origin[offset]);
                }
                continue;
            }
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
                entries[offset] = values[starts[part][offset] + column].wide();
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
