//! The cross-products of a working set of columns and y, swept on the kept columns K:
//!
//! ```text
//!       K             others              y
//! K     −Σ                                          Σ = (Φ_KᵀΦ_K + diag(ρ))⁻¹
//! others ΦᵀΦ_K Σ      ΦᵀC⁻¹Φ                        C = I + Φ_K diag(1/ρ) Φ_Kᵀ
//! y     mᵀ            yᵀC⁻¹Φ              yᵀC⁻¹y
//! ```
//!
//! Every column's s and q can be read off, and adding, re-estimating or deleting one is the same
//! rank-one update of the lower triangle.

use super::column::Column;
use super::likelihood::{Expansion, Kept};
use crate::kernels::{dispatch, dot};
use crate::linalg::{self, column_of, transposed};
use crate::{Matrix, Result};

/// No step may raise the condition number of the kept columns' cross-products beyond about this.
const WORST_CONDITION: f64 = 1e12;

pub struct Sweep {
    pub columns: Vec<usize>,
    ratios: Vec<f64>,
    /// Each column's squared length.
    lengths: Vec<f64>,
    lower: Matrix,
}

impl Sweep {
    /// `basis` holds the columns that `candidates` lists, and `overlaps` their products with the kept.
    pub fn new(
        kept: &Kept,
        at: &Expansion,
        candidates: &[usize],
        basis: &Matrix,
        overlaps: &Matrix,
    ) -> Result<Self> {
        let (old, new) = (kept.columns.len(), candidates.len());
        let (last, inverse) = (old + new, linalg::invert_lower(&at.lower)?);
        let whitened = linalg::product(&inverse, transposed(overlaps))?;
        let unexplained = linalg::gram(transposed(basis))? - linalg::gram(transposed(&whitened))?;
        let mut lower = linalg::zeros(last + 1, last + 1);
        lower.view_mut((0, 0), (old, old)).copy_from(&-linalg::gram(transposed(&inverse))?);
        let regressions = linalg::product(transposed(&whitened), &inverse)?;
        lower.view_mut((old, 0), (new, old)).copy_from(&regressions);
        lower.view_mut((old, old), (new, new)).copy_from(&unexplained);
        let scores = (0..new).map(|index| dot(column_of(basis, index), at.residual.as_slice()));
        for (slot, value) in at.mean.iter().copied().chain(scores).chain([at.squares]).enumerate() {
            lower[(last, slot)] = value;
        }
        let each = [&at.basis, basis].map(|part| part.as_slice().chunks_exact(part.nrows()));
        Ok(Self {
            columns: [&kept.columns, candidates].concat(),
            ratios: [kept.ratios.clone(), vec![f64::INFINITY; new]].concat(),
            lengths: each.into_iter().flatten().map(|column| dot(column, column)).collect(),
            lower,
        })
    }

    pub fn kept(&self) -> Kept {
        let all = self.columns.iter().copied().zip(self.ratios.iter().copied());
        let (columns, ratios) = all.filter(|(_, ratio)| ratio.is_finite()).unzip();
        Kept { columns, ratios }
    }

    /// yᵀC⁻¹y
    pub fn squares(&self) -> f64 {
        self.lower[(self.columns.len(), self.columns.len())]
    }

    pub fn ratios(&self) -> &[f64] {
        &self.ratios
    }

    pub fn column(&self, slot: usize) -> Column {
        let (diagonal, ratio) = (self.lower[(slot, slot)], self.ratios[slot]);
        let with_target = self.lower[(self.columns.len(), slot)];
        if ratio.is_infinite() {
            return Column { sparsity: diagonal, quality: with_target, ratio };
        }
        let pivot = -diagonal.recip();
        Column { sparsity: pivot - ratio, quality: with_target * pivot, ratio }
    }

    /// Gives a column a new ρ, unless that would leave too few digits.
    pub fn try_set(&mut self, slot: usize, new: f64) -> bool {
        let (Column { sparsity, ratio: old, .. }, size) = (self.column(slot), self.lower.nrows());
        let (before, after) = (sparsity + old, sparsity + new);
        // The column as it would be if it were not in the model.
        let factor = if old.is_finite() { before } else { 1.0 };
        let entry = |other: usize| self.lower[(other.max(slot), other.min(slot))] * factor;
        let mut unswept: Vec<f64> = (0..size).map(entry).collect();
        unswept[slot] = 0.0;
        if new < old && self.inflation(slot, &unswept) > WORST_CONDITION * after {
            return false;
        }
        let change = match old.is_finite() && new.is_finite() {
            true => (old - new) / before / after,
            false => after.recip() - before.recip(),
        };
        subtract_outer(self.lower.as_mut_slice(), change, &unswept);
        let factor = if new.is_finite() { after.recip() } else { 1.0 };
        for (other, value) in unswept.iter().enumerate() {
            self.lower[(other.max(slot), other.min(slot))] = value * factor;
        }
        self.lower[(slot, slot)] = if new.is_finite() { -factor } else { sparsity };
        self.ratios[slot] = new;
        true
    }

    /// The sum of squares that cancels in the column's regression on the kept ones.
    fn inflation(&self, slot: usize, unswept: &[f64]) -> f64 {
        let kept = (0..self.columns.len()).filter(|&other| self.ratios[other].is_finite());
        let terms = kept.map(|other| unswept[other].powi(2) * self.lengths[other]);
        self.lengths[slot] + terms.sum::<f64>()
    }
}

/// Subtracts `factor · vector · vectorᵀ` from the lower triangle.
fn subtract_outer(lower: &mut [f64], factor: f64, vector: &[f64]) {
    dispatch!(|_simd| for (index, column) in lower.chunks_exact_mut(vector.len()).enumerate() {
        let multiple = factor * vector[index];
        for (out, value) in column[index..].iter_mut().zip(&vector[index..]) {
            *out -= multiple * value;
        }
    })
}
