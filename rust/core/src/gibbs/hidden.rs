//! Columns that matter only in their difference, as a start and an end do, need coefficients far
//! beyond where a search begins, and look useless on the way there. Least squares finds them: they
//! are there if it explains more than the usual start does, by three standard deviations of F.

use super::conditional::Weighted;
use super::prior::even_scale;
use crate::Result;
use crate::kernels::dot;
use crate::linear::Reduced;

/// The share of its precision that a column takes from the prior, in the weakest ridge that can
/// always be factored.
const WEAKEST_PRIOR: f64 = 2e-11;

/// Each βⱼ²/σ² under least squares, but no less than at the usual start, if that misses signal.
pub fn hidden_variances(problem: &Reduced) -> Result<Option<Vec<f64>>> {
    let (columns, observations) = (problem.columns() as f64, problem.observations());
    if problem.gram.is_none() || observations < columns + 3.0 {
        return Ok(None);
    }
    let fit = |variances: &[f64]| -> Result<_> {
        Ok(Weighted::new(problem, variances)?.at(1.0)?.map(|found| {
            let errors = problem.errors(&found.mean());
            (found.mean(), dot(&errors, &errors) + problem.residual, found.squares)
        }))
    };
    let usual = even_scale(problem).powi(2);
    let Some((_, squares, _)) = fit(&vec![usual; problem.columns()])? else { return Ok(None) };
    let spare = observations - columns;
    let by_chance = columns + 3.0 * (2.0 * columns * observations / spare).sqrt();
    let is_clearly_better = |least: f64| squares - least > by_chance * least / spare;
    if !is_clearly_better(problem.residual) {
        return Ok(None);
    }
    let weak = |&own: &f64| if own > 0.0 { (WEAKEST_PRIOR * own).recip() } else { usual };
    let weakest = fit(&Vec::from_iter(problem.squares.iter().map(weak)))?;
    Ok(weakest.filter(|found| is_clearly_better(found.1)).map(|(mean, _, penalised)| {
        mean.iter().map(|value| (value * value * spare / penalised).max(usual)).collect()
    }))
}
