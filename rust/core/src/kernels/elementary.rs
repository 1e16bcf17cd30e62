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
        rest.polynomial(EXP_SERIES) * x.with(x.simd.shift_exponent::<true>(biased.raw))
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

    /// Horner's rule, with the constant term first.
    #[inline(always)]
    pub fn polynomial<const TERMS: usize>(self, coefficients: [f64; TERMS]) -> Self {
        let mut sum = self.constant(coefficients[TERMS - 1]);
        for term in (0..TERMS - 1).rev() {
            sum = sum.mul_add(self, self.constant(coefficients[term]));
        }
        sum
    }
}

/// 1/k!
const EXP_SERIES: [f64; 13] = {
    let (mut series, mut term) = ([1.0; 13], 1);
    while term < series.len() {
        series[term] = series[term - 1] / term as f64;
        term += 1;
    }
    series
};

/// 2/(2k + 1)
const ATANH_SERIES: [f64; 10] = {
    let (mut series, mut term) = ([0.0; 10], 0);
    while term < series.len() {
        series[term] = 2.0 / (2 * term + 1) as f64;
        term += 1;
    }
    series
};
