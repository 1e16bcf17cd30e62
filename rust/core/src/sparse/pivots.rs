//! The radial kernel among some rows as K ≈ V Vᵀ + diag(r), by Cholesky's method with pivots. The
//! diagonal is exact, and so are the pivots' rows and columns.

use super::dictionary::extended;
use super::kernel::{Kernel, Prepared};
use crate::data::Table;
use crate::kernels::{add_scaled, dispatch};
use crate::linalg::{self, column_of};
use crate::{Matrix, Result, ensure_room, parallel};

/// A pivot under this would leave too few digits.
pub const LEAST_REMAINDER: f64 = 1e-9;
/// The most columns, and numbers, in a factor that is made for draws.
const MOST_COLUMNS: usize = 256;
const MOST_NUMBERS: usize = 1 << 22;

pub struct Pivots {
    pub rows: Vec<usize>,
    pub factor: Matrix,
    pub remainders: Vec<f64>,
}

impl Pivots {
    /// Takes the row with the highest importance × remainder, until `most` are taken or no row of
    /// any importance has a remainder over `tolerance`.
    pub fn new(
        kernel: &Prepared,
        x: &Table,
        importance: &[f64],
        tolerance: f64,
        most: usize,
    ) -> Result<Self> {
        let size = x.rows();
        ensure_room(2.0 * (size * most) as f64, || format!("a factor of {size} rows' kernel"))?;
        let (mut rows, mut remainders) = (Vec::new(), vec![1.0; size]);
        let mut factor = linalg::zeros(size, 0);
        while rows.len() < most
            && let Some(pivot) = best_row(&remainders, importance, tolerance)
        {
            parallel::check_interrupt()?;
            let mut column = Vec::from(kernel.against(x, &[pivot])?.data);
            for earlier in (0..rows.len()).map(|index| column_of(&factor, index)) {
                add_scaled(&mut column, -earlier[pivot], earlier);
            }
            column[pivot] = remainders[pivot];
            let inverse = remainders[pivot].sqrt().recip();
            dispatch!(|_simd| for (value, remainder) in column.iter_mut().zip(&mut remainders) {
                // Far from the origin, rounding leaves the kernel's values indefinite.
                *value = (value.abs() * inverse).min(remainder.sqrt()).copysign(*value);
                *remainder = (*remainder - *value * *value).max(0.0);
            });
            remainders[pivot] = 0.0;
            factor = extended(factor, &column);
            rows.push(pivot);
        }
        Ok(Self { rows, factor, remainders })
    }
}

fn best_row(remainders: &[f64], importance: &[f64], tolerance: f64) -> Option<usize> {
    let (mut best, mut highest) = (None, 0.0);
    for (row, (&remainder, importance)) in remainders.iter().zip(importance).enumerate() {
        if remainder > tolerance && remainder * importance > highest {
            (best, highest) = (Some(row), remainder * importance);
        }
    }
    best
}

/// For a signal with the given variances at the rows of x, and the kernel as its correlation.
impl Kernel {
    /// Writes the covariance among the rows.
    pub fn joint(&self, x: &Table, variances: &[f64], out: &mut [f64]) -> Result<()> {
        x.ensure_one_per_row("variances", variances.len())?;
        self.evaluate(x, x, out)?;
        let deviations = Vec::from_iter(variances.iter().map(|variance| variance.sqrt()));
        for (index, column) in out.chunks_exact_mut(x.rows().max(1)).enumerate() {
            let own = deviations[index];
            column.iter_mut().zip(&deviations).for_each(|(value, other)| *value *= own * other);
            column[index] = variances[index];
        }
        Ok(())
    }

    /// U and s for draws, with U Uᵀ + diag(s²) as the covariance. The widest rows are served first.
    pub fn root(&self, x: &Table, variances: &[f64]) -> Result<(Matrix, Vec<f64>)> {
        x.ensure_one_per_row("variances", variances.len())?;
        let most = (MOST_NUMBERS / x.rows().max(1)).min(MOST_COLUMNS);
        let Pivots { mut factor, remainders, .. } =
            Pivots::new(&Prepared::new(self, x)?, x, variances, LEAST_REMAINDER, most)?;
        linalg::scale_rows(&mut factor, &Vec::from_iter(variances.iter().map(|each| each.sqrt())));
        Ok((
            factor,
            remainders.iter().zip(variances).map(|(rest, all)| (rest * all).sqrt()).collect(),
        ))
    }
}
