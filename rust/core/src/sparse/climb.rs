//! One ascent of the sequential algorithm, in rounds. A round rates every pruned column by
//! s = φᵀφ − φᵀΦΣΦᵀφ and q = φᵀr, and then steps among the best of them and the kept columns Φ.

use super::column::{Column, Move};
use super::likelihood::{Expansion, Kept, Likelihood, Survey};
use super::sequential::Search;
use super::sweep::Sweep;
use crate::kernels::dot;
use crate::linalg::{self, column_of, transposed};
use crate::{Result, ensure_room, parallel};

/// More candidates spare surveys of all the columns, at the cost of their own cross-products. An
/// expansion that moves must weight them again and again, and so takes the fewest.
const CANDIDATES: [usize; 2] = [32, 128];
const COLUMNS_PER_CANDIDATE: usize = 16;
/// A round ends when its gains fall to this share of the best on offer outside its working set.
const OUTSIDE_SHARE: f64 = 0.1;
/// Or to this share of the best that it began with, since the survey is then out of date.
const INITIAL_SHARE: f64 = 1e-3;
/// Or when yᵀC⁻¹y has fallen to this share, having lost that many digits.
const CANCELLED: f64 = 1e-6;
/// A column deleted so often is going round in circles, as it can when no one function is climbed.
const MOST_DELETIONS: u8 = 12;
/// So is one whose ρ has changed direction so often. Its steps shrink on the way there.
const MOST_TURNS: u8 = 72;
const TURNS_PER_HALVING: u8 = 12;

/// What has happened to one column.
#[derive(Clone, Copy, Default)]
struct Record {
    deletions: u8,
    /// Whether lowering its ρ was refused for lack of digits.
    refused: bool,
    rising: bool,
    turns: u8,
    /// How many times its steps are halved.
    halvings: i8,
}

impl Record {
    fn allows(&self, column: Column, best: Move) -> bool {
        if self.turns >= MOST_TURNS && column.ratio.is_finite() && best.ratio.is_finite() {
            return false;
        }
        let circling = column.ratio.is_infinite() && self.deletions >= MOST_DELETIONS;
        best.ratio > column.ratio || !(self.refused || circling)
    }

    /// An expansion moves with the mode, so full steps can overshoot back and forth for ever.
    fn damp(&mut self, old: f64, new: f64) -> f64 {
        let turned = std::mem::replace(&mut self.rising, new > old) != self.rising;
        self.turns += u8::from(turned);
        let fewest = (self.turns / TURNS_PER_HALVING) as i8;
        self.halvings = (self.halvings + if turned { 1 } else { -1 }).clamp(fewest, 8);
        old * (new / old).powf(0.5_f64.powi(self.halvings.into()))
    }
}

pub struct Climb<'a> {
    search: &'a Search,
    records: Vec<Record>,
    pub kept: Kept,
    pub steps: usize,
    pub cut_short: bool,
}

impl<'a> Climb<'a> {
    pub fn new(search: &'a Search, kept: Kept, steps: usize) -> Self {
        let records = vec![Record::default(); search.shape.1];
        Self { search, records, kept, steps, cut_short: false }
    }

    /// Surveys all columns and works on the best. Returns whether there was anything to do.
    pub fn round<L: Likelihood>(&mut self, likelihood: &mut L, at: &mut Expansion) -> Result<bool> {
        let ((rows, columns), count) = (self.search.shape, self.kept.columns.len());
        let most = CANDIDATES[usize::from(L::QUADRATIC)];
        let fewest = (columns / COLUMNS_PER_CANDIDATE).clamp(CANDIDATES[0], most);
        let working = count + fewest.max(count / 2);
        let needed = 8.0 * (working * (rows + working) + (count + 2) * columns) as f64;
        ensure_room(needed, || format!("a search among {columns} columns with {count} kept"))?;
        parallel::check_interrupt()?;
        let survey = likelihood.survey(&self.kept, at)?;
        let (mut candidates, enough) = self.shortlist(&survey, at, working - count)?;
        let (mut busy, initial) = (false, at.squares);
        let (mut basis, mut overlaps) =
            (likelihood.basis(&candidates), survey.overlaps.select_rows(&candidates));
        loop {
            let mut sweep = Sweep::new(&self.kept, at, &candidates, &basis, &overlaps)?;
            if !self.take_steps::<L>(&mut sweep, enough)? {
                break;
            }
            (busy, self.kept) = (true, sweep.kept());
            *at = likelihood.expand(&self.kept)?;
            if let Some(factor) = self.search.noise_shrinkage(&self.kept, at)? {
                self.kept.ratios.iter_mut().for_each(|ratio| *ratio *= factor);
                *at = likelihood.expand(&self.kept)?;
            }
            if L::QUADRATIC {
                break;
            }
            let pruned =
                sweep.columns.iter().zip(sweep.ratios()).filter(|each| each.1.is_infinite());
            candidates = pruned.map(|(&column, _)| column).collect();
            basis = likelihood.basis(&candidates);
            overlaps = linalg::product(transposed(&basis), &at.basis)?;
        }
        if at.squares < 0.9 * initial {
            self.records.iter_mut().for_each(|record| record.refused = false);
        }
        Ok(busy)
    }

