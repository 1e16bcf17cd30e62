//! The fused pass: ℓ = Σ wᵢℓ(yᵢ, ηᵢ), its gradient Xᵀs and its curvature XᵀWX, in one read of X.

use std::marker::PhantomData;

use super::Response;
use super::outcomes::Outcomes;
use crate::classify::question::{Order, Query, Range, Sums, lengths, range_over_rows};
use crate::classify::{Answer, Cases};
use crate::data::{Block, Design, Pass, Root, Weights, factorise};
use crate::kernels::Panel;
use crate::{Error, Matrix, Result, linalg};

/// Points multiplied at once: their predictors stay in cache until they are scored.
const POINTS_AT_ONCE: usize = 32;

pub struct Likelihood<'a, R> {
    pub cases: Cases<'a>,
    pub design: Design<'a>,
    response: PhantomData<R>,
}

#[derive(Default)]
pub struct Scratch {
    predictors: Panel,
    curvatures: Panel,
}

/// Adds one block's share of the values, and from `Order::Gradient` on, of the gradients.
#[inline]
pub fn add_block<R: Response>(
    (block, outcomes): (&Block, &Outcomes),
    (points, order): (&[f64], Order),
    (values, gradients): (&mut [f64], &mut [f64]),
    scratch: &mut Scratch,
) {
    let group = POINTS_AT_ONCE * (points.len() / values.len());
    scratch.curvatures.reshape(block.rows(), 1);
    for (index, (points, values)) in
        points.chunks(group).zip(values.chunks_mut(POINTS_AT_ONCE)).enumerate()
    {
        block.multiply(points, &mut scratch.predictors);
        for (point, value) in values.iter_mut().enumerate() {
            *value += outcomes.score::<R>(
                scratch.predictors.column_mut(point),
                order,
                scratch.curvatures.column_mut(0),
            );
        }
        if order >= Order::Gradient {
            block.add_transposed(
                &scratch.predictors,
                &mut gradients[index * group..][..points.len()],
            );
        }
    }
}

/// Makes a block's share of one number for each row the one column of `out`.
fn read_rows(all: &[f64], block: &Block, out: &mut Panel) {
    out.reshape(block.rows(), 1);
    out.clear_padding();
    out.values_mut(0).copy_from_slice(&all[block.start..][..block.rows()]);
}

impl<'a, R: Response> Likelihood<'a, R> {
    pub fn new(cases: Cases<'a>, design: Design<'a>) -> Self {
        Self { cases, design, response: PhantomData }
    }

    pub fn answer(&self, parameters: &[f64], query: &Query) -> Result<Answer> {
        match query {
            Query::Evaluate { order: Order::Hessian, every } => {
                self.expand(parameters, None, *every).map(Answer::Sums)
            }
            Query::Evaluate { order, every } => {
                self.evaluate(parameters, *order, *every).map(Answer::Sums)
            }
            Query::Expect { root, .. } => self.expand(parameters, Some(root), 1).map(Answer::Sums),
            Query::Variances(root) => {
                let root = Root::new(root, self.design.x)?;
                let rows = (&self.cases.data, Pass::quadratic_by_row(&self.design));
                let Range { least, greatest } =
                    range_over_rows(rows, false, |block, out| block.squared_norms(&root, out))?;
                Ok(Answer::Range(Range { least, greatest: greatest * R::SCALE.powi(2) }))
            }
            Query::Lengths => lengths(&self.cases.data, &self.design, parameters),
            Query::MarginChanges => {
                let rows = (&self.cases.data, Pass::linear(&self.design, 1));
                range_over_rows(rows, true, |block, out| block.multiply(parameters, out))
                    .map(Answer::Range)
            }
            Query::AccurateFactor => self.accurate_factor(parameters).map(Answer::Factor),
        }
    }

    /// Values, and perhaps gradients, at several points, over one block in `every`.
    pub fn evaluate(&self, points: &[f64], order: Order, every: usize) -> Result<Sums> {
        let (width, count) = (self.design.width(), points.len() / self.design.width());
        // The tasks must not follow how chains are grouped on threads, or the sums would.
        let pass = Pass::linear(&self.design, if count > 1024 { count } else { 2 });
        pass.thinned(every).reduce(
            || Sums::zeros(count, width, order),
            |sums, block, (outcomes, scratch): &mut (Outcomes, Scratch)| {
                outcomes.read::<R>(&self.cases, block.extent());
                add_block::<R>(
                    (block, outcomes),
                    (points, order),
                    (&mut sums.values, &mut sums.gradients),
                    scratch,
                );
            },
            Sums::add,
        )
    }

