//! Runs the chains of any Gibbs sampler, and runs them longer if their diagnostics fall short.
//!
//! Each chain has its own stream, and costs are counted, never timed, so a seed fixes the draws.

use rand::SeedableRng;

use super::random::normal;
use crate::diagnostics::{Diagnostics, diagnose};
use crate::kernels::all_finite;
use crate::linear::Reduced;
use crate::mcmc::{Plan, Stream, can_converge, has_converged};
use crate::{Error, Result, parallel};

/// Warm-up lasts as long as this many kept draws.
const WARMUP_DRAWS: usize = 200;
/// Work, in about nanoseconds, that a chain does between looks at Ctrl-C and the progress bar.
const STRETCH_WORK: f64 = 3e7;
/// A longer run may cost this much, or ten times the first attempt.
const ESCALATION_WORK: f64 = 3e10;
const MOST_THINNING: usize = 1000;
/// A coefficient that is zero in all but this share of the draws has nothing to diagnose.
const HARDLY_EVER: f64 = 0.01;

pub(super) trait Gibbs: Sync {
    type State: Send;

    fn problem(&self) -> &Reduced;

    /// The names of the hyperparameters after the noise sd.
    fn hyperparameters(&self) -> Vec<&'static str>;

    /// The cost of a step, in about nanoseconds.
    fn work(&self, state: &Self::State) -> f64;

    fn start(&self, stream: &mut Stream) -> Result<Self::State>;

    /// The kernel may adapt only while `tuning`.
    fn step(&self, state: &mut Self::State, tuning: bool, stream: &mut Stream) -> Result<()>;

    /// Writes the hyperparameters, and gives the coefficients and the noise sd in standard units.
    fn draw(&self, state: &Self::State, hyper: &mut [f64], stream: &mut Stream) -> (Vec<f64>, f64);
}

pub struct Run {
    /// (chain, draw, parameter) in row-major order.
    pub draws: Vec<f64>,
    /// (chain, draw, hyperparameter), likewise.
    pub hyper_draws: Vec<f64>,
    pub hyper_names: Vec<&'static str>,
    pub diagnostics: Diagnostics,
    pub converged: bool,
    pub thin: usize,
    /// The least effective sample size of anything that counts towards convergence.
    least_effective: f64,
}

struct Chains<'a, G: Gibbs> {
    sampler: &'a G,
    plan: &'a Plan<'a>,
    each: Vec<(G::State, Stream)>,
}

/// The caller has checked, before any costly set-up, that the draws fit in memory.
pub(super) fn run<G: Gibbs>(sampler: &G, plan: &Plan) -> Result<Run> {
    let mut chains = Chains::start(sampler, plan)?;
    let mut thin = plan.thin.unwrap_or(1);
    chains.warm_up(plan.warmup.unwrap_or(WARMUP_DRAWS.saturating_mul(thin)))?;
    let total = (plan.chains * plan.draws) as f64;
    let affordable = (ESCALATION_WORK / (total * chains.work())) as usize;
    let most_thin = affordable.clamp(10, MOST_THINNING);
    loop {
        let run = chains.sample(thin)?;
        if run.converged || plan.thin.is_some() || !can_converge(plan) || 2 * thin > most_thin {
            return Ok(run);
        }
        // R̂ stays under its limit, for all of many parameters, at some 400 effective draws a chain.
        let wanted = total.min(400.0 * plan.chains as f64);
        let factor = (wanted / run.least_effective).clamp(2.0, 10.0);
        thin = ((thin as f64 * factor).ceil() as usize).min(most_thin);
        drop(run);
        if plan.warmup.is_none() {
            chains.warm_up(WARMUP_DRAWS / 4 * thin)?;
        }
    }
}

impl<'a, G: Gibbs> Chains<'a, G> {
    fn start(sampler: &'a G, plan: &'a Plan<'a>) -> Result<Self> {
        let each = parallel::map(0..plan.chains, |number| {
            let mut stream = Stream::seed_from_u64(plan.seed);
            stream.set_stream(number as u64);
            Ok((sampler.start(&mut stream)?, stream))
        })?;
        Ok(Self { sampler, plan, each })
    }

    fn work(&self) -> f64 {
        self.each.iter().map(|(state, _)| self.sampler.work(state)).fold(1.0, f64::max)
    }

