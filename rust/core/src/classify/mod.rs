//! Regression for class labels: binary under any link, and softmax.
//!
//! The algorithms never touch rows. They put [`Question`]s to a [`Source`], which sums the answers
//! over rows in memory, over batches, or over a cluster.

mod binary;
mod cases;
mod family;
mod fit;
mod learning;
mod model;
mod newton;
mod precision_search;
mod prior;
mod question;
mod recursive;
mod single;
mod softmax;
mod solver;
mod streamed;
mod survey;
mod variational;
mod wide;

pub use binary::{Approximation, Link, Logit, Probit, log_odds, log_odds_of_draws, probabilities};
pub use binary::{leanings, leave_one_out, log_likelihoods};
pub use cases::Cases;
pub use family::Family;
pub(crate) use fit::WEAK_DEVIATION;
pub use fit::{Approximate, Classifier, PriorChoice};
pub use question::{Answer, Question, Source};
pub use softmax::{
    class_probabilities, class_probabilities_of_draws, leave_one_out_of_classes,
    most_probable_classes,
};
pub use solver::Method;
