//! A borrowed matrix in compressed sparse row form.

use crate::{Result, ensure};

/// Where each row starts, and the column of each entry.
#[derive(Clone, Copy)]
pub enum Indices<'a> {
    Narrow(&'a [i32], &'a [i32]),
    Wide(&'a [i64], &'a [i64]),
    Native(&'a [usize], &'a [usize]),
}

#[derive(Clone, Copy)]
pub enum Floats<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

macro_rules! with_indices {
    ($indices:expr, |$starts:ident, $columns:ident| $body:expr) => {
        match $indices {
            Indices::Narrow($starts, $columns) => $body,
            Indices::Wide($starts, $columns) => $body,
            Indices::Native($starts, $columns) => $body,
        }
    };
}

pub struct Compressed<'a> {
    indices: Indices<'a>,
    values: Floats<'a>,
    pub(super) rows: usize,
    /// How many rows store each column.
    pub(super) counts: Vec<usize>,
}

// One body serves three index types, for one of which the casts do nothing.
#[allow(clippy::unnecessary_cast)]
impl<'a> Compressed<'a> {
    /// Within a row, the columns must rise.
    pub fn new(width: usize, indices: Indices<'a>, values: Floats<'a>) -> Result<Self> {
        let stored = match values {
            Floats::F32(values) => values.len(),
            Floats::F64(values) => values.len(),
        };
        super::ensure_room_for_columns(width)?;
        let mut counts = vec![0; width];
        with_indices!(indices, |starts, columns| {
            let used = starts.last().and_then(|&end| columns.get(..end as usize));
            let sound = starts.first() == Some(&0)
                && starts.is_sorted()
                && used.is_some_and(|used| {
                    let mut tally = |column| counts.get_mut(column).map(|n| *n += 1).is_some();
                    used.len() <= stored && used.iter().all(|&column| tally(column as usize))
                });
            ensure!(sound, "X is a damaged sparse matrix: its indices point outside it");
            Ok(Self { indices, values, rows: starts.len() - 1, counts })
        })
    }

    #[inline(always)]
    pub(super) fn each_entry(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        with_indices!(self.indices, |starts, columns| {
            let span = starts[row] as usize..starts[row + 1] as usize;
            let columns = columns[span.clone()].iter().map(|&column| column as usize);
            match self.values {
                Floats::F32(all) => columns.zip(&all[span]).for_each(|(c, &x)| visit(c, x.into())),
                Floats::F64(all) => columns.zip(&all[span]).for_each(|(c, &x)| visit(c, x)),
            }
        })
    }
}
