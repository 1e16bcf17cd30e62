//! E[pₖ], E[pₖpₗ] and E[log Σ exp η] over each row's Gaussian logits, at fixed points.
//!
//! The differences from the first class have covariance Cₐᵦ = (Dₐ₀ + Dᵦ₀ − Dₐᵦ)/2, where D holds
//! the variances of pairs. Each lane factorises its own C.

#![allow(clippy::needless_range_loop)] // several arrays are indexed in step

use super::logits::{BlockLogits, Logits};
use super::{nodes, pair_index, tempering};
use crate::kernels::{Lanes, Pack, Panel, dispatch};
use crate::{Matrix, Result};

/// A row takes more points once its largest variance passes each of these. The change is spread
/// over a further half, so that averages are continuous.
const WIDER: [f64; 3] = [0.05, 0.5, 150.0];

pub struct Rule {
    /// Points, as columns, for ever wider rows; `None` for logits that are certain.
    nodes: Option<[Matrix; 4]>,
    wanted: Wanted,
}

/// Each includes those before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Probabilities,
    Normaliser,
    Pairs,
}

/// For each row: E[pₖ] for each class, then E[log Σ exp η], then E[pₖpₗ] for each pair, as wanted.
pub type Averages = Panel;

impl Rule {
    /// `points` are for rows past each of [`WIDER`].
    pub fn new(logits: &Logits, points: [usize; 3], wanted: Wanted) -> Result<Self> {
        let dimension = logits.order.len() - 1;
        let spread = |tier: usize| nodes::evenly_spread(dimension, points[tier] / 2);
        let all = || Ok([nodes::on_axes(dimension), spread(0)?, spread(1)?, spread(2)?]);
        Ok(Self { nodes: (!logits.is_point()).then(all).transpose()?, wanted })
    }

    pub fn average(&self, spread: &BlockLogits, out: &mut Averages) {
        let classes = spread.means.columns();
        let more = match self.wanted {
            Wanted::Probabilities => 0,
            Wanted::Normaliser => 1,
            Wanted::Pairs => 1 + pair_index(classes, 0),
        };
        out.reshape(spread.means.rows(), classes + more);
        dispatch!(|simd| self.sweep(simd, spread, out))
    }

    #[inline(always)]
    fn sweep<S: Lanes>(&self, simd: S, spread: &BlockLogits, out: &mut Averages) {
        let (classes, zero) = (spread.means.columns(), Pack::splat(simd, 0.0));
        let [means, shifts, logits, lower, solved, sums] =
            [classes, classes, classes, classes * classes, classes * classes, out.columns()]
                .map(|size| vec![zero; size]);
        let mut space = Space { means, shifts, logits, lower, solved, sums };
        for row in (0..out.padded_rows()).step_by(S::F64_LANES) {
            space.sums.fill(zero);
            for class in 0..classes {
                space.means[class] = Pack::load(simd, &spread.means.column(class)[row..]);
            }
            match &self.nodes {
                _ if row >= out.rows() => {}
                Some(rules) => {
                    space.average(rules, (&spread.variances, row), self.wanted == Wanted::Pairs)
                }
                None => add_point(&mut space.means, zero + 1.0, &mut space.sums),
            }
            for (column, sum) in space.sums.iter().enumerate() {
                sum.store(&mut out.column_mut(column)[row..]);
            }
        }
    }
}

/// The working numbers of one register of rows.
struct Space<S: Lanes> {
    means: Vec<Pack<S>>,
    shifts: Vec<Pack<S>>,
    logits: Vec<Pack<S>>,
    lower: Vec<Pack<S>>,
    solved: Vec<Pack<S>>,
    sums: Vec<Pack<S>>,
}

impl<S: Lanes> Space<S> {
    #[inline(always)]
    fn average(&mut self, rules: &[Matrix; 4], rows: (&Panel, usize), tempers: bool) {
        let (classes, zero, one) = (self.means.len(), self.shifts[0], self.shifts[0] + 1.0);
        let (mut largest, mut temperature) = (factorise(rows, zero, classes, &mut self.lower), one);
        if tempers && largest.greatest() > 1.0 {
            let traded = tempering::traded_variance(&self.lower, &mut self.solved, classes);
            largest = factorise(rows, traded * 2.0, classes, &mut self.lower);
            temperature = tempering::temperature(traded);
        }
        let cooling = one / temperature;
        for value in self.means.iter_mut().chain(&mut self.lower) {
            *value = *value * cooling;
        }
        let mut left = one;
        for (tier, nodes) in rules.iter().enumerate() {
            let mut beyond = zero;
            if let Some(limit) = WIDER.get(tier) {
                beyond = (largest * cooling * cooling * (2.0 / limit) - 2.0).max(zero).min(one);
            }
            let share = std::mem::replace(&mut left, beyond) - beyond;
            if share.greatest() > 0.0 {
                self.add_points(nodes, share / (2 * nodes.ncols()) as f64);
            }
        }
        for (index, sum) in self.sums[classes..].iter_mut().enumerate() {
            *sum = *sum * if index == 0 { temperature } else { cooling };
        }
    }

