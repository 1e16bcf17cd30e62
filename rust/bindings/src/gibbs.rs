//! Linear models under hierarchical priors.

use bayesfast_core::Result;
use bayesfast_core::gibbs::{
    self, Columns, Family, Objective, Run, ShrinkagePrior, SpikeSlabPrior,
};
use bayesfast_core::mcmc::Plan;
use bayesfast_core::prior::Hyperprior;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::host::detached;
use crate::linear::LinearSettings;
use crate::mcmc::{Diagnosed, Request};
use crate::output::Floats;
use crate::posterior::Gaussian;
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
