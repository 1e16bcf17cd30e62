//! The dense block that the kernels work on.

/// Panels hold a multiple of this many rows: four registers of the widest instruction set.
pub const GRAIN: usize = 32;
const CACHE_LINE: usize = 8;

/// A column-major block whose columns start on cache lines and are padded to [`GRAIN`] rows.
#[derive(Default)]
pub struct Panel {
    storage: Vec<f64>,
    start: usize,
    stride: usize,
    rows: usize,
    columns: usize,
}

impl Panel {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut panel = Self::default();
        panel.reshape(rows, columns);
        panel
    }

    pub fn from_matrix(matrix: &crate::Matrix) -> Self {
        let mut panel = Self::zeros(matrix.nrows(), matrix.ncols());
        for (index, column) in matrix.column_iter().enumerate() {
            panel.values_mut(index).copy_from_slice(column.as_slice());
        }
        panel
    }

    /// Changes the shape, reusing the storage. The contents, padding included, are arbitrary.
    #[inline]
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        // An odd number of lines between columns spreads them over all cache sets.
        self.stride = rows.next_multiple_of(GRAIN) + CACHE_LINE;
        (self.rows, self.columns) = (rows, columns);
        let needed = self.stride * columns + CACHE_LINE;
        if self.storage.len() < needed {
            self.storage = vec![0.0; needed];
            self.start = self.storage.as_ptr().addr().wrapping_neg() / 8 % CACHE_LINE;
        }
    }

    /// Sets every column's padding to zero.
    pub fn clear_padding(&mut self) {
        let rows = self.rows;
        if rows < self.padded_rows() {
            (0..self.columns).for_each(|column| self.column_mut(column)[rows..].fill(0.0));
        }
    }

    /// Copies into the columns from `first` on of a row-major array that is `width` wide.
    pub fn copy_to_rows(&self, out: &mut [f64], width: usize, first: usize) {
        if width == 1 {
            return out.copy_from_slice(self.values(0));
        }
        for (row, out) in out.chunks_exact_mut(width).enumerate() {
            let values = self.storage()[row..].iter().step_by(self.stride);
            out[first..].iter_mut().zip(values).for_each(|(out, value)| *out = *value);
        }
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn padded_rows(&self) -> usize {
        self.stride - CACHE_LINE
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// All columns, each `stride` long.
    #[inline(always)]
    pub fn storage(&self) -> &[f64] {
        &self.storage[self.start..][..self.stride * self.columns]
    }

    #[inline(always)]
    pub fn storage_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..][..self.stride * self.columns]
    }

    /// A column with its padding.
    #[inline(always)]
    pub fn column(&self, index: usize) -> &[f64] {
        &self.storage[self.start + index * self.stride..][..self.padded_rows()]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, index: usize) -> &mut [f64] {
        let rows = self.padded_rows();
        &mut self.storage[self.start + index * self.stride..][..rows]
    }

    /// A column without its padding.
    #[inline(always)]
    pub fn values(&self, index: usize) -> &[f64] {
        &self.column(index)[..self.rows]
    }

    #[inline(always)]
    pub fn values_mut(&mut self, index: usize) -> &mut [f64] {
        let rows = self.rows;
        &mut self.column_mut(index)[..rows]
    }
}
