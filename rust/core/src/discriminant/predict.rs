//! P(class k | x) ∝ (nₖ + 1)·p(x | class k), for all the classes while a block of rows is in cache.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Discriminant;
use super::density::Metric;
use super::product::Product;
use crate::data::{Block, Design, Pass, Root, Table};
use crate::kernels::{Lanes, Pack, Panel, add_scaled, all_finite, dispatch, map_pairs};
use crate::posterior::ensure_finite;
use crate::{Matrix, Result, Vector};

#[derive(Clone, Copy)]
pub enum Output {
    /// The index of the most probable class.
    Class,
    Probabilities,
    LogProbabilities,
    /// Of the second of two classes, or else of each class against the rest.
    LogOdds,
}

impl Output {
    pub fn per_row(self, classes: usize) -> usize {
        if matches!((self, classes), (Self::Class, _) | (Self::LogOdds, 2)) { 1 } else { classes }
    }
}

/// Sets column k of the first panel to class k's Σ log(1 + cq). The second is scratch space.
type Decay<'a> = dyn Fn(&Block, &mut Panel, &mut Panel) + Sync + 'a;

impl Discriminant {
    /// Fills row-major `out`.
    pub fn predict(&self, x: &Table, output: Output, out: &mut [f64]) -> Result<()> {
        x.ensure_columns(self.centre.len())?;
        let design = Design::about(x, true, self.centre.as_slice());
        // Sparse rows are not read about the centre.
        let shift = Vector::from_column_slice(&design.origin) - &self.centre;
        let run = |pass: Pass, decay: &Decay, out| self.run(pass, decay, output, out);
        let (quadratic, count) = (Pass::quadratic_by_row(&design), self.classes());
        match &self.metric {
            Metric::Diagonal(inverses) => {
                let product = Product::new(self, inverses, &shift, x);
                let decay = |block: &Block, out: &mut Panel, _: &mut Panel| match block.panel() {
                    Some(panel) => product.decay(panel, out),
                    None => product.decay_sparse(&design, block.start, out),
                };
                run(Pass::linear(&design, 4 * count), &decay, out)
            }
            Metric::Separate(roots) => {
                let moved: Vec<_> = roots.iter().map(|root| moved(root, &shift)).collect();
                let roots = moved.iter().map(|root| Root::new(root, x));
                let roots = roots.collect::<Result<Vec<_>>>()?;
                let decay = |block: &Block, out: &mut Panel, norms: &mut Panel| {
                    for (class, root) in roots.iter().enumerate() {
                        block.squared_norms(root, norms);
                        out.column_mut(class).fill(0.0);
                        self.add_and_decay(class, norms, out);
                    }
                };
                run(quadratic.repeated(count), &decay, out)
            }
            Metric::Shared { root, slopes } => {
                let (root, slopes) = (moved(root, &shift), moved(slopes, &shift));
                let root = Root::new(&root, x)?;
                let decay = |block: &Block, out: &mut Panel, norms: &mut Panel| {
                    block.squared_norms(&root, norms);
                    block.multiply(slopes.as_slice(), out);
                    (0..count).for_each(|class| self.add_and_decay(class, norms, out));
                };
                run(quadratic.repeated(1 + 4 * count / design.width()), &decay, out)
            }
        }
    }

    fn run(&self, pass: Pass, decay: &Decay, output: Output, out: &mut [f64]) -> Result<()> {
        let (parts, finite) = (self.metric.parts(self.kept.len()).0, AtomicBool::new(true));
        let peaks: Vec<_> = self.classes.iter().map(|class| class.log_peak(parts)).collect();
        pass.map_rows([out], |block, [out], (logs, scratch): &mut (Panel, Panel)| {
            logs.reshape(block.rows(), peaks.len());
            decay(block, logs, scratch);
            for (index, (class, peak)) in self.classes.iter().zip(&peaks).enumerate() {
                let power = class.power();
                logs.column_mut(index).iter_mut().for_each(|log| *log = peak - power * *log);
                if !all_finite(logs.values(index)) {
                    return finite.store(false, Relaxed);
                }
            }
            write(output, logs, out);
        })?;
        ensure_finite(finite.into_inner(), pass.design.x)
    }

