//! The linear models.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bayesfast_core::Vector;
use bayesfast_core::linear::{self, Method, NormalGamma, Ridge, Settings, Update};
use bayesfast_core::prior::{Hyperprior, PrecisionRoot, checked_mean};
use numpy::ToPyArray;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::host::{attached, detached, raise, raise_by_name};
use crate::input::{Array, Predictors, PriorArgument, dataset};
use crate::output::{Floats, per_row, restored, to_state};
use crate::posterior::Gaussian;
use crate::summary::Summary;
use crate::turns::Turns;

/// An update within both limits, on its rows and its multiply-adds, keeps the GIL.
const BRIEF_ROWS: usize = 32;
const BRIEF_WORK: usize = 2_000_000;

#[pyclass(frozen, module = "bayesfast._core")]
pub struct LinearSettings(pub Settings);

/// The number of columns, the intercept, the forgetting factor and the prior mean.
#[derive(FromPyObject)]
struct Common(usize, bool, f64, PriorArgument);

impl Common {
    fn settings(self, method: impl FnOnce(Vector) -> Method) -> PyResult<LinearSettings> {
        let Self(columns, intercept, forgetting, PriorArgument(mean)) = self;
        let method = method(checked_mean(mean, columns).map_err(raise)?);
        Ok(LinearSettings(Settings { method, intercept, forgetting }))
    }
}

type Gamma = (f64, f64);

fn hyperprior((shape, rate): Gamma) -> Hyperprior {
    Hyperprior { shape, rate }
}

pub fn precision(
    given: Option<PriorArgument>,
    columns: usize,
    name: &str,
) -> PyResult<Option<PrecisionRoot>> {
    attached(|| given.map(|given| PrecisionRoot::new(given.0, columns, name)).transpose())
}

#[pymethods]
impl LinearSettings {
    #[staticmethod]
    fn normal_gamma(
        common: Common,
        prior_strength: Option<PriorArgument>,
        noise_prior: Gamma,
    ) -> PyResult<Self> {
        let prior_strength = precision(prior_strength, common.0, "prior_strength")?;
        let noise_prior = hyperprior(noise_prior);
        common.settings(|prior_mean| {
            Method::NormalGamma(NormalGamma { prior_mean, prior_strength, noise_prior })
        })
    }

    #[staticmethod]
    fn ridge(
        common: Common,
        prior: (Option<PriorArgument>, Gamma),
        noise: (Option<f64>, Gamma),
        standardize: bool,
        search: (String, f64, usize),
    ) -> PyResult<Self> {
        let prior_precision = precision(prior.0, common.0, "prior_precision")?;
        let (update, tolerance, most_iterations) = search;
        common.settings(|prior_mean| {
            Method::Ridge(Ridge {
                prior_mean,
                prior_precision,
                noise_precision: noise.0,
                prior_hyperprior: hyperprior(prior.1),
                noise_hyperprior: hyperprior(noise.1),
                standardize,
                update: if update == "em" { Update::Em } else { Update::MacKay },
                tolerance,
                most_iterations,
            })
        })
    }
}

struct Current {
    model: linear::LinearModel,
    updates: u64,
    /// The Python object for the posterior, once that has been asked for.
    posterior: Option<Py<LinearPosterior>>,
}

impl Current {
    fn mark_updated(&mut self) {
        (self.updates, self.posterior) = (self.updates + 1, None);
    }
}

/// Work without the GIL is done on a copy and holds no lock, so that other threads, signal handlers
/// and forked children can always read the model.
#[pyclass(frozen, module = "bayesfast._core")]
pub struct LinearModel {
    current: Mutex<Current>,
    writers: Turns,
}

impl LinearModel {
    fn wrap(model: linear::LinearModel) -> Self {
        let current = Mutex::new(Current { model, updates: 0, posterior: None });
        Self { current, writers: Turns::default() }
    }

