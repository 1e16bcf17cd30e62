//! Adding the softmax at pairs of opposite points to the sums of one register of rows.
//!
//! exp(μ ± s) = exp(μ)·exp(±s), so a pair needs one exponential for each class but the first. Where
//! that could overflow, each point takes its own, relative to its highest logit.

#![allow(clippy::needless_range_loop)] // several arrays are indexed in step

use super::pair_index;
use crate::Matrix;
use crate::kernels::{Lanes, Pack};

/// The longest shift s for which exponentials are shared.
pub const LONGEST_SHARED: f64 = 100.0;
/// Logits this far under the highest count as that far, and probabilities as at least the second.
/// That keeps the product of two out of the subnormal range.
const DEEPEST: f64 = 300.0;
const LEAST_PROBABILITY: f64 = 1e-140;

/// The rows' logits: their means, and the row-major factor of their covariance.
pub struct Spread<'a, S: Lanes> {
    pub means: &'a [Pack<S>],
    pub lower: &'a [Pack<S>],
    /// Whether no point shifts a logit by more than [`LONGEST_SHARED`].
    pub is_narrow: bool,
}

/// Adds each of the nodes and its negative. The scratch space has one register for each class.
#[inline(always)]
pub fn add_pairs<S: Lanes>(
    nodes: &Matrix,
    weight: Pack<S>,
    Spread { means, lower, is_narrow }: Spread<S>,
    [bases, ups, downs]: [&mut [Pack<S>]; 3],
    sums: &mut [Pack<S>],
) {
    let classes = means.len();
    bases.copy_from_slice(means);
    let highest = exponentiate(bases, DEEPEST + 2.0 * LONGEST_SHARED);
    for node in nodes.as_slice().chunks_exact(classes - 1) {
        let mut taken_out = highest + highest;
        if is_narrow {
            (ups[0], downs[0]) = (bases[0], bases[0]);
            for class in 1..classes {
                let [up, down] = shift(lower, node, class).exp_both_ways();
                (ups[class], downs[class]) = (bases[class] * up, bases[class] * down);
            }
        } else {
            for class in 0..classes {
                let shift = shift(lower, node, class);
                (ups[class], downs[class]) = (means[class] + shift, means[class] - shift);
            }
            taken_out = exponentiate(ups, DEEPEST) + exponentiate(downs, DEEPEST);
        }
        add_normalised([&mut *ups, &mut *downs], taken_out, weight, sums);
    }
}

/// Adds the softmax of `logits`, which are overwritten.
#[inline(always)]
pub fn add_point<S: Lanes>(logits: &mut [Pack<S>], sums: &mut [Pack<S>]) {
    let highest = exponentiate(logits, DEEPEST);
    add_normalised([logits], highest, highest.constant(1.0), sums);
}

#[inline(always)]
fn shift<S: Lanes>(lower: &[Pack<S>], node: &[f64], class: usize) -> Pack<S> {
    let mut shift = lower[0].constant(0.0);
    for (entry, &coordinate) in lower[class * (node.len() + 1) + 1..][..class].iter().zip(node) {
        shift = entry.mul_add(entry.constant(coordinate), shift);
    }
    shift
}

/// Takes the exponentials of the logits less the highest, which it gives.
#[inline(always)]
fn exponentiate<S: Lanes>(logits: &mut [Pack<S>], deepest: f64) -> Pack<S> {
    let mut highest = logits[0];
    for logit in &logits[1..] {
        highest = highest.max(*logit);
    }
    for logit in logits {
        *logit = (*logit - highest).max(highest.constant(-deepest)).exp();
    }
    highest
}

/// From each point's exponentials, and the total over the points of what was taken from their logits.
#[inline(always)]
fn add_normalised<S: Lanes, const POINTS: usize>(
    points: [&mut [Pack<S>]; POINTS],
    taken_out: Pack<S>,
    weight: Pack<S>,
    sums: &mut [Pack<S>],
) {
    let (one, classes) = (weight.constant(1.0), points[0].len());
    let (mut product, mut inverses) = (one, [one; POINTS]);
    for point in 0..POINTS {
        let mut total = points[point][0];
        for class in 1..classes {
            total = total + points[point][class];
        }
        (product, inverses[point]) = (product * total, one / total);
    }
    let (singles, rest) = sums.split_at_mut(classes);
    if let Some(normaliser) = rest.first_mut() {
        *normaliser = (taken_out + product.ln()).mul_add(weight, *normaliser);
    }
    for class in 0..classes {
        let mut weighted = inverses;
        for point in 0..POINTS {
            let chance = points[point][class] * inverses[point];
            points[point][class] = chance.max(one.constant(LEAST_PROBABILITY));
            weighted[point] = points[point][class] * weight;
            singles[class] = singles[class] + weighted[point];
        }
        if class > 0 && rest.len() > 1 {
            for (other, sum) in rest[1 + pair_index(class, 0)..][..class].iter_mut().enumerate() {
                for point in 0..POINTS {
                    *sum = points[point][other].mul_add(weighted[point], *sum);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_exponentials_give_the_sums_of_separate_ones() {
        let pack = |value| Pack::splat(pulp::Scalar, value);
        let means = [0.5, -40.0, 2.0].map(pack);
        let lower = [0.0, 0.0, 0.0, 0.0, 30.0, 0.0, 0.0, -1.0, 2.0].map(pack);
        let nodes = Matrix::from_row_slice(2, 2, &[1.4, -0.3, 0.2, 1.1]);
        let [shared, separate] = [true, false].map(|is_narrow| {
            let ([bases, ups, downs], mut sums) = (&mut [means; 3], [pack(0.0); 7]);
            let spread = Spread { means: &means, lower: &lower, is_narrow };
            add_pairs(&nodes, pack(0.25), spread, [bases, ups, downs], &mut sums);
            sums.map(Pack::least)
        });
        assert!((shared[..3].iter().sum::<f64>() - 1.0).abs() < 1e-14);
        assert!(shared.iter().zip(separate).all(|(one, other)| (one / other - 1.0).abs() < 1e-13));
    }
}
