//! A whole run: dispersed starts, the choice of sampler, the kept draws, and more work if their
//! diagnostics fall short. Costs are counted, never timed, so a seed fixes every choice.

use std::sync::Arc;

use super::chain::Chain;
use super::ensemble::Ensemble;
use super::sampler::Kernel;
use super::warmup::{Mixing, Warmup, Window};
use super::{Frame, Plan, Sampled, Sampler, Target, hamiltonian, independence};
use crate::diagnostics::{Diagnostics, diagnose};
use crate::kernels::Panel;
use crate::{Result, ensure_room};

const MOST_R_HAT: f64 = 1.01;
const LEAST_EFFECTIVE_PER_CHAIN: f64 = 100.0;
const MOST_ESCALATIONS: usize = 3;
/// An escalation may cost this much (some ten seconds), or ten times the first attempt.
const ESCALATION_WORK: f64 = 5e11;
const DISPERSION: f64 = 1.5;

/// Samples a target that is close to the Gaussian of `frame`. `user_steps` is the frame in which
/// a unit step is `plan.step_size` in the user's units, if that is given.
pub fn sample_near_gaussian<T: Target>(
    target: &T,
    frame: Frame,
    user_steps: Option<Frame>,
    plan: &Plan,
) -> Result<Sampled> {
    ensure_draws_fit(plan, target.dimension())?;
    let (chains, frame) = (dispersed(target, &frame, plan)?, Arc::new(frame));
    let warmed = |sampler: Sampler, hopeless_work: f64| {
        let step_size = sampler.first_step_size(target.dimension());
        let kernel = Kernel { target, frame: frame.clone(), sampler, step_size, proposal: None };
        let mut ensemble = Ensemble::new(kernel, chains.clone(), true)?;
        let mixing = Warmup { plan, doublings: 3, hopeless_work }.run(&mut ensemble)?;
        Ok((ensemble, mixing))
    };
    if let Some(frame) = user_steps {
        let (frame, sampler) = (Arc::new(frame), Sampler::RandomWalk);
        let kernel = Kernel { target, frame, sampler, step_size: 1.0, proposal: None };
        let mut ensemble = Ensemble::new(kernel, chains, false)?;
        let mixing =
            Warmup { plan, doublings: 3, hopeless_work: f64::INFINITY }.run(&mut ensemble)?;
        return finish((ensemble, mixing), plan, None);
    }
    match plan.sampler {
        Some(sampler) => finish(warmed(sampler, f64::INFINITY)?, plan, None),
        None => {
            let most_robust = || warmed(Sampler::Hamiltonian, f64::INFINITY);
            finish(cheapest(target, &warmed)?, plan, Some(&most_robust))
        }
    }
}

/// No thinning makes very few draws enough.
pub fn can_converge(plan: &Plan) -> bool {
    plan.draws as f64 >= 1.5 * LEAST_EFFECTIVE_PER_CHAIN
}

pub fn has_converged(found: &Diagnostics, parameter: usize, chains: usize) -> bool {
    let enough = LEAST_EFFECTIVE_PER_CHAIN * chains as f64;
    found.r_hat[parameter] <= MOST_R_HAT
        && found.ess_bulk[parameter] >= enough
        && found.ess_tail[parameter] >= enough
}

pub fn ensure_draws_fit(plan: &Plan, dimension: usize) -> Result<()> {
    let count = plan.chains as f64 * plan.draws as f64;
    let what =
        || format!("{} chains of {} draws of {dimension} parameters", plan.chains, plan.draws);
    ensure_room((count + 2000.0 * plan.chains as f64) * (dimension as f64 + 8.0), what)
}

type Warmed<'a, T> = (Ensemble<'a, T>, Mixing);

/// Pilots each sampler that might still give the cheapest effective draws.
fn cheapest<'a, T: Target>(
    target: &T,
    warmed: &impl Fn(Sampler, f64) -> Result<Warmed<'a, T>>,
) -> Result<Warmed<'a, T>> {
    let gradient_work = hamiltonian::RELATIVE_COST * target.work();
    let independent_work = independence::RELATIVE_COST * target.work();
    let subsample_work = target.prepare_subsampling()?;
    // Each with the least that it could cost, and the longest lag at which its pilot is believed:
    // beyond that it sticks, and a short run can miss the places where it sticks worst.
    let candidates = [
        (Sampler::Subsampling, subsample_work, 60.0),
        (Sampler::Independence, independent_work, 8.0),
    ];
    let mut best: Option<Warmed<T>> = None;
    let to_beat = |best: &Option<Warmed<T>>| {
        best.as_ref().map_or(f64::INFINITY, |best| best.1.work_per_draw())
    };
    for (sampler, least_work, longest_lag) in candidates {
        if least_work <= independent_work && 1.5 * least_work < to_beat(&best) {
            let pilot = warmed(sampler, 10.0 * gradient_work)?;
            if pilot.1.lag <= longest_lag && pilot.1.work_per_draw() < to_beat(&best) {
                best = Some(pilot);
            }
        }
    }
    match best {
        Some(best) if best.1.work_per_draw() <= 2.0 * gradient_work => Ok(best),
        _ => {
            let pilot = warmed(Sampler::Hamiltonian, to_beat(&best))?;
            Ok(best
                .filter(|best| best.1.work_per_draw() < pilot.1.work_per_draw())
                .unwrap_or(pilot))
        }
    }
}

