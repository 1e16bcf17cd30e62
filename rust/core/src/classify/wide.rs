//! The Gaussian fit of one linear predictor with more columns than rows.
//!
//! With β = m₀ + Su and A the centred rows times S, the likelihood sees u only through Au. If
//! AAᵀ = CCᵀ, the n×n design C under a standard normal prior is therefore the same model, with the
//! same evidence, and its mean v gives u = AᵀC⁻ᵀv.

use super::family::with_response;
use super::model::Model;
use super::prior::Prior;
use super::single::Likelihood;
use super::solver::{Solved, Solver};
use super::{Cases, Classifier};
use crate::data::{ColumnSummary, Dataset, DualRows, OwnedRows, Table, Values};
use crate::posterior::{Covariance, Draws, DualCovariance, Explained, Gaussian};
use crate::prior::PrecisionRoot;
use crate::{Error, Matrix, Result, Vector, ensure, kernels, linalg};

/// Up to this many columns the primal form is cheap, however few the rows.
const ALWAYS_PRIMAL: usize = 128;
/// Up to this many it is affordable.
const MOST_PRIMAL: usize = 4096;
/// The dual form's relative error is about ε times a column's sum of squares, in the prior's units.
const HEAVY: f64 = 1e9;

/// Whether to use the dual form, under a prior with these standard deviations.
pub fn is_better(model: &Model, deviations: &Vector) -> bool {
    let (survey, columns) = (&model.survey, deviations.len());
    let is_heavy = |(column, deviation): (&ColumnSummary, &f64)| {
        survey.weight() * (column.spread.scale(model.reading.intercept) * deviation).powi(2) > HEAVY
    };
    model.predictors() == 1
        && columns > ALWAYS_PRIMAL.max(survey.counted)
        && (columns > MOST_PRIMAL || !survey.columns.iter().zip(deviations).any(is_heavy))
}

/// The posterior, and the fit of the reduced model.
pub fn fit(
    classifier: &Classifier,
    cases: Cases,
    model: &Model,
    deviations: Vector,
) -> Result<(Gaussian, Solved)> {
    let Cases { data, offset } = cases;
    if data.weights.counted == data.x.rows() {
        return fit_counted(classifier, cases, model, deviations);
    }
    let rows = Vec::from_iter(data.counted_rows());
    let pick = |values: Values| Vec::from_iter(rows.iter().map(|&row| values.get(row)));
    let (y, weights, offset) = (pick(data.y), data.weights.values.map(pick), offset.map(pick));
    let mut kept = OwnedRows::like(data.x);
    kept.append(data.x, &rows)?;
    let x = kept.table()?;
    let data = Dataset::new(&x, y.as_slice().into(), weights.as_deref().map(Into::into))?;
    fit_counted(
        classifier,
        Cases { data, offset: offset.as_deref().map(Into::into) },
        model,
        deviations,
    )
}

