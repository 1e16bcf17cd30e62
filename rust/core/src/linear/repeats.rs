//! Where the columns can fit any y, a repeated row or a weight above 1 would prove that there is no
//! noise: with m distinct rows of total weight n, the evidence grows as σ^(m − n) towards σ = 0.
//! So a model that learns the noise there multiplies every weight by m/n.

use std::borrow::Cow;

use super::Description;
use super::distinct::first_of_each;
use super::dual::Dual;
use super::primal::Primal;
use super::summary::{KeptRows, Store, Summary};
use crate::data::{Dataset, Table};
use crate::{Result, Vector};

/// The cells of a table are told apart by at most this many factors.
const MOST_FACTORS: usize = 4;

impl Summary {
    /// The rows as a model should weigh them: as they are, if its prior keeps the noise from zero.
    pub(crate) fn weighed(
        &self,
        intercept: bool,
        lets_noise_vanish: bool,
    ) -> Result<(Cow<'_, Self>, Description)> {
        let mut data = self.describe(intercept)?;
        let kept = self.rows_if_few().filter(|_| lets_noise_vanish);
        let count = |kept: &KeptRows| kept.with_dataset(|rows| self.count_copied(rows, &data));
        let Some(distinct) = kept.map(count).transpose()?.flatten() else {
            return Ok((Cow::Borrowed(self), data));
        };
        data.weight = distinct as f64;
        Ok((Cow::Owned(self.with_weight(data.weight)), data))
    }

    /// How many rows differ, if their copies would pass for proof that there is no noise.
    fn count_copied(&self, rows: &Dataset, data: &Description) -> Result<Option<usize>> {
        let Some(distinct) = first_of_each(rows, self.weight) else { return Ok(None) };
        let (count, rank) = (distinct.len(), self.rank(data)?);
        let fits_any = count <= rank + usize::from(data.intercept);
        Ok((fits_any && !are_cells((rows.x, &distinct), rank, data)).then_some(count))
    }

    fn rank(&self, data: &Description) -> Result<usize> {
        match &self.store {
            Store::Factor(factor) => {
                let open = Primal::new(factor, data.intercept).remove_dependence(data)?;
                Ok(self.columns - open.len())
            }
            Store::Rows(kept) => {
                let (mean, deviations) =
                    (Vector::zeros(self.columns), data.scales().map(f64::recip));
                Ok(Dual::from_rows(kept, &mean, deviations, data)?
                    .spectrum(data)?
                    .eigenvalues
                    .len())
            }
        }
    }
}

/// Whether the rows are the cells of a small table, which fill up without being copied: they count
/// twice on average, and the indicators of a few factors are enough to give the columns' rank.
fn are_cells((x, rows): (&Table, &[usize]), rank: usize, data: &Description) -> bool {
    if data.weight < (2 * rows.len()) as f64 || data.varying() > 2 * rows.len() {
        return false;
    }
    let mut columns = vec![Vec::new(); x.columns()];
    for &row in rows {
        x.each_entry(row, |column, value| columns[column].push(value));
    }
    let stored = columns.into_iter().filter(|values| !values.is_empty());
    let marked = Vec::from_iter(stored.filter_map(|mut values| {
        values.resize(rows.len(), 0.0);
        let first = values[0];
        values.retain(|&value| value != first);
        let is_indicator = values.first().is_some_and(|second| values.iter().all(|x| x == second));
        is_indicator.then(|| values.len().min(rows.len() - values.len()))
    }));
    // With no intercept, a column of ones adds to the rank and marks nothing.
    marked.len() >= rank.min(rows.len() - 1)
        && marked.iter().sum::<usize>() <= MOST_FACTORS * rows.len()
}
