//! The lower factor L with L Lᵀ = Xᵀ diag(w) X, accurate even where X is ill-conditioned.
//!
//! One pass and a Cholesky factorisation suffice unless some columns are nearly combinations of
//! earlier ones, when forming the cross-products has lost their digits. Just those columns are then
//! replaced by their residuals, X = Z U with U unit upper triangular, and their cross-products are
//! taken again. This costs about one more read of X, for sparse X too, and L = Uᵀ·chol(Zᵀ diag(w) Z).
//!
//! Z is found by substitution. Multiplying X by U⁻¹ would cancel terms far larger than X itself.

use super::{Design, Pass, Weights, ensure_squarable};
use crate::kernels::{self, Panel, Upcoming};
use crate::linalg::MAGNIFICATION_LIMIT;
use crate::{Matrix, Result, Vector, ensure_room, linalg};

/// A residual this small beside its column can be factorised coarsely: `COARSE_SHIFT` then moves
/// the column by less than its own rounding.
const NEGLIGIBLE: f64 = 1e-11;
const COARSE_SHIFT: f64 = 1e-10;
const MOST_REFINEMENTS: usize = 4;

/// Gives `None` if the cross-products are not finite.
pub fn factorise(design: &Design, weights: &Weights) -> Result<Option<Matrix>> {
    let width = design.width();
    ensure_room(6.0 * (width as f64).powi(2), || {
        format!("a fit of {} columns", design.x.columns())
    })?;
    let mut gram = cross_products(design, weights)?;
    if !gram.diagonal().iter().all(|square| super::is_usable(square.sqrt() * 1e-10)) {
        return Ok(None);
    }
    ensure_no_underflow(&gram, design)?;
    if let Some(lower) = linalg::accurate_cholesky(gram.clone())? {
        return Ok(Some(lower));
    }
    linalg::mirror_lower(&mut gram);
    let sizes = gram.diagonal().map(f64::sqrt);
    // The columns of U that are not those of the identity.
    let mut refined: Vec<(usize, Vector)> = Vec::new();
    for round in 0..=MOST_REFINEMENTS {
        let scaled = Scaled::new(&gram, &sizes);
        let (lower, shifted) = scaled.factor_of_substantial()?;
        let steady = scaled.without_noise(lower.clone(), &sizes);
        let magnification = linalg::magnifications(&steady, &vec![1.0; width])?;
        let poor: Vec<_> = (0..width).filter(|&j| magnification[j] > MAGNIFICATION_LIMIT).collect();
        if poor.is_empty() || round == MOST_REFINEMENTS {
            let ready = !shifted
                && !scaled.negligible.iter().zip(&scaled.norms).any(|c| *c.0 && *c.1 > 0.0);
            let lower = if ready { lower } else { scaled.factor_of_all()? };
            return Ok(Some(scaled.restore(lower, &refined)));
        }
        refined = compose(refined, &poor, steady, &scaled.norms)?;
        retake(design, weights, &refined, &mut gram)?;
    }
    Ok(None)
}

/// Their lower triangle.
fn cross_products(design: &Design, weights: &Weights) -> Result<Matrix> {
    Pass::quadratic(design).reduce(
        || linalg::zeros(design.width(), design.width()),
        |gram, block, buffer| {
            if let Some(weights) = weights.read(block.extent(), buffer) {
                block.apply_weights(weights);
            }
            block.add_gram(gram);
        },
        linalg::add_lower,
    )
}

/// A column whose squares underflow would pass for a constant one.
fn ensure_no_underflow(gram: &Matrix, design: &Design) -> Result<()> {
    for index in usize::from(design.ones)..design.width() {
        let column = index - usize::from(design.ones);
        let mut products =
            (0..gram.nrows()).map(|other| gram[(other.max(index), other.min(index))]);
        let holds = gram[(index, index)] > 1e-280 || products.all(|each| each == 0.0);
        ensure_squarable(holds, || design.describe(column))?;
    }
    Ok(())
}

/// The cross-products of columns scaled to unit length.
struct Scaled {
    matrix: Matrix,
    norms: Vector,
    negligible: Vec<bool>,
}

impl Scaled {
    fn new(gram: &Matrix, sizes: &Vector) -> Self {
        let norms = gram.diagonal().map(f64::sqrt);
        let inverse = norms.map(|norm| if norm > 0.0 { norm.recip() } else { 0.0 });
        let mut matrix = gram.clone();
        linalg::scale_rows(&mut matrix, inverse.as_slice());
        linalg::scale_columns(&mut matrix, inverse.as_slice());
        matrix.fill_diagonal(1.0);
        let negligible =
            norms.iter().zip(sizes).map(|(norm, size)| *norm <= NEGLIGIBLE * size).collect();
        Self { matrix, norms, negligible }
    }

    /// The factor with the negligible columns set apart, and whether it needed a shift to exist.
    fn factor_of_substantial(&self) -> Result<(Matrix, bool)> {
        let mut matrix = self.matrix.clone();
        for index in (0..matrix.nrows()).filter(|&index| self.negligible[index]) {
            matrix.fill_row(index, 0.0);
            matrix.fill_column(index, 0.0);
            matrix[(index, index)] = 1.0;
        }
        // A pivot made of rounding error alone would spoil the coefficients of later columns.
        match linalg::sound_cholesky(matrix.clone(), 1e-14)? {
            Some(lower) => Ok((lower, false)),
            None => linalg::cholesky_of_semidefinite(&matrix).map(|lower| (lower, true)),
        }
    }

