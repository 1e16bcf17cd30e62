//! Convergence diagnostics (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
//!
//! With every chain split into two halves, and z(θ) the normal score of a draw's rank:
//!
//! ```text
//! R̂        = max{R̂(z(θ)), R̂(z(|θ − median|))}
//! bulk ESS = ESS(z(θ))
//! tail ESS = min{ESS(θ ≤ 5% quantile), ESS(θ ≤ 95% quantile)}
//! MCSE     = sd(θ) / √ESS(θ)
//! ```
//!
//! Conventions are ArviZ's, except where [`diagnose`] says otherwise.

mod autocovariance;
mod halves;
mod ranks;
mod sort;
mod sums;
#[cfg(test)]
mod tests;

use realfft::RealFftPlanner;

use crate::error::ensure_room;
use crate::{Result, ensure, parallel};
use halves::Halves;
use ranks::{NormalScores, Ranking};

/// Each half of a chain needs two draws to have a variance.
const LEAST_DRAWS: usize = 4;
/// The most floats of scratch space that a task needs for each draw of one parameter.
const SCRATCH_PER_DRAW: usize = 4;
/// On long runs, fewer parameters are in hand at once, to keep their scratch space near 2 GB.
const SCRATCH_BUDGET: usize = 1 << 28;

/// One entry for each parameter.
#[derive(Debug, Clone)]
pub struct Diagnostics {
    /// The larger of the rank-normalised and the folded split R̂.
    pub r_hat: Vec<f64>,
    /// The effective sample size of the ranks.
    pub ess_bulk: Vec<f64>,
    /// The smaller effective sample size of the 5% and 95% quantiles.
    pub ess_tail: Vec<f64>,
    /// The Monte Carlo standard error of the mean.
    pub mcse: Vec<f64>,
}

/// Diagnoses `draws`, which is C-ordered (chain, draw, parameter).
///
/// - A single chain gets the R̂ of its two halves.
/// - Everything is NaN with fewer than 4 draws a chain, and for a parameter with a non-finite draw.
/// - An exactly constant parameter has R̂ 1, MCSE 0 and the number of draws as its ESS.
/// - Chains that are stuck at different values have infinite R̂.
pub fn diagnose(draws: &[f64], chains: usize, parameters: usize) -> Result<Diagnostics> {
    ensure!(
        chains > 0 && draws.len().is_multiple_of(chains.saturating_mul(parameters)),
        "{} values are not {chains} equal chains of {parameters} parameters",
        draws.len()
    );
    let total = draws.len() / parameters.max(1);
    ensure!(u32::try_from(total).is_ok(), "{total} draws are too many to rank; thin the chains");
    let rows = if total / chains < LEAST_DRAWS {
        vec![[f64::NAN; 4]; parameters]
    } else {
        diagnose_all(draws, chains, parameters)?
    };
    let [r_hat, ess_bulk, ess_tail, mcse] =
        std::array::from_fn(|field| rows.iter().map(|row| row[field]).collect());
    Ok(Diagnostics { r_hat, ess_bulk, ess_tail, mcse })
}

/// The split-chain effective sample size of the mean of one C-ordered (chain, draw) series.
///
/// A constant series gives its length. NaN unless the chains are finite, equally long and have at
/// least 4 draws each. Meant for short runs: it cannot be interrupted.
pub fn effective_size(series: &[f64], chains: usize) -> f64 {
    if series.len() / chains.max(1) < LEAST_DRAWS || !series.len().is_multiple_of(chains) {
        return f64::NAN;
    }
    let mut halves = Halves::new(chains, series.len() / chains);
    halves.load(series, 0, 1);
    if halves.normalize().is_none() {
        return f64::NAN;
    }
    let variances = halves.center();
    if variances.pooled == 0.0 {
        return series.len() as f64;
    }
    // With no `Result` to carry an interrupt, polling would swallow it.
    halves.effective_size(variances, &mut RealFftPlanner::new(), || Ok(())).unwrap_or(f64::NAN)
}

fn diagnose_all(draws: &[f64], chains: usize, parameters: usize) -> Result<Vec<[f64; 4]>> {
    let total = draws.len() / parameters;
    let scratch = SCRATCH_PER_DRAW * total;
    let tasks_at_once = (SCRATCH_BUDGET / scratch).max(2);
    let workers = tasks_at_once.min(parameters).min(parallel::thread_limit());
    ensure_room((workers * scratch) as f64, || "the convergence diagnostics".into())?;

    let scores = NormalScores::new(total / chains / 2 * 2 * chains);
    // Neighbouring parameters share cache lines, and a task reuses its buffers.
    let task_size = if total > 100_000 { 1 } else { (parameters / 8).clamp(1, 8) };
    let indices: Vec<usize> = (0..parameters).collect();
    let mut rows = Vec::new();
    for wave in indices.chunks(tasks_at_once * task_size) {
        let results = parallel::map(wave.chunks(task_size), |task| {
            let mut halves = Halves::new(chains, total / chains);
            let (mut ranking, mut planner) = (Ranking::default(), RealFftPlanner::new());
            let diagnose_next = |&parameter| {
                halves.load(draws, parameter, parameters);
                diagnose_one(&mut halves, &mut ranking, &scores, &mut planner)
            };
            task.iter().map(diagnose_next).collect::<Result<Vec<_>>>()
        })?;
        rows.extend(results.into_iter().flatten());
    }
    Ok(rows)
}

/// R̂, bulk ESS, tail ESS and MCSE of the draws in `halves`, which each step overwrites.
fn diagnose_one(
    halves: &mut Halves,
    ranking: &mut Ranking,
    scores: &NormalScores,
    planner: &mut RealFftPlanner<f64>,
) -> Result<[f64; 4]> {
    let Some(unit) = halves.normalize() else { return Ok([f64::NAN; 4]) };
    let (total, split) = (halves.values.len() as f64, halves.split_len());
    let deviation = sums::variance(&halves.values).sqrt();
    if deviation == 0.0 {
        return Ok([1.0, total, total, 0.0]);
    }
    let mut measure = |halves: &mut Halves| -> Result<(f64, f64)> {
        parallel::check_interrupt()?;
        let variances = halves.center();
        let size = halves.effective_size(variances, planner, parallel::check_interrupt)?;
        Ok((variances.r_hat(), size))
    };

    ranking.rank(&halves.values, split)?;
    let (_, ess_mean) = measure(halves)?;

    let mut ess_tail = f64::INFINITY;
    for probability in [0.05, 0.95] {
        ranking.write_tail_indicator(probability, &mut halves.values);
        ess_tail = ess_tail.min(measure(halves)?.1);
    }

    ranking.keep_first(split);
    ranking.write_scores(scores, &mut halves.values)?;
    let (bulk_r_hat, ess_bulk) = measure(halves)?;

    ranking.fold();
    ranking.write_scores(scores, &mut halves.values)?;
    // `max` passes over the NaN of a constant series, such as two values folded into one.
    let r_hat = bulk_r_hat.max(halves.center().r_hat());
    let r_hat = if r_hat.is_nan() { 1.0 } else { r_hat };
    Ok([r_hat, ess_bulk, ess_tail, deviation / ess_mean.sqrt() * unit])
}
