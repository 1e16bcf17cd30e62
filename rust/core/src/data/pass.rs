//! One threaded pass over the blocks of a design.
//!
//! Blocks are dealt to tasks by the shape of the work alone, and partial results are merged in
//! order, so sums are the same to the last bit on any number of threads.

use std::ops::Range;

use super::{Block, Design};
use crate::kernels::GRAIN;
use crate::{Result, ensure_room, parallel};

/// Work is counted in SIMD multiply-adds of one lane; a scalar one with an index costs this many.
const SCALAR_COST: usize = 24;
/// The least work that is worth waking a thread for, and the most between looks at Ctrl-C.
const TASK_WORK: Range<usize> = parallel::LEAST_WORK..400_000_000;
const ENOUGH_TASKS: usize = 64;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub design: &'a Design<'a>,
    block_rows: usize,
    /// Only one block in so many is read.
    every: usize,
    row_work: usize,
    /// The work of making and merging one partial result.
    task_overhead: usize,
    /// Whether blocks come with their values, or only say which rows they are.
    loads: bool,
}

impl<'a> Pass<'a> {
    /// A pass that multiplies each row by about `vectors` vectors.
    pub fn linear(design: &'a Design<'a>, vectors: usize) -> Self {
        let row_work = Self::row_product(design) * (vectors + 8) + 60 * vectors;
        // Little is done with each number, so the block should stay in the first-level cache.
        let block_rows = if design.x.is_row_major() { 4096 / design.width() } else { 256 };
        let block_rows = (block_rows / GRAIN * GRAIN).clamp(GRAIN, 256);
        Self {
            design,
            block_rows,
            every: 1,
            loads: true,
            row_work,
            task_overhead: 16 * design.width() * vectors,
        }
    }

    /// A pass that takes the product of every pair of entries in each row.
    pub fn quadratic(design: &'a Design<'a>) -> Self {
        let entries =
            if design.x.is_sparse() { design.x.entries_per_row() } else { design.width() };
        let row_work = Self::row_product(design) * (entries / 2 + 8);
        let task_overhead = 8 * design.width().pow(2);
        Self { design, block_rows: 256, every: 1, row_work, task_overhead, loads: true }
    }

    /// As [`Self::quadratic`], with a result for each row instead of a sum over them.
    pub fn quadratic_by_row(design: &'a Design<'a>) -> Self {
        let row_work = Self::quadratic(design).row_work;
        Self { row_work, ..Self::linear(design, 1) }
    }

    /// The work of multiplying one row by one vector.
    pub fn row_product(design: &Design) -> usize {
        match design.x.is_sparse() {
            true => SCALAR_COST * (design.x.entries_per_row() + 1),
            false => design.width(),
        }
    }

    pub fn row_work(&self) -> usize {
        self.row_work
    }

    pub fn with_block_rows(self, block_rows: usize) -> Self {
        Self { block_rows, ..self }
    }

    /// For a visitor that reads blocks only through [`Block::select`]. Row-major rows are then taken
    /// straight from X, which spares a copy.
    pub fn for_selection(self) -> Self {
        Self { loads: !self.design.x.is_row_major(), ..self }
    }

    /// Reads one block in `every`, which makes a subsample that is spread over all of X.
    pub fn thinned(self, every: usize) -> Self {
        if every > 1 { Self { every, block_rows: 256, ..self } } else { self }
    }

    /// A pass that does its work so many times over on each block.
    pub fn repeated(self, times: usize) -> Self {
        Self { row_work: self.row_work * times, task_overhead: self.task_overhead * times, ..self }
    }

    /// A quadratic pass that also finds each row's variance, and averages at this much work a row.
    pub fn averaging(self, work: usize) -> Self {
        Self { row_work: 2 * self.row_work + work, ..self }
    }

