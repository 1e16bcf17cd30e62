//! The probit link Φ, through the excess c(u) = φ(u)/Φ(−u) − u of the inverse Mills ratio.
//!
//! For t = −u < 0, log Φ(t) = −t²/2 − log(√(2π)(u + c)), the slope is u + c and the curvature
//! (u + c)c, none of which cancels however far out t lies.

use super::Link;
use crate::classify::single::Terms;
use crate::kernels::{Lanes, Pack};
use crate::special::{ROOT_TAU, normal_probabilities, normal_tail};

pub struct Probit;

impl Link for Probit {
    const LOG_ODDS_PER_UNIT: f64 = 1.6;
    const GREATEST_CURVATURE: f64 = 1.0;

    #[inline(always)]
    fn margin_terms<S: Lanes>(margin: Pack<S>) -> Terms<S> {
        let [density, excess, ratio] = normal_tail(margin);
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
        normal_probabilities(predictor)
    }

    fn skew_bound(_: f64, _: f64) -> f64 {
        0.3
    }

    #[inline(always)]
    fn probit_log_odds<S: Lanes>(mean: Pack<S>, variance: Pack<S>) -> Pack<S> {
        let score = mean / (variance + 1.0).sqrt();
        let [density, _, ratio] = normal_tail(score);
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
            let terms = Probit::margin_terms(Pack::splat(simd, margin));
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
                assert!(derivative(2).abs() <= Probit::skew_bound(curvature, 0.0));
            }
        });
    }
}
