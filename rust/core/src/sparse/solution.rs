//! From the search's standardised columns back to the user's: β = βₛ·scale(y)/scale(x), with
//! covariance (γ(ΦᵀΦ + diag(ρ)))⁻¹ among the kept columns and none elsewhere.

use super::missed::Missed;
use super::sequential::Maximum;
use crate::kernels::all_finite;
use crate::posterior::{Covariance, Gaussian};
use crate::{Error, Result, Vector, ensure_room, linalg};

pub struct SparsePosterior {
    pub coefficients: Gaussian,
    /// In rising order.
    pub kept: Vec<usize>,
    /// One for each kept column, in the user's units.
    pub prior_precision: Vec<f64>,
    pub noise_precision: f64,
    /// The variance that the choice of columns adds to a regression function, or to log-odds.
    pub selection_variance: f64,
    /// For a radial kernel that kept some vectors.
    pub missed: Option<Missed>,
    pub log_evidence: f64,
    pub steps: usize,
    pub converged: bool,
    /// Whether a classifier went on from Laplace's Gaussian to the variational one.
    pub variational: bool,
}

impl SparsePosterior {
    /// The largest effect that could hide among p pruned columns has a square near 2·log(p) over
    /// the rows' total precision. It has passed for noise, so it is no larger than that.
    pub(super) fn allow_for_selection(&mut self, offered: usize, precision: f64, noise: f64) {
        let pruned = offered.saturating_sub(self.kept.len()) as f64;
        self.selection_variance = (2.0 * pruned.ln_1p() / precision).min(noise);
    }
}

/// Which coefficients a posterior covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    AllColumns,
    /// If none is kept, one pruned column stands in, as no table is without columns.
    KeptColumns,
}

/// How the search's columns and targets were made from the user's.
pub struct Units {
    pub centres: Vector,
    pub scales: Vector,
    pub target_scale: f64,
    /// The intercept at the centres, and its precision when γ = 1.
    pub intercept: Option<(f64, f64)>,
    /// The terms of the log evidence that the search leaves out.
    pub evidence_constant: f64,
}

impl Units {
    pub fn restore(&self, maximum: Maximum, layout: Layout) -> Result<SparsePosterior> {
        let Maximum { kept, expansion, steps, converged, .. } = maximum;
        let (count, first) = (kept.columns.len(), usize::from(self.intercept.is_some()));
        let width = if layout == Layout::AllColumns { self.scales.len() } else { count.max(1) };
        ensure_room(3.0 * width as f64 * count as f64, || format!("a fit of {width} columns"))?;
        let noise_scale = self.target_scale / maximum.noise_precision.sqrt();
        let (mut origin, mut mean) = (Vector::zeros(width), Vector::zeros(first + width));
        let mut root = linalg::zeros(first + width, (first + count).max(1));
        if let Some((intercept, precision)) = self.intercept {
            (mean[0], root[(0, 0)]) = (intercept, noise_scale / precision.sqrt());
        }
        let (inverse, mut prior_precision) = (linalg::invert_lower(&expansion.lower)?, Vec::new());
        let mut slots = Vec::from_iter(0..count);
        slots.sort_by_key(|&slot| kept.columns[slot]);
        for (rank, &slot) in slots.iter().enumerate() {
            let (column, scale) = (kept.columns[slot], self.scales[kept.columns[slot]]);
            let place = if layout == Layout::AllColumns { column } else { rank };
            origin[place] = self.centres[column];
            mean[first + place] = expansion.mean[slot] * self.target_scale / scale;
            let row = inverse.column(slot).transpose() * (noise_scale / scale);
            root.view_mut((first + place, first), (1, count)).copy_from(&row);
            prior_precision.push(kept.ratios[slot] * (scale / noise_scale).powi(2));
        }
        let noise_precision = noise_scale.powi(-2);
        if !(all_finite(mean.as_slice())
            && all_finite(root.as_slice())
            && noise_precision.is_normal()
            && !maximum.log_evidence.is_nan())
        {
            return Err(Error::overflow());
        }
        Ok(SparsePosterior {
            coefficients: Gaussian::new(origin, mean, Covariance::Root { root }),
            kept: slots.iter().map(|&slot| kept.columns[slot]).collect(),
            log_evidence: maximum.log_evidence + self.evidence_constant,
            prior_precision,
            noise_precision,
            selection_variance: 0.0,
            missed: None,
            steps,
            converged,
            variational: false,
        })
    }
}