    /// The factor with no column leaning on a residual that is only rounding error, which the next
    /// pass would not reproduce.
    fn without_noise(&self, mut lower: Matrix, sizes: &Vector) -> Matrix {
        for index in 0..lower.nrows() {
            if lower[(index, index)] * self.norms[index] <= NEGLIGIBLE * sizes[index] {
                lower.column_mut(index).as_mut_slice()[index + 1..].fill(0.0);
            }
        }
        lower
    }

    fn factor_of_all(&self) -> Result<Matrix> {
        let mut matrix = self.matrix.clone();
        for index in (0..matrix.nrows()).filter(|&index| self.negligible[index]) {
            matrix[(index, index)] += COARSE_SHIFT;
        }
        linalg::nearest_cholesky(&matrix)
    }

    /// Undoes the scaling, and then applies U.
    fn restore(&self, mut lower: Matrix, refined: &[(usize, Vector)]) -> Matrix {
        linalg::scale_rows(&mut lower, self.norms.as_slice());
        let size = lower.nrows();
        for (index, combination) in refined.iter().rev() {
            for (first, column) in
                lower.as_mut_slice().chunks_exact_mut(size).enumerate().take(*index)
            {
                let earlier = first..*index;
                column[*index] +=
                    kernels::dot(&column[earlier.clone()], &combination.as_slice()[earlier]);
            }
        }
        lower
    }
}

/// Extends U so that each poor column of Z becomes its residual on the columns before it.
fn compose(
    mut refined: Vec<(usize, Vector)>,
    poor: &[usize],
    mut lower: Matrix,
    norms: &Vector,
) -> Result<Vec<(usize, Vector)>> {
    // Column k of `changes` becomes the old poor column k, less its residual, in terms of the new Z.
    let mut changes = lower.select_rows(poor).transpose();
    for (slot, &index) in poor.iter().enumerate() {
        lower.view_mut((index, 0), (1, index)).fill(0.0);
        changes[(index, slot)] = 0.0;
        if refined.iter().all(|(other, _)| *other != index) {
            refined.push((index, Vector::from_fn(norms.len(), |row, _| f64::from(row == index))));
        }
    }
    linalg::solve_lower_transposed_each(&lower, changes.as_mut_slice())?;
    linalg::scale_rows(
        &mut changes,
        norms.map(|norm| if norm > 0.0 { norm.recip() } else { 0.0 }).as_slice(),
    );
    linalg::scale_columns(&mut changes, norms.select_rows(poor).as_slice());
    for (_, column) in &mut refined {
        let on_poor = column.select_rows(poor);
        column.gemv(1.0, &changes, &on_poor, 1.0);
    }
    refined.sort_by_key(|(index, _)| *index);
    Ok(refined)
}

/// Each refined column less its part in the unrefined ones, as coefficients on X.
fn first_combinations(refined: &[(usize, Vector)]) -> Vec<f64> {
    let combination = |(index, column): &(usize, Vector)| {
        let mut combination = -column;
        refined.iter().for_each(|(other, _)| combination[*other] = f64::from(other == index));
        Vec::from(combination.data)
    };
    refined.iter().flat_map(combination).collect()
}

/// Takes from each of those its part in the earlier residuals.
fn substitute(refined: &[(usize, Vector)], residuals: &mut Panel) {
    let (stride, rows) = (residuals.stride(), residuals.rows());
    for (slot, (_, column)) in refined.iter().enumerate() {
        let (earlier, own) = residuals.storage_mut().split_at_mut(slot * stride);
        for (earlier, (index, _)) in earlier.chunks_exact(stride).zip(refined) {
            kernels::add_scaled(&mut own[..rows], -column[*index], earlier);
        }
    }
}

/// Replaces the refined columns' cross-products with those of their residuals.
fn retake(
    design: &Design,
    weights: &Weights,
    refined: &[(usize, Vector)],
    gram: &mut Matrix,
) -> Result<()> {
    let (width, count) = (design.width(), refined.len());
    let combinations = first_combinations(refined);
    let (with_original, with_refined) = Pass::linear(design, 2 * count).reduce(
        || (linalg::zeros(width, count), linalg::zeros(count, count)),
        |sums, block, (buffer, residuals): &mut (Vec<f64>, Panel)| {
            if let Some(weights) = weights.read(block.extent(), buffer) {
                block.apply_weights(weights);
            }
            block.multiply(&combinations, residuals);
            substitute(refined, residuals);
            block.add_transposed(residuals, sums.0.as_mut_slice());
            kernels::add_gram(residuals, sums.1.as_mut_slice(), &Upcoming::default());
        },
        |total, partial| {
            total.0 += partial.0;
            total.1 += partial.1;
        },
    )?;
    for (slot, (index, _)) in refined.iter().enumerate() {
        gram.set_column(*index, &with_original.column(slot));
        gram.set_row(*index, &with_original.column(slot).transpose());
    }
    for (slot, (row, _)) in refined.iter().enumerate() {
        for (other, (column, _)) in refined.iter().enumerate() {
            gram[(*row, *column)] = with_refined[(slot.max(other), slot.min(other))];
        }
    }
    Ok(())
}
