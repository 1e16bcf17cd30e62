//! Row weights. They count rows: weight 2 is the row twice.

use super::Values;
use crate::{Result, ensure};

#[derive(Clone, Copy)]
pub struct Weights<'a> {
    /// `None` is weight 1 for every row.
    pub(crate) values: Option<Values<'a>>,
    pub(crate) total: f64,
    /// How many rows have a weight above zero.
    pub(crate) counted: usize,
}

impl<'a> Weights<'a> {
    pub(crate) fn new(values: Option<Values<'a>>, rows: usize) -> Result<Self> {
        let Some(weights) = values else {
            return Ok(Self { values, total: rows as f64, counted: rows });
        };
        let (mut total, mut counted, mut buffer) = (0.0, 0, [0.0; 256]);
        for start in (0..rows).step_by(buffer.len()) {
            let block = &mut buffer[..(rows - start).min(256)];
            weights.read(start, 0.0, block);
            total += block.iter().sum::<f64>();
            counted += block.iter().filter(|&&weight| weight > 0.0).count();
            let negative = block.iter().position(|&weight| weight < 0.0);
            ensure!(
                negative.is_none(),
                "sample_weight is negative at row {}; weights count rows, so none can be under 0",
                start + negative.unwrap_or_default()
            );
        }
        if !super::is_usable(total) {
            weights.ensure_usable("sample_weight")?;
        }
        Ok(Self { values, total, counted })
    }

    pub(crate) fn get(&self, row: usize) -> f64 {
        self.values.map_or(1.0, |weights| weights.get(row))
    }

    /// The weights of `rows` rows from `start` on, padded with zeros to `padded`.
    pub(crate) fn read<'b>(
        &self,
        (start, rows, padded): (usize, usize, usize),
        buffer: &'b mut Vec<f64>,
    ) -> Option<&'b mut [f64]> {
        let weights = self.values?;
        buffer.clear();
        buffer.resize(padded, 0.0);
        weights.read(start, 0.0, &mut buffer[..rows]);
        Some(buffer)
    }
}

/// Refuses data with no row of weight above zero.
pub fn ensure_counted(rows: usize) -> Result<()> {
    ensure!(rows > 0, "sample_weight is zero for every row; at least one must be above zero");
    Ok(())
}
