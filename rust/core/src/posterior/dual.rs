//! A covariance kept as diagonal minus low rank: Σ = S(I − AᵀMA)S for the coefficients, with A as
//! small as the data. The intercept, at the data's centre, is independent of them.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::data::DualRows;
use crate::linalg::{self, Eigen, transposed};
use crate::{Matrix, Result, Vector};

/// Below this share of its prior variance, a coefficient's is taken the accurate way.
const WELL_DETERMINED: f64 = 0.1;

/// M
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Explained {
    Given {
        #[serde(with = "crate::stored")]
        matrix: Matrix,
    },
    /// (L Lᵀ)⁻¹. Forming it would double the digits lost on a column in large units.
    InverseOf {
        #[serde(with = "crate::stored")]
        lower: Matrix,
    },
}

impl Explained {
    fn matrix(&self) -> Result<Cow<'_, Matrix>> {
        match self {
            Self::Given { matrix } => Ok(Cow::Borrowed(matrix)),
            Self::InverseOf { lower } => linalg::inverse_from_factor(lower).map(Cow::Owned),
        }
    }

    fn size(&self) -> usize {
        let (Self::Given { matrix } | Self::InverseOf { lower: matrix }) = self;
        matrix.nrows()
    }

    /// VᵀMV
    fn between(&self, vectors: Matrix) -> Result<Matrix> {
        match self.split(vectors)? {
            (left, Some(right)) => linalg::product(transposed(&left), &right),
            (both, None) => linalg::gram(transposed(&both)),
        }
    }

    /// The diagonal of VᵀMV.
    fn of_each(&self, vectors: Matrix) -> Result<Vector> {
        let (left, right) = self.split(vectors)?;
        let right = right.as_ref().unwrap_or(&left);
        Ok(Vector::from_fn(left.ncols(), |index, _| left.column(index).dot(&right.column(index))))
    }

    /// P and Q with PᵀQ = VᵀMV; Q is left out if it is P.
    fn split(&self, mut vectors: Matrix) -> Result<(Matrix, Option<Matrix>)> {
        match self {
            Self::Given { matrix } => {
                linalg::product(matrix, &vectors).map(|right| (vectors, Some(right)))
            }
            Self::InverseOf { lower } => {
                linalg::solve_lower_each(lower, vectors.as_mut_slice())?;
                Ok((vectors, None))
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct DualCovariance {
    intercept_variance: Option<f64>,
    /// S, the prior standard deviations.
    #[serde(with = "crate::stored")]
    deviations: Vector,
    /// A
    rows: DualRows,
    explained: Explained,
    /// N, for which I + AᵀNA is a square root of I − AᵀMA. Only draws need it.
    #[serde(skip)]
    correction: OnceLock<Matrix>,
}

impl DualCovariance {
    pub fn new(
        intercept_variance: Option<f64>,
        deviations: Vector,
        rows: DualRows,
        explained: Explained,
    ) -> Self {
        Self { intercept_variance, deviations, rows, explained, correction: OnceLock::new() }
    }

    pub(super) fn has_shape(&self, intercept: bool, columns: usize) -> bool {
        let (Explained::Given { matrix } | Explained::InverseOf { lower: matrix }) =
            &self.explained;
        matrix.is_square()
            && self.rows.has_shape(matrix.nrows(), columns)
            && (self.intercept_variance.is_some(), self.deviations.len()) == (intercept, columns)
    }

    /// The variances of the user's intercept and of the coefficients.
    pub fn variances(&self, origin: &Vector) -> Result<Vector> {
        let mut left =
            self.rows.sandwich_diagonal(&*self.explained.matrix()?)?.map(|share| 1.0 - share);
        let determined: Vec<_> = (0..left.len()).filter(|&j| left[j] < WELL_DETERMINED).collect();
        for group in determined.chunks(64) {
            let axes = Matrix::from_fn(left.len(), group.len(), |j, k| f64::from(j == group[k]));
            let shares = self.explained.of_each(self.rows.times(&axes)?)?;
            group.iter().zip(&shares).for_each(|(&j, share)| left[j] = (1.0 - share).max(0.0));
        }
        let variances = left.component_mul(&self.deviations).component_mul(&self.deviations);
        if self.intercept_variance.is_none() {
            return Ok(variances);
        }
        Ok(variances.insert_row(0, self.quadratic_forms(zero_row(origin))?[0]))
    }

    /// The covariance of the user's intercept and the coefficients.
    pub fn matrix(&self, origin: &Vector) -> Result<Matrix> {
        let size = self.explained.size();
        let transpose = self.rows.transposed_times(&Matrix::identity(size, size))?;
        let mut matrix = -self.explained.between(transpose.transpose())?;
        matrix.set_diagonal(&matrix.diagonal().map(|share| (1.0 + share).max(0.0)));
        linalg::scale_rows(&mut matrix, self.deviations.as_slice());
        linalg::scale_columns(&mut matrix, self.deviations.as_slice());
        if self.intercept_variance.is_some() {
            let variance = self.quadratic_forms(zero_row(origin))?[0];
            let with_intercept = (-(&matrix * origin)).insert_row(0, variance);
            matrix = matrix.insert_row(0, 0.0).insert_column(0, 0.0);
            matrix.set_column(0, &with_intercept);
        }
        linalg::mirror_lower(&mut matrix);
        Ok(matrix)
    }

    /// xᵀΣx for each centred row x, given as a column.
    pub fn quadratic_forms(&self, rows: Matrix) -> Result<Vector> {
        let scaled = self.scaled(rows);
        let explained = self.explained.of_each(self.rows.times(&scaled)?)?;
        Ok(Vector::from_fn(scaled.ncols(), |row, _| {
            let left = scaled.column(row).norm_squared() - explained[row];
            self.intercept_variance.unwrap_or(0.0) + if left < 0.0 { 0.0 } else { left }
        }))
    }

    /// xᵀΣz for each pair of centred rows, or of any other weights on the parameters.
    pub fn bilinear_forms(&self, rows: Matrix) -> Result<Matrix> {
        let on_intercept = rows.row(0).transpose();
        let scaled = self.scaled(rows);
        let mut forms = linalg::gram(transposed(&scaled))?;
        forms -= self.explained.between(self.rows.times(&scaled)?)?;
        forms.ger(self.intercept_variance.unwrap_or(0.0), &on_intercept, &on_intercept, 1.0);
        linalg::mirror_lower(&mut forms);
        Ok(forms)
    }

    /// Turns columns of standard normals into draws from N(0, Σ).
    pub fn colour(&self, mut normals: Matrix) -> Result<Matrix> {
        let first = usize::from(self.intercept_variance.is_some());
        let mut slopes = normals.rows_range(first..).into_owned();
        let corrected = linalg::product(self.correction()?, &self.rows.times(&slopes)?)?;
        slopes += self.rows.transposed_times(&corrected)?;
        linalg::scale_rows(&mut slopes, self.deviations.as_slice());
        normals.rows_range_mut(first..).copy_from(&slopes);
        normals.rows_mut(0, first).scale_mut(self.intercept_variance.unwrap_or(0.0).sqrt());
        Ok(normals)
    }

    /// Sx, without the intercept.
    fn scaled(&self, rows: Matrix) -> Matrix {
        let mut scaled = rows.remove_rows(0, usize::from(self.intercept_variance.is_some()));
        linalg::scale_rows(&mut scaled, self.deviations.as_slice());
        scaled
    }

    /// With AAᵀ = UΛUᵀ, the columns of AᵀUΛ^(−½) are orthonormal, and in their span the covariance
    /// is C = I − Λ^½UᵀMUΛ^½. So N = UΛ^(−½)(C^½ − I)Λ^(−½)Uᵀ.
    fn correction(&self) -> Result<&Matrix> {
        crate::kept(&self.correction, || {
            let Eigen { values, mut vectors } =
                linalg::symmetric_eigen(&self.rows.kernel()?)?.positive_part();
            linalg::scale_columns(&mut vectors, values.map(f64::sqrt).as_slice());
            let inner = linalg::symmetric_eigen(&self.explained.between(vectors.clone())?)?;
            linalg::scale_columns(&mut vectors, values.map(f64::recip).as_slice());
            let basis = linalg::product(&vectors, &inner.vectors)?;
            let mut scaled = basis.clone();
            let changes = inner.values.map(|share| (1.0 - share).max(0.0).sqrt() - 1.0);
            linalg::scale_columns(&mut scaled, changes.as_slice());
            linalg::product(&scaled, transposed(&basis))
        })
    }
}

/// The centred form of the row x = 0, whose linear predictor is the user's intercept.
fn zero_row(origin: &Vector) -> Matrix {
    Matrix::from_iterator(origin.len() + 1, 1, [1.0].into_iter().chain(origin.iter().map(|x| -x)))
}
