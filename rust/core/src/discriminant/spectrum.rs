//! log|I + RRᵀ/m| for any m in O(d), from a tridiagonal T that has the eigenvalues of RRᵀ.

use crate::linalg::{self, transposed};
use crate::{Matrix, Result};

/// Forming RRᵀ leaves nine digits of an eigenvalue that is this share of the largest.
const LEAST_SHARE: f64 = 1e-7;

/// Each entry of T's diagonal, and the square of the one to its left.
pub struct Spectrum(Vec<(f64, f64)>);

impl Spectrum {
    /// Zeros may be left out.
    pub fn of_eigenvalues(values: impl IntoIterator<Item = f64>) -> Self {
        Self(values.into_iter().map(|value| (value, 0.0)).collect())
    }

    /// Accurate for every m from `least` up.
    pub fn of_root(root: &Matrix, least: f64) -> Result<Self> {
        let is_wide = root.ncols() >= root.nrows();
        let found = Self(linalg::tridiagonal(linalg::gram(if is_wide {
            root.into()
        } else {
            transposed(root)
        })?)?);
        let largest = found.0.iter().map(|(own, left)| own + 2.0 * left.sqrt()).fold(0.0, f64::max);
        if found.pivots(least - LEAST_SHARE * largest).all(|(pivot, _)| pivot > 0.0) {
            return Ok(found);
        }
        Ok(Self::of_eigenvalues(linalg::squared_singular_values(root)?))
    }

    pub fn log_growth(&self, multiple: f64) -> f64 {
        self.pivots(multiple).map(|(_, excess)| (excess / multiple).ln_1p()).sum()
    }

    /// Each pivot of T + shift·I, with and without the shift.
    fn pivots(&self, shift: f64) -> impl Iterator<Item = (f64, f64)> {
        self.0.iter().scan(1.0, move |pivot, (own, left)| {
            let excess = own - left / *pivot;
            *pivot = shift + excess;
            Some((*pivot, excess))
        })
    }
}
