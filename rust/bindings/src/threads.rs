//! The symbols by which threadpoolctl recognises this library and limits its threads.

use bayesfast_core::parallel;

// SAFETY: no other library exports a symbol of this name.
#[unsafe(no_mangle)]
extern "C" fn bayesfast_thread_limit() -> i32 {
    parallel::thread_limit().try_into().unwrap_or(i32::MAX)
}

// SAFETY: no other library exports a symbol of this name.
#[unsafe(no_mangle)]
extern "C" fn bayesfast_set_thread_limit(threads: i32) {
    parallel::set_thread_limit(threads.try_into().unwrap_or(1));
}
