//! Linear combinations Wᵀθ of a Gaussian's parameters: N(Wᵀm, WᵀΣW), with no need for Σ itself.
//!
//! The weights are restated about the Gaussian's origin. A combination that amounts to a prediction
//! near the data then never meets the large, cancelling terms of a far-off intercept.

use super::{Covariance, Gaussian};
use crate::kernels::{add_scaled, all_finite};
use crate::linalg::{self, transposed};
use crate::{Error, Matrix, Result, Vector, ensure, ensure_room};

impl Gaussian {
    /// `weights` has one run of [`Self::parameters`] for each combination.
    pub fn combine(&self, weights: &[f64]) -> Result<Self> {
        let (size, count) = (self.parameters(), weights.len() / self.parameters());
        ensure!(count > 0 && weights.len() == count * size, "each contrast takes {size} weights");
        ensure_room(4.0 * weights.len() as f64, || format!("{count} contrasts"))?;
        let mut weights = Matrix::from_column_slice(size, count, weights);
        if self.intercept {
            for run in weights.as_mut_slice().chunks_exact_mut(self.origin.len() + 1) {
                let (intercept, slopes) = run.split_at_mut(1);
                add_scaled(slopes, -intercept[0], self.origin.as_slice());
            }
        }
        let (mean, root) = (weights.tr_mul(&self.centred_mean), self.root_of(weights)?);
        ensure!(
            all_finite(mean.as_slice()) && all_finite(linalg::row_squares(&root).as_slice()),
            "the contrast overflowed float64; scale its weights down"
        );
        Ok(Self::new(Vector::zeros(count), mean, Covariance::Root { root }))
    }

    /// A root of WᵀΣW that has no more columns than rows.
    fn root_of(&self, mut weights: Matrix) -> Result<Matrix> {
        let mut root = match (&self.covariance, weights.ncols()) {
            (Covariance::Precision { lower }, _) => {
                linalg::solve_lower_each(lower, weights.as_mut_slice())?;
                weights.transpose()
            }
            (Covariance::Dual(dual), count) => {
                ensure_room(6.0 * (count as f64).powi(2), || format!("{count} contrasts"))?;
                return semidefinite_root(dual.bilinear_forms(weights)?);
            }
            _ => {
                let root = self.root_about(self.origin.as_slice())?;
                linalg::product(transposed(&weights), &*root.ok_or_else(Error::overflow)?)?
            }
        };
        if root.ncols() <= root.nrows() {
            return Ok(root);
        }
        let mut lower = linalg::zeros(root.nrows(), root.nrows());
        linalg::absorb_columns(&mut lower, root.as_mut_slice())?;
        Ok(lower)
    }
}

/// Works on the correlations, so that combinations of any size keep their digits.
fn semidefinite_root(mut matrix: Matrix) -> Result<Matrix> {
    let sizes = matrix.diagonal().map(|square| square.max(0.0).sqrt());
    let inverses = sizes.map(|size| if size > 0.0 { size.recip() } else { 0.0 });
    linalg::scale_rows(&mut matrix, inverses.as_slice());
    linalg::scale_columns(&mut matrix, inverses.as_slice());
    let linalg::Eigen { values, mut vectors } = linalg::symmetric_eigen(&matrix)?;
    linalg::scale_columns(&mut vectors, values.map(|value| value.max(0.0).sqrt()).as_slice());
    linalg::scale_rows(&mut vectors, sizes.as_slice());
    Ok(vectors)
}
