//! The factor L of the cross-products of [1, X − origin, y − origin].
//!
//! Its first column holds √n and the means, and the rest is the factor of the centred data. A new
//! row is a rank-one update, a merge absorbs the other factor's columns, and a Gaussian prior is a
//! few more rows that have 0 in place of the 1.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Design, Spread, factorise};
use crate::stored::Shaped;
use crate::{Matrix, Result, Vector, ensure_room, kernels, linalg};

#[derive(Clone, Serialize, Deserialize)]
pub struct Factor {
    /// The means of X and y, to rounding; the first column of `lower` holds what is left of them.
    #[serde(with = "crate::stored")]
    origin: Vector,
    #[serde(with = "crate::stored")]
    lower: Matrix,
}

impl Factor {
    pub fn empty(columns: usize) -> Result<Self> {
        ensure_room(6.0 * (columns as f64).powi(2), || format!("a fit of {columns} columns"))?;
        Ok(Self {
            origin: Vector::zeros(columns + 1),
            lower: linalg::zeros(columns + 2, columns + 2),
        })
    }

    pub fn from_data(data: &Dataset) -> Result<Self> {
        if data.x.rows() <= data.x.columns() + 2 {
            data.ensure_usable()?;
            let mut factor = Self::empty(data.x.columns())?;
            for first in (0..data.x.rows()).step_by(64) {
                factor.push(data, first..data.x.rows().min(first + 64));
                crate::parallel::check_interrupt()?;
            }
            return Ok(factor);
        }
        let design = Design::centred(data.x, Some(data.y), &data.weights);
        let usable = design.origin.iter().all(|&value| crate::data::is_usable(value));
        let lower = factorise(&design, &data.weights)?.filter(|_| usable);
        let lower = lower.ok_or_else(|| data.explain_non_finite())?;
        Ok(Self::about(design.origin, lower))
    }

    /// From the factor of the rows as read about any origin.
    pub fn about(origin: Vec<f64>, lower: Matrix) -> Self {
        let mut factor = Self { origin: origin.into(), lower };
        factor.recentre();
        factor
    }

    /// Adds rows by rank-one updates, O(d²) each. Their values must have been checked.
    pub fn push(&mut self, data: &Dataset, rows: std::ops::Range<usize>) {
        let size = self.lower.nrows();
        let (mut vectors, mut empty) = (vec![0.0; size * rows.len()], self.is_empty());
        for (row, vector) in rows.zip(vectors.chunks_exact_mut(size)) {
            let root_weight = data.weights.get(row).sqrt();
            data.x.read_row(row, &mut vector[1..]);
            (vector[0], vector[size - 1]) = (root_weight, data.y.get(row));
            if empty && root_weight > 0.0 {
                self.origin.copy_from_slice(&vector[1..]);
                empty = false;
            }
            for (value, origin) in vector[1..].iter_mut().zip(self.origin.as_slice()) {
                *value = (*value - origin) * root_weight;
            }
        }
        kernels::absorb(self.lower.as_mut_slice(), &mut vectors, size);
        self.recentre();
    }

    /// The factor of both sets of rows.
    pub fn merged(mut self, other: &Self) -> Result<Self> {
        if other.is_empty() {
            return Ok(self);
        }
        if self.is_empty() {
            return Ok(other.clone());
        }
        let mut other = other.clone();
        other.move_origin(self.origin.as_slice());
        linalg::absorb_columns(&mut self.lower, other.lower.as_mut_slice())?;
        self.recentre();
        Ok(self)
    }

    /// The factor whose column j of X is column `sources[j]` of this one, or zero for `None`.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        let mut factor = Self::empty(sources.len())?;
        let mut rows = linalg::zeros(sources.len() + 2, self.lower.ncols());
        rows.set_row(0, &self.lower.row(0));
        for (column, source) in sources.iter().chain(&[Some(self.origin.len() - 1)]).enumerate() {
            if let Some(source) = *source {
                factor.origin[column] = self.origin[source];
                rows.set_row(column + 1, &self.lower.row(source + 1));
            }
        }
        linalg::absorb_columns(&mut factor.lower, rows.as_mut_slice())?;
        Ok(factor)
    }

    /// Multiplies the weight of every row so far.
    pub fn scale_weights(&mut self, multiplier: f64) {
        // Flushing what has all but faded keeps subnormal numbers out of the updates.
        let root = multiplier.sqrt();
        self.lower.apply(|x| *x = if (*x * root).abs() < 1e-290 { 0.0 } else { *x * root });
    }

    /// With rows of [X y] that are not observations, given as columns below a row of zeros.
    pub fn with_pseudo_rows(&self, mut rows: Matrix) -> Result<Self> {
        let lower = linalg::with_columns(Cow::Borrowed(&self.lower), rows.as_mut_slice())?;
        Ok(Self { origin: self.origin.clone(), lower })
    }

    /// The means and standard deviations of the columns of X, then of y.
    pub fn spreads(&self) -> Vec<Spread> {
        let root_weight = if self.is_empty() { 1.0 } else { self.lower[(0, 0)] };
        let squares = linalg::row_squares(&self.lower);
        let spread =
            |(&mean, square): (&f64, &f64)| Spread { mean, deviation: square.sqrt() / root_weight };
        self.origin.iter().zip(&squares.as_slice()[1..]).map(spread).collect()
    }

    /// The point that [X y] is measured from, and its factor about that point: the means beside an
    /// intercept, and otherwise zero.
    pub fn about_centre(&self, intercept: bool) -> (Vector, Matrix) {
        let size = self.origin.len();
        let mut lower = linalg::block(&self.lower, 1..size + 1);
        if intercept {
            return (self.origin.clone(), lower);
        }
        let mut means = &self.origin * self.lower[(0, 0)] + self.lower.view((1, 0), (size, 1));
        kernels::absorb(lower.as_mut_slice(), means.as_mut_slice(), size);
        (Vector::zeros(size), lower)
    }

    fn is_empty(&self) -> bool {
        self.lower[(0, 0)] == 0.0
    }

    fn recentre(&mut self) {
        if self.is_empty() {
            return;
        }
        let (root_weight, sums) = self.lower.as_mut_slice().split_at_mut(1);
        let (root_weight, inverse) = (root_weight[0], root_weight[0].recip());
        for (origin, sum) in self.origin.as_mut_slice().iter_mut().zip(sums) {
            let mean = *origin + *sum * inverse;
            *sum -= (mean - *origin) * root_weight;
            *origin = mean;
        }
    }

    fn move_origin(&mut self, origin: &[f64]) {
        for (index, &new) in origin.iter().enumerate() {
            self.lower[(index + 1, 0)] += (self.origin[index] - new) * self.lower[(0, 0)];
            self.origin[index] = new;
        }
    }
}

impl Shaped for Factor {
    fn has_columns(&self, columns: usize) -> bool {
        self.origin.len() == columns + 1 && self.lower.shape() == (columns + 2, columns + 2)
    }
}
