//! The mean and sd of η(x) = b + Σ βⱼk(x, zⱼ), for Gaussian b and β. A few rows at a time are
//! taken from products to kernel values to results, so the values never leave the cache. The
//! variance includes that of the signal which the kernels miss.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::kernel::{Formula, Kernel, ensure_no_overflow};
use super::missed::Fading;
use crate::classify::{Link, Logit};
use crate::data::{Block, Design, Pass, Table};
use crate::kernels::{self, GRAIN, Panel, Shape, Upcoming, add_scaled, all_finite, dispatch, dot};
use crate::linalg::{self, column_of};
use crate::posterior::Gaussian;
use crate::{Error, Matrix, Result, Vector, ensure, parallel};

/// A block's kernel values should number about this many, to stay in the first-level cache.
const VALUES_AT_ONCE: usize = 4096;

/// Some vectors, and the Gaussian over their kernels' weights.
pub type Sum<'a> = (&'a Table<'a>, &'a Gaussian);

impl Kernel {
    /// Each row's mean, and `factor` times the root of its variance plus `added_variance`. `scales`
    /// may be empty, if they are not wanted. `missed` has the anchors as its vectors.
    pub fn predict(
        &self,
        kept: Sum,
        missed: Option<(Sum, Fading)>,
        (added_variance, factor): (f64, f64),
        x: &Table,
        [means, scales]: [&mut [f64]; 2],
    ) -> Result<()> {
        x.ensure_columns(self.origin.len())?;
        let (design, mean) = (Design::about(x, false, self.origin.as_slice()), kept.1.mean());
        let open = |sum| Basis::new(self, sum, &design, !scales.is_empty());
        let kept = open(kept)?;
        let missed = missed.map(|(sum, fading)| open(sum).map(|it| (it, fading))).transpose()?;
        let count = missed.iter().fold(mean.len(), |most, it| most.max(it.0.constants.len()));
        let block_rows = (VALUES_AT_ONCE / count.max(x.columns())).clamp(2 * GRAIN, 256);
        let pass = Pass::linear(&design, count).with_block_rows(block_rows / GRAIN * GRAIN);
        let pass = pass.repeated(1 + kept.root.as_ref().map_or(0, |_| count / 64));
        let (finite, squared) = (AtomicBool::new(true), self.multipliers.map(|each| each * each));
        pass.map_rows(
            [means, scales],
            |block, [means, variances], [lengths, values, out]: &mut [Panel; 3]| {
                block.weighted_squares(squared.as_slice(), lengths);
                variances.fill(added_variance);
                if let Some((anchors, fading)) = &missed {
                    anchors.evaluate(block, lengths, values);
                    fading.add(variances, anchors.variances(values, out));
                }
                kept.evaluate(block, lengths, values);
                add_scaled(variances, 1.0, kept.variances(values, out));
                kernels::combine(values, mean.as_slice(), out, &Upcoming::default());
                means.copy_from_slice(out.values(0));
                // A kernel's values need not show that a row is not finite, but its length does.
                if !(all_finite(lengths.values(0)) && all_finite(means) && all_finite(variances)) {
                    finite.store(false, Relaxed);
                }
                dispatch!(|_simd| variances.iter_mut().for_each(|it| *it = factor * it.sqrt()));
            },
        )?;
        if finite.into_inner() { Ok(()) } else { x.ensure_usable().and(ensure_no_overflow(false)) }
    }
}

/// The vectors, as they meet rows that are read about a design's origin.
struct Basis<'a> {
    formula: Formula,
    /// 1 if there is an intercept, whose column of ones comes first, and otherwise 0.
    first: usize,
    coefficients: Matrix,
    /// Each vector's squared length if the kernel is radial, and else what its products lack.
    constants: Vec<f64>,
    /// Of the weights' covariance, if variances are wanted.
    root: Option<(Shape, Cow<'a, Matrix>)>,
}

impl<'a> Basis<'a> {
    fn new(
        kernel: &Kernel,
        (vectors, weights): Sum<'a>,
        design: &Design,
        varies: bool,
    ) -> Result<Self> {
        vectors.ensure_columns(kernel.origin.len())?;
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
        let root = if varies { weights.root_about(&vec![0.0; count])? } else { None };
        Ok(Self {
            formula: *formula,
            first,
            coefficients: points.insert_columns(0, first, 0.0),
            constants,
            root: root.map(|root| (Shape::of(&root), root)),
        })
    }

    fn evaluate(&self, block: &Block, lengths: &Panel, values: &mut Panel) {
        block.multiply(self.coefficients.as_slice(), values);
        (0..self.first).for_each(|ones| values.column_mut(ones).fill(1.0));
        for (index, &constant) in self.constants.iter().enumerate() {
            let products = values.values_mut(self.first + index);
            if !matches!(self.formula, Formula::Radial) {
                products.iter_mut().for_each(|product| *product += constant);
            }
            self.formula.apply(products, lengths.values(0), constant);
        }
    }

    /// Empty if they are not wanted.
    fn variances<'b>(&self, values: &Panel, out: &'b mut Panel) -> &'b [f64] {
        let Some((shape, root)) = &self.root else { return &[] };
        kernels::squared_norms(values, root.as_slice(), *shape, out, &Upcoming::default());
        out.values(0)
    }
}

/// The log-odds of σ(η) averaged over each N(mean, scale²), exactly or by the probit's formula.
pub fn average_log_odds(means: &[f64], scales: &[f64], exact: bool, out: &mut [f64]) -> Result<()> {
    const PER_TASK: usize = 1 << 12;
    ensure!(means.len() == scales.len(), "each mean needs one scale");
    out.copy_from_slice(means);
    let average = if exact { Logit::average_log_odds } else { Logit::approximate_log_odds };
    let convert = |(means, scales): (&mut [f64], &[f64])| {
        average(means, &Vec::from_iter(scales.iter().map(|scale| scale * scale)));
        all_finite(means).then_some(()).ok_or_else(Error::overflow)
    };
    parallel::reduce(out.chunks_mut(PER_TASK).zip(scales.chunks(PER_TASK)), convert, drop)
}
