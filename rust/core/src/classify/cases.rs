//! Labelled rows in memory.

use super::{Answer, Question, Source};
use crate::Result;
use crate::data::{Dataset, Values};

/// Rows whose `y` is the index of a class, with an optional known, finite term in each linear
/// predictor.
#[derive(Clone, Copy)]
pub struct Cases<'a> {
    pub data: Dataset<'a>,
    pub offset: Option<Values<'a>>,
}

impl<'a> Cases<'a> {
    pub fn new(data: Dataset<'a>, offset: Option<Values<'a>>) -> Result<Self> {
        data.x.ensure_offset(offset)?;
        Ok(Self { data, offset })
    }
}

impl Source for Cases<'_> {
    fn ask(&self, question: Question) -> Result<Answer> {
        question.answer(self)
    }

    fn in_memory(&self) -> Option<Cases<'_>> {
        Some(*self)
    }
}