    #[inline(always)]
    fn add_points(&mut self, nodes: &Matrix, weight: Pack<S>) {
        match (self.means.len(), self.sums.len()) {
            (3, 3) => self.add_in_registers::<3, 3>(nodes, weight),
            (3, 7) => self.add_in_registers::<3, 7>(nodes, weight),
            (4, 4) => self.add_in_registers::<4, 4>(nodes, weight),
            (4, 11) => self.add_in_registers::<4, 11>(nodes, weight),
            _ => {
                let space = [&mut self.shifts[..], &mut self.logits, &mut self.sums];
                add_points(nodes, weight, (&self.means, &self.lower), space)
            }
        }
    }

    /// With a few classes, arrays of known length can stay in registers.
    #[inline(always)]
    fn add_in_registers<const CLASSES: usize, const SUMS: usize>(
        &mut self,
        nodes: &Matrix,
        weight: Pack<S>,
    ) {
        let ([mut shifts, mut logits], mut sums) = ([[self.shifts[0]; CLASSES]; 2], [weight; SUMS]);
        sums.copy_from_slice(&self.sums);
        let row = (&self.means[..CLASSES], &self.lower[..CLASSES * CLASSES]);
        add_points(nodes, weight, row, [&mut shifts, &mut logits, &mut sums]);
        self.sums.copy_from_slice(&sums);
    }
}

#[inline(always)]
fn add_points<S: Lanes>(
    nodes: &Matrix,
    weight: Pack<S>,
    (means, lower): (&[Pack<S>], &[Pack<S>]),
    [shifts, logits, sums]: [&mut [Pack<S>]; 3],
) {
    for node in nodes.as_slice().chunks_exact(shifts.len() - 1) {
        stretch(lower, node, shifts);
        for sign in [weight.constant(1.0), weight.constant(-1.0)] {
            for ((logit, shift), mean) in logits.iter_mut().zip(&*shifts).zip(means) {
                *logit = shift.mul_add(sign, *mean);
            }
            add_point(logits, weight, sums);
        }
    }
}

/// Fills rows and columns 1.. of the row-major factor of C, with `less` taken from every pair's
/// variance, and gives the largest of those.
#[inline(always)]
fn factorise<S: Lanes>(
    (variances, row): (&Panel, usize),
    less: Pack<S>,
    classes: usize,
    lower: &mut [Pack<S>],
) -> Pack<S> {
    let (simd, mut largest) = (lower[0].simd, lower[0]);
    for later in 1..classes {
        let own = Pack::load(simd, &variances.column(pair_index(later, 0))[row..]) - less;
        largest = largest.max(own);
        for earlier in 1..=later {
            let mut rest = own;
            if earlier < later {
                let between =
                    Pack::load(simd, &variances.column(pair_index(later, earlier))[row..]) - less;
                let other =
                    Pack::load(simd, &variances.column(pair_index(earlier, 0))[row..]) - less;
                (largest, rest) = (largest.max(between), (own + other - between) * 0.5);
            }
            for known in 1..earlier {
                rest = rest - lower[later * classes + known] * lower[earlier * classes + known];
            }
            lower[later * classes + earlier] = match earlier < later {
                true => rest / lower[earlier * classes + earlier],
                false => rest.max(own * 1e-12 + 1e-200).sqrt(),
            };
        }
    }
    largest
}

#[inline(always)]
fn stretch<S: Lanes>(lower: &[Pack<S>], node: &[f64], shifts: &mut [Pack<S>]) {
    for class in 1..shifts.len() {
        let mut shift = shifts[0];
        for (entry, &coordinate) in lower[class * shifts.len() + 1..][..class].iter().zip(node) {
            shift = entry.mul_add(entry.constant(coordinate), shift);
        }
        shifts[class] = shift;
    }
}

/// `logits` is overwritten.
#[inline(always)]
fn add_point<S: Lanes>(logits: &mut [Pack<S>], weight: Pack<S>, sums: &mut [Pack<S>]) {
    let (mut highest, mut total) = (logits[0], weight.constant(0.0));
    for logit in &logits[1..] {
        highest = highest.max(*logit);
    }
    for logit in logits.iter_mut() {
        // The floor keeps the product of two probabilities out of the subnormal range.
        *logit = (*logit - highest).max(weight.constant(-300.0)).exp();
        total = total + *logit;
    }
    let (inverse, (singles, rest)) =
        (weight.constant(1.0) / total, sums.split_at_mut(logits.len()));
    if let Some(normaliser) = rest.first_mut() {
        *normaliser = (highest + total.ln()).mul_add(weight, *normaliser);
    }
    for class in 0..logits.len() {
        logits[class] = logits[class] * inverse;
        let weighted = logits[class] * weight;
        singles[class] = singles[class] + weighted;
        if class > 0 && rest.len() > 1 {
            for (sum, other) in rest[1 + pair_index(class, 0)..].iter_mut().zip(&logits[..class]) {
                *sum = other.mul_add(weighted, *sum);
            }
        }
    }
}
