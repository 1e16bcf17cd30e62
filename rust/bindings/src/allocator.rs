//! The system's allocator, asking for huge pages under large arrays as NumPy does.
//!
//! With small pages, faults take a fifth of the time of a fit with a thousand columns.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;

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
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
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
    if ADVISED.contains(&size) && !start.is_null() {
        let skipped = start.align_offset(HUGE_PAGE);
        let length = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is inside the new block, and this advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
    start
}
