//! The distribution of each row's logits: their means, and the variances of their differences.

use super::pairs;
use crate::data::{Block, Root, Table};
use crate::kernels::{Panel, all_finite};
use crate::{Matrix, Result, linalg, parallel};

pub struct Logits {
    /// The classes in the order used here.
    pub order: Vec<usize>,
    /// One run of coefficients for each class, in that order.
    means: Vec<f64>,
    /// For each pair, an upper root of the covariance of its difference; empty for a point.
    roots: Vec<Matrix>,
}

/// An order that follows the fit and not the labels, so that the small error of averaging at fixed
/// points does not depend on how the classes are named. The arguments run class by class.
pub fn class_order(mean: &[f64], root: &Matrix, classes: usize, intercept: bool) -> Vec<usize> {
    let (width, variances) = (mean.len() / classes, linalg::row_squares(root));
    let signal = |class: usize| {
        let slopes = class * width + usize::from(intercept)..(class + 1) * width;
        slopes.map(|index| mean[index].powi(2) / variances[index]).sum::<f64>()
    };
    let mut order = Vec::from_iter(0..classes);
    order.sort_by(|&one, &other| signal(one).total_cmp(&signal(other)));
    order
}

impl Logits {
    /// `mean`, and the rows of the covariance's root, run class by class.
    pub fn new(mean: &[f64], root: Option<&Matrix>, order: Vec<usize>) -> Result<Self> {
        let (classes, width) = (order.len(), mean.len() / order.len());
        let roots = root.map_or(Ok(Vec::new()), |root| {
            let of_pair = |(later, earlier)| {
                let mut difference = Vec::with_capacity(width * root.ncols());
                for column in root.as_slice().chunks_exact(root.nrows()) {
                    let of = |place: usize| &column[order[place] * width..][..width];
                    difference.extend(of(later).iter().zip(of(earlier)).map(|(a, b)| a - b));
                }
                let difference = Matrix::from_vec(width, root.ncols(), difference);
                linalg::upper_root(linalg::gram(&difference)?)
            };
            let pairs = Vec::from_iter(pairs(classes));
            let work = pairs.len() * width * root.ncols() * (width + 200);
            parallel::sized(work, || parallel::map(pairs, of_pair))
        })?;
        let means =
            order.iter().flat_map(|class| &mean[class * width..][..width]).copied().collect();
        Ok(Self { order, means, roots })
    }

    /// Where each class stands in the order.
    pub fn places(&self) -> Vec<usize> {
        let mut places = Vec::from_iter(0..self.order.len());
        places.sort_by_key(|&place| self.order[place]);
        places
    }

    pub fn means(&self) -> &[f64] {
        &self.means
    }

    pub fn roots(&self) -> &[Matrix] {
        &self.roots
    }

    pub fn is_point(&self) -> bool {
        self.roots.is_empty()
    }

    /// A function that fills in a block's means and variances.
    pub fn reader(&self, x: &Table) -> Result<impl Fn(&Block, &mut BlockLogits) + Sync> {
        let roots = self.roots.iter().map(|root| Root::new(root, x)).collect::<Result<Vec<_>>>()?;
        Ok(move |block: &Block, spread: &mut BlockLogits| {
            block.multiply(&self.means, &mut spread.means);
            spread.variances.reshape(block.rows(), roots.len());
            for (pair, root) in roots.iter().enumerate() {
                block.squared_norms(root, &mut spread.one_pair);
                spread.variances.column_mut(pair).copy_from_slice(spread.one_pair.column(0));
            }
        })
    }
}

/// The logits of one block of rows.
#[derive(Default)]
pub struct BlockLogits {
    pub means: Panel,
    pub variances: Panel,
    one_pair: Panel,
}

impl BlockLogits {
    pub fn is_finite(&self) -> bool {
        all_finite(self.means.values(0)) && all_finite(self.variances.storage())
    }
}
