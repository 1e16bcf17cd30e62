//! Binary regression, P(y = 1) = F(η), for any [`link::Link`] F.

mod cases;
mod fit;
mod likelihood;
mod link;
mod logit;
mod newton;
mod predict;
mod remainder;
mod target;
mod wide;

pub use cases::Cases;
pub use fit::{Approximate, Classifier, PriorChoice};
pub use link::Link;
pub use logit::Logit;
pub use predict::{Approximation, log_odds, log_odds_of_draws, probabilities};
