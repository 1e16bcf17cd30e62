//! The one error type of the core. Messages are written for the Python user who will read them.

use sysinfo::System;

/// Why a call could not give an answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument is malformed or holds a value that has no meaning.
    #[error("{0}")]
    Invalid(String),
    /// The arguments are well formed, but together they define no proper posterior.
    #[error("{0}")]
    Improper(String),
    /// A flat prior meets a column of which the data say nothing.
    #[error(
        "the posterior is improper: the prior is flat, but in these sample(s) {column} is constant \
         or a combination of earlier columns; drop it, add rows, or use a proper prior"
    )]
    Undetermined { index: usize, column: String },
    /// The answer would not fit in memory.
    #[error("{what} would need {gigabytes:.2} GB of memory, which is more than can be allocated")]
    TooLarge { what: String, gigabytes: f64 },
    /// Another thread of the same call has been stopped by the host, and holds the reason.
    #[error("the work was called off")]
    CalledOff,
    /// The host stopped the work, or one of its callbacks failed.
    #[error(transparent)]
    Host(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn overflow() -> Self {
        Self::Invalid("the calculation overflowed float64; rescale X, y or sample_weight".into())
    }

    pub(crate) fn undetermined(index: usize) -> Self {
        Self::Undetermined { index, column: format!("column {index}") }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)).into());
        }
    };
}

/// Refuses work that needs `numbers` floats at once, because a failed allocation would abort.
///
/// A trial reservation meets any limit on the address space. It does not show that the memory
/// exists, since systems promise more than they have, and kill the process that takes them up on it.
pub fn ensure_room(numbers: f64, what: impl FnOnce() -> String) -> Result<()> {
    const ALWAYS_FITS: f64 = 32e6;
    let bytes = 8.0 * numbers;
    if bytes < ALWAYS_FITS || (can_reserve(bytes) && bytes <= available_bytes() as f64) {
        return Ok(());
    }
    Err(Error::TooLarge { what: what(), gigabytes: bytes * 1e-9 })
}

fn can_reserve(bytes: f64) -> bool {
    // Beside what callers count, the allocator, stacks and passing copies take address space.
    const MOST_SLACK: f64 = 512e6;
    let mut trial = Vec::<u8>::new();
    let reserved = trial.try_reserve_exact((bytes + bytes.min(MOST_SLACK)) as usize);
    std::hint::black_box(&trial);
    reserved.is_ok()
}

/// What the machine, and the container if there is one, can still give. Swap counts.
fn available_bytes() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return u64::MAX; // the system does not say
    }
    // A container's own count of free memory leaves out the cached files that it would give up.
    let contained =
        system.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    system.available_memory().min(contained.unwrap_or(u64::MAX)) + system.free_swap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_than_the_free_memory_is_refused_even_if_it_can_be_reserved() {
        let mut system = System::new();
        system.refresh_memory();
        let between = (available_bytes() + system.total_memory() + system.total_swap()) / 2;
        assert!(ensure_room(between as f64 / 8.0, String::new).is_err());
        assert!(ensure_room(5e6, String::new).is_ok());
    }
}
