//! Full covariances. With Aₖ the scatter of class k about the prior, and τ the rows that the guess
//! of independent columns is worth, each class borrows a share ρ of everything else:
//!
//! Ψₖ = Aₖ + ρ·(τI + Σⱼ≠ₖ Aⱼ) + (1 − ρ)·rₖ·W,    rₖ = nₖ + ρ·(τ + n − nₖ)
//!
//! ρ = 1 is one shared covariance. The diagonal W allows for rare values. Every sum is taken by
//! updating a factor, which keeps its digits however collinear the columns are.

use super::columns::{Columns, with_diagonal};
use super::evidence::{MOST_OCTAVES, Rows, best_multiple};
use super::spectrum::Spectrum;
use super::summary::ClassSummaries;
use super::tails::Tails;
use crate::{Matrix, Result, Vector, linalg, parallel};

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
    /// Rows that `log_evidence` leaves out, since nothing else needs their decomposition.
    pub first: Option<Scatter>,
}

/// Some rows, to be set beside the guess of independent columns.
pub struct Scatter {
    pub root: Matrix,
    pub count: f64,
    pub is_tall: bool,
}

impl Scatter {
    /// The τ that best explains these rows, and their log evidence under it.
    pub fn best_strength(&self) -> Result<(f64, f64)> {
        let least = if self.is_tall { LEAST_OCTAVES } else { 0.0 };
        let (size, spectrum) = (self.root.nrows(), Spectrum::of_root(&self.root, least.exp2())?);
        let rows = Rows { size, count: self.count, strength: 1.0, log_volume: 0.0, spectrum };
        let best = best_multiple(least, MOST_OCTAVES, |strength| rows.evidence(strength));
        Ok((best, rows.evidence(best)))
    }
}

/// The factor of lower·lowerᵀ + root·rootᵀ.
pub fn absorbed(mut lower: Matrix, mut root: Matrix) -> Result<Matrix> {
    linalg::absorb_columns(&mut lower, root.as_mut_slice())?;
    Ok(lower)
}

/// The factor of strength·I.
pub fn guess(size: usize, strength: f64) -> Matrix {
    Matrix::from_diagonal_element(size, size, strength.sqrt())
}

impl<'a> Pooled<'a> {
    /// `within` is the factor of τI + the pooled scatter, blurred over the spare rows.
    pub fn new(
        columns: &'a Columns,
        weights: &'a [f64],
        (strength, within): (f64, Matrix),
        pulls: Matrix,
    ) -> Result<Self> {
        let others = weights.iter().map(|weight| weight.min(1.0)).sum();
        let lower = absorbed(within, columns.blurred(pulls.clone(), others))?;
        Ok(Self { columns, weights, strength, pulls, lower })
    }

    pub fn shared(self) -> Covariances {
        let (size, count) = (self.columns.size(), self.weights.iter().sum());
        let growth = |pivot: &f64| pivot * pivot - self.strength;
        // Only the product of these with 1 added matters, so the pivots serve as eigenvalues.
        let spectrum = Spectrum::of_eigenvalues(self.lower.diagonal().iter().map(growth));
        let rows = Rows { size, count, strength: 1.0, log_volume: 0.0, spectrum };
        Covariances {
            share: 1.0,
            log_evidence: rows.evidence(self.strength),
            lowers: vec![self.lower],
            first: None,
        }
    }

