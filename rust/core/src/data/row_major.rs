//! A borrowed array each of whose rows lies in one run of memory.

use std::ops::Range;

use super::{Flag, Values};
use crate::kernels::{Element, Panel, Upcoming, multiply_rows, transpose_rows};

/// The types that are common enough to have kernels of their own.
#[derive(Clone, Copy)]
enum Elements<'a> {
    F64(&'a [f64]),
    F32(&'a [f32]),
    I64(&'a [i64]),
    I32(&'a [i32]),
    U8(&'a [u8]),
    Bool(&'a [Flag]),
}

macro_rules! with_elements {
    ($elements:expr, |$all:ident| $body:expr) => {
        match $elements {
            Elements::F64($all) => $body,
            Elements::F32($all) => $body,
            Elements::I64($all) => $body,
            Elements::I32($all) => $body,
            Elements::U8($all) => $body,
            Elements::Bool($all) => $body,
        }
    };
}

pub struct RowMajor<'a> {
    elements: Elements<'a>,
    columns: usize,
    /// The distance between the starts of rows.
    stride: usize,
}

impl<'a> RowMajor<'a> {
    /// `span` runs from the first value to the last. Gives `None` for a type without kernels.
    pub(super) fn new(span: Values<'a>, columns: usize, stride: usize) -> Option<Self> {
        let elements = match span {
            Values::F64(span) => Elements::F64(span.to_slice()?),
            Values::F32(span) => Elements::F32(span.to_slice()?),
            Values::I64(span) => Elements::I64(span.to_slice()?),
            Values::I32(span) => Elements::I32(span.to_slice()?),
            Values::U8(span) => Elements::U8(span.to_slice()?),
            Values::Bool(span) => Elements::Bool(span.to_slice()?),
            _ => return None,
        };
        Some(Self { elements, columns, stride })
    }

    pub(super) fn of_floats(values: &'a [f64], columns: usize) -> Self {
        Self { elements: Elements::F64(values), columns, stride: columns }
    }

    #[inline(always)]
    pub(super) fn each_entry(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        with_elements!(self.elements, |all| {
            let values = all[row * self.stride..][..self.columns].iter();
            values.enumerate().for_each(|(column, value)| visit(column, value.wide()))
        })
    }

    /// True only if every value is usable. It is quick, and false of any array with gaps.
    pub(super) fn is_surely_usable(&self) -> bool {
        self.stride == self.columns
            && with_elements!(self.elements, |all| {
                all.iter().fold(true, |usable, value| usable & super::is_usable(value.wide()))
            })
    }

    /// Writes rows, less `origin`, to the panel's columns from `first` on.
    pub(super) fn gather(
        &self,
        row_of: impl Fn(usize) -> usize,
        origin: &[f64],
        panel: &mut Panel,
        first: usize,
    ) {
        let start_of = |slot| row_of(slot) * self.stride;
        with_elements!(self.elements, |all| transpose_rows(all, start_of, origin, panel, first))
    }

    /// Adds (row − `origin`)·`slopes` to `out`, for the rows from `first` on.
    pub(super) fn multiply(&self, first: usize, origin: &[f64], slopes: &[f64], out: &mut [f64]) {
        let step = (4096 / self.columns.max(1)).next_multiple_of(32).clamp(32, 1024);
        let (end, mut upcoming) = (first + out.len(), Upcoming::default());
        for (first, out) in (first..).step_by(step).zip(out.chunks_mut(step)) {
            upcoming.clear();
            self.announce(first + step..end.min(first + 2 * step), &mut upcoming);
            with_elements!(self.elements, |all| {
                multiply_rows(
                    &all[first * self.stride..],
                    self.stride,
                    origin,
                    slopes,
                    out,
                    &upcoming,
                )
            })
        }
    }

    /// Lists the memory that reading these rows will touch, unless most of it lies between them.
    pub(super) fn announce(&self, rows: Range<usize>, upcoming: &mut Upcoming) {
        if !rows.is_empty() && self.stride <= 2 * self.columns + 8 {
            let span = rows.start * self.stride..(rows.end - 1) * self.stride + self.columns;
            with_elements!(self.elements, |all| upcoming.push(&all[span]))
        }
    }
}
