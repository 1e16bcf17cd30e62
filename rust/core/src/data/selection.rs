//! Some of a block's rows, as a block of their own.

use super::block::Rows;
use super::{Block, Design};
use crate::kernels::{Panel, dispatch};

impl Block {
    /// Says which rows the block is, and holds none of their values.
    pub(super) fn stand_for(&mut self, rows: std::ops::Range<usize>) {
        self.start = rows.start;
        self.upcoming.clear();
        if let Rows::Dense(panel) = &mut self.rows {
            panel.reshape(rows.len(), 0);
        }
    }

    /// Becomes the listed rows of `source`, about the origin of `design`. Both have a column of
    /// ones, and `source` is about zero.
    pub fn select(&mut self, source: &Self, rows: &[u32], design: &Design) {
        let origin = &design.origin;
        let shift = |column: usize| column.checked_sub(1).map_or(0.0, |column| origin[column]);
        self.upcoming.clear();
        match (&mut self.rows, &source.rows) {
            (Rows::Dense(panel), Rows::Dense(values)) if values.columns() == 0 => {
                panel.reshape(rows.len(), design.width());
                panel.values_mut(0).fill(1.0);
                design.x.gather(|slot| source.start + rows[slot] as usize, origin, panel, 1);
                panel.clear_padding();
            }
            (Rows::Dense(panel), Rows::Dense(source)) => {
                assert!(rows.iter().all(|&row| (row as usize) < source.rows()));
                panel.reshape(rows.len(), source.columns());
                dispatch!(|_simd| for column in 0..source.columns() {
                    let (values, shift) = (source.values(column), shift(column));
                    for (out, &row) in panel.values_mut(column).iter_mut().zip(rows) {
                        // SAFETY: the assertion above keeps every row inside the column.
                        *out = unsafe { values.get_unchecked(row as usize) } - shift;
                    }
                });
                panel.clear_padding();
            }
            (Rows::Sparse(out), Rows::Sparse(source)) => {
                out.clear();
                for &row in rows {
                    let entries = source.entries(row as usize);
                    entries.for_each(|(column, value)| out.push(column, value - shift(column)));
                    out.end_row();
                }
            }
            _ => unreachable!("the blocks of one table are of one kind"),
        }
    }

    /// The values, if the block is dense.
    pub fn panel(&self) -> Option<&Panel> {
        if let Rows::Dense(panel) = &self.rows { Some(panel) } else { None }
    }
}
