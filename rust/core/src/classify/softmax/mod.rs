//! More than two classes: P(y = k) ∝ exp ηₖ.
//!
//! The likelihood depends only on differences between classes, so everything goes by pairs: the
//! Hessian is made of the blocks Xᵀdiag(pₖpₗ)X, and a row's uncertainty of the variances of ηₖ − ηₗ.

mod average;
mod labels;
mod leads;
mod leave_out;
mod likelihood;
mod logits;
mod nodes;
mod points;
mod predict;
mod tempering;

pub use labels::most_probable_classes;
pub use leave_out::leave_one_out as leave_one_out_of_classes;
pub(super) use likelihood::Softmax;
pub(super) use logits::class_order;
pub use predict::{class_probabilities, class_probabilities_of_draws};

/// Each pair of classes (k, l) with k > l, in the order in which pairs are stored.
fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (1..classes).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
}

#[inline(always)]
fn pair_index(later: usize, earlier: usize) -> usize {
    later * (later - 1) / 2 + earlier
}
