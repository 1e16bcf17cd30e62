//! A column's skewness E z³ and kurtosis E z⁴, with z = (x − mean)/deviation. Both merge, and have
//! no units to overflow.

use super::summary::ClassSummary;
use crate::data::{Dataset, Design, Pass, Spread};
use crate::kernels::{Moments, Powers, add_scaled};
use crate::stored::{Array, Stored};
use crate::{Matrix, Result};

/// Deviations whose fourth powers neither overflow nor vanish.
const ORDINARY: std::ops::Range<f64> = 1e-60..1e60;
/// How far moving to the mean may shrink a sum of fourth powers.
const MOST_CANCELLATION: f64 = 1e6;

/// Both are zero for a constant.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub skewness: f64,
    pub kurtosis: f64,
}

impl Shape {
    /// From the means of the first four powers of x.
    fn of([first, second, third, fourth]: [f64; 4]) -> Self {
        let (square, variance) = (first * first, second - first * first);
        if variance <= 1e-150 {
            return Self::default();
        }
        let skew = third - first * (3.0 * second - 2.0 * square);
        let tail = fourth - first * (4.0 * third - first * (6.0 * second - 3.0 * square));
        Self { skewness: skew / variance.powf(1.5), kurtosis: tail / variance.powi(2) }
    }

    /// `None` if the sums have lost the digits.
    pub fn from_sums(moments: &Moments, [cubes, quartics]: Powers, weight: f64) -> Option<Self> {
        if moments.least == moments.greatest {
            return Some(Self::default());
        }
        let means = [moments.sum, moments.squares, cubes, quartics].map(|sum| sum / weight);
        let (shape, variance) = (Self::of(means), means[1] - means[0] * means[0]);
        let is_accurate = means[3] < MOST_CANCELLATION * shape.kurtosis * variance.powi(2);
        (is_accurate && ORDINARY.contains(&variance.sqrt())).then_some(shape)
    }

    /// Of the union of two sets of rows, each given with its weight.
    pub fn merged(parts: [(Self, Spread, f64); 2], union: Spread) -> Self {
        if union.deviation == 0.0 {
            return Self::default();
        }
        let (total, apart) = (parts[0].2 + parts[1].2, parts[1].1.mean - parts[0].1.mean);
        let gaps = [-parts[1].2, parts[0].2].map(|other| other / total * apart / union.deviation);
        let mut merged = Self::default();
        for ((shape, spread, weight), gap) in parts.into_iter().zip(gaps) {
            let (share, size) = (weight / total, spread.deviation / union.deviation);
            let (within, between) = (share * size * size, share * gap * gap);
            let lean = size * shape.skewness;
            merged.skewness += within * (lean + 3.0 * gap) + between * gap;
            merged.kurtosis += between * gap * gap
                + within * (size * size * shape.kurtosis + gap * (4.0 * lean + 6.0 * gap));
        }
        merged
    }
}

/// Gives shapes to each class that lacks them, by reading its stored entries about their means and
/// in units of their ranges. Sparse rows come here, and dense ones of awkward sizes.
pub fn complete(data: &Dataset, summaries: &mut [Option<ClassSummary>]) -> Result<()> {
    let lacking = summaries.iter().map(|class| class.as_ref().filter(|c| c.shapes.is_empty()));
    let frames: Vec<_> = lacking.map(|class| class.map_or(Vec::new(), frame)).collect();
    if frames.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let design = Design::about(data.x, true, &vec![0.0; data.x.columns()]);
    let sums = Pass::linear(&design, 4).repeated(frames.len()).for_selection().reduce(
        || frames.iter().map(|frame| vec![[0.0; 5]; frame.len()]).collect::<Vec<_>>(),
        |sums, block, (): &mut ()| {
            for row in block.start..block.start + block.rows() {
                let (class, weight) = (data.y.get(row) as usize, data.weights.get(row));
                if weight > 0.0 && !frames[class].is_empty() {
                    let (sums, frame) = (&mut sums[class], &frames[class]);
                    data.x.each_entry(row, |j, x| add_value(&mut sums[j], frame[j], x, weight));
                }
            }
        },
        |total, partial| {
            for (total, partial) in total.iter_mut().zip(partial) {
                add_scaled(total.as_flattened_mut(), 1.0, partial.as_flattened());
            }
        },
    )?;
    for ((summary, sums), frame) in summaries.iter_mut().zip(sums).zip(frames) {
        let Some(ClassSummary { weight, shapes, .. }) = summary else { continue };
        let finish = |(mut sums, frame): ([f64; 5], [f64; 2])| {
            let zeros = *weight - sums[0];
            if zeros > 1e-11 * *weight {
                add_value(&mut sums, frame, 0.0, zeros);
            }
            Shape::of([1, 2, 3, 4].map(|power| sums[power] / *weight))
        };
        shapes.extend(sums.into_iter().zip(frame).map(finish));
    }
    Ok(())
}

/// Each column's mean, and one over its range.
fn frame(class: &ClassSummary) -> Vec<[f64; 2]> {
    let inverse = |range: f64| if range > 0.0 { range.recip() } else { 0.0 };
    class.columns.iter().map(|c| [c.spread.mean, inverse(c.greatest - c.least)]).collect()
}

fn add_value(sums: &mut [f64; 5], [mean, inverse]: [f64; 2], value: f64, mut term: f64) {
    for sum in sums {
        *sum += term;
        term *= (value - mean) * inverse;
    }
}

impl Stored for Vec<Shape> {
    fn to_array(&self) -> Result<Array> {
        let values = self.iter().flat_map(|shape| [shape.skewness, shape.kurtosis]);
        Matrix::from_iterator(2, self.len(), values).to_array()
    }

    fn from_array(array: &Array) -> Option<Self> {
        let matrix = Matrix::from_array(array).filter(|matrix| matrix.nrows() == 2)?;
        let shape = |&[skewness, kurtosis]: &[f64; 2]| Shape { skewness, kurtosis };
        Some(matrix.as_slice().as_chunks().0.iter().map(shape).collect())
    }
}
