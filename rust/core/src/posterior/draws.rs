//! Draws of the intercept and coefficients, applied to new rows a block at a time.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::ensure_finite;
use crate::data::{Dataset, Design, Pass, Table};
use crate::kernels::{GRAIN, Panel, all_finite};
use crate::{Result, ensure};

/// Draws multiplied at once: their products stay in cache until they are used.
const DRAWS_AT_ONCE: usize = 64;

#[derive(Clone, Copy)]
pub struct Draws<'a> {
    /// One draw after another, each with its intercept first.
    values: &'a [f64],
    parameters: usize,
}

impl<'a> Draws<'a> {
    pub fn new(values: &'a [f64], parameters: usize) -> Result<Self> {
        ensure!(!values.is_empty() && parameters > 0, "at least one draw is needed");
        Ok(Self { values, parameters })
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.parameters
    }

    /// The linear predictor of every row under every draw, row by row.
    pub fn predict(&self, x: &Table, out: &mut [f64]) -> Result<()> {
        multiply(&self.design_for(x)?, self.values, out)
    }

    /// For each row, the quantiles of its linear predictor that leave `tail` below and above.
    pub fn intervals(&self, x: &Table, tail: f64, out: &mut [f64]) -> Result<()> {
        self.map_rows(x, out, |_, predictors, out| {
            out.copy_from_slice(&[quantile(predictors, tail), quantile(predictors, 1.0 - tail)]);
        })
    }

    /// The log density of each of some rows under every draw and its noise sd, row by row.
    pub fn log_likelihoods(
        &self,
        noise_scales: &[f64],
        data: &Dataset,
        rows: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        ensure!(noise_scales.len() == self.count(), "each draw needs one noise sd");
        let terms = noise_scales.iter().map(|scale| (scale.recip(), (scale * TAU.sqrt()).ln()));
        let terms = Vec::from_iter(terms);
        self.map_some_rows(data.x, rows, out, |row, means, out| {
            let observed = data.y.get(row);
            for ((out, mean), (inverse, constant)) in out.iter_mut().zip(means).zip(&terms) {
                *out = -0.5 * ((observed - *mean) * inverse).powi(2) - constant;
            }
        })
    }

    /// As [`Self::map_rows`], for a few rows.
    pub(crate) fn map_some_rows(
        &self,
        x: &Table,
        rows: Range<usize>,
        out: &mut [f64],
        visit: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        let mut values = vec![0.0; rows.len() * x.columns()];
        x.copy_rows(&Vec::from_iter(rows.clone()), &mut values, |_, _| {})?;
        // Only the whole of X can say in which row a bad value is.
        ensure_finite(all_finite(&values), x)?;
        self.map_rows(&Table::from_rows(&values, x.columns()), out, |row, predictors, out| {
            visit(rows.start + row, predictors, out);
        })
    }

    /// Hands `visit` each row's index, its linear predictor under every draw, and its part of `out`.
    pub(crate) fn map_rows(
        &self,
        x: &Table,
        out: &mut [f64],
        visit: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        let count = self.count();
        self.map_blocks(
            x,
            out,
            GRAIN,
            |by_row: &mut Vec<f64>, (start, first_draw), predictors, out| {
                by_row.resize(predictors.rows() * count, 0.0);
                predictors.copy_to_rows(by_row, count, first_draw);
                if first_draw + predictors.columns() == count {
                    let rows = by_row
                        .chunks_exact_mut(count)
                        .zip(out.chunks_exact_mut(out.len() / predictors.rows()));
                    (start..).zip(rows).for_each(|(row, (values, out))| visit(row, values, out));
                }
            },
        )
    }

    /// Hands `visit` the linear predictors of each block of rows under each group of draws, after
    /// the indices of the first row and draw, with the block's part of `out`.
    pub(crate) fn map_blocks<S: Default>(
        &self,
        x: &Table,
        out: &mut [f64],
        block_rows: usize,
        visit: impl Fn(&mut S, (usize, usize), &Panel, &mut [f64]) + Sync,
    ) -> Result<()> {
        let design = self.design_for(x)?;
        each_product(
            Pass::linear(&design, self.count()).with_block_rows(block_rows),
            self.values,
            out,
            visit,
        )
    }

    fn design_for<'b>(&self, x: &'b Table<'b>) -> Result<Design<'b>> {
        let intercept = self.parameters > x.columns();
        x.ensure_columns(self.parameters - usize::from(intercept))?;
        Ok(Design::about(x, intercept, &vec![0.0; x.columns()]))
    }
}

/// Sets row-major `out` to the design times each of `vectors`.
pub(super) fn multiply(design: &Design, vectors: &[f64], out: &mut [f64]) -> Result<()> {
    let count = vectors.len() / design.width();
    if count == 1 {
        return ensure_finite(design.multiply(vectors, out)?, design.x);
    }
    each_product(
        Pass::linear(design, count),
        vectors,
        out,
        |(): &mut (), (_, first), products, out| {
            products.copy_to_rows(out, count, first);
        },
    )
}

fn each_product<S: Default>(
    pass: Pass,
    vectors: &[f64],
    out: &mut [f64],
    visit: impl Fn(&mut S, (usize, usize), &Panel, &mut [f64]) + Sync,
) -> Result<()> {
    let finite = AtomicBool::new(true);
    pass.map_rows([out], |block, [out], (products, state): &mut (Panel, S)| {
        for (group, vectors) in vectors.chunks(DRAWS_AT_ONCE * pass.design.width()).enumerate() {
            block.multiply(vectors, products);
            if group == 0 && !all_finite(products.values(0)) {
                return finite.store(false, Relaxed);
            }
            visit(state, (block.start, group * DRAWS_AT_ONCE), products, out);
        }
    })?;
    ensure_finite(finite.into_inner(), pass.design.x)
}

/// Interpolates between order statistics, as NumPy does.
pub(crate) fn quantile(values: &mut [f64], probability: f64) -> f64 {
    let place = probability * (values.len() - 1) as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    below + place.fract() * (above.iter().copied().reduce(f64::min).unwrap_or(below) - below)
}
