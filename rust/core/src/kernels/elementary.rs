//! Vectorised exp and log, within a few units in the last place.
//!
//! exp x = 2ᵏ·exp(x − k log 2), and log(2ᵏm) = k log 2 + 2 atanh((m − 1)/(m + 1)).

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{Lanes, Pack};

/// Adding this leaves a small whole number, plus the exponent bias, in the low bits.
const BIASED_INTEGER: f64 = 4_503_599_627_370_496.0 + 1023.0;
/// log 2 in two parts; the first is short enough that its multiples are exact.
const LN_2_HEAD: f64 = 726_817.0 / 1_048_576.0;
const LN_2_TAIL: f64 = 4.749_325_039_031_672e-7;

impl<S: Lanes> Pack<S> {
    /// exp of lanes that are at most 709. Those under −700 count as −700, which keeps subnormal
    /// numbers and their slow arithmetic out of every loop.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let x = self.max(self.constant(-700.0));
        let biased = x.mul_add(x.constant(LOG2_E), x.constant(BIASED_INTEGER));
        let power = biased - BIASED_INTEGER;
        let rest = power.mul_add(x.constant(-LN_2_HEAD), x);
        let rest = power.mul_add(x.constant(-LN_2_TAIL), rest);
        rest.polynomial(EXP_POLYNOMIAL) * x.with(x.simd.shift_exponent::<true>(biased.raw))
    }

    /// The natural logarithm of positive, normal lanes.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let simd = self.simd;
        let exponent = simd.shift_exponent::<false>((self * FRAC_1_SQRT_2).raw);
        let biased = self.with(simd.or_f64s(exponent, self.constant(BIASED_INTEGER - 1023.0).raw));
        let power = biased - (BIASED_INTEGER - 1.0);
        let inverse = simd.shift_exponent::<true>((self.constant(BIASED_INTEGER) - power).raw);
        let mantissa = self * self.with(inverse);
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        power.mul_add(self.constant(LN_2), ratio * (ratio * ratio).polynomial(ATANH_SERIES))
    }

    /// The constant term comes first. Terms are paired and summed by Horner's rule in x², which
    /// halves the chain of operations that wait on each other.
    #[inline(always)]
    pub fn polynomial<const TERMS: usize>(self, coefficients: [f64; TERMS]) -> Self {
        let (square, mut sum) = (self * self, self);
        for pair in (0..TERMS.div_ceil(2)).rev() {
            let even = self.constant(coefficients[2 * pair]);
            let both = match coefficients.get(2 * pair + 1) {
                Some(&odd) => self.mul_add(self.constant(odd), even),
                None => even,
            };
            sum = if 2 * pair + 2 < TERMS { sum.mul_add(square, both) } else { both };
        }
        sum
    }
}

/// The polynomial that meets exp at the 11 Chebyshev nodes of ±(log 2)/2; it is within 2.2e-16.
const EXP_POLYNOMIAL: [f64; 11] = [
    1.0,
    1.000_000_000_000_006_7,
    0.500_000_000_000_000_6,
    0.166_666_666_665_543_14,
    0.041_666_666_666_573_066,
    0.008_333_333_385_699_212,
    0.001_388_888_893_251_478,
    0.000_198_411_702_305_702_86,
    2.480_150_431_378_554e-5,
    2.764_019_739_169_484e-6,
    2.762_637_106_569_635_4e-7,
];

/// 2/(2k + 1)
const ATANH_SERIES: [f64; 10] = {
    let (mut series, mut term) = ([0.0; 10], 0);
    while term < series.len() {
        series[term] = 2.0 / (2 * term + 1) as f64;
        term += 1;
    }
    series
};
