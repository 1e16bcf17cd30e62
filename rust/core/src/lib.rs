//! The mathematics of bayesfast. Nothing here knows of Python.
//!
//! Imports point one way: models use `mcmc` and `posterior`, which use `data`, which uses `kernels`
//! and `linalg`. docs/architecture.md has the map.

pub mod classify;
pub mod data;
pub mod diagnostics;
pub mod discriminant;
mod error;
pub mod gibbs;
pub mod kernels;
mod linalg;
pub mod linear;
pub mod mcmc;
pub mod parallel;
pub mod posterior;
pub mod prior;
mod secants;
pub mod sparse;
mod special;
mod stored;

pub use error::{Error, Result, ensure_room};
pub use stored::Shaped;

pub type Vector = nalgebra::DVector<f64>;
pub type Matrix = nalgebra::DMatrix<f64>;

/// What the cell holds, once `make` has filled it if need be. No thread waits for another's `make`.
fn kept<T>(cell: &std::sync::OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
