//! Automatic relevance determination and relevance vector machines.

use bayesfast_core::classify::Cases;
use bayesfast_core::prior::Hyperprior;
use bayesfast_core::sparse::{
    self, Ard, Fading, Formula, Machine, SparsePosterior, Stopping, Width,
};
use ndarray::Ix1;
use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;

use crate::host::detached;
use crate::input::{Array, Predictors, dataset, optional_values, slice};
use crate::output::{Floats, Grid, filled, grid, per_row, restored, to_state};
use crate::posterior::Gaussian;
use crate::summary::Summary;

type Rows<'py> = (Predictors<'py>, Array<'py>, Option<Array<'py>>);
/// The anchors, and the other fields of [`Missed`].
type Anchored<'py> = (Predictors<'py>, Bound<'py, Gaussian>, f64, f64);

#[derive(IntoPyObject)]
struct Missed {
    anchors: Vec<usize>,
    explained: Gaussian,
    size: f64,
    power: f64,
}

#[derive(IntoPyObject)]
pub struct SparseFit<'py> {
    gaussian: Gaussian,
    kept: Vec<usize>,
    prior_precision: Floats<'py>,
    noise_precision: f64,
    selection_variance: f64,
    missed: Option<Missed>,
    log_evidence: f64,
    iterations: usize,
    converged: bool,
    variational: bool,
}

impl<'py> SparseFit<'py> {
    fn new(py: Python<'py>, fit: SparsePosterior) -> Self {
        Self {
            gaussian: Gaussian(fit.coefficients.into()),
            kept: fit.kept,
            prior_precision: fit.prior_precision.into_pyarray(py),
            noise_precision: fit.noise_precision,
            selection_variance: fit.selection_variance,
            missed: fit.missed.map(|sparse::Missed { anchors, explained, fading }| Missed {
                anchors,
                explained: Gaussian(explained.into()),
                size: fading.size,
                power: fading.power,
            }),
            log_evidence: fit.log_evidence,
            iterations: fit.steps,
            converged: fit.converged,
            variational: fit.variational,
        }
    }
}

#[pyfunction]
pub fn fit_ard<'py>(
    py: Python<'py>,
    summary: &Summary,
    least_gain: Option<f64>,
    hyperpriors: [(f64, f64); 2],
    search: (bool, f64, usize),
) -> PyResult<SparseFit<'py>> {
    let (intercept, tolerance, most_steps) = search;
    let [prior_hyperprior, noise_hyperprior] =
        hyperpriors.map(|(shape, rate)| Hyperprior { shape, rate });
    let stopping = Stopping { tolerance, most_steps };
    let model = Ard { intercept, least_gain, prior_hyperprior, noise_hyperprior, stopping };
    Ok(SparseFit::new(py, detached(py, || model.fit(&summary.0))?))
}

/// Without a kernel, X is the kernel matrix.
#[pyfunction]
pub fn fit_relevance_vectors<'py>(
    py: Python<'py>,
    data: Rows,
    kernel: Option<&Kernel>,
    classify: bool,
    offset: Option<Array<'py>>,
    least_gain: Option<f64>,
    search: (bool, f64, usize),
) -> PyResult<SparseFit<'py>> {
    let (x, (intercept, tolerance, most_steps)) = (data.0.table()?, search);
    let (data, stopping) = (dataset(&x, &data.1, &data.2)?, Stopping { tolerance, most_steps });
    let machine =
        Machine { kernel: kernel.map(|kernel| &kernel.0), intercept, least_gain, stopping };
    let offset = optional_values(&offset)?;
    let fit = detached(py, || match classify {
        true => machine.classify(&Cases::new(data, offset)?),
        false => machine.regress(&data),
    })?;
    Ok(SparseFit::new(py, fit))
}

/// The log-odds of σ(η) averaged over each N(mean, scale²), exactly or by the probit's formula.
#[pyfunction]
pub fn average_log_odds<'py>(
    py: Python<'py>,
    means: Array,
    scales: Array,
    exact: bool,
) -> PyResult<Floats<'py>> {
    let (means, scales) = (slice::<f64, Ix1>(&means)?, slice::<f64, Ix1>(&scales)?);
    per_row(py, means.len(), |out| sparse::average_log_odds(means, scales, exact, out))
}

/// The missed signal's variances, from the rows' kernel values against the anchors.
#[pyfunction]
pub fn missed_variances<'py>(
    py: Python<'py>,
    values: Predictors,
    explained: &Gaussian,
    size: f64,
    power: f64,
) -> PyResult<Floats<'py>> {
    let values = values.table()?;
    per_row(py, values.rows(), |out| Fading { size, power }.variances(&explained.0, &values, out))
}

