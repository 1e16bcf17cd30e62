//! Linear models under hierarchical priors: Gibbs samplers, and the approximations to them.
//!
//! All work from a [`Reduced`](crate::linear::Reduced) summary, so no step costs anything in n.

mod approximate;
mod conditional;
mod driver;
mod hidden;
mod pairs;
mod prior;
pub(crate) mod random;
mod ridge;
mod shrinkage;
mod spike_slab;
mod subset;

pub use approximate::{Approximation, Objective, approximate};
pub use driver::Run;
pub use prior::{Family, ShrinkagePrior};
pub use ridge::sample_ridge;
pub use shrinkage::sample_shrinkage;
pub use spike_slab::{SpikeSlabPrior, sample_spike_slab};

/// How the columns are read.
#[derive(Clone, Copy)]
pub struct Columns {
    pub intercept: bool,
    pub standardize: bool,
}
