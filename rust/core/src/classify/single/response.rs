//! All that the fits and the samplers know of a likelihood: ℓ(y, η), which is concave in η.

use crate::kernels::{Lanes, Pack};

/// ℓ = `additive` − log `divisor`, so that rows can share one logarithm.
pub struct Terms<S: Lanes> {
    pub additive: Pack<S>,
    /// At least 1, and small enough that 32 of them can be multiplied.
    pub divisor: Pack<S>,
    /// ℓ′
    pub slope: Pack<S>,
    /// −ℓ″
    pub curvature: Pack<S>,
}

impl<S: Lanes> Terms<S> {
    #[inline(always)]
    pub fn log_likelihood(&self) -> Pack<S> {
        self.additive - self.divisor.ln()
    }
}

/// Blocks are padded with rows of y = 0 at η = −1000, where ℓ and its derivatives must vanish. The
/// functions of packs must be `#[inline(always)]`, so that callers pay only for what they use.
pub trait Response: Send + Sync + Sized + 'static {
    /// Units of log-odds, or the like, in one unit of η. The default prior is set in those.
    const SCALE: f64;
    /// A bound on −ℓ″, if there is one.
    const CURVATURE_BOUND: Option<f64>;

    /// Restates a row's y and offset, once, as the `row` that the functions below are given.
    #[inline(always)]
    fn prepare(y: f64, offset: f64) -> [f64; 2] {
        [y, offset]
    }

    /// `predictor` is η less the offset.
    fn terms<S: Lanes>(row: [Pack<S>; 2], predictor: Pack<S>) -> Terms<S>;

    /// The means of ℓ, ℓ′ and −ℓ″ over a Gaussian η.
    fn expected_terms<S: Lanes>(
        row: [Pack<S>; 2],
        mean: Pack<S>,
        variance: Pack<S>,
    ) -> [Pack<S>; 3];

    /// A bound on |ℓ‴| within `reach` of a point that has the given curvature.
    fn third_derivative_bound(curvature: f64, reach: f64) -> f64;

    /// Roughly the best η for all rows alike, and a row's curvature there, from Σ(1 − y) and Σy.
    /// Infinite if there is no best.
    fn null_fit(totals: [f64; 2]) -> (f64, f64);
}
