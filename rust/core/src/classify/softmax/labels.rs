//! Each row's most probable class, averaging only where the answer is in doubt.
//!
//! Let class a have the highest mean logit, and vₖₗ be the variance of ηₖ − ηₗ. Then E[pₐ] > E[pᵦ] if
//! E[ηₐ − ηᵦ] > ½(vₖᵦ − vₖₐ) for every other class k. For u = ηₐ − ηᵦ is then likelier than −u by a
//! larger factor than that by which it raises the other classes' share. And a beats every class if
//! Σ sₖ + max sₖ < 1, with sₖ = E[σ(ηₖ − ηₐ)], since pₖ ≤ σ(ηₖ − ηₐ).
//!
//! Both are applied with room for the error of the fixed points, so that labels follow the
//! probabilities as they are reported.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::average::Averages;
use super::leads::{ROOM, leaders};
use super::logits::BlockLogits;
use super::pair_index;
use super::predict::Averaging;
use crate::data::{Block, Design, Pass, Root, Table};
use crate::kernels::{Panel, all_finite};
use crate::posterior::{Gaussian, ensure_finite};
use crate::special::normal_cdf;
use crate::{Result, parallel};

const IN_DOUBT: f64 = -1.0;
const ROUNDING: f64 = 1e-9;
const ROWS_AT_ONCE: usize = 64;

/// Fills `out` with each row's class.
pub fn most_probable_classes(posterior: &Gaussian, x: &Table, out: &mut [f64]) -> Result<()> {
    let (unkept, (design, mean)) = (OnceLock::new(), posterior.design_for(x)?);
    let averaging = Averaging::kept(posterior, (&design, mean.as_slice()), true, &unkept)?;
    let (Averaging { logits, rule, .. }, order) = (averaging, &averaging.logits.order);
    settle_by_leads(&design, averaging, out)?;

    if !out.contains(&IN_DOUBT) {
        return Ok(());
    }
    let read = logits.reader(x)?;
    let row_work = logits.roots().len() * Pass::quadratic(&design).row_work() + 500 * order.len();
    settle((&design, row_work), &read, out, |spread, classes| {
        let mut found = Panel::default();
        leaders(&spread.means, &mut found);
        for (row, (class, &place)) in classes.iter_mut().zip(found.values(0)).enumerate() {
            let is_sure = is_sure(spread, row, place as usize);
            *class = if is_sure { order[place as usize] as f64 } else { IN_DOUBT };
        }
    })?;
    settle((&design, row_work + 5_000 * order.len()), &read, out, |spread, classes| {
        let (mut averages, places) = (Averages::default(), logits.places());
        rule.average(spread, &mut averages);
        for (row, class) in classes.iter_mut().enumerate() {
            // Of equals, the first class wins.
            let of = |&class: &usize| averages.column(places[class])[row];
            let best = (0..order.len()).rev().max_by(|one, other| of(one).total_cmp(&of(other)));
            *class = best.unwrap_or(0) as f64;
        }
    })
}

/// Fills `out` for the rows whose highest mean logit has a sure lead.
fn settle_by_leads(design: &Design, averaging: &Averaging, out: &mut [f64]) -> Result<()> {
    let (Averaging { logits, leads, .. }, finite) = (averaging, AtomicBool::new(true));
    let (x, roots) = (design.x, logits.roots());
    let (factors, pairs) = (leads.factors(roots)?, roots.len());
    let root =
        (!x.is_sparse() && x.rows() > design.width()).then(|| Root::new(leads.root(roots)?, x));
    let root = root.transpose()?;
    let pass = Pass::linear(design, logits.order.len() + 1);
    pass.map_rows([out], |block, [out], [means, found, bounds]: &mut [Panel; 3]| {
        block.multiply(logits.means(), means);
        finite.fetch_and(all_finite(means.values(0)), Relaxed);
        leaders(means, found);
        out.fill(IN_DOUBT);
        let mut count_doubtful = |bounds: &Panel| {
            let rows = found.values(0).iter().zip(found.values(1)).zip(bounds.values(0));
            for (out, ((&place, &lead), bound)) in out.iter_mut().zip(rows) {
                let class = logits.order[place as usize] as f64;
                *out = std::hint::select_unpredictable(lead > bound + ROUNDING, class, *out);
            }
            out.iter().filter(|&&class| class == IN_DOUBT).count()
        };
        block.weighted_squares(factors.as_slice(), bounds);
        // The second bound costs every row what one pair's variance costs a row in doubt.
        if count_doubtful(bounds) * pairs > block.rows()
            && let Some(root) = &root
        {
            block.squared_norms(root, bounds);
            count_doubtful(bounds);
        }
    })?;
    ensure_finite(finite.into_inner(), design.x)
}

