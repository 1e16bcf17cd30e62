//! Labelled rows, and the loop that turns a block's linear predictors into its likelihood.

use super::Link;
use crate::data::{Block, Dataset, Values};
use crate::kernels::{GRAIN, Lanes, Pack, dispatch, packs, packs_mut};
use crate::{Error, Result};

/// The margin given to padding, at which a row has no influence.
const CERTAIN: f64 = 1e3;

/// Rows whose `y` is 0 or 1, with an optional known, finite term in each linear predictor.
#[derive(Clone, Copy)]
pub struct Cases<'a> {
    pub data: Dataset<'a>,
    pub offset: Option<Values<'a>>,
}

impl<'a> Cases<'a> {
    pub fn new(data: Dataset<'a>, offset: Option<Values<'a>>) -> Result<Self> {
        data.x.ensure_offset(offset)?;
        Ok(Self { data, offset })
    }

    pub(super) fn mean_offset(&self) -> f64 {
        let weighted = |offset: Values| {
            (0..offset.len()).map(|row| offset.get(row) * self.data.weights.get(row)).sum()
        };
        self.offset.map_or(0.0, weighted) / self.data.weights.total
    }

    /// The total weight of each class.
    pub(super) fn class_weights(&self) -> Result<[f64; 2]> {
        let (mut outcomes, mut totals, rows) = (Outcomes::default(), [0.0; 2], self.data.x.rows());
        for start in (0..rows).step_by(4096) {
            let count = (rows - start).min(4096);
            outcomes.read(self, (start, count, count));
            for (total, class) in totals.iter_mut().zip([-1.0, 1.0]) {
                let members = outcomes.signs.iter().map(|&sign| sign == class);
                *total += match &outcomes.weights {
                    Some(weights) => {
                        members.zip(weights).map(|(is, weight)| f64::from(is) * weight).sum()
                    }
                    None => members.filter(|&is| is).count() as f64,
                };
            }
        }
        match totals.contains(&0.0) {
            true => Err(Error::Invalid(
                "only one class has rows of weight above zero, but two classes are needed".into(),
            )),
            false => Ok(totals),
        }
    }
}

/// Which derivatives of the log-likelihood are wanted.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Order {
    Value,
    Gradient,
    Hessian,
}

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
        curvatures: &mut Vec<f64>,
    ) -> f64 {
        if order == Order::Hessian {
            curvatures.resize(predictors.len(), 0.0);
        }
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
