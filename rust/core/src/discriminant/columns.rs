//! The columns that the densities cover, and their units: sⱼ² = pooled within-class variance + blur.
//!
//! A Gaussian would give a class in which a dummy is always 0 an unbounded density there. So a value
//! of a discrete column stands for an interval, whose variance, the blur, is added for every row.

use std::mem::take;
use std::ops::Range;

use super::summary::{ClassSummaries, ClassSummary};
use crate::data::ColumnSummary;
use crate::{Matrix, Result, Vector, linalg, parallel};

/// A column that is constant over a class of this many rows is taken to be discrete.
const TELLING_ROWS: f64 = 10.0;

pub struct Columns {
    /// The mean of all the rows, in every column.
    pub centre: Vector,
    pub overall: Vec<ColumnSummary>,
    /// Those that vary and, in tall data, are no combination of earlier ones.
    pub kept: Vec<usize>,
    /// This and all that follows cover the kept columns, and what follows is in units of this.
    pub scales: Vector,
    pub blur: Vector,
    /// Each class's mean less the centre, as a column; zero for a class with no rows.
    pub gaps: Matrix,
    /// A root of the pooled scatter, if it was asked for.
    pub within: Matrix,
    /// The rows that are left once each class's mean is fitted.
    pub spare: f64,
    /// Whether there are so many rows that a dependence among the columns is no accident.
    pub is_tall: bool,
}

impl Columns {
    /// `factors` spans the indicators of each column of categories.
    pub fn new(
        summaries: &ClassSummaries,
        factors: &[Range<usize>],
        with_scatter: bool,
    ) -> Result<Self> {
        let (overall, weights) = (summaries.overall(), summaries.weights());
        let (centre, gaps) = centre_and_gaps(summaries, &weights);
        let mut kept: Vec<_> =
            (0..overall.len()).filter(|&j| !overall[j].spread.is_constant()).collect();
        let references: Vec<_> =
            factors.iter().filter_map(|span| reference(span, &overall)).collect();
        kept.retain(|column| !references.contains(column));
        let is_tall = weights.iter().sum::<f64>() > 2.0 * kept.len() as f64;
        let mut within = linalg::zeros(overall.len(), 0);
        if with_scatter {
            within = pooled_root(summaries)?;
            if is_tall {
                let (mut lower, mut gaps) = (within.clone(), gaps.clone());
                for &column in &references {
                    lower.fill_row(column, 0.0);
                    gaps.fill_row(column, 0.0);
                }
                let redundant = redundant(lower, gaps, &weights, &overall)?;
                kept.retain(|column| !redundant.contains(column));
            }
        }
        let spare: f64 = weights.iter().map(|weight| (weight - 1.0).max(0.0)).sum();
        let (scales, blur): (Vec<_>, Vec<_>) =
            kept.iter().map(|&j| scale_and_blur(summaries, j, &overall[j], spare)).unzip();
        let (scales, blur) = (scales.into(), blur.into());
        let mut columns =
            Self { centre, overall, kept, scales, blur, gaps, within, spare, is_tall };
        let (within, gaps) = (used_columns(take(&mut columns.within)), take(&mut columns.gaps));
        Ok(Self {
            gaps: columns.standardised(gaps),
            within: columns.standardised(within),
            ..columns
        })
    }

    pub fn size(&self) -> usize {
        self.kept.len()
    }

    /// The kept rows of a matrix that has one for each column of X, in units of the scales.
    pub fn standardised(&self, matrix: Matrix) -> Matrix {
        let is_whole = self.size() == matrix.nrows();
        let mut kept = if is_whole { matrix } else { matrix.select_rows(&self.kept) };
        linalg::scale_rows(&mut kept, self.scales.map(f64::recip).as_slice());
        kept
    }

    /// A root of the scatter of so many rows, from one of their scatter before they were blurred.
    pub fn blurred(&self, root: Matrix, rows: f64) -> Matrix {
        with_diagonal(root, &(&self.blur * rows))
    }
}

/// A root of root·rootᵀ with `variances` added to its diagonal.
pub fn with_diagonal(root: Matrix, variances: &Vector) -> Matrix {
    let used: Vec<_> = (0..variances.len()).filter(|&j| variances[j] > 0.0).collect();
    let first = root.ncols();
    let mut root = root.resize_horizontally(first + used.len(), 0.0);
    for (place, j) in (first..).zip(used) {
        root[(j, place)] = variances[j].sqrt();
    }
    root
}

