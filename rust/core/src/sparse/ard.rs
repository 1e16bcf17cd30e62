//! Automatic relevance determination: y ~ N(Xβ, 1/γ) and βⱼ ~ N(0, 1/αⱼ), with α and γ at a maximum
//! of the evidence. The columns searched are those of the summary's factor, so n costs nothing.

use super::dictionary::Dictionary;
use super::least_squares::LeastSquares;
use super::likelihood::Kept;
use super::sequential::{Noise, Search, Stopping};
use super::solution::{Layout, SparsePosterior, Units};
use super::toll::Toll;
use crate::data::{DualRows, Spread};
use crate::linear::{Description, KeptRows, Primal, Store, Summary};
use crate::prior::Hyperprior;
use crate::{Matrix, Result, Vector, linalg};

/// The share of its precision that a column takes from the prior, at the start of a backward search.
const WEAKEST_PRIOR: f64 = 1e-11;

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
    /// What least squares on all the columns leaves of y's sum of squares, if that is known.
    pub residual: Option<f64>,
}

impl Ard {
    pub fn fit(&self, summary: &Summary) -> Result<SparsePosterior> {
        summary.ensure_some_rows()?;
        let (summary, data) = summary.weighed(self.intercept, self.noise_hyperprior.rate == 0.0)?;
        let layout = Layout::AllColumns;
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
        let varying = Vec::from_iter((0..squares.len()).filter(|&column| squares[column] > 0.0));
        let offered = varying.len();
        let standardised = |Hyperprior { shape, rate }| Hyperprior {
            shape,
            rate: rate / units.target_scale / units.target_scale,
        };
        let search = Search {
            shape: (problem.targets.len(), squares.len()),
            rank: problem.rank,
            noise: Some(Noise { observations, hyperprior: standardised(self.noise_hyperprior) }),
            hyperprior: standardised(self.prior_hyperprior),
            held_precision: 1.0,
            // With rows to spare, least squares tells more cheaply whether signal has been missed.
            escapes: problem.residual.is_none() || 3.0 * varying.len() as f64 > observations,
            toll: match (self.least_gain, layout) {
                (Some(gain), _) => Toll::Flat(gain),
                (None, Layout::AllColumns) => Toll::for_shape(varying.len(), observations),
                (None, Layout::KeptColumns) => Toll::Rising { observations },
            },
            least_ratio: 0.0,
            preferred_least_ratio: 0.0,
            // One observation is left for the noise.
            most_kept: (observations - 1.0 + 1e-9).max(1.0) as usize,
            stopping: self.stopping,
        };
        let floor = (data.least_residual() / units.target_scale.powi(2), observations);
        let targets = problem.targets * data.target.multiplier(data.intercept);
        let mut likelihood = LeastSquares::new(problem.dictionary, squares, targets, floor);
        let mut best = search.run(&mut likelihood)?;
        // Columns that matter only in their difference, as a start and an end do, look useless alone.
        let full = problem.residual.map(|residual| residual / units.target_scale.powi(2));
        if varying.len() < search.most_kept
            && full.is_some_and(|full| {
                misses_signal(best.expansion.squares, full, problem.rank, observations)
            })
        {
            let all =
                Kept { ratios: vec![WEAKEST_PRIOR * data.weight; varying.len()], columns: varying };
            best = search.run_backwards(&mut likelihood, all, best)?;
        }
        let mut fit = units.restore(best, layout)?;
        let noise = fit.noise_precision.recip();
        fit.allow_for_selection(offered, data.weight / noise, noise);
        Ok(fit)
    }
}

/// Whether all the columns explain more than chance would, by three standard deviations of F.
fn misses_signal(squares: f64, full: f64, rank: usize, observations: f64) -> bool {
    let (rank, spare) = (rank as f64, observations - rank as f64);
    let by_chance = rank + 3.0 * (2.0 * rank * observations / spare).sqrt();
    squares - full > by_chance * (full / spare).max(1e-20)
}

fn multipliers(data: &Description) -> Vec<f64> {
    data.columns.iter().map(|column| column.multiplier(data.intercept)).collect()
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
    Ok(Problem { dictionary, targets, rank, residual: Some(primal.residual()) })
}

fn of_rows(kept: &KeptRows, data: &Description) -> Result<Problem<DualRows>> {
    let (x, centres) = (kept.x.table()?, centres(&data.columns, data.intercept));
    let dictionary = DualRows::new(&x, &kept.weights, centres.as_slice(), &multipliers(data))?;
    let centre = data.target.mean * f64::from(data.intercept);
    let targets =
        Vector::from_fn(x.rows(), |row, _| (kept.y[row] - centre) * kept.weights[row].sqrt());
    Ok(Problem {
        dictionary,
        targets,
        rank: x.rows() - usize::from(data.intercept),
        residual: None,
    })
}
