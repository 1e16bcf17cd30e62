//! Random-walk Metropolis: θ′ = θ + s·Uξ with ξ ~ N(0, I), or the user's own proposal.
//!
//! The chains step together, so that one sweep over the data serves them all.

use super::Target;
use super::chain::Chain;
use super::sampler::{Kernel, Workspace};
use crate::Result;

/// The best step for a standard normal target (Roberts, Gelman and Gilks, 1997).
pub fn best_step_size(dimension: usize) -> f64 {
    2.38 / (dimension as f64).sqrt()
}

pub fn advance<T: Target>(
    kernel: &Kernel<T>,
    chains: &mut [Chain],
    steps: usize,
    space: &mut Workspace<T>,
) -> Result<()> {
    let (dimension, mut hastings) = (kernel.target.dimension(), vec![0.0; chains.len()]);
    space.hold(chains.len());
    for _ in 0..steps {
        if let Some(propose) = kernel.proposal {
            for (index, point) in space.points.chunks_exact_mut(dimension).enumerate() {
                hastings[index] = propose(chains[index].number, &chains[index].point, point)?;
            }
        } else {
            let normals = space.whitened.chunks_exact_mut(dimension);
            chains.iter_mut().zip(normals).for_each(|(chain, normals)| chain.fill_normal(normals));
            kernel.frame.stretch(&space.whitened, &mut space.points, &mut space.panel);
            for (chain, point) in chains.iter().zip(space.points.chunks_exact_mut(dimension)) {
                point
                    .iter_mut()
                    .zip(&chain.point)
                    .for_each(|(new, old)| *new = old + kernel.step_size * *new);
            }
        }
        kernel.target.log_density(&space.points, &mut space.values, None, &mut space.scratch)?;
        for (index, chain) in chains.iter_mut().enumerate() {
            let (log_ratio, uniform) = (space.values[index] - chain.log_density, chain.uniform());
            chain.decide(space.candidate(index), log_ratio + hastings[index], uniform);
        }
    }
    for chain in chains {
        chain.tally.rows += (steps * kernel.target.rows()) as f64;
        chain.tally.work += steps as f64 * (kernel.target.work() + kernel.overhead());
    }
    Ok(())
}
