//! Each column's location and scale, on which default and learned priors are placed.

use serde::{Deserialize, Serialize};

use super::{Dataset, Design, Pass, SMALLEST, ensure_squarable};
use crate::Result;
use crate::kernels::Moments;

/// A column's weighted mean and standard deviation.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spread {
    pub mean: f64,
    pub deviation: f64,
}

impl Spread {
    /// Whether the column varies by no more than its values' rounding.
    pub fn is_constant(&self) -> bool {
        self.deviation <= 8.0 * f64::EPSILON * self.mean.abs()
    }

    pub fn root_mean_square(&self) -> f64 {
        self.mean.hypot(self.deviation)
    }

    /// The size of one unit of the column: its standard deviation beside an intercept, and
    /// otherwise its root mean square. Never zero.
    pub fn scale(&self, intercept: bool) -> f64 {
        match self.root_mean_square() {
            // Variation so small is refused, and a constant so small counts as zero.
            size if size < SMALLEST && self.is_constant() => 1.0,
            _ if intercept && !self.is_constant() => self.deviation,
            size => size,
        }
    }

    /// What standardises the column; zero if it has nothing to say.
    pub fn multiplier(&self, intercept: bool) -> f64 {
        let silent = if intercept { self.is_constant() } else { self.root_mean_square() == 0.0 };
        if silent { 0.0 } else { self.scale(intercept).recip() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct ColumnSummary {
    pub spread: Spread,
    pub least: f64,
    pub greatest: f64,
    pub two_valued: bool,
}

impl ColumnSummary {
    /// Takes in another set of rows, given the total weight of each set.
    pub fn merge(&mut self, other: Self, (own_weight, other_weight): (f64, f64)) {
        if own_weight == 0.0 || other_weight == 0.0 {
            return *self = if own_weight == 0.0 { other } else { *self };
        }
        let (share, gap) =
            (other_weight / (own_weight + other_weight), other.spread.mean - self.spread.mean);
        let within =
            (1.0 - share) * self.spread.deviation.powi(2) + share * other.spread.deviation.powi(2);
        let deviation = (within + share * (1.0 - share) * gap * gap).sqrt();
        let ends = [self.least, self.greatest, other.least, other.greatest];
        let (least, greatest) = (self.least.min(other.least), self.greatest.max(other.greatest));
        let at_an_end =
            |value: f64| (value - least).min(greatest - value) <= 1e-9 * (greatest - least);
        let two_valued = self.two_valued && other.two_valued && ends.into_iter().all(at_an_end);
        *self = Self {
            spread: Spread { mean: self.spread.mean + share * gap, deviation },
            least,
            greatest,
            two_valued,
        };
    }
}

/// One pass, which also finds values that are not finite. `design` is a centred one.
pub fn summarise_columns(design: &Design, data: &Dataset) -> Result<Vec<ColumnSummary>> {
    let moments = Pass::linear(design, 4).reduce(
        || vec![Moments::default(); design.width()],
        |moments, block, buffer| {
            block.add_moments(data.weights.read(block.extent(), buffer).as_deref(), moments);
        },
        |total, partial| total.iter_mut().zip(partial).for_each(|(sum, part)| sum.merge(part)),
    )?;
    summarise_moments(&moments, design, data, data.weights.total)
}

/// Describes the columns of a centred design from their moments over rows of this total weight.
pub fn summarise_moments(
    moments: &[Moments],
    design: &Design,
    data: &Dataset,
    weight: f64,
) -> Result<Vec<ColumnSummary>> {
    let summarise = |(column, (moments, origin)): (usize, (&Moments, &f64))| {
        let Moments { sum, squares, least, greatest } = *moments;
        if !(squares.is_finite() && super::is_usable(origin.abs() + greatest - least)) {
            return Err(data.explain_non_finite());
        }
        ensure_squarable(least == greatest || greatest - least > SMALLEST, || {
            design.describe(column)
        })?;
        let offset = sum / weight;
        let variance = (squares / weight - offset * offset).max(0.0);
        // Only a column that sits at its two extremes attains the Bhatia–Davis bound.
        let shortfall = (offset - least) * (greatest - offset) - variance;
        Ok(ColumnSummary {
            spread: Spread { mean: origin + offset, deviation: variance.sqrt() },
            least: origin + least,
            greatest: origin + greatest,
            two_valued: shortfall <= 1e-11 * squares / weight,
        })
    };
    moments[1..].iter().zip(&design.origin).enumerate().map(summarise).collect()
}