    /// Learns ρ from how well each class is predicted by the larger ones, so no row is used twice.
    pub fn per_class(self, summaries: &ClassSummaries, tails: &Tails) -> Result<Covariances> {
        let (mut roots, weights) = (self.roots(summaries), self.weights);
        let sizes: Vec<_> = roots.iter().map(Matrix::norm_squared).collect();
        let mut order: Vec<_> = (0..roots.len()).filter(|&class| weights[class] > 0.0).collect();
        order.sort_by(|&a, &b| {
            weights[b].total_cmp(&weights[a]).then(sizes[b].total_cmp(&sizes[a]))
        });
        let least = -(self.strength + weights.iter().sum::<f64>()).log2().clamp(0.0, 40.0);
        let later = self.in_turn(&order, &roots, least.exp2())?;
        let score = |share: f64| -> f64 {
            later.iter().map(|rows| rows.tempered_evidence(share, tails.worth)).sum()
        };
        let best = best_multiple(least, 0.0, score);
        let share = if score(best) > score(1.0) + HURDLE { best } else { 1.0 };
        let lowers = if share < 1.0 { self.mixed(&roots, share, tails)? } else { vec![self.lower] };
        let (root, is_tall) = (roots.swap_remove(order[0]), self.columns.is_tall);
        let first = Some(Scatter { root, count: weights[order[0]], is_tall });
        let log_evidence = later.iter().map(|rows| rows.evidence(share)).sum();
        Ok(Covariances { share, lowers, log_evidence, first })
    }

    /// The factor of each Ψₖ.
    fn mixed(&self, roots: &[Matrix], share: f64, tails: &Tails) -> Result<Vec<Matrix>> {
        let total = self.strength + self.weights.iter().sum::<f64>();
        let widening = self.widening(&tails.doubts, total)?;
        parallel::map(roots.iter().zip(self.weights), |(root, weight)| {
            let rows = weight + share * (total - weight);
            let own = with_diagonal(root.clone(), &(&widening * rows)) * (1.0 - share).sqrt();
            absorbed(&self.lower * share.sqrt(), own)
        })
    }

    /// W: each doubt, times the share of its column's variance that the other columns leave
    /// unexplained. The whole doubt would drown a small difference between two columns.
    fn widening(&self, doubts: &Vector, total: f64) -> Result<Vector> {
        let mut units =
            with_diagonal(linalg::zeros(doubts.len(), 0), &doubts.map(|d| f64::from(d > 0.0)));
        linalg::solve_lower_each(&self.lower, units.as_mut_slice())?;
        let mut widening = doubts.clone();
        for (doubt, unit) in
            widening.iter_mut().filter(|doubt| **doubt > 0.0).zip(units.column_iter())
        {
            *doubt /= total * unit.norm_squared();
        }
        Ok(widening)
    }

    /// A root of each Aₖ.
    fn roots(&self, summaries: &ClassSummaries) -> Vec<Matrix> {
        let mut roots = vec![linalg::zeros(self.columns.size(), 0); self.weights.len()];
        for (class, summary) in summaries.classes.iter().enumerate() {
            let Some(summary) = summary else { continue };
            let own = self.columns.standardised(summary.root());
            roots[class] = self.columns.blurred(own, summary.weight).insert_column(0, 0.0);
            roots[class].set_column(0, &self.pulls.column(class));
        }
        roots
    }

    /// Each class but the first, beside the guess and all of those before it.
    fn in_turn(&self, order: &[usize], roots: &[Matrix], least_share: f64) -> Result<Vec<Rows>> {
        let mut priors: Vec<(usize, Matrix, f64)> = Vec::new();
        for pair in order.windows(2) {
            let (lower, strength) = match priors.last() {
                Some((_, lower, strength)) => (lower.clone(), *strength),
                None => (guess(self.columns.size(), self.strength), self.strength),
            };
            let lower = absorbed(lower, roots[pair[0]].clone())?;
            priors.push((pair[1], lower, strength + self.weights[pair[0]]));
        }
        parallel::map(priors, |(class, lower, strength)| {
            let log_volume = linalg::log_determinant(lower.diagonal().iter().copied());
            let mut root = roots[class].clone();
            linalg::solve_lower_each(&lower, root.as_mut_slice())?;
            let (size, spectrum) = (root.nrows(), Spectrum::of_root(&root, least_share)?);
            Ok(Rows { size, count: self.weights[class], strength, log_volume, spectrum })
        })
    }
}
