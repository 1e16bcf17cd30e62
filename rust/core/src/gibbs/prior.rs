//! Scale mixtures of normals: βⱼ ~ N(0, σ²τ²wⱼ), with a global scale τ and local variances wⱼ.
//!
//! ```text
//! Student-t   1/wⱼ ~ Gamma(a, 1)     τ² = b, or τ ~ half-t(ν, τ₀)
//! Laplace     wⱼ ~ Exponential(½)    1/τ² = λ² ~ Gamma(a, b), or τ ~ half-t(2, τ₀)
//! horseshoe   √wⱼ ~ C⁺(0, 1)         τ ~ C⁺(0, τ₀)
//! ```
//!
//! To expect p₀ = min(5, d/2) clear effects, the horseshoe takes τ₀ = p₀/((d − p₀)√n) (Piironen and
//! Vehtari 2017). The Student-t's tail goes as τ², so it takes τ₀² = p₀/((d − p₀)n).
//!
//! On wide data a large τ lets the small coefficients stand in for the noise, and only its prior
//! can object. So ν = d/n, kept between 1 and 5. The Laplace prior takes τ₀² = 1/(2d), at which
//! signal and noise are alike. A gamma is no default there: it all but rules out a τ² far under b,
//! and with it a weak signal. Constant columns do not count in d.

use std::f64::consts::{LN_2, PI};

use super::random::{accepts, exponential, gamma, normal, uniform};
use crate::kernels::{Lanes, Pack, dispatch};
use crate::linear::Reduced;
use crate::mcmc::Stream;
use crate::prior::Hyperprior;

/// Local variances stay within this factor of 1, where their products are normal numbers.
const RANGE: f64 = 1e80;
/// A column whose squared z-score is above this may belong in the horseshoe's tail.
const SUGGESTIVE: f64 = 3.0;
const MOST_FREEDOM: f64 = 5.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    StudentT,
    Laplace,
    Horseshoe,
}

#[derive(Clone, Copy)]
pub struct ShrinkagePrior {
    pub family: Family,
    pub hyperprior: Option<Hyperprior>,
}

#[derive(Clone, Copy)]
pub(super) enum Local {
    StudentT { shape: f64 },
    Laplace,
    Horseshoe,
}

#[derive(Clone, Copy)]
pub(super) enum Global {
    Fixed(f64),
    /// Half of a Student-t, which with one degree of freedom is half-Cauchy.
    HalfStudent {
        freedom: f64,
        width: f64,
    },
    /// On 1/τ².
    Gamma(Hyperprior),
}

impl ShrinkagePrior {
    pub(super) fn parts(&self, problem: &Reduced) -> (Local, Global) {
        let columns = problem.data.varying().max(1) as f64;
        let expected = (0.5 * columns).min(5.0);
        let (odds, rows) = (expected / (columns - expected), problem.observations());
        let half = |freedom, size: f64| Global::HalfStudent { freedom, width: size / rows.sqrt() };
        let freedom = (columns / rows).clamp(1.0, MOST_FREEDOM);
        match (self.family, self.hyperprior) {
            (Family::Horseshoe, _) => (Local::Horseshoe, half(1.0, odds)),
            (Family::StudentT, None) => {
                (Local::StudentT { shape: 1.0 }, half(freedom, odds.sqrt()))
            }
            (Family::StudentT, Some(Hyperprior { shape, rate })) => {
                (Local::StudentT { shape }, Global::Fixed(rate.sqrt()))
            }
            (Family::Laplace, None) => (
                Local::Laplace,
                Global::HalfStudent { freedom: 2.0, width: (0.5 / columns).sqrt() },
            ),
            (Family::Laplace, Some(given)) => (Local::Laplace, Global::Gamma(given)),
        }
    }
}

impl Local {
    fn draw(self, stream: &mut Stream) -> f64 {
        bounded(match self {
            Self::StudentT { shape } => gamma(shape, stream).recip(),
            Self::Laplace => 2.0 * exponential(stream),
            Self::Horseshoe => (normal(stream) / normal(stream)).powi(2),
        })
    }

    /// A Metropolis update of w from an independent proposal, with its coefficient integrated out.
    /// The likelihood is (1 + cw)^(−½)·exp(½qw/(1 + cw)), where c is `own` and q is `score`.
    pub fn refresh(self, old: f64, (own, score): (f64, f64), stream: &mut Stream) -> f64 {
        let (mut new, mut hastings) = (self.draw(stream), 1.0);
        if matches!(self, Self::Horseshoe) && score > SUGGESTIVE * own && score > own * own {
            // The prior seldom reaches what the data suggest, so half the proposals are stretched.
            let stretch = score / (own * own);
            new *= if uniform(stream) < 0.5 { stretch } else { 1.0 };
            let over_prior = |local: f64| 1.0 + stretch.sqrt() * (1.0 + local) / (stretch + local);
            hastings = over_prior(old) / over_prior(new);
        }
        let (before, after) = (1.0 + own * old, 1.0 + own * new);
        let fit = score * (new - old) / (before * after);
        let log_ratio = 0.5 * (fit + (hastings * hastings * before / after).ln());
        if accepts(log_ratio, stream) { new } else { old }
    }

