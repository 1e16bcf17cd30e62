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
        let (biased, rest) = self.max(self.constant(-700.0)).in_doublings();
        rest.polynomial(EXP_POLYNOMIAL) * biased.power_of_two()
    }

    /// exp(x) and exp(−x) for lanes within ±700, at little more than the cost of one.
    #[inline(always)]
    pub fn exp_both_ways(self) -> [Self; 2] {
        let [c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10] = EXP_POLYNOMIAL;
        let (biased, rest) = self.in_doublings();
        let even = (rest * rest).polynomial([c0, c2, c4, c6, c8, c10]);
        let odd = (rest * rest).polynomial([c1, c3, c5, c7, c9]);
        let negated = self.constant(2.0 * BIASED_INTEGER) - biased;
        [
            odd.mul_add(rest, even) * biased.power_of_two(),
            odd.mul_add(-rest, even) * negated.power_of_two(),
        ]
    }

    /// The nearest number of times log 2, plus [`BIASED_INTEGER`], and what is left.
    #[inline(always)]
    fn in_doublings(self) -> (Self, Self) {
        let biased = self.mul_add(self.constant(LOG2_E), self.constant(BIASED_INTEGER));
        let power = biased - BIASED_INTEGER;
        let rest = power.mul_add(self.constant(-LN_2_HEAD), self);
        (biased, power.mul_add(self.constant(-LN_2_TAIL), rest))
    }

    /// 2ᵏ, from k plus [`BIASED_INTEGER`].
    #[inline(always)]
    fn power_of_two(self) -> Self {
        self.with(self.simd.shift_exponent::<true>(self.raw))
    }

    /// The natural logarithm of positive, normal lanes.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let simd = self.simd;
        let exponent = simd.shift_exponent::<false>((self * FRAC_1_SQRT_2).raw);
        let biased = self.with(simd.or_f64s(exponent, self.constant(BIASED_INTEGER - 1023.0).raw));
        let power = biased - (BIASED_INTEGER - 1.0);
        let mantissa = self * (self.constant(BIASED_INTEGER) - power).power_of_two();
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