    /// The most promising pruned columns, and the gain under which to survey again.
    fn shortlist(
        &self,
        survey: &Survey,
        at: &Expansion,
        count: usize,
    ) -> Result<(Vec<usize>, f64)> {
        let (inverse, tolerance) =
            (linalg::invert_lower(&at.lower)?, self.search.stopping.tolerance);
        let whitened = linalg::product(&inverse, transposed(&survey.overlaps))?;
        let explained = |index| dot(column_of(&whitened, index), column_of(&whitened, index));
        let criterion = self.search.criterion(at.squares, &self.kept.ratios);
        let mut open: Vec<_> = survey.squares.iter().map(|&square| square > 0.0).collect();
        self.kept.columns.iter().for_each(|&column| open[column] = false);
        let rate = |index: usize| {
            let (sparsity, quality) =
                (survey.squares[index] - explained(index), survey.scores[index]);
            let column = Column { sparsity, quality, ratio: f64::INFINITY };
            let best = criterion.best_move(column);
            let allowed = self.records[index].allows(column, best);
            allowed.then(|| (best.gain, criterion.strength(column), index))
        };
        let mut rated: Vec<_> =
            (0..open.len()).filter(|&index| open[index]).filter_map(rate).collect();
        let mut enough = tolerance;
        if self.kept.columns.len() >= self.search.most_kept {
            rated.clear();
        } else if rated.len() > count {
            let (_, outside, _) = rated.select_nth_unstable_by(count, |one, other| {
                other.0.total_cmp(&one.0).then(other.1.total_cmp(&one.1)).then(one.2.cmp(&other.2))
            });
            enough = enough.max(OUTSIDE_SHARE * outside.0);
            rated.truncate(count);
        }
        let enough = rated.iter().map(|each| INITIAL_SHARE * each.0).fold(enough, f64::max);
        let mut candidates: Vec<_> = rated.into_iter().map(|each| each.2).collect();
        candidates.sort_unstable();
        Ok((candidates, enough))
    }

    /// Steps for as long as the sweep can be trusted. Returns whether any was tried.
    fn take_steps<L: Likelihood>(&mut self, sweep: &mut Sweep, enough: f64) -> Result<bool> {
        let most = match L::QUADRATIC {
            true if self.search.is_crowded(&self.kept) => 4 * sweep.columns.len(),
            true => usize::MAX,
            false => 1 + self.kept.columns.len() / 4,
        };
        let (least_squares, mut tried) = (CANCELLED * sweep.squares(), 0);
        while tried < most && !(L::QUADRATIC && sweep.squares() < least_squares) {
            let Some((slot, mut new)) = self.best_step(sweep, enough) else { break };
            self.cut_short = self.steps >= self.search.stopping.most_steps;
            if self.cut_short {
                break;
            }
            let (old, record) = (sweep.ratios()[slot], &mut self.records[sweep.columns[slot]]);
            if !L::QUADRATIC && old.is_finite() && new.is_finite() {
                new = record.damp(old, new);
            }
            record.deletions = record.deletions.saturating_add(new.is_infinite().into());
            let taken = sweep.try_set(slot, new);
            record.refused |= !taken;
            (tried, self.steps) = (tried + 1, self.steps + usize::from(taken));
            parallel::check_interrupt()?;
        }
        Ok(tried > 0)
    }

    /// The slot and new ρ of the best step that gains `enough`. Any deletion is worth taking.
    fn best_step(&self, sweep: &Sweep, enough: f64) -> Option<(usize, f64)> {
        let criterion = self.search.criterion(sweep.squares(), sweep.ratios());
        let count = sweep.ratios().iter().filter(|ratio| ratio.is_finite()).count();
        let (mut chosen, mut highest) = (None, 0.0);
        for (slot, &index) in sweep.columns.iter().enumerate() {
            let column = sweep.column(slot);
            let is_open = || {
                count < self.search.most_kept && criterion.could_add(column, enough.max(highest))
            };
            if column.ratio.is_infinite() && !is_open() {
                continue;
            }
            let best = criterion.best_move(column);
            let deletes = column.ratio.is_finite() && best.ratio.is_infinite();
            let worthwhile = best.gain > highest && (deletes || best.gain > enough);
            if worthwhile && self.records[index].allows(column, best) {
                (chosen, highest) = (Some((slot, best.ratio)), best.gain);
            }
        }
        chosen
    }
}
