//! The one error type of the core. Messages are written for the Python user who will read them.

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
    #[error("{what} would need {gigabytes:.1} GB of memory, which is more than can be allocated")]
    TooLarge { what: String, gigabytes: f64 },
    /// Another thread of the same call has been stopped by the host, and holds the reason.
    #[error("the work was called off")]
    CalledOff,
    /// The host stopped the work, or one of its callbacks failed.
    #[error(transparent)]
    Host(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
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
pub fn ensure_room(numbers: f64, what: impl FnOnce() -> String) -> Result<()> {
    const ALWAYS_FITS: f64 = 4e6;
    if numbers < ALWAYS_FITS {
        return Ok(());
    }
    let mut trial = Vec::<f64>::new();
    let reserved = trial.try_reserve_exact(numbers as usize);
    std::hint::black_box(&trial);
    reserved.map_err(|_| Error::TooLarge { what: what(), gigabytes: numbers * 8e-9 })
}
