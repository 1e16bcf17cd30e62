//! Penalised least squares, min ‖y − Xβ‖² + ρ(β − m₀)ᵀP(β − m₀), in whichever form suits the data.

use std::sync::Arc;

use super::Description;
use super::dual::Dual;
use super::factor::Factor;
use super::primal::{Primal, prior_rows};
use super::spectrum::Spectrum;
use super::summary::{Store, Summary};
use crate::posterior::Gaussian;
use crate::prior::GaussianPrior;
use crate::{Result, ensure, linalg};

/// A wide problem of up to this many columns can fall back on a factor in a few seconds.
pub const MOST_FACTORED_COLUMNS: usize = 4096;

type Finish = Box<dyn FnOnce(f64, &Description) -> Gaussian>;

pub struct Solution {
    /// The minimum itself.
    pub squares: f64,
    /// log |ρP + XᵀX| − log |ρP|
    pub log_determinant: f64,
    /// Gives the coefficients' distribution once the noise's scale is settled.
    pub finish: Finish,
}

impl Solution {
    pub fn primal(squares: f64, log_determinant: f64, primal: Primal) -> Self {
        let finish = |noise_scale, data: &Description| primal.into_gaussian(noise_scale, data);
        Self { squares, log_determinant, finish: Box::new(finish) }
    }
}

/// Solves at a strength that was fixed beforehand. `penalised` keeps the factor that includes the
/// prior, so that after one more row the next solution costs O(d²).
pub fn solve_fixed(
    summary: &Summary,
    data: &Description,
    (prior, strength): (&GaussianPrior, f64),
    penalised: &mut Option<Arc<Factor>>,
) -> Result<Solution> {
    if let Some(dual) = dual_form(summary, data, prior)? {
        if strength >= dual.least_ratio() {
            return dual.solution(strength, data);
        }
        ensure_factorable(summary)?;
    }
    let factor = match penalised {
        Some(factor) => factor,
        None => {
            let factor = summary.factor()?.with_pseudo_rows(prior_rows(prior, strength, 1))?;
            penalised.insert(factor.into())
        }
    };
    Primal::new(factor, data.intercept).solution(prior, strength, data)
}

/// Solves at the strength that `choose` picks from the spectrum, and passes on what else it found.
/// `well_scaled` says that a tiny strength can only mean an exact fit, which needs no more digits.
pub fn solve_learned<T>(
    summary: &Summary,
    data: &Description,
    (prior, well_scaled): (&GaussianPrior, bool),
    choose: impl Fn(&Spectrum) -> Result<(f64, T)>,
) -> Result<(Solution, T)> {
    if let Some(dual) = dual_form(summary, data, prior)? {
        let (strength, found) = choose(&dual.spectrum(data)?)?;
        if well_scaled || strength > 1e3 * dual.least_ratio() {
            return Ok((dual.solution(strength, data)?, found));
        }
        ensure_factorable(summary)?;
    }
    let mut primal = Primal::new(&*summary.factor()?, data.intercept);
    primal.remove_dependence(data)?;
    let (strength, found) = choose(&primal.spectrum(prior, data)?)?;
    linalg::absorb_columns(&mut primal.lower, prior_rows(prior, strength, 0).as_mut_slice())?;
    Ok((primal.solution(prior, strength, data)?, found))
}

fn dual_form(summary: &Summary, data: &Description, prior: &GaussianPrior) -> Result<Option<Dual>> {
    let Store::Rows(kept) = &summary.store else { return Ok(None) };
    let dual = |deviations| Dual::from_rows(kept, prior.mean, deviations, data);
    prior.precision.deviations().map(dual).transpose()
}

fn ensure_factorable(summary: &Summary) -> Result<()> {
    ensure!(
        summary.columns <= MOST_FACTORED_COLUMNS,
        "with more columns than rows, the prior must not be over 10¹⁰ times weaker than the data \
         (limit: {MOST_FACTORED_COLUMNS} columns); standardise the columns or strengthen the prior"
    );
    Ok(())
}
