//! X as the user holds it, behind one interface.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{ArrayView1, ArrayView2, Axis};

use super::row_major::RowMajor;
use super::sparse_rows::SparseRows;
use super::{Column, Compressed, Values};
use crate::kernels::{Panel, Upcoming};
use crate::{Result, ensure, ensure_room, parallel};

pub struct Table<'a> {
    pub(super) storage: Storage<'a>,
    rows: usize,
    columns: usize,
    /// For messages only; may be empty.
    names: &'a [String],
    entries_per_row: usize,
}

pub(super) enum Storage<'a> {
    RowMajor(RowMajor<'a>),
    Columns(Vec<Column<'a>>),
    Compressed(Compressed<'a>),
    /// Xᵀ, and a copy of X by rows once that is needed.
    CompressedColumns(Compressed<'a>, OnceLock<SparseRows>),
}

impl<'a> Table<'a> {
    /// An array of any type and strides. If each row is contiguous and they run forwards, `span`
    /// can be all the memory from the first value to the last, which is faster to read.
    pub fn from_array<T>(array: ArrayView2<'a, T>, span: Option<&'a [T]>) -> Self
    where
        Values<'a>: From<ArrayView1<'a, T>>,
    {
        let (rows, columns) = array.dim();
        let stride = if array.is_standard_layout() { columns } else { array.strides()[0] as usize };
        let by_rows = |span| RowMajor::new(ArrayView1::from(span).into(), columns, stride);
        let storage = span.and_then(by_rows).map(Storage::RowMajor).unwrap_or_else(|| {
            let column = |index| Column::new([array.index_axis_move(Axis(1), index).into()], None);
            Storage::Columns((0..columns).map(column).collect())
        });
        Self { storage, rows, columns, names: &[], entries_per_row: columns }
    }

    pub fn from_rows(values: &'a [f64], columns: usize) -> Self {
        let storage = Storage::RowMajor(RowMajor::of_floats(values, columns));
        let rows = values.len() / columns;
        Self { storage, rows, columns, names: &[], entries_per_row: columns }
    }

    pub fn from_columns(rows: usize, columns: Vec<Column<'a>>) -> Result<Self> {
        ensure!(columns.iter().all(|column| column.rows() == rows), "X's columns differ in length");
        let (width, entries_per_row) = (columns.iter().map(Column::width).sum(), columns.len());
        Ok(Self {
            storage: Storage::Columns(columns),
            rows,
            columns: width,
            names: &[],
            entries_per_row,
        })
    }

    pub fn from_compressed(matrix: Compressed<'a>) -> Result<Self> {
        Self::sparse([matrix.rows, matrix.width, matrix.entries], Storage::Compressed(matrix))
    }

    /// For a table that is read once: only a linear predictor can do without a copy by rows.
    pub fn from_transposed(matrix: Compressed<'a>) -> Result<Self> {
        let numbers = 2.0 * matrix.entries as f64 + matrix.width as f64;
        ensure_room(numbers, || "a copy of X by rows".into())?;
        let shape = [matrix.width, matrix.rows, matrix.entries];
        Self::sparse(shape, Storage::CompressedColumns(matrix, OnceLock::new()))
    }

    fn sparse([rows, columns, entries]: [usize; 3], storage: Storage<'a>) -> Result<Self> {
        super::ensure_room_for_columns(columns)?;
        let entries_per_row = entries.div_ceil(rows.max(1));
        Ok(Self { storage, rows, columns, names: &[], entries_per_row })
    }

    /// The same table, whose messages call the columns by these names.
    pub fn named(self, names: &'a [String]) -> Self {
        Self { names, ..self }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub(crate) fn entries_per_row(&self) -> usize {
        self.entries_per_row
    }

    /// Whether loops over the stored entries beat SIMD loops over whole blocks. A sparse matrix
    /// that is fairly full is read in dense blocks, and a frame with many levels in sparse ones.
    pub(crate) fn is_sparse(&self) -> bool {
        self.columns > 6 * self.entries_per_row + 16
    }

    /// Zeroes the origin wherever subtracting it would cost sparse blocks their sparsity.
    pub(crate) fn keep_sparse(&self, origin: &mut [f64]) {
        if self.is_sparse() {
            self.zero_where_partly_stored(origin);
        }
    }

    pub(super) fn zero_where_partly_stored(&self, origin: &mut [f64]) {
        match &self.storage {
            Storage::Columns(columns) => {
                for (first, column) in with_positions(columns) {
                    origin[first..][..column.indicators.unwrap_or(0)].fill(0.0);
                }
            }
            Storage::Compressed(matrix) => {
                let mut full = matrix.full_columns().iter().peekable();
                let partly_stored = (0..self.columns).filter(|at| full.next_if_eq(&at).is_none());
                partly_stored.for_each(|column| origin[column] = 0.0);
            }
            Storage::CompressedColumns(matrix, _) => {
                let partly_stored =
                    (0..self.columns).filter(|&at| matrix.span(at).len() < self.rows);
                partly_stored.for_each(|column| origin[column] = 0.0);
            }
            Storage::RowMajor(_) => {}
        }
    }

    /// Visits the row's stored entries as (column, value), in column order.
    #[inline(always)]
    pub(crate) fn each_entry(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match &self.storage {
            Storage::RowMajor(rows) => rows.each_entry(row, visit),
            Storage::Columns(columns) => {
                for (first, column) in with_positions(columns) {
                    column.entry(row).into_iter().for_each(|(offset, x)| visit(first + offset, x));
                }
            }
            Storage::Compressed(matrix) => matrix.each_entry(row, visit),
            Storage::CompressedColumns(matrix, by_rows) => {
                let rows = by_rows.get_or_init(|| SparseRows::transpose_of(matrix));
                rows.entries(row).for_each(|(column, value)| visit(column, value))
            }
        }
    }

    /// A hash that equal rows share, however they are stored.
    pub(crate) fn fingerprint(&self, row: usize) -> u64 {
        let mut hash = 0_u64;
        self.each_entry(row, |column, value| {
            if value != 0.0 {
                let mixed = hash.rotate_left(29) ^ value.to_bits() ^ column as u64;
                hash = mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            }
        });
        hash
    }

    /// Writes the row into `out`, which must start as zeros.
    pub(crate) fn read_row(&self, row: usize, out: &mut [f64]) {
        self.each_entry(row, |column, value| out[column] = value);
    }

    /// Reads the listed rows into `out` (row-major; zeros to start with) on several threads, and
    /// lets `finish` adjust each, given its place in the list.
    pub(crate) fn copy_rows(
        &self,
        rows: &[usize],
        out: &mut [f64],
        finish: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<()> {
        let per_task = (1_usize << 17).div_ceil(self.columns);
        let copy = |(task, out): (usize, &mut [f64])| {
            for (slot, out) in (task * per_task..).zip(out.chunks_exact_mut(self.columns)) {
                self.read_row(rows[slot], out);
                finish(slot, out);
            }
            Ok(())
        };
        parallel::reduce(out.chunks_mut(per_task * self.columns).enumerate(), copy, drop)
    }

    /// Writes the listed rows and columns in column order.
    pub fn take(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) -> Result<()> {
        self.ensure_usable()?;
        let inside = |list: &[usize], size| list.iter().all(|&index| index < size);
        ensure!(
            inside(rows, self.rows()) && inside(columns, self.columns()),
            "no such row or column in X"
        );
        let mut places = vec![None; self.columns()];
        columns.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
        for (slot, &row) in rows.iter().enumerate() {
            self.each_entry(row, |column, value| {
                places[column].into_iter().for_each(|place| out[place * rows.len() + slot] = value);
            });
            if slot % 64 == 0 {
                parallel::check_interrupt()?;
            }
        }
        Ok(())
    }

    /// Writes the rows, less `origin`, to the panel's columns from `first` on.
    pub(super) fn fill(&self, rows: Range<usize>, origin: &[f64], panel: &mut Panel, first: usize) {
        let Storage::Columns(columns) = &self.storage else {
            return self.gather(|slot| rows.start + slot, origin, panel, first);
        };
        for (position, column) in with_positions(columns) {
            column.fill(rows.clone(), &origin[position..], panel, first + position);
        }
    }

    /// As [`Self::fill`], with `row_of` giving the row that goes in each of the panel's rows.
    pub(super) fn gather(
        &self,
        row_of: impl Fn(usize) -> usize,
        origin: &[f64],
        panel: &mut Panel,
        first: usize,
    ) {
        match &self.storage {
            Storage::RowMajor(rows) => rows.gather(row_of, origin, panel, first),
            Storage::Columns(columns) => {
                let rows = Vec::from_iter((0..panel.rows()).map(row_of));
                for (position, column) in with_positions(columns) {
                    column.gather(&rows, &origin[position..], panel, first + position);
                }
            }
            _ => {
                for (column, origin) in origin.iter().enumerate() {
                    panel.values_mut(first + column).fill(0.0 - origin);
                }
                let (rows, stride) = (panel.rows(), panel.stride());
                let out = &mut panel.storage_mut()[first * stride..];
                for slot in 0..rows {
                    self.each_entry(row_of(slot), |column, x| {
                        out[column * stride + slot] = x - origin[column]
                    });
                }
            }
        }
    }

    /// Whether each row lies in one run of memory, so that short blocks are read as fast as long ones.
    pub(crate) fn is_row_major(&self) -> bool {
        matches!(self.storage, Storage::RowMajor(_))
    }

    /// Lists the memory that reading these rows will touch.
    pub(super) fn announce(&self, rows: Range<usize>, upcoming: &mut Upcoming) {
        match &self.storage {
            Storage::RowMajor(all) => all.announce(rows, upcoming),
            Storage::Columns(columns) => {
                columns.iter().for_each(|column| column.announce(rows.clone(), upcoming));
            }
            Storage::Compressed(_) | Storage::CompressedColumns(..) => {}
        }
    }

    pub(crate) fn describe_column(&self, column: usize) -> String {
        match self.names.get(column) {
            Some(name) => format!("column '{name}'"),
            None => format!("column {column}"),
        }
    }

    pub(crate) fn ensure_one_per_row(&self, argument: &str, length: usize) -> Result<()> {
        ensure!(
            length == self.rows,
            "inconsistent numbers of samples: X has {} rows, but {argument} has {length}",
            self.rows
        );
        Ok(())
    }

    pub(crate) fn ensure_offset(&self, offset: Option<Values>) -> Result<()> {
        offset.map_or(Ok(()), |offset| self.ensure_one_per_row("offset", offset.len()))
    }

    pub(crate) fn ensure_columns(&self, expected: usize) -> Result<()> {
        let found = self.columns;
        ensure!(found == expected, "X has {found} columns, but the model has {expected}");
        Ok(())
    }

    /// Names the first value that is NaN, infinite or too large to square.
    pub(crate) fn ensure_usable(&self) -> Result<()> {
        if matches!(&self.storage, Storage::RowMajor(rows) if rows.is_surely_usable()) {
            return Ok(());
        }
        for row in 0..self.rows {
            let mut offender = None;
            self.each_entry(row, |column, value| {
                if !super::is_usable(value) {
                    offender.get_or_insert((column, value));
                }
            });
            if let Some((column, value)) = offender {
                let place = || format!("row {row}, {}", self.describe_column(column));
                return super::ensure_usable(value, "X", place);
            }
        }
        Ok(())
    }
}

/// Each column, after its position in the model matrix.
pub(super) fn with_positions<'b, 'a>(
    columns: &'b [Column<'a>],
) -> impl Iterator<Item = (usize, &'b Column<'a>)> {
    columns
        .iter()
        .scan(0, |next, column| Some((std::mem::replace(next, *next + column.width()), column)))
}
