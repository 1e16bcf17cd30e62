//! The generative classifier: x | class k ~ N(μₖ, Σₖ), with a Dirichlet prior on the classes'
//! shares and a normal-inverse-Wishart prior on each (μₖ, Σₖ). Where the columns have heavier
//! tails than a Gaussian's, rows are Student-t with that mean and covariance.
//!
//! One pass gives a mergeable summary of each class. The prior is learned from those summaries, so
//! nothing depends on how the rows were ordered or split.

mod columns;
mod density;
mod draws;
mod evidence;
mod interval;
mod leave_out;
mod pass;
mod pooled;
mod posterior;
mod predict;
mod product;
mod shape;
mod spectrum;
mod summary;
mod tails;
mod whiten;

pub use draws::NormalInverseWishart;
pub use posterior::{Covariance, Discriminant};
pub use predict::Output;
pub use summary::ClassSummaries;
