//! Rank-one updates of a Cholesky factor by Givens rotations: L Lᵀ ← L Lᵀ + Σ v vᵀ.

use super::{Lanes, Pack, dispatch};

/// Vectors rotated in together, so that the factor is read once for all of them.
const TOGETHER: usize = 4;

/// Absorbs `vectors` (each `size` long; overwritten) into the column-major lower factor.
pub fn absorb(lower: &mut [f64], vectors: &mut [f64], size: usize) {
    let mut groups = vectors.chunks_exact_mut(TOGETHER * size);
    for group in &mut groups {
        dispatch!(|simd| rotate::<_, TOGETHER>(simd, lower, group, size));
    }
    for vector in groups.into_remainder().chunks_exact_mut(size) {
        dispatch!(|simd| rotate::<_, 1>(simd, lower, vector, size));
    }
}

#[inline(always)]
fn rotate<S: Lanes, const COUNT: usize>(
    simd: S,
    lower: &mut [f64],
    vectors: &mut [f64],
    size: usize,
) {
    for (pivot, column) in lower.chunks_exact_mut(size).enumerate() {
        let (mut cosines, mut sines, mut needed) = ([1.0; COUNT], [0.0; COUNT], false);
        for index in 0..COUNT {
            let entry = vectors[index * size + pivot];
            if entry != 0.0 {
                let length = length_of(column[pivot], entry);
                (cosines[index], sines[index]) = (column[pivot] / length, entry / length);
                (column[pivot], needed) = (length, true);
            }
        }
        if !needed {
            continue;
        }
        // Registers are counted from the end, so that each pivot reloads just what the last stored.
        let ragged_end = pivot + 1 + (size - pivot - 1) % S::F64_LANES;
        turn(pulp::Scalar, column, vectors, pivot + 1..ragged_end, cosines, sines);
        turn(simd, column, vectors, ragged_end..size, cosines, sines);
    }
}

#[inline(always)]
fn turn<S: Lanes, const COUNT: usize>(
    simd: S,
    column: &mut [f64],
    vectors: &mut [f64],
    rows: std::ops::Range<usize>,
    cosines: [f64; COUNT],
    sines: [f64; COUNT],
) {
    let size = column.len();
    assert!(rows.end <= size && vectors.len() == COUNT * size);
    for step in 0..rows.len() / S::F64_LANES {
        let row = rows.start + step * S::F64_LANES;
        let mut kept = Pack::load(simd, &column[row..]);
        for index in 0..COUNT {
            let start = index * size + row;
            // SAFETY: the register ends at or before `rows.end`, within vector `index`.
            let slot = unsafe { vectors.get_unchecked_mut(start..start + S::F64_LANES) };
            let (entry, cosine) = (Pack::load(simd, slot), kept.constant(cosines[index]));
            entry.mul_add(cosine, kept * -sines[index]).store(slot);
            kept = kept.mul_add(cosine, entry * sines[index]);
        }
        kept.store(&mut column[row..]);
    }
}

#[inline(always)]
fn length_of(first: f64, second: f64) -> f64 {
    let square = first * first + second * second;
    if (1e-290..1e290).contains(&square) { square.sqrt() } else { first.hypot(second) }
}
