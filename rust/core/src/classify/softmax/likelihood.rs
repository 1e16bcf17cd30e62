//! The softmax pass: ℓ = Σ wᵢ(η_y − log Σ exp η), with its derivatives in the classes' contrasts.

use super::average::{Averages, Rule, Wanted};
use super::logits::{BlockLogits, Logits};
use super::pairs;
use crate::classify::Answer;
use crate::classify::question::{Order, Query, Range, Sums, lengths};
use crate::classify::solver::too_collinear;
use crate::data::{Block, Dataset, Design, Pass};
use crate::kernels::{Panel, add_scaled, scale_each};
use crate::posterior::contrasts;
use crate::{Matrix, Result, linalg};

/// Points for the expectations of ever wider rows in a variational fit.
pub(super) const POINTS: [usize; 3] = [32, 256, 2048];

pub struct Softmax<'a> {
    data: Dataset<'a>,
    design: Design<'a>,
    classes: usize,
}

/// Sums with the classes in the order of the logits.
struct ByClass {
    value: f64,
    gradient: Vec<f64>,
    /// Xᵀdiag(pₖpₗ)X for each pair, if wanted.
    grams: Vec<Matrix>,
}

#[derive(Default)]
struct Scratch {
    spread: BlockLogits,
    averages: Averages,
    residuals: Panel,
    weights: Vec<f64>,
    weighted: Option<Block>,
}

impl<'a> Softmax<'a> {
    pub fn new(data: Dataset<'a>, design: Design<'a>, classes: usize) -> Self {
        Self { data, design, classes }
    }

    pub fn answer(&self, parameters: &[f64], query: &Query) -> Result<Answer> {
        let (classes, width) = (self.classes, self.design.width());
        let in_order = |root: Option<&Matrix>, order: Vec<usize>| {
            let root = root.map(|root| contrasts::rows_to_classes(root, classes));
            Logits::new(&contrasts::to_classes(parameters, classes, width), root.as_ref(), order)
        };
        let logits = |root| in_order(root, Vec::from_iter(0..classes));
        match query {
            Query::Evaluate { order, every } => {
                self.sums(&logits(None)?, *order, *every).map(Answer::Sums)
            }
            Query::Expect { root, order } => self
                .sums(&in_order(Some(root), order.clone())?, Order::Hessian, 1)
                .map(Answer::Sums),
            Query::Variances(root) => self.range(&logits(Some(root))?, |spread, row, _, range| {
                (0..spread.variances.columns())
                    .for_each(|pair| range.include(spread.variances.column(pair)[row]));
            }),
            Query::Lengths => lengths(&self.data, &self.design, parameters),
            Query::MarginChanges => self.range(&logits(None)?, |spread, row, label, range| {
                let own = spread.means.column(label)[row];
                (0..classes).for_each(|class| range.include(own - spread.means.column(class)[row]));
            }),
            Query::AccurateFactor => Err(too_collinear()),
        }
    }

    fn sums(&self, logits: &Logits, order: Order, every: usize) -> Result<Sums> {
        let (width, read) = (self.design.width(), logits.reader(self.design.x)?);
        let gram_count = if order == Order::Hessian { pairs(self.classes).count() } else { 0 };
        let pass = match gram_count {
            0 => Pass::linear(&self.design, 2 * self.classes),
            count => Pass::quadratic(&self.design).repeated(count),
        };
        let pass = if logits.is_point() { pass } else { pass.averaging(1_000 * self.classes) };
        let wanted = if gram_count > 0 { Wanted::Pairs } else { Wanted::Normaliser };
        let rule = Rule::new(logits, POINTS, wanted)?;
        let place_of = logits.places();
        let by_class = pass.thinned(every).reduce(
            || {
                let grams = (0..gram_count).map(|_| linalg::zeros(width, width)).collect();
                ByClass { value: 0.0, gradient: vec![0.0; self.classes * width], grams }
            },
            |sums, block, scratch: &mut Scratch| {
                read(block, &mut scratch.spread);
                rule.average(&scratch.spread, &mut scratch.averages);
                self.add_block(block, &place_of, sums, scratch);
            },
            |total, partial| {
                total.value += partial.value;
                add_scaled(&mut total.gradient, 1.0, &partial.gradient);
                total
                    .grams
                    .iter_mut()
                    .zip(partial.grams)
                    .for_each(|(total, gram)| linalg::add_lower(total, gram));
            },
        )?;
        Ok(self.in_contrasts(by_class, &logits.order, &place_of))
    }

