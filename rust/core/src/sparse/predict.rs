//! The mean and variance of η(x) = b + Σ βⱼk(x, zⱼ), for Gaussian b and β. A few rows at a time are
//! taken from products to kernel values to results, so the values never leave the cache.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::kernel::{Formula, Kernel, ensure_no_overflow};
use crate::classify::{Link, Logit};
use crate::data::{Block, Design, Pass, Table};
use crate::kernels::{self, GRAIN, Panel, Shape, Upcoming, all_finite, dot};
use crate::linalg::{self, column_of};
use crate::posterior::Gaussian;
use crate::{Error, Matrix, Result, Vector, ensure, parallel};

/// A block's kernel values should number about this many, to stay in the first-level cache.
const VALUES_AT_ONCE: usize = 4096;

impl Kernel {
    /// `variances` may be empty, if they are not wanted.
    pub fn predict(
        &self,
        vectors: &Table,
        weights: &Gaussian,
        x: &Table,
        [means, variances]: [&mut [f64]; 2],
    ) -> Result<()> {
        x.ensure_columns(self.origin.len())?;
        vectors.ensure_columns(self.origin.len())?;
        let (design, count) = (Design::about(x, false, self.origin.as_slice()), vectors.rows());
        let (basis, mean) = (Basis::new(self, vectors, &design, weights)?, weights.mean());
        let root = match variances.is_empty() {
            true => None,
            false => weights.root_about(&vec![0.0; count])?,
        };
        let shape = root.as_deref().map_or(Shape::Full, shape_of);
        let block_rows = (VALUES_AT_ONCE / count.max(x.columns())).clamp(2 * GRAIN, 256);
        let pass = Pass::linear(&design, count).with_block_rows(block_rows / GRAIN * GRAIN);
        let pass = pass.repeated(1 + root.as_ref().map_or(0, |_| count / 64));
        let (finite, nothing) = (AtomicBool::new(true), Upcoming::default());
        pass.map_rows(
            [means, variances],
            |block, [means, variances], [values, out]: &mut [Panel; 2]| {
                let is_usable = basis.evaluate(block, values, out);
                kernels::combine(values, mean.as_slice(), out, &nothing);
                means.copy_from_slice(out.values(0));
                if let Some(root) = &root {
                    kernels::squared_norms(values, root.as_slice(), shape, out, &nothing);
                    variances.copy_from_slice(out.values(0));
                }
                if !(is_usable && all_finite(means) && all_finite(variances)) {
                    finite.store(false, Relaxed);
                }
            },
        )?;
        if finite.into_inner() { Ok(()) } else { x.ensure_usable().and(ensure_no_overflow(false)) }
    }
}

/// The vectors, as they meet rows that are read about a design's origin.
struct Basis {
    formula: Formula,
    /// 1 if there is an intercept, whose column of ones comes first, and otherwise 0.
    first: usize,
    coefficients: Matrix,
    squared_multipliers: Vector,
    /// Each vector's squared length if the kernel is radial, and else what its products lack.
    constants: Vec<f64>,
}

impl Basis {
    fn new(kernel: &Kernel, vectors: &Table, design: &Design, weights: &Gaussian) -> Result<Self> {
        let (Kernel { formula, origin, multipliers }, count) = (kernel, vectors.rows());
        let first = weights.parameters().wrapping_sub(count);
        ensure!(first <= 1, "the model has {count} vectors, but another number of weights");
        // Sparse columns are read about zero, which changes products but no distance.
        let is_radial = matches!(formula, Formula::Radial);
        let about = if is_radial { &design.origin } else { origin.as_slice() };
        let mut points = kernel.points(vectors, &Vec::from_iter(0..count), about)?;
        let shift = (Vector::from_column_slice(&design.origin) - origin).component_mul(multipliers);
        let constant = |point| dot(point, if is_radial { point } else { shift.as_slice() });
        let constants = (0..count).map(|index| constant(column_of(&points, index))).collect();
        linalg::scale_rows(&mut points, multipliers.as_slice());
        Ok(Self {
            formula: *formula,
            first,
            coefficients: points.insert_columns(0, first, 0.0),
            squared_multipliers: multipliers.component_mul(multipliers),
            constants,
        })
    }

    /// Returns whether the rows are finite, since a kernel's values need not show it.
    fn evaluate(&self, block: &Block, values: &mut Panel, lengths: &mut Panel) -> bool {
        block.multiply(self.coefficients.as_slice(), values);
        block.weighted_squares(self.squared_multipliers.as_slice(), lengths);
        (0..self.first).for_each(|ones| values.column_mut(ones).fill(1.0));
        for (index, &constant) in self.constants.iter().enumerate() {
            let products = values.values_mut(self.first + index);
            if !matches!(self.formula, Formula::Radial) {
                products.iter_mut().for_each(|product| *product += constant);
            }
            self.formula.apply(products, lengths.values(0), constant);
        }
        all_finite(lengths.values(0))
    }
}

fn shape_of(root: &Matrix) -> Shape {
    let is_clear = |index| column_of(root, index).iter().skip(index + 1).all(|&value| value == 0.0);
    if (0..root.ncols()).all(is_clear) { Shape::Upper } else { Shape::Full }
}

/// The log-odds of σ(η) averaged over each N(mean, variance), exactly or by the probit's formula.
pub fn average_log_odds(
    means: &[f64],
    variances: &[f64],
    exact: bool,
    out: &mut [f64],
) -> Result<()> {
    const PER_TASK: usize = 1 << 12;
    ensure!(means.len() == variances.len(), "each mean needs one variance");
    out.copy_from_slice(means);
    let average = if exact { Logit::average_log_odds } else { Logit::approximate_log_odds };
    let convert = |(means, variances): (&mut [f64], &[f64])| {
        average(means, variances);
        all_finite(means).then_some(()).ok_or_else(Error::overflow)
    };
    parallel::reduce(out.chunks_mut(PER_TASK).zip(variances.chunks(PER_TASK)), convert, drop)
}
