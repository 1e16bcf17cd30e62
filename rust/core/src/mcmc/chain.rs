//! One chain's state, and the Metropolis decision that every sampler ends a step with.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::Stream;

#[derive(Clone)]
pub struct Chain {
    pub number: usize,
    pub stream: Stream,
    pub point: Vec<f64>,
    pub whitened: Vec<f64>,
    pub log_density: f64,
    /// The whitened gradient of log π − log N(0, I); only the Hamiltonian sampler keeps it.
    pub force: Vec<f64>,
    pub tally: Tally,
    pub kept: Vec<f64>,
    thin: usize,
    until_kept: usize,
}

/// Sums since the tally was last taken.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub steps: f64,
    pub accepted: f64,
    /// The steps that the tuned size governed, and the sum of their acceptance probabilities.
    pub tuned_steps: f64,
    pub tuned_probability: f64,
    pub rows: f64,
    pub work: f64,
}

impl Tally {
    pub fn plus(self, other: Self) -> Self {
        Self {
            steps: self.steps + other.steps,
            accepted: self.accepted + other.accepted,
            tuned_steps: self.tuned_steps + other.tuned_steps,
            tuned_probability: self.tuned_probability + other.tuned_probability,
            rows: self.rows + other.rows,
            work: self.work + other.work,
        }
    }
}

impl Chain {
    pub fn new(number: usize, seed: u64, point: &[f64]) -> Self {
        let mut stream = Stream::seed_from_u64(seed);
        stream.set_stream(number as u64);
        Self {
            number,
            stream,
            point: point.to_vec(),
            whitened: vec![0.0; point.len()],
            log_density: f64::NAN,
            force: vec![0.0; point.len()],
            tally: Tally::default(),
            kept: Vec::new(),
            thin: usize::MAX,
            until_kept: usize::MAX,
        }
    }

    pub fn keep_every(&mut self, thin: usize) {
        (self.thin, self.until_kept) = (thin, thin);
        self.kept.clear();
    }

    #[inline]
    pub fn fill_normal(&mut self, out: &mut [f64]) {
        out.fill_with(|| self.stream.sample(StandardNormal));
    }

    #[inline]
    pub fn uniform(&mut self) -> f64 {
        self.stream.random()
    }

    /// Ends a step: moves to the candidate with probability min{1, exp(log ratio)}, which is zero
    /// for NaN, and keeps the point if its turn has come. Returns whether it moved.
    #[inline]
    pub fn decide(&mut self, candidate: Candidate, log_ratio: f64, uniform: f64) -> bool {
        let probability = if log_ratio.is_nan() { 0.0 } else { log_ratio.min(0.0).exp() };
        let accepted = uniform < probability;
        if accepted {
            self.point.copy_from_slice(candidate.point);
            self.whitened.copy_from_slice(candidate.whitened);
            self.log_density = candidate.log_density;
        }
        self.tally.steps += 1.0;
        self.tally.accepted += f64::from(accepted);
        if candidate.tuned {
            self.tally.tuned_steps += 1.0;
            self.tally.tuned_probability += probability;
        }
        self.until_kept -= 1;
        if self.until_kept == 0 {
            self.kept.extend_from_slice(&self.point);
            self.until_kept = self.thin;
        }
        accepted
    }
}

pub struct Candidate<'a> {
    pub point: &'a [f64],
    pub whitened: &'a [f64],
    pub log_density: f64,
    /// Whether the tuned step size governed this proposal.
    pub tuned: bool,
}
