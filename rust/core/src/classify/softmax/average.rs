//! E[pₖ], E[pₖpₗ] and E[log Σ exp η] over each row's Gaussian logits, at fixed points.
//!
//! The differences from the first class have covariance Cₐᵦ = (Dₐ₀ + Dᵦ₀ − Dₐᵦ)/2, where D holds
//! the variances of pairs. Each lane factorises its own C.

use std::sync::Arc;

use super::logits::{BlockLogits, Logits};
use super::nodes::Nodes;
use super::points::{LONGEST_SHARED, Spread, add_pairs, add_point};
use super::{pair_index, tempering};
use crate::kernels::{Lanes, Pack, Panel, dispatch};
use crate::{Matrix, Result};

/// A row takes more points once its largest variance passes each of these. The change is spread
/// over a further half, so that averages are continuous.
const WIDER: [f64; 3] = [0.05, 0.5, 150.0];

pub struct Rule {
    /// Points for ever wider rows; `None` for logits that are certain.
    nodes: Option<[Arc<Nodes>; 4]>,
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
        let spread = |tier: usize| Nodes::evenly_spread(dimension, points[tier] / 2);
        let all = || Ok([Nodes::on_axes(dimension), spread(0)?, spread(1)?, spread(2)?]);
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
        let [means, lower, solved, sums] =
            [classes, classes * classes, classes * classes, out.columns()]
                .map(|size| vec![zero; size]);
        let scratch = [(); 3].map(|()| means.clone());
        let mut space = Space { means, scratch, lower, solved, sums };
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
                None => add_point(&mut space.means, &mut space.sums),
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
    scratch: [Vec<Pack<S>>; 3],
    lower: Vec<Pack<S>>,
    solved: Vec<Pack<S>>,
    sums: Vec<Pack<S>>,
}

impl<S: Lanes> Space<S> {
    #[inline(always)]
    fn average(&mut self, rules: &[Arc<Nodes>; 4], rows: (&Panel, usize), tempers: bool) {
        let (classes, [zero, one]) =
            (self.means.len(), [self.means[0].constant(0.0), self.means[0].constant(1.0)]);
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
        let (mut left, largest) = (one, largest * cooling * cooling);
        for (tier, nodes) in rules.iter().enumerate() {
            let mut beyond = zero;
            if let Some(limit) = WIDER.get(tier) {
                beyond = (largest * (2.0 / limit) - 2.0).max(zero).min(one);
            }
            let share = std::mem::replace(&mut left, beyond) - beyond;
            if share.greatest() > 0.0 {
                let Nodes { points, reach } = &**nodes;
                let is_narrow = largest.greatest().sqrt() * reach <= LONGEST_SHARED;
                self.add_points(points, share / (2 * points.ncols()) as f64, is_narrow);
            }
        }
        for (index, sum) in self.sums[classes..].iter_mut().enumerate() {
            *sum = *sum * if index == 0 { temperature } else { cooling };
        }
    }

    #[inline(always)]
    fn add_points(&mut self, nodes: &Matrix, weight: Pack<S>, is_narrow: bool) {
        match (self.means.len(), self.sums.len()) {
            (3, 3) => self.add_in_registers::<3, 3>(nodes, weight, is_narrow),
            (3, 7) => self.add_in_registers::<3, 7>(nodes, weight, is_narrow),
            (4, 4) => self.add_in_registers::<4, 4>(nodes, weight, is_narrow),
            (4, 11) => self.add_in_registers::<4, 11>(nodes, weight, is_narrow),
            _ => {
                let Self { means, lower, scratch: [bases, ups, downs], sums, .. } = self;
                add_pairs(
                    nodes,
                    weight,
                    Spread { means, lower, is_narrow },
                    [bases, ups, downs],
                    sums,
                )
            }
        }
    }

    /// With a few classes, arrays of known length can stay in registers.
    #[inline(always)]
    fn add_in_registers<const CLASSES: usize, const SUMS: usize>(
        &mut self,
        nodes: &Matrix,
        weight: Pack<S>,
        is_narrow: bool,
    ) {
        let ([bases, ups, downs], mut sums) = (&mut [[weight; CLASSES]; 3], [weight; SUMS]);
        sums.copy_from_slice(&self.sums);
        let (means, lower) = (&self.means[..CLASSES], &self.lower[..CLASSES * CLASSES]);
        add_pairs(
            nodes,
            weight,
            Spread { means, lower, is_narrow },
            [bases, ups, downs],
            &mut sums,
        );
        self.sums.copy_from_slice(&sums);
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