    /// The value, gradient and Hessian at a point, or their means under a Gaussian about it.
    fn expand(&self, point: &[f64], root: Option<&Matrix>, every: usize) -> Result<Sums> {
        let (root, pass) = (self.ready(root)?, Pass::quadratic(&self.design));
        let pass = if root.is_some() { pass.averaging(1_500) } else { pass };
        pass.thinned(every).reduce(
            || Sums::zeros(1, point.len(), Order::Hessian),
            |sums, block, space: &mut (Outcomes, Scratch)| {
                let upcoming = block.take_upcoming();
                sums.values[0] += self.score(block, point, root.as_ref(), space);
                block.add_transposed(&space.1.predictors, &mut sums.gradients);
                block.restore_upcoming(upcoming);
                block.apply_weights(space.1.curvatures.column_mut(0));
                block.add_gram(&mut sums.hessian);
            },
            Sums::add,
        )
    }

    /// Each row's weight W in the Hessian.
    pub fn curvatures(&self, point: &[f64], root: Option<&Matrix>) -> Result<Vec<f64>> {
        let (root, mut all) = (self.ready(root)?, vec![0.0; self.design.x.rows()]);
        Pass::quadratic_by_row(&self.design).map_rows([&mut all], |block, [out], space| {
            out.copy_from_slice(self.block_curvatures(block, point, root.as_ref(), space));
        })?;
        Ok(all)
    }

    /// The expected value and gradient, and each row's W, if the rows have these variances.
    pub fn expect_given(&self, mean: &[f64], variances: &[f64]) -> Result<(Sums, Vec<f64>)> {
        Pass::linear(&self.design, 16).reduce(
            || (Sums::zeros(1, mean.len(), Order::Gradient), Vec::new()),
            |(sums, all), block, (outcomes, scratch): &mut (Outcomes, Scratch)| {
                let Scratch { predictors, curvatures } = scratch;
                outcomes.read::<R>(&self.cases, block.extent());
                block.multiply(mean, predictors);
                read_rows(variances, block, curvatures);
                sums.values[0] +=
                    outcomes.expect::<R>(predictors.column_mut(0), curvatures.column_mut(0));
                block.add_transposed(predictors, &mut sums.gradients);
                all.extend_from_slice(curvatures.values(0));
            },
            |(sums, all), (more, later)| {
                sums.add(more);
                all.extend(later);
            },
        )
    }

    /// The lower triangle of XᵀWX.
    pub fn weighted_gram(&self, weights: &[f64]) -> Result<Matrix> {
        let width = self.design.width();
        let add = |gram: &mut Matrix, block: &mut Block, own: &mut Panel| {
            read_rows(weights, block, own);
            block.apply_weights(own.column_mut(0));
            block.add_gram(gram);
        };
        Pass::quadratic(&self.design).reduce(|| linalg::zeros(width, width), add, linalg::add_lower)
    }

    /// Each row's variance, under the covariance that has this upper-triangular root.
    pub fn variances(&self, root: &Matrix) -> Result<Vec<f64>> {
        let root = Root::new(root, self.design.x)?;
        let mut all = vec![0.0; self.design.x.rows()];
        Pass::quadratic_by_row(&self.design).map_rows([&mut all], |block, [out], own| {
            block.squared_norms(&root, own);
            out.copy_from_slice(own.values(0));
        })?;
        Ok(all)
    }

    pub fn block_curvatures<'b>(
        &self,
        block: &Block,
        point: &[f64],
        root: Option<&Root>,
        space: &'b mut (Outcomes, Scratch),
    ) -> &'b [f64] {
        self.score(block, point, root, space);
        space.1.curvatures.values(0)
    }

    /// The block's value. Leaves its derivatives and curvatures in the scratch space.
    fn score(
        &self,
        block: &Block,
        point: &[f64],
        root: Option<&Root>,
        (outcomes, scratch): &mut (Outcomes, Scratch),
    ) -> f64 {
        let Scratch { predictors, curvatures } = scratch;
        outcomes.read::<R>(&self.cases, block.extent());
        block.multiply(point, predictors);
        let Some(root) = root else {
            curvatures.reshape(block.rows(), 1);
            return outcomes.score::<R>(
                predictors.column_mut(0),
                Order::Hessian,
                curvatures.column_mut(0),
            );
        };
        block.squared_norms(root, curvatures);
        outcomes.expect::<R>(predictors.column_mut(0), curvatures.column_mut(0))
    }

    fn ready<'b>(&self, root: Option<&'b Matrix>) -> Result<Option<Root<'b>>> {
        root.map(|root| Root::new(root, self.design.x)).transpose()
    }

    fn accurate_factor(&self, point: &[f64]) -> Result<Matrix> {
        // Rows that far out would underflow when squared, and add nothing.
        let mut curvatures = self.curvatures(point, None)?;
        curvatures.iter_mut().filter(|weight| **weight < 1e-100).for_each(|weight| *weight = 0.0);
        let weights = Weights::new(Some(curvatures.as_slice().into()), curvatures.len())?;
        factorise(&self.design, &weights)?.ok_or_else(Error::overflow)
    }
}
