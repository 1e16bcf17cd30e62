//! What tells the samplers apart, and the buffers that they share.

use super::chain::{Candidate, Chain};
use super::{Frame, Proposal, Target, hamiltonian, independence, random_walk, subsampling};
use crate::Result;
use crate::kernels::Panel;
use crate::special::normal_quantile;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Sampler {
    RandomWalk,
    Independence,
    Hamiltonian,
    Subsampling,
}

impl Sampler {
    pub const ALL: [Self; 4] =
        [Self::RandomWalk, Self::Independence, Self::Hamiltonian, Self::Subsampling];

    pub fn name(self) -> &'static str {
        match self {
            Self::RandomWalk => "random_walk",
            Self::Independence => "independence",
            Self::Hamiltonian => "hamiltonian",
            Self::Subsampling => "subsampling",
        }
    }

    /// Steps for each effective draw when the target is the frame's Gaussian.
    pub(super) fn nominal_lag(self, dimension: usize) -> usize {
        if self == Self::RandomWalk { 3 * dimension + 3 } else { 2 }
    }

    pub(super) fn first_step_size(self, dimension: usize) -> f64 {
        match self {
            Self::RandomWalk => random_walk::best_step_size(dimension),
            Self::Hamiltonian => hamiltonian::TRAJECTORY / 2.0,
            Self::Subsampling => subsampling::WIDEST_TURN,
            Self::Independence => 1.0,
        }
    }

    /// Moves the step size a share `gain` of the way to where theory puts the wanted acceptance.
    pub(super) fn tuned(self, size: f64, acceptance: f64, gain: f64, dimension: usize) -> f64 {
        let (wanted, order, limits) = match self {
            Self::RandomWalk => (0.234 + 0.2 / dimension as f64, 1.0, (1e-150, 1e150)),
            Self::Hamiltonian => (0.8, 2.0, (hamiltonian::SMALLEST_STEP, hamiltonian::TRAJECTORY)),
            Self::Subsampling => (0.55, 1.0, (0.02, subsampling::WIDEST_TURN)),
            Self::Independence => return size,
        };
        // Acceptance is about 2Φ(−c·sizeᵒʳᵈᵉʳ).
        let ratio =
            normal_quantile(wanted / 2.0) / normal_quantile(acceptance.clamp(1e-12, 0.99) / 2.0);
        let gain = if acceptance < 0.01 { 1.0 } else { gain };
        // The acceptance speaks of the step that was taken, which divides a trajectory evenly.
        let taken = match self {
            Self::Hamiltonian => hamiltonian::TRAJECTORY / hamiltonian::leaps(size) as f64,
            _ => size,
        };
        (size * (taken / size * ratio.powf(1.0 / order)).powf(gain)).clamp(limits.0, limits.1)
    }
}

/// A sampler with its tuning: all that stays fixed while chains advance.
pub struct Kernel<'a, T> {
    pub target: &'a T,
    pub frame: std::sync::Arc<Frame>,
    pub sampler: Sampler,
    pub step_size: f64,
    /// Replaces the random walk's Gaussian step.
    pub proposal: Option<Proposal<'a>>,
}

impl<T: Target> Kernel<'_, T> {
    pub fn advance(
        &self,
        chains: &mut [Chain],
        steps: usize,
        space: &mut Workspace<T>,
    ) -> Result<()> {
        match self.sampler {
            Sampler::RandomWalk => random_walk::advance(self, chains, steps, space),
            Sampler::Independence => independence::advance(self, chains, steps, space),
            Sampler::Hamiltonian => hamiltonian::advance(self, chains, steps, space),
            Sampler::Subsampling => subsampling::advance(self, chains, steps, space),
        }
    }

    /// The cost of a step apart from the target: random numbers and the frame.
    pub fn overhead(&self) -> f64 {
        let dimension = self.target.dimension() as f64;
        2000.0 + dimension * (dimension + 150.0)
    }
}

/// Candidates that are scored together, one after another in each buffer.
pub struct Workspace<T: Target> {
    dimension: usize,
    pub whitened: Vec<f64>,
    pub points: Vec<f64>,
    pub values: Vec<f64>,
    pub panel: Panel,
    pub scratch: T::Scratch,
}

impl<T: Target> Workspace<T> {
    pub fn new(dimension: usize) -> Self {
        let (whitened, points, values) = Default::default();
        Self {
            dimension,
            whitened,
            points,
            values,
            panel: Panel::default(),
            scratch: T::Scratch::default(),
        }
    }

    pub fn hold(&mut self, candidates: usize) {
        self.whitened.resize(candidates * self.dimension, 0.0);
        self.points.resize(candidates * self.dimension, 0.0);
        self.values.resize(candidates, 0.0);
    }

    pub fn candidate(&self, index: usize) -> Candidate<'_> {
        let span = index * self.dimension..(index + 1) * self.dimension;
        let (point, whitened) = (&self.points[span.clone()], &self.whitened[span]);
        Candidate { point, whitened, log_density: self.values[index], tuned: true }
    }
}
