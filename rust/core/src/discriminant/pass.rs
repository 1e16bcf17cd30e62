//! Σ w·[1, x − originₖ][1, x − originₖ]ᵀ over the rows of each class k, for all classes in one pass.
//!
//! Each block is sorted by class while it is in cache. Where the cross-products have lost the
//! digits of a class's factor, its rows are read again, a few thousand at a time.

use std::ops::Range;
use std::sync::Arc;

use super::shape::{self, Shape};
use super::summary::ClassSummary;
use crate::data::{Block, Dataset, Design, OwnedRows, Pass, summarise_moments};
use crate::kernels::{GRAIN, Moments, Powers, add_powers, add_scaled};
use crate::linear::Factor;
use crate::{Matrix, Result, linalg, parallel};

/// Numbers in a block that stays in the second-level cache, and in a group of rows read again.
const BLOCK_NUMBERS: usize = 1 << 16;
const GROUP_NUMBERS: usize = 1 << 18;
/// How many times the cached rows a long block holds.
const WINDOWS: usize = 16;

struct Sums {
    moments: Vec<Moments>,
    /// Zeros for sparse rows.
    powers: Vec<Powers>,
    gram: Option<Matrix>,
}

#[derive(Default)]
struct Scratch {
    labels: Vec<f64>,
    members: Vec<Vec<u32>>,
    weights: Vec<f64>,
    own: Option<Block>,
}

pub fn summarise(
    data: &Dataset,
    classes: usize,
    factored: bool,
) -> Result<Vec<Option<Arc<ClassSummary>>>> {
    let designs = about_first_rows(data, classes);
    let sums = accumulate(data, &designs, factored && data.x.rows() > data.x.columns() + 2)?;
    let mut summaries = Vec::new();
    for (sums, design) in sums.into_iter().zip(&designs) {
        summaries.push(sums.map(|sums| sums.finish(design, data)).transpose()?.flatten());
    }
    shape::complete(data, &mut summaries)?;
    if factored {
        refine(data, &mut summaries)?;
    }
    Ok(summaries.into_iter().map(|summary| summary.map(Arc::new)).collect())
}

/// Reading a class about one of its rows leaves exact zeros in a column that is constant in it.
fn about_first_rows<'a>(data: &Dataset<'a>, classes: usize) -> Vec<Design<'a>> {
    let (mut firsts, mut missing) = (vec![None; classes], classes);
    for row in data.counted_rows() {
        let first = &mut firsts[data.y.get(row) as usize];
        missing -= usize::from(first.is_none());
        first.get_or_insert(row);
        if missing == 0 {
            break;
        }
    }
    let about = |first: Option<usize>| {
        let mut origin = vec![0.0; data.x.columns()];
        first.into_iter().for_each(|row| data.x.read_row(row, &mut origin));
        Design::about(data.x, true, &origin)
    };
    firsts.into_iter().map(about).collect()
}

fn accumulate(data: &Dataset, designs: &[Design], grams: bool) -> Result<Vec<Option<Sums>>> {
    let design = Design::about(data.x, true, &vec![0.0; data.x.columns()]);
    let (classes, width) = (designs.len(), design.width());
    let pass = if grams { Pass::quadratic(&design) } else { Pass::linear(&design, 4) };
    let cached = BLOCK_NUMBERS / (data.x.entries_per_row() + 1);
    // The rows that are in cache at once.
    let window = (256 * classes).min(cached.max(64 * classes)).clamp(256, 8192);
    // Rows that are read straight from X need no block in cache. A long block then gives runs of
    // whole registers, with none of the padding that a class's share of a short one would need.
    let is_long = data.x.is_row_major() && cached >= 256 && data.x.rows() >= 32 * WINDOWS * window;
    let (block_rows, run) = match is_long {
        true => (WINDOWS * window, (window / classes).max(1).next_multiple_of(GRAIN)),
        false => (window, window),
    };
    let visit = |sums: &mut Vec<Option<Sums>>, block: &mut Block, scratch: &mut Scratch| {
        scratch.sort(block, data, classes);
        let Scratch { members, weights, own, .. } = scratch;
        let own = own.get_or_insert_with(|| Block::new(&design));
        let mut next = data.x.rows().min(block.start + window);
        for (class, rows) in in_runs(members, run) {
            own.select(block, rows, &designs[class]);
            let weights = data.weights.values.map(|all| {
                weights.clear();
                weights.extend(rows.iter().map(|&row| all.get(block.start + row as usize)));
                weights.resize(rows.len().next_multiple_of(GRAIN), 0.0);
                &mut weights[..]
            });
            let sums = sums[class].get_or_insert_with(|| Sums::zeros(width, grams));
            // Each run fetches as many rows as it uses, a window further on.
            let ahead = next..data.x.rows().min(next + rows.len());
            next = ahead.end;
            sums.add(own, weights, (&design, ahead));
        }
    };
    pass.with_block_rows(block_rows).for_selection().reduce(
        || designs.iter().map(|_| None).collect(),
        visit,
        |total, partial| total.iter_mut().zip(partial).for_each(Sums::merge),
    )
}

/// Each class's rows in runs of at most this length, in the order in which the runs end.
fn in_runs(members: &[Vec<u32>], length: usize) -> Vec<(usize, &[u32])> {
    let classes = members.iter().enumerate();
    let runs = classes.flat_map(|(class, rows)| rows.chunks(length).map(move |run| (class, run)));
    let mut runs = Vec::from_iter(runs);
    runs.sort_unstable_by_key(|(_, run)| run.last());
    runs
}

