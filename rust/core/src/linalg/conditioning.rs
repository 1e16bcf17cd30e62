//! Whether the Cholesky factor L of some cross-products has kept their digits.
//!
//! With the columns scaled to unit length, factorising magnifies the rounding errors of column j by
//! the squared length of row j of L⁻¹.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

use super::{cholesky, invert_lower, row_squares, scale_columns, solve_lower_each};
use crate::{Matrix, Result, Vector};

/// Cross-products are good enough for a column whose errors they magnify by no more than this.
pub const MAGNIFICATION_LIMIT: f64 = 1e4;
/// Above this order the rows' lengths are estimated from a few random vectors, in O(d²). An estimate
/// is ten times too low twice in a million, which would cost one digit of twelve.
const INVERTED: usize = 128;
const PROBES: usize = 16;

/// The magnification of each column, where `norms` are the columns' lengths.
pub fn magnifications(lower: &Matrix, norms: &[f64]) -> Result<Vector> {
    if lower.nrows() <= INVERTED {
        let mut inverse = invert_lower(lower)?;
        scale_columns(&mut inverse, norms);
        return Ok(row_squares(&inverse));
    }
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut probes = Matrix::from_fn(lower.nrows(), PROBES, |row, _| {
        norms[row] * Distribution::<f64>::sample(&StandardNormal, &mut rng)
    });
    solve_lower_each(lower, probes.as_mut_slice())?;
    Ok(row_squares(&probes) / PROBES as f64)
}

/// The factor of cross-products given by their lower triangle, unless they have lost its digits.
/// A column of zeros stays one.
pub fn accurate_cholesky(mut gram: Matrix) -> Result<Option<Matrix>> {
    let empty = Vec::from_iter((0..gram.nrows()).filter(|&index| gram[(index, index)] == 0.0));
    empty.iter().for_each(|&index| gram[(index, index)] = 1.0);
    let norms = gram.diagonal().map(f64::sqrt);
    let Some(mut lower) = cholesky(gram)? else { return Ok(None) };
    let magnifications = magnifications(&lower, norms.as_slice())?;
    for index in empty {
        lower.fill_row(index, 0.0);
        lower.fill_column(index, 0.0);
    }
    Ok(magnifications.iter().all(|&each| each <= MAGNIFICATION_LIMIT).then_some(lower))
}
