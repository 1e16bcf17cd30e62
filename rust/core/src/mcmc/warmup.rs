//! Warm-up: windows of doubling length that tune the step size, refit the frame, and measure how
//! many steps make one effective draw. Nothing adapts after it.

use super::chain::Tally;
use super::ensemble::Ensemble;
use super::{Plan, Sampler, Target};
use crate::diagnostics::effective_size;
use crate::{Matrix, Result};

/// The first full window, in effective draws a chain if the sampler mixed at its best.
const FIRST_WINDOW: usize = 50;
const TUNINGS_PER_WINDOW: usize = 10;
/// The most points that a chain keeps from a window.
const KEPT_PER_WINDOW: usize = 400;
/// Effective draws, over all chains, from which a window's estimates are trusted.
const ENOUGH_EFFECTIVE: f64 = 120.0;

/// What a window found.
#[derive(Clone, Copy)]
pub struct Mixing {
    /// Steps for each effective draw, in the slowest whitened coordinate or its square.
    pub lag: f64,
    pub work_per_step: f64,
}

impl Mixing {
    pub fn work_per_draw(&self) -> f64 {
        self.lag * self.work_per_step
    }
}

pub struct Warmup<'a> {
    pub plan: &'a Plan<'a>,
    /// How often the window may double while the frame is still moving.
    pub doublings: u32,
    /// Gives up once an effective draw is seen to cost more than this.
    pub hopeless_work: f64,
}

impl Warmup<'_> {
    pub fn run<T: Target>(&self, ensemble: &mut Ensemble<T>) -> Result<Mixing> {
        let dimension = ensemble.kernel.target.dimension();
        let nominal = ensemble.kernel.sampler.nominal_lag(dimension);
        let mut mixing =
            Mixing { lag: nominal as f64, work_per_step: ensemble.kernel.target.work() };
        let (lengths, mut done) = (self.lengths(FIRST_WINDOW * nominal), 0);
        for (index, &length) in lengths.iter().enumerate() {
            let window = Window::run(ensemble, length, |steps| {
                (self.plan.progress)("warm-up", done + steps, self.plan.warmup)
            })?;
            done += length;
            let last = index + 1 == lengths.len();
            // The first window is for the chains to leave their starting points.
            if index == 0 && !last {
                continue;
            }
            mixing = window.mixing().unwrap_or(mixing);
            if last || (index > 1 && mixing.work_per_draw() > self.hopeless_work) {
                break;
            }
            let refitted = window.refitted(ensemble)?;
            let still = refitted
                .as_ref()
                .is_none_or(|(_, change)| *change < 0.05 + 0.005 * dimension as f64);
            if self.plan.warmup.is_none()
                && still
                && window.tally.steps / mixing.lag >= ENOUGH_EFFECTIVE
            {
                break;
            }
            if let Some((frame, change)) = refitted {
                ensemble.set_frame(frame)?;
                if change > dimension as f64 {
                    ensemble.kernel.step_size = ensemble.kernel.sampler.first_step_size(dimension);
                }
            }
        }
        Ok(mixing)
    }

    fn lengths(&self, first: usize) -> Vec<usize> {
        let doubling = (0..).map(|index| (first / 2) << index);
        let Some(mut left) = self.plan.warmup else {
            return doubling.take(self.doublings as usize + 2).collect();
        };
        let take = |length: usize| {
            let length = if left < 3 * length { left } else { length };
            left -= length;
            (length > 0).then_some(length)
        };
        doubling.map_while(take).collect()
    }
}

pub struct Window {
    /// Chain after chain, one column a kept point.
    whitened: Matrix,
    chains: usize,
    tally: Tally,
}

impl Window {
    pub fn run<T: Target>(
        ensemble: &mut Ensemble<T>,
        steps: usize,
        progress: impl Fn(usize) -> Result<()>,
    ) -> Result<Self> {
        ensemble
            .chains
            .iter_mut()
            .for_each(|chain| chain.keep_every(steps.div_ceil(KEPT_PER_WINDOW)));
        let has_step_size = ensemble.adapts && ensemble.kernel.sampler != Sampler::Independence;
        let parts = if has_step_size { TUNINGS_PER_WINDOW.min(steps.div_ceil(5)) } else { 1 };
        let mut total = Tally::default();
        for part in 0..parts {
            let (from, to) = (part * steps / parts, (part + 1) * steps / parts);
            let tally = ensemble.advance(to - from, |_, done| progress(from + done))?;
            let kernel = &mut ensemble.kernel;
            if has_step_size && tally.tuned_steps > 0.0 {
                let (acceptance, gain) =
                    (tally.tuned_probability / tally.tuned_steps, 1.0 / (1.0 + part as f64 / 2.0));
                kernel.step_size = kernel.sampler.tuned(
                    kernel.step_size,
                    acceptance,
                    gain,
                    kernel.target.dimension(),
                );
            }
            total = total.plus(tally);
        }
        let points: Vec<f64> =
            ensemble.chains.iter().flat_map(|chain| &chain.kept).copied().collect();
        Ok(Self {
            whitened: ensemble.kernel.frame.whiten(&points)?,
            chains: ensemble.chains.len(),
            tally: total,
        })
    }

    /// `None` if the window was too short to tell.
    fn mixing(&self) -> Option<Mixing> {
        if self.whitened.ncols() < 20 * self.chains {
            return None;
        }
        let by_coordinate = self.whitened.transpose();
        let least_of = |series: nalgebra::DVectorView<f64>| {
            let squares = series.add_scalar(-series.mean()).map(|offset| offset * offset);
            effective_size(series.as_slice(), self.chains)
                .min(effective_size(squares.as_slice(), self.chains))
        };
        // A chain that never moves looks like a constant, which has nothing left to estimate.
        let least =
            by_coordinate.column_iter().map(least_of).fold(2.0 * self.tally.accepted, f64::min);
        let lag = (self.tally.steps / least.max(1.0)).max(1.0);
        Some(Mixing { lag, work_per_step: self.tally.work / self.tally.steps })
    }

    pub fn refitted<T: Target>(
        &self,
        ensemble: &Ensemble<T>,
    ) -> Result<Option<(super::Frame, f64)>> {
        match ensemble.adapts && self.tally.accepted >= 20.0 {
            true => ensemble.kernel.frame.refitted(&self.whitened),
            false => Ok(None),
        }
    }
}
