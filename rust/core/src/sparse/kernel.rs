//! Kernels: exp(−w‖x − z‖²), (w·xᵀz + c)ᵖ, tanh(w·xᵀz + c) and xᵀz, for a width parameter w.
//!
//! All come from one matrix product of rows that have been shifted and multiplied by √w, column by
//! column. Sparse rows stay sparse.

use serde::{Deserialize, Serialize};

use super::ard::centres;
use super::width::Width;
use crate::data::{Dataset, Design, DualRows, Table, ensure_counted, summarise_columns};
use crate::kernels::{all_finite, dispatch, dot, map_pairs};
use crate::linalg::{self, column_of};
use crate::stored::Shaped;
use crate::{Matrix, Result, Vector, ensure, parallel};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Formula {
    Linear,
    Polynomial { degree: i32, constant: f64 },
    Radial,
    Sigmoid { constant: f64 },
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub(super) formula: Formula,
    #[serde(with = "crate::stored")]
    pub(super) origin: Vector,
    #[serde(with = "crate::stored")]
    pub(super) multipliers: Vector,
}

impl Kernel {
    pub fn new(formula: Formula, width: Width, data: &Dataset) -> Result<Self> {
        ensure_some_rows(data)?;
        data.ensure_usable()?;
        let summaries = summarise_columns(&Design::centred(data.x, None, &data.weights), data)?;
        let columns: Vec<_> = summaries.iter().map(|column| column.spread).collect();
        let width = if matches!(formula, Formula::Linear) { Width::Given(1.0) } else { width };
        // Distances do not depend on the origin, and lose the fewest digits about the means.
        let centred = matches!((formula, width), (Formula::Radial, _) | (_, Width::Standardised));
        let (origin, multipliers) = (centres(&columns, centred), width.multipliers(&columns, data));
        Ok(Self { formula, origin, multipliers })
    }

    /// Writes k(xᵢ, zⱼ) in column order.
    pub fn evaluate(&self, x: &Table, z: &Table, out: &mut [f64]) -> Result<()> {
        let rows = Prepared::new(self, x)?;
        z.ensure_columns(self.origin.len())?;
        z.ensure_usable()?;
        if out.is_empty() {
            return Ok(());
        }
        // Enough points to be worth a thread, and to pay for reading the rows.
        let worthwhile = ((1 << 15) / x.rows()).max(x.columns().clamp(8, 64));
        let per_task = ((1 << 22) / x.columns().max(x.rows())).clamp(1, worthwhile);
        let fill = |(task, out): (usize, &mut [f64])| {
            let listed = Vec::from_iter((task * per_task..).take(out.len() / x.rows()));
            out.copy_from_slice(rows.against(z, &listed)?.as_slice());
            Ok(())
        };
        parallel::reduce(out.chunks_mut(per_task * x.rows()).enumerate(), fill, drop)
    }

    /// The listed rows about `origin`, multiplied, as columns.
    pub(super) fn points(&self, z: &Table, listed: &[usize], origin: &[f64]) -> Result<Matrix> {
        let mut points = linalg::zeros(z.columns(), listed.len());
        z.copy_rows(listed, points.as_mut_slice(), |_, values| {
            let terms = values.iter_mut().zip(origin).zip(self.multipliers.as_slice());
            terms.for_each(|((value, origin), multiplier)| *value = (*value - origin) * multiplier);
        })?;
        Ok(points)
    }
}

/// Rows that are ready to meet many points.
pub(super) struct Prepared<'a> {
    kernel: &'a Kernel,
    rows: DualRows,
    lengths: Vec<f64>,
}

impl<'a> Prepared<'a> {
    pub fn new(kernel: &'a Kernel, x: &Table) -> Result<Self> {
        x.ensure_columns(kernel.origin.len())?;
        x.ensure_usable()?;
        let (origin, multipliers) = (kernel.origin.as_slice(), kernel.multipliers.as_slice());
        let rows = DualRows::new(x, &vec![1.0; x.rows()], origin, multipliers)?;
        Ok(Self { kernel, lengths: squared_lengths(&rows), rows })
    }

    /// A column of kernel values for each of the listed rows of z.
    pub fn against(&self, z: &Table, listed: &[usize]) -> Result<Matrix> {
        let points = self.kernel.points(z, listed, self.kernel.origin.as_slice())?;
        let mut values = self.rows.times(&points)?;
        let columns = values.as_mut_slice().chunks_exact_mut(self.lengths.len());
        for (index, products) in columns.enumerate() {
            let point = column_of(&points, index);
            self.kernel.formula.apply(products, &self.lengths, dot(point, point));
        }
        ensure_no_overflow(all_finite(values.as_slice()))?;
        Ok(values)
    }
}

impl Formula {
    /// Turns the rows' products with a point into the kernel's values, given the squared lengths
    /// of the rows and of the point.
    pub(super) fn apply(self, products: &mut [f64], lengths: &[f64], own: f64) {
        match self {
            Self::Linear => {}
            Self::Polynomial { degree, constant } => {
                products.iter_mut().for_each(|value| *value = (*value + constant).powi(degree));
            }
            Self::Sigmoid { constant } => {
                products.iter_mut().for_each(|value| *value = (*value + constant).tanh());
            }
            Self::Radial => {
                dispatch!(|simd| map_pairs(
                    simd,
                    products,
                    lengths,
                    #[inline(always)]
                    |product, length| (product * 2.0 - length - own)
                        .min(product.constant(0.0))
                        .exp()
                ));
            }
        }
    }
}

fn squared_lengths(rows: &DualRows) -> Vec<f64> {
    match rows {
        DualRows::Dense { transpose } => {
            transpose.as_slice().chunks_exact(transpose.nrows()).map(|row| dot(row, row)).collect()
        }
        DualRows::Sparse { transpose, remainder, .. } => {
            let mut lengths = vec![remainder.norm_squared(); transpose.width];
            for (column, centre) in remainder.iter().enumerate() {
                transpose
                    .entries(column)
                    .for_each(|(row, x)| lengths[row] += x * (x - 2.0 * centre));
            }
            lengths
        }
    }
}

pub(super) fn ensure_some_rows(data: &Dataset) -> Result<()> {
    ensure!(data.x.rows() > 0, "X has 0 sample(s), but at least 2 are needed");
    ensure_counted(data.weights.counted)
}

pub(super) fn ensure_no_overflow(is_finite: bool) -> Result<()> {
    ensure!(is_finite, "the kernel overflowed float64; rescale X, or lower gamma or degree");
    Ok(())
}

impl Shaped for Kernel {
    fn has_columns(&self, columns: usize) -> bool {
        self.origin.len() == columns && self.multipliers.len() == columns
    }
}
