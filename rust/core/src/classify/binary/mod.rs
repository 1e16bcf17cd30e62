//! Two classes: P(y = 1) = F(η), for any [`Link`] F.

mod expectation;
mod labels;
mod leave_out;
mod link;
mod logit;
mod predict;
mod probit;

pub use labels::leanings;
pub use leave_out::{leave_one_out, log_likelihoods};
pub use link::Link;
pub use logit::Logit;
pub use predict::{Approximation, log_odds, log_odds_of_draws, probabilities};
pub use probit::Probit;
