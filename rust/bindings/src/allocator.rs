//! The system's allocator, asking for huge pages under large arrays as NumPy does.
//!
//! With small pages, faults take a fifth of the time of a fit with a thousand columns.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Larger blocks are mostly triangles: small pages never supply their empty halves, and the faults
/// are little beside the arithmetic.
const ADVISED: Range<usize> = 2 * HUGE_PAGE..16 * HUGE_PAGE;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

struct HugePages;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        let start = advised(unsafe { System.alloc_zeroed(layout) }, layout.size());
        // A page of zeros that is read before it is written faults twice, and stalls other threads.
        advise(start, layout.size(), PAGE, libc::MADV_POPULATE_WRITE);
        start
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract.
        unsafe { System.dealloc(start, layout) }
    }
}

fn advised(start: *mut u8, size: usize) -> *mut u8 {
    advise(start, size, HUGE_PAGE, libc::MADV_HUGEPAGE);
    start
}

/// Gives advice about the whole pages of a new block. The system may ignore it.
fn advise(start: *mut u8, size: usize, page: usize, advice: libc::c_int) {
    if ADVISED.contains(&size) && !start.is_null() {
        let skipped = start.align_offset(page);
        let length = (size - skipped) / page * page;
        // SAFETY: the range is inside the new block, and neither advice changes its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, advice) };
    }
}
