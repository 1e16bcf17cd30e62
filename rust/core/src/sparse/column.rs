//! The evidence as a function of one column's precision α (Tipping and Faul, 2003):
//!
//! ℓ(α) = ½[q²/(α + s) − log(1 + s/α)], which is highest at α = s²/(q² − s) if q² > s.
//!
//! Precisions are held as ratios ρ = α/γ to the noise precision γ, and s and q are those for γ = 1,
//! so that the noise can change without touching them.

use crate::prior::Hyperprior;

/// A twin of a kept column would gain as much as re-estimating that column; this breaks the tie.
const NEWCOMER_HANDICAP: f64 = 0.99;

/// What the model without a column makes of it.
#[derive(Clone, Copy)]
pub struct Column {
    /// s = φᵀC⁻¹φ
    pub sparsity: f64,
    /// q = φᵀC⁻¹y
    pub quality: f64,
    /// ρ, which is infinite if the column is pruned.
    pub ratio: f64,
}

/// A column's best ρ, and what moving there is worth.
#[derive(Clone, Copy)]
pub struct Move {
    pub ratio: f64,
    pub gain: f64,
}

#[derive(Clone, Copy)]
pub struct Criterion {
    pub noise_precision: f64,
    /// The least gain for which a pruned column is added, and for which a kept one stays.
    pub least_gains: [f64; 2],
    pub least_ratio: f64,
    pub hyperprior: Hyperprior,
}

impl Criterion {
    /// q²/s: the square of the column's z-score.
    pub fn strength(&self, column: Column) -> f64 {
        let Column { sparsity, quality, .. } = column;
        if sparsity > 0.0 { self.noise_precision * quality * quality / sparsity } else { 0.0 }
    }

    /// Whether adding a pruned column could gain more than `gain`. It spares most columns a
    /// logarithm, since ½(θ − 1 − log θ) ≤ (θ − 1)²/(2θ + 2) for a strength θ over 1.
    pub fn could_add(&self, column: Column, gain: f64) -> bool {
        let Column { sparsity, quality, .. } = column;
        let square = self.noise_precision * quality * quality;
        let (excess, needed) = (square - sparsity, 2.0 * (gain + self.least_gains[0]));
        excess > 0.0 && excess * excess >= needed * sparsity * (square + sparsity)
    }

    pub fn best_move(&self, column: Column) -> Move {
        let (strength, Column { sparsity, ratio, .. }) = (self.strength(column), column);
        let worth = |relative: f64| match relative.is_finite() {
            true => 0.5 * (strength / (1.0 + relative) - (1.0 + relative.recip()).ln()),
            false => 0.0,
        };
        let best = self.best_relative(strength, sparsity).max(self.least_ratio / sparsity);
        let least_gain = self.least_gains[usize::from(ratio.is_finite())];
        let surplus = worth(best) - least_gain;
        let (ratio, gain) = match (ratio.is_finite(), surplus > 0.0) {
            (false, false) => (f64::INFINITY, 0.0),
            (false, true) => (best * sparsity, NEWCOMER_HANDICAP * surplus),
            (true, true) => (best * sparsity, self.improvement(column, best * sparsity)),
            (true, false) if sparsity <= 0.0 => (f64::INFINITY, f64::MAX),
            (true, false) => (f64::INFINITY, least_gain - worth(best).min(worth(ratio / sparsity))),
        };
        Move { ratio, gain }
    }

    /// The change in ℓ and the log hyperprior, in a form that does not cancel for a strong column.
    fn improvement(&self, column: Column, new: f64) -> f64 {
        let Column { sparsity, quality, ratio: old } = column;
        let (before, after) = (sparsity + old, sparsity + new);
        let fit = self.noise_precision * (quality / before) * (quality / after) * (old - new);
        let Hyperprior { shape, rate } = self.hyperprior;
        let of_shape = if shape > 0.0 { shape * (new / old).ln() } else { 0.0 };
        let of_rate = rate * self.noise_precision * (old - new);
        0.5 * (fit - (after / before * old / new).ln()) + of_shape + of_rate
    }

    /// The best α/s.
    fn best_relative(&self, strength: f64, sparsity: f64) -> f64 {
        let Hyperprior { shape, rate } = self.hyperprior;
        if strength <= 1.0 {
            f64::INFINITY
        } else if shape == 0.0 && rate == 0.0 {
            (strength - 1.0).recip()
        } else {
            first_mode(strength, 2.0 * shape, 2.0 * rate * self.noise_precision * sparsity)
        }
    }
}

/// Under a Gamma(a, b) hyperprior, t = α/s is stationary where
/// (1 + t) + 2a(1 + t)² − t(q²/s + 2bs(1 + t)²) = 0. Any later mode is the hyperprior's own.
fn first_mode(strength: f64, shape: f64, rate: f64) -> f64 {
    let (constant, linear) = (1.0 + shape, 1.0 + 2.0 * shape - strength - rate);
    let square = shape - 2.0 * rate;
    let value = |t: f64| constant + t * (linear + t * (square - t * rate));
    let slope = |t: f64| linear + t * (2.0 * square - 3.0 * t * rate);
    let dip = -linear / (square + (square * square + 3.0 * rate * linear).sqrt());
    let (mut low, mut high) =
        (0.0, if dip > 0.0 && value(dip) < 0.0 { dip } else { constant / rate });
    if high.is_infinite() {
        return high;
    }
    let mut root = constant / (strength + rate);
    for _ in 0..200 {
        let here = value(root);
        *(if here > 0.0 { &mut low } else { &mut high }) = root;
        let next = root - here / slope(root);
        if (next - root).abs() <= 1e-10 * root {
            return next;
        }
        root = if low < next && next < high { next } else { 0.5 * (low + high) };
    }
    root
}
