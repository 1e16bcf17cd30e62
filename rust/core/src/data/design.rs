//! The model matrix [1, X − origin, y − origin], where the ones and y are optional.
//!
//! Subtracting a typical row as blocks are read keeps the digits of columns, such as timestamps,
//! whose spread is tiny beside their size.

use std::ops::Range;

use super::block::Rows;
use super::sparse_rows::SparseRows;
use super::{Block, Table, Values, Weights};

#[derive(Clone)]
pub struct Design<'a> {
    pub x: &'a Table<'a>,
    pub ones: bool,
    /// One entry for each column of X, then one for y if it is included.
    pub origin: Vec<f64>,
    y: Option<Values<'a>>,
}

impl<'a> Design<'a> {
    /// Reads X about `origin`, except in columns where that would cost X its sparsity.
    pub fn about(x: &'a Table<'a>, ones: bool, origin: &[f64]) -> Self {
        let mut origin = origin.to_vec();
        x.keep_sparse(&mut origin);
        Self { x, ones, origin, y: None }
    }

    /// Reads X, and y if given, about the median of a few rows that count, with a column of ones.
    pub fn centred(x: &'a Table<'a>, y: Option<Values<'a>>, weights: &Weights) -> Self {
        const SAMPLE: usize = 5;
        let mut samples = vec![[0.0; SAMPLE]; x.columns() + usize::from(y.is_some())];
        let counted_near = |slot: usize| {
            let from = (2 * slot + 1) * x.rows() / (2 * SAMPLE);
            (from..x.rows()).chain((0..from).rev()).find(|&row| weights.get(row) > 0.0)
        };
        for (slot, row) in (0..SAMPLE).map_while(counted_near).enumerate() {
            x.each_entry(row, |column, value| samples[column][slot] = value);
            y.iter().for_each(|y| samples[x.columns()][slot] = y.get(row));
        }
        let median = |mut sample: [f64; SAMPLE]| {
            sample.sort_unstable_by(f64::total_cmp);
            sample[SAMPLE / 2]
        };
        Self { y, ..Self::about(x, true, &samples.into_iter().map(median).collect::<Vec<_>>()) }
    }

    pub fn width(&self) -> usize {
        usize::from(self.ones) + self.origin.len()
    }

    /// A column of X by its index, or y, for messages.
    pub fn describe(&self, column: usize) -> String {
        if column < self.x.columns() { self.x.describe_column(column) } else { "y".into() }
    }

    /// Reads consecutive rows.
    pub fn load(&self, rows: Range<usize>, block: &mut Block) {
        let first = usize::from(self.ones);
        block.start = rows.start;
        block.upcoming.clear();
        match &mut block.rows {
            Rows::Sparse(sparse) => self.list_entries(rows, sparse),
            Rows::Dense(panel) => {
                panel.reshape(rows.len(), self.width());
                (0..first).for_each(|ones| panel.values_mut(ones).fill(1.0));
                let (origin, y_origin) = self.origin.split_at(self.x.columns());
                self.x.fill(rows.clone(), origin, panel, first);
                if let Some(y) = &self.y {
                    y.read(rows.start, y_origin[0], panel.values_mut(self.width() - 1));
                }
                panel.clear_padding();
            }
        }
    }

    /// Has the block's next product fetch these rows from memory as it runs.
    pub fn announce(&self, rows: Range<usize>, block: &mut Block) {
        self.x.announce(rows.clone(), &mut block.upcoming);
        self.y.iter().for_each(|y| y.announce(rows.clone(), &mut block.upcoming));
    }

    /// Reads any rows of a design that has no y. The padding is left arbitrary.
    pub fn gather(&self, rows: &[usize], block: &mut Block) {
        let first = usize::from(self.ones);
        match &mut block.rows {
            Rows::Sparse(sparse) => self.list_entries(rows.iter().copied(), sparse),
            Rows::Dense(panel) => {
                panel.reshape(rows.len(), self.width());
                (0..first).for_each(|ones| panel.values_mut(ones).fill(1.0));
                self.x.gather(|slot| rows[slot], &self.origin, panel, first);
            }
        }
    }

    fn list_entries(&self, rows: impl Iterator<Item = usize>, out: &mut SparseRows) {
        let (first, last) = (usize::from(self.ones), self.x.columns());
        out.clear();
        for row in rows {
            (0..first).for_each(|ones| out.push(ones, 1.0));
            self.x.each_entry(row, |column, x| out.push(first + column, x - self.origin[column]));
            self.y.iter().for_each(|y| out.push(first + last, y.get(row) - self.origin[last]));
            out.end_row();
        }
    }
}
