//! All the chains of a run under one kernel, advanced on threads in short rounds.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::chain::{Chain, Tally};
use super::sampler::{Kernel, Workspace};
use super::{Frame, Sampler, Target, Threading, hamiltonian};
use crate::{Result, parallel};

/// Rounds are sized by the clock to keep Ctrl-C and the progress bar alive. Samplers give the same
/// draws however their steps are divided, so this affects nothing else.
const ROUND: Duration = Duration::from_millis(25);
/// A round with less work than this for each chain is not worth waking a thread for.
const THREADED_WORK: f64 = 2e5;

pub struct Ensemble<'a, T: Target> {
    pub kernel: Kernel<'a, T>,
    pub chains: Vec<Chain>,
    /// Whether the step size and the frame may be tuned.
    pub adapts: bool,
    spaces: Vec<Workspace<T>>,
    round_steps: usize,
}

impl<'a, T: Target> Ensemble<'a, T> {
    pub fn new(kernel: Kernel<'a, T>, chains: Vec<Chain>, adapts: bool) -> Result<Self> {
        match kernel.sampler {
            Sampler::Subsampling => kernel.target.prepare_subsampling().map(drop)?,
            _ => kernel.target.prepare_sweeps()?,
        }
        let alone = kernel.target.threading() == Threading::Together
            && kernel.sampler != Sampler::Subsampling;
        let groups = if alone { 1 } else { parallel::thread_limit().min(chains.len()) };
        let spaces = (0..groups).map(|_| Workspace::new(kernel.target.dimension())).collect();
        let mut ensemble = Self { kernel, chains, adapts, spaces, round_steps: 1 };
        ensemble.refresh()?;
        Ok(ensemble)
    }

    pub fn set_frame(&mut self, frame: Frame) -> Result<()> {
        self.kernel.frame = Arc::new(frame);
        self.refresh()
    }

    /// Takes `steps` steps in every chain, calling `after_round` with the number taken so far.
    pub fn advance(
        &mut self,
        steps: usize,
        mut after_round: impl FnMut(&mut [Chain], usize) -> Result<()>,
    ) -> Result<Tally> {
        let mut done = 0;
        while done < steps {
            let affordable = self.kernel.target.points_per_pass().unwrap_or(self.round_steps);
            let (round, started) = (affordable.min(steps - done), Instant::now());
            let work = round as f64 * (self.kernel.target.work() + self.kernel.overhead());
            let groups = if work < THREADED_WORK { 1 } else { self.spaces.len() };
            let size = self.chains.len().div_ceil(groups);
            let groups = self.chains.chunks_mut(size).zip(&mut self.spaces);
            parallel::reduce(
                groups,
                |(chains, space)| self.kernel.advance(chains, round, space),
                drop,
            )?;
            let affordable = round as f64 * ROUND.as_secs_f64() / started.elapsed().as_secs_f64();
            self.round_steps = (affordable as usize).clamp(1, 8 * self.round_steps.min(1 << 20));
            done += round;
            after_round(&mut self.chains, done)?;
            parallel::check_interrupt()?;
        }
        let tallies = self.chains.iter_mut().map(|chain| std::mem::take(&mut chain.tally));
        Ok(tallies.fold(Tally::default(), Tally::plus))
    }

    /// Recomputes all that each chain derives from its point.
    fn refresh(&mut self) -> Result<()> {
        let (kernel, space) = (&self.kernel, &mut self.spaces[0]);
        space.hold(self.chains.len());
        space.points = self.chains.iter().flat_map(|chain| &chain.point).copied().collect();
        space.whitened.copy_from_slice(kernel.frame.whiten(&space.points)?.as_slice());
        let mut forces = vec![0.0; space.points.len()];
        match kernel.sampler {
            Sampler::Subsampling => {}
            Sampler::Hamiltonian => {
                hamiltonian::evaluate(kernel, space, &mut forces.clone(), &mut forces)?
            }
            _ => kernel.target.log_density(
                &space.points,
                &mut space.values,
                None,
                &mut space.scratch,
            )?,
        }
        let forces = forces.chunks_exact(kernel.target.dimension());
        for (index, (chain, force)) in self.chains.iter_mut().zip(forces).enumerate() {
            chain.whitened.copy_from_slice(space.candidate(index).whitened);
            chain.force.copy_from_slice(force);
            chain.log_density = space.values[index];
        }
        Ok(())
    }
}
