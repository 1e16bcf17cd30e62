//! The Gaussian q = N(m, H⁻¹) that maximises the evidence bound E_q[log p(y, θ)] + entropy.
//!
//! Its fixed point is Newton's with expectations under q: H = P + XᵀE[W]X, and E[gradient] = 0.
//! Undamped, that iteration cycles near separation, and damped it crawls. So steps in the natural
//! parameters (H, Hm) are extrapolated from the last few (Anderson, 1965), and where that fails
//! they are halved until the bound rises.
//!
//! Only the data's share of the natural parameters is iterated. The log of a learned precision can
//! then move beside them, and q follows it exactly.

use std::collections::VecDeque;

use super::learning::{self, LEAST_MULTIPLIER, Update};
use super::model::Model;
use super::prior::Prior;
use super::question::Query;
use super::solver::Solved;
use crate::kernels::{add_scaled, dot};
use crate::{Matrix, Result, Vector, linalg};

/// The share of each step that is taken.
const DAMPING: f64 = 0.8;
/// The most that an extrapolation moves the log of a learned precision. With no signal its steps
/// are all but equal, which points to a place so far up that rounding hides the way back.
const LONGEST_LEAP: f64 = 4.0;
/// Steps remembered, as far as they fit in this many numbers.
const HISTORY: usize = 8;
const HISTORY_NUMBERS: usize = 30_000_000;

pub struct Variational<'a> {
    pub model: &'a Model<'a>,
    /// Before any multiplier.
    pub prior: &'a Prior,
    pub learns: bool,
    pub start: &'a Solved,
    /// The order in which softmax averages over the classes. A change would be a jump in the bound.
    pub order: Vec<usize>,
    /// The length of a step, in posterior standard deviations, that counts as none.
    pub tolerance: f64,
    pub most_iterations: usize,
}

pub(super) struct Iterate {
    pub fit: Solved,
    /// What the steps should raise: the bound, less any penalty on a learned precision.
    merit: f64,
    /// The natural parameters, and the full step from them, as [`pack`] lays them out.
    pub natural: Vector,
    step: Vector,
    /// The step in coordinates where its length is the distance that it moves q.
    whitened_step: Vector,
}

/// The differences between two successive iterates.
struct Change {
    damped_target: Vector,
    whitened_step: Vector,
    /// The products of that step with itself, and with those of ever earlier changes.
    overlaps: Vec<f64>,
}

impl Change {
    fn between(here: Iterate, next: &Iterate, earlier: &VecDeque<Self>) -> Self {
        let mut damped_target = &next.natural - here.natural;
        damped_target.axpy(DAMPING, &(&next.step - here.step), 1.0);
        let whitened_step = &next.whitened_step - here.whitened_step;
        let steps =
            [&whitened_step].into_iter().chain(earlier.iter().map(|change| &change.whitened_step));
        let overlaps = steps.map(|step| dot(step.as_slice(), whitened_step.as_slice())).collect();
        Self { damped_target, whitened_step, overlaps }
    }
}

/// Steps can stop shrinking: softmax's expectations are rough, and on separated classes the bound
/// can be all but flat in a learned precision.
#[derive(Default)]
struct Progress {
    /// The distance and the bound when either last improved by much.
    mark: Option<(f64, f64)>,
    idle_steps: usize,
}

impl Progress {
    fn has_ended(&mut self, here: &Iterate) -> bool {
        let (distance, bound) = (here.whitened_step.norm(), here.fit.log_evidence);
        self.idle_steps += 1;
        if self.mark.is_none_or(|mark| distance < 0.5 * mark.0 || bound > mark.1 + 0.05) {
            let (least, highest) = self.mark.unwrap_or((distance, bound));
            (self.mark, self.idle_steps) = (Some((distance.min(least), bound.max(highest))), 0);
        }
        self.idle_steps >= HISTORY
    }
}

