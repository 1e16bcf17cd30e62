//! A block's labels, and the loop that turns its linear predictors into its likelihood.

use super::Link;
use crate::classify::Cases;
use crate::classify::question::Order;
use crate::data::{Block, Values};
use crate::kernels::{GRAIN, Lanes, Pack, dispatch, packs, packs_mut};

/// The margin given to padding, at which a row has no influence.
const CERTAIN: f64 = 1e3;

/// A block's labels, padded, in the form margin = sign·η + bias.
#[derive(Default)]
pub struct Outcomes {
    pub signs: Vec<f64>,
    pub biases: Vec<f64>,
    pub weights: Option<Vec<f64>>,
}

impl Outcomes {
    pub fn of(cases: &Cases, block: &Block) -> Self {
        let mut outcomes = Self::default();
        outcomes.read(cases, block.extent());
        outcomes
    }

    pub fn read(&mut self, cases: &Cases, (start, rows, padded): (usize, usize, usize)) {
        self.fill(cases, rows, padded, |values, out| values.read(start, 0.0, out));
    }

    pub fn gather(&mut self, cases: &Cases, rows: &[usize]) {
        self.fill(cases, rows.len(), rows.len().next_multiple_of(GRAIN), |values, out| {
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out = values.get(row));
        });
    }

    fn fill(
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
        column(&mut self.signs, Some(cases.data.y), 0.0);
        column(&mut self.biases, cases.offset, CERTAIN);
        let (signs, biases) = (&mut self.signs[..rows], &mut self.biases[..rows]);
        dispatch!(|_simd| for (sign, bias) in signs.iter_mut().zip(biases) {
            *sign = 2.0 * *sign - 1.0;
            *bias *= *sign;
        });
        if cases.data.weights.values.is_some() {
            column(self.weights.get_or_insert_default(), cases.data.weights.values, 0.0);
        }
    }

    /// The log-likelihood of the linear predictors. From [`Order::Gradient`] on they are replaced
    /// by its derivatives, and at [`Order::Hessian`] `curvatures` gets the negated second ones.
    pub fn score<L: Link>(
        &self,
        predictors: &mut [f64],
        order: Order,
        curvatures: &mut [f64],
    ) -> f64 {
        dispatch!(|simd| match (order, self.weights.is_some()) {
            (Order::Value, false) => self.sweep::<_, L, 0, false>(simd, predictors, curvatures),
            (Order::Value, true) => self.sweep::<_, L, 0, true>(simd, predictors, curvatures),
            (Order::Gradient, false) => self.sweep::<_, L, 1, false>(simd, predictors, curvatures),
            (Order::Gradient, true) => self.sweep::<_, L, 1, true>(simd, predictors, curvatures),
            (Order::Hessian, false) => self.sweep::<_, L, 2, false>(simd, predictors, curvatures),
            (Order::Hessian, true) => self.sweep::<_, L, 2, true>(simd, predictors, curvatures),
        })
    }

    #[inline(always)]
    fn sweep<S: Lanes, L: Link, const ORDER: u8, const WEIGHTED: bool>(
        &self,
        simd: S,
        predictors: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        /// Divisors that are multiplied before their logarithm is taken.
        const RUN: usize = 32;
        let predictors = packs_mut(simd, predictors);
        let count = predictors.len();
        let (signs, biases) =
            (&packs(simd, &self.signs)[..count], &packs(simd, &self.biases)[..count]);
        let weights = &packs(simd, self.weights.as_ref().unwrap_or(&self.signs))[..count];
        let curvatures = &mut packs_mut(simd, curvatures)[..if ORDER == 2 { count } else { 0 }];
        let (mut sum, one) = (Pack::splat(simd, 0.0), Pack::splat(simd, 1.0));
        for first in (0..count).step_by(RUN) {
            let mut product = one;
            for index in first..count.min(first + RUN) {
                let (sign, weight) = (one.with(signs[index]), one.with(weights[index]));
                let terms =
                    L::terms(one.with(predictors[index]).mul_add(sign, one.with(biases[index])));
                if WEIGHTED {
                    sum = terms.log_likelihood().mul_add(weight, sum);
                } else {
                    (sum, product) = (sum + terms.additive, product * terms.divisor);
                }
                if ORDER >= 1 {
                    predictors[index] =
                        (terms.slope * if WEIGHTED { sign * weight } else { sign }).raw;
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
}