/// Starting points wider than the Gaussian, drawn back wherever the target is all but zero.
fn dispersed<T: Target>(target: &T, frame: &Frame, plan: &Plan) -> Result<Vec<Chain>> {
    let (dimension, centre) = (target.dimension(), frame.centre.as_slice());
    let mut chains: Vec<_> =
        (0..plan.chains).map(|number| Chain::new(number, plan.seed, centre)).collect();
    // The last point stays at the centre, for comparison.
    let [mut whitened, mut points] = [(); 2].map(|()| vec![0.0; (plan.chains + 1) * dimension]);
    for (chain, start) in chains.iter_mut().zip(whitened.chunks_exact_mut(dimension)) {
        chain.fill_normal(start);
        start.iter_mut().for_each(|value| *value *= DISPERSION);
    }
    let (mut values, mut scratch) = (vec![0.0; plan.chains + 1], T::Scratch::default());
    for _ in 0..40 {
        frame.place(&whitened, &mut points, &mut Panel::default());
        target.log_density(&points, &mut values, None, &mut scratch)?;
        let lowest = values[plan.chains] - 2.0 * dimension as f64 - 10.0;
        if values.iter().all(|&value| value >= lowest) {
            break;
        }
        let remote =
            whitened.chunks_exact_mut(dimension).zip(&values).filter(|(_, value)| **value < lowest);
        remote.flat_map(|(start, _)| start).for_each(|value| *value *= 0.7);
    }
    let starts = points.chunks_exact(dimension);
    chains.iter_mut().zip(starts).for_each(|(chain, start)| chain.point.copy_from_slice(start));
    Ok(chains)
}

/// Draws, and if the thinning was left open and the draws fall short, tries harder.
pub(super) fn finish<'a, T: Target>(
    (mut ensemble, mixing): Warmed<'a, T>,
    plan: &Plan,
    mut fallback: Option<&dyn Fn() -> Result<Warmed<'a, T>>>,
) -> Result<Sampled> {
    let dimension = ensemble.kernel.target.dimension();
    let thin = plan.thin.unwrap_or_else(|| thinning(mixing, plan, dimension));
    let (mut sampled, mut work) = draw(&mut ensemble, thin, plan)?;
    let budget = ESCALATION_WORK.max(10.0 * work);
    let hamiltonian_work = 10.0 * (plan.chains * plan.draws) as f64 * ensemble.kernel.target.work();
    for attempt in 0..MOST_ESCALATIONS {
        if sampled.converged || plan.thin.is_some() || !can_converge(plan) {
            break;
        }
        let switches =
            attempt > 0 && sampled.sampler != Sampler::Hamiltonian && hamiltonian_work <= budget;
        let thin = if let Some(most_robust) = fallback.take_if(|_| switches) {
            let mixing;
            (ensemble, mixing) = most_robust()?;
            2 * thinning(mixing, plan, dimension)
        } else if 4.0 * work <= budget {
            let steps = (plan.draws * sampled.thin).div_ceil(2);
            let progress = |done| (plan.progress)("warm-up", done, None);
            if let Some((frame, _)) =
                Window::run(&mut ensemble, steps, progress)?.refitted(&ensemble)?
            {
                ensemble.set_frame(frame)?;
                Window::run(&mut ensemble, steps.div_ceil(4), progress)?;
            }
            3 * sampled.thin
        } else {
            break;
        };
        drop(sampled);
        (sampled, work) = draw(&mut ensemble, thin, plan)?;
    }
    Ok(sampled)
}

/// Enough steps for some 600 effective draws a chain, or for nearly independent ones if fewer are kept.
fn thinning(mixing: Mixing, plan: &Plan, dimension: usize) -> usize {
    let thin = mixing.lag / 2.0 * (1000.0 / plan.draws as f64).min(3.0);
    (thin.round() as usize).clamp(1, 200 + 10 * dimension)
}

fn draw<T: Target>(ensemble: &mut Ensemble<T>, thin: usize, plan: &Plan) -> Result<(Sampled, f64)> {
    let target = ensemble.kernel.target;
    let (per_chain, steps) = (plan.draws * target.dimension(), plan.draws.saturating_mul(thin));
    let (mut draws, mut filled) = (vec![0.0; plan.chains * per_chain], 0);
    ensemble.chains.iter_mut().for_each(|chain| chain.keep_every(thin));
    let tally = ensemble.advance(steps, |chains, done| {
        let fresh = filled..filled + chains[0].kept.len();
        for (chain, out) in chains.iter_mut().zip(draws.chunks_exact_mut(per_chain)) {
            target.report(&mut chain.kept);
            out[fresh.clone()].copy_from_slice(&chain.kept);
            chain.kept.clear();
        }
        filled = fresh.end;
        (plan.progress)("sampling", done, Some(steps))
    })?;
    let mut diagnostics = diagnose(&draws, plan.chains, target.dimension())?;
    if tally.accepted == 0.0 {
        // Chains that never left one point would otherwise pass for a constant.
        diagnostics.r_hat.fill(f64::INFINITY);
    }
    let converged = (0..target.dimension()).all(|at| has_converged(&diagnostics, at, plan.chains));
    let (acceptance_rate, rows_per_step) = (tally.accepted / tally.steps, tally.rows / tally.steps);
    let sampler = ensemble.kernel.sampler;
    Ok((
        Sampled { draws, diagnostics, converged, sampler, acceptance_rate, thin, rows_per_step },
        tally.work,
    ))
}
