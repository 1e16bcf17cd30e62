//! The variational fit of one linear predictor, in few Hessians, where those are dear.
//!
//! At the optimum H = P + XᵀWX for one weight Wᵢ a row, and the bound needs H only through the
//! variances vᵢ = xᵢᵀH⁻¹xᵢ. So after each exact look at them, the bound is maximised under a
//! [`Forecast`] of how they follow W, for the price of a few gradients. The forecast is exact to
//! first order, so it changes the path and not the answer. The last step needs no look at
//! the variances, since the earlier ones show what share of the distance a step leaves.

use super::forecast::{Anchor, Forecast, Summit};
use super::{Likelihood, Response};
use crate::classify::prior::Prior;
use crate::classify::solver::Solved;
use crate::kernels::dot;
use crate::{Matrix, Result, Vector, ensure_room, linalg};

/// A Cholesky pivot under this share of its diagonal entry leaves the variances too few digits.
const SOUND_PIVOT: f64 = 1e-8;
/// Once a step leaves more than this share of the distance, and raises the bound by less than
/// that, the general iteration does better.
const SLOW: f64 = 0.5;
const CLEAR_RISE: f64 = 0.1;
/// A step is not counted on to leave less than this share, however well the last one did.
const FAST: f64 = 0.02;

pub struct Sites<'a, R> {
    pub likelihood: Likelihood<'a, R>,
    /// Before any multiplier.
    pub prior: &'a Prior,
    pub learns: bool,
    /// The columns that the rows had before any reduction, and the intercept.
    pub dimension: usize,
    /// The length of a step, in posterior standard deviations, that counts as none.
    pub tolerance: f64,
    pub most_iterations: usize,
}

impl<R: Response> Sites<'_, R> {
    /// From the `bound` on every row's curvature. Laplace's variances are at least those found
    /// there, and the result is `None` unless one of them is above `small`.
    pub fn run_cold(&self, mean: &Vector, bound: f64, small: f64) -> Result<Option<Solved>> {
        let data = &self.likelihood.cases.data;
        let most = (0..data.x.rows()).map(|row| data.weights.get(row) * bound);
        let Some(anchor) = self.look(mean.clone(), most.collect(), 1.0)? else { return Ok(None) };
        let is_wide = data.counted_rows().any(|row| anchor.variances[row] > small);
        is_wide.then(|| self.run(anchor, 1)).transpose()
    }

    pub fn run_from(&self, laplace: &Solved) -> Result<Solved> {
        let Solved { mean, lower, multiplier, iterations, .. } = laplace;
        let curvatures = self.likelihood.curvatures(mean.as_slice(), None)?;
        self.run(self.anchor(mean.clone(), curvatures, *multiplier, lower.clone())?, *iterations)
    }

    /// Stops short of convergence where the forecast is poor.
    fn run(&self, mut anchor: Anchor, earlier: usize) -> Result<Solved> {
        let Self { likelihood, prior, learns, dimension, tolerance, .. } = self;
        let rows = anchor.variances.len();
        ensure_room(32.0 * rows as f64, || format!("a variational fit of {rows} rows"))?;
        let (mut steps, mut previous) = (0, None::<(Solved, f64)>);
        loop {
            let forecast = Forecast::new(likelihood, prior, &anchor, *learns, *dimension);
            let start = forecast.start()?;
            let (distance, bound) = (forecast.distance(&start), forecast.bound(&start));
            // Laplace's factor belongs to the point before its mean, so the first look cannot end it.
            let converged = steps > 0 && distance <= *tolerance;
            let gains = previous.as_ref().is_none_or(|(fit, farther)| {
                distance < SLOW * farther || bound > fit.log_evidence + CLEAR_RISE
            });
            let mut next = None;
            if !converged && gains && steps < self.most_iterations {
                let summit = forecast.climb(start, *tolerance)?;
                let share = previous.as_ref().map(|(_, farther)| (distance / farther).max(FAST));
                if summit.is_top && share.is_some_and(|share| share * distance <= *tolerance) {
                    let last = self.finish(summit, bound, earlier + steps + 1)?;
                    return Ok(
                        last.unwrap_or_else(|| anchor.into_fit(bound, earlier + steps, false))
                    );
                }
                next = self.look(summit.mean, summit.curvatures, summit.multiplier)?;
            }
            let fit = anchor.into_fit(bound, earlier + steps, converged);
            let Some(next) = next else {
                let better = previous.filter(|(fit, _)| !converged && fit.log_evidence > bound);
                return Ok(better.map_or(fit, |(fit, _)| fit));
            };
            (anchor, steps, previous) = (next, steps + 1, Some((fit, distance)));
        }
    }

    /// The fit at the top of a climb that began at this `bound`.
    fn finish(&self, summit: Summit, bound: f64, iterations: usize) -> Result<Option<Solved>> {
        let Summit { mean, curvatures, multiplier, rise, .. } = summit;
        Ok(self.factor(&curvatures, multiplier)?.map(|lower| Solved {
            mean,
            lower,
            curvatures: Some(curvatures),
            log_evidence: bound + rise,
            variational: true,
            multiplier,
            iterations,
            converged: true,
        }))
    }

    fn factor(&self, curvatures: &[f64], multiplier: f64) -> Result<Option<Matrix>> {
        let mut precision = self.likelihood.weighted_gram(curvatures)?;
        self.prior.times(multiplier).add_precision(&mut precision)?;
        linalg::sound_cholesky(precision, SOUND_PIVOT)
    }

    fn look(&self, mean: Vector, curvatures: Vec<f64>, multiplier: f64) -> Result<Option<Anchor>> {
        let lower = self.factor(&curvatures, multiplier)?;
        lower.map(|lower| self.anchor(mean, curvatures, multiplier, lower)).transpose()
    }

    fn anchor(
        &self,
        mean: Vector,
        curvatures: Vec<f64>,
        multiplier: f64,
        lower: Matrix,
    ) -> Result<Anchor> {
        let variances = self.likelihood.variances(&linalg::inverse_root(&lower)?)?;
        let determined = dot(&curvatures, &variances);
        Ok(Anchor { mean, lower, multiplier, curvatures, variances, determined })
    }
}
