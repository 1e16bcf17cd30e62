//! Leads of one mean logit over the rest that settle a row's class, whatever its variances.
//!
//! With vₖₗ the variance of ηₖ − ηₗ, a lead must exceed ½(vₖᵦ − vₖₐ) + [`ROOM`]·max v. Those take
//! O(d²) for each pair of classes. One bound here takes O(d), and the other O(d²) for all pairs.

use std::sync::OnceLock;

use crate::kernels::{Panel, dispatch};
use crate::{Matrix, Result, Vector, kept, linalg};

/// Room for the error of averaging at fixed points, as a share of the largest variance.
pub const ROOM: f64 = 0.2;
const WIDENING: f64 = 1.25;

/// Bounds on the lead that settles a row x. Each is worked out when first needed, from a root of the
/// covariance of each pair's difference.
#[derive(Default)]
pub struct SureLeads {
    factors: OnceLock<Vector>,
    root: OnceLock<Matrix>,
}

impl SureLeads {
    /// The c of Σ cⱼxⱼ², which is loose if columns are nearly dependent.
    pub fn factors(&self, roots: &[Matrix]) -> Result<&Vector> {
        kept(&self.factors, || {
            let mut least = linalg::gram(&roots[0])?;
            let mut greatest = least.clone();
            for root in &roots[1..] {
                let covariance = linalg::gram(root)?;
                (least, greatest) = (least.inf(&covariance), greatest.sup(&covariance));
            }
            let sizes = greatest.diagonal().map(|variance| variance.sqrt().max(1e-150));
            let bound =
                greatest.zip_map(&least, |high, low| 0.5 * (high - low) + ROOM * high.max(-low));
            // 2|xⱼxₖ| ≤ xⱼ²sⱼ/sₖ + xₖ²sₖ/sⱼ, for any sizes s.
            Ok((bound * sizes.map(f64::recip)).component_mul(&sizes))
        })
    }

    /// The upper-triangular U of ‖Uᵀx‖². It comes from nearly the least share of the covariances' sum
    /// that exceeds each of them in every direction.
    pub fn root(&self, roots: &[Matrix]) -> Result<&Matrix> {
        kept(&self.root, || {
            let covariances = roots.iter().map(linalg::gram).collect::<Result<Vec<_>>>()?;
            let (sum, mut share) =
                (covariances.iter().sum::<Matrix>(), WIDENING / roots.len() as f64);
            for covariance in &covariances {
                while share < 1.0 && linalg::cholesky(&sum * share - covariance)?.is_none() {
                    share *= WIDENING;
                }
            }
            Ok(linalg::upper_root(sum)? * ((0.5 + ROOM) * share.min(1.0)).sqrt())
        })
    }
}

/// Sets the columns of `out` to each row's place of the highest mean, and its lead over the next.
pub fn leaders(means: &Panel, out: &mut Panel) {
    out.reshape(means.rows(), 3);
    let (stride, rows) = (out.stride(), out.padded_rows());
    let (places, rest) = out.storage_mut().split_at_mut(stride);
    let (firsts, seconds) = rest.split_at_mut(stride);
    let (places, firsts, seconds) =
        (&mut places[..rows], &mut firsts[..rows], &mut seconds[..rows]);
    dispatch!(|_simd| {
        places.fill(0.0);
        firsts.copy_from_slice(means.column(0));
        seconds.fill(f64::MIN);
        for place in 1..means.columns() {
            let means = &means.column(place)[..rows];
            for row in 0..rows {
                let (mean, first, second) = (means[row], firsts[row], seconds[row]);
                let (higher, lower) = if mean > first { (mean, first) } else { (first, mean) };
                places[row] = if mean > first { place as f64 } else { places[row] };
                (firsts[row], seconds[row]) = (higher, if lower > second { lower } else { second });
            }
        }
        firsts.iter_mut().zip(&*seconds).for_each(|(first, second)| *first -= second);
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_bounds_cover_what_any_row_needs() {
        let entry = |seed: usize| (seed as f64 * 12.9898).sin();
        let roots = [1.0, 0.3, 2.0].map(|size: f64| {
            Matrix::from_fn(4, 4, |row, column| {
                size * entry(row + 4 * column + (90.0 * size) as usize)
            })
            .upper_triangle()
        });
        let leads = SureLeads::default();
        let (factors, root) = (leads.factors(&roots).unwrap(), leads.root(&roots).unwrap());
        let mut tightest = f64::MAX;
        for seed in 0..500 {
            let x = Vector::from_fn(4, |row, _| entry((seed + 1) * (row + 2) * (row + 7)));
            let variances = Vector::from_fn(3, |pair, _| roots[pair].tr_mul(&x).norm_squared());
            let needed = 0.5 * (variances.max() - variances.min()) + ROOM * variances.max();
            assert!(factors.dot(&x.component_mul(&x)) >= needed);
            tightest = tightest.min(root.tr_mul(&x).norm_squared() / needed);
        }
        assert!((1.0..1.5).contains(&tightest), "{tightest}");
    }
}
