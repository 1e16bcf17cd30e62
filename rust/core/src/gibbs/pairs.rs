//! Moves on two correlated columns, with both their coefficients integrated out.
//!
//! Under heavy tails either column may carry an effect, and moves on one at a time seldom hand it
//! over. A column of squared length s, score b and prior variance v multiplies p(y) by
//! (1 + vs)^(−½)·exp(½hb²), where h = v/(1 + vs). With g the columns' product, it leaves the other
//! one s′ − hg² and b′ − hgb.

use super::prior::Local;
use super::random::{accepts, normal};
use super::shrinkage::State;
use crate::kernels::{add_scaled, dot};
use crate::linear::Reduced;
use crate::mcmc::Stream;
use crate::{Result, linalg, parallel};

/// The most partners of a column, and the least squared correlation with one.
pub const PARTNERS: usize = 8;
const LEAST_SQUARED_CORRELATION: f64 = 0.25;
/// Partners are sought for a block of columns at a time, this far to either side of it.
const BLOCK: usize = 128;
const REACH: usize = 1024;
/// A column with vs in this range matters to its partner, and leaves it digits enough.
const INFLUENTIAL: std::ops::Range<f64> = 2.0..1e10;

#[derive(Clone, Copy)]
pub struct Pair {
    columns: [usize; 2],
    product: f64,
}

/// Rounds, in each of which every column that has partners meets one of them.
#[derive(Default)]
pub struct Pairs([Vec<Pair>; PARTNERS]);

impl Pairs {
    pub fn new(problem: &Reduced) -> Result<Self> {
        let (columns, mut pairs) = (problem.columns(), Self::default());
        let of_block = |first: usize| {
            let (own, start) = (first..columns.min(first + BLOCK), first.saturating_sub(REACH));
            let [others, block] = [start..columns.min(own.end + REACH), own.clone()]
                .map(|range| problem.rows.columns_range(range).into_owned());
            let products = linalg::product(linalg::transposed(&others), &block)?;
            let each = own.zip(products.as_slice().chunks_exact(others.ncols()));
            Ok(each.map(|(column, products)| nearest(problem, column, start, products)).collect())
        };
        parallel::reduce((0..columns).step_by(BLOCK), of_block, |block: Vec<Vec<Pair>>| {
            for partners in block {
                let turns = pairs.0.iter_mut().zip(partners.iter().cycle());
                turns.for_each(|(round, &pair)| round.push(pair));
            }
        })?;
        Ok(pairs)
    }

    pub fn of_round(&self, round: usize) -> &[Pair] {
        &self.0[round % PARTNERS]
    }
}

/// The best partners of a column, given its products with those from `start` on.
fn nearest(problem: &Reduced, column: usize, start: usize, products: &[f64]) -> Vec<Pair> {
    let (mut best, own) = (Vec::<(f64, Pair)>::new(), problem.squares[column]);
    let mut least = LEAST_SQUARED_CORRELATION * own;
    for (other, &product) in (start..).zip(products) {
        if product * product > least * problem.squares[other] && other != column {
            let explained = product * product / problem.squares[other];
            let place = best.partition_point(|&(better, _)| better >= explained);
            best.insert(place, (explained, Pair { columns: [column, other], product }));
            best.truncate(PARTNERS);
            least = best.get(PARTNERS - 1).map_or(least, |last| last.0);
        }
    }
    best.into_iter().map(|(_, pair)| pair).collect()
}

impl Pair {
    /// Refreshes the variance beside an influential one, offers to swap the two, and draws both
    /// coefficients. Each of those keeps some column influential, which is the condition for moving.
    pub fn update(
        &self,
        problem: &Reduced,
        local: Local,
        state: &mut State,
        stream: &mut Stream,
    ) -> bool {
        let (global, lengths) = (state.scale.powi(2), self.columns.map(|j| problem.squares[j]));
        let longer = global * lengths[0].max(lengths[1]);
        let is_influential = |local: f64| INFLUENTIAL.contains(&(longer * local));
        let mut locals = self.columns.map(|column| state.locals[column]);
        if !locals.into_iter().any(is_influential) {
            return false;
        }
        let old = self.columns.map(|column| state.coefficients[column]);
        let scores = [0, 1].map(|side| {
            let given_back = lengths[side] * old[side] + self.product * old[1 - side];
            (dot(problem.column(self.columns[side]), &state.errors) + given_back) / state.noise
        });
        let both = Both { lengths, scores, product: self.product, global };
        for side in [0, 1] {
            if is_influential(locals[side]) {
                let (length, score) = both.beside(side, locals[side]);
                let evidence = (global * length, global * score * score);
                locals[1 - side] = local.refresh(locals[1 - side], evidence, stream);
            }
        }
        let swapped = [locals[1], locals[0]];
        if longer * locals[0].max(locals[1]) < INFLUENTIAL.end
            && accepts(both.log_evidence(swapped) - both.log_evidence(locals), stream)
        {
            locals = swapped;
        }
        let new = both.draw(usize::from(!is_influential(locals[0])), locals, stream);
        for (side, &column) in self.columns.iter().enumerate() {
            let value = state.noise * new[side];
            add_scaled(&mut state.errors, old[side] - value, problem.column(column));
            (state.coefficients[column], state.locals[column]) = (value, locals[side]);
        }
        true
    }
}

/// The two columns against what all others leave of y, in units of σ.
struct Both {
    lengths: [f64; 2],
    scores: [f64; 2],
    product: f64,
    /// τ²
    global: f64,
}

impl Both {
    /// h
    fn variance(&self, local: f64, length: f64) -> f64 {
        self.global * local / (1.0 + self.global * local * length)
    }

    /// The other column's s and b, once this one's coefficient is integrated out.
    fn beside(&self, side: usize, local: f64) -> (f64, f64) {
        let share = self.product * self.variance(local, self.lengths[side]);
        let length = self.lengths[1 - side] - share * self.product;
        (length, self.scores[1 - side] - share * self.scores[side])
    }

    fn log_evidence(&self, locals: [f64; 2]) -> f64 {
        let part = |local: f64, (length, score): (f64, f64)| {
            self.variance(local, length) * score * score - (self.global * local * length).ln_1p()
        };
        let first = part(locals[0], (self.lengths[0], self.scores[0]));
        0.5 * (first + part(locals[1], self.beside(0, locals[0])))
    }

    /// The other coefficient, and then that of the influential `side` given it.
    fn draw(&self, side: usize, locals: [f64; 2], stream: &mut Stream) -> [f64; 2] {
        let mut one = |local: f64, (length, score): (f64, f64)| {
            let variance = self.variance(local, length);
            variance * score + variance.sqrt() * normal(stream)
        };
        let mut both = [one(locals[1 - side], self.beside(side, locals[side])); 2];
        let score = self.scores[side] - self.product * both[1 - side];
        both[side] = one(locals[side], (self.lengths[side], score));
        both
    }
}
