//! Owned sparse rows, and the loops over their entries.

use serde::{Deserialize, Serialize};

use super::{Compressed, Floats, Indices, Table};
use crate::stored::Shaped;
use crate::{Matrix, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct SparseRows {
    pub width: usize,
    #[serde(with = "crate::stored")]
    starts: Vec<usize>,
    #[serde(with = "crate::stored")]
    columns: Vec<usize>,
    #[serde(with = "crate::stored")]
    values: Vec<f64>,
}

impl SparseRows {
    pub fn new(width: usize) -> Self {
        Self { width, starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.columns.clear();
        self.values.clear();
    }

    /// Adds an entry to the row being built; its columns must rise.
    #[inline(always)]
    pub fn push(&mut self, column: usize, value: f64) {
        self.columns.push(column);
        self.values.push(value);
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.values.len());
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The memory taken, in floats.
    pub fn numbers(&self) -> usize {
        self.starts.len() + self.columns.len() + self.values.len()
    }

    pub fn row(&self, row: usize) -> (&[usize], &[f64]) {
        let span = self.starts[row]..self.starts[row + 1];
        (&self.columns[span.clone()], &self.values[span])
    }

    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let (columns, values) = self.row(row);
        columns.iter().copied().zip(values.iter().copied())
    }

    pub fn table(&self) -> Result<Table<'_>> {
        Table::from_compressed(self.borrowed()?)
    }

    pub fn transpose(&self) -> Self {
        Self::transpose_of(&self.borrowed().expect("owned rows are sound"))
    }

    pub(super) fn transpose_of(matrix: &Compressed) -> Self {
        let mut starts = vec![0; matrix.width + 2];
        (0..matrix.rows)
            .for_each(|row| matrix.each_entry(row, |column, _| starts[column + 2] += 1));
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let (mut columns, mut values) = (vec![0; matrix.entries], vec![0.0; matrix.entries]);
        for row in 0..matrix.rows {
            matrix.each_entry(row, |column, value| {
                // This moves from the start of the new row to its end, which starts the next.
                let next = &mut starts[column + 1];
                (columns[*next], values[*next]) = (row, value);
                *next += 1;
            });
        }
        starts.pop();
        Self { width: matrix.rows, starts, columns, values }
    }

    fn borrowed(&self) -> Result<Compressed<'_>> {
        let indices = Indices::Native(&self.starts, &self.columns);
        Compressed::new(self.width, indices, Floats::F64(&self.values))
    }

    pub fn scale_rows(&mut self, factors: &[f64]) {
        for (span, factor) in self.starts.windows(2).zip(factors) {
            self.values[span[0]..span[1]].iter_mut().for_each(|value| *value *= factor);
        }
    }

    /// `out = self · vector`
    pub fn multiply(&self, vector: &[f64], out: &mut [f64]) {
        for (row, out) in out[..self.rows()].iter_mut().enumerate() {
            *out = self.entries(row).map(|(column, value)| value * vector[column]).sum();
        }
    }

    /// `out += selfᵀ · vector`
    pub fn add_transposed(&self, vector: &[f64], out: &mut [f64]) {
        for (row, factor) in vector[..self.rows()].iter().enumerate() {
            self.entries(row).for_each(|(column, value)| out[column] += factor * value);
        }
    }

    /// Adds `selfᵀ self` to the lower triangle of `out`.
    pub fn add_gram(&self, out: &mut [f64]) {
        for row in 0..self.rows() {
            let (columns, values) = self.row(row);
            for (place, (&column, &factor)) in columns.iter().zip(values).enumerate() {
                let out = &mut out[column * self.width..][..self.width];
                for (&other, value) in columns[place..].iter().zip(&values[place..]) {
                    out[other] += factor * value;
                }
            }
        }
    }

    /// xᵀMx for a row x and symmetric M, and the sum of its diagonal terms, which shows how much
    /// has cancelled.
    pub fn quadratic_form(&self, row: usize, symmetric: &Matrix) -> (f64, f64) {
        let (columns, values) = self.row(row);
        let (mut diagonal, mut below) = (0.0, 0.0);
        for (place, (&column, &factor)) in columns.iter().zip(values).enumerate() {
            let entries = &symmetric.as_slice()[column * self.width..][..self.width];
            let later = columns[place + 1..].iter().zip(&values[place + 1..]);
            below += factor * later.map(|(&other, value)| entries[other] * value).sum::<f64>();
            diagonal += factor * factor * entries[column];
        }
        (diagonal + 2.0 * below, diagonal)
    }
}

impl Shaped for SparseRows {
    fn has_columns(&self, columns: usize) -> bool {
        let lengths = [self.columns.len(), self.values.len()];
        self.width == columns
            && self.starts.last().is_some_and(|&end| lengths == [end; 2])
            && self.table().is_ok()
    }
}
