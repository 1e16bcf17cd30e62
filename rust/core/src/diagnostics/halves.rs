//! R̂ = √(V/W) and ESS = mn/τ, for m half-chains of n draws.
//!
//! W is the mean variance within a half, and V = W(n − 1)/n + the variance of the halves' means.
//! With cₜ the mean autocovariance, ρₜ = 1 − (W − cₜ)/V and τ = −1 + 2Σₖ(ρ₂ₖ + ρ₂ₖ₊₁), where the
//! pairs are made decreasing and stop at the first that is not positive (Geyer 1992).

use realfft::RealFftPlanner;

use super::{autocovariance, sums};
use crate::Result;

/// Past this many lags, one transform is cheaper than a dot product for each.
const DIRECT_LAGS: usize = 48;
/// Correlations that keep more than this share from lag to lag will need that many anyway.
const SLOW_DECAY: f64 = 0.92;
/// The lags of the first transform, which is sized to stay in cache.
const FIRST_WINDOW: usize = 4096;

/// One parameter's draws, with every chain split in two.
pub struct Halves {
    /// The halves end to end, then the middle draws that chains of odd length leave over.
    pub values: Vec<f64>,
    chains: usize,
    length: usize,
}

#[derive(Clone, Copy)]
pub struct Variances {
    pub within: f64,
    pub pooled: f64,
}

impl Variances {
    pub fn r_hat(self) -> f64 {
        (self.pooled / self.within).sqrt()
    }
}

impl Halves {
    pub fn new(chains: usize, draws: usize) -> Self {
        Self { values: Vec::with_capacity(chains * draws), chains, length: draws / 2 }
    }

    /// The number of draws that belong to a half.
    pub fn split_len(&self) -> usize {
        2 * self.chains * self.length
    }

    /// Copies one parameter out of C-ordered (chain, draw, parameter) values.
    pub fn load(&mut self, draws: &[f64], parameter: usize, parameters: usize) {
        let chains = draws.chunks_exact(draws.len() / self.chains);
        let half = self.length * parameters;
        let halves =
            chains.clone().flat_map(|chain| [&chain[..half], &chain[chain.len() - half..]]);
        let middles = chains.map(|chain| &chain[half..chain.len() - half]);
        self.values.clear();
        for part in halves.chain(middles) {
            self.values.extend(part.chunks_exact(parameters).map(|draw| draw[parameter]));
        }
    }

    /// Divides by a power of two, which is exact, so that squares neither overflow nor vanish.
    /// Returns that unit, or `None` if a value is not finite.
    pub fn normalize(&mut self) -> Option<f64> {
        let exponent_mask = f64::INFINITY.to_bits();
        let exponents = self.values.iter().map(|value| value.to_bits() & exponent_mask);
        let largest = pulp::Arch::new().dispatch(
            #[inline(always)]
            || exponents.fold(f64::MIN_POSITIVE.to_bits(), u64::max),
        );
        let unit = f64::from_bits(largest);
        self.values.iter_mut().for_each(|value| *value *= unit.recip());
        unit.is_finite().then_some(unit)
    }

    /// Subtracts from each half its own mean.
    pub fn center(&mut self) -> Variances {
        let (split, length) = (self.split_len(), self.length as f64);
        // Means are measured from a draw, so that a distant origin costs them no digits.
        let origin = self.values[0];
        let mut squares = 0.0;
        let center_half = |half: &mut [f64]| {
            let (first, offset) = (half[0], sums::mean_offset(half));
            half.iter_mut().for_each(|value| *value = *value - first - offset);
            squares += sums::dot(half, half);
            first - origin + offset
        };
        let means: Vec<f64> =
            self.values[..split].chunks_exact_mut(self.length).map(center_half).collect();
        let spread = squares / split as f64;
        Variances {
            within: spread * length / (length - 1.0),
            pooled: spread + sums::variance(&means),
        }
    }

    /// The ESS of halves that have been centred. Long work calls `poll`, whose error stops it.
    pub fn effective_size(
        &self,
        Variances { within, pooled }: Variances,
        planner: &mut RealFftPlanner<f64>,
        poll: fn() -> Result<()>,
    ) -> Result<f64> {
        let (values, length) = (&self.values[..self.split_len()], self.length);
        let count = values.len() as f64;
        if pooled == 0.0 {
            return Ok(count);
        }
        let (mut window, mut slow, mut slow_curve) = (Vec::new(), false, 1.0);
        let correlation = |lag: usize| {
            if lag >= window.len() && (slow || lag >= DIRECT_LAGS) {
                let lags = (8 * window.len()).max(FIRST_WINDOW).min(length.next_power_of_two());
                window = autocovariance::by_transform(values, length, lags, planner, poll)?;
            }
            let direct = || poll().map(|()| autocovariance::at_lag(values, length, lag));
            let covariance = window.get(lag).copied().map_or_else(direct, Ok)?;
            let correlation = 1.0 - (within - covariance) / pooled;
            if window.is_empty() {
                slow_curve *= SLOW_DECAY;
                slow = correlation > slow_curve;
            }
            Ok(correlation)
        };
        Ok(count / correlation_time(length, correlation)?.max(count.log10().recip()))
    }
}

/// Geyer's τ, asking for each lag from 1 up in turn, and for none past the cut-off.
fn correlation_time(
    length: usize,
    mut correlation: impl FnMut(usize) -> Result<f64>,
) -> Result<f64> {
    let (mut even, mut pair) = (1.0, 1.0 + correlation(1)?);
    let (mut time, mut least_pair, mut lag) = (-1.0, f64::INFINITY, 2);
    while pair > 0.0 && lag + 2 < length {
        least_pair = least_pair.min(pair);
        time += 2.0 * least_pair;
        even = correlation(lag)?;
        pair = even + correlation(lag + 1)?;
        lag += 2;
    }
    // Ending on an even lag steadies the estimate for antithetic chains.
    Ok(time + if pair >= 0.0 { even } else { even.max(0.0) })
}
