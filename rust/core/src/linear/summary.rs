//! All that a Gaussian likelihood needs of the rows seen so far, at a size free of their number.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Description;
use super::distinct::keep_if_few;
use super::factor::Factor;
use super::forgetting::with_forgetting;
use crate::data::{Dataset, Design, OwnedRows, Spread, Table, summarise_columns};
use crate::stored::Shaped;
use crate::{Result, ensure};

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
    /// What forgetting has multiplied the weights of any earlier rows by.
    fade: f64,
    pub(crate) store: Store,
    /// Beside a factor, each distinct row at least once, for as long as repeats could mislead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    few: Option<KeptRows>,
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
    pub fn new(data: &Dataset, forgetting: f64) -> Result<Self> {
        with_forgetting(data, forgetting, |data, fade| {
            let (columns, weights) = (data.x.columns(), data.weights);
            let mut few = None;
            let store = if columns > ALWAYS_FACTORED.max(weights.counted) {
                Store::Rows(KeptRows::like(data.x).extended(data, 1.0)?)
            } else {
                let factor = Factor::from_data(data)?;
                few = Some(KeptRows::like(data.x));
                keep_if_few(&mut few, data)?;
                Store::Factor(factor)
            };
            Ok(Self { columns, weight: weights.total, rows: weights.counted, fade, store, few })
        })
    }

    /// The summary of these rows followed by those of `later`.
    pub fn merged(&self, later: &Self) -> Result<Self> {
        ensure!(self.columns == later.columns, "the summaries differ in their number of columns");
        let mut both = self.clone();
        match &later.store {
            Store::Rows(kept) => kept.with_dataset(|data| both.add(data, later.fade))?,
            Store::Factor(factor) => {
                both.store = Store::Factor(self.faded_factor(later.fade)?.merged(factor)?);
                both.few = later.few.as_ref().and(self.rows_if_few()).cloned();
                if let Some(kept) = &later.few {
                    kept.with_dataset(|data| keep_if_few(&mut both.few, data))?;
                }
                both.count(later.weight, later.rows, later.fade);
            }
        }
        Ok(both)
    }

    /// The summary whose column j is column `sources[j]` of this one, or zero for `None`.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        ensure!(!sources.is_empty(), "X leaves no column to fit");
        ensure!(sources.iter().flatten().all(|&source| source < self.columns), "no such column");
        let store = match &self.store {
            Store::Factor(factor) => Store::Factor(factor.rearranged(sources)?),
            Store::Rows(kept) => Store::Rows(kept.rearranged(sources)?),
        };
        let few = self.few.as_ref().map(|kept| kept.rearranged(sources)).transpose()?;
        let summary = Self { columns: sources.len(), store, few, ..*self };
        if summary.columns > ALWAYS_FACTORED.max(self.rows) {
            Ok(summary)
        } else {
            summary.factored()
        }
    }

    pub fn ensure_some_rows(&self) -> Result<()> {
        ensure!(
            self.rows > 0,
            "there are 0 sample(s): X is empty, or sample_weight is zero for every row. Only a prior that is given in full can do without data"
        );
        Ok(())
    }

    /// The same summary, as a factor whatever its shape.
    pub(crate) fn factored(&self) -> Result<Self> {
        let store = Store::Factor(self.factor()?.into_owned());
        Ok(Self { store, few: self.rows_if_few().cloned(), ..*self })
    }

    pub(super) fn rows_if_few(&self) -> Option<&KeptRows> {
        match &self.store {
            Store::Factor(_) => self.few.as_ref(),
            Store::Rows(kept) => Some(kept),
        }
    }

    /// The same rows, with their weights scaled to this sum for good.
    pub(crate) fn with_weight(&self, weight: f64) -> Self {
        let (mut store, multiplier) = (self.store.clone(), weight / self.weight);
        match &mut store {
            Store::Factor(factor) => factor.scale_weights(multiplier),
            Store::Rows(kept) => kept.weights.iter_mut().for_each(|each| *each *= multiplier),
        }
        Self { store, weight, few: None, ..*self }
    }

    pub(crate) fn takes_in_place(&self, data: &Dataset) -> bool {
        data.x.rows() <= FEW_ROWS && matches!(self.store, Store::Factor(_))
    }

    /// Multiplies the weights so far by `fade`, and adds the rows. A failure changes nothing.
    pub(crate) fn add(&mut self, data: &Dataset, fade: f64) -> Result<()> {
        data.x.ensure_columns(self.columns)?;
        let in_place = self.takes_in_place(data);
        match &mut self.store {
            Store::Factor(factor) if in_place => {
                data.ensure_usable()?;
                keep_if_few(&mut self.few, data)?;
                if fade < 1.0 {
                    factor.scale_weights(fade);
                }
                factor.push(data, 0..data.x.rows());
            }
            Store::Rows(kept) if kept.y.len() + data.weights.counted < self.columns => {
                *kept = kept.clone().extended(data, fade)?;
            }
            _ => {
                let factor = Factor::from_data(data)?.merged(&self.faded_factor(fade)?)?;
                let mut few = self.rows_if_few().cloned();
                keep_if_few(&mut few, data)?;
                (self.store, self.few) = (Store::Factor(factor), few);
            }
        }
        self.count(data.weights.total, data.weights.counted, fade);
        Ok(())
    }

    fn count(&mut self, weight: f64, rows: usize, fade: f64) {
        (self.weight, self.rows, self.fade) =
            (self.weight * fade + weight, self.rows + rows, self.fade * fade);
    }

    fn faded_factor(&self, fade: f64) -> Result<Factor> {
        let mut factor = self.factor()?.into_owned();
        factor.scale_weights(fade);
        Ok(factor)
    }

    pub(crate) fn factor(&self) -> Result<Cow<'_, Factor>> {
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
    pub(super) fn like(x: &Table) -> Self {
        Self { x: OwnedRows::like(x), y: Vec::new(), weights: Vec::new() }
    }

    fn extended(mut self, data: &Dataset, fade: f64) -> Result<Self> {
        data.ensure_usable()?;
        let rows: Vec<_> = (0..data.x.rows()).filter(|&row| data.weights.get(row) > 0.0).collect();
        self.weights.iter_mut().for_each(|weight| *weight *= fade);
        self.append(data, &rows)?;
        Ok(self)
    }

    /// A failure changes nothing.
    pub(super) fn append(&mut self, data: &Dataset, rows: &[usize]) -> Result<()> {
        self.x.append(data.x, rows)?;
        self.y.extend(rows.iter().map(|&row| data.y.get(row)));
        self.weights.extend(rows.iter().map(|&row| data.weights.get(row)));
        Ok(())
    }

    fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        Ok(Self {
            x: self.x.rearranged(sources)?,
            y: self.y.clone(),
            weights: self.weights.clone(),
        })
    }

    pub(super) fn with_dataset<T>(&self, work: impl FnOnce(&Dataset) -> Result<T>) -> Result<T> {
        let (x, weights) = (self.x.table()?, self.weights.as_slice().into());
        work(&Dataset::new(&x, self.y.as_slice().into(), Some(weights))?)
    }
}

impl Shaped for Summary {
    fn has_columns(&self, columns: usize) -> bool {
        let is_whole = |KeptRows { x, y, weights }: &KeptRows| {
            x.has_shape(y.len(), columns) && weights.len() == y.len()
        };
        self.columns == columns
            && self.few.iter().all(is_whole)
            && match &self.store {
                Store::Factor(factor) => factor.has_columns(columns),
                Store::Rows(kept) => is_whole(kept),
            }
    }
}
