//! One SIMD register of `f64`, with arithmetic operators.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Lanes;

#[derive(Clone, Copy)]
pub struct Pack<S: Lanes> {
    pub simd: S,
    pub raw: S::f64s,
}

/// The whole registers at the start of `values`.
#[inline(always)]
pub fn packs<S: Lanes>(_: S, values: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(values).0
}

#[inline(always)]
pub fn packs_mut<S: Lanes>(_: S, values: &mut [f64]) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(values).0
}

impl<S: Lanes> Pack<S> {
    #[inline(always)]
    pub fn new(simd: S, raw: S::f64s) -> Self {
        Self { simd, raw }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self::new(simd, simd.splat_f64s(value))
    }

    /// Reads one register from the start of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[f64]) -> Self {
        Self::new(simd, packs(simd, &values[..S::F64_LANES])[0])
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        packs_mut(self.simd, &mut values[..S::F64_LANES])[0] = self.raw;
    }

    #[inline(always)]
    pub fn with(self, raw: S::f64s) -> Self {
        Self::new(self.simd, raw)
    }

    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    /// `self * factor + addend`, fused where the machine can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.with(self.simd.mul_add_e_f64s(self.raw, factor.raw, addend.raw))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(self.simd.abs_f64s(self.raw))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f64s(self.raw))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(self.simd.min_f64s(self.raw, other.raw))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max_f64s(self.raw, other.raw))
    }

    /// `then` in the lanes where `self` is positive, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_positive(self, then: Self, otherwise: Self) -> Self {
        let positive = self.simd.greater_than_f64s(self.raw, self.constant(0.0).raw);
        self.with(self.simd.select_f64s(positive, then.raw, otherwise.raw))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.simd.reduce_sum_f64s(self.raw)
    }

    #[inline(always)]
    pub fn least(self) -> f64 {
        self.simd.reduce_min_f64s(self.raw)
    }

    #[inline(always)]
    pub fn greatest(self) -> f64 {
        self.simd.reduce_max_f64s(self.raw)
    }

    #[inline(always)]
    pub fn butterfly<const SPAN: usize>(self, other: Self) -> [Self; 2] {
        let [first, second] = self.simd.butterfly::<SPAN>(self.raw, other.raw);
        [self.with(first), self.with(second)]
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $simd_method:ident) => {
        impl<S: Lanes> $name for Pack<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$simd_method(self.raw, other.raw))
            }
        }

        impl<S: Lanes> $name<f64> for Pack<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    };
}

operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

impl<S: Lanes> Neg for Pack<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.with(self.simd.neg_f64s(self.raw))
    }
}
