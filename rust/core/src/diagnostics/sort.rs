//! A radix sort of draws on the key round((x − least) / (greatest − least) · (2ᵇ − 1)).
//!
//! The key never falls as x rises, so only draws that share a key are left to compare. That is a
//! handful for most posteriors; with wild outliers it is nearly all, at the usual O(n log n).

use crate::{Result, parallel};

/// Longer inputs are first halved in place, which bounds the scratch space.
const LARGEST_PIECE: usize = 1 << 19;
/// Adding 2⁵² rounds a small number to an integer and leaves it in the low bits.
const ROUNDER: f64 = (1u64 << 52) as f64;

/// Consecutive draws of one value.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub value: f64,
    pub start: u32,
    pub length: u32,
}

impl Run {
    /// Writes `value` in the places of these draws.
    #[inline]
    pub fn fill(&self, series: &mut [f64], value: f64) {
        match self.length {
            1 => series[self.start as usize] = value,
            length => series[self.start as usize..][..length as usize].fill(value),
        }
    }
}

/// Sorts runs of finite values into rising order.
pub fn sort(runs: &mut [Run], scratch: &mut Vec<Run>) -> Result<()> {
    parallel::check_interrupt()?;
    let by_value = |one: &Run, other: &Run| one.value.total_cmp(&other.value);
    if runs.len() > LARGEST_PIECE {
        let (lower, _, upper) = runs.select_nth_unstable_by(runs.len() / 2, by_value);
        return sort(lower, scratch).and_then(|()| sort(upper, scratch));
    }
    let (mut least, mut greatest) = (f64::INFINITY, f64::NEG_INFINITY);
    for run in runs.iter() {
        // Unlike `min` and `max`, these spend nothing on NaN.
        least = if run.value < least { run.value } else { least };
        greatest = if run.value > greatest { run.value } else { greatest };
    }
    // Two digits give about a hundred keys for each run.
    let digit_bits = (runs.len().max(1).ilog2() / 2 + 4).min(12);
    let mask = (1usize << digit_bits) - 1;
    let scale = (f64::from((1 << (2 * digit_bits)) - 1) / (greatest - least)).min(f64::MAX);
    let key = |run: &Run| ((run.value - least) * scale + ROUNDER).to_bits() as u32 as usize;
    let (low, high) = (|run: &Run| key(run) & mask, |run: &Run| key(run) >> digit_bits);

    let (mut low_counts, mut high_counts) = (vec![0; mask + 1], vec![0; mask + 1]);
    for run in runs.iter() {
        low_counts[low(run)] += 1;
        high_counts[high(run)] += 1;
    }
    scratch.resize(runs.len(), Run::default());
    distribute(runs, scratch, &mut low_counts, low);
    distribute(scratch, runs, &mut high_counts, high);
    for alike in runs.chunk_by_mut(|one, next| key(one) == key(next)) {
        alike.sort_unstable_by(by_value);
    }
    Ok(())
}

/// One stable pass of a counting sort, given how often each digit occurs.
fn distribute(from: &[Run], to: &mut [Run], counts: &mut [u32], digit: impl Fn(&Run) -> usize) {
    let mut total = 0;
    for count in counts.iter_mut() {
        total += std::mem::replace(count, total);
    }
    for run in from {
        let place = &mut counts[digit(run)];
        to[*place as usize] = *run;
        *place += 1;
    }
}
