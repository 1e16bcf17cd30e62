//! Full covariances. With Aₖ the scatter of class k about the prior, and τ the rows that the guess
//! of independent columns is worth, each class borrows a share ρ of everything else:
//!
//! Ψₖ = Aₖ + ρ·(τI + Σⱼ≠ₖ Aⱼ),    νₖ = d + 1 + nₖ + ρ·(τ + n − nₖ)
//!
//! ρ = 1 is one shared covariance. The work is done in the coordinates in which that is the
//! identity, where forming cross-products loses no digits however collinear the columns are.

use super::columns::Columns;
use super::evidence::{MOST_OCTAVES, Rows, best_multiple};
use super::summary::ClassSummaries;
use crate::{Error, Matrix, Result, linalg, parallel};

/// A weaker guess would let rounding decide the directions in which no class varies.
const LEAST_OCTAVES: f64 = -50.0;

/// The log Bayes factor that the classes' differing must earn. On wide data a chance difference
/// would cost far more than it gained.
const HURDLE: f64 = 3.0;

pub struct Pooled<'a> {
    columns: &'a Columns,
    weights: &'a [f64],
    /// τ
    strength: f64,
    /// Column k is what the distance of class k's mean from the prior's adds to a root of Aₖ.
    pulls: Matrix,
    /// The factor of τI + ΣAₖ.
    lower: Matrix,
}

pub struct Covariances {
    /// ρ
    pub share: f64,
    /// The factor of each Ψₖ, or just one if they are the same.
    pub lowers: Vec<Matrix>,
    pub log_evidence: f64,
}

/// The τ that best explains these rows.
pub fn best_strength(rows: &Rows, columns: &Columns) -> f64 {
    let least = if columns.is_tall { LEAST_OCTAVES } else { 0.0 };
    best_multiple(least, MOST_OCTAVES, |strength| rows.evidence(strength))
}

impl<'a> Pooled<'a> {
    pub fn new(
        columns: &'a Columns,
        weights: &'a [f64],
        strength: f64,
        pulls: Matrix,
    ) -> Result<Self> {
        let mut lower = columns.pooled_factor(strength, weights.iter().sum())?;
        linalg::absorb_columns(&mut lower, pulls.clone().as_mut_slice())?;
        Ok(Self { columns, weights, strength, pulls, lower })
    }

    pub fn shared(self) -> Covariances {
        let (size, count) = (self.columns.size(), self.weights.iter().sum());
        let growth = |pivot: &f64| pivot * pivot - self.strength;
        // Only the product of these with 1 added matters, so the pivots serve as eigenvalues.
        let eigenvalues = self.lower.diagonal().iter().map(growth).collect();
        let rows = Rows { size, count, strength: 1.0, log_volume: 0.0, eigenvalues };
        Covariances {
            share: 1.0,
            log_evidence: rows.evidence(self.strength),
            lowers: vec![self.lower],
        }
    }

    /// Learns ρ from how well each class is predicted by the larger ones, so no row is used twice.
    pub fn per_class(self, summaries: &ClassSummaries) -> Result<Covariances> {
        let (mut roots, weights) = (self.roots(summaries), self.weights);
        let sizes: Vec<_> = roots.iter().map(Matrix::norm_squared).collect();
        let mut order: Vec<_> = (0..roots.len()).filter(|&class| weights[class] > 0.0).collect();
        order.sort_by(|&a, &b| {
            weights[b].total_cmp(&weights[a]).then(sizes[b].total_cmp(&sizes[a]))
        });
        let largest = Rows::beside_identity(&roots[order[0]], weights[order[0]])?;
        let scatters = parallel::map(&mut roots, |root| {
            linalg::solve_lower_each(&self.lower, root.as_mut_slice())?;
            linalg::gram(&*root)
        })?;

        let later = self.in_turn(&order, &roots, &scatters)?;
        let score = |share: f64| later.iter().map(|rows| rows.evidence(share)).sum::<f64>();
        let total = self.strength + weights.iter().sum::<f64>();
        let best = best_multiple(-total.log2().clamp(0.0, 40.0), 0.0, score);
        let share = if score(best) > score(1.0) + HURDLE { best } else { 1.0 };
        let log_evidence = largest.evidence(best_strength(&largest, self.columns)) + score(share);
        if share == 1.0 {
            return Ok(Covariances { share, lowers: vec![self.lower], log_evidence });
        }
        let lowers = parallel::map(scatters, |mut scatter| {
            scatter *= 1.0 - share;
            scatter.set_diagonal(&scatter.diagonal().add_scalar(share));
            linalg::product(&self.lower, &linalg::cholesky(scatter)?.ok_or_else(Error::overflow)?)
        })?;
        Ok(Covariances { share, lowers, log_evidence })
    }

    /// A root of each Aₖ.
    fn roots(&self, summaries: &ClassSummaries) -> Vec<Matrix> {
        let mut roots = vec![linalg::zeros(self.columns.size(), 0); self.weights.len()];
        for (class, summary) in summaries.classes.iter().enumerate() {
            let Some(summary) = summary else { continue };
            let own = self.columns.standardised(&summary.root());
            roots[class] = self.columns.blurred(own, summary.weight).insert_column(0, 0.0);
            roots[class].set_column(0, &self.pulls.column(class));
        }
        roots
    }

    /// Each class but the first, beside the guess and all of those before it.
    fn in_turn(&self, order: &[usize], roots: &[Matrix], scatters: &[Matrix]) -> Result<Vec<Rows>> {
        let guess = linalg::gram(&linalg::invert_lower(&self.lower)?)? * self.strength;
        let priors = order.windows(2).scan((guess, self.strength), |(prior, strength), pair| {
            *prior += &scatters[pair[0]];
            *strength += self.weights[pair[0]];
            Some((pair[1], prior.clone(), *strength))
        });
        let whitened = linalg::log_determinant(self.lower.diagonal().iter().copied());
        parallel::map(priors.collect::<Vec<_>>(), |(class, prior, strength)| {
            let lower = linalg::cholesky_of_semidefinite(&prior)?;
            let log_volume = whitened + linalg::log_determinant(lower.diagonal().iter().copied());
            let mut root = roots[class].clone();
            linalg::solve_lower_each(&lower, root.as_mut_slice())?;
            Ok(Rows { strength, log_volume, ..Rows::beside_identity(&root, self.weights[class])? })
        })
    }
}
