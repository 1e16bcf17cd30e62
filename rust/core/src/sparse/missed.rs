//! The variance τ²·u(x)ᵖ of the signal that radial kernels miss where the training rows are scarce.
//!
//! Every kept kernel fades there, and the posterior's variance with it. So the signal is also taken
//! for a Gaussian process with the same kernel, whose variance τ² is the mean square of the fit
//! about its intercept, and u(x) is the share of that variance which the rows leave. It comes from a
//! few anchors among the rows, with the rest of each row's signal counted as its noise (FITC):
//!
//! u(x) = 1 − vᵀ(I − B⁻¹)v,  v = L⁻¹k(anchors, x),  B = I + Σ vᵢvᵢᵀ/(rᵢ + σ²/(τ²wᵢ)).
//!
//! Few anchors, or a signal smoother than the process, overstate u among the rows, where the fit can
//! miss no more than the noise. So p ≥ 1 is the least power that holds nine rows in ten, each left
//! out in turn, to σ².

use super::kernel::{Formula, Kernel, Prepared};
use super::likelihood::add_combination;
use super::pivots::{LEAST_REMAINDER, Pivots};
use super::solution::SparsePosterior;
use crate::data::{Dataset, Spread, Table};
use crate::kernels::{dispatch, map_pairs};
use crate::linalg::{self, transposed};
use crate::linear::merged_weights;
use crate::posterior::{Covariance, Gaussian};
use crate::{Matrix, Result, Vector};

/// How many more anchors than relevance vectors there may be.
const SPARE_ANCHORS: usize = 32;
/// The share of the rows that are held to the noise.
const TYPICAL: f64 = 0.9;
/// If typical rows have a higher u, no power tells them from far ones, and τ² is lowered instead.
const HIGHEST_SHARE: f64 = 0.9;

pub struct Missed {
    pub anchors: Vec<usize>,
    /// Weights for the anchors' kernels, whose sum has the variance 1 − u(x).
    pub explained: Gaussian,
    pub fading: Fading,
}

#[derive(Clone, Copy)]
pub struct Fading {
    /// τ²
    pub size: f64,
    pub power: f64,
}

impl Fading {
    /// Adds τ²·uᵖ to each variance, given each 1 − u.
    pub(super) fn add(self, variances: &mut [f64], explained: &[f64]) {
        dispatch!(|simd| map_pairs(
            simd,
            variances,
            explained,
            #[inline(always)]
            |variance, explained| {
                let share = (explained.constant(1.0) - explained).max(explained.constant(1e-300));
                variance + (share.ln() * self.power).exp() * self.size
            }
        ))
    }

    /// Writes τ²·uᵖ for rows whose kernel values against the anchors are given.
    pub fn variances(self, explained: &Gaussian, values: &Table, out: &mut [f64]) -> Result<()> {
        explained.predict_with_variance(values, [out, &mut []], |_, out, explained| {
            out.fill(0.0);
            self.add(out, explained);
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Noise {
    pub variance: f64,
    /// A bound on the part of τ² that is the fit's variance about its own mean.
    pub widest_signal: f64,
}

impl Missed {
    /// `columns` describes the kernel matrix, with zeros for a row that is repeated or not counted.
    pub(super) fn find(
        kernel: Option<&Kernel>,
        data: &Dataset,
        columns: &[Spread],
        fit: &SparsePosterior,
        noise: Noise,
    ) -> Result<Option<Self>> {
        let is_fading = |kernel: &&Kernel| matches!(kernel.formula, Formula::Radial);
        let Some(kernel) = kernel.filter(is_fading).filter(|_| !fit.kept.is_empty()) else {
            return Ok(None);
        };
        let (kernel, weights) = (Prepared::new(kernel, data.x)?, merged_weights(data));
        let size = signal_size(&kernel.against(data.x, &fit.kept)?, fit, &weights, noise);
        let ratio = size / noise.variance;
        let precisions = weights.map(|weight| (weight * ratio).min(0.1 / LEAST_REMAINDER));
        // Anchors go first where the rows are dense, and stop at what all the rows could not resolve.
        let density = Vec::from_iter(columns.iter().map(|column| column.mean));
        let tolerance = precisions.sum().recip().clamp(LEAST_REMAINDER, 1e-3);
        let most = fit.kept.len() + SPARE_ANCHORS;
        let pivots = Pivots::new(&kernel, data.x, &density, tolerance, most)?;
        let (root, mut shares) = condition(&pivots, &precisions)?;
        if shares.is_empty() {
            return Ok(None);
        }
        let place = (TYPICAL * (shares.len() - 1) as f64).round() as usize;
        let typical = *shares.select_nth_unstable_by(place, f64::total_cmp).1;
        let power = (-ratio.ln() / typical.min(HIGHEST_SHARE).ln()).max(1.0);
        let zeros = Vector::zeros(pivots.rows.len());
        Ok(Some(Self {
            explained: Gaussian::new(zeros.clone(), zeros, Covariance::Root { root }),
            anchors: pivots.rows,
            fading: Fading { size: size.min(noise.variance / typical.powf(power)), power },
        }))
    }
}

/// τ², from the kept kernels' values.
fn signal_size(values: &Matrix, fit: &SparsePosterior, weights: &Vector, noise: Noise) -> f64 {
    let (all, mut signal) = (fit.coefficients.mean(), Vector::zeros(values.nrows()));
    let slopes = all.rows(all.len() - values.ncols(), values.ncols()).into_owned();
    add_combination(signal.as_mut_slice(), 1.0, values, &slopes);
    let shares = weights / weights.sum();
    let mean = signal.dot(&shares);
    mean * mean + signal.map(|value| (value - mean).powi(2)).dot(&shares).min(noise.widest_signal)
}

/// Upper-triangular R with u(x) = 1 − ‖Rᵀk(anchors, x)‖², and u at each row that counts, given the
/// other rows. `precisions` are τ²w/σ².
fn condition(pivots: &Pivots, precisions: &Vector) -> Result<(Matrix, Vec<f64>)> {
    let Pivots { rows, factor, remainders } = pivots;
    let reduced = precisions.map_with_location(|row, _, own| own / (1.0 + own * remainders[row]));
    let (mut weighted, identity) = (factor.clone(), Matrix::identity(rows.len(), rows.len()));
    linalg::scale_rows(&mut weighted, reduced.map(f64::sqrt).as_slice());
    let precision = linalg::gram(transposed(&weighted))? + &identity;
    let inverse = linalg::invert_lower(&linalg::cholesky_of_semidefinite(&precision)?)?;
    let variances = linalg::row_squares(&linalg::product(factor, transposed(&inverse))?);
    let left_out = |row: usize| {
        let rest = (1.0 - variances[row] * reduced[row]).max(f64::EPSILON);
        (remainders[row] + variances[row] / rest).clamp(f64::EPSILON, 1.0)
    };
    let shares = (0..reduced.len()).filter(|&row| reduced[row] > 0.0).map(left_out).collect();
    // I − B⁻¹ is a difference of numbers near 1, so it is raised by more than their rounding.
    let explained = identity * (1.0 + 1e-12) - linalg::gram(transposed(&inverse))?;
    let whitening = linalg::invert_lower(&factor.select_rows(rows).lower_triangle())?;
    let root = linalg::product(transposed(&whitening), &linalg::upper_root(explained)?)?;
    Ok((root, shares))
}