/// The transpose of the listed rows and columns of X.
#[pyfunction]
pub fn take_transposed<'py>(
    py: Python<'py>,
    x: Predictors,
    rows: Option<Vec<usize>>,
    columns: Option<Vec<usize>>,
) -> PyResult<Grid<'py>> {
    let x = x.table()?;
    let rows = rows.unwrap_or_else(|| (0..x.rows()).collect());
    let columns = columns.unwrap_or_else(|| (0..x.columns()).collect());
    grid(py, (columns.len(), rows.len()), |out| x.take(&rows, &columns, out))
}

#[derive(FromPyObject)]
enum Gamma {
    Number(f64),
    Rule(String),
}

#[pyclass(frozen, module = "bayesfast._core")]
pub struct Kernel(sparse::Kernel);

#[pymethods]
impl Kernel {
    #[new]
    fn new(
        py: Python,
        data: Rows,
        name: &str,
        gamma: Gamma,
        degree: i32,
        constant: f64,
    ) -> PyResult<Self> {
        let x = data.0.table()?;
        let data = dataset(&x, &data.1, &data.2)?;
        let formula = match name {
            "linear" => Formula::Linear,
            "poly" => Formula::Polynomial { degree, constant },
            "sigmoid" => Formula::Sigmoid { constant },
            _ => Formula::Radial,
        };
        let width = match gamma {
            Gamma::Number(width) => Width::Given(width),
            Gamma::Rule(rule) if rule == "auto" => Width::Given((x.columns() as f64).recip()),
            Gamma::Rule(rule) if rule == "scale" => Width::Pooled,
            Gamma::Rule(_) => Width::Standardised,
        };
        detached(py, || sparse::Kernel::new(formula, width, &data)).map(Self)
    }

    /// k(z, x), with a row for each row of z.
    fn evaluate<'py>(&self, py: Python<'py>, z: Predictors, x: Predictors) -> PyResult<Grid<'py>> {
        let (x, z) = (x.table()?, z.table()?);
        grid(py, (z.rows(), x.rows()), |out| self.0.evaluate(&x, &z, out))
    }

    /// The mean of each row's weighted sum of kernels.
    fn means<'py>(
        &self,
        py: Python<'py>,
        vectors: Predictors,
        weights: &Gaussian,
        x: Predictors,
    ) -> PyResult<Floats<'py>> {
        let (vectors, x) = (vectors.table()?, x.table()?);
        let kept = (&vectors, &*weights.0);
        per_row(py, x.rows(), |means| self.0.predict(kept, None, (0.0, 1.0), &x, [means, &mut []]))
    }

    /// Its mean and scale, given the variance to add to its own and the missed signal's, and a factor.
    fn means_and_scales<'py>(
        &self,
        py: Python<'py>,
        vectors: Predictors,
        weights: &Gaussian,
        x: Predictors,
        missed: Option<Anchored>,
        widening: (f64, f64),
    ) -> PyResult<[Floats<'py>; 2]> {
        let (vectors, x) = (vectors.table()?, x.table()?);
        let anchors = missed.as_ref().map(|missed| missed.0.table()).transpose()?;
        let missed = anchors.as_ref().zip(missed.as_ref()).map(|(anchors, missed)| {
            ((anchors, &*missed.1.get().0), Fading { size: missed.2, power: missed.3 })
        });
        let kept = (&vectors, &*weights.0);
        filled(py, (x.rows(), 1), |outputs| self.0.predict(kept, missed, widening, &x, outputs))
    }

    /// The covariance of a signal with these variances, and the kernel as its correlation.
    fn joint<'py>(&self, py: Python<'py>, x: Predictors, variances: Array) -> PyResult<Grid<'py>> {
        let (x, variances) = (x.table()?, slice::<f64, Ix1>(&variances)?);
        grid(py, (x.rows(), x.rows()), |out| self.0.joint(&x, variances, out))
    }

    /// The transpose of U, and s, where U Uᵀ + diag(s²) is that covariance.
    fn root<'py>(
        &self,
        py: Python<'py>,
        x: Predictors,
        variances: Array,
    ) -> PyResult<(Grid<'py>, Floats<'py>)> {
        let (x, variances) = (x.table()?, slice::<f64, Ix1>(&variances)?);
        let (root, rest) = detached(py, || self.0.root(&x, variances))?;
        let shape = (root.ncols(), root.nrows());
        Ok((Vec::from(root.data).into_pyarray(py).reshape(shape)?, rest.into_pyarray(py)))
    }

    fn to_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_state(py, &self.0)
    }

    #[staticmethod]
    fn from_state(state: &Bound<PyAny>, columns: usize) -> PyResult<Self> {
        restored(state, columns).map(Self)
    }
}
