//! The probit link Φ, through the excess c(u) = φ(u)/Φ(−u) − u of the inverse Mills ratio.
//!
//! For t = −u < 0, log Φ(t) = −t²/2 − log(√(2π)(u + c)), the slope is u + c and the curvature
//! (u + c)c, none of which cancels however far out t lies.

use super::link::{Link, Terms};
use crate::kernels::{Lanes, Pack};

pub struct Probit;

const ROOT_TAU: f64 = 2.506_628_274_631_000_2;

/// The polynomial in (u − 4)/(u + 4) that meets (u + 4)c(u) at 24 Chebyshev nodes; it is within
/// 2e-14 for all u ≥ 0.
const EXCESS: [f64; 24] = [
    1.804857155915753,
    -1.1822045015192741,
    0.40195670381075316,
    0.0675179279211914,
    -0.1382244916950516,
    0.03370366772968806,
    0.03165653153985306,
    -0.020800455752336886,
    -0.004488629246346234,
    0.007961425277866013,
    -0.0003733595953788336,
    -0.002485874442278416,
    0.0005940270115250867,
    0.0006658013546922561,
    -0.0002872814143784525,
    -0.00015108724827217072,
    0.0001016056039574222,
    2.6866094168557687e-05,
    -2.811684666836474e-05,
    -2.8963738589122534e-06,
    5.552337172428697e-06,
    -4.325850106203624e-08,
    -5.758154730748812e-07,
    4.861118831737671e-08,
];

/// φ(u), c(u) and u + c(u), at u = |t|.
#[inline(always)]
fn tail<S: Lanes>(margin: Pack<S>) -> [Pack<S>; 3] {
    let distance = margin.abs();
    let inverse = margin.constant(1.0) / (distance + 4.0);
    let excess = ((distance - 4.0) * inverse).polynomial(EXCESS) * inverse;
    [(margin * margin * -0.5).exp() * ROOT_TAU.recip(), excess, distance + excess]
}

impl Link for Probit {
    const LOG_ODDS_PER_UNIT: f64 = 1.6;

    #[inline(always)]
    fn terms<S: Lanes>(margin: Pack<S>) -> Terms<S> {
        let [density, excess, ratio] = tail(margin);
        let (wrong_side, inverse) = (margin.min(margin.constant(0.0)), ratio / (ratio - density));
        let slope = margin.if_positive(density * inverse, ratio);
        Terms {
            additive: wrong_side * wrong_side * -0.5,
            // Where the cap applies, it is lost in the rounding of the additive term.
            divisor: margin.if_positive(inverse, (ratio * ROOT_TAU).min(margin.constant(1e9))),
            slope,
            curvature: slope * margin.if_positive(slope + margin, excess),
        }
    }

    #[inline(always)]
    fn probabilities<S: Lanes>(predictor: Pack<S>) -> [Pack<S>; 2] {
        let [density, _, ratio] = tail(predictor);
        let smaller = density / ratio;
        let larger = predictor.constant(1.0) - smaller;
        [predictor.if_positive(larger, smaller), predictor.if_positive(smaller, larger)]
    }

    fn third_derivative_bound(_: f64, _: f64) -> f64 {
        0.3
    }

    #[inline(always)]
    fn probit_log_odds<S: Lanes>(mean: Pack<S>, variance: Pack<S>) -> Pack<S> {
        let score = mean / (variance + 1.0).sqrt();
        let [density, _, ratio] = tail(score);
        let size =
            (score * score * 0.5 + ((ratio - density) * ROOT_TAU).ln()).max(mean.constant(0.0));
        mean.if_positive(size, (-mean).if_positive(-size, mean))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::{dispatch, on_every_instruction_set};
    use crate::special::log_normal_cdf;

    fn terms_at(margin: f64) -> [f64; 3] {
        dispatch!(|simd| {
            let terms = Probit::terms(Pack::splat(simd, margin));
            [terms.log_likelihood().least(), terms.slope.least(), terms.curvature.least()]
        })
    }

    #[test]
    fn a_row_far_on_the_wrong_side_keeps_its_digits() {
        on_every_instruction_set(|| {
            let mut totals = [0.0; 3];
            for signed_x in [1.0, 1.0, -45.0] {
                let [value, slope, curvature] = terms_at(signed_x);
                totals = [
                    totals[0] + value,
                    totals[1] + slope * signed_x,
                    totals[2] - curvature * signed_x * signed_x,
                ];
            }
            for (found, expected) in totals.into_iter().zip([-1017.5716, -2025.4238, -2024.7436]) {
                assert!((found - expected).abs() < 1e-4, "{found} for {expected}");
            }
        });
    }

    #[test]
    fn the_terms_follow_log_phi_and_obey_the_third_derivative_bound() {
        on_every_instruction_set(|| {
            for margin in (-4000..4000).map(|step| f64::from(step) * 0.0101) {
                let ([value, slope, curvature], expected) =
                    (terms_at(margin), log_normal_cdf(margin));
                assert!((value - expected).abs() < 1e-13 * (1.0 - expected), "at {margin}");
                let (above, below) = (terms_at(margin + 1e-4), terms_at(margin - 1e-4));
                let derivative = |index: usize| (above[index] - below[index]) / 2e-4;
                assert!(
                    (derivative(0) - slope).abs() < 1e-7
                        && (derivative(1) + curvature).abs() < 1e-7
                );
                assert!(derivative(2).abs() <= Probit::third_derivative_bound(curvature, 0.0));
            }
        });
    }
}
