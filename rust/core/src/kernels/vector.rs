//! Loops over one or two slices.

use super::{Lanes, Pack, dispatch, packs};

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    dispatch!(|simd| dot_with(simd, left, right))
}

#[inline(always)]
pub(super) fn dot_with<S: Lanes>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let (right, mut sum) = (&right[..left.len()], Pack::splat(simd, 0.0));
    for (&left, &right) in packs(simd, left).iter().zip(packs(simd, right)) {
        sum = sum.with(left).mul_add(sum.with(right), sum);
    }
    let tail = left.len() - left.len() % S::F64_LANES..left.len();
    tail.fold(sum.sum(), |sum, index| sum + left[index] * right[index])
}

pub fn all_finite(values: &[f64]) -> bool {
    dispatch!(|_simd| values.iter().fold(true, |all, value| all & value.is_finite()))
}

/// `out += factor * values`
pub fn add_scaled(out: &mut [f64], factor: f64, values: &[f64]) {
    dispatch!(|_simd| out.iter_mut().zip(values).for_each(|(out, value)| *out += factor * value))
}

/// Adds to `out` the squares of each run of as many `values`.
pub fn add_squares(out: &mut [f64], values: &[f64]) {
    dispatch!(|_simd| for run in values.chunks_exact(out.len().max(1)) {
        out.iter_mut().zip(run).for_each(|(square, value)| *square += value * value);
    })
}

/// Multiplies the start of every `stride` values by `factors`, element by element.
pub fn scale_each(values: &mut [f64], stride: usize, factors: &[f64]) {
    dispatch!(|_simd| for column in values.chunks_exact_mut(stride) {
        for (value, factor) in column.iter_mut().zip(factors) {
            *value *= factor;
        }
    })
}

/// Replaces each of `values` by `map` of it and its partner. `map` must be `#[inline(always)]`.
#[inline(always)]
pub fn map_pairs<S: Lanes>(
    simd: S,
    values: &mut [f64],
    partners: &[f64],
    map: impl Fn(Pack<S>, Pack<S>) -> Pack<S>,
) {
    let (partners, partner_tail) = S::as_simd_f64s(&partners[..values.len()]);
    let (whole, tail) = S::as_mut_simd_f64s(values);
    for (value, &partner) in whole.iter_mut().zip(partners) {
        *value = map(Pack::new(simd, *value), Pack::new(simd, partner)).raw;
    }
    if !tail.is_empty() {
        let (value, partner) = (simd.partial_load_f64s(tail), simd.partial_load_f64s(partner_tail));
        simd.partial_store_f64s(tail, map(Pack::new(simd, value), Pack::new(simd, partner)).raw);
    }
}
