//! The normal-inverse-Wishart posterior of each class, under μₖ | Σₖ ~ N(centre, Σₖ/κ).
//!
//! A class of n rows, whose mean is g from the centre, has the posterior mean centre + g·n/(κ + n),
//! and κn/(κ + n)·ggᵀ is added to its scatter.

use std::ops::Range;
use std::sync::Arc;

use super::columns::Columns;
use super::density::{Class, Metric};
use super::evidence::{MOST_OCTAVES, best_multiple, evidence_by_column};
use super::pooled::{Pooled, Scatter, absorbed, guess};
use super::summary::ClassSummaries;
use super::tails::Tails;
use crate::data::ensure_counted;
use crate::{Error, Matrix, Result, Vector, ensure, linalg, parallel};

#[derive(Clone, Copy, PartialEq)]
pub enum Covariance {
    PerClass,
    Shared,
    Diagonal,
}

pub struct Discriminant {
    pub(super) summaries: Arc<ClassSummaries>,
    pub(super) centre: Vector,
    /// The columns that the densities cover.
    pub kept: Vec<usize>,
    /// Each class's posterior mean less the centre, as a column with a row for every column of X.
    pub(super) offsets: Matrix,
    pub(super) classes: Vec<Class>,
    pub(super) metric: Metric,
    /// The share of the other classes' rows that each covariance borrows.
    pub share: f64,
    /// Whether the covariances are known to be one, rather than found to be alike.
    pub(super) is_shared: bool,
    /// Of all but `first`.
    log_evidence: f64,
    first: Option<Scatter>,
}

/// What the choice of covariance decides.
struct Learned {
    mean_strength: f64,
    share: f64,
    /// The rows that each Ψ sums.
    rows: Vec<f64>,
    metric: Metric,
    log_evidence: f64,
    first: Option<Scatter>,
}

impl Discriminant {
    /// `factors` spans the indicators of each column of categories.
    pub fn new(
        summaries: Arc<ClassSummaries>,
        factors: &[Range<usize>],
        covariance: Covariance,
    ) -> Result<Self> {
        let (weights, is_full) = (summaries.weights(), covariance != Covariance::Diagonal);
        ensure_counted(summaries.seen().count())?;
        ensure!(summaries.factored || !is_full, "the summaries serve only a diagonal covariance");
        let columns = Columns::new(&summaries, factors, is_full)?;
        let tails = Tails::new(&summaries, &columns);
        let learned = match is_full && columns.size() > 0 {
            true => parallel::sized(
                weights.len() * columns.size().pow(2) * (columns.size() + 2_000),
                || full(&summaries, &columns, &weights, (covariance, &tails)),
            )?,
            false => diagonal(&summaries, &columns, &weights),
        };
        let Learned { mean_strength, share, rows, metric, mut log_evidence, first } = learned;
        let (total, count) = (weights.iter().sum::<f64>(), weights.len() as f64);
        log_evidence += libm::lgamma(count) - libm::lgamma(total + count);
        log_evidence -= total * columns.scales.iter().map(|scale| scale.ln()).sum::<f64>();
        let mut classes = Vec::new();
        for (index, (&weight, rows)) in weights.iter().zip(rows).enumerate() {
            let shrinkage = columns.size() as f64 / 2.0 * (weight / mean_strength).ln_1p();
            log_evidence += libm::lgamma(weight + 1.0) - shrinkage;
            classes.push(Class {
                weight,
                mean_strength,
                rows,
                heaviness: (1.0 - tails.worth) / 2.0,
                size: metric.parts(columns.size()).1,
                log_volume: metric.log_volume(index, &columns.kept),
            });
        }
        if !log_evidence.is_finite() {
            return Err(Error::overflow());
        }
        let offsets = offsets(&columns, &weights, mean_strength);
        let Columns { centre, kept, .. } = columns;
        let is_shared = covariance == Covariance::Shared;
        Ok(Self {
            summaries,
            centre,
            kept,
            offsets,
            classes,
            metric,
            share,
            is_shared,
            log_evidence,
            first,
        })
    }

    /// Of the rows and their labels together, were the rows Gaussian.
    pub fn log_evidence(&self) -> Result<f64> {
        let first = self.first.as_ref().map(Scatter::best_strength).transpose()?;
        Ok(self.log_evidence + first.map_or(0.0, |(_, evidence)| evidence))
    }

    /// The degrees of freedom of a row given its class's mean and covariance.
    pub fn tail_df(&self) -> f64 {
        2.0 + self.classes[0].heaviness.recip()
    }

    pub fn classes(&self) -> usize {
        self.classes.len()
    }

