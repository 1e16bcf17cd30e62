//! The fused pass: ℓ = Σ wᵢ log F(tᵢ), its gradient Xᵀs and its curvature XᵀWX, in one read of X.

use std::marker::PhantomData;

use super::cases::{Order, Outcomes};
use super::{Cases, Link};
use crate::data::{Block, Design, Pass, Weights, factorise};
use crate::kernels::{Panel, add_scaled};
use crate::{Matrix, Result, linalg};

pub struct Likelihood<'a, L> {
    pub cases: Cases<'a>,
    pub design: Design<'a>,
    link: PhantomData<L>,
}

/// One value and one gradient for each point. Only the Hessian's lower triangle counts.
pub struct Sums {
    pub values: Vec<f64>,
    pub gradients: Vec<f64>,
    pub hessian: Matrix,
}

#[derive(Default)]
pub struct Scratch {
    pub predictors: Panel,
    pub curvatures: Vec<f64>,
}

/// Adds one block's share of the values, and of the gradients if there is room for them.
#[inline]
pub fn add_block<L: Link>(
    (block, outcomes): (&Block, &Outcomes),
    (points, order): (&[f64], Order),
    (values, gradients): (&mut [f64], &mut [f64]),
    scratch: &mut Scratch,
) {
    block.multiply(points, &mut scratch.predictors);
    for (index, value) in values.iter_mut().enumerate() {
        *value += outcomes.score::<L>(
            scratch.predictors.column_mut(index),
            order,
            &mut scratch.curvatures,
        );
    }
    if order >= Order::Gradient {
        block.add_transposed(&scratch.predictors, gradients);
    }
}

impl<'a, L: Link> Likelihood<'a, L> {
    pub fn new(cases: Cases<'a>, design: Design<'a>) -> Self {
        Self { cases, design, link: PhantomData }
    }

    /// Sums over one block in `every`. The Hessian is for one point only.
    pub fn evaluate(&self, points: &[f64], order: Order, every: usize) -> Result<Sums> {
        let width = self.design.width();
        // The pass's shape must not follow the number of points, or their sums would.
        let (pass, hessian_size) = match order {
            Order::Hessian => (Pass::quadratic(&self.design), width),
            _ => (Pass::linear(&self.design, 2), 0),
        };
        let pass = if every > 1 { pass.with_block_rows(256).thinned(every) } else { pass };
        pass.reduce(
            || Sums {
                values: vec![0.0; points.len() / width],
                gradients: vec![0.0; if order == Order::Value { 0 } else { points.len() }],
                hessian: linalg::zeros(hessian_size, hessian_size),
            },
            |sums, block, (outcomes, scratch): &mut (Outcomes, Scratch)| {
                outcomes.read(&self.cases, block.extent());
                let upcoming = (order == Order::Hessian).then(|| block.take_upcoming());
                add_block::<L>(
                    (block, outcomes),
                    (points, order),
                    (&mut sums.values, &mut sums.gradients),
                    scratch,
                );
                if let Some(upcoming) = upcoming {
                    block.restore_upcoming(upcoming);
                    block.apply_weights(&mut scratch.curvatures);
                    block.add_gram(&mut sums.hessian);
                }
            },
            |total, partial| {
                add_scaled(&mut total.values, 1.0, &partial.values);
                add_scaled(&mut total.gradients, 1.0, &partial.gradients);
                linalg::add_lower(&mut total.hessian, partial.hessian);
            },
        )
    }

    /// Each row's weight W in the Hessian.
    pub fn curvatures(&self, point: &[f64]) -> Result<Vec<f64>> {
        let mut all = vec![0.0; self.design.x.rows()];
        Pass::linear(&self.design, 1).map_rows(
            [&mut all],
            |block, [out], space: &mut (Outcomes, Scratch)| {
                out.copy_from_slice(self.block_curvatures(block, point, space));
            },
        )?;
        Ok(all)
    }

    pub fn block_curvatures<'b>(
        &self,
        block: &Block,
        point: &[f64],
        (outcomes, scratch): &'b mut (Outcomes, Scratch),
    ) -> &'b [f64] {
        outcomes.read(&self.cases, block.extent());
        block.multiply(point, &mut scratch.predictors);
        outcomes.score::<L>(
            scratch.predictors.column_mut(0),
            Order::Hessian,
            &mut scratch.curvatures,
        );
        &scratch.curvatures[..block.rows()]
    }

    /// The factor of XᵀWX, for when forming that matrix has lost too many digits.
    pub fn accurate_factor(&self, point: &[f64]) -> Result<Matrix> {
        // Rows that far out would underflow when squared, and add nothing.
        let curvatures: Vec<f64> = self
            .curvatures(point)?
            .into_iter()
            .map(|weight| if weight < 1e-100 { 0.0 } else { weight })
            .collect();
        let weights = Weights::new(Some(curvatures.as_slice().into()), curvatures.len())?;
        factorise(&self.design, &weights)?.ok_or_else(crate::data::overflow)
    }

    /// The least and the greatest change that a step makes in the margin of a row that counts.
    pub fn margin_changes(&self, step: &[f64]) -> Result<(f64, f64)> {
        let widen = |range: &mut (f64, f64), (least, greatest): (f64, f64)| {
            *range = (range.0.min(least), range.1.max(greatest));
        };
        Pass::linear(&self.design, 1).reduce(
            || (0.0, 0.0),
            |range, block, (outcomes, changes): &mut (Outcomes, Panel)| {
                outcomes.read(&self.cases, block.extent());
                block.multiply(step, changes);
                for (row, (change, sign)) in
                    changes.values(0).iter().zip(&outcomes.signs).enumerate()
                {
                    if outcomes.weights.as_ref().is_none_or(|weights| weights[row] > 0.0) {
                        widen(range, (change * sign, change * sign));
                    }
                }
            },
            widen,
        )
    }
}
