//! Limited-memory BFGS: each step s, and the fall y in the gradient along it, correct a stand-in
//! for H so that Hs = y (Nocedal, 1980).

use std::collections::VecDeque;

use crate::kernels::{add_scaled, dot};

/// The latest first.
#[derive(Default)]
pub struct Secants<const REMEMBERED: usize>(VecDeque<Secant>);

pub struct Secant {
    step: Vec<f64>,
    pub fall: Vec<f64>,
    /// sᵀy
    pub curvature: f64,
}

impl<const REMEMBERED: usize> Secants<REMEMBERED> {
    pub fn add(&mut self, step: Vec<f64>, fall: Vec<f64>) {
        let curvature = dot(&step, &fall);
        // A concave function fails this only by rounding.
        if curvature > f64::MIN_POSITIVE {
            self.0.truncate(REMEMBERED - 1);
            self.0.push_front(Secant { step, fall, curvature });
        }
    }

    pub fn latest(&self) -> Option<&Secant> {
        self.0.front()
    }

    /// H⁻¹g, where `solve` overwrites a vector with the stand-in's inverse times it.
    pub fn step(&self, gradient: &[f64], solve: impl FnOnce(&mut [f64])) -> Vec<f64> {
        let (mut step, mut shares) = (gradient.to_vec(), Vec::new());
        for secant in &self.0 {
            let share = dot(&secant.step, &step) / secant.curvature;
            add_scaled(&mut step, -share, &secant.fall);
            shares.push(share);
        }
        solve(&mut step);
        for (secant, share) in self.0.iter().zip(shares).rev() {
            let factor = share - dot(&secant.fall, &step) / secant.curvature;
            add_scaled(&mut step, factor, &secant.step);
        }
        step
    }
}
