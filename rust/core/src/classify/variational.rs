//! The Gaussian q = N(m, H⁻¹) that maximises the evidence bound E_q[log p(y, θ)] + entropy.
//!
//! Its fixed point is Newton's with expectations under q: H = P + XᵀE[W]X, and E[gradient] = 0.
//! Undamped, that iteration cycles near separation, and damped it crawls. So steps in the natural
//! parameters (H, Hm) are extrapolated from the last few (Anderson, 1965), and where that fails
//! they are halved until the bound rises.

use std::collections::VecDeque;

use super::model::Model;
use super::prior::Prior;
use super::question::Query;
use crate::linalg::{self, transposed};
use crate::{Matrix, Result, Vector};

/// The share of each step that is taken.
const DAMPING: f64 = 0.7;
/// Steps remembered, as far as they fit in this many numbers.
const HISTORY: usize = 8;
const HISTORY_NUMBERS: usize = 30_000_000;

pub struct Variational<'a> {
    pub model: &'a Model<'a>,
    pub prior: &'a Prior,
    /// The length of a step, in posterior standard deviations, that counts as none.
    pub tolerance: f64,
    pub most_iterations: usize,
}

pub struct Iterate {
    pub mean: Vector,
    /// The factor of H.
    pub lower: Matrix,
    pub bound: f64,
    /// The natural parameters, and the full step from them, as [`pack`] lays them out.
    natural: Vector,
    step: Vector,
    /// The step in coordinates where its length is the distance that it moves q.
    whitened_step: Vector,
}

/// The differences between two successive iterates.
struct Change {
    damped_target: Vector,
    whitened_step: Vector,
}

impl Variational<'_> {
    /// The last iterate, the number of steps, and whether they converged. `None` if H has too few
    /// digits to work with.
    pub fn run(&self, start: &Vector, lower: &Matrix) -> Result<Option<(Iterate, usize, bool)>> {
        let natural = pack(&linalg::gram(lower)?, &Vector::zeros(start.len()), 1.0);
        let Some(mut here) = self.visit(start, natural)? else { return Ok(None) };
        let mut history = VecDeque::new();
        let remembered = (HISTORY_NUMBERS / (2 * here.step.len())).clamp(2, HISTORY);
        for iteration in 0..self.most_iterations {
            let distance = here.whitened_step.norm();
            if distance <= self.tolerance {
                return Ok(Some((here, iteration, true)));
            }
            let Some(next) = self.improve(start, &here, &mut history)? else {
                // The expectations' own error has stopped the bound from rising.
                return Ok(Some((here, iteration, distance < 1.0)));
            };
            history.truncate(remembered - 1);
            history.push_front(Change {
                damped_target: &next.natural - &here.natural + (&next.step - &here.step) * DAMPING,
                whitened_step: &next.whitened_step - &here.whitened_step,
            });
            here = next;
        }
        Ok(Some((here, self.most_iterations, false)))
    }

    fn improve(
        &self,
        start: &Vector,
        here: &Iterate,
        history: &mut VecDeque<Change>,
    ) -> Result<Option<Iterate>> {
        let distance = here.whitened_step.norm();
        // Close to the fixed point the bound changes by less than its error, and the distance decides.
        let is_better = |next: &Iterate| {
            next.bound >= here.bound
                || (next.whitened_step.norm() < distance && next.bound > here.bound - distance)
        };
        if !history.is_empty() {
            if let Some(next) = self.visit(start, extrapolate(here, history))?.filter(is_better) {
                return Ok(Some(next));
            }
            history.clear();
        }
        // A first step from the Laplace fit can raise the precision a thousandfold.
        let first = if distance < 0.3 { 1.0 } else { DAMPING.min(10.0 / distance) };
        for halvings in 0..12 {
            let natural = &here.natural + &here.step * (first * 0.5_f64.powi(halvings));
            if let Some(next) = self.visit(start, natural)?.filter(is_better) {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// One pass at the Gaussian with precision H and mean `start` + H⁻¹h, if H is positive definite.
    fn visit(&self, start: &Vector, natural: Vector) -> Result<Option<Iterate>> {
        let (precision, mut offset) = unpack(&natural, start.len());
        let Some(lower) = linalg::sound_cholesky(precision.clone(), 1e-13) else { return Ok(None) };
        linalg::solve_lower(&lower, offset.as_mut_slice());
        linalg::solve_lower_transposed(&lower, offset.as_mut_slice());
        let (mean, root) = (start + &offset, linalg::invert_lower(&lower).transpose());

        let mut sums = self.model.sums(mean.as_slice(), Query::Expect(root.clone()))?;
        let log_joint =
            sums.values[0] + self.prior.log_kernel(mean.as_slice(), &mut sums.gradients);
        let bound = log_joint
            + 0.5 * (mean.len() as f64 - self.prior.trace(&root)?)
            + self.prior.log_normalisers(&lower);
        self.prior.add_precision(&mut sums.hessian)?;
        let (mut change, gradient) = (sums.hessian - precision, Vector::from_vec(sums.gradients));
        change.fill_upper_triangle_with_lower_triangle();

        let step = pack(&change, &(&change * offset + &gradient), 1.0);
        let whitened = linalg::product(transposed(&root), &linalg::product(&change, &root)?)?;
        let whitened_step =
            pack(&whitened, &root.tr_mul(&gradient), std::f64::consts::FRAC_1_SQRT_2);
        Ok(bound.is_finite().then_some(Iterate {
            mean,
            lower,
            bound,
            natural,
            step,
            whitened_step,
        }))
    }
}

/// The damped step from the mix of recent iterates whose own step is shortest.
fn extrapolate(here: &Iterate, history: &VecDeque<Change>) -> Vector {
    let count = history.len();
    let mut lower = linalg::zeros(count, count);
    for (row, column) in (0..count).flat_map(|row| (0..=row).map(move |column| (row, column))) {
        let product = history[row].whitened_step.dot(&history[column].whitened_step);
        lower[(row, column)] = if row == column { product * (1.0 + 1e-8) } else { product };
    }
    let mut natural = &here.natural + &here.step * DAMPING;
    if let Some(lower) = linalg::cholesky(lower) {
        let mut shares: Vec<f64> =
            history.iter().map(|change| change.whitened_step.dot(&here.whitened_step)).collect();
        linalg::solve_lower(&lower, &mut shares);
        linalg::solve_lower_transposed(&lower, &mut shares);
        history
            .iter()
            .zip(shares)
            .for_each(|(change, share)| natural.axpy(-share, &change.damped_target, 1.0));
    }
    natural
}

/// The matrix's lower triangle, with its diagonal scaled, and then the vector.
fn pack(matrix: &Matrix, vector: &Vector, diagonal_scale: f64) -> Vector {
    let mut packed = Vec::with_capacity(vector.len() * (vector.len() + 3) / 2);
    for (index, column) in matrix.as_slice().chunks_exact(vector.len()).enumerate() {
        packed.push(column[index] * diagonal_scale);
        packed.extend_from_slice(&column[index + 1..]);
    }
    packed.extend(vector);
    packed.into()
}

fn unpack(packed: &Vector, size: usize) -> (Matrix, Vector) {
    let (mut matrix, mut rest) = (linalg::zeros(size, size), packed.as_slice());
    for (index, column) in matrix.as_mut_slice().chunks_exact_mut(size).enumerate() {
        column[index..].copy_from_slice(&rest[..size - index]);
        rest = &rest[size - index..];
    }
    (matrix, Vector::from_column_slice(rest))
}