    fn add_block(
        &self,
        block: &Block,
        place_of: &[usize],
        sums: &mut ByClass,
        scratch: &mut Scratch,
    ) {
        let Scratch { spread, averages, residuals, weights, weighted } = scratch;
        if let Some(weights) = self.data.weights.read(block.extent(), weights) {
            let stride = averages.stride();
            scale_each(averages.storage_mut(), stride, weights);
        }
        residuals.reshape(block.rows(), self.classes);
        residuals.storage_mut().fill(0.0);
        for (slot, row) in (block.start..).take(block.rows()).enumerate() {
            let (place, weight) =
                (place_of[self.data.y.get(row) as usize], self.data.weights.get(row));
            residuals.column_mut(place)[slot] = weight;
            sums.value +=
                weight * spread.means.column(place)[slot] - averages.column(self.classes)[slot];
        }
        (0..self.classes).for_each(|class| {
            add_scaled(residuals.values_mut(class), -1.0, averages.values(class))
        });
        block.add_transposed(residuals, &mut sums.gradient);
        for (pair, gram) in sums.grams.iter_mut().enumerate() {
            let weighted = weighted.get_or_insert_with(|| Block::new(&self.design));
            weighted.copy_weighted(block, averages.column_mut(self.classes + 1 + pair));
            weighted.add_gram(gram);
        }
    }

    fn in_contrasts(&self, sums: ByClass, order: &[usize], place_of: &[usize]) -> Sums {
        let (classes, width) = (self.classes, self.design.width());
        let gradient: Vec<f64> = place_of
            .iter()
            .flat_map(|place| &sums.gradient[place * width..][..width])
            .copied()
            .collect();
        let size = if sums.grams.is_empty() { 0 } else { classes * width };
        let mut hessian = linalg::zeros(size, size);
        for ((later, earlier), mut gram) in pairs(classes).zip(sums.grams) {
            linalg::mirror_lower(&mut gram);
            let (one, other) = (order[later] * width, order[earlier] * width);
            for (corner, sign) in [
                ((one, one), 1.0),
                ((other, other), 1.0),
                ((one, other), -1.0),
                ((other, one), -1.0),
            ] {
                let columns = hessian.as_mut_slice()[corner.1 * size..].chunks_exact_mut(size);
                for (column, values) in columns.zip(gram.as_slice().chunks_exact(width)) {
                    add_scaled(&mut column[corner.0..][..width], sign, values);
                }
            }
        }
        if size > 0 {
            hessian = contrasts::rows_from_classes(
                &contrasts::rows_from_classes(&hessian, classes).transpose(),
                classes,
            );
        }
        Sums {
            values: vec![sums.value],
            gradients: contrasts::from_classes(&gradient, classes, width),
            hessian,
        }
    }

    /// Lets `include` widen the range with each row that counts, given its place and its label.
    fn range(
        &self,
        logits: &Logits,
        include: impl Fn(&BlockLogits, usize, usize, &mut Range) + Sync,
    ) -> Result<Answer> {
        let read = logits.reader(self.design.x)?;
        let visit = |range: &mut Range, block: &mut Block, spread: &mut BlockLogits| {
            read(block, spread);
            for slot in
                (0..block.rows()).filter(|slot| self.data.weights.get(block.start + slot) > 0.0)
            {
                include(spread, slot, self.data.y.get(block.start + slot) as usize, range);
            }
        };
        let pass = Pass::quadratic_by_row(&self.design).repeated(pairs(self.classes).count());
        pass.reduce(Range::default, visit, Range::merge).map(Answer::Range)
    }
}
