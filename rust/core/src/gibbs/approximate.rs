//! Variational Bayes and EM for the Student-t and Laplace priors, as iterations on the variances v.
//!
//! Given v, β and σ are normal-gamma. With eⱼ = E[βⱼ²/σ²] and p the prior of βⱼ/σ,
//!
//! ```text
//! bound = log p(y | v) + Σ [log p(√eⱼ | τ) − log N(√eⱼ; 0, vⱼ)] + log p(log τ),
//! ```
//!
//! where τ is at its best, and 1/vⱼ ← E[1/vⱼ | eⱼ] raises it. EM takes eⱼ at the mode instead, and
//! raises log p(y, β, σ² | τ). That has no maximum in τ, so EM keeps the variational one.
//! Plain steps crawl on wide data, so a quasi-Newton step in log v is taken wherever it gains.
//!
//! A mean field holds v fixed, although it rises with its coefficient. So the covariance reported is
//! the linear response of the mean, in which 1/vⱼ is multiplied by 1 − (mⱼ²/σ²)·2·∂log vⱼ/∂eⱼ. Its σ²
//! is the mean for the n − g degrees of freedom that g effective parameters leave. A mode has that
//! covariance too, since its own is zero for what it shrinks away.

use std::f64::consts::{LN_2, TAU};
use std::sync::Arc;

use super::Columns;
use super::conditional::Weighted;
use super::hidden::hidden_variances;
use super::prior::{Family, Global, Local, ShrinkagePrior, even_scale};
use crate::linear::{
    LinearModel, LinearPosterior, Method, Reduced, Ridge, Settings, Summary, Update,
};
use crate::prior::{Hyperprior, PrecisionRoot};
use crate::{Error, Result, Vector, ensure, parallel};

type History = crate::secants::Secants<8>;

/// EM sends some variances to zero; they stop at this share of τ².
const LEAST_VARIANCE: f64 = 1e-24;
/// The most that any log v moves at once.
const LONGEST_STEP: f64 = 4.0;
/// The signal starts with this many times the variance of the noise. From less, τ can fall before
/// a few effects among many columns have stood out.
const STRONG_SIGNAL: f64 = 30.0;
/// From that start, heavy tails on wide data keep a few columns that only fit the noise. So there
/// it must beat the maximum that is found from this one.
const WEAK_SIGNAL: f64 = 0.3;
/// A second maximum must be this much higher to replace the first.
const CLEAR_GAIN: f64 = 1.0;
/// The tail of a prior can be flat or convex; its coefficient keeps this share of 1/v.
const LEAST_CURVATURE: f64 = 0.1;
/// With fewer degrees of freedom, the mean of σ² is all in its tail, or infinite.
const LEAST_FREEDOM: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Objective {
    Variational,
    Mode,
}

pub struct Approximation {
    pub posterior: Arc<LinearPosterior>,
    pub noise_scale: f64,
    pub global_scale: f64,
    /// The objective after each iteration.
    pub objectives: Vec<f64>,
    pub converged: bool,
}

pub fn approximate(
    summary: &Arc<Summary>,
    columns: Columns,
    (prior, objective): (ShrinkagePrior, Objective),
    stopping: (f64, usize),
) -> Result<Approximation> {
    ensure!(prior.family != Family::Horseshoe, "the horseshoe is only sampled; use method='mcmc'");
    let problem = &Reduced::about_zero(summary, columns.intercept, columns.standardize)?;
    let is_wide = problem.columns() as f64 >= problem.observations();
    ensure!(
        objective == Objective::Variational || !is_wide,
        "method='em' needs more sample(s) than parameters, or the mode has no noise at all; use \
         method='variational' or 'mcmc'"
    );
    let (local, global) = prior.parts(problem);
    let even = |signal: f64| vec![signal * even_scale(problem).powi(2); problem.columns()];
    let (first, second) = match prior.family == Family::StudentT && is_wide {
        true => (even(WEAK_SIGNAL), Some(even(STRONG_SIGNAL))),
        false => (even(STRONG_SIGNAL), None),
    };
    let search = Search { problem, local, global, objective: Objective::Variational };
    let (mut point, mut objectives, mut converged) =
        search.climb(search.start(first)?, stopping)?;
    for variances in second.into_iter().chain(hidden_variances(problem)?) {
        // Among collinear columns, rounding can leave nothing of a later start.
        if converged && let Some(start) = search.evaluate(variances)? {
            let other = search.climb(start, stopping)?;
            if other.0.objective > point.objective + CLEAR_GAIN {
                (point, objectives, converged) = other;
            }
        }
    }
    let (spread, spread_noise) = search.response(&point);
    let mut noise_scale = spread_noise;
    if objective == Objective::Mode {
        let search = Search { global: Global::Fixed(point.scale), objective, ..search };
        let found_scale = converged;
        (point, objectives, converged) = search.climb(search.start(point.variances)?, stopping)?;
        converged &= found_scale;
        noise_scale = point.noise_variance.sqrt() * problem.target_scale;
    }
    let posterior = gaussian_about(&point, (&spread, spread_noise), problem, summary)?;
    Ok(Approximation { posterior, noise_scale, global_scale: point.scale, objectives, converged })
}