    /// Completes the class's q with `norms`, and replaces it by log(1 + cq).
    fn add_and_decay(&self, class: usize, norms: &Panel, out: &mut Panel) {
        let narrowing = self.classes[class].narrowing();
        dispatch!(|simd| map_pairs(
            simd,
            out.column_mut(class),
            norms.column(0),
            #[inline(always)]
            |rest, norm| ln_1p((rest + norm) * narrowing)
        ))
    }
}

/// Coefficients of [1, x − centre], restated for [1, x − centre − shift].
fn moved<'a>(matrix: &'a Matrix, shift: &Vector) -> Cow<'a, Matrix> {
    let mut moved = Cow::Borrowed(matrix);
    if shift.iter().any(|&value| value != 0.0) {
        let constants = matrix.tr_mul(&shift.clone().insert_row(0, 1.0));
        moved.to_mut().set_row(0, &constants.transpose());
    }
    moved
}

/// The last term restores what rounding 1 + x lost, and makes NaN of an x that is not finite.
#[inline(always)]
pub(super) fn ln_1p<S: Lanes>(x: Pack<S>) -> Pack<S> {
    let sum = x + 1.0;
    sum.ln() + (x - (sum - 1.0)) / sum
}

fn write(output: Output, logs: &mut Panel, out: &mut [f64]) {
    let classes = logs.columns();
    match output {
        Output::Class => {
            for (row, out) in out.iter_mut().enumerate() {
                *out = most_probable((0..classes).map(|class| logs.values(class)[row])) as f64;
            }
        }
        Output::LogOdds if classes == 2 => {
            out.copy_from_slice(logs.values(1));
            add_scaled(out, -1.0, logs.values(0));
        }
        Output::Probabilities => {
            dispatch!(|simd| softmax(simd, logs));
            logs.copy_to_rows(out, classes, 0);
        }
        Output::LogProbabilities => {
            logs.copy_to_rows(out, classes, 0);
            out.chunks_exact_mut(classes).for_each(normalise);
        }
        Output::LogOdds => {
            logs.copy_to_rows(out, classes, 0);
            out.chunks_exact_mut(classes).for_each(against_the_rest);
        }
    }
}

#[inline(always)]
fn softmax<S: Lanes>(simd: S, logs: &mut Panel) {
    for row in (0..logs.padded_rows()).step_by(S::F64_LANES) {
        let (mut top, mut sum) = (Pack::splat(simd, f64::MIN), Pack::splat(simd, 0.0));
        for class in 0..logs.columns() {
            top = top.max(Pack::load(simd, &logs.column(class)[row..]));
        }
        for class in 0..logs.columns() {
            let values = &mut logs.column_mut(class)[row..];
            let term = (Pack::load(simd, values) - top).exp();
            term.store(values);
            sum = sum + term;
        }
        for class in 0..logs.columns() {
            let values = &mut logs.column_mut(class)[row..];
            (Pack::load(simd, values) / sum).store(values);
        }
    }
}

/// The first of the highest.
fn most_probable(logs: impl Iterator<Item = f64>) -> usize {
    let higher =
        |best: (usize, f64), other: (usize, f64)| if other.1 > best.1 { other } else { best };
    logs.enumerate().fold((0, f64::MIN), higher).0
}

/// Makes log probabilities of logs that lack a constant.
pub(super) fn normalise(logs: &mut [f64]) {
    let best = most_probable(logs.iter().copied());
    let (top, others) = (logs[best], logs.iter().enumerate().filter(|(class, _)| *class != best));
    let total = others.map(|(_, log)| (log - top).exp()).sum::<f64>().ln_1p();
    logs.iter_mut().for_each(|log| *log = *log - top - total);
}

fn against_the_rest(logs: &mut [f64]) {
    // Summing the rest, rather than taking p from 1, keeps the digits of a confident row.
    let best = most_probable(logs.iter().copied());
    let top = std::mem::replace(&mut logs[best], f64::NEG_INFINITY);
    let second = logs.iter().copied().fold(f64::MIN, f64::max);
    let rest = second - top + logs.iter().map(|log| (log - second).exp()).sum::<f64>().ln();
    let total = 1.0 + rest.exp();
    logs.iter_mut().for_each(|log| *log = *log - top - (total - (*log - top).exp()).ln());
    logs[best] = -rest;
}
