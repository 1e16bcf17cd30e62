//! Cross-products of columns: out += AᵀB, and the lower triangle of out += AᵀA.

use super::prefetch::Fetcher;
use super::{Lanes, Pack, Panel, Upcoming, dispatch, packs};

/// So many columns of a panel stay in the second-level cache while the others pass by.
const CACHED_COLUMNS: usize = 128;

/// Adds `leftᵀ right` to `out`, which is column-major with one row for each column of `left`.
pub fn add_cross(left: &Panel, right: &Panel, out: &mut [f64], upcoming: &Upcoming) {
    dispatch!(|simd| match right.columns() {
        1 => tiles::<_, 8, 1, false>(simd, left, right, out, upcoming),
        2 => tiles::<_, 4, 2, false>(simd, left, right, out, upcoming),
        _ => largest_tiles::<_, false>(simd, left, right, out, upcoming),
    })
}

/// Adds `panelᵀ panel` to the lower triangle of `out`. Entries above the diagonal are arbitrary.
pub fn add_gram(panel: &Panel, out: &mut [f64], upcoming: &Upcoming) {
    dispatch!(|simd| largest_tiles::<_, true>(simd, panel, panel, out, upcoming))
}

#[inline(always)]
fn largest_tiles<S: Lanes, const LOWER: bool>(
    simd: S,
    left: &Panel,
    right: &Panel,
    out: &mut [f64],
    upcoming: &Upcoming,
) {
    if S::ROOMY {
        tiles::<S, 4, 4, LOWER>(simd, left, right, out, upcoming)
    } else {
        tiles::<S, 4, 3, LOWER>(simd, left, right, out, upcoming)
    }
}

#[inline(always)]
fn tiles<S: Lanes, const HEIGHT: usize, const WIDTH: usize, const LOWER: bool>(
    simd: S,
    left: &Panel,
    right: &Panel,
    out: &mut [f64],
    upcoming: &Upcoming,
) {
    let (height, width) = (left.columns(), right.columns());
    let count = height.div_ceil(HEIGHT) * width.div_ceil(WIDTH);
    let count = if LOWER { (count + width.div_ceil(WIDTH)) / 2 } else { count };
    let mut fetcher = upcoming.over(count * left.padded_rows() / (4 * S::F64_LANES));
    for band in (0..height).step_by(CACHED_COLUMNS) {
        let band_end = height.min(band + CACHED_COLUMNS);
        for column in (0..width).step_by(WIDTH) {
            let rights = columns_from::<S, WIDTH>(simd, right, column);
            for row in (if LOWER { band.max(column) } else { band }..band_end).step_by(HEIGHT) {
                let lefts = columns_from::<S, HEIGHT>(simd, left, row);
                let sums = if LOWER && row == column {
                    tile::<S, HEIGHT, WIDTH, true>(simd, lefts, rights, &mut fetcher)
                } else {
                    tile::<S, HEIGHT, WIDTH, false>(simd, lefts, rights, &mut fetcher)
                };
                for (offset, sums) in sums.iter().enumerate().take(width - column) {
                    let out = &mut out[(column + offset) * height..][row..band_end];
                    match out.first_chunk_mut::<HEIGHT>() {
                        Some(out) => (0..HEIGHT).for_each(|index| out[index] += sums[index]),
                        None => out.iter_mut().zip(sums).for_each(|(out, sum)| *out += sum),
                    }
                }
            }
        }
    }
}

/// `COUNT` columns from `first` on; past the edge, the last one is repeated.
#[inline(always)]
fn columns_from<S: Lanes, const COUNT: usize>(
    simd: S,
    panel: &Panel,
    first: usize,
) -> [&[[S::f64s; 4]]; COUNT] {
    let mut columns = [&[][..]; COUNT];
    for offset in 0..COUNT {
        let column = panel.column((first + offset).min(panel.columns() - 1));
        columns[offset] = packs(simd, column).as_chunks().0;
    }
    columns
}

#[inline(always)]
fn tile<S: Lanes, const HEIGHT: usize, const WIDTH: usize, const DIAGONAL: bool>(
    simd: S,
    lefts: [&[[S::f64s; 4]]; HEIGHT],
    rights: [&[[S::f64s; 4]]; WIDTH],
    fetcher: &mut Fetcher,
) -> [[f64; HEIGHT]; WIDTH] {
    let length = lefts[0].len();
    assert!(lefts.iter().chain(&rights).all(|column| column.len() == length));
    let mut sums = [[Pack::splat(simd, 0.0); HEIGHT]; WIDTH];
    for group in 0..length {
        fetcher.step();
        for member in 0..4 {
            for row in 0..HEIGHT {
                let left = Pack::new(simd, lefts[row][group][member]);
                for column in 0..if DIAGONAL { WIDTH.min(row + 1) } else { WIDTH } {
                    let right = Pack::new(simd, rights[column][group][member]);
                    sums[column][row] = left.mul_add(right, sums[column][row]);
                }
            }
        }
    }
    let mut totals = [[0.0; HEIGHT]; WIDTH];
    let (sums, flat) = (sums.as_flattened(), totals.as_flattened_mut());
    for group in 0..HEIGHT * WIDTH / S::F64_LANES {
        let first = group * S::F64_LANES;
        sum_each(&sums[first..]).store(&mut flat[first..]);
    }
    totals
}

/// A register whose lane k is the sum of `sums[k]`. The order of additions is the same for every
/// lane, so a product does not depend on its place in a tile.
#[inline(always)]
fn sum_each<S: Lanes>(sums: &[Pack<S>]) -> Pack<S> {
    #[inline(always)]
    fn fold<S: Lanes, const SPAN: usize>(first: Pack<S>, second: Pack<S>) -> Pack<S> {
        let [even, odd] = first.butterfly::<SPAN>(second);
        even + odd
    }
    #[inline(always)]
    fn of_four<S: Lanes>(sums: &[Pack<S>]) -> Pack<S> {
        fold::<S, 2>(fold::<S, 1>(sums[0], sums[1]), fold::<S, 1>(sums[2], sums[3]))
    }
    match S::F64_LANES {
        1 => sums[0],
        2 => fold::<S, 1>(sums[0], sums[1]),
        4 => of_four(sums),
        _ => fold::<S, 4>(of_four(sums), of_four(&sums[4..])),
    }
}
