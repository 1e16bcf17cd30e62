//! Telling a few distinct rows from their copies, without reading far into ordinary data.

use std::collections::HashMap;

use super::summary::KeptRows;
use crate::data::Dataset;
use crate::{Result, Vector, parallel};

/// Adds rows to those kept beside a factor, or drops them all once no repeat can mislead: when too
/// many differ, or two show the noise. Most data do that in their first rows, and are not copied.
/// A failure changes nothing.
pub(super) fn keep_if_few(few: &mut Option<KeptRows>, data: &Dataset) -> Result<()> {
    let Some(kept) = few else { return Ok(()) };
    let most = data.x.columns() + 1;
    if kept.y.len() + data.weights.counted <= most {
        return kept.append(data, &Vec::from_iter(data.counted_rows()));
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
            for (step, row) in spread.chain(part.counted_rows()).enumerate() {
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
pub(super) fn first_of_each(data: &Dataset, weight: f64) -> Option<Vec<usize>> {
    let repeat = |rows: usize| weight > rows as f64 + 1e-9;
    let (mut seen, mut firsts) = (Seen::default(), Vec::new());
    let are_copies = repeat(distinct_targets(&[data], usize::MAX))
        && data.counted_rows().all(|row| seen.agrees(data, row, &mut firsts));
    (are_copies && firsts.len() > 1 && repeat(firsts.len())).then_some(firsts)
}

/// The first of some equal rows takes the weight of them all, and leaves the others with none.
pub fn merged_weights(data: &Dataset) -> Vector {
    let (mut seen, mut weights) = (Seen::default(), Vector::zeros(data.x.rows()));
    data.counted_rows().for_each(|row| weights[seen.first(data, row).0] += data.weights.get(row));
    weights
}

/// The first row and y of each x so far, by its fingerprint.
#[derive(Default)]
struct Seen(HashMap<u64, (usize, f64)>);

impl Seen {
    fn first(&mut self, data: &Dataset, row: usize) -> (usize, f64) {
        *self.0.entry(data.x.fingerprint(row)).or_insert((row, data.y.get(row)))
    }

    /// False if the row's x has had another y. A new x is noted in `firsts`.
    fn agrees(&mut self, data: &Dataset, row: usize, firsts: &mut Vec<usize>) -> bool {
        let (known, (_, y)) = (self.0.len(), self.first(data, row));
        firsts.extend((self.0.len() > known).then_some(row));
        y == data.y.get(row)
    }
}

/// The different values of y in the first `rows` rows: a lower bound that reads nothing of X.
fn distinct_targets(parts: &[&Dataset], rows: usize) -> usize {
    let each = parts.iter().flat_map(|part| part.counted_rows().map(|row| part.y.get(row)));
    let mut targets = Vec::from_iter(each.take(rows));
    targets.sort_unstable_by(f64::total_cmp);
    targets.dedup();
    targets.len()
}