impl Variational<'_> {
    /// `None` if H has too few digits to work with.
    pub fn run(&self) -> Result<Option<Solved>> {
        let Some(end) = self.climb(self.natural_start()?)? else { return Ok(None) };
        let has_stalled = end.fit.converged && end.whitened_step.norm() > self.tolerance;
        let fit = if has_stalled && self.learns { self.search_precision(end)? } else { end.fit };
        Ok(Some(Solved { iterations: self.start.iterations + fit.iterations, ..fit }))
    }

    /// The last iterate, whose fit counts the steps taken here.
    pub(super) fn climb(&self, natural: Vector) -> Result<Option<Iterate>> {
        let Some(mut here) = self.visit(natural)? else { return Ok(None) };
        let mut history = VecDeque::new();
        let remembered = (HISTORY_NUMBERS / (2 * here.step.len())).clamp(2, HISTORY);
        let (mut steps, mut enough, mut progress) = (0, self.tolerance, Progress::default());
        while here.whitened_step.norm() > enough && steps < self.most_iterations {
            let Some(next) = self.improve(&here, &mut history, steps == 0)? else {
                enough = 1.0; // the expectations' own error has stopped the bound from rising
                break;
            };
            history.truncate(remembered - 1);
            history.push_front(Change::between(here, &next, &history));
            (here, steps) = (next, steps + 1);
            if (self.learns || self.model.predictors() > 1) && progress.has_ended(&here) {
                enough = 1.0;
            }
        }
        (here.fit.iterations, here.fit.converged) = (steps, here.whitened_step.norm() <= enough);
        Ok(Some(here))
    }

    fn natural_start(&self) -> Result<Vector> {
        let Solved { mean, lower, multiplier, .. } = self.start;
        let (prior, mut pull) = (self.prior.times(*multiplier), Vector::zeros(mean.len()));
        let mut negated = -linalg::gram(lower)?;
        prior.add_precision(&mut negated)?;
        prior.log_kernel(mean.as_slice(), pull.as_mut_slice());
        Ok(-pack(&negated, &pull, -multiplier.ln(), 1.0))
    }

    fn improve(
        &self,
        here: &Iterate,
        history: &mut VecDeque<Change>,
        is_first: bool,
    ) -> Result<Option<Iterate>> {
        let (distance, bound) = (here.whitened_step.norm(), here.merit);
        // Close to the fixed point the bound changes by less than its error, and the distance decides.
        let is_better = |next: &Iterate| {
            next.merit >= bound
                || (next.whitened_step.norm() < distance && next.merit > bound - distance)
        };
        if !history.is_empty() {
            if let Some(next) = self.visit(extrapolate(here, history)?)?.filter(is_better) {
                return Ok(Some(next));
            }
            history.clear();
        }
        // A first step from the Laplace fit can raise the precision a thousandfold.
        let first = if is_first && distance < 2.0 { 1.0 } else { DAMPING.min(10.0 / distance) };
        for halvings in 0..12 {
            let natural = &here.natural + &here.step * (first * 0.5_f64.powi(halvings));
            if let Some(next) = self.visit(natural)?.filter(is_better) {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// One pass at the Gaussian that the prior and these natural parameters make, if they make one.
    fn visit(&self, natural: Vector) -> Result<Option<Iterate>> {
        let start = &self.start.mean;
        let (curvature, mut offset, logarithm) = unpack(&natural, start.len());
        let multiplier = logarithm.exp().max(LEAST_MULTIPLIER);
        let (prior, mut precision) = (self.prior.times(multiplier), curvature.clone());
        prior.add_precision(&mut precision)?;
        prior.log_kernel(start.as_slice(), offset.as_mut_slice());
        let Some(lower) = linalg::sound_cholesky(precision, 1e-13)? else { return Ok(None) };
        linalg::solve_factored(&lower, offset.as_mut_slice());
        let (mean, root) = (start + &offset, linalg::inverse_root(&lower)?);

        let query = Query::Expect { root: root.clone(), order: self.order.clone() };
        let (mut sums, trace) = (self.model.sums(mean.as_slice(), query)?, prior.trace(&root)?);
        let bound = sums.values[0]
            + prior.log_kernel(mean.as_slice(), &mut sums.gradients)
            + 0.5 * (mean.len() as f64 - trace)
            + prior.log_normalisers(&lower);
        let (mut change, gradient) = (sums.hessian - curvature, Vector::from_vec(sums.gradients));
        linalg::mirror_lower(&mut change);

        let update = self.learns.then(|| learning::update(&prior, multiplier, &mean, trace));
        let Update { step: rise, effective, penalty } = update.unwrap_or_default();
        let floored = multiplier.ln() - logarithm;
        let step =
            pack(&change, &(&change * offset + &gradient), floored + rise.clamp(-2.0, 2.0), 1.0);
        let whitened_step = pack(
            &linalg::congruence(&root, change)?,
            &root.tr_mul(&gradient),
            (floored + rise) * effective.max(1.0).sqrt(),
            std::f64::consts::FRAC_1_SQRT_2,
        );
        let fit = Solved {
            mean,
            lower,
            curvatures: None,
            log_evidence: bound,
            variational: true,
            multiplier,
            ..*self.start
        };
        Ok(bound.is_finite().then_some(Iterate {
            fit,
            merit: bound - penalty,
            natural,
            step,
            whitened_step,
        }))
    }
}

/// The damped step from the mix of recent iterates whose own step is shortest.
fn extrapolate(here: &Iterate, history: &VecDeque<Change>) -> Result<Vector> {
    let count = history.len();
    let mut lower = linalg::zeros(count, count);
    for (row, column) in (0..count).flat_map(|row| (0..=row).map(move |column| (row, column))) {
        let product = history[column].overlaps[row - column];
        lower[(row, column)] = if row == column { product * (1.0 + 1e-8) } else { product };
    }
    let mut natural = &here.natural + &here.step * DAMPING;
    if let Some(lower) = linalg::cholesky(lower)? {
        let mut shares: Vec<f64> = history
            .iter()
            .map(|change| dot(change.whitened_step.as_slice(), here.whitened_step.as_slice()))
            .collect();
        linalg::solve_factored(&lower, &mut shares);
        history.iter().zip(shares).for_each(|(change, share)| {
            add_scaled(natural.as_mut_slice(), -share, change.damped_target.as_slice())
        });
    }
    let last = natural.len() - 1;
    let logarithm = here.natural[last];
    natural[last] = natural[last].clamp(logarithm - LONGEST_LEAP, logarithm + LONGEST_LEAP);
    Ok(natural)
}

/// The matrix's lower triangle, with its diagonal scaled, then the vector, then the number.
fn pack(matrix: &Matrix, vector: &Vector, number: f64, diagonal_scale: f64) -> Vector {
    let mut packed = Vec::with_capacity(vector.len() * (vector.len() + 3) / 2 + 1);
    for (index, column) in matrix.as_slice().chunks_exact(vector.len()).enumerate() {
        packed.push(column[index] * diagonal_scale);
        packed.extend_from_slice(&column[index + 1..]);
    }
    packed.extend(vector);
    packed.push(number);
    packed.into()
}

fn unpack(packed: &Vector, size: usize) -> (Matrix, Vector, f64) {
    let (mut matrix, mut rest) = (linalg::zeros(size, size), packed.as_slice());
    for (index, column) in matrix.as_mut_slice().chunks_exact_mut(size).enumerate() {
        column[index..].copy_from_slice(&rest[..size - index]);
        rest = &rest[size - index..];
    }
    (matrix, Vector::from_column_slice(&rest[..size]), rest[size])
}
