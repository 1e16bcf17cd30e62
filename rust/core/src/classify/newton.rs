//! Newton's method for the posterior mode: θ ← θ + H⁻¹g, with H = P + XᵀWX and a line search.
//!
//! On tall data the fit to a subsample gives the starting point and a stand-in for H, so most
//! passes need only the gradient. The last pass always takes the exact H.

use super::model::Model;
use super::prior::Prior;
use super::question::{Order, Query, Range};
use super::solver::too_collinear;
use crate::{Error, Matrix, Result, Vector, linalg};

/// Each subsample is this many times smaller than the next.
const THINNING: usize = 8;
/// A stand-in for H is dropped when a step with it leaves more than this share of the error.
const SLOW: f64 = 0.3;
/// A Cholesky pivot under this share of its diagonal entry has lost too many digits.
const SOUND_PIVOT: f64 = 1e-8;
/// Within so many posterior standard deviations of the mode, a long step calls for a closer look.
const NEARLY_THERE: f64 = 1e-3;

pub struct Newton<'a> {
    pub model: &'a Model<'a>,
    pub prior: &'a Prior,
    /// The largest magnitude in each parameter's column of the design.
    pub reach: Vector,
    /// The most that the last step may change a linear predictor through any one column.
    pub tolerance: f64,
    pub most_iterations: usize,
}

/// The log posterior's expansion at the last point visited.
pub struct Expansion {
    pub point: Vector,
    /// Without the prior's constant.
    pub value: f64,
    pub gradient: Vector,
    /// The factor of H.
    pub lower: Matrix,
}

impl Expansion {
    pub fn step(&self) -> Vector {
        let mut step = self.gradient.clone();
        linalg::solve_lower(&self.lower, step.as_mut_slice());
        linalg::solve_lower_transposed(&self.lower, step.as_mut_slice());
        step
    }
}

pub struct Mode {
    pub expansion: Expansion,
    pub iterations: usize,
    pub converged: bool,
}

impl Mode {
    /// One more step is free, and squares the error of a converged search.
    pub fn best_point(&self) -> Vector {
        &self.expansion.point + self.expansion.step() * f64::from(self.converged)
    }
}

