//! Limited-memory BFGS: each step s, and the fall y in the gradient along it, correct a stand-in
//! for H so that Hs = y (Nocedal, 1980).

use std::collections::VecDeque;

use crate::{Matrix, Vector, linalg};

const REMEMBERED: usize = 20;

/// The latest first.
#[derive(Default)]
pub struct Secants(VecDeque<Secant>);

struct Secant {
    step: Vector,
    fall: Vector,
    curvature: f64,
}

impl Secants {
    pub fn add(&mut self, step: Vector, fall: Vector) {
        let curvature = step.dot(&fall);
        // A concave function fails this only by rounding.
        if curvature > f64::MIN_POSITIVE {
            self.0.truncate(REMEMBERED - 1);
            self.0.push_front(Secant { step, fall, curvature });
        }
    }

    /// H⁻¹g, for the stand-in L Lᵀ as corrected.
    pub fn step(&self, lower: &Matrix, gradient: &Vector) -> Vector {
        let (mut step, mut shares) = (gradient.clone(), Vec::new());
        for secant in &self.0 {
            shares.push(secant.step.dot(&step) / secant.curvature);
            step.axpy(-shares[shares.len() - 1], &secant.fall, 1.0);
        }
        linalg::solve_lower(lower, step.as_mut_slice());
        linalg::solve_lower_transposed(lower, step.as_mut_slice());
        if let Some(latest) = self.0.front() {
            let mut whitened = latest.fall.clone();
            linalg::solve_lower(lower, whitened.as_mut_slice());
            step *= latest.curvature / whitened.norm_squared();
        }
        for (secant, share) in self.0.iter().zip(shares).rev() {
            step.axpy(share - secant.fall.dot(&step) / secant.curvature, &secant.step, 1.0);
        }
        step
    }
}
