//! The exact posterior of rows that are not in memory. Independent proposals do not wait on one
//! another, so one pass scores those of a whole run.

use super::model::Model;
use super::prior::Prior;
use super::question::Order;
use super::solver::Solved;
use crate::mcmc::{self, Frame, Plan, Sampled, Sampler, Target, Threading};
use crate::{Result, ensure};

/// The most parameter values that one pass is sent.
const LARGEST_MESSAGE: usize = 1 << 23;
/// The chains start near the posterior, and each further window would cost two passes.
const WARMUP: usize = 100;

pub struct Streamed<'a> {
    pub model: &'a Model<'a>,
    pub prior: Prior,
}

impl Streamed<'_> {
    pub fn sample(&self, fit: &Solved, plan: &Plan) -> Result<Sampled> {
        ensure!(self.model.predictors() == 1, "MCMC supports only two classes");
        ensure!(
            plan.step_size.is_none()
                && plan.sampler.is_none_or(|sampler| sampler == Sampler::Independence),
            "on batches, only the independence sampler avoids a pass for every step; use sampler=\"auto\""
        );
        let plan = Plan {
            sampler: Some(Sampler::Independence),
            warmup: plan.warmup.or(Some(WARMUP)),
            ..*plan
        };
        mcmc::sample_near_gaussian(
            self,
            Frame::from_precision(fit.mean.clone(), &fit.lower)?,
            None,
            &plan,
        )
    }
}

impl Target for Streamed<'_> {
    type Scratch = ();

    fn dimension(&self) -> usize {
        self.model.parameters()
    }

    fn threading(&self) -> Threading {
        Threading::Together
    }

    fn rows(&self) -> usize {
        self.model.survey.rows
    }

    fn work(&self) -> f64 {
        self.rows() as f64 * (self.dimension() + super::single::RESPONSE_WORK) as f64
    }

    fn points_per_pass(&self) -> Option<usize> {
        Some(LARGEST_MESSAGE / self.dimension())
    }

    fn log_density(
        &self,
        points: &[f64],
        values: &mut [f64],
        _: Option<&mut [f64]>,
        (): &mut (),
    ) -> Result<()> {
        values.copy_from_slice(&self.model.evaluate(points, Order::Value, 1)?.values);
        for (value, point) in values.iter_mut().zip(points.chunks_exact(self.dimension())) {
            *value += self.prior.log_kernel(point, &mut []);
        }
        Ok(())
    }

    fn report(&self, draws: &mut [f64]) {
        if self.model.reading.intercept {
            crate::posterior::shift_intercepts(draws, &self.model.reading.origin);
        }
    }
}