impl Newton<'_> {
    pub fn run(&self, start: Vector) -> Result<Mode> {
        let (survey, width) = (&self.model.survey, self.model.reading.width() as f64);
        // A subsample saves nothing where reading the rows is the cost.
        let rows = self.model.source.in_memory().map_or(0, |_| survey.rows);
        let informative = |every: &usize| {
            rows / every >= 4096 && survey.rarest_rows() / *every as f64 >= 15.0 * width
        };
        let thinnings = std::iter::successors(Some(THINNING), |every| Some(every * THINNING));
        let mut warm: Option<(Vector, Matrix)> = None;
        for every in thinnings.take_while(informative).collect::<Vec<_>>().into_iter().rev() {
            warm = match self.ascend(&start, warm, every) {
                Ok(Mode { expansion, converged: true, .. }) => Some((
                    &expansion.point + expansion.step(),
                    expansion.lower * (THINNING as f64).sqrt(),
                )),
                // A subsample can be separated or collinear where the whole is not.
                Ok(_) | Err(Error::Improper(_) | Error::Undetermined { .. }) => None,
                Err(error) => return Err(error),
            };
        }
        self.ascend(&start, warm, 1)
    }

    /// Goes on from the mode, and the factor of H, under a slightly different prior.
    pub fn resume(&self, point: Vector, lower: Matrix) -> Result<Mode> {
        self.ascend(&point.clone(), Some((point, lower)), 1)
    }

    fn ascend(&self, start: &Vector, warm: Option<(Vector, Matrix)>, every: usize) -> Result<Mode> {
        // Without a warm start the passes are cheap or few, and the last digits cost one more.
        let tolerance = if warm.is_some() { self.tolerance } else { 1e-3 * self.tolerance };
        let (mut exact, mut previous) = (warm.is_none(), f64::INFINITY);
        let mut here = match warm {
            Some((point, lower)) => self.expand(point, every, Some(&lower), f64::NEG_INFINITY)?,
            None => self.expand(start.clone(), every, None, f64::NEG_INFINITY)?,
        }
        .ok_or_else(crate::data::overflow)?;
        let (mut stand_in_serves, most) =
            (!exact, if every > 1 { 20 } else { self.most_iterations });
        for iterations in 1..=most {
            let step = here.step();
            let distance = step.dot(&here.gradient).max(0.0).sqrt();
            let size = step
                .iter()
                .zip(&self.reach)
                .map(|(step, reach)| (step * reach).abs())
                .fold(0.0, f64::max);
            // A subsample need only get closer than its own sampling error.
            let remaining =
                if every > 1 { distance / (step.len() as f64).sqrt() } else { size / tolerance };
            let stalled = distance < NEARLY_THERE && distance > 0.5 * previous;
            if exact && (remaining <= 1.0 || (stalled && self.is_settled(&step)?)) {
                return Ok(Mode { expansion: here, iterations, converged: true });
            }
            let rate = if previous.is_finite() { distance / previous } else { 0.05 };
            stand_in_serves &= rate < SLOW;
            exact = !stand_in_serves || remaining * rate <= 1.0 || iterations == most;
            previous = distance;
            let stand_in = (!exact).then_some(&here.lower);
            match self.search(&here, &step, every, stand_in)? {
                Some(next) => here = next,
                None => break,
            }
        }
        let expansion = self
            .expand(here.point, every, None, f64::NEG_INFINITY)?
            .ok_or_else(crate::data::overflow)?;
        Ok(Mode { expansion, iterations: most, converged: false })
    }

    /// Judges a step that is tiny in posterior standard deviations but not in coefficients. That is
    /// rounding among collinear columns, or else the classes are separated and it will never end.
    fn is_settled(&self, step: &Vector) -> Result<bool> {
        let Range { least, greatest } = self.model.range(step.as_slice(), Query::MarginChanges)?;
        if self.prior.has_flat_slopes() && greatest > 0.01 && least >= -1e-9 * greatest {
            return Err(separated());
        }
        Ok(greatest.max(-least) < 1e-3)
    }

    /// Halves the step until the log posterior rises, to within its rounding.
    fn search(
        &self,
        here: &Expansion,
        step: &Vector,
        every: usize,
        stand_in: Option<&Matrix>,
    ) -> Result<Option<Expansion>> {
        let (rise, rounding) = (step.dot(&here.gradient), 1e-12 * (here.value.abs() + 1.0));
        for length in (0..60).map(|halvings| 0.5_f64.powi(halvings)) {
            let needed =
                here.value + 1e-4 * length * rise - rounding * self.conditioning(&here.point);
            if let Some(next) = self.expand(&here.point + step * length, every, stand_in, needed)? {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// How much larger the terms of a linear predictor can be than a well-scaled one.
    fn conditioning(&self, point: &Vector) -> f64 {
        1.0 + 1e-3
            * point.iter().zip(&self.reach).map(|(value, reach)| (value * reach).abs()).sum::<f64>()
    }

    /// `None` if the value is not at least `needed`.
    fn expand(
        &self,
        point: Vector,
        every: usize,
        stand_in: Option<&Matrix>,
        needed: f64,
    ) -> Result<Option<Expansion>> {
        let order = if stand_in.is_some() { Order::Gradient } else { Order::Hessian };
        let mut sums = self.model.evaluate(point.as_slice(), order, every)?;
        let value = sums.values[0] + self.prior.log_kernel(point.as_slice(), &mut sums.gradients);
        if value < needed || !value.is_finite() {
            return Ok(None);
        }
        let lower = match stand_in {
            Some(lower) => lower.clone(),
            None => self.factor(sums.hessian, &point, every)?,
        };
        Ok(Some(Expansion { point, value, gradient: sums.gradients.into(), lower }))
    }

    fn factor(&self, mut hessian: Matrix, point: &Vector, every: usize) -> Result<Matrix> {
        self.prior.add_precision(&mut hessian)?;
        let diagonal = hessian.diagonal();
        // Softmax has no accurate way, so it makes do with fewer digits.
        let binary = self.model.predictors() == 1;
        if let Some(lower) =
            linalg::sound_cholesky(hessian, if binary { SOUND_PIVOT } else { 1e-13 })
        {
            return Ok(lower);
        }
        let (reading, flat) = (&self.model.reading, self.prior.has_flat_slopes());
        let (first, has_moved) = (usize::from(reading.intercept), *point != self.model.start());
        if every > 1 || !binary {
            return Err(if flat && has_moved { separated() } else { too_collinear() });
        }
        let mut lower = self.model.accurate_factor(point.as_slice())?;
        self.prior.absorb_into(&mut lower)?;
        if !flat {
            return Ok(lower);
        }
        let origins = std::iter::repeat_n(&0.0, first).chain(&reading.origin);
        let (root_weight, arithmetic) = (diagonal[0].sqrt(), (64 + 2 * diagonal.len()) as f64);
        let noise = origins.zip(&diagonal).map(|(origin, square)| {
            f64::EPSILON * (8.0 * origin.abs() * root_weight + arithmetic * square.sqrt())
        });
        match linalg::remove_dependence(&mut lower, &noise.collect::<Vec<_>>())?.first() {
            None => Ok(lower),
            Some(_) if has_moved => Err(separated()),
            Some(open) => Err(Error::undetermined(open.column.saturating_sub(first))),
        }
    }
}

fn separated() -> Error {
    Error::Improper(
        "the classes are separated, so under a flat prior the coefficients grow without bound; use \
         a proper prior, such as the default prior_precision=\"weak\""
            .into(),
    )
}
