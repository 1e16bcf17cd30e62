//! A Gaussian prior on the coefficients, N(m₀, P⁻¹), where P may be singular (flat directions),
//! and a gamma prior on a precision.

use serde::{Deserialize, Serialize};

use crate::stored::Shaped;
use crate::{Matrix, Result, Vector, ensure, linalg};

/// A mean or a precision as the user gives it.
pub enum Argument {
    Number(f64),
    Vector(Vector),
    Matrix(Matrix),
}

/// Gamma(shape, rate); zeros give plain evidence maximisation.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Hyperprior {
    pub shape: f64,
    pub rate: f64,
}

/// A checked precision P = R Rᵀ.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PrecisionRoot {
    Diagonal {
        #[serde(with = "crate::stored")]
        root: Vector,
    },
    Full {
        /// One column for each direction that is not flat.
        #[serde(with = "crate::stored")]
        root: Matrix,
        /// The flat directions, then those along which the prior is a standard normal.
        #[serde(with = "crate::stored")]
        basis: Matrix,
        log_determinant: f64,
    },
}

impl PrecisionRoot {
    pub fn new(precision: Argument, columns: usize, argument: &str) -> Result<Self> {
        let diagonal = match precision {
            Argument::Number(number) => Vector::repeat(columns, number),
            Argument::Vector(diagonal) => diagonal,
            Argument::Matrix(matrix) => return Self::from_matrix(matrix, columns, argument),
        };
        ensure_length(&diagonal, columns, argument)?;
        ensure!(
            diagonal.iter().all(|value| value.is_finite() && *value >= 0.0),
            "{argument} must be finite and not negative"
        );
        Ok(Self::Diagonal { root: diagonal.map(f64::sqrt) })
    }

    fn from_matrix(mut matrix: Matrix, columns: usize, argument: &str) -> Result<Self> {
        ensure!(
            matrix.shape() == (columns, columns),
            "{argument} has shape {:?}, but X has {columns} columns (the intercept takes no prior)",
            matrix.shape()
        );
        crate::ensure_room(6.0 * matrix.len() as f64, || format!("checking {argument}"))?;
        ensure!(matrix.iter().all(|value| value.is_finite()), "{argument} must be finite");
        // On a unit diagonal, what counts as rounding does not depend on the columns' units.
        let sizes =
            matrix.diagonal().map(|value| if value == 0.0 { 1.0 } else { value.abs().sqrt() });
        let inverse_sizes = sizes.map(f64::recip);
        linalg::scale_rows(&mut matrix, inverse_sizes.as_slice());
        linalg::scale_columns(&mut matrix, inverse_sizes.as_slice());
        let mirror = matrix.transpose();
        ensure!((&matrix - &mirror).amax() <= 1e-6, "{argument} must be a symmetric matrix");
        let eigen = linalg::symmetric_eigen(&((matrix + mirror) / 2.0))?;
        let rounding = 8.0 * columns as f64 * f64::EPSILON * eigen.values.amax();
        ensure!(
            eigen.values.min() >= -1e3 * rounding,
            "{argument} must be positive semi-definite, but has a negative eigenvalue"
        );
        let (proper, flat): (Vec<_>, Vec<_>) =
            (0..columns).partition(|&k| eigen.values[k] > rounding);
        let roots: Vec<f64> = proper.iter().map(|&k| eigen.values[k].sqrt()).collect();
        let mut root = eigen.vectors.select_columns(&proper);
        linalg::scale_rows(&mut root, sizes.as_slice());
        linalg::scale_columns(&mut root, &roots);
        let lengths = flat.iter().map(|_| 1.0).chain(roots.iter().map(|root| root.recip()));
        let mut basis = eigen.vectors.select_columns(&[flat.as_slice(), &proper].concat());
        linalg::scale_rows(&mut basis, inverse_sizes.as_slice());
        linalg::scale_columns(&mut basis, &lengths.collect::<Vec<_>>());
        let log_determinant = linalg::log_determinant(roots.iter().chain(&sizes).copied());
        Ok(Self::Full { root, basis, log_determinant })
    }

    /// The prior that is N(0, 1/`precision`) on columns of the given scales.
    pub fn standardised(scales: &Vector, precision: f64) -> Self {
        Self::Diagonal { root: scales * precision.sqrt() }
    }

    /// The prior whose precision has this square factor. It cannot [`Self::whiten`].
    pub fn from_factor(root: Matrix) -> Self {
        let log_determinant = linalg::log_determinant(root.diagonal().iter().copied());
        Self::Full { root, basis: Matrix::zeros(0, 0), log_determinant }
    }

    pub fn times(&self, multiplier: f64) -> Self {
        match self {
            Self::Diagonal { root } => Self::Diagonal { root: root * multiplier.sqrt() },
            Self::Full { root, basis, log_determinant } => Self::Full {
                root: root * multiplier.sqrt(),
                basis: basis / multiplier.sqrt(),
                log_determinant: log_determinant + root.ncols() as f64 * multiplier.ln(),
            },
        }
    }

    /// Adds P to the block of `matrix` that starts at `first`.
    pub fn add_to(&self, matrix: &mut Matrix, first: usize) -> Result<()> {
        match self {
            Self::Diagonal { root } => {
                (first..).zip(root).for_each(|(index, root)| matrix[(index, index)] += root * root)
            }
            Self::Full { root, .. } => {
                let mut block = matrix.view_mut((first, first), (root.nrows(), root.nrows()));
                block += linalg::gram(root)?;
            }
        }
        Ok(())
    }

