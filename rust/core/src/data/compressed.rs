//! A borrowed matrix in compressed sparse row form.

use std::ops::Range;
use std::sync::OnceLock;

use crate::kernels::dispatch;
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
    pub(super) width: usize,
    pub(super) entries: usize,
    full_columns: OnceLock<Vec<usize>>,
}

// One body serves three index types, for one of which the casts do nothing.
#[allow(clippy::unnecessary_cast)]
impl<'a> Compressed<'a> {
    pub fn new(width: usize, indices: Indices<'a>, values: Floats<'a>) -> Result<Self> {
        let stored = match values {
            Floats::F32(values) => values.len(),
            Floats::F64(values) => values.len(),
        };
        with_indices!(indices, |starts, columns| {
            let used = starts.last().and_then(|&end| columns.get(..end as usize));
            let is_inside = |used: &&[_]| {
                let bounds = |(low, high), &at| (Ord::min(low, at), Ord::max(high, at));
                let (low, high) = dispatch!(|_simd| used.iter().fold((0, 0), bounds));
                used.is_empty() || (low == 0 && (high as usize) < width && used.len() <= stored)
            };
            let is_sorted = || starts.windows(2).fold(true, |all, two| all & (two[0] <= two[1]));
            let used = used.filter(is_inside).filter(|_| starts[0] == 0 && is_sorted());
            ensure!(used.is_some(), "X is a damaged sparse matrix: its indices point outside it");
            let (rows, entries) = (starts.len() - 1, used.map_or(0, <[_]>::len));
            Ok(Self { indices, values, rows, width, entries, full_columns: OnceLock::new() })
        })
    }

    /// Whether the columns rise within every row, as everything else here takes for granted.
    pub fn is_in_order(&self) -> bool {
        with_indices!(self.indices, |starts, columns| {
            let columns = &columns[..self.entries];
            let pairs = columns.iter().zip(columns.get(1..).unwrap_or_default());
            let falls: usize = dispatch!(|_simd| pairs.map(|(a, b)| usize::from(a >= b)).sum());
            let falls_into = |span: &&[_]| {
                let start = span[0] as usize;
                start > 0 && span[0] < span[1] && columns[start - 1] >= columns[start]
            };
            falls == starts.windows(2).filter(falls_into).count()
        })
    }

    /// The columns that every row stores, in order.
    pub(super) fn full_columns(&self) -> &[usize] {
        self.full_columns.get_or_init(|| {
            let mut full = Vec::new();
            (0..self.rows.min(1)).for_each(|row| self.each_entry(row, |at, _| full.push(at)));
            with_indices!(self.indices, |starts, columns| for span in starts.windows(2) {
                if full.is_empty() {
                    break;
                }
                let mut stored = columns[span[0] as usize..span[1] as usize].iter().peekable();
                full.retain(|&column| {
                    while stored.next_if(|&&at| (at as usize) < column).is_some() {}
                    stored.next_if(|&&at| at as usize == column).is_some()
                });
            });
            full
        })
    }

    /// The places among all the entries of those in a row.
    #[inline(always)]
    pub(super) fn span(&self, row: usize) -> Range<usize> {
        with_indices!(self.indices, |starts, _columns| starts[row] as usize
            ..starts[row + 1] as usize)
    }

    #[inline(always)]
    pub(super) fn each_entry(&self, row: usize, visit: impl FnMut(usize, f64)) {
        self.each_in_span(self.span(row), visit)
    }

    /// As [`Self::each_entry`], for some of the columns.
    #[inline(always)]
    pub(super) fn each_entry_within(
        &self,
        row: usize,
        wanted: Range<usize>,
        visit: impl FnMut(usize, f64),
    ) {
        let span = self.span(row);
        let first_from = |column: usize| match column {
            0 => span.start,
            _ if column == self.width => span.end,
            _ => with_indices!(self.indices, |_starts, columns| {
                span.start + columns[span.clone()].partition_point(|&at| (at as usize) < column)
            }),
        };
        self.each_in_span(first_from(wanted.start)..first_from(wanted.end), visit)
    }

    #[inline(always)]
    fn each_in_span(&self, span: Range<usize>, mut visit: impl FnMut(usize, f64)) {
        with_indices!(self.indices, |_starts, columns| {
            let columns = columns[span.clone()].iter().map(|&column| column as usize);
            match self.values {
                Floats::F32(all) => columns.zip(&all[span]).for_each(|(c, &x)| visit(c, x.into())),
                Floats::F64(all) => columns.zip(&all[span]).for_each(|(c, &x)| visit(c, x)),
            }
        })
    }
}
