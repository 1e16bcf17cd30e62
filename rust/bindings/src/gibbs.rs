//! Linear models under hierarchical priors, and the predictive of their draws.

use bayesfast_core::Result;
use bayesfast_core::gibbs::{
    self, Columns, Family, Objective, Run, ShrinkagePrior, SpikeSlabPrior,
};
use bayesfast_core::linear::Hyperprior;
use bayesfast_core::mcmc::Plan;
use bayesfast_core::posterior::{self, Mixture};
use ndarray::{Ix1, Ix2};
use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;

use crate::host::{detached, raise};
use crate::input::{Array, Predictors, slice};
use crate::linear::LinearSettings;
use crate::mcmc::{Diagnosed, Request};
use crate::output::{Floats, Grid, filled};
use crate::posterior::{Gaussian, draws};
use crate::summary::Summary;

#[derive(IntoPyObject)]
pub struct Chains<'py> {
    draws: Floats<'py>,
    hyper_draws: Floats<'py>,
    hyper_names: Vec<&'static str>,
    diagnostics: Diagnosed<'py>,
    converged: bool,
    thin: usize,
}

fn sample<'py>(
    py: Python<'py>,
    request: Request,
    run: impl FnOnce(&Plan) -> Result<Run> + Send,
) -> PyResult<Chains<'py>> {
    let run = detached(py, || request.with_plan(run))?;
    Ok(Chains {
        draws: run.draws.into_pyarray(py),
        hyper_draws: run.hyper_draws.into_pyarray(py),
        hyper_names: run.hyper_names,
        diagnostics: Diagnosed::new(py, run.diagnostics),
        converged: run.converged,
        thin: run.thin,
    })
}

fn columns((intercept, standardize): (bool, bool)) -> Columns {
    Columns { intercept, standardize }
}

/// The name of a family, and its hyperprior.
type Prior = (String, Option<(f64, f64)>);

fn shrinkage_prior((name, hyperprior): Prior) -> ShrinkagePrior {
    let family = match name.as_str() {
        "student_t" => Family::StudentT,
        "laplace" => Family::Laplace,
        _ => Family::Horseshoe,
    };
    ShrinkagePrior {
        family,
        hyperprior: hyperprior.map(|(shape, rate)| Hyperprior { shape, rate }),
    }
}

#[pyfunction]
pub fn sample_shrinkage<'py>(
    py: Python<'py>,
    summary: &Summary,
    design: (bool, bool),
    prior: Prior,
    request: Request,
) -> PyResult<Chains<'py>> {
    let prior = shrinkage_prior(prior);
    sample(py, request, |plan| gibbs::sample_shrinkage(&summary.0, columns(design), prior, plan))
}

#[pyfunction]
pub fn sample_spike_slab<'py>(
    py: Python<'py>,
    summary: &Summary,
    design: (bool, bool),
    prior: (Option<f64>, Option<f64>),
    request: Request,
) -> PyResult<Chains<'py>> {
    let prior = SpikeSlabPrior { inclusion: prior.0, slab_variance: prior.1 };
    sample(py, request, |plan| gibbs::sample_spike_slab(&summary.0, columns(design), prior, plan))
}

#[pyfunction]
pub fn sample_ridge<'py>(
    py: Python<'py>,
    summary: &Summary,
    settings: &LinearSettings,
    request: Request,
) -> PyResult<Chains<'py>> {
    sample(py, request, |plan| gibbs::sample_ridge(&summary.0, &settings.0, plan))
}

#[derive(IntoPyObject)]
pub struct Approximation {
    gaussian: Gaussian,
    noise_scale: f64,
    global_scale: f64,
    objectives: Vec<f64>,
    converged: bool,
}

#[pyfunction]
pub fn approximate_shrinkage(
    py: Python,
    summary: &Summary,
    design: (bool, bool),
    prior: Prior,
    search: (String, f64, usize),
) -> PyResult<Approximation> {
    let objective = if search.0 == "em" { Objective::Mode } else { Objective::Variational };
    let (model, stopping) = ((shrinkage_prior(prior), objective), (search.1, search.2));
    let found = detached(py, || gibbs::approximate(&summary.0, columns(design), model, stopping))?;
    Ok(Approximation {
        gaussian: Gaussian(found.posterior.coefficients.clone()),
        noise_scale: found.noise_scale,
        global_scale: found.global_scale,
        objectives: found.objectives,
        converged: found.converged,
    })
}

fn mixture<'a>((values, noise): &'a (Array, Array)) -> PyResult<Mixture<'a>> {
    Mixture::new(draws(values)?, slice::<f64, Ix1>(noise)?).map_err(raise)
}

/// The Gaussian with the mean and covariance of a (draw, parameter) array.
#[pyfunction]
pub fn gaussian_of_draws(
    py: Python,
    values: Array,
    mean: Array,
    intercept: bool,
) -> PyResult<Gaussian> {
    let (values, mean) = (slice::<f64, Ix2>(&values)?, slice::<f64, Ix1>(&mean)?);
    Ok(Gaussian(detached(py, || posterior::gaussian_of_draws(values, mean, intercept))?.into()))
}

#[pyfunction]
pub fn mixture_intervals<'py>(
    py: Python<'py>,
    sampled: (Array, Array),
    x: Predictors,
    tail: f64,
) -> PyResult<Grid<'py>> {
    let (mixture, x) = (mixture(&sampled)?, x.table()?);
    let shape = (x.rows(), 2);
    filled(py, shape, |[out]| mixture.intervals(&x, tail, out))?[0].reshape(shape)
}

#[pyfunction]
pub fn mixture_log_densities<'py>(
    py: Python<'py>,
    sampled: (Array, Array),
    x: Predictors,
    observed: Array,
) -> PyResult<Floats<'py>> {
    let (mixture, x, observed) = (mixture(&sampled)?, x.table()?, slice::<f64, Ix1>(&observed)?);
    filled(py, (x.rows(), 1), |[out]| mixture.log_densities(&x, observed, out)).map(|[out]| out)
}