    /// Folds the blocks into one result. `S` is scratch space, kept from block to block.
    pub fn reduce<R: Send, S: Default>(
        &self,
        empty: impl Fn() -> R + Sync,
        visit: impl Fn(&mut R, &mut Block, &mut S) + Sync,
        merge: impl Fn(&mut R, R) + Sync,
    ) -> Result<R> {
        let mut total = None;
        let fold = |blocks| {
            let (mut partial, mut scratch) = (empty(), S::default());
            self.each_block(blocks, |block| visit(&mut partial, block, &mut scratch))?;
            Ok(partial)
        };
        parallel::reduce(self.tasks(), fold, |partial| match &mut total {
            Some(total) => merge(total, partial),
            None => total = Some(partial),
        })?;
        Ok(total.unwrap_or_else(empty))
    }

    /// Has `visit` fill each block's part of `outputs`, which hold equally many numbers a row.
    pub fn map_rows<const OUTPUTS: usize, S: Default>(
        &self,
        mut outputs: [&mut [f64]; OUTPUTS],
        visit: impl Fn(&Block, [&mut [f64]; OUTPUTS], &mut S) + Sync,
    ) -> Result<()> {
        fn take<'b, const N: usize>(
            from: &mut [&'b mut [f64]; N],
            count: usize,
        ) -> [&'b mut [f64]; N] {
            from.each_mut()
                .map(|rest| rest.split_off_mut(..count.min(rest.len())).unwrap_or_default())
        }
        let per_row = outputs[0].len() / self.design.x.rows().max(1);
        let per_block = per_row * self.block_rows;
        let tasks =
            self.tasks().map(|blocks| (take(&mut outputs, blocks.len() * per_block), blocks));
        let fill = |(mut outputs, blocks): ([&mut [f64]; OUTPUTS], Range<usize>)| {
            let mut scratch = S::default();
            self.each_block(blocks, |block| {
                visit(block, take(&mut outputs, per_block), &mut scratch)
            })
        };
        parallel::reduce(tasks, fill, drop)
    }

    /// Every block, read once and kept, for callers that make very many passes.
    pub fn keep_blocks(&self) -> Result<Vec<Block>> {
        let load = |index| {
            let mut block = Block::new(self.design);
            self.design.load(self.rows_of(index), &mut block);
            block
        };
        let groups =
            parallel::map(self.tasks(), |blocks| Ok(blocks.map(load).collect::<Vec<_>>()))?;
        Ok(groups.into_iter().flatten().collect())
    }

    /// Runs of block numbers, one for each task.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
        let blocks = self.design.x.rows().div_ceil(self.block_rows * self.every);
        let work = blocks * self.block_rows * self.row_work;
        let affordable = work / TASK_WORK.start.max(32 * self.task_overhead);
        let wanted = affordable.min(ENOUGH_TASKS.max(work / TASK_WORK.end));
        // A power of two divides evenly among the usual numbers of cores.
        let count = (1 << wanted.max(1).ilog2()).min(blocks);
        (0..count).map(move |task| task * blocks / count..(task + 1) * blocks / count)
    }

    fn each_block(&self, blocks: Range<usize>, mut visit: impl FnMut(&mut Block)) -> Result<()> {
        if !self.design.x.is_sparse() {
            let (rows, width) =
                (self.block_rows.min(self.design.x.rows() + GRAIN), self.design.width());
            ensure_room(2.0 * (rows * width) as f64, || {
                format!("reading rows of {width} columns")
            })?;
        }
        let mut block = Block::new(self.design);
        let between_checks = (TASK_WORK.end / (self.block_rows * self.row_work)).max(1);
        for (done, index) in blocks.clone().enumerate() {
            match self.loads {
                true => self.design.load(self.rows_of(index), &mut block),
                false => block.stand_for(self.rows_of(index)),
            }
            if index + 1 < blocks.end {
                self.design.announce(self.rows_of(index + 1), &mut block);
            }
            visit(&mut block);
            if (done + 1) % between_checks == 0 {
                parallel::check_interrupt()?;
            }
        }
        Ok(())
    }

    fn rows_of(&self, block: usize) -> Range<usize> {
        let start = block * self.every * self.block_rows;
        start..self.design.x.rows().min(start + self.block_rows)
    }
}