fn fit_counted(
    classifier: &Classifier,
    cases: Cases,
    model: &Model,
    deviations: Vector,
) -> Result<(Gaussian, Solved)> {
    let (x, first) = (cases.data.x, usize::from(classifier.intercept));
    let means = model.survey.columns.iter().map(|column| column.spread.mean * first as f64);
    let centre = Vector::from_iterator(x.columns(), means);
    let rows = DualRows::new(x, &vec![1.0; x.rows()], centre.as_slice(), deviations.as_slice())?;
    let factor = kernel_factor(&rows)?;
    let offset = at_prior_mean(&cases, &classifier.prior_mean, &centre)?;

    let transpose = factor.transpose();
    let table = Table::from_rows(transpose.as_slice(), x.rows());
    let cases =
        Cases { data: Dataset { x: &table, ..cases.data }, offset: Some(offset.as_slice().into()) };
    let reduced = Model::new(&cases, classifier.family, classifier.intercept)?;
    let precision = PrecisionRoot::Diagonal { root: Vector::repeat(x.rows(), 1.0) };
    let prior = Prior { flat: first, mean: Vector::zeros(x.rows()), precision };
    let solver = Solver { dimension: model.parameters(), ..classifier.solver(&reduced) };
    let fit = solver.solve(&prior, classifier.learns(), reduced.start())?;

    let mut multipliers = Matrix::from_column_slice(x.rows(), 1, &fit.mean.as_slice()[first..]);
    let at_centre = fit.mean[0] - kernels::dot(&reduced.reading.origin, multipliers.as_slice());
    linalg::solve_lower_transposed(&factor, multipliers.as_mut_slice());
    let slopes = &classifier.prior_mean
        + rows.transposed_times(&multipliers)?.column(0).component_mul(&deviations);
    drop(rows);

    let curvatures = curvatures(&reduced, cases, &fit)?;
    let (pivot, covariance) =
        covariance(x, model, &curvatures, deviations / fit.multiplier.sqrt())?;
    let intercept = at_centre + (&pivot - centre).dot(&slopes);
    Ok((Gaussian::new(pivot, slopes.insert_rows(0, first, intercept), covariance), fit))
}

fn curvatures(reduced: &Model, cases: Cases, fit: &Solved) -> Result<Vec<f64>> {
    if let Some(kept) = &fit.curvatures {
        return Ok(kept.clone());
    }
    let (design, root) =
        (reduced.reading.design(&cases)?, fit.variational.then(|| fit.root()).transpose()?);
    with_response!(
        reduced.reading.family,
        R => Likelihood::<R>::new(cases, design).curvatures(fit.mean.as_slice(), root.as_ref()),
        _ => unreachable!("softmax has no dual form")
    )
}

fn kernel_factor(rows: &DualRows) -> Result<Matrix> {
    let mut kernel = rows.kernel()?;
    // Constant columns leave it zero, and the reduced model's columns must not underflow.
    kernel.set_diagonal(&kernel.diagonal().add_scalar(1e-100));
    ensure!(
        kernel.diagonal().max() < 1e11,
        "with more columns than rows, and over {MOST_PRIMAL} of them, the prior must keep the log-odds within about 10⁵; \
         standardise the columns or strengthen the prior"
    );
    linalg::cholesky_of_semidefinite(&kernel)
}

/// The offset plus (x − centre)ᵀm₀.
fn at_prior_mean(cases: &Cases, prior_mean: &Vector, centre: &Vector) -> Result<Vec<f64>> {
    let mut offset = vec![0.0; cases.data.x.rows()];
    let parameters = prior_mean.clone().insert_row(0, -centre.dot(prior_mean));
    Draws::new(parameters.as_slice(), parameters.len())?.predict(cases.data.x, &mut offset)?;
    cases.offset.iter().for_each(|given| kernels::add_scaled(&mut offset, 1.0, &given.to_vec()));
    Ok(offset)
}

/// The mean that the curvatures weight, about which the intercept is independent of the slopes,
/// and the covariance there.
fn covariance(
    x: &Table,
    model: &Model,
    curvatures: &[f64],
    deviations: Vector,
) -> Result<(Vector, Covariance)> {
    let (total, intercept) = (curvatures.iter().sum::<f64>(), model.reading.intercept);
    let mut pivot = Vector::zeros(x.columns());
    for (row, curvature) in curvatures.iter().enumerate().filter(|_| intercept) {
        x.each_entry(row, |column, value| pivot[column] += curvature / total * value);
    }
    let rows = DualRows::new(x, curvatures, pivot.as_slice(), deviations.as_slice())?;
    let lower = linalg::cholesky(rows.kernel()? + Matrix::identity(x.rows(), x.rows()))?
        .ok_or_else(Error::overflow)?;
    let explained = Explained::InverseOf { lower };
    let covariance =
        DualCovariance::new(intercept.then(|| total.recip()), deviations, rows, explained);
    Ok((pivot, Covariance::Dual(Box::new(covariance))))
}