    /// Σ vᵀPv over the columns v.
    pub fn squares(&self, vectors: Matrix) -> Result<f64> {
        Ok(match self {
            Self::Diagonal { root } => linalg::row_squares(&vectors).component_mul(root).dot(root),
            Self::Full { root, .. } => {
                linalg::product(linalg::transposed(root), &vectors)?.norm_squared()
            }
        })
    }

    /// A root of the covariance, which is taken as zero along flat directions.
    pub fn covariance_root(&self) -> Matrix {
        match self {
            Self::Diagonal { root } => {
                Matrix::from_diagonal(&root.map(|root| if root > 0.0 { root.recip() } else { 0.0 }))
            }
            Self::Full { basis, .. } => basis.columns_range(self.flat_directions()..).into_owned(),
        }
    }

    pub fn flat_directions(&self) -> usize {
        match self {
            Self::Diagonal { root } => root.iter().filter(|&&value| value == 0.0).count(),
            Self::Full { root, .. } => root.nrows() - root.ncols(),
        }
    }

    /// log |P|; NaN where the prior is improper, and so has no evidence.
    pub fn log_determinant(&self) -> f64 {
        match self {
            _ if self.flat_directions() > 0 => f64::NAN,
            Self::Diagonal { root } => linalg::log_determinant(root.iter().copied()),
            Self::Full { log_determinant, .. } => *log_determinant,
        }
    }

    /// The prior standard deviations, if the coefficients are independent and none is flat.
    pub fn deviations(&self) -> Option<Vector> {
        match self {
            Self::Diagonal { root } if self.flat_directions() == 0 => Some(root.map(f64::recip)),
            _ => None,
        }
    }

    /// R, with `before` rows of zeros above it and `after` below.
    pub fn padded_root(&self, before: usize, after: usize) -> Matrix {
        match self {
            Self::Diagonal { root } => {
                let mut padded = linalg::zeros(before + root.len() + after, root.len());
                root.iter().enumerate().for_each(|(j, &value)| padded[(before + j, j)] = value);
                padded
            }
            Self::Full { root, .. } => {
                let mut padded = linalg::zeros(before + root.nrows() + after, root.ncols());
                padded.rows_mut(before, root.nrows()).copy_from(root);
                padded
            }
        }
    }

    /// Tᵀ·`rows`, where T holds the flat directions and then the standard normal ones.
    pub fn whiten(&self, rows: &Matrix) -> Result<Matrix> {
        match self {
            Self::Diagonal { root } => {
                let mut order = Vec::from_iter(0..root.len());
                order.sort_by_key(|&index| root[index] > 0.0);
                let length =
                    |&index: &usize| if root[index] > 0.0 { root[index].recip() } else { 1.0 };
                let mut whitened = rows.select_rows(&order);
                linalg::scale_rows(&mut whitened, &order.iter().map(length).collect::<Vec<_>>());
                Ok(whitened)
            }
            Self::Full { basis, .. } => linalg::product(linalg::transposed(basis), rows),
        }
    }
}

#[derive(Clone, Copy)]
pub struct GaussianPrior<'a> {
    pub mean: &'a Vector,
    pub precision: &'a PrecisionRoot,
}

impl GaussianPrior<'_> {
    /// The log density at `point`, up to its constant. Its gradient is added to `gradient`.
    pub fn log_kernel(&self, point: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        let offsets = point.iter().zip(self.mean.as_slice()).map(|(value, mean)| value - mean);
        match &self.precision {
            PrecisionRoot::Diagonal { root } => {
                let terms = offsets.zip(root.as_slice());
                for (out, (offset, root)) in
                    gradient.unwrap_or_default().iter_mut().zip(terms.clone())
                {
                    *out -= offset * root * root;
                }
                -0.5 * terms.map(|(offset, root)| (offset * root).powi(2)).sum::<f64>()
            }
            PrecisionRoot::Full { root, .. } => {
                let whitened = root.tr_mul(&Vector::from_iterator(point.len(), offsets));
                if let Some(gradient) = gradient {
                    crate::kernels::add_scaled(gradient, -1.0, (root * &whitened).as_slice());
                }
                -0.5 * whitened.norm_squared()
            }
        }
    }
}

/// Checks a prior mean; one number stands for all columns.
pub fn checked_mean(mean: Argument, columns: usize) -> Result<Vector> {
    crate::data::ensure_room_for_columns(columns)?;
    let mean = match mean {
        Argument::Number(number) => Vector::repeat(columns, number),
        Argument::Vector(vector) => vector,
        Argument::Matrix(_) => {
            return Err(crate::Error::Invalid("prior_mean must be a number or a vector".into()));
        }
    };
    ensure_length(&mean, columns, "prior_mean")?;
    ensure!(mean.iter().all(|&value| crate::data::is_usable(value)), "prior_mean must be finite");
    Ok(mean)
}

fn ensure_length(vector: &Vector, columns: usize, argument: &str) -> Result<()> {
    ensure!(
        vector.len() == columns,
        "{argument} has {} entries, but X has {columns} columns (the intercept takes no prior)",
        vector.len()
    );
    Ok(())
}

impl Shaped for PrecisionRoot {
    fn has_columns(&self, columns: usize) -> bool {
        match self {
            Self::Diagonal { root } => root.len() == columns,
            Self::Full { root, basis, .. } => {
                root.nrows() == columns
                    && root.ncols() <= columns
                    && basis.shape() == (columns, columns)
            }
        }
    }
}
