//! A block's outcomes, and the loops that turn its linear predictors into its likelihood.

use super::Response;
use crate::classify::Cases;
use crate::classify::question::Order;
use crate::data::{Block, Values};
use crate::kernels::{GRAIN, Lanes, Pack, dispatch, packs, packs_mut};

/// The offset given to padding, at which a row of y = 0 has no influence.
const CERTAIN: f64 = -1e3;

/// A block's y and offsets, as [`Response::prepare`] leaves them, and its weights; all padded.
#[derive(Default)]
pub struct Outcomes {
    pub y: Vec<f64>,
    pub offsets: Vec<f64>,
    pub weights: Option<Vec<f64>>,
}

impl Outcomes {
    pub fn of<R: Response>(cases: &Cases, block: &Block) -> Self {
        let mut outcomes = Self::default();
        outcomes.read::<R>(cases, block.extent());
        outcomes
    }

    pub fn read<R: Response>(
        &mut self,
        cases: &Cases,
        (start, rows, padded): (usize, usize, usize),
    ) {
        self.fill::<R>(cases, rows, padded, |values, out| values.read(start, 0.0, out));
    }

    pub fn gather<R: Response>(&mut self, cases: &Cases, rows: &[usize]) {
        self.fill::<R>(cases, rows.len(), rows.len().next_multiple_of(GRAIN), |values, out| {
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out = values.get(row));
        });
    }

    fn fill<R: Response>(
        &mut self,
        cases: &Cases,
        rows: usize,
        padded: usize,
        read: impl Fn(Values, &mut [f64]),
    ) {
        let column = |buffer: &mut Vec<f64>, values: Option<Values>, padding: f64| {
            buffer.resize(padded, 0.0);
            match values {
                Some(values) => read(values, &mut buffer[..rows]),
                None => buffer[..rows].fill(0.0),
            }
            buffer[rows..].fill(padding);
        };
        column(&mut self.y, Some(cases.data.y), 0.0);
        column(&mut self.offsets, cases.offset, CERTAIN);
        let pairs = self.y.iter_mut().zip(&mut self.offsets);
        dispatch!(|_simd| for (y, offset) in pairs {
            [*y, *offset] = R::prepare(*y, *offset);
        });
        if cases.data.weights.values.is_some() {
            column(self.weights.get_or_insert_default(), cases.data.weights.values, 0.0);
        }
    }

    /// One register of rows, from `row` on.
    #[inline(always)]
    pub fn load<S: Lanes>(&self, simd: S, row: usize) -> [Pack<S>; 2] {
        [Pack::load(simd, &self.y[row..]), Pack::load(simd, &self.offsets[row..])]
    }

    /// The log-likelihood of the linear predictors. From [`Order::Gradient`] on they are replaced
    /// by its derivatives, and at [`Order::Hessian`] `curvatures` gets the negated second ones.
    pub fn score<R: Response>(
        &self,
        predictors: &mut [f64],
        order: Order,
        curvatures: &mut [f64],
    ) -> f64 {
        dispatch!(|simd| match (order, self.weights.is_some()) {
            (Order::Value, false) => self.sweep::<_, R, 0, false>(simd, predictors, curvatures),
            (Order::Value, true) => self.sweep::<_, R, 0, true>(simd, predictors, curvatures),
            (Order::Gradient, false) => self.sweep::<_, R, 1, false>(simd, predictors, curvatures),
            (Order::Gradient, true) => self.sweep::<_, R, 1, true>(simd, predictors, curvatures),
            (Order::Hessian, false) => self.sweep::<_, R, 2, false>(simd, predictors, curvatures),
            (Order::Hessian, true) => self.sweep::<_, R, 2, true>(simd, predictors, curvatures),
        })
    }

    #[inline(always)]
    fn sweep<S: Lanes, R: Response, const ORDER: u8, const WEIGHTED: bool>(
        &self,
        simd: S,
        predictors: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        /// Divisors that are multiplied before their logarithm is taken.
        const RUN: usize = 32;
        let predictors = packs_mut(simd, predictors);
        let count = predictors.len();
        let (y, offsets) = (&packs(simd, &self.y)[..count], &packs(simd, &self.offsets)[..count]);
        let weights = &packs(simd, self.weights.as_ref().unwrap_or(&self.y))[..count];
        let curvatures = &mut packs_mut(simd, curvatures)[..if ORDER == 2 { count } else { 0 }];
        let (mut sum, one) = (Pack::splat(simd, 0.0), Pack::splat(simd, 1.0));
        for first in (0..count).step_by(RUN) {
            let mut product = one;
            for index in first..count.min(first + RUN) {
                let (row, weight) =
                    ([one.with(y[index]), one.with(offsets[index])], one.with(weights[index]));
                let terms = R::terms(row, one.with(predictors[index]));
                if WEIGHTED {
                    sum = terms.log_likelihood().mul_add(weight, sum);
                } else {
                    (sum, product) = (sum + terms.additive, product * terms.divisor);
                }
                if ORDER >= 1 {
                    predictors[index] =
                        if WEIGHTED { terms.slope * weight } else { terms.slope }.raw;
                }
                if ORDER == 2 {
                    curvatures[index] =
                        if WEIGHTED { terms.curvature * weight } else { terms.curvature }.raw;
                }
            }
            if !WEIGHTED {
                sum = sum - product.ln();
            }
        }
        sum.sum()
    }

    /// As [`Outcomes::score`] at `Order::Hessian`, in expectation. The means become the
    /// derivatives, and the variances the curvatures.
    pub fn expect<R: Response>(&self, means: &mut [f64], variances: &mut [f64]) -> f64 {
        dispatch!(|simd| self.sweep_expectations::<_, R>(simd, means, variances))
    }

    #[inline(always)]
    fn sweep_expectations<S: Lanes, R: Response>(
        &self,
        simd: S,
        means: &mut [f64],
        variances: &mut [f64],
    ) -> f64 {
        let mut sum = Pack::splat(simd, 0.0);
        for row in (0..means.len()).step_by(S::F64_LANES) {
            let mean = Pack::load(simd, &means[row..]);
            let [value, slope, curvature] =
                R::expected_terms(self.load(simd, row), mean, Pack::load(simd, &variances[row..]));
            let weight = match &self.weights {
                Some(weights) => Pack::load(simd, &weights[row..]),
                None => mean.constant(1.0),
            };
            sum = value.mul_add(weight, sum);
            (slope * weight).store(&mut means[row..]);
            (curvature * weight).store(&mut variances[row..]);
        }
        sum.sum()
    }
}
