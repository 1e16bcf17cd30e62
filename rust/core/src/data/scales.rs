//! Each column's location and scale, on which default and learned priors are placed.

use super::{Dataset, Design, Pass};
use crate::kernels::Moments;
use crate::{Result, ensure};

/// A column's weighted mean and standard deviation.
#[derive(Clone, Copy, Default)]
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
            0.0 => 1.0,
            _ if intercept && !self.is_constant() => self.deviation,
            size => size,
        }
    }
}

pub struct ColumnSummary {
    pub spread: Spread,
    pub least: f64,
    pub greatest: f64,
    pub two_valued: bool,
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
    let summarise = |(column, (moments, origin)): (usize, (&Moments, &f64))| {
        let Moments { sum, squares, least, greatest } = *moments;
        if !(squares.is_finite() && super::is_usable(origin.abs() + greatest - least)) {
            return Err(data.explain_non_finite());
        }
        ensure!(
            least == greatest || greatest - least > 1e-140,
            "{} varies by too little for float64 to square (under 1e-140); rescale it",
            design.describe(column)
        );
        let offset = sum / data.weights.total;
        let variance = (squares / data.weights.total - offset * offset).max(0.0);
        // Only a column that sits at its two extremes attains the Bhatia–Davis bound.
        let shortfall = (offset - least) * (greatest - offset) - variance;
        Ok(ColumnSummary {
            spread: Spread { mean: origin + offset, deviation: variance.sqrt() },
            least: origin + least,
            greatest: origin + greatest,
            two_valued: shortfall <= 1e-11 * squares / data.weights.total,
        })
    };
    moments[1..].iter().zip(&design.origin).enumerate().map(summarise).collect()
}
