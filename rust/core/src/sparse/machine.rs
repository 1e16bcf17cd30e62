//! Relevance vector machines (Tipping, 2001): η(x) = b + Σ βⱼk(x, xⱼ), with βⱼ ~ N(0, 1/αⱼ). This is
//! automatic relevance determination among the columns of the kernel matrix.

use std::f64::consts::{PI, TAU};

use super::ard::{Ard, Problem, centres};
use super::dictionary::Dictionary;
use super::kernel::{Kernel, ensure_no_overflow, ensure_some_rows};
use super::laplace::Laplace;
use super::missed::{Missed, Noise};
use super::sequential::{Search, Stopping};
use super::solution::{Layout, SparsePosterior, Units};
use super::toll::Toll;
use crate::classify::{self, Cases, Family, Method, PriorChoice, WEAK_DEVIATION};
use crate::data::{Dataset, SMALLEST, Spread, Table, ensure_squarable};
use crate::kernels::{dispatch, dot};
use crate::linear::{Description, distinct_among_repeats, merged_weights};
use crate::prior::{Hyperprior, PrecisionRoot};
use crate::{Matrix, Result, Vector, ensure, ensure_room, linalg, parallel};

/// A label is the sign of the log-odds plus logistic noise, which has this variance.
const LOGISTIC_VARIANCE: f64 = PI * PI / 3.0;

#[derive(Clone, Copy)]
pub struct Machine<'a> {
    /// `None` if X is the kernel matrix itself.
    pub kernel: Option<&'a Kernel>,
    pub intercept: bool,
    /// `None` lets it rise with the number of vectors kept.
    pub least_gain: Option<f64>,
    pub stopping: Stopping,
}