/// Whether a column is constant within a class.
pub fn is_fixed(own: &ColumnSummary, overall: &ColumnSummary) -> bool {
    // Sparse rows are read about zero, which leaves a constant with half of its digits.
    let rounding = 1e-7 * (own.greatest - own.least) + f64::EPSILON * overall.spread.deviation;
    own.spread.is_constant() || own.spread.deviation <= rounding
}

/// If the level that has no indicator has had no rows, the first that has takes its place.
fn reference(indicators: &Range<usize>, overall: &[ColumnSummary]) -> Option<usize> {
    let share = |column: &usize| overall.get(*column).map_or(0.0, |column| column.spread.mean);
    let covered: f64 = indicators.clone().map(|column| share(&column)).sum();
    indicators.clone().find(|column| covered > 1.0 - 1e-11 && share(column) > 0.0)
}

fn centre_and_gaps(summaries: &ClassSummaries, weights: &[f64]) -> (Vector, Matrix) {
    let (total, mut gaps) =
        (weights.iter().sum::<f64>(), linalg::zeros(summaries.columns, weights.len()));
    let means: Vec<_> =
        summaries.classes.iter().map(|class| class.as_deref().map(ClassSummary::mean)).collect();
    let seen =
        || means.iter().enumerate().filter_map(|(class, mean)| Some((class, mean.as_ref()?)));
    // Summing differences keeps the digits of a timestamp.
    let first = seen().next().map_or(Vector::zeros(summaries.columns), |(_, mean)| mean.clone());
    let shift: Vector =
        seen().map(|(class, mean)| (mean - &first) * (weights[class] / total)).sum();
    let centre = first + shift;
    seen().for_each(|(class, mean)| gaps.set_column(class, &(mean - &centre)));
    (centre, gaps)
}

fn pooled_root(summaries: &ClassSummaries) -> Result<Matrix> {
    let mut classes = summaries.seen();
    let mut lower = classes.next().map(ClassSummary::lower).unwrap_or_default();
    for class in classes {
        linalg::absorb_columns(&mut lower, class.root().as_mut_slice())?;
        parallel::check_interrupt()?;
    }
    Ok(lower)
}

/// The columns of a factor that are not zero.
pub fn used_columns(lower: Matrix) -> Matrix {
    let used: Vec<_> = (0..lower.ncols()).filter(|&j| lower[(j, j)] != 0.0).collect();
    if used.len() == lower.ncols() { lower } else { lower.select_columns(&used) }
}

/// The columns that over all the rows are, to rounding, combinations of earlier ones.
fn redundant(
    mut lower: Matrix,
    mut gaps: Matrix,
    weights: &[f64],
    overall: &[ColumnSummary],
) -> Result<Vec<usize>> {
    linalg::scale_columns(
        &mut gaps,
        &weights.iter().map(|weight| weight.sqrt()).collect::<Vec<_>>(),
    );
    linalg::absorb_columns(&mut lower, gaps.as_mut_slice())?;
    let root_weight = weights.iter().sum::<f64>().sqrt();
    // The values' own rounding goes with their size, and the arithmetic's with their spread.
    let arithmetic = 1e3 + 2.0 * (overall.len() as f64 + root_weight.min(1e5));
    let noise = overall.iter().map(|ColumnSummary { spread, .. }| {
        (8.0 * spread.mean.abs() + arithmetic * spread.deviation) * f64::EPSILON * root_weight
    });
    let found = linalg::remove_dependence(&mut lower, &noise.collect::<Vec<_>>())?;
    Ok(found.iter().map(|dependence| dependence.column).collect())
}

fn scale_and_blur(
    summaries: &ClassSummaries,
    column: usize,
    overall: &ColumnSummary,
    spare: f64,
) -> (f64, f64) {
    let (mut classes, total) = (summaries.seen(), overall.spread.deviation.powi(2));
    let within = classes.clone().map(|class| class.squares(column)).sum::<f64>() / spare.max(1.0);
    let is_fixed = |class: &ClassSummary| is_fixed(&class.columns[column], overall);
    let blur = if overall.two_valued {
        (overall.greatest - overall.least).powi(2) / 12.0
    } else if classes.clone().all(is_fixed) {
        // Each class has a value of its own; this is the blur of evenly spaced ones.
        total / (classes.count() as f64).powi(2)
    } else if classes.any(|class| class.weight >= TELLING_ROWS && is_fixed(class)) {
        within
    } else {
        0.0
    };
    ((within + blur).sqrt(), blur / (within + blur))
}
