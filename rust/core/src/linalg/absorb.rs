//! Adding vectors to a factor: L Lᵀ ← L Lᵀ + V Vᵀ.
//!
//! Rotations are accurate however ill-conditioned the result, but run on one thread and take four
//! times the arithmetic. So many long vectors first try adding the products and factorising anew.

use std::borrow::Cow;

use faer::Accum;

use super::product::{lower_gram, room_for};
use super::{accurate_cholesky, as_columns, view};
use crate::{Matrix, Result, kernels, parallel};

/// Up to this order, rotations are as fast.
const ALWAYS_ROTATED: usize = 128;

/// `vectors` holds the columns of V, and may be overwritten.
pub fn absorb_columns(lower: &mut Matrix, vectors: &mut [f64]) -> Result<()> {
    *lower = with_columns(Cow::Owned(std::mem::take(lower)), vectors)?;
    Ok(())
}

/// As [`absorb_columns`]. A borrowed factor is copied only if it must be rotated.
pub fn with_columns(lower: Cow<Matrix>, vectors: &mut [f64]) -> Result<Matrix> {
    let size = lower.nrows();
    if size > ALWAYS_ROTATED
        && 2 * vectors.len() >= lower.len()
        && let Some(factor) = factor_of_sum(&lower, vectors)?
    {
        return Ok(factor);
    }
    let mut lower = lower.into_owned();
    for group in vectors.chunks_mut(64 * size) {
        kernels::absorb(lower.as_mut_slice(), group, size);
        parallel::check_interrupt()?;
    }
    Ok(lower)
}

fn factor_of_sum(lower: &Matrix, vectors: &mut [f64]) -> Result<Option<Matrix>> {
    let size = lower.nrows();
    let mut sum = room_for(size, size)?;
    lower_gram(&mut sum, view(lower), Accum::Replace)?;
    lower_gram(&mut sum, as_columns(vectors, size).as_ref(), Accum::Add)?;
    // Squares near the ends of float64's range have lost digits.
    let is_squarable = sum.diagonal().iter().all(|square| (1e-280..1e280).contains(square));
    if is_squarable { accurate_cholesky(sum) } else { Ok(None) }
}
