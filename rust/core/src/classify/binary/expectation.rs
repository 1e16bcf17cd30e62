//! A row's log-likelihood, slope and curvature, averaged over a Gaussian margin t ~ N(μ, v).
//!
//! A narrow Gaussian takes five Gauss–Hermite nodes. A wide one must also resolve the link's bend
//! near t = 0, so it takes the trapezoid rule in u, with t = 3·sinh u.

use super::Link;
use crate::kernels::{Lanes, Pack};

/// The largest standard deviation that counts as narrow.
const NARROW: f64 = 0.15;
const HERMITE: [(f64, f64); 5] = [
    (0.0, 8.0 / 15.0),
    (-1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (-2.856_970_013_872_805_6, 0.011_257_411_327_720_69),
    (2.856_970_013_872_805_6, 0.011_257_411_327_720_69),
];
const BEND: f64 = 3.0;
/// Standard deviations covered on each side, the fewest nodes for them, and their widest spacing.
const SPAN: f64 = 7.5;
const LEAST_NODES: usize = 32;
const SPACING: f64 = 0.11;

#[inline(always)]
pub fn averages<S: Lanes, L: Link>(mean: Pack<S>, deviation: Pack<S>) -> [Pack<S>; 3] {
    let (zero, one) = (mean.constant(0.0), mean.constant(1.0));
    let mut sums = [zero; 3];
    if deviation.greatest() <= NARROW {
        for (node, weight) in HERMITE {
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
        for deviation in [0.0, 0.05, 0.15, 0.2, 0.7, 2.0, 9.0, 60.0_f64] {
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
