//! Cholesky factors. `Ok(None)` says that a matrix is not positive definite.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::prelude::*;
use faer::{Accum, Par};

use super::product::{each_slab, lower_product};
use super::{ONE_THREAD, SMALL, view_mut};
use crate::{Error, Matrix, Result, parallel};

/// Columns that are finished before the rest are updated by them.
const PANEL: usize = 128;

/// The lower factor of a symmetric matrix given by its lower triangle.
pub fn cholesky(mut matrix: Matrix) -> Result<Option<Matrix>> {
    if matrix.nrows() <= SMALL {
        return Ok(matrix.cholesky().map(|factor| factor.unpack()));
    }
    parallel::check_interrupt()?;
    let mut rest = view_mut(&mut matrix);
    while rest.nrows() > ONE_THREAD {
        let (mut corner, _, mut panel, mut later) = rest.split_at_mut(PANEL, PANEL);
        if !factorise_in_place(corner.rb_mut()) {
            return Ok(None);
        }
        each_slab(panel.rb_mut().transpose_mut(), PANEL, |_, rows| {
            solve_lower_triangular_in_place(corner.rb(), rows, Par::Seq)
        })?;
        each_slab(later.rb_mut(), PANEL, |first, slab| {
            lower_product(slab, first, panel.rb(), (Accum::Add, -1.0))
        })?;
        rest = later;
    }
    let is_definite = factorise_in_place(rest);
    matrix.fill_upper_triangle(0.0, 1);
    Ok(is_definite.then_some(matrix))
}

fn factorise_in_place(matrix: MatMut<f64>) -> bool {
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(
        matrix.nrows(),
        Par::Seq,
        Default::default(),
    ));
    let (stack, unregularised) = (MemStack::new(&mut buffer), Default::default());
    cholesky_in_place(matrix, unregularised, Par::Seq, stack, Default::default()).is_ok()
}

/// The factor, unless some pivot is under this share of its diagonal entry, and so has lost too
/// many digits.
pub fn sound_cholesky(matrix: Matrix, least_share: f64) -> Result<Option<Matrix>> {
    let diagonal = matrix.diagonal();
    Ok(cholesky(matrix)?.filter(|lower| {
        (0..diagonal.len()).all(|j| lower[(j, j)].powi(2) > least_share * diagonal[j])
    }))
}

/// Upper-triangular U with U Uᵀ equal to a symmetric matrix that may be singular.
pub fn upper_root(mut matrix: Matrix) -> Result<Matrix> {
    let sizes = matrix.diagonal().map(|square| square.sqrt().max(1e-150));
    super::scale_rows(&mut matrix, sizes.map(f64::recip).as_slice());
    super::scale_columns(&mut matrix, sizes.map(f64::recip).as_slice());
    // Reversing the order of rows and columns turns a lower factor into an upper one.
    matrix.as_mut_slice().reverse();
    let mut root = cholesky_of_semidefinite(&matrix)?;
    root.as_mut_slice().reverse();
    super::scale_rows(&mut root, sizes.as_slice());
    Ok(root)
}

/// The factor if there is one, and otherwise [`cholesky_of_semidefinite`].
pub fn nearest_cholesky(matrix: &Matrix) -> Result<Matrix> {
    cholesky(matrix.clone())?.map_or_else(|| cholesky_of_semidefinite(matrix), Ok)
}

/// The factor of a matrix that may be singular, after raising its diagonal by about the least
/// amount that outweighs rounding.
pub fn cholesky_of_semidefinite(matrix: &Matrix) -> Result<Matrix> {
    let rounding = (matrix.nrows() + 16) as f64 * f64::EPSILON * matrix.diagonal().max();
    for leeway in [1.0, 1e2, 1e4, 1e6] {
        let mut shifted = matrix.clone();
        shifted.set_diagonal(&matrix.diagonal().add_scalar((leeway * rounding).max(1e-300)));
        if let Some(lower) = cholesky(shifted)? {
            return Ok(lower);
        }
    }
    Err(Error::overflow())
}
