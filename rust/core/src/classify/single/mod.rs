//! Rows that have one linear predictor each, under any [`Response`].

mod forecast;
mod likelihood;
mod outcomes;
mod remainder;
mod response;
mod sites;
mod target;

pub(super) use likelihood::Likelihood;
pub(super) use outcomes::Outcomes;
pub(super) use response::{Response, Terms};
pub(super) use sites::Sites;
pub(super) use target::{Posterior, RESPONSE_WORK};