    /// The next run of steps, after which the calling thread is free for a moment. The first runs
    /// are short, since the cost of a step may grow as a chain leaves its start.
    fn stretch(&self, done: &mut usize, steps: usize) -> Option<std::ops::Range<usize>> {
        let first = *done;
        *done = steps.min(first + ((STRETCH_WORK / self.work()) as usize).clamp(1, first + 1));
        (first < steps).then_some(first..*done)
    }

    fn warm_up(&mut self, steps: usize) -> Result<()> {
        let mut done = 0;
        while let Some(stretch) = self.stretch(&mut done, steps) {
            parallel::map(self.each.iter_mut(), |(state, stream)| {
                stretch.clone().try_for_each(|_| self.sampler.step(state, true, stream))
            })?;
            parallel::check_interrupt()?;
            (self.plan.progress)("warm-up", stretch.end, Some(steps))?;
        }
        Ok(())
    }

    fn sample(&mut self, thin: usize) -> Result<Run> {
        let (sampler, Plan { chains, draws: kept, .. }) = (self.sampler, *self.plan);
        let hyper_names = [vec!["noise_sd"], sampler.hyperparameters()].concat();
        let problem = sampler.problem();
        let (width, hypers) =
            (problem.columns() + usize::from(problem.data.intercept), hyper_names.len());
        let (mut draws, mut hyper_draws) =
            (vec![0.0; chains * kept * width], vec![0.0; chains * kept * hypers]);
        let steps = kept.saturating_mul(thin);
        let mut done = 0;
        while let Some(stretch) = self.stretch(&mut done, steps) {
            let outputs = draws.chunks_mut(kept * width).zip(hyper_draws.chunks_mut(kept * hypers));
            parallel::map(self.each.iter_mut().zip(outputs), |((state, stream), (out, hyper))| {
                for step in stretch.clone() {
                    sampler.step(state, false, stream)?;
                    if (step + 1) % thin == 0 {
                        let hyper = &mut hyper[step / thin * hypers..][..hypers];
                        let out = &mut out[step / thin * width..][..width];
                        record(sampler, state, out, hyper, stream);
                    }
                }
                Ok(())
            })?;
            parallel::check_interrupt()?;
            (self.plan.progress)("sampling", stretch.end, Some(steps))?;
        }
        judge((draws, width), (hyper_draws, hyper_names), chains, thin)
    }
}

fn record<G: Gibbs>(
    sampler: &G,
    state: &G::State,
    out: &mut [f64],
    hyper: &mut [f64],
    stream: &mut Stream,
) {
    let (coefficients, noise) = sampler.draw(state, &mut hyper[1..], stream);
    hyper[0] = noise * sampler.problem().target_scale;
    sampler.problem().report(&coefficients, noise * normal(stream), out);
}

fn judge(
    (draws, width): (Vec<f64>, usize),
    (hyper_draws, hyper_names): (Vec<f64>, Vec<&'static str>),
    chains: usize,
    thin: usize,
) -> Result<Run> {
    if !(all_finite(&draws) && all_finite(&hyper_draws)) {
        return Err(Error::overflow());
    }
    let diagnostics = diagnose(&draws, chains, width)?;
    let of_hyper = diagnose(&hyper_draws, chains, hyper_names.len())?;
    let coefficients = measurable(&draws, width).map(|index| (&diagnostics, index));
    let (mut converged, mut least_effective) = (true, f64::INFINITY);
    for (found, index) in coefficients.chain((0..hyper_names.len()).map(|index| (&of_hyper, index)))
    {
        converged &= has_converged(found, index, chains);
        least_effective = least_effective.min(found.ess_bulk[index]).min(found.ess_tail[index]);
    }
    Ok(Run { draws, hyper_draws, hyper_names, diagnostics, converged, thin, least_effective })
}

/// The parameters that are not nearly always zero.
fn measurable(draws: &[f64], width: usize) -> impl Iterator<Item = usize> {
    let mut counts = vec![0.0; width];
    for draw in draws.chunks_exact(width) {
        counts.iter_mut().zip(draw).for_each(|(count, &value)| *count += f64::from(value != 0.0));
    }
    let least = HARDLY_EVER * (draws.len() / width) as f64;
    (0..width).filter(move |&index| counts[index] > least)
}
