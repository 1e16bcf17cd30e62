//! Distributions over the coefficients, and what they imply for new rows.

mod draws;
mod dual;
mod gaussian;

pub use draws::Draws;
pub(crate) use dual::DualCovariance;
pub(crate) use gaussian::Covariance;
pub use gaussian::Gaussian;

use crate::Result;
use crate::data::{self, Table};

/// A bad value in X always reaches the linear predictor, so it is looked for only then.
pub(crate) fn ensure_finite(all_finite: bool, x: &Table) -> Result<()> {
    if all_finite { Ok(()) } else { x.ensure_usable().and_then(|()| Err(data::overflow())) }
}

/// Whether every value is finite, in a form that vectorises.
pub(crate) fn all_finite(values: &[f64]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}
