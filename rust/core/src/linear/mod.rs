//! Models with a Gaussian likelihood. All of them work from one [`Summary`] of the rows.

mod description;
mod distinct;
mod dual;
mod evidence;
mod factor;
mod forgetting;
mod leave_out;
mod model;
mod noninformative;
mod normal_gamma;
mod primal;
mod problem;
mod reduced;
mod repeats;
mod ridge;
mod spectrum;
mod summary;

pub use description::Description;
pub(crate) use distinct::{distinct_among_repeats, merged_weights};
pub use evidence::Update;
pub(crate) use factor::Factor;
pub use model::{LinearModel, Method, Settings};
pub use normal_gamma::NormalGamma;
pub(crate) use primal::Primal;
pub(crate) use reduced::Reduced;
pub use ridge::Ridge;
pub(crate) use spectrum::Spectrum;
pub use summary::Summary;
pub(crate) use summary::{KeptRows, Store};

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::posterior::Gaussian;

/// Coefficients that are Student-t with `degrees_of_freedom`, which is infinite for a Gaussian.
#[derive(Serialize, Deserialize)]
pub struct LinearPosterior {
    /// The location and the scale matrix.
    pub coefficients: Arc<Gaussian>,
    /// One over the squared scale of an observation about its mean.
    pub noise_precision: f64,
    pub degrees_of_freedom: f64,
    /// The shape and rate of the noise precision, where that is uncertain.
    pub noise_gamma: Option<(f64, f64)>,
    pub log_evidence: f64,
    pub learned: Option<Learned>,
}

impl LinearPosterior {
    pub fn noise_scale(&self) -> f64 {
        self.noise_precision.sqrt().recip()
    }
}

/// What maximising the evidence found.
#[derive(Serialize, Deserialize)]
pub struct Learned {
    /// One for each column, in the user's units; empty if the prior was given.
    #[serde(with = "crate::stored")]
    pub prior_precision: Vec<f64>,
    pub iterations: usize,
    pub converged: bool,
}
