//! z = Φ⁻¹((r − 3/8) / (S + 1/4)), for a draw of rank r among S; ties share their mean rank.

use super::sort::{Run, sort};
use crate::special::normal_quantile;
use crate::{Result, parallel};

/// Past this many draws a table of scores outgrows the cache, and they are computed as needed.
const LARGEST_TABLE: usize = 1 << 17;

/// The normal score of every whole and half rank, shared by all parameters.
pub struct NormalScores {
    count: usize,
    table: Vec<f64>,
}

impl NormalScores {
    pub fn new(count: usize) -> Self {
        let mut scores = Self { count, table: Vec::new() };
        if count <= LARGEST_TABLE {
            scores.table = (0..2 * count).map(|below| scores.of(0, below + 1)).collect();
        }
        scores
    }

    /// The score shared by `ties` equal draws that have `below` smaller ones.
    #[inline]
    fn of(&self, below: usize, ties: usize) -> f64 {
        let half_steps = 2 * below + ties - 1;
        self.table.get(half_steps).copied().unwrap_or_else(|| {
            let rank = 1.0 + 0.5 * half_steps as f64;
            normal_quantile((rank - 0.375) / (self.count as f64 + 0.25))
        })
    }
}

/// One parameter's draws in rising order. The repeats left by rejections are sorted as one run.
#[derive(Default)]
pub struct Ranking {
    runs: Vec<Run>,
    scratch: Vec<Run>,
    count: usize,
}

impl Ranking {
    /// Sorts finite `values`, letting no run cross the index `boundary`.
    pub fn rank(&mut self, values: &[f64], boundary: usize) -> Result<()> {
        self.count = values.len();
        self.runs.clear();
        self.runs.reserve(values.len());
        let mut start = 0;
        for part in [&values[..boundary], &values[boundary..]] {
            for repeats in part.chunk_by(|one, next| one == next) {
                let length = repeats.len() as u32;
                self.runs.push(Run { value: repeats[0], start, length });
                start += length;
            }
        }
        sort(&mut self.runs, &mut self.scratch)
    }

    /// Forgets the draws from the index `boundary` on.
    pub fn keep_first(&mut self, boundary: usize) {
        if boundary < self.count {
            self.runs.retain(|run| (run.start as usize) < boundary);
            self.count = boundary;
        }
    }

    /// Replaces each of an even number of draws by its distance from their median.
    pub fn fold(&mut self) {
        let (lower, upper) = self.values_around(self.count / 2);
        let median = 0.5 * (lower + upper);
        let below = self.runs.partition_point(|run| run.value < median);
        self.runs[..below].reverse();
        self.runs.iter_mut().for_each(|run| run.value = (run.value - median).abs());
        // Both sides now rise, which the stable sort notices: it only merges them.
        self.runs.sort_by_key(|run| run.value.to_bits());
    }

    /// Writes each draw's normal score at its place in `series`.
    pub fn write_scores(&self, scores: &NormalScores, series: &mut [f64]) -> Result<()> {
        let mut below = 0;
        for (index, equal) in self.runs.chunk_by(|one, next| one.value == next.value).enumerate() {
            if index.is_multiple_of(1 << 16) {
                parallel::check_interrupt()?;
            }
            let ties = equal.iter().map(|run| run.length as usize).sum();
            let score = scores.of(below, ties);
            equal.iter().for_each(|run| run.fill(series, score));
            below += ties;
        }
        Ok(())
    }

    /// Writes 1 for the draws on the rarer side of a quantile, and 0 for the others.
    pub fn write_tail_indicator(&self, probability: f64, series: &mut [f64]) {
        // In ArviZ's order of operations: its rounding decides the side of ties at the quantile.
        let position = self.count as f64 * probability + (1.0 - probability);
        let (lower, upper) = self.values_around(position as usize);
        let quantile = (1.0 - position.fract()) * lower + position.fract() * upper;
        let (left, right) =
            self.runs.split_at(self.runs.partition_point(|run| run.value <= quantile));
        series.fill(0.0);
        let tail = if probability < 0.5 { left } else { right };
        tail.iter().for_each(|run| run.fill(series, 1.0));
    }

    /// The values of rank `rank` and `rank + 1`, counting from 1.
    fn values_around(&self, rank: usize) -> (f64, f64) {
        let (mut index, mut seen) = (0, self.runs[0].length as usize);
        while seen < rank {
            index += 1;
            seen += self.runs[index].length as usize;
        }
        (self.runs[index].value, self.runs[index + usize::from(seen == rank)].value)
    }
}
