//! Where the columns can fit any y, a repeated row or a weight above 1 would prove that there is no
//! noise: with m distinct rows of total weight n, the evidence grows as σ^(m − n) towards σ = 0.
//! So a model that learns the noise there multiplies every weight by m/n.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::Description;
use super::dual::Dual;
use super::factor::Factor;
use super::primal::Primal;
use super::summary::{KeptRows, Store, Summary};
use crate::data::Dataset;
use crate::{Result, Vector};

/// A fit that leaves less noise than this, relative to the scale of y, is exact.
const EXACT_FIT: f64 = 1e-9;

impl Summary {
    /// The rows as a model should weigh them: as they are, if its prior keeps the noise from zero.
    pub(crate) fn weighed(
        &self,
        intercept: bool,
        lets_noise_vanish: bool,
    ) -> Result<(Cow<'_, Self>, Description)> {
        let mut data = self.describe(intercept)?;
        let distinct = match &self.store {
            _ if !lets_noise_vanish => None,
            Store::Rows(kept) => interpolated_rows(kept, &data)?,
            Store::Factor(factor) => interpolated_rank(factor, &data)?,
        };
        match distinct {
            Some(rows) if rows > 1 && exceeds(self.weight, rows) => {
                data.weight = rows as f64;
                Ok((Cow::Owned(self.with_weight(data.weight)), data))
            }
            _ => Ok((Cow::Borrowed(self), data)),
        }
    }
}

fn exceeds(weight: f64, rows: usize) -> bool {
    weight > rows as f64 + 1e-9
}

/// How many rows differ, if some count twice and the columns can fit them all.
fn interpolated_rows(kept: &KeptRows, data: &Description) -> Result<Option<usize>> {
    let Some(distinct) = kept.with_dataset(|rows| Ok(distinct_among_repeats(rows)))? else {
        return Ok(None);
    };
    let (mean, deviations) = (Vector::zeros(data.columns.len()), data.scales().map(f64::recip));
    let rank = Dual::from_rows(kept, &mean, deviations, data)?.spectrum(data)?.0.eigenvalues.len();
    Ok((rank + usize::from(data.intercept) >= distinct).then_some(distinct))
}

/// How many rows differ, if some count twice. Two that share their x and not their y show the
/// noise, and give `None`.
pub fn distinct_among_repeats(data: &Dataset) -> Option<usize> {
    let rows = || (0..data.x.rows()).filter(|&row| data.weights.get(row) > 0.0);
    let targets: HashSet<_> = rows().map(|row| data.y.get(row).to_bits()).collect();
    if !exceeds(data.weights.total, targets.len()) {
        return None;
    }
    let mut seen = HashMap::new();
    for row in rows() {
        if *seen.entry(data.x.fingerprint(row)).or_insert(data.y.get(row)) != data.y.get(row) {
            return None;
        }
    }
    Some(seen.len()).filter(|&distinct| distinct > 1 && exceeds(data.weights.total, distinct))
}

/// How many distinct rows a factor stands for, if its fit is exact only because they are few.
/// It cannot tell repeats from a y that has no noise, and allows one repeat of every row for each
/// spare column.
fn interpolated_rank(factor: &Factor, data: &Description) -> Result<Option<usize>> {
    let noise = EXACT_FIT * data.target.scale(data.intercept);
    let exact = (data.weight * noise * noise).max(16.0 * data.least_residual());
    if factor.residual() > exact {
        return Ok(None);
    }
    let mut primal = Primal::new(factor, data.intercept);
    let rank = primal.columns() - primal.remove_dependence(data)?.len();
    let varying = data.columns.iter().filter(|column| !column.is_constant()).count();
    let (distinct, spare) = (rank + usize::from(data.intercept), varying.saturating_sub(rank));
    Ok((primal.residual() <= exact && data.rows <= distinct * (1 + spare)).then_some(distinct))
}
