//! Models with one prior precision for each coefficient, βⱼ ~ N(0, 1/αⱼ), where αⱼ = ∞ prunes it.
//!
//! [`sequential`] maximises the evidence for all of them. It sees the columns through a
//! [`likelihood::Likelihood`], which is least squares or Laplace's approximation.

mod ard;
mod climb;
mod column;
mod dictionary;
mod kernel;
mod laplace;
mod least_squares;
mod likelihood;
mod machine;
mod sequential;
mod solution;
mod sweep;
mod toll;

pub use ard::Ard;
pub use kernel::{Formula, Kernel, Width};
pub use machine::Machine;
pub use sequential::Stopping;
pub use solution::SparsePosterior;
