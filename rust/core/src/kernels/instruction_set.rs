//! Run-time choice of instruction set, and the few operations that `pulp` does not abstract.

use std::sync::OnceLock;

use pulp::{Arch, Simd};

/// An instruction set. The provided methods are portable; x86 replaces them with one or two
/// instructions each.
pub trait Lanes: Simd {
    /// Whether there are 32 vector registers, enough for the larger tiles.
    const ROOMY: bool = Self::REGISTER_COUNT >= 32;

    /// Swaps the odd groups of `SPAN` lanes in `first` with the even groups in `second`.
    #[inline(always)]
    fn butterfly<const SPAN: usize>(
        self,
        mut first: Self::f64s,
        mut second: Self::f64s,
    ) -> [Self::f64s; 2] {
        let upper: &mut [f64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut first));
        let lower: &mut [f64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut second));
        for lane in 0..Self::F64_LANES {
            if lane & SPAN != 0 {
                std::mem::swap(&mut upper[lane], &mut lower[lane - SPAN]);
            }
        }
        [first, second]
    }

    /// Moves each lane's low bits up to the exponent field, or that field down to the low bits.
    #[inline(always)]
    fn shift_exponent<const UP: bool>(self, mut value: Self::f64s) -> Self::f64s {
        for bits in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut value)) {
            *bits = if UP { *bits << 52 } else { *bits >> 52 };
        }
        value
    }
}

impl Lanes for pulp::Scalar {}

#[cfg(target_arch = "aarch64")]
impl Lanes for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use pulp::x86::{V3, V4};
    use pulp::{cast, f64x4, f64x8};

    impl super::Lanes for V3 {
        #[inline(always)]
        fn butterfly<const SPAN: usize>(self, first: f64x4, second: f64x4) -> [f64x4; 2] {
            let (avx, a, b) = (self.avx, cast(first), cast(second));
            cast(match SPAN {
                1 => [avx._mm256_unpacklo_pd(a, b), avx._mm256_unpackhi_pd(a, b)],
                _ => [
                    avx._mm256_permute2f128_pd::<0x20>(a, b),
                    avx._mm256_permute2f128_pd::<0x31>(a, b),
                ],
            })
        }

        #[inline(always)]
        fn shift_exponent<const UP: bool>(self, value: f64x4) -> f64x4 {
            cast(match UP {
                true => self.avx2._mm256_slli_epi64::<52>(cast(value)),
                false => self.avx2._mm256_srli_epi64::<52>(cast(value)),
            })
        }
    }

    impl super::Lanes for V4 {
        #[inline(always)]
        fn butterfly<const SPAN: usize>(self, first: f64x8, second: f64x8) -> [f64x8; 2] {
            let (avx, a, b) = (self.avx512f, cast(first), cast(second));
            cast(match SPAN {
                1 => [avx._mm512_unpacklo_pd(a, b), avx._mm512_unpackhi_pd(a, b)],
                2 => [
                    avx._mm512_permutex2var_pd(a, cast([0_u64, 1, 8, 9, 4, 5, 12, 13]), b),
                    avx._mm512_permutex2var_pd(a, cast([2_u64, 3, 10, 11, 6, 7, 14, 15]), b),
                ],
                _ => {
                    [avx._mm512_shuffle_f64x2::<0x44>(a, b), avx._mm512_shuffle_f64x2::<0xee>(a, b)]
                }
            })
        }

        #[inline(always)]
        fn shift_exponent<const UP: bool>(self, value: f64x8) -> f64x8 {
            cast(match UP {
                true => self.avx512f._mm512_slli_epi64::<52>(cast(value)),
                false => self.avx512f._mm512_srli_epi64::<52>(cast(value)),
            })
        }
    }
}

/// Evaluates the body with `$simd` bound to the current instruction set. Everything that the body
/// calls must be `#[inline(always)]`, or it is compiled without that set.
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        match $crate::kernels::current() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $simd.vectorize($crate::kernels::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $simd.vectorize($crate::kernels::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $simd.vectorize($crate::kernels::once(
                #[inline(always)]
                || $body,
            )),
            _ => {
                let $simd = pulp::Scalar;
                $body
            }
        }
    };
}
pub(crate) use dispatch;

/// Makes a closure `FnOnce` only. Any other kind is called through a shim that is not inlined.
#[inline(always)]
pub fn once<R>(closure: impl FnOnce() -> R) -> impl FnOnce() -> R {
    closure
}

/// The instruction sets that this machine can run, best first.
fn available() -> Vec<(&'static str, Arch)> {
    let candidates = [
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().map(|simd| ("avx512", Arch::V4(simd))),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(|simd| ("avx2", Arch::V3(simd))),
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().map(|simd| ("neon", Arch::Neon(simd))),
        Some(("scalar", Arch::Scalar)),
    ];
    candidates.into_iter().flatten().collect()
}

/// The best set, or the one that `BAYESFAST_SIMD` names if the machine can run it.
#[inline]
fn chosen() -> (&'static str, Arch) {
    static CHOSEN: OnceLock<(&str, Arch)> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let (sets, requested) = (available(), std::env::var("BAYESFAST_SIMD").unwrap_or_default());
        *sets.iter().find(|(name, _)| *name == requested).unwrap_or(&sets[0])
    })
}

/// The name of the instruction set in use.
pub fn instruction_set() -> &'static str {
    chosen().0
}

#[inline]
pub fn current() -> Arch {
    #[cfg(test)]
    if let Some(arch) = UNDER_TEST.get() {
        return arch;
    }
    chosen().1
}

#[cfg(test)]
thread_local! {
    static UNDER_TEST: std::cell::Cell<Option<Arch>> = const { std::cell::Cell::new(None) };
}

#[cfg(test)]
pub fn on_every_instruction_set(mut check: impl FnMut()) {
    for (name, arch) in available() {
        println!("instruction set: {name}");
        UNDER_TEST.set(Some(arch));
        check();
    }
    UNDER_TEST.set(None);
}
