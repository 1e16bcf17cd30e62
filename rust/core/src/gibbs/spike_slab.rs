//! Spike and slab: βⱼ ~ N(0, σ²v) with probability π, and otherwise exactly 0.
//!
//! With β and σ integrated out, p(y | subset) ∝ |I + vXₛᵀXₛ|^(−½)·S^(−n/2). A step draws each
//! column's switch, lets a few members give their place to any other column, and draws v given β and
//! σ. Unless given, v ~ inverse-gamma(1, 1) and π ~ Beta(1, d), which is integrated out as well.

use super::Columns;
use super::driver::{self, Gibbs, Run};
use super::hidden::hidden_variances;
use super::random::{gamma, noise_scale, normal, uniform};
use super::subset::Subset;
use crate::kernels::{dispatch, dot, map_pairs};
use crate::linear::{Reduced, Summary};
use crate::mcmc::{Plan, Stream, ensure_draws_fit};
use crate::{Result, ensure_room, parallel};

/// The most members that are offered a swap in one step.
const MOST_SWAPS: usize = 16;
/// A new v means a new factor, which for so many members costs as much as the rest of a step.
const MEMBERS_PER_PAUSE: usize = 32;
/// Chains start from up to this many columns, picked greedily.
const MOST_AT_START: f64 = 60.0;
/// They also start with each column whose hidden variance is this share of the largest.
const LARGE_SHARE: f64 = 0.01;

/// Each is learned if it is `None`.
#[derive(Clone, Copy)]
pub struct SpikeSlabPrior {
    pub inclusion: Option<f64>,
    pub slab_variance: Option<f64>,
}

pub fn sample_spike_slab(
    summary: &Summary,
    columns: Columns,
    prior: SpikeSlabPrior,
    plan: &Plan,
) -> Result<Run> {
    ensure_draws_fit(plan, summary.columns + 1)?;
    let problem = &Reduced::about_zero(summary, columns.intercept, columns.standardize)?;
    let width = problem.columns() as f64;
    let members =
        prior.inclusion.map_or(0.0, |share| share * width).max(problem.rows.nrows() as f64);
    ensure_room(3.0 * plan.chains as f64 * members * width, || "the chains".into())?;
    driver::run(
        &SpikeSlab { problem, prior, hidden: hidden_variances(problem)?.unwrap_or_default() },
        plan,
    )
}

struct SpikeSlab<'a> {
    problem: &'a Reduced,
    prior: SpikeSlabPrior,
    /// Each column's variance, if chains from the usual start would miss signal.
    hidden: Vec<f64>,
}

struct State<'a> {
    subset: Subset<'a>,
    steps: usize,
    /// Steps from one draw of v to the next, tuned in warm-up.
    period: usize,
}

impl<'a> Gibbs for SpikeSlab<'a> {
    type State = State<'a>;

    fn problem(&self) -> &Reduced {
        self.problem
    }

    fn hyperparameters(&self) -> Vec<&'static str> {
        let each = [
            (self.prior.slab_variance, "slab_variance"),
            (self.prior.inclusion, "inclusion_prior"),
        ];
        each.into_iter().filter(|(given, _)| given.is_none()).map(|(_, name)| name).collect()
    }

    fn work(&self, State { subset, period, .. }: &State) -> f64 {
        let members = subset.members.len() as f64;
        let products = if self.problem.gram.is_some() { 0 } else { self.problem.rows.len() };
        let per_column = 30.0 + members * (5.0 + 0.15 * members / *period as f64);
        2000.0 + 0.5 * products as f64 + (self.problem.columns() as f64 + 100.0) * per_column
    }

    /// From too many columns, since a chain drops a useless one at once but may take long to find
    /// several that are clear only together.
    fn start(&self, stream: &mut Stream) -> Result<State<'a>> {
        let largest = self.hidden.iter().copied().fold(1.0, f64::max);
        let variance = self.prior.slab_variance.unwrap_or_else(|| largest * normal(stream).exp());
        let mut subset = Subset::empty(self.problem, variance);
        for (column, &own) in self.hidden.iter().enumerate() {
            if own > LARGE_SHARE * largest && subset.is_outside(&subset.remainder, column) {
                subset.add(column);
            }
        }
        let most = (0.4 * self.problem.observations()).min(MOST_AT_START);
        for _ in 0..(most * (0.5 + 0.5 * uniform(stream))) as usize {
            match pick(subset.log_factors(&subset.remainder), stream) {
                Some(column) => subset.add(column),
                None => break,
            }
        }
        Ok(State { subset, steps: 0, period: 1 })
    }

    fn step(&self, state: &mut State<'a>, tuning: bool, stream: &mut Stream) -> Result<()> {
        let subset = &mut state.subset;
        self.flip_switches(subset, stream)?;
        let members = subset.members.len();
        for _ in 0..members.min(MOST_SWAPS) {
            swap(subset, (uniform(stream) * members as f64) as usize, stream);
        }
        if tuning {
            state.period = 1 + members / MEMBERS_PER_PAUSE;
        }
        state.steps += 1;
        if state.steps.is_multiple_of(state.period) {
            subset.set_variance(self.draw_given(subset, stream).2)?;
        }
        Ok(())
    }

    fn draw(&self, state: &State, hyper: &mut [f64], stream: &mut Stream) -> (Vec<f64>, f64) {
        let (coefficients, noise, variance) = self.draw_given(&state.subset, stream);
        let members = state.subset.members.len() as f64;
        let included = gamma(1.0 + members, stream);
        let share =
            included / (included + gamma(2.0 * self.problem.columns() as f64 - members, stream));
        let each = [(self.prior.slab_variance, variance), (self.prior.inclusion, share)];
        let learned = each.into_iter().filter(|(given, _)| given.is_none());
        hyper.iter_mut().zip(learned).for_each(|(out, (_, value))| *out = value);
        (coefficients, noise)
    }
}

