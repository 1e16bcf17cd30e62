//! Each row's more probable class under draws, averaging only where the answer is in doubt.
//!
//! Let η have mean μ > 0 and variance v over the draws, in any shape. Then E[F(η)] > ½ if μ² > v,
//! because F − ½ is a mixture of the functions that clip η to ±a. It also holds if F(μ) − ½ exceeds
//! ½·v·max|F″|, by Taylor's theorem; half of v, in log-odds, is twice the μ that this needs.

use super::predict::add_offset;
use super::{Link, log_odds_of_draws};
use crate::Result;
use crate::data::{OwnedRows, Table, Values};
use crate::posterior::{Draws, Gaussian};

const IN_DOUBT: f64 = 0.0;
const ROUNDING: f64 = 1e-9;
/// Bounds the copy that is made of the rows in doubt.
const NUMBERS_AT_ONCE: usize = 1 << 20;

/// Fills `out` with numbers that have the sign of [`log_odds_of_draws`]. `moments` has the draws'
/// mean and covariance.
pub fn leanings<L: Link>(
    (draws, moments): (Draws, &Gaussian),
    x: &Table,
    offset: Option<Values>,
    out: &mut [f64],
) -> Result<()> {
    x.ensure_offset(offset)?;
    moments.predict_with_variance(x, [out, &mut []], |start, means, variances| {
        add_offset(offset, start, means);
        for (mean, &variance) in means.iter_mut().zip(&*variances) {
            *mean = if mean.abs() > sure_lead::<L>(variance) { *mean } else { IN_DOUBT };
        }
    })?;
    let doubtful = Vec::from_iter((0..out.len()).filter(|&row| out[row] == IN_DOUBT));
    for rows in doubtful.chunks(NUMBERS_AT_ONCE.div_ceil(x.entries_per_row() + 1)) {
        let (mut copy, mut log_odds) = (OwnedRows::like(x), vec![0.0; rows.len()]);
        copy.append(x, rows)?;
        let offsets = offset.map(|offset| Vec::from_iter(rows.iter().map(|&row| offset.get(row))));
        let offsets = offsets.as_deref().map(Values::from);
        log_odds_of_draws::<L>(draws, &copy.table()?, offsets, &mut log_odds)?;
        rows.iter().zip(log_odds).for_each(|(&row, found)| out[row] = found);
    }
    Ok(())
}

/// A mean beyond this settles the class, whatever the distribution that has this variance.
fn sure_lead<L: Link>(variance: f64) -> f64 {
    (1.01 * variance.sqrt()).min(0.5 * L::LOG_ODDS_PER_UNIT * variance) + ROUNDING
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classify::{Logit, Probit};

    /// The least log-odds of distributions on two points, at means that are just sure.
    fn least_log_odds<L: Link>(share_of_lead: f64) -> f64 {
        let (mut least, mut out) = (f64::MAX, [0.0]);
        for variance in (-12..=20).map(|power| 2_f64.powi(power)) {
            for low in 1..200 {
                let (mean, odds) =
                    (share_of_lead * sure_lead::<L>(variance), low as f64 / (200 - low) as f64);
                let mut values = vec![mean - (variance / odds).sqrt(); low];
                values.resize(200, mean + (variance * odds).sqrt());
                let draws = Draws::new(&values, 1).unwrap();
                log_odds_of_draws::<L>(draws, &Table::from_rows(&[1.0], 1), None, &mut out)
                    .unwrap();
                least = least.min(out[0]);
            }
        }
        least
    }

    #[test]
    fn no_skew_overturns_a_sure_lead() {
        assert!(least_log_odds::<Logit>(1.0) > 0.0 && least_log_odds::<Probit>(1.0) > 0.0);
        assert!(least_log_odds::<Logit>(0.9) < 0.0, "the bound is nearly tight");
    }
}
