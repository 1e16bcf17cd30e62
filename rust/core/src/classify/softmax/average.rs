//! E[pₖ], E[pₖpₗ] and E[log Σ exp η] over each row's Gaussian logits, at fixed points.
//!
//! The differences from the first class have covariance Cₐᵦ = (Dₐ₀ + Dᵦ₀ − Dₐᵦ)/2, where D holds
//! the variances of pairs. Each lane factorises its own C.

#![allow(clippy::needless_range_loop)] // several arrays are indexed in step

use super::logits::{Logits, Spread};
use super::{nodes, pair_index};
use crate::kernels::{Lanes, Pack, Panel, dispatch};
use crate::{Matrix, Result};

/// A row with no variance above this needs only the points on the axes.
const NARROW: f64 = 0.03;

pub struct Rule {
    /// Points, as columns, for narrow rows and for the others; `None` for logits that are certain.
    nodes: Option<[Matrix; 2]>,
    with_pairs: bool,
}

/// For each row: E[pₖ] for each class, then E[log Σ exp η], then E[pₖpₗ] for each pair if asked.
pub type Averages = Panel;

impl Rule {
    pub fn new(logits: &Logits, points: usize, with_pairs: bool) -> Result<Self> {
        let dimension = logits.order.len() - 1;
        let both = || Ok([nodes::on_axes(dimension), nodes::evenly_spread(dimension, points / 2)?]);
        Ok(Self { nodes: (!logits.is_point()).then(both).transpose()?, with_pairs })
    }

    pub fn average(&self, spread: &Spread, out: &mut Averages) {
        let classes = spread.means.columns();
        out.reshape(
            spread.means.rows(),
            classes + 1 + if self.with_pairs { pair_index(classes, 0) } else { 0 },
        );
        dispatch!(|simd| self.sweep(simd, spread, out))
    }

    #[inline(always)]
    fn sweep<S: Lanes>(&self, simd: S, spread: &Spread, out: &mut Averages) {
        let (classes, zero, one) =
            (spread.means.columns(), Pack::splat(simd, 0.0), Pack::splat(simd, 1.0));
        let (mut means, mut shifts, mut logits) =
            (vec![zero; classes], vec![zero; classes], vec![zero; classes]);
        let (mut lower, mut sums) = (vec![zero; classes * classes], vec![zero; out.columns()]);
        for row in (0..out.padded_rows()).step_by(S::F64_LANES) {
            sums.fill(zero);
            for class in 0..classes {
                means[class] = Pack::load(simd, &spread.means.column(class)[row..]);
            }
            if let Some([on_axes, spread_out]) = &self.nodes {
                let is_wide = (factorise(&spread.variances, row, classes, &mut lower) - NARROW)
                    .if_positive(one, zero);
                for (nodes, share) in [(on_axes, one - is_wide), (spread_out, is_wide)] {
                    let (count, weight) = (
                        if share.greatest() > 0.0 { nodes.ncols() } else { 0 },
                        share / (2 * nodes.ncols()) as f64,
                    );
                    for node in nodes.as_slice().chunks_exact(classes - 1).take(count) {
                        stretch(&lower, node, &mut shifts);
                        for sign in [one, -one] {
                            for class in 0..classes {
                                logits[class] = shifts[class].mul_add(sign, means[class]);
                            }
                            add_point(&mut logits, weight, &mut sums);
                        }
                    }
                }
            } else {
                add_point(&mut means, one, &mut sums);
            }
            for (column, sum) in sums.iter().enumerate() {
                sum.store(&mut out.column_mut(column)[row..]);
            }
        }
    }
}

/// Fills rows and columns 1.. of the row-major factor of C, and gives the largest variance.
#[inline(always)]
fn factorise<S: Lanes>(
    variances: &Panel,
    row: usize,
    classes: usize,
    lower: &mut [Pack<S>],
) -> Pack<S> {
    let (simd, mut largest) = (lower[0].simd, lower[0]);
    for later in 1..classes {
        let own = Pack::load(simd, &variances.column(pair_index(later, 0))[row..]);
        largest = largest.max(own);
        for earlier in 1..=later {
            let mut rest = own;
            if earlier < later {
                let between =
                    Pack::load(simd, &variances.column(pair_index(later, earlier))[row..]);
                let other = Pack::load(simd, &variances.column(pair_index(earlier, 0))[row..]);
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
    rest[0] = (highest + total.ln()).mul_add(weight, rest[0]);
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