    /// The class's rows, the rows that its mean is worth, and ν.
    pub fn counts(&self, class: usize) -> (f64, f64, f64) {
        let class = self.classes[class];
        (class.weight, class.mean_strength + class.weight, class.df())
    }

    /// The class's posterior mean, in the kept columns.
    pub fn mean(&self, class: usize) -> Vector {
        (&self.centre + self.offsets.column(class)).select_rows(&self.kept)
    }

    /// The class's ηΨ in the kept columns; if that is diagonal, its diagonal as one column.
    pub fn scale(&self, class: usize) -> Result<Matrix> {
        let scale = self.metric.scale(class, &self.kept)? * self.classes[class].worth();
        crate::kernels::all_finite(scale.as_slice()).then_some(scale).ok_or_else(Error::overflow)
    }
}

fn full(
    summaries: &ClassSummaries,
    columns: &Columns,
    weights: &[f64],
    (covariance, tails): (Covariance, &Tails),
) -> Result<Learned> {
    let (spare, total) = (columns.spare, weights.iter().sum::<f64>());
    let root = columns.blurred(columns.within.clone(), spare);
    let within = Scatter { root, count: spare, is_tall: columns.is_tall };
    let (strength, _) = within.best_strength()?;
    let lower = absorbed(guess(columns.size(), strength), within.root)?;
    let mut gaps = columns.gaps.clone();
    linalg::solve_lower_each(&lower, gaps.as_mut_slice())?;
    let mean_strength = mean_strength(&(gaps * (strength + spare).sqrt()), weights);

    let pooled =
        Pooled::new(columns, weights, (strength, lower), pulls(columns, weights, mean_strength))?;
    let found = match covariance {
        Covariance::Shared => pooled.shared(),
        _ => pooled.per_class(summaries, tails)?,
    };
    let share = found.share;
    Ok(Learned {
        mean_strength,
        share,
        rows: weights.iter().map(|weight| weight + share * (strength + total - weight)).collect(),
        metric: Metric::full(
            found.lowers,
            columns,
            &offsets(columns, weights, mean_strength),
            total,
        )?,
        log_evidence: found.log_evidence,
        first: found.first,
    })
}

fn diagonal(summaries: &ClassSummaries, columns: &Columns, weights: &[f64]) -> Learned {
    let mean_strength = mean_strength(&columns.gaps, weights);
    let mut squares = pulls(columns, weights, mean_strength).map(|pull| pull * pull);
    for (class, summary) in summaries.classes.iter().enumerate() {
        let Some(summary) = summary else { continue };
        for (j, &column) in columns.kept.iter().enumerate() {
            let own = summary.squares(column) / columns.scales[j].powi(2);
            squares[(j, class)] += own + summary.weight * columns.blur[j];
        }
    }
    let score = |strength: f64| -> f64 {
        let of_class = |class| linalg::column_of(&squares, class);
        (0..weights.len()).map(|k| evidence_by_column(of_class(k), weights[k], strength)).sum()
    };
    let strength = best_multiple(0.0, MOST_OCTAVES, score);
    Learned {
        mean_strength,
        share: 0.0,
        rows: weights.iter().map(|weight| strength + weight).collect(),
        metric: Metric::diagonal(&squares.add_scalar(strength), columns),
        log_evidence: score(strength),
        first: None,
    }
}

/// κ, by how much further apart the whitened class means lie than their own noise would put them.
/// One standard error of that excess is always allowed, so the means are never forced together.
fn mean_strength(gaps: &Matrix, weights: &[f64]) -> f64 {
    let (total, seen) =
        (weights.iter().sum::<f64>(), weights.iter().filter(|&&weight| weight > 0.0));
    let (size, others) = (gaps.nrows() as f64, seen.clone().count() as f64 - 1.0);
    if size * others == 0.0 {
        return 1.0;
    }
    let noise: f64 = seen.map(|weight| weight.recip() - total.recip()).sum();
    others / (gaps.norm_squared() / size - noise).max(noise * (2.0 / (size * others)).sqrt())
}

fn pulls(columns: &Columns, weights: &[f64], mean_strength: f64) -> Matrix {
    let pull = |weight: f64| (mean_strength * weight / (mean_strength + weight)).sqrt();
    columns.gaps.map_with_location(|_, class, gap| gap * pull(weights[class]))
}

fn offsets(columns: &Columns, weights: &[f64], mean_strength: f64) -> Matrix {
    let mut offsets = linalg::zeros(columns.centre.len(), weights.len());
    for (class, weight) in weights.iter().enumerate() {
        let left = weight / (mean_strength + weight);
        for (j, &column) in columns.kept.iter().enumerate() {
            offsets[(column, class)] = left * columns.gaps[(j, class)] * columns.scales[j];
        }
    }
    offsets
}
