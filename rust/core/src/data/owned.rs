//! A copy of some rows, dense or sparse as they came, for models that are wider than they are long.

use serde::{Deserialize, Serialize};

use super::Table;
use super::sparse_rows::SparseRows;
use crate::stored::Shaped;
use crate::{Result, ensure_room};

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum OwnedRows {
    Dense {
        width: usize,
        #[serde(with = "crate::stored")]
        values: Vec<f64>,
    },
    Sparse(SparseRows),
}

impl OwnedRows {
    /// No rows yet, in the form that suits `x`.
    pub fn like(x: &Table) -> Self {
        match x.is_sparse() {
            true => Self::Sparse(SparseRows::new(x.columns())),
            false => Self::Dense { width: x.columns(), values: Vec::new() },
        }
    }

    pub fn append(&mut self, x: &Table, rows: &[usize]) -> Result<()> {
        match self {
            Self::Dense { width, values } => {
                let needed = values.len() + rows.len() * *width;
                ensure_room(2.0 * needed as f64, || format!("keeping rows of {width} columns"))?;
                let mut new = vec![0.0; rows.len() * *width];
                x.copy_rows(rows, &mut new, |_, _| {})?;
                if values.is_empty() { *values = new } else { values.append(&mut new) }
            }
            Self::Sparse(sparse) => {
                for &row in rows {
                    x.each_entry(row, |column, value| sparse.push(column, value));
                    sparse.end_row();
                }
            }
        }
        Ok(())
    }

    /// The rows whose column j is column `sources[j]` of these, or zero for `None`.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        match self {
            Self::Dense { width, values } => {
                let pick =
                    |row: &[f64], source: &Option<usize>| source.map_or(0.0, |source| row[source]);
                let rows = values.chunks_exact(*width);
                ensure_room((rows.len() * sources.len()) as f64, || {
                    format!("keeping rows of {} columns", sources.len())
                })?;
                let values = rows
                    .flat_map(|row| sources.iter().map(move |source| pick(row, source)))
                    .collect();
                Ok(Self::Dense { width: sources.len(), values })
            }
            Self::Sparse(sparse) => {
                let (old, mut new) = (sparse.transpose(), SparseRows::new(sparse.rows()));
                for source in sources {
                    source
                        .iter()
                        .flat_map(|&source| old.entries(source))
                        .for_each(|(row, x)| new.push(row, x));
                    new.end_row();
                }
                Ok(Self::Sparse(new.transpose()))
            }
        }
    }

    pub fn has_shape(&self, rows: usize, columns: usize) -> bool {
        match self {
            Self::Dense { width, values } => {
                *width == columns && Some(values.len()) == rows.checked_mul(columns)
            }
            Self::Sparse(sparse) => sparse.has_columns(columns) && sparse.rows() == rows,
        }
    }

    /// The memory taken, in floats.
    pub fn numbers(&self) -> usize {
        match self {
            Self::Dense { values, .. } => values.len(),
            Self::Sparse(sparse) => sparse.numbers(),
        }
    }

    pub fn table(&self) -> Result<Table<'_>> {
        match self {
            Self::Dense { width, values } => Ok(Table::from_rows(values, *width)),
            Self::Sparse(sparse) => sparse.table(),
        }
    }
}
