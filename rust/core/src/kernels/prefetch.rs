//! Fetching the next block from memory while the arithmetic on this one runs.

const LINE_BYTES: usize = 64;

/// The memory that the next block will be read from, as (address, bytes) spans.
#[derive(Default)]
pub struct Upcoming {
    spans: Vec<(usize, usize)>,
    lines: usize,
}

impl Upcoming {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.lines = 0;
    }

    pub fn push<T>(&mut self, values: &[T]) {
        self.spans.push((values.as_ptr().addr(), size_of_val(values)));
        self.lines += size_of_val(values).div_ceil(LINE_BYTES);
    }

    /// Spreads the fetching evenly over `steps` calls of [`Fetcher::step`].
    #[inline(always)]
    pub fn over(&self, steps: usize) -> Fetcher<'_> {
        Fetcher { spans: &self.spans, next: 0, end: 0, pace: self.lines.div_ceil(steps.max(1)) }
    }
}

pub struct Fetcher<'a> {
    spans: &'a [(usize, usize)],
    next: usize,
    end: usize,
    pace: usize,
}

impl Fetcher<'_> {
    #[inline(always)]
    pub fn step(&mut self) {
        for _ in 0..self.pace {
            if self.next >= self.end {
                let Some(&(address, bytes)) = self.spans.split_off_first() else { return };
                (self.next, self.end) = (address, address + bytes);
            }
            prefetch(self.next);
            self.next += LINE_BYTES;
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that neither reads nor faults, and every x86-64 has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
    }
}