    fn lock(&self, py: Python) -> MutexGuard<'_, Current> {
        self.current.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl LinearModel {
    #[new]
    fn new(settings: &LinearSettings, summary: &Summary) -> PyResult<Self> {
        attached(|| linear::LinearModel::new(settings.0.clone(), summary.0.clone())).map(Self::wrap)
    }

    fn with_settings(&self, py: Python, settings: &LinearSettings) -> Self {
        Self::wrap(self.lock(py).model.with_settings(settings.0.clone()))
    }

    fn update(&self, py: Python, x: Predictors, y: Array, weights: Option<Array>) -> PyResult<()> {
        let x = x.table()?;
        let (data, mut current) = (dataset(&x, &y, &weights)?, self.lock(py));
        let work = x.columns().saturating_pow(2).saturating_mul(x.rows());
        if x.rows() <= BRIEF_ROWS && work < BRIEF_WORK && self.writers.is_free() {
            return attached(|| current.model.update(&data)).map(|()| current.mark_updated());
        }
        drop(current);
        let _turn = self.writers.wait(py)?;
        let mut model = self.lock(py).model.working_copy().map_err(raise)?;
        detached(py, || model.update(&data))?;
        let mut current = self.lock(py);
        current.model = model;
        current.mark_updated();
        Ok(())
    }

    /// The same object until the next update. `schema.names` is read only to word an error.
    fn posterior(&self, py: Python, schema: &Bound<PyAny>) -> PyResult<Py<LinearPosterior>> {
        let (mut model, updates) = match &*self.lock(py) {
            Current { posterior: Some(known), .. } => return Ok(known.clone_ref(py)),
            Current { model, updates, .. } => (model.clone(), *updates),
        };
        let posterior = detached(py, || Ok(model.posterior()))?
            .map_err(|error| raise_by_name(error, schema))?;
        let posterior = Py::new(py, LinearPosterior(posterior))?;
        let mut current = self.lock(py);
        if current.updates != updates {
            return Ok(posterior);
        }
        current.model = model;
        Ok(current.posterior.get_or_insert(posterior).clone_ref(py))
    }

    #[getter]
    fn forgetting(&self, py: Python) -> f64 {
        self.lock(py).model.settings().forgetting
    }

    fn summary(&self, py: Python) -> Summary {
        Summary(self.lock(py).model.summary())
    }

    fn leave_one_out<'py>(
        &self,
        py: Python<'py>,
        posterior: &LinearPosterior,
        rows: (Predictors, Array, Option<Array>),
    ) -> PyResult<Floats<'py>> {
        let (x, settings) = (rows.0.table()?, self.lock(py).model.settings().clone());
        let data = dataset(&x, &rows.1, &rows.2)?;
        let fit = (&*posterior.0, &*self.summary(py).0);
        per_row(py, x.rows(), |out| settings.leave_one_out(fit, &data, out))
    }

    fn to_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let model = self.lock(py).model.clone();
        to_state(py, &model)
    }

    #[staticmethod]
    fn from_state(state: &Bound<PyAny>, columns: usize) -> PyResult<Self> {
        restored(state, columns).map(Self::wrap)
    }
}

#[pyclass(frozen, module = "bayesfast._core")]
pub struct LinearPosterior(Arc<linear::LinearPosterior>);

#[pymethods]
impl LinearPosterior {
    #[getter]
    fn coefficients(&self) -> Gaussian {
        Gaussian(self.0.coefficients.clone())
    }

    #[getter]
    fn noise_scale(&self) -> f64 {
        self.0.noise_scale()
    }

    #[getter]
    fn noise_precision(&self) -> f64 {
        self.0.noise_precision
    }

    #[getter]
    fn degrees_of_freedom(&self) -> f64 {
        self.0.degrees_of_freedom
    }

    #[getter]
    fn noise_gamma(&self) -> Option<(f64, f64)> {
        self.0.noise_gamma
    }

    #[getter]
    fn log_evidence(&self) -> f64 {
        self.0.log_evidence
    }

    #[getter]
    fn iterations(&self) -> usize {
        self.0.learned.as_ref().map_or(1, |learned| learned.iterations)
    }

    #[getter]
    fn converged(&self) -> bool {
        self.0.learned.as_ref().is_none_or(|learned| learned.converged)
    }

    /// Empty unless it was learned.
    #[getter]
    fn prior_precision<'py>(&self, py: Python<'py>) -> Floats<'py> {
        self.0.learned.as_ref().map_or(&[][..], |learned| &learned.prior_precision).to_pyarray(py)
    }
}
