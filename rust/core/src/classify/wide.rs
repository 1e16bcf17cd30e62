//! The Laplace fit with more columns than rows.
//!
//! With β = m₀ + Su and A the centred rows times S, the likelihood sees u only through Au. If
//! AAᵀ = CCᵀ, the n×n design C under a standard normal prior is therefore the same model, with the
//! same evidence, and its mode v gives u = AᵀC⁻ᵀv.

use super::fit::{Prepared, log_evidence};
use super::{Approximate, Cases, Classifier, Link};
use crate::data::{Dataset, DualRows, Table};
use crate::posterior::{Covariance, Draws, DualCovariance, Gaussian};
use crate::prior::{GaussianPrior, PrecisionRoot};
use crate::{Matrix, Result, Vector, ensure, kernels, linalg};

pub fn laplace<L: Link>(
    model: &Classifier,
    prepared: &Prepared<L>,
    deviations: Vector,
) -> Result<Approximate> {
    let (cases, origin) = (prepared.likelihood.cases, &prepared.likelihood.design.origin);
    let (x, first) = (cases.data.x, usize::from(model.intercept));
    let means = prepared.columns.iter().map(|column| column.spread.mean * first as f64);
    let centre = Vector::from_iterator(x.columns(), means);
    let rows = DualRows::new(x, &vec![1.0; x.rows()], centre.as_slice(), deviations.as_slice())?;
    let kernel = rows.kernel()?;
    ensure!(
        kernel.diagonal().max() < 1e11,
        "with more columns than rows, the prior must keep the log-odds within about 10⁵; \
         standardise the columns or strengthen the prior"
    );
    let factor = linalg::cholesky_of_semidefinite(&kernel).ok_or_else(crate::data::overflow)?;

    let mut offset = vec![0.0; x.rows()];
    let at_prior_mean = model.prior_mean.clone().insert_row(0, -centre.dot(&model.prior_mean));
    Draws::new(at_prior_mean.as_slice(), x.columns() + 1)?.predict(x, &mut offset)?;
    cases.offset.iter().for_each(|given| kernels::add_scaled(&mut offset, 1.0, &given.to_vec()));

    let transpose = factor.transpose();
    let table = Table::from_rows(transpose.as_slice(), x.rows());
    let reduced =
        Cases { data: Dataset { x: &table, ..cases.data }, offset: Some(offset.as_slice().into()) };
    let reduced = Prepared::<L>::new(reduced, model.intercept)?;
    let (zeros, unit) =
        (Vector::zeros(x.rows()), PrecisionRoot::Diagonal { root: Vector::repeat(x.rows(), 1.0) });
    let prior = GaussianPrior { mean: &zeros, precision: &unit };
    let mode = model.find_mode(&reduced, prior)?;

    let best = mode.best_point();
    let mut multipliers = Matrix::from_column_slice(x.rows(), 1, &best.as_slice()[first..]);
    let intercept =
        best[0] - kernels::dot(&reduced.likelihood.design.origin, multipliers.as_slice());
    linalg::solve_lower_transposed(&factor, multipliers.as_mut_slice());
    let slopes = &model.prior_mean
        + rows.transposed_times(&multipliers)?.column(0).component_mul(&deviations);
    drop(rows);

    // About the mean that the curvatures weight, the intercept is independent of the slopes.
    let curvatures = reduced.likelihood.curvatures(best.as_slice())?;
    let total: f64 = curvatures.iter().sum();
    let mut pivot = Vector::zeros(x.columns());
    if model.intercept {
        for (row, curvature) in curvatures.iter().enumerate() {
            x.each_entry(row, |column, value| {
                pivot[column] += curvature / total * (value - origin[column])
            });
        }
        pivot += Vector::from_column_slice(origin);
    }
    let rows = DualRows::new(x, &curvatures, pivot.as_slice(), deviations.as_slice())?;
    let lower = linalg::cholesky(rows.kernel()? + Matrix::identity(x.rows(), x.rows()))
        .ok_or_else(crate::data::overflow)?;
    let covariance = DualCovariance::new(
        model.intercept.then(|| total.recip()),
        deviations,
        rows,
        linalg::inverse_from_factor(&lower)?,
    );
    let intercept = intercept + (&pivot - centre).dot(&slopes);
    Ok(Approximate {
        gaussian: Gaussian::new(
            pivot,
            slopes.insert_rows(0, first, intercept),
            Covariance::Dual(Box::new(covariance)),
        ),
        log_evidence: log_evidence(prior, &mode),
        prior_precision: Vec::new(),
        iterations: mode.iterations,
        converged: mode.converged,
    })
}
