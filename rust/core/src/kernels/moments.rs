//! Each column's weighted sums of powers, and its least and greatest value.

use super::{Lanes, Pack, Panel, Upcoming, dispatch, packs};

/// The extremes start at zero, which the origin makes a value that the column takes.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub sum: f64,
    pub squares: f64,
    pub least: f64,
    pub greatest: f64,
}

impl Moments {
    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.squares += other.squares;
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
    }
}

/// Σ w·x³ and Σ w·x⁴, which go on from [`Moments`].
pub type Powers = [f64; 2];

/// Rows of weight zero count for nothing, not even in the extremes.
pub fn add_moments(panel: &Panel, weights: Option<&[f64]>, out: &mut [Moments], next: &Upcoming) {
    add_powers::<false>(panel, weights, (out, &mut []), next)
}

/// As [`add_moments`], with the `powers` too if `HIGHER`.
pub fn add_powers<const HIGHER: bool>(
    panel: &Panel,
    weights: Option<&[f64]>,
    (moments, powers): (&mut [Moments], &mut [Powers]),
    next: &Upcoming,
) {
    let mut fetcher = next.over(panel.columns());
    dispatch!(|simd| for (index, moments) in moments.iter_mut().enumerate() {
        fetcher.step();
        let column = panel.column(index);
        let (lower, [cubes, quartics]) = match weights {
            Some(weights) => of_column::<_, true, HIGHER>(simd, column, weights),
            None => of_column::<_, false, HIGHER>(simd, column, column),
        };
        moments.merge(lower);
        if HIGHER {
            powers[index] = [powers[index][0] + cubes, powers[index][1] + quartics];
        }
    })
}

#[inline(always)]
fn of_column<S: Lanes, const WEIGHTED: bool, const HIGHER: bool>(
    simd: S,
    column: &[f64],
    weights: &[f64],
) -> (Moments, Powers) {
    let zero = Pack::splat(simd, 0.0);
    // Two of each, since every sum waits on its last term.
    let [mut sum, mut squares, mut cubes, mut quartics, mut least, mut greatest] = [[zero; 2]; 6];
    let pairs = packs(simd, column).as_chunks::<2>().0;
    for (values, weights) in pairs.iter().zip(packs(simd, weights).as_chunks::<2>().0) {
        for half in 0..2 {
            let (value, weight) = (zero.with(values[half]), zero.with(weights[half]));
            let weighted = if WEIGHTED { value * weight } else { value };
            let counted = if WEIGHTED { weight.if_positive(value, zero) } else { value };
            sum[half] = sum[half] + weighted;
            if HIGHER {
                let square = weighted * value;
                squares[half] = squares[half] + square;
                cubes[half] = square.mul_add(value, cubes[half]);
                quartics[half] = square.mul_add(counted * counted, quartics[half]);
            } else {
                squares[half] = weighted.mul_add(value, squares[half]);
            }
            (least[half], greatest[half]) = (least[half].min(counted), greatest[half].max(counted));
        }
    }
    let moments = Moments {
        sum: (sum[0] + sum[1]).sum(),
        squares: (squares[0] + squares[1]).sum(),
        least: least[0].min(least[1]).least(),
        greatest: greatest[0].max(greatest[1]).greatest(),
    };
    (moments, [(cubes[0] + cubes[1]).sum(), (quartics[0] + quartics[1]).sum()])
}
