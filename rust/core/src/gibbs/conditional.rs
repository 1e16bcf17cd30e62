//! The coefficients given their prior variances V = τ²W: β ~ N(m, σ²Σ), with Σ⁻¹ = AᵀA + V⁻¹.
//!
//! With β and σ integrated out, p(y | V) ∝ |I + AVAᵀ|^(−½)·S^(−n/2), where S is the penalised sum of
//! squares. Wide data factor I + AVAᵀ in place of Σ⁻¹, and draw β as Bhattacharya, Chakraborty and
//! Mallick (2016) do.

use super::random::normal;
use crate::kernels::dot;
use crate::linear::Reduced;
use crate::mcmc::Stream;
use crate::{Matrix, Result, linalg};

/// A factor with a smaller pivot, relative to its diagonal entry, has too few digits left.
const LEAST_PIVOT: f64 = 1e-11;

/// What does not depend on τ.
pub struct Weighted<'a> {
    problem: &'a Reduced,
    locals: &'a [f64],
    /// AWAᵀ, for wide data.
    kernel: Matrix,
}

pub struct Conditional<'a> {
    problem: &'a Reduced,
    variances: Vec<f64>,
    lower: Matrix,
    /// m for tall data, and L⁻¹t for wide.
    solved: Vec<f64>,
    /// S
    pub squares: f64,
    /// log p(y | V), up to a constant.
    pub log_evidence: f64,
}

impl<'a> Weighted<'a> {
    pub fn new(problem: &'a Reduced, locals: &'a [f64]) -> Result<Self> {
        if problem.gram.is_some() {
            return Ok(Self { problem, locals, kernel: Matrix::zeros(0, 0) });
        }
        let (mut rows, roots) = (problem.rows.clone(), locals.iter().map(|local| local.sqrt()));
        linalg::scale_columns(&mut rows, &roots.collect::<Vec<_>>());
        Ok(Self { problem, locals, kernel: linalg::gram(&rows)? })
    }

    /// `None` where rounding would decide the answer.
    pub fn at(&self, scale: f64) -> Result<Option<Conditional<'a>>> {
        let (problem, square) = (self.problem, scale * scale);
        let variances: Vec<_> = self.locals.iter().map(|local| square * local).collect();
        let (lower, solved, squares, log_determinant) = match &problem.gram {
            Some(gram) => {
                let Some(lower) = factor(gram.clone(), |index| variances[index].recip())? else {
                    return Ok(None);
                };
                let mut mean = problem.overlaps.clone();
                linalg::solve_factored(&lower, &mut mean);
                let errors = problem.errors(&mean);
                let penalty: f64 = mean.iter().zip(&variances).map(|(m, v)| m * m / v).sum();
                let pivots = (0..mean.len()).map(|j| lower[(j, j)] * variances[j].sqrt());
                let log_determinant = linalg::log_determinant(pivots);
                (lower, mean, dot(&errors, &errors) + penalty, log_determinant)
            }
            None => {
                let Some(lower) = factor(&self.kernel * square, |_| 1.0)? else { return Ok(None) };
                let mut solved = problem.targets.as_slice().to_vec();
                linalg::solve_lower(&lower, &mut solved);
                let log_determinant = linalg::log_determinant(lower.diagonal().iter().copied());
                let squares = dot(&solved, &solved);
                (lower, solved, squares, log_determinant)
            }
        };
        let squares = squares + problem.residual;
        let log_evidence = -0.5 * (log_determinant + problem.observations() * squares.ln());
        let found = Conditional { problem, variances, lower, solved, squares, log_evidence };
        Ok(log_evidence.is_finite().then_some(found))
    }
}

fn factor(mut matrix: Matrix, added: impl Fn(usize) -> f64) -> Result<Option<Matrix>> {
    (0..matrix.nrows()).for_each(|index| matrix[(index, index)] += added(index));
    linalg::sound_cholesky(matrix, LEAST_PIVOT)
}

impl Conditional<'_> {
    pub fn mean(&self) -> Vec<f64> {
        match self.problem.gram {
            Some(_) => self.solved.clone(),
            None => self.through_rows(self.solved.clone()),
        }
    }

    /// The diagonal of Σ.
    pub fn variances(&self) -> Result<Vec<f64>> {
        let inverse = linalg::invert_lower(&self.lower)?;
        let squares = |matrix: &Matrix| -> Vec<f64> {
            matrix.as_slice().chunks_exact(matrix.nrows()).map(|each| dot(each, each)).collect()
        };
        if self.problem.gram.is_some() {
            return Ok(squares(&inverse));
        }
        let explained = squares(&linalg::product(&inverse, &self.problem.rows)?);
        let each = self.variances.iter().zip(explained).zip(&self.problem.squares);
        // The variance given all other coefficients bounds what the subtraction may leave.
        Ok(each.map(|((v, part), own)| (v * (1.0 - v * part)).max(v / (1.0 + v * own))).collect())
    }

    pub fn draw(&self, noise: f64, stream: &mut Stream) -> Vec<f64> {
        let mut scaled_normal = |variance: f64| noise * variance.sqrt() * normal(stream);
        let (mut draw, other) = if self.problem.gram.is_some() {
            let mut draw: Vec<_> = self.solved.iter().map(|_| scaled_normal(1.0)).collect();
            linalg::solve_lower_transposed(&self.lower, &mut draw);
            (draw, self.solved.clone())
        } else {
            let from_prior: Vec<_> = self.variances.iter().map(|&v| scaled_normal(v)).collect();
            let mut errors = self.problem.errors(&from_prior);
            errors.iter_mut().for_each(|error| *error += scaled_normal(1.0));
            linalg::solve_lower(&self.lower, &mut errors);
            (from_prior, self.through_rows(errors))
        };
        crate::kernels::add_scaled(&mut draw, 1.0, &other);
        draw
    }

    /// VAᵀL⁻ᵀ·`solved`
    fn through_rows(&self, mut solved: Vec<f64>) -> Vec<f64> {
        linalg::solve_lower_transposed(&self.lower, &mut solved);
        let overlaps = self.problem.overlaps_with(&solved);
        overlaps.iter().zip(&self.variances).map(|(overlap, variance)| overlap * variance).collect()
    }
}
