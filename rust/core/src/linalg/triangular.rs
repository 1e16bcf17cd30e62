//! Work with a lower-triangular factor L.

use faer::Par;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::prelude::*;

use super::product::each_slab;
use super::{ONE_THREAD, SMALL, view, view_mut, zeros};
use crate::{Matrix, Result, kernels, parallel};

/// Overwrites each vector in `vectors` with L⁻¹ times it.
pub fn solve_lower(lower: &Matrix, vectors: &mut [f64]) {
    let size = lower.nrows();
    if vectors.len() > size {
        return solve_lower_triangular_in_place(view(lower), as_columns(vectors, size), Par::Seq);
    }
    for (index, column) in
        lower.as_slice().chunks_exact(size.max(1)).enumerate().take(vectors.len())
    {
        let solved = vectors[index] / column[index];
        vectors[index] = solved;
        kernels::add_scaled(&mut vectors[index + 1..], -solved, &column[index + 1..]);
    }
}

/// Overwrites each vector in `vectors` with L⁻ᵀ times it.
pub fn solve_lower_transposed(lower: &Matrix, vectors: &mut [f64]) {
    let size = lower.nrows();
    if vectors.len() > size {
        let upper = view(lower).transpose();
        return solve_upper_triangular_in_place(upper, as_columns(vectors, size), Par::Seq);
    }
    kernels::back_substitute(lower.as_slice(), vectors);
}

/// Overwrites each vector in `vectors` with (L Lᵀ)⁻¹ times it.
pub fn solve_factored(lower: &Matrix, vectors: &mut [f64]) {
    solve_lower(lower, vectors);
    solve_lower_transposed(lower, vectors);
}

fn as_columns(vectors: &mut [f64], size: usize) -> MatMut<'_, f64> {
    let count = vectors.len() / size;
    MatMut::from_column_major_slice_mut(vectors, size, count)
}

pub fn invert_lower(lower: &Matrix) -> Result<Matrix> {
    let size = lower.nrows();
    let mut inverse = zeros(size, size);
    if size <= SMALL {
        inverse.fill_diagonal(1.0);
        lower.solve_lower_triangular_unchecked_mut(&mut inverse);
    } else if size <= ONE_THREAD {
        invert_lower_triangular(view_mut(&mut inverse), view(lower), Par::Seq);
    } else {
        inverse.fill_diagonal(1.0);
        each_slab(view_mut(&mut inverse), size, |first, slab| {
            solve_lower_triangular_in_place(
                view(lower).get(first.., first..),
                slab.get_mut(first.., ..),
                Par::Seq,
            )
        })?;
    }
    Ok(inverse)
}

/// (L Lᵀ)⁻¹
pub fn inverse_from_factor(lower: &Matrix) -> Result<Matrix> {
    super::gram(super::transposed(&invert_lower(lower)?))
}

/// log |L Lᵀ|, from the diagonal of L.
pub fn log_determinant(diagonal: impl IntoIterator<Item = f64>) -> f64 {
    // One logarithm serves as many entries as can be multiplied safely.
    let gather = |(sum, product): (f64, f64), entry: f64| match product * entry {
        next if (1e-290..1e290).contains(&next) => (sum, next),
        _ => (sum + product.ln() + entry.ln(), 1.0),
    };
    let (sum, product) = diagonal.into_iter().fold((0.0, 1.0), gather);
    2.0 * (sum + product.ln())
}

/// L Lᵀ ← L Lᵀ + V Vᵀ, where `vectors` holds the columns of V and is overwritten.
pub fn absorb_columns(lower: &mut Matrix, vectors: &mut [f64]) -> Result<()> {
    let size = lower.nrows();
    for group in vectors.chunks_mut(64 * size) {
        kernels::absorb(lower.as_mut_slice(), group, size);
        parallel::check_interrupt()?;
    }
    Ok(())
}
