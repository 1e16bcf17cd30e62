//! Markov chain Monte Carlo over any [`Target`].
//!
//! Chains move in the coordinates of a [`Frame`], in which the target is nearly N(0, I). Each has
//! its own random stream and tuning happens only where all chains meet, so a seed fixes the draws
//! on any number of threads.

mod chain;
mod custom;
mod ensemble;
mod frame;
mod hamiltonian;
mod independence;
mod random_walk;
mod run;
mod sampler;
mod subsampling;
mod warmup;

pub use custom::metropolis_hastings;
pub(crate) use frame::Frame;
pub(crate) use run::{can_converge, ensure_draws_fit, has_converged, sample_near_gaussian};
pub use sampler::Sampler;

use crate::Result;
use crate::diagnostics::Diagnostics;

pub(crate) type Stream = rand_chacha::ChaCha8Rng;

/// Told the stage, the steps that each chain has taken in it, and their total if that is known.
pub type Progress<'a> = &'a (dyn Fn(&str, usize, Option<usize>) -> Result<()> + Sync);

/// Given a chain's number and its point, writes a candidate and returns the Hastings term
/// log q(point | candidate) − log q(candidate | point).
pub type Proposal<'a> = &'a (dyn Fn(usize, &[f64], &mut [f64]) -> Result<f64> + Sync);

/// Whatever is `None` is chosen so that the run converges.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// Kept draws for each chain.
    pub draws: usize,
    pub chains: usize,
    pub warmup: Option<usize>,
    pub thin: Option<usize>,
    pub sampler: Option<Sampler>,
    /// Asks for the plain random walk N(θ, step²·I), in the user's units.
    pub step_size: Option<f64>,
    pub seed: u64,
    pub progress: Progress<'a>,
}

pub struct Sampled {
    /// (chain, draw, parameter) in row-major order.
    pub draws: Vec<f64>,
    pub diagnostics: Diagnostics,
    pub converged: bool,
    pub sampler: Sampler,
    pub acceptance_rate: f64,
    pub thin: usize,
    /// The mean number of data rows that one step of one chain read.
    pub rows_per_step: f64,
}

/// Where a target's evaluations may run.
#[derive(Clone, Copy, PartialEq)]
pub enum Threading {
    /// Groups of chains run side by side.
    ByChain,
    /// All chains step together on the calling thread; the target may use threads itself.
    Together,
}

/// A log density, known up to a constant.
pub(crate) trait Target: Sync {
    type Scratch: Default + Send;

    fn dimension(&self) -> usize;

    fn threading(&self) -> Threading;

    /// How many data rows a full evaluation reads.
    fn rows(&self) -> usize {
        0
    }

    /// The cost of a full evaluation, in SIMD multiply-adds of one lane.
    fn work(&self) -> f64;

    /// Evaluates points that lie one after another, with their gradients if asked. A point's result
    /// must not depend on its companions.
    fn log_density(
        &self,
        points: &[f64],
        values: &mut [f64],
        gradients: Option<&mut [f64]>,
        scratch: &mut Self::Scratch,
    ) -> Result<()>;

    /// For a target whose cost is in the pass and not in the points: how many one pass can take.
    fn points_per_pass(&self) -> Option<usize> {
        None
    }

    /// Restates draws in the user's terms.
    fn report(&self, _draws: &mut [f64]) {}

    /// Readies for very many full evaluations.
    fn prepare_sweeps(&self) -> Result<()> {
        Ok(())
    }

    /// Readies [`Self::log_ratio`] and gives its expected cost.
    fn prepare_subsampling(&self) -> Result<f64> {
        Ok(2.0 * self.work())
    }

    /// A stand-in for log π(to) − log π(from), perhaps random, that keeps detailed balance.
    fn log_ratio(
        &self,
        from_and_to: &[f64],
        _: &mut Stream,
        scratch: &mut Self::Scratch,
    ) -> Result<Estimate> {
        self.exact_log_ratio(from_and_to, scratch)
    }

    fn exact_log_ratio(
        &self,
        from_and_to: &[f64],
        scratch: &mut Self::Scratch,
    ) -> Result<Estimate> {
        let mut values = [0.0; 2];
        self.log_density(from_and_to, &mut values, None, scratch)?;
        Ok(Estimate {
            log_ratio: values[1] - values[0],
            rows: self.rows(),
            work: 2.0 * self.work(),
        })
    }
}

pub(crate) struct Estimate {
    pub log_ratio: f64,
    pub rows: usize,
    pub work: f64,
}