impl Scratch {
    fn sort(&mut self, block: &Block, data: &Dataset, classes: usize) {
        self.labels.resize(block.rows(), 0.0);
        data.y.read(block.start, 0.0, &mut self.labels);
        self.members.resize_with(classes, Vec::new);
        self.members.iter_mut().for_each(Vec::clear);
        for (row, &label) in (0..).zip(&self.labels) {
            self.members[label as u32 as usize].push(row);
        }
    }
}

impl Sums {
    fn zeros(width: usize, with_gram: bool) -> Self {
        let gram = with_gram.then(|| linalg::zeros(width, width));
        Self { moments: vec![Moments::default(); width], powers: vec![[0.0; 2]; width], gram }
    }

    /// The fetching of the rows `ahead` is shared between the loops, which hide the wait for it.
    fn add(
        &mut self,
        own: &mut Block,
        weights: Option<&mut [f64]>,
        (design, ahead): (&Design, Range<usize>),
    ) {
        let middle = if self.gram.is_some() { ahead.start + ahead.len() / 6 } else { ahead.end };
        design.announce(ahead.start..middle, own);
        let (early, sums) = (own.take_upcoming(), (&mut self.moments[..], &mut self.powers[..]));
        match own.panel() {
            Some(panel) => add_powers::<true>(panel, weights.as_deref(), sums, &early),
            None => own.add_moments(weights.as_deref(), sums.0),
        }
        if let Some(gram) = &mut self.gram {
            weights.into_iter().for_each(|weights| own.apply_weights(weights));
            design.announce(middle..ahead.end, own);
            own.add_gram(gram);
        }
    }

    fn merge((total, partial): (&mut Option<Self>, Option<Self>)) {
        match (total, partial) {
            (Some(total), Some(Self { moments, powers, gram })) => {
                add_scaled(total.powers.as_flattened_mut(), 1.0, powers.as_flattened());
                total.moments.iter_mut().zip(moments).for_each(|(sum, part)| sum.merge(part));
                if let Some((total, gram)) = total.gram.as_mut().zip(gram) {
                    linalg::add_lower(total, gram);
                }
            }
            (total, partial) => *total = total.take().or(partial),
        }
    }

    fn finish(self, design: &Design, data: &Dataset) -> Result<Option<ClassSummary>> {
        let weight = self.moments[0].sum;
        if weight == 0.0 {
            let finite = self.moments.iter().all(|column| column.squares.is_finite());
            return if finite { Ok(None) } else { Err(data.explain_non_finite()) };
        }
        let columns = summarise_moments(&self.moments, design, data, weight)?;
        let factor = self.gram.map_or(Ok(None), linalg::accurate_cholesky)?.map(|lower| {
            let size = design.width() + 1;
            Factor::about([&design.origin[..], &[0.0]].concat(), lower.resize(size, size, 0.0))
        });
        let sums = self.moments.iter().zip(self.powers).skip(1);
        let shapes = sums.map(|(moments, powers)| Shape::from_sums(moments, powers, weight));
        let shapes =
            shapes.collect::<Option<_>>().filter(|_| !data.x.is_sparse()).unwrap_or_default();
        Ok(Some(ClassSummary { weight, columns, shapes, factor }))
    }
}

/// Gives a factor to each class that still lacks one.
fn refine(data: &Dataset, summaries: &mut [Option<ClassSummary>]) -> Result<()> {
    let lacks =
        |summary: &Option<ClassSummary>| summary.as_ref().is_some_and(|s| s.factor.is_none());
    if !summaries.iter().any(lacks) {
        return Ok(());
    }
    let mut members = vec![Vec::new(); summaries.len()];
    for row in data.counted_rows() {
        let class = data.y.get(row) as usize;
        if lacks(&summaries[class]) {
            members[class].push(row);
        }
    }
    // A group is long enough for its merge to cost little beside its cross-products.
    let entries = data.x.entries_per_row().max(1);
    let length = GROUP_NUMBERS.max(64 * data.x.columns().pow(2)).min(16 * GROUP_NUMBERS) / entries;
    let groups = members.iter().enumerate().flat_map(|(class, rows)| {
        rows.chunks(length.max(4 * data.x.columns())).map(move |group| (class, group))
    });
    let mut outcome = Ok(());
    parallel::reduce(
        groups.collect::<Vec<_>>(),
        |(class, rows)| Ok((class, factor_of(data, rows)?)),
        |(class, factor)| {
            let Some(summary) = &mut summaries[class] else { return };
            match summary.factor.iter().try_fold(factor, Factor::merged) {
                Ok(both) => summary.factor = Some(both),
                Err(error) => outcome = Err(error),
            }
        },
    )?;
    outcome
}

fn factor_of(data: &Dataset, rows: &[usize]) -> Result<Factor> {
    let mut copy = OwnedRows::like(data.x);
    copy.append(data.x, rows)?;
    let (x, zeros) = (copy.table()?, vec![0.0; rows.len()]);
    let weights: Option<Vec<_>> =
        data.weights.values.map(|all| rows.iter().map(|&row| all.get(row)).collect());
    Factor::from_data(&Dataset::new(&x, zeros[..].into(), weights.as_deref().map(Into::into))?)
}
