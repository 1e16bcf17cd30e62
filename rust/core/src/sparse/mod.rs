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
mod missed;
mod pivots;
mod predict;
mod sequential;
mod solution;
mod sweep;
mod toll;
mod width;

pub use ard::Ard;
pub use kernel::{Formula, Kernel};
pub use machine::Machine;
pub use missed::{Fading, Missed};
pub use predict::average_log_odds;
pub use sequential::Stopping;
pub use solution::SparsePosterior;
pub use width::Width;
