//! A Gaussian over the coefficients of several classes, and a Gaussian as the next fit's prior.

use std::any::Any;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{Covariance, Gaussian, contrasts};
use crate::prior::PrecisionRoot;
use crate::stored::Shaped;
use crate::{Matrix, Result, Vector, ensure, linalg};

/// A wide posterior of up to this many parameters can be turned into a factor in a few seconds.
const MOST_FACTORED: usize = 4096;

/// Whatever the model that predicts from a posterior has derived from it.
pub type Cache = OnceLock<Box<dyn Any + Send + Sync>>;

/// The contrasts have precision L Lᵀ. The classes' mean keeps its prior, and is zero where that is
/// flat, so the user's intercepts sum to zero.
#[derive(Serialize, Deserialize)]
pub struct ClassCovariance {
    pub(super) classes: usize,
    #[serde(with = "crate::stored")]
    lower: Matrix,
    /// The prior precision of one class's coefficients.
    shared: PrecisionRoot,
    #[serde(skip)]
    averaging: Cache,
}

impl ClassCovariance {
    pub(super) fn has_shape(&self, width: usize, columns: usize) -> bool {
        self.classes > 2
            && self.lower.is_square()
            && self.lower.nrows() == (self.classes - 1) * width
            && self.shared.has_columns(columns)
    }

    /// A square root whose rows run class by class, about the posterior's origin.
    pub(super) fn root(&self, origin: &Vector) -> Result<Matrix> {
        let (size, mut shared) = (self.lower.nrows(), self.shared.covariance_root());
        let width = size / (self.classes - 1);
        if width > origin.len() {
            let at_origin = origin.tr_mul(&shared);
            shared = shared.insert_row(0, 0.0);
            shared.set_row(0, &at_origin);
        }
        let of_contrasts =
            contrasts::rows_to_classes(&linalg::inverse_root(&self.lower)?, self.classes);
        let mut root = of_contrasts.resize_horizontally(size + width, 0.0);
        for class in 0..self.classes {
            root.view_mut((class * width, size), shared.shape())
                .copy_from(&(&shared / (self.classes as f64).sqrt()));
        }
        Ok(root)
    }
}

impl Gaussian {
    /// From the contrasts' mean and precision factor, and the prior that all classes share.
    pub(crate) fn from_contrasts(
        origin: Vector,
        classes: usize,
        (mean, lower): (&Vector, Matrix),
        (prior_mean, shared): (&Vector, PrecisionRoot),
    ) -> Self {
        let width = mean.len() / (classes - 1);
        let mut mean = contrasts::to_classes(mean.as_slice(), classes, width);
        let common =
            prior_mean.clone().insert_rows(0, width - origin.len(), origin.dot(prior_mean));
        for class in mean.chunks_exact_mut(width) {
            crate::kernels::add_scaled(class, 1.0, common.as_slice());
        }
        Self::new(
            origin,
            mean.into(),
            Covariance::Classes(Box::new(ClassCovariance {
                classes,
                lower,
                shared,
                averaging: OnceLock::new(),
            })),
        )
    }

    /// How many linear predictors the parameters make up.
    pub fn classes(&self) -> usize {
        self.covariance.classes()
    }

    /// Where predictions keep what they derive, if they read their rows about the fit's origin.
    pub(crate) fn averaging(&self, origin: &[f64]) -> Option<&Cache> {
        let Covariance::Classes(covariance) = &self.covariance else { return None };
        (origin == self.origin.as_slice()).then_some(&covariance.averaging)
    }

    /// The prior precision that the classes share; of no columns if there is one linear predictor.
    pub(crate) fn shared_precision(&self) -> PrecisionRoot {
        match &self.covariance {
            Covariance::Classes(covariance) => covariance.shared.clone(),
            _ => PrecisionRoot::Diagonal { root: Vector::zeros(0) },
        }
    }

    /// The mean and the precision's factor about another origin; of the contrasts, if there are any.
    pub(crate) fn as_prior(&self, origin: &[f64]) -> Result<(Vector, Matrix)> {
        let (classes, mut mean) = (self.classes(), self.centred_mean.clone());
        let width = mean.len() / classes;
        self.move_origin(mean.as_mut_slice(), Some(origin));
        let (mut lower, own_origin) = match &self.covariance {
            Covariance::Precision { lower } => (lower.clone(), self.origin.clone()),
            Covariance::Classes(covariance) => {
                mean = contrasts::from_classes(mean.as_slice(), classes, width).into();
                (covariance.lower.clone(), self.origin.clone())
            }
            _ => {
                ensure!(
                    width <= MOST_FACTORED,
                    "partial_fit takes at most {MOST_FACTORED} columns after a fit of fewer rows"
                );
                let root = linalg::upper_root(self.covariance()?)?;
                (linalg::invert_lower(&root.transpose())?, Vector::zeros(origin.len()))
            }
        };
        if self.intercept {
            let shift = own_origin - Vector::from_column_slice(origin);
            for run in lower.as_mut_slice().chunks_exact_mut(width) {
                let (intercept, slopes) = run.split_at_mut(1);
                crate::kernels::add_scaled(slopes, intercept[0], shift.as_slice());
            }
        }
        Ok((mean, lower))
    }
}
