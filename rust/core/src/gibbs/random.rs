//! The scalar draws that the samplers share.

use rand::RngExt;
use rand_distr::{Exp1, Gamma, StandardNormal};

use crate::mcmc::Stream;

const MOST_SLICE_STEPS: f64 = 64.0;

pub fn uniform(stream: &mut Stream) -> f64 {
    stream.random()
}

pub fn normal(stream: &mut Stream) -> f64 {
    stream.sample(StandardNormal)
}

pub fn exponential(stream: &mut Stream) -> f64 {
    stream.sample(Exp1)
}

/// Gamma(shape, 1)
pub fn gamma(shape: f64, stream: &mut Stream) -> f64 {
    Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| stream.sample(gamma))
}

/// σ, where 1/σ² ~ Gamma(count/2, squares/2).
pub fn noise_scale(count: f64, squares: f64, stream: &mut Stream) -> f64 {
    (0.5 * squares / gamma(0.5 * count, stream).max(1e-100)).sqrt()
}

/// Metropolis's test. NaN is refused.
pub fn accepts(log_ratio: f64, stream: &mut Stream) -> bool {
    log_ratio >= 0.0 || exponential(stream) > -log_ratio
}

/// One update by slice sampling, with stepping out and shrinkage (Neal 2003).
pub fn slice(from: f64, width: f64, log_density: impl Fn(f64) -> f64, stream: &mut Stream) -> f64 {
    let level = log_density(from) - exponential(stream);
    let mut low = from - width * uniform(stream);
    let mut high = low + width;
    let leftwards = (MOST_SLICE_STEPS * uniform(stream)) as usize;
    for (end, step, steps) in [
        (&mut low, -width, leftwards),
        (&mut high, width, MOST_SLICE_STEPS as usize - 1 - leftwards),
    ] {
        for _ in 0..steps {
            if log_density(*end) <= level {
                break;
            }
            *end += step;
        }
    }
    for _ in 0..200 {
        let point = low + (high - low) * uniform(stream);
        if log_density(point) > level {
            return point;
        }
        *(if point < from { &mut low } else { &mut high }) = point;
    }
    from
}
