//! The exact log posterior of a model with one linear predictor, as a target for the samplers.

use std::sync::OnceLock;

use super::Response;
use super::likelihood::{Likelihood, Scratch, add_block};
use super::outcomes::Outcomes;
use super::remainder::{Gathered, Remainder};
use crate::classify::newton::Expansion;
use crate::classify::prior::Prior;
use crate::classify::question::Order;
use crate::data::{Block, Pass};
use crate::mcmc::{self, Estimate, Frame, Plan, Sampled, Stream, Target, Threading};
use crate::{Matrix, Result, Vector};

/// Data of up to so many entries are kept as ready blocks. Larger data would not stay in cache
/// anyway, and are read afresh in each pass, by all threads.
const MOST_KEPT: usize = 4_000_000;
/// The cost of the response in one row, in multiply-adds.
pub const RESPONSE_WORK: usize = 24;

pub struct Posterior<'a, R> {
    likelihood: &'a Likelihood<'a, R>,
    prior: &'a Prior,
    expansion: &'a Expansion,
    blocks: OnceLock<Vec<(Outcomes, Block)>>,
    remainder: OnceLock<Remainder<'a, R>>,
}

impl<'a, R: Response> Posterior<'a, R> {
    pub fn new(
        likelihood: &'a Likelihood<'a, R>,
        prior: &'a Prior,
        expansion: &'a Expansion,
    ) -> Self {
        Self { likelihood, prior, expansion, blocks: OnceLock::new(), remainder: OnceLock::new() }
    }

    pub fn sample(&self, frame: Frame, plan: &Plan) -> Result<Sampled> {
        mcmc::sample_near_gaussian(
            self,
            frame,
            plan.step_size.map(|size| self.user_steps(size)),
            plan,
        )
    }

    /// The frame whose axes are the user's intercept and coefficients.
    fn user_steps(&self, size: f64) -> Frame {
        let (design, dimension) = (&self.likelihood.design, self.dimension());
        let shear = |sign: f64| {
            let mut matrix = Matrix::identity(dimension, dimension);
            if design.ones {
                (1..)
                    .zip(&design.origin)
                    .for_each(|(column, origin)| matrix[(0, column)] = sign * origin);
            }
            matrix
        };
        Frame::new(Vector::zeros(dimension), shear(1.0) * size, shear(-1.0) / size)
    }

    fn entries(&self) -> usize {
        let x = self.likelihood.design.x;
        x.rows() * if x.is_sparse() { 2 * x.entries_per_row() } else { self.dimension() }
    }
}

impl<R: Response> Target for Posterior<'_, R> {
    type Scratch = (Scratch, Gathered);

    fn dimension(&self) -> usize {
        self.expansion.point.len()
    }

    fn threading(&self) -> Threading {
        if self.entries() <= MOST_KEPT { Threading::ByChain } else { Threading::Together }
    }

    fn rows(&self) -> usize {
        self.likelihood.design.x.rows()
    }

    fn work(&self) -> f64 {
        (self.rows() * (Pass::row_product(&self.likelihood.design) + RESPONSE_WORK)) as f64
    }

    fn log_density(
        &self,
        points: &[f64],
        values: &mut [f64],
        gradients: Option<&mut [f64]>,
        (scratch, _): &mut Self::Scratch,
    ) -> Result<()> {
        let order = if gradients.is_some() { Order::Gradient } else { Order::Value };
        let gradients = gradients.unwrap_or_default();
        if let Some(blocks) = self.blocks.get() {
            values.fill(0.0);
            gradients.fill(0.0);
            for (outcomes, block) in blocks {
                add_block::<R>((block, outcomes), (points, order), (values, gradients), scratch);
            }
        } else {
            let sums = self.likelihood.evaluate(points, order, 1)?;
            values.copy_from_slice(&sums.values);
            gradients.copy_from_slice(&sums.gradients);
        }
        for (index, value) in values.iter_mut().enumerate() {
            let span = index * self.dimension()..(index + 1) * self.dimension();
            *value += self
                .prior
                .log_kernel(&points[span.clone()], gradients.get_mut(span).unwrap_or_default());
        }
        Ok(())
    }

    fn report(&self, draws: &mut [f64]) {
        let design = &self.likelihood.design;
        if design.ones {
            crate::posterior::shift_intercepts(draws, &design.origin);
        }
    }

    fn prepare_sweeps(&self) -> Result<()> {
        if self.threading() == Threading::ByChain && self.blocks.get().is_none() {
            let blocks =
                Pass::linear(&self.likelihood.design, 1).with_block_rows(256).keep_blocks()?;
            let labelled = |block| (Outcomes::of::<R>(&self.likelihood.cases, &block), block);
            self.blocks.get_or_init(|| blocks.into_iter().map(labelled).collect());
        }
        Ok(())
    }

    fn prepare_subsampling(&self) -> Result<f64> {
        Ok(crate::kept(&self.remainder, || Remainder::new(self.likelihood, self.expansion))?
            .typical_work())
    }

    fn log_ratio(
        &self,
        from_and_to: &[f64],
        stream: &mut Stream,
        scratch: &mut Self::Scratch,
    ) -> Result<Estimate> {
        let estimate =
            |remainder: &Remainder<R>| remainder.log_ratio(from_and_to, stream, &mut scratch.1);
        match self.remainder.get().and_then(estimate) {
            Some(estimate) => Ok(estimate),
            None => self.exact_log_ratio(from_and_to, scratch),
        }
    }
}
