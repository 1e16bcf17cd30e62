//! Ridge regression on a subset of the columns, with what adding or dropping any one would do.
//!
//! Give each column a coordinate of its own that holds 1/√v, so that ridge regression is least
//! squares. The subset's span has orthonormal directions, and each is known by its overlaps with
//! all columns. Adding a column is a step of Cholesky's method, and dropping one a run of Givens
//! rotations, both O(kd). With s and q the squared length of what the span leaves of a column and its
//! overlap with y, adding the column multiplies p(y) by (vs)^(−½)·(1 − q²/(sS))^(−n/2).

use std::borrow::Cow;

use crate::kernels::{add_scaled, dispatch, dot, map_pairs};
use crate::linalg::column_of;
use crate::linear::Reduced;
use crate::{Result, parallel};

/// A column with less of its squared length outside the span lies within it, to rounding.
const LEAST_OUTSIDE: f64 = 1e-11;
/// A sum of squares that has shrunk by this factor is worked out again from the errors.
const CANCELLED: f64 = 1e-5;

struct Direction {
    overlaps: Vec<f64>,
    /// Its overlap with y.
    target: f64,
    /// The direction as a combination of the members; those past the end have no part in it.
    weights: Vec<f64>,
}

/// What a span leaves unexplained.
#[derive(Clone, Default)]
pub struct Remainder {
    /// s for each column; zero for a member.
    lengths: Vec<f64>,
    /// q for each column.
    overlaps: Vec<f64>,
    /// S
    pub squares: f64,
}

pub struct Subset<'a> {
    problem: &'a Reduced,
    variance: f64,
    pub members: Vec<usize>,
    /// Each member's column of AᵀA.
    products: Vec<Cow<'a, [f64]>>,
    directions: Vec<Direction>,
    pub remainder: Remainder,
}

impl<'a> Subset<'a> {
    pub fn empty(problem: &'a Reduced, variance: f64) -> Self {
        let remainder = Remainder {
            lengths: problem.squares.iter().map(|own| own + variance.recip()).collect(),
            overlaps: problem.overlaps.clone(),
            squares: problem.targets.norm_squared() + problem.residual,
        };
        let (members, products, directions) = Default::default();
        Self { problem, variance, members, products, directions, remainder }
    }

    /// Starts afresh with the same members, which also clears the rounding of earlier updates.
    pub fn set_variance(&mut self, variance: f64) -> Result<()> {
        let old = std::mem::replace(self, Self::empty(self.problem, variance));
        let total = self.remainder.squares;
        for (column, products) in old.members.into_iter().zip(old.products) {
            if self.is_outside(&self.remainder, column) {
                self.extend(column, products);
            }
            if self.members.len().is_multiple_of(64) {
                parallel::check_interrupt()?;
            }
        }
        self.restore_digits(total);
        Ok(())
    }

    pub fn add(&mut self, column: usize) {
        let (problem, before) = (self.problem, self.remainder.squares);
        let products = match &problem.gram {
            Some(gram) => column_of(gram, column).into(),
            None => problem.overlaps_with(column_of(&problem.rows, column)).into(),
        };
        self.extend(column, products);
        self.restore_digits(before);
    }

    fn extend(&mut self, column: usize, products: Cow<'a, [f64]>) {
        let (mut overlaps, mut weights) = (products.to_vec(), vec![0.0; self.members.len() + 1]);
        weights[self.members.len()] = 1.0;
        for direction in &self.directions {
            add_scaled(&mut overlaps, -direction.overlaps[column], &direction.overlaps);
            add_scaled(&mut weights, -direction.overlaps[column], &direction.weights);
        }
        let pivot = self.remainder.lengths[column].sqrt();
        let inverse = pivot.recip();
        overlaps.iter_mut().for_each(|value| *value *= inverse);
        weights.iter_mut().for_each(|value| *value *= inverse);
        self.members.iter().for_each(|&member| overlaps[member] = 0.0);
        overlaps[column] = pivot;
        let direction =
            Direction { overlaps, target: self.remainder.overlaps[column] * inverse, weights };
        self.remainder.shift(-1.0, &direction);
        (self.remainder.lengths[column], self.remainder.overlaps[column]) = (0.0, 0.0);
        self.members.push(column);
        self.products.push(products);
        self.directions.push(direction);
    }

    pub fn remove(&mut self, place: usize) {
        self.members.remove(place);
        self.products.remove(place);
        let mut leaving = self.directions.remove(place);
        for (staying, &member) in self.directions[place..].iter_mut().zip(&self.members[place..]) {
            leaving.rotate_into(staying, member);
            staying.weights.remove(place);
        }
        self.remainder.shift(1.0, &leaving);
    }

