//! Rows, one at a time, in the coordinates in which a class's Ψ is the identity.

use super::Discriminant;
use super::density::Metric;
use crate::data::Table;
use crate::linalg::{self, column_of, transposed};
use crate::{Matrix, Result, parallel};

pub struct WhitenedRow<'a> {
    /// The row's index in X.
    pub index: usize,
    place: usize,
    rows: &'a [Matrix],
    means: &'a [Matrix],
}

impl WhitenedRow<'_> {
    /// Ψ^(−½)(x − μ), with the Ψ of `class` and the μ of `from`. A diagonal Ψ gives one entry for
    /// each column of X.
    pub fn gap(&self, class: usize, from: usize) -> impl Iterator<Item = f64> {
        let which = class % self.rows.len();
        let (x, mean) =
            (column_of(&self.rows[which], self.place), column_of(&self.means[which], from));
        x.iter().zip(mean).map(|(x, mean)| x - mean)
    }
}

impl Discriminant {
    /// Has `visit` fill each row's part of `out`, in tasks of `length` rows. `S` is scratch space.
    pub(super) fn map_whitened<S: Default>(
        &self,
        (x, length): (&Table, usize),
        out: &mut [f64],
        visit: impl Fn(WhitenedRow, &mut [f64], &mut S) + Sync,
    ) -> Result<()> {
        let (width, per_row) = (self.centre.len() + 1, (out.len() / x.rows().max(1)).max(1));
        let means = &self.whitened(&self.offsets.clone().insert_row(0, 1.0))?;
        let fill = |(task, out): (usize, &mut [f64])| {
            let (first, mut rows) = (task * length, linalg::zeros(width, out.len() / per_row));
            for (row, values) in (first..).zip(rows.as_mut_slice().chunks_exact_mut(width)) {
                x.read_row(row, &mut values[1..]);
                values[1..].iter_mut().zip(&self.centre).for_each(|(x, centre)| *x -= centre);
                values[0] = 1.0;
            }
            let (rows, mut scratch) = (&self.whitened(&rows)?, S::default());
            for (place, out) in out.chunks_exact_mut(per_row).enumerate() {
                visit(WhitenedRow { index: first + place, place, rows, means }, out, &mut scratch);
            }
            Ok(())
        };
        parallel::reduce(out.chunks_mut(length * per_row).enumerate(), fill, drop)
    }

    /// Columns [1, x − centre] in the coordinates of each class's Ψ, or of the one that they share.
    fn whitened(&self, points: &Matrix) -> Result<Vec<Matrix>> {
        let count = if matches!(self.metric, Metric::Shared { .. }) { 1 } else { self.classes() };
        let whiten = |class| match &self.metric {
            Metric::Diagonal(inverses) => {
                let mut scaled = points.clone().remove_row(0);
                linalg::scale_rows(&mut scaled, column_of(inverses, class));
                Ok(scaled)
            }
            metric => linalg::product(transposed(metric.of(class)), points),
        };
        (0..count).map(whiten).collect()
    }
}
