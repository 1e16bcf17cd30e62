//! Metropolis–Hastings on a log density that the user supplies.

use std::sync::Arc;

use super::chain::Chain;
use super::ensemble::Ensemble;
use super::run::{ensure_draws_fit, finish};
use super::sampler::Kernel;
use super::warmup::Warmup;
use super::{Frame, Plan, Proposal, Sampled, Sampler, Target, Threading};
use crate::{Result, ensure, ensure_room};

/// Nothing is known of the target's scales, so the frame may have far to go.
const DOUBLINGS: u32 = 8;
/// A few microseconds; it only sizes the budget for escalation.
const ASSUMED_WORK: f64 = 2e5;

struct Supplied<F> {
    log_density: F,
    dimension: usize,
    threading: Threading,
}

impl<F: Fn(&[f64]) -> Result<f64> + Sync> Target for Supplied<F> {
    type Scratch = ();

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn threading(&self) -> Threading {
        self.threading
    }

    fn work(&self) -> f64 {
        ASSUMED_WORK
    }

    fn log_density(
        &self,
        points: &[f64],
        values: &mut [f64],
        _: Option<&mut [f64]>,
        (): &mut (),
    ) -> Result<()> {
        for (point, value) in points.chunks_exact(self.dimension).zip(values) {
            ensure!(
                point.iter().all(|coordinate| coordinate.abs() < 1e150),
                "a chain reached {point:?}, so log_density is not that of a proper distribution"
            );
            *value = (self.log_density)(point)?;
            ensure!(
                *value < f64::INFINITY,
                "log_density returned {value} at {point:?}; return -inf outside the support"
            );
        }
        Ok(())
    }
}

/// `starts` holds one point for each chain. Without a proposal or a step size, the walk adapts.
pub fn metropolis_hastings(
    log_density: impl Fn(&[f64]) -> Result<f64> + Sync,
    starts: &[f64],
    proposal: Option<Proposal>,
    threading: Threading,
    plan: &Plan,
) -> Result<Sampled> {
    let dimension = starts.len() / plan.chains;
    ensure!(dimension > 0, "initial must hold at least one number");
    ensure!(starts.iter().all(|value| value.is_finite()), "initial must be finite");
    ensure_draws_fit(plan, dimension)?;
    ensure_room(12.0 * (dimension as f64).powi(2), || format!("a walk in {dimension} dimensions"))?;

    let (target, sampler) = (Supplied { log_density, dimension, threading }, Sampler::RandomWalk);
    let frame = Arc::new(Frame::standard(dimension));
    let step_size = plan.step_size.unwrap_or(sampler.first_step_size(dimension));
    let chain = |(number, start)| Chain::new(number, plan.seed, start);
    let chains = starts.chunks_exact(dimension).enumerate().map(chain).collect();
    let adapts = proposal.is_none() && plan.step_size.is_none();
    let kernel = Kernel { target: &target, frame, sampler, step_size, proposal };
    let mut ensemble = Ensemble::new(kernel, chains, adapts)?;
    for chain in &ensemble.chains {
        ensure!(
            chain.log_density.is_finite(),
            "log_density is -inf at the initial point {:?}; start inside the support",
            chain.point
        );
    }
    let mixing =
        Warmup { plan, doublings: DOUBLINGS, hopeless_work: f64::INFINITY }.run(&mut ensemble)?;
    finish((ensemble, mixing), plan, None)
}
