//! The independence sampler: accept with probability min{1, w(b)/w(a)}, where w = π/q.
//!
//! q is N(0, I) mixed with a little of a Student-t, whose tails keep w bounded. Proposals do not
//! depend on the state, so many are scored in one matrix product.

use rand::RngExt;
use rand_distr::Exp1;

use super::Target;
use super::chain::Chain;
use super::sampler::{Kernel, Workspace};
use crate::Result;
use crate::kernels::dot;

const HEAVY_SHARE: f64 = 0.08;
const SCORED_TOGETHER: usize = 32;
/// What a point costs in such a batch, beside being scored alone.
pub const RELATIVE_COST: f64 = 0.7;

/// The mixture of N(0, I) and the Student-t with four degrees of freedom.
struct Mixture {
    half_dimension: f64,
    /// The log of the t's share times its constant, less that of the Gaussian's.
    heavy_offset: f64,
}

impl Mixture {
    fn new(dimension: usize) -> Self {
        let half_dimension = dimension as f64 / 2.0;
        let constants =
            libm::lgamma(2.0 + half_dimension) - half_dimension * std::f64::consts::LN_2;
        Self { half_dimension, heavy_offset: (HEAVY_SHARE / (1.0 - HEAVY_SHARE)).ln() + constants }
    }

    fn draw(&self, chain: &mut Chain, out: &mut [f64]) {
        chain.fill_normal(out);
        if chain.uniform() < HEAVY_SHARE {
            let gamma = chain.stream.sample::<f64, _>(Exp1) + chain.stream.sample::<f64, _>(Exp1);
            let scale = (2.0 / gamma).sqrt();
            out.iter_mut().for_each(|value| *value *= scale);
        }
    }

    fn log_density(&self, whitened: &[f64]) -> f64 {
        let square = dot(whitened, whitened);
        let light = -0.5 * square;
        let heavy = self.heavy_offset - (2.0 + self.half_dimension) * (square / 4.0).ln_1p();
        light.max(heavy) + (-(light - heavy).abs()).exp().ln_1p()
    }
}

pub fn advance<T: Target>(
    kernel: &Kernel<T>,
    chains: &mut [Chain],
    steps: usize,
    space: &mut Workspace<T>,
) -> Result<()> {
    let (dimension, count) = (kernel.target.dimension(), chains.len());
    let batch = (kernel.target.points_per_pass().unwrap_or(SCORED_TOGETHER) / count).max(1);
    let (mixture, mut uniforms) = (Mixture::new(dimension), Vec::new());
    for first in (0..steps).step_by(batch) {
        let each = batch.min(steps - first);
        space.hold(count * each);
        uniforms.clear();
        for (index, whitened) in space.whitened.chunks_exact_mut(dimension).enumerate() {
            mixture.draw(&mut chains[index / each], whitened);
            uniforms.push(chains[index / each].uniform());
        }
        kernel.frame.place(&space.whitened, &mut space.points, &mut space.panel);
        kernel.target.log_density(&space.points, &mut space.values, None, &mut space.scratch)?;
        for (place, chain) in chains.iter_mut().enumerate() {
            let mut log_weight = chain.log_density - mixture.log_density(&chain.whitened);
            for (index, &uniform) in uniforms.iter().enumerate().skip(place * each).take(each) {
                let candidate = space.candidate(index);
                let proposed = candidate.log_density - mixture.log_density(candidate.whitened);
                if chain.decide(candidate, proposed - log_weight, uniform) {
                    log_weight = proposed;
                }
            }
        }
    }
    for chain in chains {
        chain.tally.rows += (steps * kernel.target.rows()) as f64;
        chain.tally.work +=
            steps as f64 * (RELATIVE_COST * kernel.target.work() + kernel.overhead());
    }
    Ok(())
}
