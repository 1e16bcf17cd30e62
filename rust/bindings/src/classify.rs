//! Fitting the classifiers.

use bayesfast_core::Result;
use bayesfast_core::classify::{self, Approximate, Cases, Method, PriorChoice, Source};
use bayesfast_core::mcmc::Sampled;
use bayesfast_core::prior::checked_mean;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::family::Family;
use crate::host::{detached, raise, raise_by_name};
use crate::input::PriorArgument;
use crate::linear::precision;
use crate::mcmc::{Chains, Request};
use crate::output::Floats;
use crate::posterior::Gaussian;
use crate::questions::{Remote, Rows};

#[derive(IntoPyObject)]
pub struct Fit<'py> {
    gaussian: Gaussian,
    log_evidence: f64,
    variational: bool,
    prior_precision: Floats<'py>,
    class_weights: Vec<f64>,
    iterations: usize,
    converged: bool,
    chains: Option<Chains<'py>>,
}

type Outcome = Result<(Approximate, Option<Sampled>)>;

/// The model, and the schema whose `names` word its errors.
#[pyclass(frozen, module = "bayesfast._core")]
pub struct Classifier(classify::Classifier, Py<PyAny>);

impl Classifier {
    fn on(&self, source: &dyn Source, request: &Option<Request>) -> Outcome {
        match request {
            None => Ok((self.0.approximate(source)?, None)),
            Some(request) => request
                .with_plan(|plan| self.0.sample(source, plan))
                .map(|(fit, run)| (fit, Some(run))),
        }
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce() -> Outcome + Send,
    ) -> PyResult<Fit<'py>> {
        let (fit, sampled) =
            detached(py, || Ok(work()))?.map_err(|error| raise_by_name(error, self.1.bind(py)))?;
        let Approximate {
            gaussian,
            log_evidence,
            variational,
            prior_precision,
            class_weights,
            iterations,
            converged,
        } = fit;
        gaussian.ensure_finite().map_err(raise)?;
        let (gaussian, prior_precision) =
            (Gaussian(gaussian.into()), prior_precision.into_pyarray(py));
        let chains = sampled.map(|sampled| Chains::new(py, sampled));
        Ok(Fit {
            gaussian,
            log_evidence,
            variational,
            prior_precision,
            class_weights,
            iterations,
            converged,
            chains,
        })
    }
}

#[pymethods]
impl Classifier {
    #[new]
    fn new(
        family: &Family,
        design: (Bound<PyAny>, bool, bool),
        prior: (PriorArgument, Option<PriorArgument>, bool),
        search: (String, f64, usize),
    ) -> PyResult<Self> {
        let ((schema, intercept, standardize), (mean, given, learns)) = (design, prior);
        let (columns, (method, tolerance, most_iterations)) =
            (schema.getattr("n_columns")?.extract()?, search);
        let prior_mean = checked_mean(mean.0, columns).map_err(raise)?;
        let chosen = if learns { PriorChoice::Learned } else { PriorChoice::Weak };
        let prior =
            precision(given, columns, "prior_precision")?.map_or(chosen, PriorChoice::Given);
        let method = match method.as_str() {
            "laplace" => Method::Laplace,
            "variational" => Method::Variational,
            _ => Method::Auto,
        };
        let family = family.0;
        let model = classify::Classifier {
            family,
            intercept,
            prior_mean,
            prior,
            standardize,
            method,
            tolerance,
            most_iterations,
        };
        Ok(Self(model, schema.unbind()))
    }

    fn fit<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        request: Option<Request>,
    ) -> PyResult<Fit<'py>> {
        rows.with_cases(|cases| self.run(py, || self.on(&cases, &request)))
    }

    /// `ask(question)` returns the sum of the question's answers over all the rows.
    fn fit_remote<'py>(
        &self,
        py: Python<'py>,
        ask: Py<PyAny>,
        request: Option<Request>,
    ) -> PyResult<Fit<'py>> {
        self.run(py, || self.on(&Remote(ask), &request))
    }

    fn update<'py>(
        &self,
        py: Python<'py>,
        previous: Option<&Gaussian>,
        rows: Rows,
    ) -> PyResult<Fit<'py>> {
        let previous = previous.map(|previous| &*previous.0);
        rows.with_cases(|cases: Cases| self.run(py, || Ok((self.0.update(previous, cases)?, None))))
    }
}