struct Search<'a> {
    problem: &'a Reduced,
    local: Local,
    global: Global,
    objective: Objective,
}

struct Point {
    variances: Vec<f64>,
    mean: Vec<f64>,
    /// e
    expected: Vec<f64>,
    /// The plain step in log v, times the `weights` that make it about the objective's gradient.
    gradient: Vec<f64>,
    weights: Vec<f64>,
    scale: f64,
    noise_variance: f64,
    objective: f64,
}

impl Search<'_> {
    fn start(&self, variances: Vec<f64>) -> Result<Point> {
        self.evaluate(variances)?.ok_or_else(Error::overflow)
    }

    fn climb(
        &self,
        mut point: Point,
        (tolerance, most): (f64, usize),
    ) -> Result<(Point, Vec<f64>, bool)> {
        let (mut objectives, mut history) = (vec![point.objective], History::default());
        while objectives.len() < most {
            let (before, is_plain) = (point.objective, history.latest().is_none());
            if let Some(new) = self.better(&point, &history)? {
                let moves = new.variances.iter().zip(&point.variances).map(|(a, b)| (a / b).ln());
                let falls = point.gradient.iter().zip(&new.gradient).map(|(a, b)| a - b);
                history.add(moves.collect(), falls.collect());
                objectives.push(new.objective);
                point = new;
            }
            if point.objective - before <= tolerance {
                if is_plain {
                    return Ok((point, objectives, true));
                }
                history = History::default();
            }
        }
        Ok((point, objectives, false))
    }

    /// A higher point along the step that the history suggests.
    fn better(&self, point: &Point, history: &History) -> Result<Option<Point>> {
        let step = history.step(&point.gradient, |step| {
            step.iter_mut().zip(&point.weights).for_each(|(value, weight)| *value /= weight);
        });
        let least = LEAST_VARIANCE * point.scale.powi(2);
        for length in [1.0, 0.25] {
            parallel::check_interrupt()?;
            let ahead = point.variances.iter().zip(&step).map(|(variance, step)| {
                (variance * (length * step.clamp(-LONGEST_STEP, LONGEST_STEP)).exp()).max(least)
            });
            let found = self.evaluate(ahead.collect())?;
            if found.as_ref().is_some_and(|new| new.objective > point.objective) {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn evaluate(&self, variances: Vec<f64>) -> Result<Option<Point>> {
        let Some(given) = Weighted::new(self.problem, &variances)?.at(1.0)? else {
            return Ok(None);
        };
        let (observations, columns) = (self.problem.observations(), variances.len() as f64);
        let is_mode = self.objective == Objective::Mode;
        let count = if is_mode { observations + columns + 2.0 } else { observations };
        let noise_variance = given.squares / count;
        let mean = given.mean();
        let mut expected: Vec<_> = mean.iter().map(|m| m * m / noise_variance).collect();
        if !is_mode {
            crate::kernels::add_scaled(&mut expected, 1.0, &given.variances()?);
        }
        let scale = self.best_scale(&expected);
        let ratios = expected.iter().zip(&variances).map(|(square, variance)| square / variance);
        let of_data = if is_mode {
            -0.5 * (count * (noise_variance.ln() + 1.0) - ratios.sum::<f64>())
        } else {
            let normals = ratios.zip(&variances).map(|(ratio, v)| 0.5 * (ratio + (TAU * v).ln()));
            given.log_evidence + self.evidence_constant() + normals.sum::<f64>()
        };
        let of_scale = self.global.log_density(scale.ln()) + self.global.log_constant();
        let objective = of_data + self.log_prior(&expected, scale) + of_scale;
        let weight = |variance: &f64| match self.local {
            Local::Laplace => variance / (scale * scale),
            Local::StudentT { .. } | Local::Horseshoe => 1.0,
        };
        let weights: Vec<_> = variances.iter().map(weight).collect();
        let each = expected.iter().zip(&variances).zip(&weights);
        let gradient = each.map(|((&square, variance), weight)| {
            weight * (self.variance(square, scale) / variance).max(LEAST_VARIANCE).ln()
        });
        let gradient = gradient.collect();
        let point = Point {
            variances,
            mean,
            expected,
            gradient,
            weights,
            scale,
            noise_variance,
            objective,
        };
        Ok(objective.is_finite().then_some(point))
    }

    /// The prior variances, and the noise in the units of y, that give the covariance to report.
    fn response(&self, point: &Point) -> (Vec<f64>, f64) {
        let (mut variances, mut freedom) = (point.variances.clone(), self.problem.observations());
        for ((variance, mean), expected) in
            variances.iter_mut().zip(&point.mean).zip(&point.expected)
        {
            let square = mean * mean / point.noise_variance;
            freedom -= 1.0 - (expected - square).clamp(0.0, *variance) / *variance;
            let reach = match self.local {
                Local::StudentT { .. } => point.scale.powi(2) + 0.5 * expected,
                Local::Laplace | Local::Horseshoe => *expected,
            };
            *variance /= (1.0 - square / reach).max(LEAST_CURVATURE);
        }
        let noise_variance = point.noise_variance / (1.0 - 2.0 / freedom.max(LEAST_FREEDOM));
        (variances, noise_variance.sqrt() * self.problem.target_scale)
    }

    /// What integrating σ out, and the units of y, add to the log evidence.
    fn evidence_constant(&self) -> f64 {
        let half = 0.5 * self.problem.observations();
        let units = half * (LN_2 - 2.0 * self.problem.target_scale.ln());
        self.problem.data.evidence_constant() + libm::lgamma(half) + units
    }

    /// 1/E[1/v | e]
    fn variance(&self, square: f64, scale: f64) -> f64 {
        match self.local {
            Local::StudentT { shape } => (scale * scale + 0.5 * square) / (shape + 0.5),
            Local::Laplace => scale * square.sqrt(),
            Local::Horseshoe => unreachable!("the horseshoe is only sampled"),
        }
    }

    /// Σ log p(√eⱼ | τ)
    fn log_prior(&self, squares: &[f64], scale: f64) -> f64 {
        let (constant, sum): (f64, f64) = match self.local {
            Local::StudentT { shape } => (
                libm::lgamma(shape + 0.5) - libm::lgamma(shape) - 0.5 * TAU.ln(),
                squares.iter().map(|e| (shape + 0.5) * (0.5 * e / (scale * scale)).ln_1p()).sum(),
            ),
            Local::Laplace => (-LN_2, squares.iter().map(|square| square.sqrt() / scale).sum()),
            Local::Horseshoe => unreachable!("the horseshoe is only sampled"),
        };
        squares.len() as f64 * (constant - scale.ln()) - sum
    }

    /// The bound is concave in log τ, so bisection finds where its slope is zero.
    fn best_scale(&self, squares: &[f64]) -> f64 {
        if let Global::Fixed(scale) = self.global {
            return scale;
        }
        let (mut low, mut high) = (-150.0_f64, 150.0);
        while high - low > 1e-9 {
            let middle = 0.5 * (low + high);
            let scale = middle.exp();
            let slope = squares.iter().map(|&square| square / self.variance(square, scale) - 1.0);
            let rises = slope.sum::<f64>() + self.global.slope(scale) > 0.0;
            *(if rises { &mut low } else { &mut high }) = middle;
        }
        low.exp()
    }
}

/// The Gaussian with the point's mean and the covariance that other variances give. The data pull
/// on a mean by m/v, so a prior about m·(1 − v′/v) holds it in place.
fn gaussian_about(
    point: &Point,
    (variances, noise): (&[f64], f64),
    problem: &Reduced,
    summary: &Arc<Summary>,
) -> Result<Arc<LinearPosterior>> {
    let deviations = Vector::from_column_slice(variances).map(|v| noise * v.sqrt());
    let roots = problem.scales.component_div(&deviations);
    let prior_mean = Vector::from_fn(problem.columns(), |j, _| {
        let centre = point.mean[j] * (1.0 - variances[j] / point.variances[j]);
        centre * problem.target_scale / problem.scales[j]
    });
    let method = Method::Ridge(Ridge {
        prior_mean,
        prior_precision: Some(PrecisionRoot::standardised(&roots, 1.0)),
        noise_precision: Some((noise * noise).recip()),
        prior_hyperprior: Hyperprior::default(),
        noise_hyperprior: Hyperprior::default(),
        standardize: false,
        update: Update::MacKay,
        tolerance: 0.0,
        most_iterations: 0,
    });
    let settings = Settings { method, intercept: problem.data.intercept, forgetting: 1.0 };
    let summary = summary.with_weight(problem.data.weight);
    LinearModel::new(settings, summary.into())?.posterior()
}
