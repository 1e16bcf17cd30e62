//! Limited-memory BFGS (Nocedal 1980), to speed up an iteration x ← x + r whose r is about a
//! gradient g divided by positive weights. With no history its step is r itself.

use std::collections::VecDeque;

use crate::kernels::{add_scaled, dot};

const MEMORY: usize = 8;

/// Recent changes in x, each with the fall in g that it brought.
#[derive(Default)]
pub struct History(VecDeque<[Vec<f64>; 2]>);

impl History {
    pub fn record(&mut self, change: Vec<f64>, fall: Vec<f64>) {
        if dot(&change, &fall) > 0.0 {
            self.0.truncate(MEMORY - 1);
            self.0.push_front([change, fall]);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn step(&self, gradient: &[f64], weights: &[f64]) -> Vec<f64> {
        let (mut step, mut shares) = (gradient.to_vec(), Vec::new());
        for [change, fall] in &self.0 {
            let share = dot(change, &step) / dot(change, fall);
            add_scaled(&mut step, -share, fall);
            shares.push(share);
        }
        step.iter_mut().zip(weights).for_each(|(value, weight)| *value /= weight);
        for ([change, fall], share) in self.0.iter().zip(shares).rev() {
            let factor = share - dot(fall, &step) / dot(change, fall);
            add_scaled(&mut step, factor, change);
        }
        step
    }
}
