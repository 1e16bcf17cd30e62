//! A row's log-likelihood, slope and curvature, averaged over a Gaussian margin t ~ N(μ, v).
//!
//! A narrow Gaussian takes a few Gauss–Hermite nodes. A wide one must also resolve the link's bend
//! near t = 0, so it takes the trapezoid rule in u, with t = 3·sinh u.

use std::sync::LazyLock;

use super::Link;
use crate::kernels::{Lanes, Pack};
use crate::{Matrix, linalg};

/// Numbers of nodes, each with the largest standard deviation for which it is good to about 1e-10.
const NARROW: [(usize, f64); 4] = [(5, 0.15), (7, 0.28), (11, 0.48), (16, 0.67)];
static HERMITE: LazyLock<[Vec<(f64, f64)>; 4]> =
    LazyLock::new(|| NARROW.map(|(count, _)| hermite(count)));
const BEND: f64 = 3.0;
/// Standard deviations covered on each side, the fewest nodes for them, and their widest spacing.
const SPAN: f64 = 7.5;
const LEAST_NODES: usize = 32;
const SPACING: f64 = 0.11;

#[inline(always)]
pub fn averages<S: Lanes, L: Link>(mean: Pack<S>, deviation: Pack<S>) -> [Pack<S>; 3] {
    let (zero, one) = (mean.constant(0.0), mean.constant(1.0));
    let mut sums = [zero; 3];
    let widest = deviation.greatest();
    if let Some(rule) = NARROW.iter().position(|&(_, limit)| widest <= limit) {
        for &(node, weight) in &HERMITE[rule] {
            add_node::<S, L>(&mut sums, mean + deviation * node, one * weight);
        }
        return sums;
    }
    // The nodes must stay apart after rounding.
    let deviation = deviation.max((mean.abs() + 1.0) * 1e-6);
    let mut growth = exp_asinh((mean - deviation * SPAN) / BEND);
    let length = (exp_asinh((mean + deviation * SPAN) / BEND) / growth).ln();
    let nodes = ((length.greatest() / SPACING) as usize).clamp(LEAST_NODES, 1000);
    let (ratio, inverse, mut total) = ((length / nodes as f64).exp(), one / deviation, zero);
    for _ in 0..=nodes {
        let shrinkage = one / growth;
        let margin = (growth - shrinkage) * (BEND / 2.0);
        let score = (margin - mean) * inverse;
        let weight = (score * score * -0.5).exp() * (growth + shrinkage);
        add_node::<S, L>(&mut sums, margin, weight);
        (total, growth) = (total + weight, growth * ratio);
    }
    [sums[0] / total, sums[1] / total, sums[2] / total]
}

/// The nodes and weights for a standard normal, from its Jacobi matrix (Golub and Welsch, 1969).
fn hermite(count: usize) -> Vec<(f64, f64)> {
    let entry =
        |row: usize, column| f64::from(row.abs_diff(column) == 1) * (row.max(column) as f64).sqrt();
    let eigen =
        linalg::symmetric_eigen(&Matrix::from_fn(count, count, entry)).expect("it is finite");
    (0..count).map(|node| (eigen.values[node], eigen.vectors[(0, node)].powi(2))).collect()
}

#[inline(always)]
fn add_node<S: Lanes, L: Link>(sums: &mut [Pack<S>; 3], margin: Pack<S>, weight: Pack<S>) {
    let terms = L::margin_terms(margin);
    sums[0] = terms.log_likelihood().mul_add(weight, sums[0]);
    sums[1] = terms.slope.mul_add(weight, sums[1]);
    sums[2] = terms.curvature.mul_add(weight, sums[2]);
}

#[inline(always)]
fn exp_asinh<S: Lanes>(x: Pack<S>) -> Pack<S> {
    let large = x.abs() + (x * x + 1.0).sqrt();
    x.if_positive(large, x.constant(1.0) / large)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classify::{Logit, Probit};
    use crate::kernels::{dispatch, on_every_instruction_set};

    fn check<L: Link>() {
        for deviation in [0.0, 0.05, 0.15, 0.2, 0.28, 0.48, 0.67, 0.7, 2.0, 9.0, 60.0_f64] {
            for mean in [-80.0, -6.0, -1.0, 0.0, 0.4, 3.0, 25.0] {
                let (spacing, mut expected) =
                    (0.05 / deviation.max(1.0), [Pack::splat(pulp::Scalar, 0.0); 3]);
                for score in (-(9.0 / spacing) as i32..=(9.0 / spacing) as i32)
                    .map(|k| f64::from(k) * spacing)
                {
                    let weight =
                        spacing * (-0.5 * score * score).exp() / std::f64::consts::TAU.sqrt();
                    let [margin, weight] =
                        [mean + deviation * score, weight].map(|x| Pack::splat(pulp::Scalar, x));
                    add_node::<_, L>(&mut expected, margin, weight);
                }
                on_every_instruction_set(|| {
                    let found = dispatch!(|simd| averages::<_, L>(
                        Pack::splat(simd, mean),
                        Pack::splat(simd, deviation)
                    )
                    .map(Pack::least));
                    for (found, expected) in found.into_iter().zip(expected.map(Pack::least)) {
                        assert!(
                            (found - expected).abs() < 2e-9 * (1.0 + expected.abs()),
                            "{found} for {expected} at {mean} ± {deviation}"
                        );
                    }
                });
            }
        }
    }

    #[test]
    fn averages_match_a_fine_grid_for_both_links() {
        check::<Logit>();
        check::<Probit>();
    }
}
