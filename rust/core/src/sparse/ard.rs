//! Automatic relevance determination: y ~ N(Xβ, 1/γ) and βⱼ ~ N(0, 1/αⱼ), with α and γ at a maximum
//! of the evidence. The columns searched are those of the summary's factor, so n costs nothing.

use super::dictionary::Dictionary;
use super::least_squares::LeastSquares;
use super::sequential::{Noise, Search, Stopping};
use super::solution::{Layout, SparsePosterior, Units};
use crate::data::{DualRows, Spread};
use crate::linear::{Description, Hyperprior, KeptRows, Primal, Store, Summary};
use crate::{Matrix, Result, Vector, linalg};

/// With no more columns than this for each row, plain evidence maximisation is well calibrated.
const FEW_COLUMNS: f64 = 0.1;

pub struct Ard {
    pub intercept: bool,
    /// `None` chooses it from the shape of the data.
    pub least_gain: Option<f64>,
    /// On the precision of each standardised column's coefficient.
    pub prior_hyperprior: Hyperprior,
    pub noise_hyperprior: Hyperprior,
    pub stopping: Stopping,
}

/// Standardised columns, and y about its centre, with the rows weighted.
pub(super) struct Problem<D> {
    pub dictionary: D,
    pub targets: Vector,
    /// A bound on the number of independent columns.
    pub rank: usize,
}

impl Ard {
    pub fn fit(&self, summary: &Summary) -> Result<SparsePosterior> {
        summary.ensure_some_rows()?;
        let (data, layout) = (summary.describe(self.intercept)?, Layout::AllColumns);
        match &summary.store {
            Store::Rows(kept) => self.solve(of_rows(kept, &data)?, &data, layout),
            Store::Factor(factor) => {
                self.solve(of_factor(Primal::new(factor, self.intercept), &data)?, &data, layout)
            }
        }
    }

    pub(super) fn solve(
        &self,
        problem: Problem<impl Dictionary>,
        data: &Description,
        layout: Layout,
    ) -> Result<SparsePosterior> {
        data.ensure_noise_is_learnable("use BayesianRidge with both precisions given")?;
        let (units, observations) = (units_of(data), data.observations());
        let squares: Vec<_> =
            multipliers(data).iter().map(|&each| f64::from(each > 0.0) * data.weight).collect();
        let varying = squares.iter().filter(|&&square| square > 0.0).count();
        let standardised = |Hyperprior { shape, rate }| Hyperprior {
            shape,
            rate: rate / units.target_scale / units.target_scale,
        };
        let search = Search {
            shape: (problem.targets.len(), squares.len()),
            noise: Some(Noise { observations, hyperprior: standardised(self.noise_hyperprior) }),
            hyperprior: standardised(self.prior_hyperprior),
            least_gain: self.least_gain.unwrap_or_else(|| automatic_gain(varying, observations)),
            // One observation is left for the noise.
            most_kept: (observations - 1.0 + 1e-9).max(1.0) as usize,
            stopping: self.stopping,
        };
        let floor = (data.least_residual() / units.target_scale.powi(2), observations);
        let targets = problem.targets * multiplier(&data.target, data.intercept);
        let mut likelihood = LeastSquares::new(problem.dictionary, squares, targets, floor);
        units.restore(search.run(&mut likelihood, problem.rank)?, layout)
    }
}

/// Zero for tall data, rising to log d, about the most that one of d useless columns gains.
fn automatic_gain(columns: usize, observations: f64) -> f64 {
    let crowding = (columns as f64 / observations - FEW_COLUMNS) / (1.0 - FEW_COLUMNS);
    crowding.clamp(0.0, 1.0) * (columns.max(1) as f64).ln()
}

/// What standardises a column; zero for one that has nothing to say.
pub(super) fn multiplier(column: &Spread, intercept: bool) -> f64 {
    let silent = if intercept { column.is_constant() } else { column.root_mean_square() == 0.0 };
    if silent { 0.0 } else { column.scale(intercept).recip() }
}

fn multipliers(data: &Description) -> Vec<f64> {
    data.columns.iter().map(|column| multiplier(column, data.intercept)).collect()
}

pub(super) fn centres(columns: &[Spread], intercept: bool) -> Vector {
    columns.iter().map(|column| column.mean * f64::from(intercept)).collect::<Vec<_>>().into()
}

fn units_of(data: &Description) -> Units {
    let target_scale = data.target.scale(data.intercept);
    Units {
        centres: centres(&data.columns, data.intercept),
        scales: data.scales(),
        target_scale,
        intercept: data.intercept.then_some((data.target.mean, data.weight)),
        evidence_constant: data.evidence_constant() - data.observations() * target_scale.ln(),
    }
}

fn of_factor(mut primal: Primal, data: &Description) -> Result<Problem<Matrix>> {
    let columns = primal.columns();
    let rank = columns - primal.remove_dependence(data)?.len();
    let targets = primal.lower.row(columns).transpose();
    let mut dictionary = primal.lower.transpose().remove_column(columns);
    linalg::scale_columns(&mut dictionary, &multipliers(data));
    Ok(Problem { dictionary, targets, rank })
}

fn of_rows(kept: &KeptRows, data: &Description) -> Result<Problem<DualRows>> {
    let (x, centres) = (kept.x.table()?, centres(&data.columns, data.intercept));
    let dictionary = DualRows::new(&x, &kept.weights, centres.as_slice(), &multipliers(data))?;
    let centre = data.target.mean * f64::from(data.intercept);
    let targets =
        Vector::from_fn(x.rows(), |row, _| (kept.y[row] - centre) * kept.weights[row].sqrt());
    Ok(Problem { dictionary, targets, rank: x.rows() - usize::from(data.intercept) })
}
