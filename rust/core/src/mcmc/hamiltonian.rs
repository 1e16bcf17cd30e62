//! Hamiltonian Monte Carlo with the energy split as ½‖p‖² + ½‖a‖² + (the remainder).
//!
//! The Gaussian part is a rotation, done exactly (Shahbaba et al., 2014), so only the remainder's
//! force f = ∇log π + a limits the step. Kicks of tan(ε/2), in place of the usual ε/2, make a step
//! exact for a constant force too. Just over a quarter turn gives a nearly independent draw, so all chains
//! take the same number of steps and share each sweep over the data.

use super::Target;
use super::chain::Chain;
use super::sampler::{Kernel, Workspace};
use crate::Result;
use crate::kernels::{add_scaled, dot};

pub const TRAJECTORY: f64 = 0.57 * std::f64::consts::PI;
pub const SMALLEST_STEP: f64 = TRAJECTORY / 256.0;
/// What a gradient costs beside a value.
pub const RELATIVE_COST: f64 = 2.2;
/// So often a trajectory takes far smaller steps, which frees a chain where the target is stiff.
const CAUTIOUS_SHARE: f64 = 0.05;

/// The steps that make up a trajectory.
pub fn leaps(step_size: f64) -> usize {
    (TRAJECTORY / step_size - 0.15).ceil().max(1.0) as usize
}

pub fn advance<T: Target>(
    kernel: &Kernel<T>,
    chains: &mut [Chain],
    steps: usize,
    space: &mut Workspace<T>,
) -> Result<()> {
    let (dimension, count) = (kernel.target.dimension(), chains.len());
    let leaps = leaps(kernel.step_size);
    let span = |index: usize| index * dimension..(index + 1) * dimension;
    let [mut momenta, mut forces, mut gradients] = [(); 3].map(|()| vec![0.0; count * dimension]);
    let (mut angles, mut energies) = (vec![0.0; count], vec![0.0; count]);
    space.hold(count);
    for _ in 0..steps {
        for (index, chain) in chains.iter_mut().enumerate() {
            let momentum = &mut momenta[span(index)];
            chain.fill_normal(momentum);
            energies[index] = 0.5 * dot(momentum, momentum) - chain.log_density;
            angles[index] = jitter(chain) * TRAJECTORY / leaps as f64;
            space.whitened[span(index)].copy_from_slice(&chain.whitened);
            forces[span(index)].copy_from_slice(&chain.force);
        }
        let kick = |momenta: &mut [f64], forces: &[f64]| {
            for (index, angle) in angles.iter().enumerate() {
                add_scaled(&mut momenta[span(index)], (angle / 2.0).tan(), &forces[span(index)]);
            }
        };
        for _ in 0..leaps {
            kick(&mut momenta, &forces);
            for (index, &angle) in angles.iter().enumerate() {
                rotate(&mut space.whitened[span(index)], &mut momenta[span(index)], angle);
            }
            kernel.frame.place(&space.whitened, &mut space.points, &mut space.panel);
            evaluate(kernel, space, &mut gradients, &mut forces)?;
            kick(&mut momenta, &forces);
        }
        for (index, chain) in chains.iter_mut().enumerate() {
            let momentum = &momenta[span(index)];
            let (energy, uniform) =
                (0.5 * dot(momentum, momentum) - space.values[index], chain.uniform());
            if chain.decide(space.candidate(index), energies[index] - energy, uniform) {
                chain.force.copy_from_slice(&forces[span(index)]);
            }
        }
    }
    for chain in chains {
        chain.tally.rows += (steps * leaps * kernel.target.rows()) as f64;
        chain.tally.work +=
            (steps * leaps) as f64 * RELATIVE_COST * (kernel.target.work() + kernel.overhead());
    }
    Ok(())
}

/// The values and forces at the workspace's points.
pub fn evaluate<T: Target>(
    kernel: &Kernel<T>,
    space: &mut Workspace<T>,
    gradients: &mut [f64],
    forces: &mut [f64],
) -> Result<()> {
    kernel.target.log_density(
        &space.points,
        &mut space.values,
        Some(gradients),
        &mut space.scratch,
    )?;
    kernel.frame.pull_back(gradients, forces, &mut space.panel);
    add_scaled(forces, 1.0, &space.whitened);
    Ok(())
}

fn jitter(chain: &mut Chain) -> f64 {
    match chain.uniform() < CAUTIOUS_SHARE {
        true => 0.03_f64.powf(chain.uniform()),
        false => 0.8 + 0.4 * chain.uniform(),
    }
}

fn rotate(position: &mut [f64], momentum: &mut [f64], angle: f64) {
    let (sine, cosine) = angle.sin_cos();
    for (a, p) in position.iter_mut().zip(momentum) {
        (*a, *p) = (cosine * *a + sine * *p, cosine * *p - sine * *a);
    }
}
