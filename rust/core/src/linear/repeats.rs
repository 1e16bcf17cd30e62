//! Where the columns can fit any y, a repeated row or a weight above 1 would prove that there is no
//! noise: with m distinct rows of total weight n, the evidence grows as σ^(m − n) towards σ = 0.
//! Where they nearly can, n − rank degrees of freedom would be claimed for m − rank residuals.
//! So while m is under twice the rank, a model that learns the noise multiplies every weight by m/n.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Description;
use super::dual::Dual;
use super::primal::Primal;
use super::summary::{KeptRows, Store, Summary};
use crate::data::{Dataset, Table};
use crate::{Result, Vector, parallel};

/// A fit that leaves less noise than this, relative to the scale of y, is exact.
const EXACT_FIT: f64 = 1e-9;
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

    /// How many rows differ, if their copies would pass for evidence of low noise.
    fn count_copied(&self, rows: &Dataset, data: &Description) -> Result<Option<usize>> {
        let Some(distinct) = first_of_each(rows, self.weight) else { return Ok(None) };
        let (count, (rank, residual)) = (distinct.len(), self.least_squares(data)?);
        let noise = EXACT_FIT * data.target.scale(data.intercept);
        let is_exact = residual <= (data.weight * noise * noise).max(16.0 * data.least_residual());
        let fits_any = count <= rank + usize::from(data.intercept);
        // An exact fit with a row to spare does show that there is no noise.
        let misleads = fits_any || (count < 2 * rank && !is_exact);
        Ok((misleads && !are_cells((rows.x, &distinct), rank, data)).then_some(count))
    }

    /// The rank of the columns, and the sum of squares that they leave.
    fn least_squares(&self, data: &Description) -> Result<(usize, f64)> {
        match &self.store {
            Store::Factor(factor) => {
                let mut primal = Primal::new(factor, data.intercept);
                let open = primal.remove_dependence(data)?;
                Ok((self.columns - open.len(), primal.residual()))
            }
            Store::Rows(kept) => {
                let (mean, deviations) =
                    (Vector::zeros(self.columns), data.scales().map(f64::recip));
                let spectrum = Dual::from_rows(kept, &mean, deviations, data)?.spectrum(data)?;
                Ok((spectrum.eigenvalues.len(), spectrum.residual))
            }
        }
    }
}

/// Adds rows to those kept beside a factor, or drops them all once no repeat can mislead: when too
/// many differ, or two show the noise. Most data do that in their first rows, and are not copied.
/// A failure changes nothing.
pub(super) fn keep_if_few(few: &mut Option<KeptRows>, data: &Dataset) -> Result<()> {
    let Some(kept) = few else { return Ok(()) };
    let most = (2 * data.x.columns()).saturating_sub(1).max(data.x.columns() + 1);
    if kept.y.len() + data.weights.counted <= most {
        return kept.append(data, &Vec::from_iter(counted(data)));
    }
    *few = kept.with_dataset(|earlier| {
        let parts = [earlier, data];
        if distinct_targets(&parts, most + 1) > most {
            return Ok(None);
        }
        let mut seen = Seen::default();
        let mut both = KeptRows::like(earlier.x);
        let mut firsts = [Vec::new(), Vec::new()];
        for (part, firsts) in parts.iter().zip(&mut firsts) {
            // Sorted rows can be alike for a long way, so a spread of them goes first.
            let spread = (0..part.x.rows()).step_by(part.x.rows() / 256 + 1);
            let spread = spread.filter(|&row| part.weights.get(row) > 0.0);
            for (step, row) in spread.chain(counted(part)).enumerate() {
                if !seen.agrees(part, row, firsts) || seen.0.len() > most {
                    return Ok(None);
                }
                if step % 4096 == 4095 {
                    parallel::check_interrupt()?;
                }
            }
        }
        parts.iter().zip(&firsts).try_for_each(|(part, rows)| both.append(part, rows))?;
        Ok(Some(both))
    })?;
    Ok(())
}

/// How many rows differ, if some count twice. Two that share their x and not their y show the
/// noise, and give `None`.
pub fn distinct_among_repeats(data: &Dataset) -> Option<usize> {
    first_of_each(data, data.weights.total).map(|rows| rows.len())
}

/// Where each distinct row first stands, if they are fewer than `weight` and show no noise.
fn first_of_each(data: &Dataset, weight: f64) -> Option<Vec<usize>> {
    let repeat = |rows: usize| weight > rows as f64 + 1e-9;
    let (mut seen, mut firsts) = (Seen::default(), Vec::new());
    let are_copies = repeat(distinct_targets(&[data], usize::MAX))
        && counted(data).all(|row| seen.agrees(data, row, &mut firsts));
    (are_copies && firsts.len() > 1 && repeat(firsts.len())).then_some(firsts)
}

/// The y of each x so far, by its fingerprint.
#[derive(Default)]
struct Seen(HashMap<u64, f64>);

impl Seen {
    /// False if the row's x has had another y. A new x is noted in `firsts`.
    fn agrees(&mut self, data: &Dataset, row: usize, firsts: &mut Vec<usize>) -> bool {
        let first = || {
            firsts.push(row);
            data.y.get(row)
        };
        *self.0.entry(data.x.fingerprint(row)).or_insert_with(first) == data.y.get(row)
    }
}

fn counted(data: &Dataset) -> impl Iterator<Item = usize> {
    (0..data.x.rows()).filter(|&row| data.weights.get(row) > 0.0)
}

/// The different values of y in the first `rows` rows: a lower bound that reads nothing of X.
fn distinct_targets(parts: &[&Dataset], rows: usize) -> usize {
    let each = parts.iter().flat_map(|part| counted(part).map(|row| part.y.get(row)));
    let mut targets = Vec::from_iter(each.take(rows));
    targets.sort_unstable_by(f64::total_cmp);
    targets.dedup();
    targets.len()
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
