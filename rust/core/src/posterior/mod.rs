//! Distributions over the coefficients, and what they imply for new rows.

mod classes;
mod combine;
pub(crate) mod contrasts;
mod draws;
mod dual;
mod gaussian;
mod leave_out;
mod mixture;

pub(crate) use classes::Cache;
pub use draws::Draws;
pub(crate) use draws::quantile;
pub(crate) use dual::{DualCovariance, Explained};
pub(crate) use gaussian::Covariance;
pub use gaussian::Gaussian;
pub(crate) use leave_out::{NoiseScale, ensure_training_rows};
pub use mixture::{Mixture, gaussian_of_draws};

use crate::data::Table;
use crate::{Error, Result};

/// A bad value in X always reaches the linear predictor, so it is looked for only then.
pub(crate) fn ensure_finite(all_finite: bool, x: &Table) -> Result<()> {
    if all_finite { Ok(()) } else { x.ensure_usable().and_then(|()| Err(Error::overflow())) }
}

/// Takes `shift`ᵀβ from the intercept of each run of an intercept and its coefficients β.
pub(crate) fn shift_intercepts(runs: &mut [f64], shift: &[f64]) {
    runs.chunks_exact_mut(shift.len() + 1)
        .for_each(|run| run[0] -= crate::kernels::dot(shift, &run[1..]));
}
