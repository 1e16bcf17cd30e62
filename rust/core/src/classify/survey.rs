//! The first look at the rows: how many each class has, and each column's location and scale.

use serde::{Deserialize, Serialize};

use super::Cases;
use crate::Result;
use crate::data::{ColumnSummary, Design, summarise_columns};

#[derive(Clone, Serialize, Deserialize)]
pub struct Survey {
    pub(super) rows: usize,
    /// How many rows have a weight above zero.
    pub(super) counted: usize,
    /// With one linear predictor, the weighted sums of 1 − y and of y.
    pub(super) class_weights: Vec<f64>,
    /// The weighted sum of the offsets.
    pub(super) offsets: f64,
    pub(super) columns: Vec<ColumnSummary>,
    /// 1 for each column that can be centred without losing sparsity, and 0 for the rest.
    centrable: Vec<f64>,
}

impl Survey {
    pub(super) fn of(cases: &Cases, classes: usize) -> Result<Self> {
        let (data, weights) = (&cases.data, cases.data.weights);
        let columns = match weights.counted {
            0 => {
                data.x.ensure_usable().map(|()| vec![ColumnSummary::default(); data.x.columns()])?
            }
            _ => summarise_columns(&Design::centred(data.x, None, &weights), data)?,
        };
        let mut centrable = vec![1.0; columns.len()];
        if data.x.rows() > 0 {
            data.x.keep_sparse(&mut centrable);
        }
        let weighted = |offset: crate::data::Values| {
            (0..offset.len()).map(|row| offset.get(row) * weights.get(row)).sum()
        };
        let (class_weights, offsets) =
            (class_weights(cases, classes), cases.offset.map_or(0.0, weighted));
        Ok(Self {
            rows: data.x.rows(),
            counted: weights.counted,
            class_weights,
            offsets,
            columns,
            centrable,
        })
    }

    pub(super) fn merge(&mut self, other: Self) {
        let weights = (self.weight(), other.weight());
        self.columns
            .iter_mut()
            .zip(other.columns)
            .for_each(|(own, other)| own.merge(other, weights));
        self.centrable.iter_mut().zip(other.centrable).for_each(|(own, other)| *own *= other);
        crate::kernels::add_scaled(&mut self.class_weights, 1.0, &other.class_weights);
        self.rows += other.rows;
        self.counted += other.counted;
        self.offsets += other.offsets;
    }

    pub(super) fn weight(&self) -> f64 {
        self.class_weights.iter().sum()
    }

    /// Where to measure the columns from: near their means if there is an intercept.
    pub(super) fn origin(&self, intercept: bool) -> Vec<f64> {
        let centre = |(column, centrable): (&ColumnSummary, &f64)| {
            column.spread.mean * centrable * f64::from(intercept)
        };
        self.columns.iter().zip(&self.centrable).map(centre).collect()
    }

    /// About how many rows the rarest class has.
    pub(super) fn rarest_rows(&self) -> f64 {
        self.class_weights.iter().fold(f64::INFINITY, |least, weight| weight.min(least))
            / self.weight()
            * self.counted as f64
    }
}

fn class_weights(cases: &Cases, classes: usize) -> Vec<f64> {
    const BLOCK: usize = 1024;
    let (data, mut totals, mut labels) = (&cases.data, vec![0.0; classes], [0.0; BLOCK]);
    for start in (0..data.x.rows()).step_by(BLOCK) {
        let labels = &mut labels[..BLOCK.min(data.x.rows() - start)];
        data.y.read(start, 0.0, labels);
        if classes == 2 && data.weights.values.is_none() {
            // Adding row by row to two totals would wait on memory at every row.
            let events = crate::kernels::dot(labels, &[1.0; BLOCK][..labels.len()]);
            (totals[0], totals[1]) = (totals[0] + labels.len() as f64 - events, totals[1] + events);
        } else if classes == 2 {
            (totals[0], totals[1]) =
                (start..).zip(labels).fold((totals[0], totals[1]), |sums, (row, y)| {
                    let weight = data.weights.get(row);
                    (sums.0 + weight * (1.0 - *y), sums.1 + weight * *y)
                });
        } else {
            (start..)
                .zip(labels)
                .for_each(|(row, label)| totals[*label as usize] += data.weights.get(row));
        }
    }
    totals
}
