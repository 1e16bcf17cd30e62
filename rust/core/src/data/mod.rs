//! Row blocks over borrowed input.
//!
//! A [`Table`] is X as the user holds it. A [`Design`] reads it as a model matrix, one [`Block`] at
//! a time, and every pass over the data is a loop over those blocks.

mod block;
mod columns;
mod compressed;
mod design;
mod dual_rows;
mod factorise;
mod line;
mod owned;
mod pass;
mod row_major;
mod scales;
mod selection;
mod sparse_rows;
mod table;
mod values;
mod weights;

pub(crate) use block::{Block, Root};
pub use columns::Column;
pub use compressed::{Compressed, Floats, Indices};
pub(crate) use design::Design;
pub(crate) use dual_rows::DualRows;
pub(crate) use factorise::factorise;
pub(crate) use owned::OwnedRows;
pub(crate) use pass::Pass;
pub(crate) use scales::{ColumnSummary, Spread, summarise_columns, summarise_moments};
pub use table::Table;
pub use values::{Flag, Values};
pub use weights::Weights;
pub(crate) use weights::ensure_counted;

use crate::{Error, Result, ensure};

/// Squares and their sums stay finite for values up to this size.
const LARGEST: f64 = 1e140;
/// And they keep their digits down to this size.
pub(crate) const SMALLEST: f64 = 1e-140;

/// Rows to learn from or to score: predictors, one target each, and their weights.
#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    pub x: &'a Table<'a>,
    pub y: Values<'a>,
    pub weights: Weights<'a>,
}

impl<'a> Dataset<'a> {
    pub fn new(x: &'a Table<'a>, y: Values<'a>, weights: Option<Values<'a>>) -> Result<Self> {
        x.ensure_one_per_row("y", y.len())?;
        if let Some(weights) = weights {
            x.ensure_one_per_row("sample_weight", weights.len())?;
        }
        Ok(Self { x, y, weights: Weights::new(weights, x.rows())? })
    }

    /// The rows that have a weight above zero.
    pub(crate) fn counted_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.x.rows()).filter(|&row| self.weights.get(row) > 0.0)
    }

    /// Finds the value that made a pass give NaN or infinity. Only failures pay for this search.
    pub(crate) fn explain_non_finite(&self) -> Error {
        self.ensure_usable().err().unwrap_or_else(Error::overflow)
    }

    pub(crate) fn ensure_usable(&self) -> Result<()> {
        self.x.ensure_usable().and_then(|()| self.y.ensure_usable("y"))
    }
}

/// Every model keeps some numbers for each column, however few rows or values there are.
pub(crate) fn ensure_room_for_columns(width: usize) -> Result<()> {
    crate::ensure_room(26.0 * width as f64, || format!("a model of {width} columns"))
}

/// Unless `holds`, refuses the column as one whose squares underflow.
pub(crate) fn ensure_squarable(holds: bool, column: impl FnOnce() -> String) -> Result<()> {
    ensure!(
        holds,
        "{} varies by too little for float64 to square (under {SMALLEST:e}); rescale it",
        column()
    );
    Ok(())
}

pub(crate) fn is_usable(value: f64) -> bool {
    value.abs() <= LARGEST
}

fn ensure_usable(value: f64, argument: &str, place: impl Fn() -> String) -> Result<()> {
    ensure!(!value.is_nan(), "{argument} contains NaN at {}; drop or fill missing values", place());
    ensure!(value.is_finite(), "{argument} contains infinity at {}", place());
    ensure!(
        is_usable(value),
        "{argument} contains {value:e} at {}, over the limit of {LARGEST:e}; rescale it",
        place()
    );
    Ok(())
}
