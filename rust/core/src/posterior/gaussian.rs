//! N(m, Σ) over the intercept and coefficients; also the location and scale of a Student-t.
//!
//! It is kept about an origin near the data, η = a + (x − origin)ᵀβ, where the intercept a is well
//! determined whatever the columns' means. The user's intercept is a − originᵀβ.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::classes::ClassCovariance;
use super::{DualCovariance, ensure_finite, shift_intercepts};
use crate::data::{Design, Pass, Root, Table};
use crate::kernels::{Panel, all_finite, dispatch, dot};
use crate::stored::Shaped;
use crate::{Error, Matrix, Result, Vector, ensure, ensure_room, kept, linalg, parallel};

/// Draws are made in groups of about this size.
const NUMBERS_AT_ONCE: usize = 1 << 18;
/// A block would be mostly padding.
const FEW_ROWS: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Gaussian {
    pub(super) intercept: bool,
    #[serde(with = "crate::stored")]
    pub(super) origin: Vector,
    #[serde(with = "crate::stored")]
    pub(super) centred_mean: Vector,
    pub(super) covariance: Covariance,
    /// The root of a covariance that is given by its inverse. It costs O(d³), so single rows and
    /// draws do without it.
    #[serde(skip)]
    inverse: OnceLock<Matrix>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Covariance {
    /// Σ⁻¹ = L Lᵀ
    Precision {
        #[serde(with = "crate::stored")]
        lower: Matrix,
    },
    /// Σ = U Uᵀ, where U may have fewer columns than rows.
    Root {
        #[serde(with = "crate::stored")]
        root: Matrix,
    },
    Dual(Box<DualCovariance>),
    Classes(Box<ClassCovariance>),
}

impl Covariance {
    pub(super) fn classes(&self) -> usize {
        if let Self::Classes(covariance) = self { covariance.classes } else { 1 }
    }
}

/// Refuses variances that have overflowed.
fn finite<Columns: nalgebra::Dim>(
    values: nalgebra::OMatrix<f64, nalgebra::Dyn, Columns>,
) -> Result<nalgebra::OMatrix<f64, nalgebra::Dyn, Columns>> {
    all_finite(values.as_slice()).then_some(values).ok_or_else(Error::overflow)
}

/// The covariance in the form that its users compute with.
enum Form<'a> {
    Root(&'a Matrix),
    Dual(&'a DualCovariance),
}

impl Gaussian {
    /// There is an intercept, first, if the mean is one longer than the origin.
    pub(crate) fn new(origin: Vector, centred_mean: Vector, covariance: Covariance) -> Self {
        let intercept = centred_mean.len() / covariance.classes() > origin.len();
        Self { intercept, origin, centred_mean, covariance, inverse: OnceLock::new() }
    }

    pub fn parameters(&self) -> usize {
        self.centred_mean.len()
    }

    pub fn ensure_finite(&self) -> Result<()> {
        self.is_finite().then_some(()).ok_or_else(Error::overflow)
    }

    pub(crate) fn is_finite(&self) -> bool {
        all_finite(self.centred_mean.as_slice())
    }

    pub fn mean(&self) -> Vector {
        let mut mean = self.centred_mean.clone();
        self.move_origin(mean.as_mut_slice(), None);
        mean
    }

    pub fn deviations(&self) -> Result<Vector> {
        let variances = match self.form()? {
            Form::Root(root) => linalg::row_squares(&self.about(root, None)),
            Form::Dual(dual) => dual.variances(&self.origin)?,
        };
        finite(variances.map(f64::sqrt))
    }

    pub fn covariance(&self) -> Result<Matrix> {
        let size = self.parameters();
        ensure_room(3.0 * (size as f64).powi(2), || format!("a {size}×{size} covariance matrix"))?;
        match self.form()? {
            Form::Root(root) => finite(linalg::gram(&*self.about(root, None))?),
            Form::Dual(dual) => finite(dual.matrix(&self.origin)?),
        }
    }

    /// Turns standard normals, one run of [`Self::parameters`] for each draw, into draws.
    pub fn colour(&self, normals: &mut [f64]) -> Result<()> {
        let size = self.parameters();
        ensure!(normals.len().is_multiple_of(size), "each draw takes {size} normals");
        let group = size * (NUMBERS_AT_ONCE / size).max(16);
        ensure_room(4.0 * group.min(normals.len()) as f64, || {
            format!("draws of {size} parameters")
        })?;
        // The first group comes alone, to fill the caches that the others share.
        let (first, rest) = normals.split_at_mut(group.min(normals.len()));
        self.colour_group(first)?;
        parallel::reduce(rest.chunks_mut(group), |group| self.colour_group(group), drop)
    }

    fn colour_group(&self, normals: &mut [f64]) -> Result<()> {
        let size = self.parameters();
        let as_matrix =
            |normals: &[f64]| Matrix::from_column_slice(size, normals.len() / size, normals);
        if let Covariance::Precision { lower } = &self.covariance {
            linalg::solve_lower_transposed_each(lower, normals)?;
        } else {
            let coloured = match self.form()? {
                Form::Root(root) => {
                    linalg::product(root, &as_matrix(normals).resize_vertically(root.ncols(), 0.0))?
                }
                Form::Dual(dual) => dual.colour(as_matrix(normals))?,
            };
            normals.copy_from_slice(coloured.as_slice());
        }
        for draw in normals.chunks_exact_mut(size) {
            draw.iter_mut()
                .zip(self.centred_mean.as_slice())
                .for_each(|(value, mean)| *value += mean);
        }
        self.move_origin(normals, None);
        all_finite(normals).then_some(()).ok_or_else(Error::overflow)
    }

    /// The mean of each row's linear predictor.
    pub fn predict(&self, x: &Table, means: &mut [f64]) -> Result<()> {
        let (design, mean) = self.design_for(x)?;
        super::draws::multiply(&design, mean.as_slice(), means)
    }

    /// Each row's mean, and `factor` times the root of its variance plus `added_variance`.
    pub fn predict_with_scale(
        &self,
        x: &Table,
        outputs: [&mut [f64]; 2],
        added_variance: f64,
        factor: f64,
    ) -> Result<()> {
        self.predict_with_variance(x, outputs, |_, _, variances| {
            dispatch!(|_simd| variances
                .iter_mut()
                .for_each(|value| *value = factor * (*value + added_variance).sqrt()))
        })
    }

    /// The mean and variance of each row's linear predictor. `finish` is handed each block of them,
    /// after the index of its first row, while it is still in cache. `variances` may be empty if
    /// only `finish` wants them.
    pub(crate) fn predict_with_variance(
        &self,
        x: &Table,
        [means, variances]: [&mut [f64]; 2],
        finish: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        let size = self.parameters();
        let by_blocks = match self.covariance {
            Covariance::Precision { .. } => x.rows() > size / 8 + 1,
            Covariance::Root { .. } => x.rows() > FEW_ROWS || x.is_sparse(),
            Covariance::Classes(_) => true,
            Covariance::Dual(_) => false,
        };
        if by_blocks && let Form::Root(root) = self.form()? {
            return self.sweep(x, root, [means, variances], finish);
        }
        let (mut found, step) = (Vec::with_capacity(x.rows()), (4_000_000 / size).clamp(1, 256));
        for first in (0..x.rows()).step_by(step) {
            let rows = self.centred_rows(x, first..x.rows().min(first + step))?;
            for (mean, row) in means[first..].iter_mut().zip(rows.as_slice().chunks_exact(size)) {
                *mean = dot(row, self.centred_mean.as_slice());
            }
            self.push_variances(rows, &mut found)?;
            parallel::check_interrupt()?;
        }
        ensure_finite(all_finite(&found), x)?;
        finish(0, means, &mut found);
        variances.copy_from_slice(&found[..variances.len()]);
        Ok(())
    }

    /// For rows of the model matrix, given as columns.
    fn push_variances(&self, mut rows: Matrix, out: &mut Vec<f64>) -> Result<()> {
        if let Covariance::Precision { lower } = &self.covariance {
            for row in rows.as_mut_slice().chunks_exact_mut(lower.nrows()) {
                linalg::solve_lower(lower, row);
                out.push(dot(row, row));
            }
            return Ok(());
        }
        match self.form()? {
            Form::Root(root) => {
                let along = linalg::product(linalg::transposed(root), &rows)?;
                out.extend(along.column_iter().map(|each| each.norm_squared()));
            }
            Form::Dual(dual) => out.extend(&dual.quadratic_forms(rows)?),
        }
        Ok(())
    }

    /// The covariance between the rows' linear predictors.
    pub fn joint(&self, x: &Table) -> Result<Matrix> {
        let count = x.rows() as f64;
        let needed = count * (2.0 * count + 2.0 * self.parameters() as f64);
        ensure_room(needed, || format!("the covariance between {count} rows"))?;
        let rows = self.centred_rows(x, 0..x.rows())?;
        ensure_finite(all_finite(rows.as_slice()), x)?;
        match self.form()? {
            Form::Root(root) => {
                finite(linalg::gram(&linalg::product(linalg::transposed(&rows), root)?)?)
            }
            Form::Dual(dual) => finite(dual.bilinear_forms(rows)?),
        }
    }

    fn sweep(
        &self,
        x: &Table,
        root: &Matrix,
        outputs: [&mut [f64]; 2],
        finish: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        let (design, mean) = self.design_for(x)?;
        let root = self.about(root, Some(&design.origin));
        let (root, finite) = (Root::new(&root, x)?, AtomicBool::new(true));
        let pass = Pass::quadratic_by_row(&design);
        pass.map_rows(
            outputs,
            |block, [means, variances], [products, squares]: &mut [Panel; 2]| {
                block.squared_norms(&root, squares);
                block.multiply(mean.as_slice(), products);
                means.copy_from_slice(products.values(0));
                if !all_finite(squares.values(0)) {
                    return finite.store(false, Relaxed);
                }
                finish(block.start, means, squares.values_mut(0));
                variances.copy_from_slice(&squares.values(0)[..variances.len()]);
            },
        )?;
        ensure_finite(finite.into_inner(), x)
    }

    fn form(&self) -> Result<Form<'_>> {
        Ok(match &self.covariance {
            Covariance::Precision { lower } => {
                Form::Root(kept(&self.inverse, || linalg::inverse_root(lower))?)
            }
            Covariance::Root { root } => Form::Root(root),
            Covariance::Dual(dual) => Form::Dual(dual),
            Covariance::Classes(classes) => {
                Form::Root(kept(&self.inverse, || classes.root(&self.origin))?)
            }
        })
    }

    /// How to read X, and the mean about the origin that it is read at.
    pub(crate) fn design_for<'a>(&self, x: &'a Table<'a>) -> Result<(Design<'a>, Vector)> {
        x.ensure_columns(self.origin.len())?;
        let design = Design::about(x, self.intercept, self.origin.as_slice());
        let mut mean = self.centred_mean.clone();
        self.move_origin(mean.as_mut_slice(), Some(&design.origin));
        Ok((design, mean))
    }

    /// Some rows of the model matrix, as columns.
    fn centred_rows(&self, x: &Table, rows: std::ops::Range<usize>) -> Result<Matrix> {
        x.ensure_columns(self.origin.len())?;
        let (size, first) = (self.parameters(), usize::from(self.intercept));
        let mut out = linalg::zeros(size, rows.len());
        for (row, out) in rows.zip(out.as_mut_slice().chunks_exact_mut(size)) {
            out[..first].fill(1.0);
            x.read_row(row, &mut out[first..]);
            crate::kernels::add_scaled(&mut out[first..], -1.0, self.origin.as_slice());
        }
        Ok(out)
    }

    /// A root of the covariance about another origin, unless it is kept in dual form.
    pub(crate) fn root_about(&self, origin: &[f64]) -> Result<Option<Cow<'_, Matrix>>> {
        let Form::Root(root) = self.form()? else { return Ok(None) };
        Ok(Some(self.about(root, Some(origin))))
    }

    fn about<'a>(&self, root: &'a Matrix, origin: Option<&[f64]>) -> Cow<'a, Matrix> {
        let mut root = Cow::Borrowed(root);
        if self.intercept && origin != Some(self.origin.as_slice()) {
            self.move_origin(root.to_mut().as_mut_slice(), origin);
        }
        root
    }

    /// Restates the intercept of each vector about another origin; `None` is the user's, zero.
    pub(super) fn move_origin(&self, vectors: &mut [f64], origin: Option<&[f64]>) {
        if !self.intercept {
            return;
        }
        let shift = origin.map(|origin| &self.origin - Vector::from_column_slice(origin));
        shift_intercepts(vectors, shift.as_ref().unwrap_or(&self.origin).as_slice());
    }
}

impl Shaped for Gaussian {
    fn has_columns(&self, columns: usize) -> bool {
        let (size, width) = (self.parameters(), columns + usize::from(self.intercept));
        self.origin.len() == columns
            && width.checked_mul(self.covariance.classes()) == Some(size)
            && match &self.covariance {
                Covariance::Precision { lower } => lower.shape() == (size, size),
                Covariance::Root { root } => root.nrows() == size && root.ncols() <= size,
                Covariance::Dual(dual) => dual.has_shape(self.intercept, columns),
                Covariance::Classes(classes) => classes.has_shape(width, columns),
            }
    }
}
