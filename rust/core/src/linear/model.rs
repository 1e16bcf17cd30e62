//! A linear model that takes rows at any time and works out its posterior when asked.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::factor::Factor;
use super::forgetting::with_forgetting;
use super::problem::MOST_FACTORED_COLUMNS;
use super::summary::{Store, Summary};
use super::{Description, LinearPosterior, NormalGamma, Ridge};
use crate::data::Dataset;
use crate::stored::Shaped;
use crate::{Error, Result};

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Method {
    NormalGamma(NormalGamma),
    Ridge(Ridge),
}

impl Method {
    /// Whether the prior is set without looking at the data.
    fn is_fixed(&self) -> bool {
        match self {
            Self::NormalGamma(model) => model.prior_strength.is_some(),
            Self::Ridge(model) => {
                model.prior_precision.is_some() && model.noise_precision.is_some()
            }
        }
    }

    /// Whether nothing in the prior keeps the noise from zero.
    fn lets_noise_vanish(&self) -> bool {
        match self {
            Self::NormalGamma(model) => {
                model.prior_strength.is_none() && model.noise_prior.rate == 0.0
            }
            Self::Ridge(model) => {
                model.noise_precision.is_none() && model.noise_hyperprior.rate == 0.0
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub method: Method,
    pub intercept: bool,
    pub forgetting: f64,
}

impl Settings {
    /// The rows with the weights that the fit gives them.
    pub(super) fn weigh<'a>(
        &self,
        summary: &'a Summary,
    ) -> Result<(Cow<'a, Summary>, Description)> {
        summary.weighed(self.intercept, self.method.lets_noise_vanish())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LinearModel {
    settings: Settings,
    summary: Arc<Summary>,
    /// The summary's factor with a fixed prior in it, updated row by row once it exists.
    penalised: Option<Arc<Factor>>,
    posterior: Option<Arc<LinearPosterior>>,
}

impl LinearModel {
    pub fn new(settings: Settings, summary: Arc<Summary>) -> Result<Self> {
        if !settings.method.is_fixed() {
            summary.ensure_some_rows()?;
        }
        Ok(Self { settings, summary, penalised: None, posterior: None })
    }

    pub fn columns(&self) -> usize {
        self.summary.columns
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn summary(&self) -> Arc<Summary> {
        self.summary.clone()
    }

    /// The same rows under other settings.
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, summary: self.summary.clone(), penalised: None, posterior: None }
    }

    /// A copy that there is room to update.
    pub fn working_copy(&self) -> Result<Self> {
        let few = self.summary.rows_if_few();
        let numbers = match &self.summary.store {
            Store::Factor(_) => self.columns().pow(2) + few.map_or(0, |kept| kept.x.numbers()),
            Store::Rows(kept) => kept.x.numbers(),
        };
        crate::ensure_room(2.0 * numbers as f64, || "a copy of the model".into())?;
        Ok(self.clone())
    }

    /// Adds rows. A failure changes nothing.
    pub fn update(&mut self, data: &Dataset) -> Result<()> {
        let streams = self.settings.method.is_fixed() && self.columns() <= MOST_FACTORED_COLUMNS;
        let in_place = self.summary.takes_in_place(data) && self.settings.forgetting == 1.0;
        with_forgetting(data, self.settings.forgetting, |data, fade| {
            if streams && matches!(self.summary.store, Store::Rows(_)) {
                // Only a factor gives each later posterior in O(d²).
                let mut factored = self.summary.factored()?;
                factored.add(data, fade)?;
                self.summary = factored.into();
                return Ok(());
            }
            Arc::make_mut(&mut self.summary).add(data, fade)
        })?;
        match &mut self.penalised {
            Some(penalised) if in_place => Arc::make_mut(penalised).push(data, 0..data.x.rows()),
            stale => *stale = None,
        }
        self.posterior = None;
        Ok(())
    }

    pub fn posterior(&mut self) -> Result<Arc<LinearPosterior>> {
        if let Some(posterior) = self.posterior.clone() {
            return Ok(posterior);
        }
        let (summary, data) = self.settings.weigh(&self.summary)?;
        if data.intercept && data.weight == 0.0 {
            return Err(Error::Improper(
                "with 0 sample(s) the intercept's flat prior gives no posterior; to draw before any \
                 data, use fit_intercept=False and a column of ones"
                    .into(),
            ));
        }
        let posterior = match &self.settings.method {
            Method::NormalGamma(model) => model.posterior(&summary, &data, &mut self.penalised)?,
            Method::Ridge(model) => model.posterior(&summary, &data, &mut self.penalised)?,
        };
        if !(posterior.coefficients.is_finite() && posterior.noise_precision.is_normal()) {
            return Err(Error::overflow());
        }
        Ok(self.posterior.insert(posterior.into()).clone())
    }
}

impl Shaped for LinearModel {
    fn has_columns(&self, columns: usize) -> bool {
        let (mean, precision) = match &self.settings.method {
            Method::NormalGamma(model) => (&model.prior_mean, &model.prior_strength),
            Method::Ridge(model) => (&model.prior_mean, &model.prior_precision),
        };
        let is_whole = |posterior: &Arc<LinearPosterior>| {
            let (gaussian, learned) = (&posterior.coefficients, posterior.learned.as_ref());
            gaussian.has_columns(columns)
                && gaussian.parameters() == columns + usize::from(self.settings.intercept)
                && learned
                    .is_none_or(|learned| [0, columns].contains(&learned.prior_precision.len()))
        };
        mean.len() == columns
            && self.summary.has_columns(columns)
            && precision.iter().all(|precision| precision.has_columns(columns))
            && self.penalised.iter().all(|factor| factor.has_columns(columns))
            && self.posterior.iter().all(is_whole)
    }
}