    /// The log density of all log wⱼ after each wⱼ is divided by exp(2·`change`), up to a constant.
    pub fn log_density(self, locals: &[f64], change: f64) -> f64 {
        let (count, square) = (locals.len() as f64, (2.0 * change).exp());
        match self {
            Self::StudentT { shape } => {
                2.0 * shape * count * change
                    - square
                        * dispatch!(|simd| sum_of(
                            simd,
                            locals,
                            #[inline(always)]
                            |local| local.constant(1.0) / local
                        ))
            }
            Self::Laplace => -2.0 * count * change - 0.5 * locals.iter().sum::<f64>() / square,
            Self::Horseshoe => {
                count * change
                    - dispatch!(|simd| sum_of(
                        simd,
                        locals,
                        #[inline(always)]
                        |local| (local + square).ln()
                    ))
            }
        }
    }

    /// A Gibbs update of w, given `square` = β²/(σ²τ²).
    pub fn update(self, local: f64, square: f64, stream: &mut Stream) -> f64 {
        bounded(match self {
            Self::StudentT { shape } => (1.0 + 0.5 * square) / gamma(shape + 0.5, stream),
            Self::Laplace => {
                // 1/w is inverse Gaussian (Michael, Schucany and Haas 1976), in a form that cannot cancel.
                let (size, half) = (square.sqrt(), 0.5 * normal(stream).powi(2));
                let root = size + half + (half * (half + 2.0 * size)).sqrt();
                if uniform(stream) * (root + size) <= root { root } else { square / root }
            }
            Self::Horseshoe => {
                let auxiliary = exponential(stream) * local / (1.0 + local);
                (auxiliary + 0.5 * square) / exponential(stream)
            }
        })
    }
}

#[inline(always)]
fn sum_of<S: Lanes>(simd: S, values: &[f64], term: impl Fn(Pack<S>) -> Pack<S>) -> f64 {
    let ((whole, tail), mut sum) = (S::as_simd_f64s(values), Pack::splat(simd, 0.0));
    for &value in whole {
        sum = sum + term(sum.with(value));
    }
    let last = sum.with(simd.partial_load_f64s(tail));
    (sum + last.if_positive(term(last), last)).sum()
}

fn bounded(local: f64) -> f64 {
    local.clamp(RANGE.recip(), RANGE)
}

impl Global {
    pub fn is_learned(self) -> bool {
        !matches!(self, Self::Fixed(_))
    }

    /// The log density of log τ, without [`Self::log_constant`].
    pub fn log_density(self, log_scale: f64) -> f64 {
        match self {
            Self::Fixed(_) => 0.0,
            Self::HalfStudent { freedom, width } => {
                log_scale
                    - 0.5 * (freedom + 1.0) * ((log_scale.exp() / width).powi(2) / freedom).ln_1p()
            }
            Self::Gamma(Hyperprior { shape, rate }) => {
                -2.0 * shape * log_scale - rate * (-2.0 * log_scale).exp()
            }
        }
    }

    pub fn log_constant(self) -> f64 {
        match self {
            Self::Fixed(_) => 0.0,
            Self::HalfStudent { freedom, width } => {
                let gammas = libm::lgamma(0.5 * (freedom + 1.0)) - libm::lgamma(0.5 * freedom);
                gammas + (2.0 / (width * (PI * freedom).sqrt())).ln()
            }
            Self::Gamma(Hyperprior { shape, rate }) => {
                LN_2 + shape * rate.ln() - libm::lgamma(shape)
            }
        }
    }

    /// The derivative of the log density in log τ.
    pub fn slope(self, scale: f64) -> f64 {
        match self {
            Self::Fixed(_) => 0.0,
            Self::HalfStudent { freedom, width } => {
                (freedom + 1.0) / (1.0 + (scale / width).powi(2) / freedom) - freedom
            }
            Self::Gamma(Hyperprior { shape, rate }) => 2.0 * (rate / (scale * scale) - shape),
        }
    }

    /// Where to start: at the given scale, if there is one.
    pub fn first_scale(self, problem: &Reduced) -> f64 {
        match self {
            Self::Fixed(scale) => scale,
            _ => even_scale(problem),
        }
    }
}

/// The τ at which signal and noise are alike in size.
pub(super) fn even_scale(problem: &Reduced) -> f64 {
    (problem.data.weight / problem.squares.iter().sum::<f64>().max(1e-100)).sqrt()
}
