//! Σⱼ log(1 + zⱼ²), with zⱼ = (xⱼ − μⱼ)·√(c/Ψⱼ): the part of a product of Student-t densities that
//! depends on the row.

use super::Discriminant;
use super::predict::ln_1p;
use crate::data::{Design, Table};
use crate::kernels::{GRAIN, Lanes, Pack, Panel, dispatch};
use crate::{Matrix, Vector};

/// Columns whose terms are multiplied together before one logarithm is taken.
const COLUMNS_A_LOGARITHM: usize = 8;
/// Registers of rows in flight.
const DEPTH: usize = 4;

/// Each matrix has a column for each class, and is for rows as the design reads them.
pub struct Product {
    means: Matrix,
    factors: Matrix,
    /// For sparse rows: each term at x = 0, and each class's sum of them.
    at_zero: Matrix,
    of_zeros: Vec<f64>,
}

impl Product {
    /// `shift` is the design's origin less the centre.
    pub fn new(model: &Discriminant, inverses: &Matrix, shift: &Vector, x: &Table) -> Self {
        let means = model.offsets.map_with_location(|j, _, offset| offset - shift[j]);
        let roots: Vec<_> = model.classes.iter().map(|class| class.narrowing().sqrt()).collect();
        let factors = inverses.map_with_location(|_, class, inverse| inverse * roots[class]);
        let at_zero = match x.is_sparse() {
            true => means.zip_map(&factors, |mean, factor| (mean * factor).powi(2).ln_1p()),
            false => Matrix::default(),
        };
        let of_zeros = at_zero.column_iter().map(|terms| terms.sum()).collect();
        Self { means, factors, at_zero, of_zeros }
    }

    pub fn decay(&self, rows: &Panel, out: &mut Panel) {
        let size = self.means.nrows();
        let means = self.means.as_slice().chunks_exact(size);
        for (class, own) in means.zip(self.factors.as_slice().chunks_exact(size)).enumerate() {
            dispatch!(|simd| of_class(simd, rows, own, out.column_mut(class)));
        }
    }

    /// Visits only the stored entries of the rows from `start` on.
    pub fn decay_sparse(&self, design: &Design, start: usize, out: &mut Panel) {
        for (class, &of_zeros) in self.of_zeros.iter().enumerate() {
            out.column_mut(class).fill(of_zeros);
            for (row, sum) in (start..).zip(out.values_mut(class)) {
                design.x.each_entry(row, |column, value| {
                    let at = (column, class);
                    let z = (value - design.origin[column] - self.means[at]) * self.factors[at];
                    *sum += (z * z).ln_1p() - self.at_zero[at];
                });
            }
        }
    }
}

#[inline(always)]
fn of_class<S: Lanes>(simd: S, rows: &Panel, (means, factors): (&[f64], &[f64]), out: &mut [f64]) {
    const { assert!(GRAIN.is_multiple_of(DEPTH * 8)) };
    let zeros = [Pack::splat(simd, 0.0); DEPTH];
    for row in (0..rows.padded_rows()).step_by(DEPTH * S::F64_LANES) {
        let mut sums = zeros;
        for first in (0..means.len()).step_by(COLUMNS_A_LOGARITHM) {
            // The product less 1, which keeps the digits of small terms.
            let mut excesses = zeros;
            for column in first..means.len().min(first + COLUMNS_A_LOGARITHM) {
                let values = &rows.column(column + 1)[row..][..DEPTH * S::F64_LANES];
                for (part, excess) in excesses.iter_mut().enumerate() {
                    let value = Pack::load(simd, &values[part * S::F64_LANES..]);
                    let z = (value - means[column]) * factors[column];
                    let square = z * z;
                    *excess = excess.mul_add(square, *excess + square);
                }
            }
            for part in 0..DEPTH {
                sums[part] = sums[part] + ln_1p(excesses[part]);
            }
        }
        for (part, sum) in sums.into_iter().enumerate() {
            sum.store(&mut out[row + part * S::F64_LANES..]);
        }
    }
}
