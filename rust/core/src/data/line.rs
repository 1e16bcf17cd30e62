//! One linear predictor for every row, taken straight from X as it is stored.
//!
//! Copying a block into a panel would take longer than the arithmetic. Dense rows get the same
//! bits as they would from a panel.

use super::Design;
use super::table::{Storage, with_positions};
use crate::kernels::all_finite;
use crate::{Result, parallel};

/// So many values of X are worth a thread's while.
const TASK_ENTRIES: usize = 1 << 18;
/// Rows for which one column is read at a time; they and their sums fit the first-level cache.
const RUN: usize = 1024;

impl Design<'_> {
    /// Sets `out` to this design, which has no y, times `vector`. Says whether all of it is finite.
    pub fn multiply(&self, vector: &[f64], out: &mut [f64]) -> Result<bool> {
        let (intercept, slopes) = vector.split_at(usize::from(self.ones));
        let mut origin = self.origin.clone();
        self.x.zero_where_partly_stored(&mut origin);
        let moved = (0..slopes.len()).filter(|&column| origin[column] != self.origin[column]);
        let constant = intercept.first().copied().unwrap_or(0.0)
            - moved.map(|column| self.origin[column] * slopes[column]).sum::<f64>();

        let least = match self.x.storage {
            Storage::RowMajor(_) => 32,
            // Each task searches every column for its rows.
            Storage::CompressedColumns(..) => 64 * slopes.len() / self.x.entries_per_row().max(1),
            _ => RUN,
        };
        let tasks = (out.len() * (self.x.entries_per_row() + 4) / TASK_ENTRIES).max(1);
        let (rows, mut finite) = (out.len().div_ceil(tasks).max(least).max(1), true);
        let fill = |(task, out): (usize, &mut [f64])| {
            out.fill(constant);
            self.add_products(task * rows, &origin, slopes, out);
            Ok(all_finite(out))
        };
        parallel::reduce(out.chunks_mut(rows).enumerate(), fill, |each| finite &= each)?;
        Ok(finite)
    }

    fn add_products(&self, first: usize, origin: &[f64], slopes: &[f64], out: &mut [f64]) {
        match &self.x.storage {
            Storage::RowMajor(rows) => rows.multiply(first, origin, slopes, out),
            Storage::Columns(columns) => {
                let mut scratch = vec![0.0; out.len().min(RUN)];
                for (first, out) in (first..).step_by(RUN).zip(out.chunks_mut(RUN)) {
                    for (place, column) in with_positions(columns) {
                        let line = (&origin[place..], &slopes[place..]);
                        column.multiply(first, line, &mut scratch[..out.len()], out);
                    }
                }
            }
            Storage::Compressed(matrix) => {
                for (row, out) in (first..).zip(out) {
                    let mut sum = *out;
                    matrix
                        .each_entry(row, |column, x| sum += (x - origin[column]) * slopes[column]);
                    *out = sum;
                }
            }
            Storage::CompressedColumns(matrix, _) => {
                for (column, (origin, slope)) in origin.iter().zip(slopes).enumerate() {
                    matrix.each_entry_within(column, first..first + out.len(), |row, x| {
                        out[row - first] += (x - origin) * slope
                    });
                }
            }
        }
    }
}
