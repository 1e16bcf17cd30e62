//! Recursive updates: the last Gaussian posterior is the prior of the next batch.

use super::model::Model;
use super::prior::Prior;
use super::{Approximate, Cases, Classifier, PriorChoice};
use crate::posterior::Gaussian;
use crate::prior::PrecisionRoot;
use crate::{Matrix, Result, Vector, ensure, linalg};

/// The first batch may hold one class only, so the intercept needs a proper prior. This is its
/// standard deviation in log-odds, at that batch's means.
const INTERCEPT_DEVIATION: f64 = 10.0;
const LEAST_ROWS_FOR_SCALES: usize = 10;

impl Classifier {
    /// The log evidence is that of this batch given the earlier ones, and the prior precision is
    /// reported for the first batch only.
    pub fn update(&self, previous: Option<&Gaussian>, cases: Cases) -> Result<Approximate> {
        ensure!(
            !self.learns(),
            "partial_fit cannot learn the prior; use fit_batches, or give prior_precision"
        );
        let model = Model::new(&cases, self.family, self.intercept)?;
        model.ensure_fits()?;
        let ((mean, lower), shared) = match previous {
            Some(previous) => {
                (previous.as_prior(&model.reading.origin)?, previous.shared_precision())
            }
            None => {
                let precision = self.first_precision(&model)?;
                (self.first_prior(&model, &precision)?, precision)
            }
        };
        ensure!(mean.len() == model.parameters(), "fit_intercept cannot change between batches");
        let prior =
            Prior { flat: 0, mean: mean.clone(), precision: PrecisionRoot::from_factor(lower) };
        let fit = self.solver(&model).solve(&prior, false, mean)?;
        Ok(self.finish(&model, &fit, &shared))
    }

    fn first_precision(&self, model: &Model) -> Result<PrecisionRoot> {
        let needs_scales = self.standardize && matches!(self.prior, PriorChoice::Weak);
        ensure!(
            !needs_scales || model.survey.counted >= LEAST_ROWS_FOR_SCALES,
            "the first batch fixes the columns' scales, and {} sample(s) are too few for that; start \
             with at least {LEAST_ROWS_FOR_SCALES} rows, or give an explicit prior_precision",
            model.survey.counted
        );
        let precision = self.precision(&model.survey.columns);
        ensure!(
            precision.flat_directions() == 0,
            "partial_fit needs a proper prior, but prior_precision is flat"
        );
        Ok(precision)
    }

    /// The mean and the precision's factor, about the model's origin.
    fn first_prior(&self, model: &Model, precision: &PrecisionRoot) -> Result<(Vector, Matrix)> {
        let (slopes, width) = (self.over_parameters(precision), model.reading.width());
        let mut lower = linalg::zeros(model.parameters(), model.parameters());
        let mut mean = slopes.mean.clone();
        if self.intercept {
            let means = model.survey.columns.iter().zip(&model.reading.origin);
            let to_means = Vector::from_iterator(
                mean.len(),
                means.map(|(column, origin)| column.spread.mean - origin),
            );
            mean = mean.insert_row(0, -to_means.dot(&slopes.mean));
            let column = to_means.insert_row(0, 1.0)
                * (self.family.log_odds_per_unit() / INTERCEPT_DEVIATION);
            for first in (0..model.parameters()).step_by(width) {
                lower.view_mut((first, first), (width, 1)).copy_from(&column);
            }
        }
        slopes.absorb_into(&mut lower)?;
        Ok((
            Vector::from_iterator(
                model.parameters(),
                mean.iter().copied().cycle().take(model.parameters()),
            ),
            lower,
        ))
    }
}
