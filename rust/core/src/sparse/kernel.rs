//! Kernels: exp(−w‖x − z‖²), (w·xᵀz + c)ᵖ, tanh(w·xᵀz + c) and xᵀz, for a width parameter w.
//!
//! All come from one matrix product of rows that have been shifted and multiplied by √w, column by
//! column. Sparse rows stay sparse.

use serde::{Deserialize, Serialize};

use super::ard::centres;
use crate::data::{Dataset, Design, DualRows, Spread, Table, ensure_counted, summarise_columns};
use crate::kernels::{dispatch, dot, map_pairs};
use crate::linalg::{self, column_of};
use crate::posterior::all_finite;
use crate::{Matrix, Result, Vector, ensure, parallel};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Formula {
    Linear,
    Polynomial { degree: i32, constant: f64 },
    Radial,
    Sigmoid { constant: f64 },
}

#[derive(Clone, Copy)]
pub enum Width {
    Given(f64),
    /// 1/(d·v), where v is the variance of all the entries of X together.
    Pooled,
    /// 1/d, on standardised columns.
    Standardised,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    formula: Formula,
    #[serde(with = "crate::stored")]
    origin: Vector,
    #[serde(with = "crate::stored")]
    multipliers: Vector,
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
        let (origin, multipliers) = (centres(&columns, centred), width.multipliers(&columns));
        Ok(Self { formula, origin, multipliers })
    }

    /// Writes k(xᵢ, zⱼ) in column order.
    pub fn evaluate(&self, x: &Table, z: &Table, out: &mut [f64]) -> Result<()> {
        x.ensure_columns(self.origin.len())?;
        z.ensure_columns(self.origin.len())?;
        x.ensure_usable()?;
        z.ensure_usable()?;
        if out.is_empty() {
            return Ok(());
        }
        let (origin, multipliers) = (self.origin.as_slice(), self.multipliers.as_slice());
        let rows = DualRows::new(x, &vec![1.0; x.rows()], origin, multipliers)?;
        let lengths = squared_lengths(&rows);
        // Enough points to be worth a thread, and to pay for reading the rows.
        let worthwhile = ((1 << 15) / x.rows()).max(x.columns().clamp(8, 64));
        let per_task = ((1 << 22) / x.columns().max(x.rows())).clamp(1, worthwhile);
        let fill = |(task, out): (usize, &mut [f64])| {
            let points = self.points(z, task * per_task, out.len() / x.rows())?;
            out.copy_from_slice(rows.times(&points)?.as_slice());
            for (index, products) in out.chunks_exact_mut(x.rows()).enumerate() {
                self.formula.apply(products, &lengths, column_of(&points, index));
            }
            ensure_no_overflow(all_finite(out))
        };
        parallel::reduce(out.chunks_mut(per_task * x.rows()).enumerate(), fill, drop)
    }

    /// Some rows, shifted and multiplied, as columns.
    fn points(&self, z: &Table, first: usize, count: usize) -> Result<Matrix> {
        let mut points = linalg::zeros(z.columns(), count);
        z.copy_rows(&Vec::from_iter(first..first + count), points.as_mut_slice(), |_, values| {
            let terms = values.iter_mut().zip(&self.origin).zip(&self.multipliers);
            terms.for_each(|((value, origin), multiplier)| *value = (*value - origin) * multiplier);
        })?;
        Ok(points)
    }
}

impl Width {
    fn multipliers(self, columns: &[Spread]) -> Vector {
        let count = columns.len() as f64;
        let width = match self {
            Self::Given(width) => width,
            Self::Pooled => {
                let mean = columns.iter().map(|column| column.mean).sum::<f64>() / count;
                let square = |column: &Spread| column.deviation.hypot(column.mean - mean).powi(2);
                let total = columns.iter().map(square).sum::<f64>();
                if total > 0.0 { total.recip() } else { 1.0 }
            }
            Self::Standardised => {
                let each: Vec<_> = columns.iter().map(|column| column.multiplier(true)).collect();
                let varying = each.iter().filter(|&&multiplier| multiplier > 0.0).count();
                return Vector::from(each) / (varying.max(1) as f64).sqrt();
            }
        };
        Vector::repeat(columns.len(), width.sqrt())
    }
}

impl Formula {
    /// Turns the rows' products with a point into the kernel's values.
    fn apply(self, products: &mut [f64], lengths: &[f64], point: &[f64]) {
        match self {
            Self::Linear => {}
            Self::Polynomial { degree, constant } => {
                products.iter_mut().for_each(|value| *value = (*value + constant).powi(degree));
            }
            Self::Sigmoid { constant } => {
                products.iter_mut().for_each(|value| *value = (*value + constant).tanh());
            }
            Self::Radial => {
                let own = dot(point, point);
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
