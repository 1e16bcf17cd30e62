//! Newton's method for the posterior mode: θ ← θ + H⁻¹g, with H = P + XᵀWX and a line search.
//!
//! H costs many times what the gradient does, so most steps use a stand-in that their own secants
//! correct: H of a subsample or of an earlier point, or at first its diagonal. The last pass always
//! takes the exact H.

use super::model::Model;
use super::prior::Prior;
use super::question::{Order, Query, Range, Sums};
use super::solver::too_collinear;
use crate::kernels::dot;
use crate::{Error, Matrix, Result, Vector, linalg};

type Secants = crate::secants::Secants<20>;

/// Each subsample is this many times smaller than the next.
const THINNING: usize = 8;
/// A step that leaves more than this share of the error counts against a stand-in for H.
const SLOW: f64 = 0.3;
/// A Cholesky pivot under this share of its diagonal entry has lost too many digits.
const SOUND_PIVOT: f64 = 1e-8;
/// Within so many posterior standard deviations of the mode, a long step calls for a closer look.
const NEARLY_THERE: f64 = 1e-3;
/// The relative error of a log posterior.
const ROUNDING: f64 = 1e-12;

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
        self.corrected_step(&Secants::default())
    }

    /// H⁻¹g, once the factor has been scaled to the latest secant and corrected by them all.
    fn corrected_step(&self, secants: &Secants) -> Vector {
        let solve = |step: &mut [f64]| {
            linalg::solve_factored(&self.lower, step);
            if let Some(latest) = secants.latest() {
                let mut whitened = latest.fall.clone();
                linalg::solve_lower(&self.lower, &mut whitened);
                let scale = latest.curvature / dot(&whitened, &whitened);
                step.iter_mut().for_each(|value| *value *= scale);
            }
        };
        secants.step(self.gradient.as_slice(), solve).into()
    }
}