impl SpikeSlab<'_> {
    /// β and σ, and then a new v given them.
    fn draw_given(&self, subset: &Subset, stream: &mut Stream) -> (Vec<f64>, f64, f64) {
        let noise = noise_scale(self.problem.observations(), subset.remainder.squares, stream);
        let coefficients = subset.coefficients(|| noise * normal(stream));
        let variance = self.prior.slab_variance.unwrap_or_else(|| {
            let rate = 1.0 + 0.5 * dot(&coefficients, &coefficients) / (noise * noise);
            rate / gamma(1.0 + 0.5 * subset.members.len() as f64, stream)
        });
        (coefficients, noise, variance)
    }

    /// The prior log odds of a column's inclusion beside so many others.
    fn log_odds(&self, others: usize) -> f64 {
        let (others, columns) = (others as f64, self.problem.columns() as f64);
        let share = self.prior.inclusion.unwrap_or((1.0 + others) / (2.0 * columns));
        (share / (1.0 - share)).ln()
    }

    fn flip_switches(&self, subset: &mut Subset, stream: &mut Stream) -> Result<()> {
        let odds_of_adding = |subset: &Subset| {
            exponentials(subset.log_factors(&subset.remainder), self.log_odds(subset.members.len()))
        };
        let mut odds = odds_of_adding(subset);
        for column in 0..odds.len() {
            let place = match subset.is_outside(&subset.remainder, column) {
                true => None,
                false => subset.members.iter().position(|&member| member == column),
            };
            let of_change = place.map_or(odds[column], |place| {
                (-subset.log_factor_of_member(place) - self.log_odds(subset.members.len() - 1))
                    .exp()
            });
            if uniform(stream) * (1.0 + of_change) < 1.0 {
                continue;
            }
            match place {
                Some(place) => subset.remove(place),
                None => subset.add(column),
            }
            odds = odds_of_adding(subset);
            parallel::check_interrupt()?;
        }
        Ok(())
    }
}

/// Draws which column holds a member's place, given the other members.
fn swap(subset: &mut Subset, place: usize, stream: &mut Stream) {
    let (member, mut log_factors) =
        (subset.members[place], subset.log_factors(&subset.without(place)));
    log_factors[member] = subset.log_factor_of_member(place);
    if let Some(column) = pick(log_factors, stream).filter(|&column| column != member) {
        subset.remove(place);
        subset.add(column);
    }
}

/// An index, with probability in proportion to the exponential of its value.
fn pick(log_weights: Vec<f64>, stream: &mut Stream) -> Option<usize> {
    let most =
        log_weights.iter().fold(f64::NEG_INFINITY, |most, &x| if x > most { x } else { most });
    let weights = most.is_finite().then(|| exponentials(log_weights, -most))?;
    let mut left = (1.0 - uniform(stream)) * weights.iter().sum::<f64>();
    weights.iter().position(|weight| {
        left -= weight;
        left <= 0.0
    })
}

fn exponentials(values: Vec<f64>, shift: f64) -> Vec<f64> {
    let mut out = vec![0.0; values.len()];
    dispatch!(|simd| map_pairs(
        simd,
        &mut out,
        &values,
        #[inline(always)]
        |_, value| (value + shift).min(value.constant(700.0)).exp()
    ));
    out
}