impl Machine<'_> {
    /// Kernels can fit any y, so repeated rows are discounted, lest they prove that there is no noise.
    pub fn regress(&self, data: &Dataset) -> Result<SparsePosterior> {
        let Some(distinct) = distinct_among_repeats(data) else {
            return self.regress_as_given(data);
        };
        let weights = weights_and_targets(data).0 * (distinct as f64 / data.weights.total);
        self.regress_as_given(&Dataset::new(data.x, data.y, Some(weights.as_slice().into()))?)
    }

    fn regress_as_given(&self, data: &Dataset) -> Result<SparsePosterior> {
        let (mut dictionary, columns) = self.standardised_kernel(data)?;
        let (weights, mut targets) = weights_and_targets(data);
        let range = targets.max() - targets.min();
        ensure_squarable(range == 0.0 || range > SMALLEST, || "y".into())?;
        let target =
            centre(targets.as_mut_slice(), weights.as_slice(), data.weights.total, self.intercept);
        if data.weights.values.is_some() {
            let roots = weights.map(f64::sqrt);
            linalg::scale_rows(&mut dictionary, roots.as_slice());
            targets.component_mul_assign(&roots);
        }
        let (Self { intercept, least_gain, stopping, .. }, rows) = (*self, data.weights.counted);
        let description =
            Description { intercept, weight: data.weights.total, rows, columns, target };
        let (prior_hyperprior, noise_hyperprior) = Default::default();
        let ard = Ard { intercept, least_gain, prior_hyperprior, noise_hyperprior, stopping };
        let mut fit = ard.solve(
            Problem {
                dictionary,
                targets,
                rank: count_offered(&description.columns),
                residual: None,
            },
            &description,
            Layout::KeptColumns,
        )?;
        let noise = Noise { variance: fit.noise_precision.recip(), widest_signal: f64::INFINITY };
        fit.missed = Missed::find(self.kernel, data, &description.columns, &fit, noise)?;
        Ok(fit)
    }

    /// y is 1 for an event, and otherwise 0.
    pub fn classify(&self, cases: &Cases) -> Result<SparsePosterior> {
        let data = &cases.data;
        let (dictionary, columns) = self.standardised_kernel(data)?;
        let (weights, events) = weights_and_targets(data);
        let has =
            |event| weights.iter().zip(&events).any(|(&weight, &y)| weight > 0.0 && y == event);
        ensure!(has(0.0) && has(1.0), "sample_weight leaves only one class, but two are needed");
        let search = Search {
            shape: dictionary.shape(),
            noise: None,
            escapes: true,
            held_precision: 1.0,
            hyperprior: Hyperprior::default(),
            toll: self
                .least_gain
                .map_or(Toll::Rising { observations: data.weights.total }, Toll::Flat),
            least_ratio: 0.0,
            preferred_least_ratio: WEAK_DEVIATION.powi(-2),
            most_kept: count_offered(&columns),
            rank: count_offered(&columns),
            stopping: self.stopping,
        };
        let signs = events.map(|event| 2.0 * event - 1.0);
        let offsets =
            Vector::from_fn(signs.len(), |row, _| cases.offset.map_or(0.0, |all| all.get(row)));
        let mut likelihood = Laplace::new(dictionary, [signs, weights, offsets], self.intercept)?;
        let maximum = search.run(&mut likelihood)?;

        let scales =
            Vector::from_fn(columns.len(), |index, _| columns[index].scale(self.intercept));
        let (centres, intercept) = (centres(&columns, self.intercept), likelihood.intercept());
        let evidence_constant =
            intercept.map_or(0.0, |(_, precision)| 0.5 * (TAU / precision).ln());
        let units = Units { centres, scales, target_scale: 1.0, intercept, evidence_constant };
        let mut fit = units.restore(maximum, Layout::KeptColumns)?;
        if !fit.kept.is_empty() {
            let mut values = likelihood.dictionary.select(&fit.kept);
            for (mut column, &index) in values.column_iter_mut().zip(&fit.kept) {
                column.apply(|value| *value = *value * units.scales[index] + units.centres[index]);
            }
            self.refit(&mut fit, &values, cases)?;
        }
        fit.allow_for_selection(count_offered(&columns), likelihood.precision(), LOGISTIC_VARIANCE);
        // Near separation the labels put no bound on the log-odds, so the weak prior does.
        let noise = Noise { variance: LOGISTIC_VARIANCE, widest_signal: WEAK_DEVIATION.powi(2) };
        fit.missed = Missed::find(self.kernel, data, &columns, &fit, noise)?;
        Ok(fit)
    }

    /// Logistic regression on the kept columns, at the learned precisions. Near separation Laplace's
    /// Gaussian would blur the probabilities, and this goes on to the variational one.
    fn refit(&self, fit: &mut SparsePosterior, values: &Matrix, cases: &Cases) -> Result<()> {
        let (by_rows, count) = (values.transpose(), values.ncols());
        let x = Table::from_rows(by_rows.as_slice(), count);
        let root = Vector::from_column_slice(&fit.prior_precision).map(f64::sqrt);
        let model = classify::Classifier {
            family: Family::Logit,
            intercept: self.intercept,
            prior_mean: Vector::zeros(count),
            prior: PriorChoice::Given(PrecisionRoot::Diagonal { root }),
            standardize: false,
            method: Method::Auto,
            tolerance: 1e-5,
            most_iterations: 200,
        };
        let found = model
            .approximate(&Cases { data: Dataset { x: &x, ..cases.data }, offset: cases.offset })?;
        (fit.coefficients, fit.variational) = (found.gaussian, found.variational);
        fit.converged &= found.converged;
        Ok(())
    }

    /// The kernel matrix with its columns standardised, and their spreads before that.
    fn standardised_kernel(&self, data: &Dataset) -> Result<(Matrix, Vec<Spread>)> {
        let (mut matrix, (weights, _)) = (self.kernel_matrix(data)?, weights_and_targets(data));
        let (size, weights) = (matrix.nrows(), weights.as_slice());
        // A row of no weight is not there, and a repeat offers no new kernel.
        let offered = Vec::from(merged_weights(data).data);
        let standardise = |(column, &weight): (&mut [f64], &f64)| {
            if weight == 0.0 {
                column.fill(0.0);
            }
            let spread = centre(column, weights, data.weights.total, self.intercept);
            let multiplier = spread.multiplier(self.intercept);
            dispatch!(|_simd| column.iter_mut().for_each(|value| *value *= multiplier));
            spread
        };
        let per_task = (1_usize << 18).div_ceil(size);
        let tasks = matrix.as_mut_slice().chunks_mut(per_task * size).zip(offered.chunks(per_task));
        let spreads = parallel::map(tasks, |(group, offered)| {
            Ok(group.chunks_exact_mut(size).zip(offered).map(standardise).collect::<Vec<_>>())
        })?;
        let spreads = spreads.concat();
        ensure_no_overflow(spreads.iter().all(|spread| spread.deviation.is_finite()))?;
        Ok((matrix, spreads))
    }

    fn kernel_matrix(&self, data: &Dataset) -> Result<Matrix> {
        let (x, size) = (data.x, data.x.rows());
        ensure_some_rows(data)?;
        data.y.ensure_usable("y")?;
        let columns = x.columns();
        ensure!(
            self.kernel.is_some() || columns == size,
            "a precomputed kernel must be square, but X is {size}×{columns}"
        );
        ensure_room((size as f64).powi(2), || format!("the kernel matrix of {size} rows"))?;
        let (mut matrix, all) = (linalg::zeros(size, size), Vec::from_iter(0..size));
        if let Some(kernel) = self.kernel {
            kernel.evaluate(x, x, matrix.as_mut_slice())?;
        } else {
            x.take(&all, &all, matrix.as_mut_slice())?;
        }
        Ok(matrix)
    }
}

/// A kernel that is not offered has been left as zeros.
fn count_offered(columns: &[Spread]) -> usize {
    columns.iter().filter(|column| column.root_mean_square() > 0.0).count().max(1)
}

fn weights_and_targets(data: &Dataset) -> (Vector, Vector) {
    let weights = Vector::from_fn(data.x.rows(), |row, _| data.weights.get(row));
    (weights, Vector::from_fn(data.x.rows(), |row, _| data.y.get(row)))
}

/// The values' spread. Beside an intercept they are left about their mean.
fn centre(values: &mut [f64], weights: &[f64], total: f64, intercept: bool) -> Spread {
    let (mut mean, mut centred) = (0.0, values.to_vec());
    // The second round removes the rounding of the first.
    for _ in 0..2 {
        let shift = dot(&centred, weights) / total;
        dispatch!(|_simd| centred.iter_mut().for_each(|value| *value -= shift));
        mean += shift;
    }
    if intercept {
        values.copy_from_slice(&centred);
    }
    dispatch!(|_simd| centred.iter_mut().for_each(|value| *value *= *value));
    Spread { mean, deviation: (dot(&centred, weights) / total).sqrt() }
}
