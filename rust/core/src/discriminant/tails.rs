//! What the columns' kurtoses say of the Gaussian assumption.
//!
//! Student-t rows with ν degrees of freedom have the kurtosis 3/η, with η = (ν − 4)/(ν − 2), and
//! their covariances vary as those of η times as many Gaussian rows would. η is taken from the
//! geometric mean of the kurtoses, which no one column can sway.

use super::columns::{Columns, is_fixed};
use super::summary::ClassSummaries;
use crate::Vector;

/// The standard errors by which a kurtosis must pass a Gaussian's.
const HURDLE: f64 = 3.0;
/// A smaller η would be lost in rounding beside 1.
const LEAST_WORTH: f64 = 1e-6;

pub struct Tails {
    /// η
    pub worth: f64,
    /// For each kept column, the greatest standard error that rare values give a class's
    /// standardised variance. Another class may have lacked such values only by chance.
    pub doubts: Vector,
}

impl Tails {
    pub fn new(summaries: &ClassSummaries, columns: &Columns) -> Self {
        let (mut logs, mut cells, mut doubts) = (0.0, 0.0, Vector::zeros(columns.size()));
        for class in summaries.seen() {
            cells += class.weight * columns.size() as f64;
            for (j, &column) in columns.kept.iter().enumerate() {
                let (own, overall) = (&class.columns[column], &columns.overall[column]);
                if overall.two_valued || is_fixed(own, overall) {
                    continue;
                }
                let kurtosis = class.shapes[column].kurtosis.max(1.0);
                logs += class.weight * (kurtosis / 3.0).ln();
                let excess = (kurtosis - 3.0 - HURDLE * error(class.weight)).max(0.0);
                let variance = (own.spread.deviation / columns.scales[j]).powi(2);
                doubts[j] = doubts[j].max(variance * (excess / class.weight).sqrt());
            }
        }
        // The allowance for chance fades once it is passed, so plain tails are not understated.
        let (mean, chance) = (logs / cells, HURDLE * error(cells) / 3.0);
        let worth = if mean > chance { (chance * chance / mean - mean).exp() } else { 1.0 };
        Self { worth: worth.max(LEAST_WORTH), doubts }
    }
}

/// The standard error of the kurtosis of so many Gaussian values.
fn error(count: f64) -> f64 {
    (24.0 / count).sqrt()
}