/// Has `decide` look again at the rows that are in doubt, at about so much work each.
fn settle(
    (design, row_work): (&Design, usize),
    read: &(impl Fn(&Block, &mut BlockLogits) + Sync),
    out: &mut [f64],
    decide: impl Fn(&BlockLogits, &mut [f64]) + Sync,
) -> Result<()> {
    let doubtful = Vec::from_iter((0..out.len()).filter(|&row| out[row] == IN_DOUBT));
    let look = |rows| {
        let (mut block, mut spread) = (Block::new(design), BlockLogits::default());
        design.gather(rows, &mut block);
        block.clear_padding();
        read(&block, &mut spread);
        ensure_finite(spread.is_finite(), design.x)?;
        let mut classes = vec![0.0; rows.len()];
        decide(&spread, &mut classes);
        Ok((rows, classes))
    };
    let store = |(rows, classes): (&[usize], Vec<f64>)| {
        rows.iter().zip(classes).for_each(|(&row, class)| out[row] = class);
    };
    let groups = doubtful.chunks(ROWS_AT_ONCE);
    parallel::sized(doubtful.len() * row_work, || parallel::reduce(groups, look, store))
}

/// Whether the class of the highest mean, at `place`, is surely the most probable.
fn is_sure(spread: &BlockLogits, row: usize, place: usize) -> bool {
    let BlockLogits { means, variances, .. } = spread;
    let lead = |other: usize| means.column(place)[row] - means.column(other)[row];
    let between = |k: usize, l: usize| variances.column(pair_index(k.max(l), k.min(l)))[row];
    let others = (0..means.columns()).filter(|&other| other != place);

    let largest =
        (0..variances.columns()).map(|pair| variances.column(pair)[row]).fold(0.0, f64::max);
    let room = ROOM * largest.min(largest.sqrt()) + ROUNDING;
    let beats = |other: usize| {
        let mut rest = others.clone().filter(|&k| k != other);
        let is_outweighed = |k| lead(other) - room > 0.5 * (between(k, other) - between(k, place));
        lead(other) > room && rest.all(is_outweighed)
    };
    if others.clone().all(beats) {
        return true;
    }
    let (mut sum, mut greatest) = (0.0, 0.0_f64);
    for (mean, variance) in others.map(|other| (-lead(other), between(place, other))) {
        // σ(δ) is under eᵟ, and within 0.01 of Φ(δ/√2.9).
        let normal = normal_cdf(mean / (variance + 2.9).sqrt());
        let share = (normal + 0.01).min((mean + 0.5 * variance).exp());
        (sum, greatest) = (sum + share, greatest.max(share));
    }
    sum + greatest < 0.9
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;
    use crate::classify::softmax::pairs;

    /// Class 0 leads nine others by 0.3, and only the logit of `uncertain` varies, with variance 1.
    fn sure_beside(uncertain: usize) -> bool {
        let varies =
            Vec::from_iter(pairs(10).map(|(k, l)| f64::from(k == uncertain || l == uncertain)));
        let mut spread = BlockLogits::default();
        spread.means = Panel::from_matrix(&Matrix::from_fn(1, 10, |_, k| 0.3 * f64::from(k == 0)));
        spread.variances = Panel::from_matrix(&Matrix::from_row_slice(1, varies.len(), &varies));
        is_sure(&spread, 0, 0)
    }

    #[test]
    fn uncertainty_favours_a_class_among_many() {
        assert!(sure_beside(0));
        assert!(!sure_beside(1));
    }
}
