//! A tridiagonal T with the eigenvalues of a symmetric S.
//!
//! Householder's reflections give T as S ← S − vwᵀ − wvᵀ, with w = Sv − ½(vᵀSv)·v and ‖v‖² = 2.
//! Unlike a library's decomposition, this can be interrupted.

use crate::kernels::{Lanes, Pack, Panel, add_scaled, dispatch, dot};
use crate::{Matrix, Result, parallel};

/// Columns that are swept together, and the rows in a band, which is a whole number of registers.
const GROUP: usize = 4;
const BAND: usize = 8;

/// Each entry of T's diagonal, and the square of the one to its left. The first axis stays put.
pub fn tridiagonal(symmetric: Matrix) -> Result<Vec<(f64, f64)>> {
    let (size, mut entries, mut left) = (symmetric.nrows(), Vec::new(), 0.0);
    let padded = size.next_multiple_of(BAND);
    let mut panel = Panel::zeros(size, padded);
    for column in 0..size {
        panel.values_mut(column).copy_from_slice(super::column_of(&symmetric, column));
        parallel::check_interrupt()?;
    }
    drop(symmetric);
    let [mut v, mut w, mut next, mut product] = [(); 4].map(|()| vec![0.0; padded]);
    for step in 0..size {
        // Each reflection is applied in the sweep that multiplies by the next.
        next.copy_from_slice(&panel.column(step)[..padded]);
        add_scaled(&mut next, -w[step], &v);
        add_scaled(&mut next, -v[step], &w);
        entries.push((next[step], left));
        next[..=step].fill(0.0);
        left = dot(&next, &next);
        if left > 1e-290 {
            let length = left.sqrt().copysign(next[step + 1]);
            next[step + 1] += length;
            let factor = (length * next[step + 1]).sqrt().recip();
            next.iter_mut().for_each(|entry| *entry *= factor);
        }
        product.fill(0.0);
        dispatch!(|simd| sweep(simd, &mut panel, step + 1, [&v, &w, &next], &mut product));
        product[..=step].fill(0.0);
        let along = dot(&product, &next);
        add_scaled(&mut product, -along / 2.0, &next);
        (v, w, next, product) = (next, product, v, w);
        parallel::check_interrupt()?;
    }
    Ok(entries)
}

/// Takes vwᵀ + wvᵀ from the columns from `first` on, and adds their product with `next` to `out`.
/// Only the bands on and below the diagonal are kept.
#[inline(always)]
fn sweep<S: Lanes>(
    simd: S,
    panel: &mut Panel,
    first: usize,
    vectors: [&[f64]; 3],
    out: &mut [f64],
) {
    let (stride, size) = (panel.stride(), out.len());
    let [v, w, next] = vectors.map(|vector| &vector[..size]);
    for start in (first / GROUP * GROUP..size).step_by(GROUP) {
        let mut rest = &mut panel.storage_mut()[start * stride..];
        let mut columns =
            [(); GROUP].map(|()| &mut rest.split_off_mut(..stride).unwrap_or_default()[..size]);
        let factors: [_; GROUP] =
            std::array::from_fn(|j| [-w[start + j], -v[start + j], next[start + j]]);
        let (band, mut sums) = (start / BAND * BAND, [Pack::splat(simd, 0.0); GROUP]);
        for row in (band..size).step_by(S::F64_LANES) {
            let (v, w) = (Pack::load(simd, &v[row..]), Pack::load(simd, &w[row..]));
            let (next, mut mirrored) =
                (Pack::load(simd, &next[row..]), Pack::load(simd, &out[row..]));
            for ((column, [by_v, by_w, by]), sum) in columns.iter_mut().zip(factors).zip(&mut sums)
            {
                let entries = v.mul_add(v.constant(by_v), Pack::load(simd, &column[row..]));
                let entries = w.mul_add(v.constant(by_w), entries);
                entries.store(&mut column[row..]);
                *sum = entries.mul_add(next, *sum);
                mirrored = entries.mul_add(v.constant(by), mirrored);
            }
            if row >= band + BAND {
                mirrored.store(&mut out[row..]);
            }
        }
        for (out, sum) in out[start..].iter_mut().zip(sums) {
            *out += sum.sum();
        }
    }
}
