//! The SIMD loops, each written once over [`Pack`] and compiled for every instruction set.
//!
//! Lanes always run along the rows of the data, so no loop depends on the number of columns being
//! a multiple of anything.

// Register tiles are fixed-size arrays indexed in step, which is what lets them be unrolled.
#![allow(clippy::needless_range_loop)]

mod combine;
mod cross;
mod elementary;
mod instruction_set;
mod moments;
mod pack;
mod panel;
mod prefetch;
mod rotate;
mod substitute;
#[cfg(test)]
pub(crate) mod tests;
mod transpose;
mod vector;

pub(crate) use combine::{Shape, combine, squared_norms};
pub(crate) use cross::{add_cross, add_gram};
pub use instruction_set::Lanes;
pub use instruction_set::instruction_set;
#[cfg(test)]
pub(crate) use instruction_set::on_every_instruction_set;
pub(crate) use instruction_set::{current, dispatch, once};
pub(crate) use moments::{Moments, Powers, add_moments, add_powers};
pub use pack::Pack;
pub(crate) use pack::{packs, packs_mut};
pub(crate) use panel::{GRAIN, Panel};
pub(crate) use prefetch::Upcoming;
pub(crate) use rotate::absorb;
pub(crate) use substitute::{back_substitute, forward_substitute};
pub(crate) use transpose::{Element, multiply_rows, transpose_rows};
pub(crate) use vector::{add_scaled, add_squares, all_finite, dot, map_pairs, scale_each};
