//! Each column's weighted sum, sum of squares, least and greatest value.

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

/// Rows of weight zero count for nothing, not even in the extremes.
pub fn add_moments(panel: &Panel, weights: Option<&[f64]>, out: &mut [Moments], next: &Upcoming) {
    let mut fetcher = next.over(panel.columns());
    dispatch!(|simd| for (index, out) in out.iter_mut().enumerate() {
        fetcher.step();
        out.merge(match weights {
            Some(weights) => of_column::<_, true>(simd, panel.column(index), weights),
            None => of_column::<_, false>(simd, panel.column(index), panel.column(index)),
        });
    })
}

#[inline(always)]
fn of_column<S: Lanes, const WEIGHTED: bool>(simd: S, column: &[f64], weights: &[f64]) -> Moments {
    let zero = Pack::splat(simd, 0.0);
    let [mut sum, mut squares, mut least, mut greatest] = [[zero; 2]; 4];
    let pairs = packs(simd, column).as_chunks::<2>().0;
    for (values, weights) in pairs.iter().zip(packs(simd, weights).as_chunks::<2>().0) {
        for half in 0..2 {
            let (value, weight) = (zero.with(values[half]), zero.with(weights[half]));
            let weighted = if WEIGHTED { value * weight } else { value };
            let counted = if WEIGHTED { weight.if_positive(value, zero) } else { value };
            sum[half] = sum[half] + weighted;
            squares[half] = weighted.mul_add(value, squares[half]);
            least[half] = least[half].min(counted);
            greatest[half] = greatest[half].max(counted);
        }
    }
    Moments {
        sum: (sum[0] + sum[1]).sum(),
        squares: (squares[0] + squares[1]).sum(),
        least: least[0].min(least[1]).least(),
        greatest: greatest[0].max(greatest[1]).greatest(),
    }
}
