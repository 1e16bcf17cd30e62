//! Solving one triangular system with a column-major lower factor L.

use super::vector::dot_with;
use super::{Lanes, Pack, dispatch};

/// Columns taken together, so that the vector is read once for all of them.
const TOGETHER: usize = 4;

/// Overwrites `vector` with L⁻¹ times it.
pub fn forward_substitute(lower: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    dispatch!(|simd| for first in (0..size).step_by(TOGETHER) {
        let end = size.min(first + TOGETHER);
        for index in first..end {
            let column = &lower[index * size..][..end];
            // The reciprocal does not wait on the earlier entries, as a division would.
            vector[index] *= column[index].recip();
            for row in index + 1..end {
                vector[row] -= vector[index] * column[row];
            }
        }
        if end < size {
            // Registers are counted from the end, so that each group reloads what the last stored.
            let ragged_end = end + (size - end) % lanes_of(simd);
            eliminate(pulp::Scalar, lower, vector, first, end..ragged_end);
            eliminate(simd, lower, vector, first, ragged_end..size);
        }
    })
}

#[inline(always)]
fn lanes_of<S: Lanes>(_: S) -> usize {
    S::F64_LANES
}

/// Takes from some rows of `vector` its solved entries from `first` on, times their columns.
#[inline(always)]
fn eliminate<S: Lanes>(
    simd: S,
    lower: &[f64],
    vector: &mut [f64],
    first: usize,
    rows: std::ops::Range<usize>,
) {
    let (mut columns, mut solved) = ([&[][..]; TOGETHER], [Pack::splat(simd, 0.0); TOGETHER]);
    for index in 0..TOGETHER {
        let column = &lower[(first + index) * vector.len()..][rows.clone()];
        columns[index] = super::packs(simd, column);
        solved[index] = Pack::splat(simd, -vector[first + index]);
    }
    for (step, out) in super::packs_mut(simd, &mut vector[rows]).iter_mut().enumerate() {
        let mut rest = Pack::new(simd, *out);
        for index in 0..TOGETHER {
            rest = rest.with(columns[index][step]).mul_add(solved[index], rest);
        }
        *out = rest.raw;
    }
}

/// Overwrites `vector` with L⁻ᵀ times it.
pub fn back_substitute(lower: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    dispatch!(|simd| for index in (0..size).rev() {
        let column = &lower[index * size..][..size];
        // The entries just solved come last and one by one, so that no register waits for them.
        let ragged_end = index + 1 + (size - index - 1) % lanes_of(simd);
        let mut known = dot_with(simd, &column[ragged_end..], &vector[ragged_end..]);
        for row in (index + 1..ragged_end).rev() {
            known += column[row] * vector[row];
        }
        vector[index] = (vector[index] - known) * column[index].recip();
    })
}
