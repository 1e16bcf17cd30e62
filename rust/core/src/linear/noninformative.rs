//! The automatic prior of the normal-gamma model.
//!
//! It is flat wherever the data speak, which gives least-squares t inference, and
//! N(m₀, (2.5·sd y)²) on standardised columns along the directions that they leave open. With no
//! residual degree of freedom it is Λ₀ = λI on standardised columns, with λ integrated out. For
//! r = √(d/λ), the ratio of the signal's standard deviation to the noise's, 1/√(1 + r²/c) is uniform.
//! On square data c = 1, and that is the noise's share of the sd of y. The wider the data, the less
//! they say of r, and too small an r is what makes intervals miss; so c = d/n, up to 4.

use super::Description;
use super::LinearPosterior;
use super::dual::Dual;
use super::normal_gamma::{Noise, NormalGamma};
use super::primal::Primal;
use super::spectrum::Spectrum;
use super::summary::{Store, Summary};
use crate::linalg::{self, Dependence, transposed};
use crate::posterior::{Covariance, Gaussian};
use crate::special::log_sum_exp;
use crate::{Matrix, Result, Vector};

const WEAK_DEVIATION: f64 = 2.5;
/// Signal-to-noise ratios from 1/1000 to 1000, evenly spaced in their logarithm.
const GRID_POINTS: usize = 57;
const GRID_END: f64 = 3.0 * std::f64::consts::LN_10;
const MOST_LEAN: f64 = 4.0;

pub fn posterior(
    model: &NormalGamma,
    summary: &Summary,
    data: &Description,
) -> Result<LinearPosterior> {
    let spares_a_row = |rank: usize| data.observations() - rank as f64 >= 1.0 - 1e-9;
    let deviations = || data.scales().map(f64::recip);
    let dual = match &summary.store {
        Store::Rows(kept) => Dual::from_rows(kept, &model.prior_mean, deviations(), data)?,
        Store::Factor(factor) => {
            let mut primal = Primal::new(factor, data.intercept);
            let open = primal.remove_dependence(data)?;
            if spares_a_row(summary.columns - open.len()) {
                return least_squares(model, primal, &open, data);
            }
            Dual::from_primal(primal, &model.prior_mean, deviations())?
        }
    };
    let (spectrum, basis) = dual.spectrum_and_basis(data)?;
    match spares_a_row(spectrum.eigenvalues.len()) {
        true => wide_least_squares(model, dual, (&spectrum, basis), data),
        false => mixture(model, dual, (&spectrum, basis), data),
    }
}

fn weak_deviation(data: &Description) -> f64 {
    WEAK_DEVIATION * data.target.scale(true)
}

fn least_squares(
    model: &NormalGamma,
    primal: Primal,
    open: &[Dependence],
    data: &Description,
) -> Result<LinearPosterior> {
    let rank = primal.columns() - open.len();
    model.ensure_proper(rank, data)?;
    let noise = model.noise(rank, primal.residual(), data);
    let coefficients = match open {
        [] => primal.into_gaussian(noise.scale(), data),
        _ => with_open_directions(primal, open, &model.prior_mean, noise.scale(), data)?,
    };
    Ok(noise.posterior(coefficients, f64::NAN))
}

/// Solves without the dependent columns, then hands the open directions over to the weak prior.
fn with_open_directions(
    mut primal: Primal,
    open: &[Dependence],
    prior_mean: &Vector,
    noise_scale: f64,
    data: &Description,
) -> Result<Gaussian> {
    let (columns, scales) = (primal.columns(), data.scales());
    let mut mean = primal.lower.row(columns).transpose().remove_row(columns);
    for &Dependence { column, .. } in open {
        primal.lower.fill_row(column, 0.0);
        primal.lower[(column, column)] = 1.0;
    }
    let lower = linalg::block(&primal.lower, 0..columns);
    linalg::solve_lower_transposed(&lower, mean.as_mut_slice());
    let mut root = linalg::inverse_root(&lower)? * noise_scale;
    linalg::scale_rows(&mut root, scales.as_slice());

    let basis = orthonormal_rows(open, &scales)?;
    root -= linalg::product(transposed(&basis), &linalg::product(&basis, &root)?)?;
    mean -= basis
        .tr_mul(&(&basis * (&mean - prior_mean).component_mul(&scales)))
        .component_div(&scales);
    for (direction, dependence) in basis.row_iter().zip(open) {
        root.set_column(dependence.column, &(direction.transpose() * weak_deviation(data)));
    }
    linalg::scale_rows(&mut root, scales.map(f64::recip).as_slice());
    if data.intercept {
        mean = mean.insert_row(0, primal.centre[columns]);
        root = root.insert_row(0, 0.0).insert_column(0, 0.0);
        root[(0, 0)] = noise_scale / data.weight.sqrt();
    }
    Ok(Gaussian::new(primal.centre.remove_row(columns), mean, Covariance::Root { root }))
}

/// Orthonormal rows that span the open directions, in standardised coordinates.
fn orthonormal_rows(open: &[Dependence], scales: &Vector) -> Result<Matrix> {
    let mut rows =
        Matrix::from_fn(open.len(), scales.len(), |k, j| open[k].null_vector[j] * scales[j]);
    let mut lower = linalg::zeros(open.len(), open.len());
    linalg::absorb_columns(&mut lower, rows.clone().as_mut_slice())?;
    linalg::solve_lower_each(&lower, rows.as_mut_slice())?;
    Ok(rows)
}

