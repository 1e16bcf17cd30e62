//! All that the generative classifier needs of the rows: for each class, the total weight, each
//! column's first four moments and, unless the covariance is diagonal, a factor of the scatter.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shape::Shape;
use crate::data::{ColumnSummary, Dataset, Spread};
use crate::linear::Factor;
use crate::stored::{Array, Shaped, Stored};
use crate::{Matrix, Result, Vector, ensure, ensure_room, linalg};

#[derive(Clone, Serialize, Deserialize)]
pub struct ClassSummaries {
    pub(super) columns: usize,
    /// Whether the classes have factors.
    pub factored: bool,
    /// `None` for a class with no rows.
    pub(super) classes: Vec<Option<Arc<ClassSummary>>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ClassSummary {
    pub weight: f64,
    #[serde(with = "crate::stored")]
    pub columns: Vec<ColumnSummary>,
    /// Empty only while the pass has yet to find them.
    #[serde(with = "crate::stored")]
    pub shapes: Vec<Shape>,
    /// Its y is zero.
    pub factor: Option<Factor>,
}

impl ClassSummaries {
    /// `data.y` holds each row's class, as an index under `classes`.
    pub fn new(data: &Dataset, classes: usize, factored: bool) -> Result<Self> {
        let columns = data.x.columns();
        ensure_room_for(classes, columns, factored)?;
        let classes = super::pass::summarise(data, classes, factored)?;
        Ok(Self { columns, factored, classes })
    }

    /// Each class's total weight.
    pub fn weights(&self) -> Vec<f64> {
        self.classes.iter().map(|class| class.as_ref().map_or(0.0, |class| class.weight)).collect()
    }

    pub fn merged(&self, other: &Self) -> Result<Self> {
        let shape = |of: &Self| (of.columns, of.factored, of.classes.len());
        ensure!(shape(self) == shape(other), "the summaries differ in their columns or classes");
        let both = self.classes.iter().zip(&other.classes).map(|pair| match pair {
            (Some(own), Some(other)) => Ok(Some(own.merged(other)?.into())),
            (own, other) => Ok(own.as_ref().or(other.as_ref()).cloned()),
        });
        Ok(Self { classes: both.collect::<Result<_>>()?, ..*self })
    }

    /// The summaries whose column j is column `sources[j]` of these, or zero for `None`.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        ensure!(sources.iter().flatten().all(|&source| source < self.columns), "no such column");
        ensure_room_for(self.classes.len(), sources.len(), self.factored)?;
        let classes = self.classes.iter().map(|class| {
            class.as_ref().map(|class| class.rearranged(sources).map(Arc::new)).transpose()
        });
        Ok(Self { columns: sources.len(), classes: classes.collect::<Result<_>>()?, ..*self })
    }

    /// The summaries whose class k is class `sources[k]` of these, or has no rows for `None`.
    pub fn relabelled(&self, sources: &[Option<usize>]) -> Self {
        let classes = sources.iter().map(|&source| self.classes.get(source?)?.clone()).collect();
        Self { classes, ..*self }
    }

    /// The classes that have rows.
    pub(super) fn seen(&self) -> impl Iterator<Item = &ClassSummary> + Clone {
        self.classes.iter().flatten().map(|class| &**class)
    }

    /// Each column over all the classes.
    pub(super) fn overall(&self) -> Vec<ColumnSummary> {
        let (mut columns, mut weight) = (vec![ColumnSummary::default(); self.columns], 0.0);
        for class in self.seen() {
            class.add_columns_to(&mut columns, weight);
            weight += class.weight;
        }
        columns
    }
}

impl ClassSummary {
    pub fn mean(&self) -> Vector {
        let means = match &self.factor {
            // These do not drift, however many summaries were merged.
            Some(factor) => factor.spreads().iter().map(|spread| spread.mean).collect(),
            None => self.columns.iter().map(|column| column.spread.mean).collect::<Vec<_>>(),
        };
        Vector::from_column_slice(&means[..self.columns.len()])
    }

    /// The column's sum of squares about its mean.
    pub fn squares(&self, column: usize) -> f64 {
        self.weight * self.columns[column].spread.deviation.powi(2)
    }

    /// The factor of the scatter about the mean.
    pub fn lower(&self) -> Matrix {
        let lower = self.factor.as_ref().map(|factor| factor.about_centre(true).1);
        linalg::block(&lower.unwrap_or_default(), 0..self.columns.len())
    }

    /// The same without its columns of zeros, so with few for few rows.
    pub fn root(&self) -> Matrix {
        super::columns::used_columns(self.lower())
    }

    fn add_columns_to(&self, columns: &mut [ColumnSummary], their_weight: f64) {
        for (column, own) in columns.iter_mut().zip(&self.columns) {
            column.merge(*own, (their_weight, self.weight));
        }
    }

    fn merged(&self, other: &Self) -> Result<Self> {
        let mut columns = self.columns.clone();
        other.add_columns_to(&mut columns, self.weight);
        let factors = self.factor.clone().zip(other.factor.as_ref());
        let factor = factors.map(|(own, other)| own.merged(other)).transpose()?;
        let shapes = Vec::from_iter(columns.iter().enumerate().map(|(j, union)| {
            let parts = [self, other].map(|of| (of.shapes[j], of.columns[j].spread, of.weight));
            Shape::merged(parts, union.spread)
        }));
        Ok(Self { weight: self.weight + other.weight, columns, shapes, factor })
    }

    fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        let zeros = ColumnSummary { two_valued: true, ..Default::default() };
        let pick = |at: usize| (self.columns[at], self.shapes[at]);
        let (columns, shapes) =
            sources.iter().map(|source| source.map_or((zeros, Shape::default()), pick)).unzip();
        let factor = self.factor.as_ref().map(|factor| factor.rearranged(sources)).transpose()?;
        Ok(Self { weight: self.weight, columns, shapes, factor })
    }
}

fn ensure_room_for(classes: usize, columns: usize, factored: bool) -> Result<()> {
    let each = (columns as f64 + 2.0) * if factored { columns as f64 + 10.0 } else { 10.0 };
    ensure_room((3.0 * classes as f64 + 6.0) * each, || {
        let hint = if factored { " (far less with covariance=\"diagonal\")" } else { "" };
        format!("a fit of {classes} classes and {columns} columns{hint}")
    })
}

impl Stored for Vec<ColumnSummary> {
    fn to_array(&self) -> Result<Array> {
        let values =
            self.iter().flat_map(|&ColumnSummary { spread, least, greatest, two_valued }| {
                [spread.mean, spread.deviation, least, greatest, two_valued.into()]
            });
        Matrix::from_iterator(5, self.len(), values).to_array()
    }

    fn from_array(array: &Array) -> Option<Self> {
        let matrix = Matrix::from_array(array).filter(|matrix| matrix.nrows() == 5)?;
        let column = |&[mean, deviation, least, greatest, two_valued]: &[f64; 5]| ColumnSummary {
            spread: Spread { mean, deviation },
            least,
            greatest,
            two_valued: two_valued != 0.0,
        };
        Some(matrix.as_slice().as_chunks().0.iter().map(column).collect())
    }
}

impl Shaped for ClassSummaries {
    fn has_columns(&self, columns: usize) -> bool {
        let is_whole = |class: &ClassSummary| {
            class.columns.len() == columns
                && class.shapes.len() == columns
                && class
                    .factor
                    .as_ref()
                    .map_or(!self.factored, |factor| factor.has_columns(columns))
        };
        self.columns == columns && self.seen().all(is_whole)
    }
}
