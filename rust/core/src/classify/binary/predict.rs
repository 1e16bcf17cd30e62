//! P(y = 1 | x) averaged over the posterior, given as log-odds so that both tails keep their digits.

use super::{Link, Logit};
use crate::data::{Table, Values};
use crate::kernels::{GRAIN, Lanes, Pack, Panel, dispatch};
use crate::posterior::{Draws, Gaussian, ensure_finite};
use crate::{Result, parallel};

#[derive(Clone, Copy, PartialEq)]
pub enum Approximation {
    /// ∫F(η)N(η; μ, v)dη
    Exact,
    /// F replaced by the normal distribution function.
    Probit,
    /// F(μ)
    Plugin,
}

impl Approximation {
    /// Turns the means of a block of rows, the first of which is `start`, into log-odds.
    fn apply<L: Link>(
        self,
        offset: Option<Values>,
        start: usize,
        means: &mut [f64],
        variances: &[f64],
    ) {
        add_offset(offset, start, means);
        match self {
            Self::Exact => L::average_log_odds(means, variances),
            Self::Probit => L::approximate_log_odds(means, variances),
            Self::Plugin => {
                means.chunks_mut(256).for_each(|means| L::approximate_log_odds(means, &[0.0; 256]))
            }
        }
    }
}

pub(super) fn add_offset(offset: Option<Values>, start: usize, predictors: &mut [f64]) {
    if let Some(offset) = offset {
        (start..).zip(predictors).for_each(|(row, predictor)| *predictor += offset.get(row));
    }
}

pub fn log_odds<L: Link>(
    posterior: &Gaussian,
    x: &Table,
    offset: Option<Values>,
    approximation: Approximation,
    out: &mut [f64],
) -> Result<()> {
    x.ensure_offset(offset)?;
    if approximation != Approximation::Plugin {
        return posterior.predict_with_variance(x, [out, &mut []], |start, means, variances| {
            approximation.apply::<L>(offset, start, means, variances);
        });
    }
    posterior.predict(x, out)?;
    approximation.apply::<L>(offset, 0, out, &[]);
    Ok(())
}

/// The log-odds of the mean of F(η) over the draws.
pub fn log_odds_of_draws<L: Link>(
    draws: Draws,
    x: &Table,
    offset: Option<Values>,
    out: &mut [f64],
) -> Result<()> {
    x.ensure_offset(offset)?;
    draws.map_blocks(x, out, 128, |sums: &mut Panel, (start, first_draw), predictors, out| {
        if first_draw == 0 {
            *sums = Panel::zeros(predictors.rows(), 3);
            add_offset(offset, start, sums.values_mut(2));
        }
        dispatch!(|simd| add_probabilities::<_, L>(simd, predictors, sums));
        if first_draw + predictors.columns() == draws.count() {
            let pairs = sums.values(0).iter().zip(sums.values(1));
            out.iter_mut()
                .zip(pairs)
                .for_each(|(out, (events, others))| *out = events.ln() - others.ln());
        }
    })?;
    ensure_finite(!out.iter().any(|value| value.is_nan()), x)
}

/// The columns of `sums` hold the totals of F(η) and of 1 − F(η), and the offsets.
#[inline(always)]
fn add_probabilities<S: Lanes, L: Link>(simd: S, predictors: &Panel, sums: &mut Panel) {
    for row in (0..predictors.rows()).step_by(S::F64_LANES) {
        let mut events = Pack::load(simd, &sums.column(0)[row..]);
        let mut others = Pack::load(simd, &sums.column(1)[row..]);
        let offset = Pack::load(simd, &sums.column(2)[row..]);
        for draw in 0..predictors.columns() {
            let [event, other] =
                L::probabilities(Pack::load(simd, &predictors.column(draw)[row..]) + offset);
            (events, others) = (events + event, others + other);
        }
        events.store(&mut sums.column_mut(0)[row..]);
        others.store(&mut sums.column_mut(1)[row..]);
    }
}

/// Writes the two classes' probabilities for each of the log-odds.
pub fn probabilities(log_odds: &[f64], out: &mut [f64]) -> Result<()> {
    const PER_TASK: usize = 1 << 16;
    let tasks = log_odds.chunks(PER_TASK).zip(out.chunks_mut(2 * PER_TASK));
    let convert = |(log_odds, out): (&[f64], &mut [f64])| {
        dispatch!(|simd| both_probabilities(simd, log_odds, out));
        Ok(())
    };
    parallel::reduce(tasks, convert, drop)
}

#[inline(always)]
fn both_probabilities<S: Lanes>(simd: S, log_odds: &[f64], out: &mut [f64]) {
    let [mut events, mut others] = [[0.0; GRAIN]; 2];
    for (log_odds, out) in log_odds.chunks(GRAIN).zip(out.chunks_mut(2 * GRAIN)) {
        events[..log_odds.len()].copy_from_slice(log_odds);
        for row in (0..GRAIN).step_by(S::F64_LANES) {
            let [event, other] = Logit::probabilities(Pack::load(simd, &events[row..]));
            event.store(&mut events[row..]);
            other.store(&mut others[row..]);
        }
        for (out, (other, event)) in
            out.as_chunks_mut().0.iter_mut().zip(others.iter().zip(&events))
        {
            *out = [*other, *event];
        }
    }
}
