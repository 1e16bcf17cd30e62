//! Φ(x) = ½ erfc(−x/√2), its logarithm and its inverse.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use crate::kernels::{Lanes, Pack};

/// The standard normal distribution function Φ.
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

/// log Φ(x), with a small relative error in both tails.
pub fn log_normal_cdf(x: f64) -> f64 {
    if x > 0.0 {
        return (-normal_cdf(-x)).ln_1p();
    }
    if x > -30.0 {
        return normal_cdf(x).ln();
    }
    // Φ soon underflows, so use Φ(x) = φ(x)/|x| · (1 − 1/x² + 3/x⁴ − 15/x⁶ + …).
    let series = polynomial(&[10395.0, -945.0, 105.0, -15.0, 3.0, -1.0, 1.0], 1.0 / (x * x));
    -0.5 * x * x - 0.5 * TAU.ln() - (-x / series).ln()
}

pub const ROOT_TAU: f64 = 2.506_628_274_631_000_2;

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

/// φ(u), the excess c(u) = φ(u)/Φ(−u) − u of the inverse Mills ratio, and u + c(u), at u = |x|.
#[inline(always)]
pub fn normal_tail<S: Lanes>(x: Pack<S>) -> [Pack<S>; 3] {
    let distance = x.abs();
    let inverse = x.constant(1.0) / (distance + 4.0);
    let excess = ((distance - 4.0) * inverse).polynomial(EXCESS) * inverse;
    [(x * x * -0.5).exp() * ROOT_TAU.recip(), excess, distance + excess]
}

/// Φ(x) and 1 − Φ(x), each to full relative accuracy.
#[inline(always)]
pub fn normal_probabilities<S: Lanes>(x: Pack<S>) -> [Pack<S>; 2] {
    let [density, _, ratio] = normal_tail(x);
    let smaller = density / ratio;
    let larger = x.constant(1.0) - smaller;
    [x.if_positive(larger, smaller), x.if_positive(smaller, larger)]
}

/// Φ⁻¹ to about 16 digits, by Wichura's algorithm AS 241. NaN outside [0, 1].
pub fn normal_quantile(probability: f64) -> f64 {
    let ratio = |[above, below]: &Rational, x| polynomial(above, x) / polynomial(below, x);
    let offset = probability - 0.5;
    if offset.abs() <= 0.425 {
        return offset * ratio(&CENTRE, 0.180625 - offset * offset);
    }
    let depth = (-probability.min(1.0 - probability).ln()).sqrt();
    let size = match depth {
        ..=5.0 => ratio(&TAIL, depth - 1.6),
        f64::INFINITY => depth,
        _ => ratio(&FAR_TAIL, depth - 5.0),
    };
    size.copysign(offset)
}

/// Horner's rule, highest power first.
#[inline]
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().copied().reduce(|sum, next| sum * x + next).unwrap_or(0.0)
}

/// The coefficients of a numerator and a denominator.
type Rational = [[f64; 8]; 2];

const CENTRE: Rational = [
    [
        2509.0809287301227,
        33430.57558358813,
        67265.7709270087,
        45921.95393154987,
        13731.69376550946,
        1971.5909503065513,
        133.14166789178438,
        3.3871328727963665,
    ],
    [
        5226.495278852854,
        28729.085735721943,
        39307.89580009271,
        21213.794301586597,
        5394.196021424751,
        687.1870074920579,
        42.31333070160091,
        1.0,
    ],
];
const TAIL: Rational = [
    [
        0.0007745450142783414,
        0.022723844989269184,
        0.2417807251774506,
        1.2704582524523684,
        3.6478483247632045,
        5.769497221460691,
        4.630337846156546,
        1.4234371107496835,
    ],
    [
        1.0507500716444169e-9,
        0.0005475938084995345,
        0.015198666563616457,
        0.14810397642748008,
        0.6897673349851,
        1.6763848301838038,
        2.053191626637759,
        1.0,
    ],
];
const FAR_TAIL: Rational = [
    [
        2.0103343992922881e-7,
        2.7115555687434876e-5,
        0.0012426609473880784,
        0.026532189526576124,
        0.29656057182850487,
        1.7848265399172913,
        5.463784911164114,
        6.657904643501103,
    ],
    [
        2.0442631033899397e-15,
        1.421511758316446e-7,
        1.8463183175100548e-5,
        0.0007868691311456133,
        0.014875361290850615,
        0.1369298809227358,
        0.599832206555888,
        1.0,
    ],
];

/// log Σ exp, without overflow.
pub fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let highest = logs.clone().fold(f64::MIN, f64::max);
    highest + logs.map(|log| (log - highest).exp()).sum::<f64>().ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_cdf_matches_scipy_in_both_tails() {
        let cases = [
            (-100000000.0, -5000000000000020.0),
            (-200.0, -20006.21728089819),
            (-30.0, -454.32124395634327),
            (-29.9, -451.3229124585287),
            (-5.0, -15.064998393988727),
            (-0.5, -1.1759117615936188),
            (1.0, -0.1727537790234499),
            (8.0, -6.220960574271742e-16),
            (30.0, -4.906713927147908e-198),
        ];
        for (x, expected) in cases {
            assert!((log_normal_cdf(x) / expected - 1.0).abs() < 1e-12, "at {x}");
        }
    }

    #[test]
    fn the_quantile_inverts_the_cdf() {
        for x in (-3700..200).map(|step| f64::from(step) / 100.0) {
            let error = normal_quantile(normal_cdf(x)) - x;
            assert!(error.abs() < 1e-14 * x.abs().max(1.0), "at {x}");
        }
    }

    #[test]
    fn limits_are_exact_and_nonsense_is_nan() {
        assert_eq!(log_normal_cdf(f64::NEG_INFINITY), f64::NEG_INFINITY);
        assert_eq!(log_normal_cdf(f64::INFINITY), 0.0);
        assert_eq!([0.0, 0.5, 1.0].map(normal_quantile), [f64::NEG_INFINITY, 0.0, f64::INFINITY]);
        assert!([-0.1, 1.1, f64::NAN].iter().all(|&bad| normal_quantile(bad).is_nan()));
        assert!(log_normal_cdf(f64::NAN).is_nan());
    }
}