    fn restore_digits(&mut self, before: f64) {
        if self.remainder.squares > CANCELLED * before {
            return;
        }
        let mean = self.coefficients(|| 0.0);
        let errors = self.problem.errors(&mean);
        let penalty = dot(&mean, &mean) / self.variance;
        self.remainder.squares = dot(&errors, &errors) + penalty + self.problem.residual;
        self.remainder.overlaps = self.problem.overlaps_with(&errors);
        self.members.iter().for_each(|&member| self.remainder.overlaps[member] = 0.0);
    }

    /// All d coefficients: their mean, moved along each direction by an `error`.
    pub fn coefficients(&self, mut error: impl FnMut() -> f64) -> Vec<f64> {
        let (mut own, mut all) = (vec![0.0; self.members.len()], vec![0.0; self.problem.columns()]);
        for direction in &self.directions {
            add_scaled(&mut own, direction.target + error(), &direction.weights);
        }
        self.members.iter().zip(own).for_each(|(&member, value)| all[member] = value);
        all
    }

    /// A member's mean, and its variance over σ².
    fn moments(&self, place: usize) -> (f64, f64) {
        self.directions[place..].iter().fold((0.0, 0.0), |(mean, variance), direction| {
            let weight = direction.weights[place];
            (mean + weight * direction.target, variance + weight * weight)
        })
    }

    /// log p(y) with a member, less that without it.
    pub fn log_factor_of_member(&self, place: usize) -> f64 {
        let (mean, variance) = self.moments(place);
        let fit = (mean * mean / (variance * self.remainder.squares)).ln_1p();
        0.5 * (self.problem.observations() * fit + (variance / self.variance).ln())
    }

    /// The remainder if a member were dropped.
    pub fn without(&self, place: usize) -> Remainder {
        let (mean, variance) = self.moments(place);
        let (mut overlaps, inverse) = (vec![0.0; self.problem.columns()], variance.sqrt().recip());
        for direction in &self.directions[place..] {
            add_scaled(&mut overlaps, direction.weights[place] * inverse, &direction.overlaps);
        }
        self.members.iter().for_each(|&member| overlaps[member] = 0.0);
        overlaps[self.members[place]] = inverse;
        let mut remainder = self.remainder.clone();
        remainder.shift(1.0, &Direction { overlaps, target: mean * inverse, weights: Vec::new() });
        remainder
    }

    /// log p(y) with each column added, less that without it; −∞ for one that cannot be.
    pub fn log_factors(&self, remainder: &Remainder) -> Vec<f64> {
        let (mut factors, variance) = (remainder.lengths.clone(), self.variance);
        let (per_squares, count) = (remainder.squares.recip(), self.problem.observations());
        dispatch!(|simd| map_pairs(
            simd,
            &mut factors,
            &remainder.overlaps,
            #[inline(always)]
            |length, overlap| {
                let length = length.max(length.constant(1e-200));
                let left = length.constant(1.0) - overlap * overlap * per_squares / length;
                (left.max(left.constant(f64::EPSILON)).ln() * count + (length * variance).ln())
                    * -0.5
            }
        ));
        for ((factor, length), own) in
            factors.iter_mut().zip(&remainder.lengths).zip(&self.problem.squares)
        {
            *factor = if *length > LEAST_OUTSIDE * own { *factor } else { f64::NEG_INFINITY };
        }
        factors
    }

    pub fn is_outside(&self, remainder: &Remainder, column: usize) -> bool {
        remainder.lengths[column] > LEAST_OUTSIDE * self.problem.squares[column]
    }
}

impl Remainder {
    /// Gives a direction back, or with a sign of −1 takes it away.
    fn shift(&mut self, sign: f64, direction: &Direction) {
        let pairs = self.lengths.iter_mut().zip(&direction.overlaps);
        dispatch!(|_simd| pairs.for_each(|(length, overlap)| *length += sign * overlap * overlap));
        add_scaled(&mut self.overlaps, sign * direction.target, &direction.overlaps);
        self.squares += sign * direction.target.powi(2);
    }
}

impl Direction {
    /// Rotates the pair until this one has no overlap with `column`.
    fn rotate_into(&mut self, other: &mut Self, column: usize) {
        let length = self.overlaps[column].hypot(other.overlaps[column]);
        let (cosine, sine) = (other.overlaps[column] / length, self.overlaps[column] / length);
        let rotate = |own: &mut [f64], others: &mut [f64]| {
            dispatch!(|_simd| for (own, other) in own.iter_mut().zip(others) {
                (*own, *other) = (cosine * *own - sine * *other, sine * *own + cosine * *other);
            })
        };
        self.weights.resize(other.weights.len(), 0.0);
        rotate(&mut self.overlaps, &mut other.overlaps);
        rotate(&mut self.weights, &mut other.weights);
        rotate(std::slice::from_mut(&mut self.target), std::slice::from_mut(&mut other.target));
        self.overlaps[column] = 0.0;
    }
}
