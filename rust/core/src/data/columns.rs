//! One column of a data frame: numbers, or codes that stand for indicator columns.

use std::ops::Range;

use super::Values;
use crate::kernels::{Panel, Upcoming, dispatch, map_pairs};

pub struct Column<'a> {
    /// Each piece of the column, after the row at which it starts.
    chunks: Vec<(usize, Values<'a>)>,
    /// Code k sets indicator k; any other code sets none. `None` for a column of numbers.
    pub(super) indicators: Option<usize>,
}

impl<'a> Column<'a> {
    pub fn new(chunks: impl IntoIterator<Item = Values<'a>>, indicators: Option<usize>) -> Self {
        let with_start = |next: &mut usize, chunk: Values<'a>| {
            Some((std::mem::replace(next, *next + chunk.len()), chunk))
        };
        Self { chunks: chunks.into_iter().scan(0, with_start).collect(), indicators }
    }

    pub(super) fn rows(&self) -> usize {
        self.chunks.last().map_or(0, |(start, chunk)| start + chunk.len())
    }

    /// How many columns of the model matrix this one stands for.
    pub(super) fn width(&self) -> usize {
        self.indicators.unwrap_or(1)
    }

    /// The row's entry, as (offset within this column's width, value), if it has one.
    #[inline]
    pub(super) fn entry(&self, row: usize) -> Option<(usize, f64)> {
        let value = self.get(row);
        match self.indicators {
            None => Some((0, value)),
            Some(count) => (0.0..count as f64).contains(&value).then_some((value as usize, 1.0)),
        }
    }

    /// Writes the rows, less `origin`, to the panel's columns from `first` on.
    pub(super) fn fill(&self, rows: Range<usize>, origin: &[f64], panel: &mut Panel, first: usize) {
        self.expand(|origin, out| self.read(rows, origin, out), origin, panel, first)
    }

    /// As [`Self::fill`], for any rows.
    pub(super) fn gather(&self, rows: &[usize], origin: &[f64], panel: &mut Panel, first: usize) {
        let read = |origin, out: &mut [f64]| match &self.chunks[..] {
            [(_, whole)] => whole.gather(rows, origin, out),
            _ => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = self.get(row) - origin),
        };
        self.expand(read, origin, panel, first)
    }

    /// Fills the panel's columns from the numbers or codes that `read` gives, less an origin.
    fn expand(
        &self,
        read: impl FnOnce(f64, &mut [f64]),
        origin: &[f64],
        panel: &mut Panel,
        first: usize,
    ) {
        let Some(count) = self.indicators else {
            return read(origin[0], panel.values_mut(first));
        };
        let mut codes = vec![0.0; panel.rows()];
        read(0.0, &mut codes);
        (0..count).for_each(|level| panel.values_mut(first + level).fill(0.0 - origin[level]));
        for (row, &code) in codes.iter().enumerate() {
            if (0.0..count as f64).contains(&code) {
                panel.values_mut(first + code as usize)[row] += 1.0;
            }
        }
    }

    /// Adds (value − origin)·slope to `out` for the rows from `first` on. Indicators have no origin.
    pub(super) fn multiply(
        &self,
        first: usize,
        (origin, slopes): (&[f64], &[f64]),
        scratch: &mut [f64],
        out: &mut [f64],
    ) {
        let rows = first..first + out.len();
        let Some(count) = self.indicators else {
            self.read(rows, origin[0], scratch);
            return dispatch!(|simd| map_pairs(
                simd,
                out,
                scratch,
                #[inline(always)]
                |sum, value| value.mul_add(value.constant(slopes[0]), sum)
            ));
        };
        self.read(rows, 0.0, scratch);
        for (out, code) in out.iter_mut().zip(scratch) {
            if (0.0..count as f64).contains(code) {
                *out += slopes[*code as usize];
            }
        }
    }

    pub(super) fn announce(&self, rows: Range<usize>, upcoming: &mut Upcoming) {
        self.pieces(rows).for_each(|(chunk, within)| chunk.announce(within, upcoming));
    }

    fn read(&self, rows: Range<usize>, origin: f64, mut out: &mut [f64]) {
        for (chunk, within) in self.pieces(rows) {
            let (head, rest) = out.split_at_mut(within.len());
            chunk.read(within.start, origin, head);
            out = rest;
        }
    }

    /// The chunks that the rows touch, each with the part of it that they cover.
    fn pieces(&self, rows: Range<usize>) -> impl Iterator<Item = (&Values<'a>, Range<usize>)> {
        let Range { start: first, end } = rows;
        let touched = self.chunks[self.chunk_of(first)..].iter().take_while(move |c| c.0 < end);
        touched.map(move |(start, chunk)| {
            (chunk, first.saturating_sub(*start)..chunk.len().min(end - start))
        })
    }

    #[inline]
    fn get(&self, row: usize) -> f64 {
        let (start, chunk) = &self.chunks[self.chunk_of(row)];
        chunk.get(row - start)
    }

    fn chunk_of(&self, row: usize) -> usize {
        self.chunks.partition_point(|(start, _)| *start <= row).saturating_sub(1)
    }
}
