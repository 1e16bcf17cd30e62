//! Metropolis–Hastings on a log ratio that the target estimates exactly from a few rows.
//!
//! The proposal is b = a·cos θ + ξ·sin θ, which is reversible for N(0, I). A quarter turn gives
//! independent proposals, and a little more makes successive errors in a mean cancel. Where the
//! true tails are heavier than the Gaussian's that move can stick, so some steps are a random walk's.

use super::Target;
use super::chain::{Candidate, Chain};
use super::random_walk::best_step_size;
use super::sampler::{Kernel, Workspace};
use crate::Result;
use crate::kernels::dot;

pub const WIDEST_TURN: f64 = 0.6 * std::f64::consts::PI;
const WALKING_SHARE: f64 = 0.05;

pub fn advance<T: Target>(
    kernel: &Kernel<T>,
    chains: &mut [Chain],
    steps: usize,
    space: &mut Workspace<T>,
) -> Result<()> {
    let dimension = kernel.target.dimension();
    let autoregressive = (kernel.step_size.cos(), kernel.step_size.sin());
    let mut pair = vec![0.0; 2 * dimension];
    space.hold(1);
    for chain in chains {
        for _ in 0..steps {
            let walks = chain.uniform() < WALKING_SHARE;
            let (memory, size) =
                if walks { (1.0, best_step_size(dimension)) } else { autoregressive };
            let (old, new) = (dot(&chain.whitened, &chain.whitened), &mut space.whitened);
            chain.fill_normal(new);
            new.iter_mut().zip(&chain.whitened).for_each(|(b, a)| *b = memory * a + size * *b);
            let hastings = if walks { 0.0 } else { 0.5 * (dot(new, new) - old) };

            kernel.frame.place(&space.whitened, &mut space.points, &mut space.panel);
            pair[..dimension].copy_from_slice(&chain.point);
            pair[dimension..].copy_from_slice(&space.points);
            let estimate = kernel.target.log_ratio(&pair, &mut chain.stream, &mut space.scratch)?;
            let (candidate, uniform) =
                (Candidate { tuned: !walks, ..space.candidate(0) }, chain.uniform());
            chain.decide(candidate, estimate.log_ratio + hastings, uniform);
            chain.tally.rows += estimate.rows as f64;
            chain.tally.work += estimate.work + kernel.overhead();
        }
    }
    Ok(())
}