pub struct Mode {
    pub expansion: Expansion,
    /// How many times H was taken on all the rows.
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
        let patience = self.patience(warm.is_some());
        // Where every step takes H, the passes are cheap or few, and the last digits cost one more.
        let tolerance = self.tolerance * if patience == 0 { 1e-3 } else { 1.0 };
        let most = if every > 1 { 20 } else { self.most_iterations };
        let (point, stand_in) = match warm {
            _ if patience == 0 => (warm.map_or(start.clone(), |(point, _)| point), None),
            Some((point, lower)) => (point, Some(lower)),
            None => (start.clone(), self.first_stand_in()?),
        };
        let mut exact = stand_in.is_none();
        let mut here = self.expand_anywhere(point, every, stand_in)?;
        let (mut secants, mut slow_steps, mut iterations) = (Secants::default(), 0, 0);
        let (mut previous, mut previous_exact) = (f64::INFINITY, f64::INFINITY);
        loop {
            let step = here.corrected_step(&secants);
            let distance = step.dot(&here.gradient).max(0.0).sqrt();
            let size = step.component_mul(&self.reach).amax();
            // A subsample need only get closer than its own sampling error.
            let remaining =
                if every > 1 { distance / (step.len() as f64).sqrt() } else { size / tolerance };
            if exact {
                let stalled = distance < NEARLY_THERE && distance > 0.5 * previous_exact;
                let converged = remaining <= 1.0
                    || (stalled && (self.is_restrained(&here) || self.is_settled(&step)?));
                (iterations, previous_exact) = (iterations + 1, distance);
                if converged || iterations == most {
                    return Ok(Mode { expansion: here, iterations, converged });
                }
            }
            // The share of the error that the next step should leave.
            let rate = if exact {
                size.min(SLOW)
            } else if previous.is_finite() {
                distance / previous
            } else {
                0.05
            };
            slow_steps = if exact { 0 } else { slow_steps + usize::from(rate > SLOW) };
            // Under a flat prior only a run of exact steps can tell that the classes are separated.
            let wants_exact = slow_steps >= patience
                || remaining * rate * patience as f64 <= 1.0
                || (exact && self.prior.has_flat_slopes());
            previous = distance;
            match self.search(&here, &step, every, wants_exact)? {
                Some(next) if wants_exact => {
                    (here, secants, exact) = (next, Secants::default(), true)
                }
                Some(next) => {
                    let (moved, fall) =
                        (&next.point - &here.point, &here.gradient - &next.gradient);
                    secants.add(moved.data.into(), fall.data.into());
                    (here, exact) = (Expansion { lower: here.lower, ..next }, false);
                }
                None if exact => return Ok(Mode { expansion: here, iterations, converged: false }),
                None => {
                    here = self.expand_anywhere(here.point, every, None)?;
                    (secants, exact) = (Secants::default(), true);
                }
            }
        }
    }

    /// How many slow steps with a stand-in are borne before H is taken; none if it always is.
    fn patience(&self, is_warm: bool) -> usize {
        let least = usize::from(is_warm && self.model.source.in_memory().is_some());
        let affordable = (self.model.hessian_price() / 2.0) as usize;
        if self.prior.has_flat_slopes() { least } else { affordable.max(least) }
    }

    /// The factor of the prior's precision plus the diagonal of the data's.
    fn first_stand_in(&self) -> Result<Option<Matrix>> {
        let mut matrix = Matrix::from_diagonal(&self.model.start_curvatures());
        self.prior.add_precision(&mut matrix)?;
        if self.prior.precision.deviations().is_none() {
            return linalg::cholesky(matrix);
        }
        matrix.set_diagonal(&matrix.diagonal().map(f64::sqrt));
        Ok(Some(matrix))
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
        exact: bool,
    ) -> Result<Option<Expansion>> {
        let (rise, rounding) = (step.dot(&here.gradient), ROUNDING * (here.value.abs() + 1.0));
        for length in (0..60).map(|halvings| 0.5_f64.powi(halvings)) {
            let needed =
                here.value + 1e-4 * length * rise - rounding * self.conditioning(&here.point);
            if let Some(next) = self.expand(&here.point + step * length, every, exact, needed)? {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// How much larger the terms of a linear predictor can be than a well-scaled one.
    fn conditioning(&self, point: &Vector) -> f64 {
        1.0 + 1e-3 * self.largest_predictor(point)
    }

    fn largest_predictor(&self, point: &Vector) -> f64 {
        point.abs().dot(&self.reach)
    }

    fn expand_anywhere(
        &self,
        point: Vector,
        every: usize,
        stand_in: Option<Matrix>,
    ) -> Result<Expansion> {
        let found = self.expand(point, every, stand_in.is_none(), f64::NEG_INFINITY)?;
        let found = found.ok_or_else(Error::overflow)?;
        Ok(Expansion { lower: stand_in.unwrap_or(found.lower), ..found })
    }

    /// `None` if the value is not at least `needed`. The factor is empty unless it is `exact`.
    fn expand(
        &self,
        point: Vector,
        every: usize,
        exact: bool,
        needed: f64,
    ) -> Result<Option<Expansion>> {
        let order = if exact { Order::Hessian } else { Order::Gradient };
        let mut sums = self.model.evaluate(point.as_slice(), order, every)?;
        let value = sums.values[0] + self.prior.log_kernel(point.as_slice(), &mut sums.gradients);
        if value < needed || !value.is_finite() {
            return Ok(None);
        }
        let lower = if exact {
            self.restrain_intercepts(&mut sums, &point);
            self.factor(sums.hessian, &point, every)?
        } else {
            sums.hessian
        };
        Ok(Some(Expansion { point, value, gradient: sums.gradients.into(), lower }))
    }

    /// A far prior mean can leave every row saturated, and so a flat intercept with next to no
    /// curvature. It gets enough that its step stays within the range of the linear predictors,
    /// and that rounding in the gradient does not move it.
    fn restrain_intercepts(&self, sums: &mut Sums, point: &Vector) {
        let (longest, rounding) =
            (20.0 + self.largest_predictor(point), -ROUNDING * sums.values[0]);
        for index in self.lone_flat_intercepts() {
            let least = rounding.max(sums.gradients[index].abs() / longest);
            sums.hessian[(index, index)] = sums.hessian[(index, index)].max(least);
        }
    }

    /// Whether an intercept is on a plateau, where no step could be told from rounding.
    fn is_restrained(&self, here: &Expansion) -> bool {
        self.lone_flat_intercepts()
            .any(|index| here.lower[(index, index)].powi(2) <= -2.0 * ROUNDING * here.value)
    }

    /// The intercepts, if only they have a flat prior.
    fn lone_flat_intercepts(&self) -> impl Iterator<Item = usize> {
        let applies = self.prior.flat > 0 && !self.prior.has_flat_slopes();
        (0..self.model.parameters() * usize::from(applies)).step_by(self.model.reading.width())
    }

    fn factor(&self, mut hessian: Matrix, point: &Vector, every: usize) -> Result<Matrix> {
        self.prior.add_precision(&mut hessian)?;
        let diagonal = hessian.diagonal();
        // Softmax has no accurate way, so it makes do with fewer digits.
        let binary = self.model.predictors() == 1;
        if let Some(lower) =
            linalg::sound_cholesky(hessian, if binary { SOUND_PIVOT } else { 1e-13 })?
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
