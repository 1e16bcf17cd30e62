//! Draws from a normal-inverse-Wishart law. With UUᵀ the scale, and Bartlett's lower-triangular A,
//!
//! R = UA⁻ᵀ,    Σ = RRᵀ,    μ = mean + Rz/√κ,    Aⱼⱼ² ~ χ²(ν − j), and Aᵢⱼ, zⱼ ~ N(0, 1).

use rand::SeedableRng;

use crate::gibbs::random::{gamma, normal};
use crate::linalg::{self, transposed};
use crate::mcmc::Stream;
use crate::{Matrix, Result, Vector, ensure, parallel};

const NUMBERS_A_TASK: usize = 1 << 14;

pub struct NormalInverseWishart<'a> {
    pub mean: &'a [f64],
    /// κ
    pub mean_strength: f64,
    /// ν
    pub df: f64,
    /// A symmetric matrix, or the diagonal of one whose columns are independent.
    pub scale: &'a [f64],
}

impl NormalInverseWishart<'_> {
    /// Fills both outputs draw by draw; a covariance has the form of the scale.
    pub fn sample(&self, seed: u64, means: &mut [f64], covariances: &mut [f64]) -> Result<()> {
        let (size, entries) = (self.mean.len(), self.scale.len());
        ensure!(entries == size || entries == size * size, "the scale does not match the mean");
        if size == 0 {
            return Ok(());
        }
        // Unlike Cholesky's, this root exists however collinear the columns are.
        let root = || linalg::upper_root(Matrix::from_column_slice(size, size, self.scale));
        let lower = (entries > size).then(root).transpose()?.map(|upper| upper.transpose());
        let length = NUMBERS_A_TASK.div_ceil(entries);
        let tasks = means.chunks_mut(length * size).zip(covariances.chunks_mut(length * entries));
        let fill = |(task, (means, covariances)): (usize, (&mut [f64], &mut [f64]))| {
            let mut stream = Stream::seed_from_u64(seed);
            stream.set_stream(task as u64);
            for (mean, covariance) in means.chunks_mut(size).zip(covariances.chunks_mut(entries)) {
                let noise = match &lower {
                    Some(lower) => self.draw_full(lower.clone(), covariance, &mut stream)?,
                    None => self.draw_diagonal(covariance, &mut stream),
                };
                mean.copy_from_slice(self.mean);
                crate::kernels::add_scaled(
                    mean,
                    self.mean_strength.sqrt().recip(),
                    noise.as_slice(),
                );
            }
            Ok(())
        };
        parallel::reduce(tasks.enumerate(), fill, drop)
    }

    /// Writes Σ and returns Rz, given Uᵀ.
    fn draw_full(&self, mut root: Matrix, out: &mut [f64], stream: &mut Stream) -> Result<Vector> {
        let size = root.nrows();
        let bartlett = Matrix::from_fn(size, size, |i, j| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => chi_squared(self.df - j as f64, stream).sqrt(),
            std::cmp::Ordering::Greater => normal(stream),
        });
        linalg::solve_lower_each(&bartlett, root.as_mut_slice())?;
        out.copy_from_slice(linalg::gram(transposed(&root))?.as_slice());
        Ok(root.tr_mul(&Vector::from_fn(size, |_, _| normal(stream))))
    }

    fn draw_diagonal(&self, out: &mut [f64], stream: &mut Stream) -> Vector {
        Vector::from_fn(out.len(), |j, _| {
            out[j] = self.scale[j] / chi_squared(self.df, stream);
            out[j].sqrt() * normal(stream)
        })
    }
}

pub(super) fn chi_squared(df: f64, stream: &mut Stream) -> f64 {
    if df > 0.0 { 2.0 * gamma(df / 2.0, stream) } else { 0.0 }
}
