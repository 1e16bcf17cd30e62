//! All that a Gaussian likelihood needs of the rows seen so far, at a size free of their number.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::factor::Factor;
use crate::data::{Dataset, Design, OwnedRows, Spread, summarise_columns};
use crate::{Result, Vector};

/// Up to this many columns a factor is cheap, and more accurate than the dual forms.
const ALWAYS_FACTORED: usize = 128;
/// Batches of up to this many rows are added in place, by rank-one updates.
const FEW_ROWS: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub columns: usize,
    /// The sum of the weights.
    pub weight: f64,
    /// How many rows had a weight above zero.
    pub rows: usize,
    pub store: Store,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Store {
    Factor(Factor),
    /// While there are fewer rows than columns, the rows themselves are the smaller factor.
    Rows(KeptRows),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KeptRows {
    pub x: OwnedRows,
    #[serde(with = "crate::stored")]
    pub y: Vec<f64>,
    #[serde(with = "crate::stored")]
    pub weights: Vec<f64>,
}

impl Summary {
    pub fn from_data(data: &Dataset) -> Result<Self> {
        let (columns, weights) = (data.x.columns(), data.weights);
        let store = if columns > ALWAYS_FACTORED.max(weights.counted) {
            let none = KeptRows { x: OwnedRows::like(data.x), y: Vec::new(), weights: Vec::new() };
            Store::Rows(none.extended(data, 1.0)?)
        } else {
            Store::Factor(Factor::from_data(data)?)
        };
        Ok(Self { columns, weight: weights.total, rows: weights.counted, store })
    }

    pub fn takes_in_place(&self, data: &Dataset) -> bool {
        data.x.rows() <= FEW_ROWS && matches!(self.store, Store::Factor(_))
    }

    /// Multiplies the weights so far by `fade`, and adds the rows. A failure changes nothing.
    pub fn add(&mut self, data: &Dataset, fade: f64) -> Result<()> {
        data.x.ensure_columns(self.columns)?;
        let in_place = self.takes_in_place(data);
        match &mut self.store {
            Store::Factor(factor) if in_place => {
                data.ensure_usable()?;
                if fade < 1.0 {
                    factor.scale_weights(fade);
                }
                factor.push(data, 0..data.x.rows());
            }
            Store::Rows(kept) if kept.y.len() + data.weights.counted < self.columns => {
                *kept = kept.clone().extended(data, fade)?;
            }
            _ => {
                let (new, mut old) = (Factor::from_data(data)?, self.factor()?.into_owned());
                old.scale_weights(fade);
                self.store = Store::Factor(new.merged(&old)?);
            }
        }
        self.weight = self.weight * fade + data.weights.total;
        self.rows += data.weights.counted;
        Ok(())
    }

    pub fn factor(&self) -> Result<Cow<'_, Factor>> {
        match &self.store {
            Store::Factor(factor) => Ok(Cow::Borrowed(factor)),
            Store::Rows(kept) => kept.with_dataset(Factor::from_data).map(Cow::Owned),
        }
    }

    pub fn describe(&self, intercept: bool) -> Result<Description> {
        let mut columns = match &self.store {
            Store::Factor(factor) => factor.spreads(),
            Store::Rows(kept) if kept.y.is_empty() => vec![Spread::default(); self.columns + 1],
            Store::Rows(kept) => kept.with_dataset(|data| {
                let design = Design::centred(data.x, Some(data.y), &data.weights);
                Ok(summarise_columns(&design, data)?.iter().map(|column| column.spread).collect())
            })?,
        };
        let target = columns.pop().unwrap_or_default();
        Ok(Description { intercept, weight: self.weight, rows: self.rows, columns, target })
    }
}

impl KeptRows {
    fn extended(mut self, data: &Dataset, fade: f64) -> Result<Self> {
        data.ensure_usable()?;
        let rows: Vec<_> = (0..data.x.rows()).filter(|&row| data.weights.get(row) > 0.0).collect();
        self.x.append(data.x, &rows)?;
        self.y.extend(rows.iter().map(|&row| data.y.get(row)));
        self.weights.iter_mut().for_each(|weight| *weight *= fade);
        self.weights.extend(rows.iter().map(|&row| data.weights.get(row)));
        Ok(self)
    }

    fn with_dataset<T>(&self, work: impl FnOnce(&Dataset) -> Result<T>) -> Result<T> {
        let (x, weights) = (self.x.table()?, self.weights.as_slice().into());
        work(&Dataset::new(&x, self.y.as_slice().into(), Some(weights))?)
    }
}

/// The sizes and scales of the data, as a model with or without an intercept sees them.
pub struct Description {
    pub intercept: bool,
    pub weight: f64,
    pub rows: usize,
    pub columns: Vec<Spread>,
    pub target: Spread,
}

impl Description {
    /// The n of every formula: integrating out the intercept uses up one row.
    pub fn observations(&self) -> f64 {
        self.weight - f64::from(self.intercept)
    }

    pub fn scales(&self) -> Vector {
        self.columns.iter().map(|column| column.scale(self.intercept)).collect::<Vec<_>>().into()
    }

    /// The residual sum of squares that the rounding of y alone would give.
    pub fn least_residual(&self) -> f64 {
        let rounding = 4.0 * f64::EPSILON * self.target.scale(false);
        (self.observations() * rounding * rounding).max(f64::MIN_POSITIVE)
    }

    /// The terms of the log evidence that hold no parameter.
    pub fn evidence_constant(&self) -> f64 {
        let intercept = if self.intercept { self.weight.ln() } else { 0.0 };
        -0.5 * (self.observations() * std::f64::consts::TAU.ln() + intercept)
    }

    /// Fails unless there are rows to spare for what the prior leaves open.
    pub fn ensure_spare_rows(&self, spare: f64, remedy: &str) -> Result<()> {
        if spare > 1e-9 {
            return Ok(());
        }
        let weighted = (self.weight - self.rows as f64).abs() > 1e-9;
        Err(crate::Error::Improper(match weighted {
            true => format!(
                "the weights sum to {:.6}, which leaves the posterior improper; weights count rows \
                 (weight 2 is the row twice), so scale them to sum to the number of observations",
                self.weight
            ),
            false => format!(
                "{} sample(s) leave the posterior improper; add rows, or {remedy} (1 sample goes \
                 to the intercept, if there is one)",
                self.rows
            ),
        }))
    }

    /// Weights that have been normalised say nothing of how much data there is.
    pub fn ensure_noise_is_learnable(&self, remedy: &str) -> Result<()> {
        self.ensure_spare_rows(self.weight - f64::from(self.intercept || self.rows > 1), remedy)
    }
}
