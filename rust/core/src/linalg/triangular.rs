//! Work with a lower-triangular factor L.

use faer::Par;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::prelude::*;

use super::product::each_slab;
use super::{ONE_THREAD, SMALL, as_columns, view, view_mut, zeros};
use crate::{Matrix, Result, kernels};

/// Overwrites `vector` with L⁻¹ times it.
pub fn solve_lower(lower: &Matrix, vector: &mut [f64]) {
    assert_eq!(vector.len(), lower.nrows(), "this solves for one vector");
    kernels::forward_substitute(lower.as_slice(), vector);
}

/// Overwrites `vector` with L⁻ᵀ times it.
pub fn solve_lower_transposed(lower: &Matrix, vector: &mut [f64]) {
    assert_eq!(vector.len(), lower.nrows(), "this solves for one vector");
    kernels::back_substitute(lower.as_slice(), vector);
}

/// Overwrites `vector` with (L Lᵀ)⁻¹ times it.
pub fn solve_factored(lower: &Matrix, vector: &mut [f64]) {
    solve_lower(lower, vector);
    solve_lower_transposed(lower, vector);
}

/// As [`solve_lower`], for any number of vectors, one after another.
pub fn solve_lower_each(lower: &Matrix, vectors: &mut [f64]) -> Result<()> {
    if vectors.len() == lower.nrows() {
        solve_lower(lower, vectors);
        return Ok(());
    }
    each_slab(as_columns(vectors, lower.nrows()), lower.nrows(), |_, slab| {
        solve_lower_triangular_in_place(view(lower), slab, Par::Seq)
    })
}

/// As [`solve_lower_transposed`], for any number of vectors, one after another.
pub fn solve_lower_transposed_each(lower: &Matrix, vectors: &mut [f64]) -> Result<()> {
    if vectors.len() == lower.nrows() {
        solve_lower_transposed(lower, vectors);
        return Ok(());
    }
    each_slab(as_columns(vectors, lower.nrows()), lower.nrows(), |_, slab| {
        solve_upper_triangular_in_place(view(lower).transpose(), slab, Par::Seq)
    })
}

/// L⁻¹
pub fn invert_lower(lower: &Matrix) -> Result<Matrix> {
    let mut inverse = zeros(lower.nrows(), lower.nrows());
    write_inverse(view(lower), view_mut(&mut inverse))?;
    Ok(inverse)
}

/// L⁻ᵀ, which is an upper-triangular root of (L Lᵀ)⁻¹.
pub fn inverse_root(lower: &Matrix) -> Result<Matrix> {
    let mut root = zeros(lower.nrows(), lower.nrows());
    // Reversing the order of rows and columns makes Lᵀ lower-triangular.
    let reversed = view(lower).transpose().reverse_rows_and_cols();
    write_inverse(reversed, view_mut(&mut root).reverse_rows_and_cols_mut())?;
    Ok(root)
}

/// `out` must start as zeros.
fn write_inverse(lower: MatRef<f64>, mut out: MatMut<f64>) -> Result<()> {
    let size = lower.nrows();
    if (SMALL + 1..=ONE_THREAD).contains(&size) {
        invert_lower_triangular(out, lower, Par::Seq);
        return Ok(());
    }
    out.rb_mut().diagonal_mut().fill(1.0);
    each_slab(out, size, |first, slab| {
        let (lower, slab) = (lower.get(first.., first..), slab.get_mut(first.., ..));
        solve_lower_triangular_in_place(lower, slab, Par::Seq)
    })
}

/// (L Lᵀ)⁻¹
pub fn inverse_from_factor(lower: &Matrix) -> Result<Matrix> {
    super::gram(&inverse_root(lower)?)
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
