//! Least squares through the kernel K = AAᵀ of the whitened rows A, for more columns than rows.
//!
//! With β = m₀ + Su: u = Aᵀ(K + ρI)⁻¹y, and its covariance is (σ²/ρ)(I − Aᵀ(K + ρI)⁻¹A).

use super::Description;
use super::primal::Primal;
use super::problem::Solution;
use super::spectrum::Spectrum;
use super::summary::KeptRows;
use crate::data::DualRows;
use crate::linalg::{self, transposed};
use crate::posterior::{Covariance, DualCovariance, Explained, Gaussian};
use crate::{Error, Matrix, Result, Vector};

/// Subtracting from the prior covariance loses the digits of K/ρ; this leaves about six.
const LEAST_RELATIVE_RATIO: f64 = 1e-10;

pub struct Dual {
    rows: DualRows,
    kernel: Matrix,
    /// y − Xm₀, centred and weighted like the rows.
    pub(super) targets: Vector,
    /// The sum of squares of y that the rows have already set aside.
    residual: f64,
    /// The point that X and y are measured from.
    centre: Vector,
    prior_mean: Vector,
    /// S
    deviations: Vector,
}

impl Dual {
    pub fn from_rows(
        kept: &KeptRows,
        mean: &Vector,
        deviations: Vector,
        data: &Description,
    ) -> Result<Self> {
        let means = data.columns.iter().chain([&data.target]).map(|column| column.mean);
        let centre = Vector::from_iterator(mean.len() + 1, means) * f64::from(data.intercept);
        // A column that is constant up to rounding has nothing to say beside an intercept.
        let silent = |column: usize| data.intercept && data.columns[column].is_constant();
        let scales = deviations
            .map_with_location(|column, _, scale| if silent(column) { 0.0 } else { scale });
        let origin = &centre.as_slice()[..mean.len()];
        let rows = DualRows::new(&kept.x.table()?, &kept.weights, origin, scales.as_slice())?;
        let whitened_mean =
            Matrix::from_column_slice(mean.len(), 1, mean.component_div(&deviations).as_slice());
        let expected = rows.times(&whitened_mean)?;
        let targets = Vector::from_fn(kept.y.len(), |row, _| {
            (kept.y[row] - centre[mean.len()]) * kept.weights[row].sqrt() - expected[row]
        });
        let kernel = rows.kernel()?;
        Ok(Self {
            rows,
            kernel,
            targets,
            residual: 0.0,
            centre,
            prior_mean: mean.clone(),
            deviations,
        })
    }

    pub fn from_primal(primal: Primal, mean: &Vector, deviations: Vector) -> Result<Self> {
        let (mut transpose, targets) = primal.rows_about(mean);
        linalg::scale_rows(&mut transpose, deviations.as_slice());
        let (rows, residual) = (DualRows::Dense { transpose }, primal.residual());
        let (kernel, centre) = (rows.kernel()?, primal.centre);
        Ok(Self { rows, kernel, targets, residual, centre, prior_mean: mean.clone(), deviations })
    }

    pub fn least_ratio(&self) -> f64 {
        LEAST_RELATIVE_RATIO * self.kernel.diagonal().amax()
    }

    /// The components' signs are arbitrary.
    pub fn spectrum(&self, data: &Description) -> Result<Spectrum> {
        let (values, components) = linalg::eigenvalues_and_components(&self.kernel, &self.targets)?;
        let (kept, dropped) = linalg::positive_and_zero(&values);
        let outside = components.select_rows(&dropped).norm_squared();
        Ok(self.spectrum_of(
            values.select_rows(&kept),
            (components.select_rows(&kept), outside),
            data,
        ))
    }

    /// The spectrum, and the eigenvectors U of the kernel that go with it.
    pub fn spectrum_and_basis(&self, data: &Description) -> Result<(Spectrum, Matrix)> {
        let eigen = linalg::symmetric_eigen(&self.kernel)?.positive_part();
        let components = eigen.vectors.tr_mul(&self.targets);
        let outside = (&self.targets - &eigen.vectors * &components).norm_squared();
        Ok((self.spectrum_of(eigen.values, (components, outside), data), eigen.vectors))
    }

    fn spectrum_of(
        &self,
        eigenvalues: Vector,
        (components, outside): (Vector, f64),
        data: &Description,
    ) -> Spectrum {
        Spectrum {
            eigenvalues,
            components,
            residual: (self.residual + outside).max(data.least_residual()),
            observations: data.observations(),
            least_ratio: self.least_ratio(),
        }
    }

    pub fn solution(mut self, ratio: f64, data: &Description) -> Result<Solution> {
        let mut shifted = std::mem::take(&mut self.kernel);
        shifted.set_diagonal(&shifted.diagonal().add_scalar(ratio));
        let lower = linalg::cholesky(shifted)?.ok_or_else(Error::overflow)?;
        let mut weights = self.targets.clone();
        linalg::solve_lower(&lower, weights.as_mut_slice());
        let squares = self.residual + ratio * weights.norm_squared();
        linalg::solve_lower_transposed(&lower, weights.as_mut_slice());
        let log_determinant =
            linalg::log_determinant(lower.diagonal().iter().map(|x| x / ratio.sqrt()));
        let (mean, explained) = (self.mean(&weights, data)?, Explained::InverseOf { lower });
        let finish = move |noise_scale: f64, data: &Description| {
            self.into_gaussian(mean, explained, noise_scale / ratio.sqrt(), noise_scale, data)
        };
        Ok(Solution { squares, log_determinant, finish: Box::new(finish) })
    }

    /// The Gaussian that has the given mean and covariance along the orthonormal directions
    /// AᵀUΛ^(−½) of the data, and standard deviation `elsewhere` along all others.
    pub fn gaussian_in_eigenbasis(
        self,
        (spectrum, mut basis): (&Spectrum, Matrix),
        (mean, covariance): (Vector, Matrix),
        (elsewhere, noise_scale): (f64, f64),
        data: &Description,
    ) -> Result<Gaussian> {
        linalg::scale_columns(
            &mut basis,
            spectrum.eigenvalues.map(|value| value.sqrt().recip()).as_slice(),
        );
        let inner = Matrix::identity(mean.len(), mean.len()) - covariance / elsewhere.powi(2);
        let matrix = linalg::product(&linalg::product(&basis, &inner)?, transposed(&basis))?;
        let mean = self.mean(&(&basis * mean), data)?;
        Ok(self.into_gaussian(mean, Explained::Given { matrix }, elsewhere, noise_scale, data))
    }

    /// The intercept at the centre, and m₀ + SAᵀ·`weights`.
    fn mean(&self, weights: &Vector, data: &Description) -> Result<Vector> {
        let weights = Matrix::from_column_slice(weights.len(), 1, weights.as_slice());
        let whitened = self.rows.transposed_times(&weights)?;
        let slopes = &self.prior_mean + whitened.column(0).component_mul(&self.deviations);
        Ok(slopes.insert_rows(0, usize::from(data.intercept), self.centre[self.prior_mean.len()]))
    }

    fn into_gaussian(
        self,
        mean: Vector,
        explained: Explained,
        prior_scale: f64,
        noise_scale: f64,
        data: &Description,
    ) -> Gaussian {
        let intercept_variance = data.intercept.then(|| noise_scale.powi(2) / data.weight);
        let origin = self.centre.remove_row(self.prior_mean.len());
        let covariance = DualCovariance::new(
            intercept_variance,
            self.deviations * prior_scale,
            self.rows,
            explained,
        );
        Gaussian::new(origin, mean, Covariance::Dual(Box::new(covariance)))
    }
}
