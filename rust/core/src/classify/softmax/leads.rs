//! Leads of one mean logit over the rest that settle a row's class, whatever its variances.
//!
//! With vₖₗ the variance of ηₖ − ηₗ, a lead must exceed ½(vₖᵦ − vₖₐ) + [`ROOM`]·max v. Those take
//! O(d²) for each pair of classes. One bound here takes O(d), and the other O(d²) for all pairs.

use crate::kernels::{Panel, dispatch};
use crate::{Matrix, Result, Vector, linalg};

/// Room for the error of averaging at fixed points, as a share of the largest variance.
pub const ROOM: f64 = 0.2;
const WIDENING: f64 = 1.25;

pub struct SureLeads {
    /// A lead of Σ cⱼxⱼ² settles a row x. That is loose if columns are nearly dependent.
    pub factors: Vector,
    /// So does a lead of ‖Uᵀx‖², for this upper-triangular U.
    pub root: Matrix,
}

impl SureLeads {
    /// From a root of the covariance of each pair's difference.
    pub fn new(roots: &[Matrix]) -> Result<Self> {
        let mut sum = linalg::gram(&roots[0])?;
        let (mut least, mut greatest) = (sum.clone(), sum.clone());
        for root in &roots[1..] {
            let covariance = linalg::gram(root)?;
            (least, greatest) = (least.inf(&covariance), greatest.sup(&covariance));
            sum += covariance;
        }
        let sizes = greatest.diagonal().map(|variance| variance.sqrt().max(1e-150));
        let bound =
            greatest.zip_map(&least, |high, low| 0.5 * (high - low) + ROOM * high.max(-low));
        // 2|xⱼxₖ| ≤ xⱼ²sⱼ/sₖ + xₖ²sₖ/sⱼ, for any sizes s.
        let factors = (bound * sizes.map(f64::recip)).component_mul(&sizes);
        let share = covering_share(&sum, roots)?;
        Ok(Self { factors, root: linalg::upper_root(sum)? * ((0.5 + ROOM) * share).sqrt() })
    }
}

/// Nearly the least share of the covariances' sum that exceeds each of them in every direction.
fn covering_share(sum: &Matrix, roots: &[Matrix]) -> Result<f64> {
    let mut share = WIDENING / roots.len() as f64;
    for root in roots {
        let covariance = linalg::gram(root)?;
        while share < 1.0 && linalg::cholesky(sum * share - &covariance)?.is_none() {
            share *= WIDENING;
        }
    }
    Ok(share.min(1.0))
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
        let SureLeads { factors, root } = SureLeads::new(&roots).unwrap();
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
