//! Whitened coordinates a, with θ = centre + U·a, and their re-estimation from draws.

use crate::kernels::{self, Panel, Upcoming};
use crate::{Matrix, Result, Vector, linalg};

pub struct Frame {
    pub centre: Vector,
    root: Matrix,
    inverse: Matrix,
    /// U and Uᵀ, laid out for the kernels.
    panels: [Panel; 2],
}

impl Frame {
    pub fn new(centre: Vector, root: Matrix, inverse: Matrix) -> Self {
        let panels = [Panel::from_matrix(&root), Panel::from_matrix(&root.transpose())];
        Self { centre, root, inverse, panels }
    }

    /// The frame of N(centre, (L Lᵀ)⁻¹).
    pub fn from_precision(centre: Vector, lower: &Matrix) -> Result<Self> {
        Ok(Self::new(centre, linalg::inverse_root(lower)?, lower.transpose()))
    }

    pub fn standard(dimension: usize) -> Self {
        let identity = Matrix::identity(dimension, dimension);
        Self::new(Vector::zeros(dimension), identity.clone(), identity)
    }

    /// `out = U·vectors`
    pub fn stretch(&self, vectors: &[f64], out: &mut [f64], scratch: &mut Panel) {
        multiply(&self.panels[0], vectors, out, scratch);
    }

    /// `out = centre + U·whitened`
    pub fn place(&self, whitened: &[f64], out: &mut [f64], scratch: &mut Panel) {
        self.stretch(whitened, out, scratch);
        for point in out.chunks_exact_mut(self.centre.len()) {
            point
                .iter_mut()
                .zip(self.centre.as_slice())
                .for_each(|(value, centre)| *value += centre);
        }
    }

    /// `out = Uᵀ·gradients`, which are the gradients in whitened coordinates.
    pub fn pull_back(&self, gradients: &[f64], out: &mut [f64], scratch: &mut Panel) {
        multiply(&self.panels[1], gradients, out, scratch);
    }

    /// The whitened coordinates of points, as columns.
    pub fn whiten(&self, points: &[f64]) -> Result<Matrix> {
        let dimension = self.centre.len();
        let mut offsets = Matrix::from_column_slice(dimension, points.len() / dimension, points);
        offsets.column_iter_mut().for_each(|mut offset| offset -= &self.centre);
        linalg::product(&self.inverse, &offsets)
    }

    /// A frame closer to the whitened draws, and the Kullback–Leibler size of the change.
    ///
    /// Means, log variances and correlations each move only as far as the two halves of the draws
    /// agree on them, so a frame that was already good is not spoiled by noise.
    pub fn refitted(&self, whitened: &Matrix) -> Result<Option<(Self, f64)>> {
        let half = whitened.ncols() / 2;
        let [one, other] =
            [0, half].map(|first| Moments::of(whitened.columns(first, half).into_owned()));
        let (one, other) = (one?, other?);
        let mean = agreed(&one.mean, &other.mean);
        let log_deviations = agreed(&one.log_deviations, &other.log_deviations);
        // Draws that span too few directions would otherwise give a singular frame.
        let mut correlation =
            agreed(&one.correlation, &other.correlation) * (1.0 - 1.0 / half as f64);
        correlation.fill_diagonal(1.0);
        let Some(mut lower) = linalg::cholesky(correlation)? else { return Ok(None) };
        linalg::scale_rows(&mut lower, log_deviations.map(f64::exp).as_slice());
        let spread =
            lower.norm_squared() - linalg::log_determinant(lower.diagonal().iter().copied());
        let change = 0.5 * (mean.norm_squared() + spread - lower.nrows() as f64);
        if !change.is_finite() {
            return Ok(None);
        }
        let centre = &self.centre + &self.root * mean.column(0);
        let inverse = linalg::product(&linalg::invert_lower(&lower)?, &self.inverse)?;
        Ok(Some((Self::new(centre, linalg::product(&self.root, &lower)?, inverse), change)))
    }
}

fn multiply(matrix: &Panel, vectors: &[f64], out: &mut [f64], scratch: &mut Panel) {
    kernels::combine(matrix, vectors, scratch, &Upcoming::default());
    for (index, out) in out.chunks_exact_mut(matrix.rows()).enumerate() {
        out.copy_from_slice(scratch.values(index));
    }
}

/// Departures from N(0, I): all zero for draws that already fit the frame.
struct Moments {
    mean: Matrix,
    log_deviations: Matrix,
    correlation: Matrix,
}

impl Moments {
    fn of(mut draws: Matrix) -> Result<Self> {
        let (mean, count) = (draws.column_mean(), draws.ncols() as f64);
        draws.column_iter_mut().for_each(|mut draw| draw -= &mean);
        let lengths = linalg::row_squares(&draws).map(f64::sqrt);
        linalg::scale_rows(&mut draws, lengths.map(f64::recip).as_slice());
        let mut correlation = linalg::gram(&draws)?;
        correlation.fill_diagonal(0.0);
        let as_matrix =
            |vector: Vector| Matrix::from_column_slice(vector.len(), 1, vector.as_slice());
        let log_deviations = as_matrix(lengths.map(|length| (length / count.sqrt()).ln()));
        Ok(Self { mean: as_matrix(mean), log_deviations, correlation })
    }
}

/// The mean of two independent estimates, shrunk by the share of it that is signal.
fn agreed(one: &Matrix, other: &Matrix) -> Matrix {
    let mean = (one + other) / 2.0;
    let share = one.dot(other) / mean.norm_squared();
    if share > 0.0 { mean * share } else { Matrix::zeros(one.nrows(), one.ncols()) }
}