/// Wide data whose rows repeat or are of low rank still have residuals.
fn wide_least_squares(
    model: &NormalGamma,
    dual: Dual,
    (spectrum, basis): (&Spectrum, Matrix),
    data: &Description,
) -> Result<LinearPosterior> {
    model.ensure_proper(spectrum.eigenvalues.len(), data)?;
    let noise = model.noise(spectrum.eigenvalues.len(), spectrum.residual, data);
    let mean = spectrum.components.component_div(&spectrum.eigenvalues.map(f64::sqrt));
    let covariance =
        Matrix::from_diagonal(&spectrum.eigenvalues.map(|value| noise.scale().powi(2) / value));
    let scales = (weak_deviation(data), noise.scale());
    let coefficients =
        dual.gaussian_in_eigenbasis((spectrum, basis), (mean, covariance), scales, data)?;
    Ok(noise.posterior(coefficients, f64::NAN))
}

/// One value of λ, with its posterior probability.
pub(super) struct Component {
    pub strength: f64,
    pub noise: Noise,
    pub probability: f64,
}

/// A Student-t with the mixture's mean. The widest components make a mixture's tails, so one with
/// its covariance would cover too little: each one's scale matrix counts in proportion to its trace.
fn mixture(
    model: &NormalGamma,
    dual: Dual,
    (spectrum, basis): (&Spectrum, Matrix),
    data: &Description,
) -> Result<LinearPosterior> {
    model.ensure_proper(0, data)?;
    let (components, log_evidence) = weigh_strengths(model, spectrum, data);
    let average = |of: &dyn Fn(&Component) -> f64| {
        components.iter().map(|c| c.probability * of(c)).sum::<f64>()
    };
    let (shape, eigenvalues) = (components[0].noise.shape, &spectrum.eigenvalues);
    let variance = |component: &Component| component.noise.scale().powi(2);

    let mut means = Matrix::from_fn(eigenvalues.len(), GRID_POINTS, |i, k| {
        spectrum.components[i] * eigenvalues[i].sqrt() / (eigenvalues[i] + components[k].strength)
    });
    let mean = &means * Vector::from_fn(GRID_POINTS, |k, _| components[k].probability);
    for (mut column, component) in means.column_iter_mut().zip(&components) {
        column -= &mean;
        column *= component.probability.sqrt();
    }
    let noise = Noise { shape, rate: shape * average(&variance) };
    let open = data.varying().max(1).saturating_sub(eigenvalues.len()) as f64;
    let traces = Vector::from_fn(GRID_POINTS, |k, _| {
        let Component { strength, noise: own, probability } = components[k];
        let reached = eigenvalues.iter().map(|value| (value + strength).recip());
        probability * (own.rate / noise.rate) * (reached.sum::<f64>() + open / strength)
    });
    let shares = &traces / traces.sum();
    let along = |value: f64| {
        let each = components.iter().zip(&shares);
        each.map(|(c, share)| share * variance(c) / (value + c.strength)).sum::<f64>()
    };
    let covariance = linalg::gram(&means)? + Matrix::from_diagonal(&eigenvalues.map(along));
    let scales = (along(0.0).sqrt(), noise.scale());
    let coefficients =
        dual.gaussian_in_eigenbasis((spectrum, basis), (mean, covariance), scales, data)?;

    // The noise is less certain than at any one λ: match the mean and variance of σ² as well.
    let mut posterior = noise.posterior(coefficients, log_evidence);
    if shape > 2.0 {
        let spread = average(&|c| (c.noise.rate / noise.rate).powi(2));
        let matched = 2.0 + (spread * (shape - 1.0) / (shape - 2.0) - 1.0).recip();
        posterior.noise_gamma = Some((matched, noise.rate * (matched - 1.0) / (shape - 1.0)));
    }
    Ok(posterior)
}

/// The grid of strengths, and the log evidence of their mixture.
pub(super) fn weigh_strengths(
    model: &NormalGamma,
    spectrum: &Spectrum,
    data: &Description,
) -> (Vec<Component>, f64) {
    let columns = data.varying().max(1) as f64;
    let lean = (columns / data.observations()).clamp(1.0, MOST_LEAN);
    let spacing = 2.0 * GRID_END / (GRID_POINTS - 1) as f64;
    let component = |index: usize| {
        let signal_to_noise = (index as f64 * spacing - GRID_END).exp();
        let strength = columns / signal_to_noise.powi(2);
        let shrunk = spectrum.at(strength);
        let noise = model.noise(0, shrunk.residual + shrunk.penalty, data);
        let odds = signal_to_noise.powi(2) / lean;
        let prior_mass = spacing * odds / (1.0 + odds).powf(1.5);
        (strength, noise, prior_mass.ln() + model.log_evidence(noise, shrunk.log_determinant, data))
    };
    let grid: Vec<_> = (0..GRID_POINTS).map(component).collect();
    let log_evidence = log_sum_exp(grid.iter().map(|point| point.2));
    let normalised = |(strength, noise, log_mass): (f64, Noise, f64)| Component {
        strength,
        noise,
        probability: (log_mass - log_evidence).exp(),
    };
    (grid.into_iter().map(normalised).collect(), log_evidence)
}
