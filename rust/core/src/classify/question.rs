//! Everything that a fit needs from its rows, as questions whose answers add up.

use serde::{Deserialize, Serialize};

use super::family::with_response;
use super::single::Likelihood;
use super::softmax::Softmax;
use super::survey::Survey;
use super::{Cases, Family};
use crate::data::{Block, Dataset, Design, Pass};
use crate::kernels::{Panel, add_scaled};
use crate::{Error, Matrix, Result, linalg};

/// Rows, wherever they are.
pub trait Source: Sync {
    /// The merged answers of all the rows, which must be the same rows every time.
    fn ask(&self, question: Question) -> Result<Answer>;

    fn in_memory(&self) -> Option<Cases<'_>> {
        None
    }
}

/// How rows become linear predictors.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub(super) family: Family,
    pub(super) intercept: bool,
    #[serde(with = "crate::stored")]
    pub(super) origin: Vec<f64>,
}

impl Reading {
    pub(super) fn design<'a>(&self, cases: &Cases<'a>) -> Result<Design<'a>> {
        cases.data.x.ensure_columns(self.origin.len())?;
        let design = Design::about(cases.data.x, self.intercept, &self.origin);
        if design.origin == self.origin { Ok(design) } else { Err(changed()) }
    }

    /// The parameters of one linear predictor.
    pub(super) fn width(&self) -> usize {
        usize::from(self.intercept) + self.origin.len()
    }
}

/// Which derivatives of the log-likelihood are wanted.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Order {
    Value,
    Gradient,
    Hessian,
}

#[derive(Serialize, Deserialize)]
pub enum Question {
    Survey {
        classes: usize,
    },
    /// About the parameters (several points, one after another, only at `Order::Value`).
    About(Reading, #[serde(with = "crate::stored")] Vec<f64>, Query),
}

#[derive(Serialize, Deserialize)]
pub enum Query {
    /// The log-likelihood of one block in `every`, and its derivatives.
    Evaluate { order: Order, every: usize },
    /// Their expectations under the Gaussian whose covariance has this upper-triangular root.
    /// Softmax averages over the classes in the given order.
    Expect {
        #[serde(with = "crate::stored")]
        root: Matrix,
        order: Vec<usize>,
    },
    /// The range of the variances of the rows' log-odds under that Gaussian.
    Variances(#[serde(with = "crate::stored")] Matrix),
    /// The range of Σ cⱼxⱼ² over the rows, if the parameters are one factor cⱼ for each column.
    Lengths,
    /// The range of the changes in the rows' margins, if the parameters are a step.
    MarginChanges,
    /// The factor of the Hessian, without the loss of digits in forming it. One predictor only.
    AccurateFactor,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    Survey(Survey),
    Sums(Sums),
    Range(Range),
    Factor(#[serde(with = "crate::stored")] Matrix),
}

/// One value and one gradient for each point. Only the negated Hessian's lower triangle counts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sums {
    #[serde(with = "crate::stored")]
    pub(super) values: Vec<f64>,
    #[serde(with = "crate::stored")]
    pub(super) gradients: Vec<f64>,
    #[serde(with = "crate::stored")]
    pub(super) hessian: Matrix,
}

impl Sums {
    pub(super) fn zeros(points: usize, parameters: usize, order: Order) -> Self {
        let gradients = if order >= Order::Gradient { points * parameters } else { 0 };
        let size = if order == Order::Hessian { parameters } else { 0 };
        Self {
            values: vec![0.0; points],
            gradients: vec![0.0; gradients],
            hessian: linalg::zeros(size, size),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        add_scaled(&mut self.values, 1.0, &other.values);
        add_scaled(&mut self.gradients, 1.0, &other.gradients);
        linalg::add_lower(&mut self.hessian, other.hessian);
    }
}

/// The least and greatest of zero and some values, over the rows that count.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Range {
    pub(super) least: f64,
    pub(super) greatest: f64,
}

impl Range {
    pub(super) fn include(&mut self, value: f64) {
        self.merge(Self { least: value, greatest: value });
    }

    pub(super) fn merge(&mut self, other: Self) {
        (self.least, self.greatest) =
            (self.least.min(other.least), self.greatest.max(other.greatest));
    }
}

impl Question {
    pub fn answer(&self, cases: &Cases) -> Result<Answer> {
        match self {
            Self::Survey { classes } => Survey::of(cases, *classes).map(Answer::Survey),
            Self::About(reading, parameters, query) => {
                let design = reading.design(cases)?;
                with_response!(
                    reading.family,
                    R => Likelihood::<R>::new(*cases, design).answer(parameters, query),
                    classes => Softmax::new(cases.data, design, classes).answer(parameters, query)
                )
            }
        }
    }
}

/// The range of what `measure` gives for each row, times the row's sign if `signed`.
pub(super) fn range_over_rows(
    (data, pass): (&Dataset, Pass),
    signed: bool,
    measure: impl Fn(&Block, &mut Panel) + Sync,
) -> Result<Range> {
    let visit = |range: &mut Range, block: &mut Block, measured: &mut Panel| {
        measure(block, measured);
        for (row, &value) in
            (block.start..).zip(measured.values(0)).filter(|(row, _)| data.weights.get(*row) > 0.0)
        {
            range.include(if signed && data.y.get(row) == 0.0 { -value } else { value });
        }
    };
    pass.reduce(Range::default, visit, Range::merge)
}

pub(super) fn lengths(data: &Dataset, design: &Design, factors: &[f64]) -> Result<Answer> {
    let measure = |block: &Block, out: &mut Panel| block.weighted_squares(factors, out);
    range_over_rows((data, Pass::linear(design, 1)), false, measure).map(Answer::Range)
}

impl Answer {
    /// The answer of both sets of rows.
    pub fn merged(mut self, other: Self) -> Result<Self> {
        match (&mut self, other) {
            (Self::Survey(survey), Self::Survey(other)) => survey.merge(other),
            (Self::Sums(sums), Self::Sums(other)) => sums.add(other),
            (Self::Range(range), Self::Range(other)) => range.merge(other),
            (Self::Factor(lower), Self::Factor(mut other)) => {
                linalg::absorb_columns(lower, other.as_mut_slice())?
            }
            _ => return Err(changed()),
        }
        Ok(self)
    }
}

pub(super) fn changed() -> Error {
    Error::Invalid("the batches changed between passes; each pass must give the same rows".into())
}
