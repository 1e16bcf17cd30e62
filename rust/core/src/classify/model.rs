//! A log-likelihood as the algorithms see it: questions with typed answers.

use super::question::{Order, Query, Range, Reading, Sums, changed};
use super::survey::Survey;
use super::{Answer, Family, Question, Source};
use crate::posterior::contrasts;
use crate::{Matrix, Result, Vector, ensure, ensure_room};

/// Softmax has no dual form, and every step costs the cube of this.
const MOST_SOFTMAX_PARAMETERS: usize = 8192;

/// Its parameters are those of one linear predictor for two classes, and otherwise those of each
/// contrast between the classes in turn.
pub struct Model<'a> {
    pub source: &'a dyn Source,
    pub reading: Reading,
    pub survey: Survey,
}

impl<'a> Model<'a> {
    pub fn new(source: &'a dyn Source, family: Family, intercept: bool) -> Result<Self> {
        let Answer::Survey(survey) = source.ask(Question::Survey { classes: family.classes() })?
        else {
            return Err(changed());
        };
        Ok(Self {
            source,
            reading: Reading { family, intercept, origin: survey.origin(intercept) },
            survey,
        })
    }

    pub fn predictors(&self) -> usize {
        self.reading.family.classes() - 1
    }

    pub fn parameters(&self) -> usize {
        self.predictors() * self.reading.width()
    }

    /// Refuses a model whose Hessian is out of reach.
    pub fn ensure_fits(&self) -> Result<()> {
        let (parameters, columns) = (self.parameters(), self.reading.origin.len());
        ensure!(
            self.predictors() == 1 || parameters <= MOST_SOFTMAX_PARAMETERS,
            "{} classes and {columns} columns make {parameters} parameters, over the limit of \
             {MOST_SOFTMAX_PARAMETERS} for more than two classes",
            self.predictors() + 1
        );
        ensure_room(14.0 * (parameters as f64).powi(2), || {
            format!("a fit of {parameters} parameters")
        })
    }

    /// The best fit that has intercepts only, or near it.
    pub fn start(&self) -> Vector {
        let (reading, weights) = (&self.reading, &self.survey.class_weights);
        let mut start = Vector::zeros(self.parameters());
        if reading.intercept {
            let logs: Vec<f64> = weights.iter().map(|weight| weight.ln()).collect();
            let intercepts = match reading.family {
                Family::Softmax(classes) => contrasts::from_classes(&logs, classes, 1),
                family => vec![
                    (logs[1] - logs[0]) / family.log_odds_per_unit()
                        - self.survey.offsets / self.survey.weight(),
                ],
            };
            start
                .iter_mut()
                .step_by(reading.width())
                .zip(intercepts)
                .for_each(|(out, value)| *out = value);
        }
        start
    }

    /// The largest magnitude in each column of the design, for each parameter.
    pub fn reach(&self) -> Vector {
        let columns = self.survey.columns.iter().zip(&self.reading.origin);
        self.for_each_parameter(
            columns.map(|(column, origin)| (column.greatest - origin).max(origin - column.least)),
        )
    }

    /// The diagonal of the log-likelihood's curvature at [`Self::start`].
    pub fn start_curvatures(&self) -> Vector {
        let (survey, reading) = (&self.survey, &self.reading);
        let weight = survey.weight();
        let impurity: f64 = survey.class_weights.iter().map(|own| own * (1.0 - own / weight)).sum();
        let each =
            impurity * reading.family.log_odds_per_unit().powi(2) / (2 * self.predictors()) as f64;
        let squares = survey.columns.iter().zip(&reading.origin).map(|(column, origin)| {
            column.spread.deviation.powi(2) + (column.spread.mean - origin).powi(2)
        });
        self.for_each_parameter(squares) * each
    }

    /// Repeats one value for each column, after a 1 for the intercept, for every linear predictor.
    fn for_each_parameter(&self, slopes: impl Iterator<Item = f64> + Clone) -> Vector {
        let one = std::iter::repeat_n(1.0, usize::from(self.reading.intercept)).chain(slopes);
        Vector::from_iterator(self.parameters(), one.cycle().take(self.parameters()))
    }

    /// Roughly how many passes for the gradient cost as much as forming and factorising H. It is
    /// zero where that is too quick to matter, and where reading the rows is the cost.
    pub fn hessian_price(&self) -> f64 {
        let Some(cases) = self.source.in_memory() else { return 0.0 };
        let (x, width) = (cases.data.x, self.reading.width());
        let (entries, cost) =
            if x.is_sparse() { (x.entries_per_row() + 1, 24) } else { (width, 1) };
        let [rows, entries, cost, predictors, parameters] =
            [x.rows(), entries, cost, self.predictors(), self.parameters()]
                .map(|count| count as f64);
        let pairs = predictors * (predictors + 1.0) / 2.0;
        let hessian = rows * cost * pairs * entries * entries / 2.0 + parameters.powi(3) / 3.0;
        let row = cost * entries * (2.0 * predictors + 6.0) + 100.0 * predictors;
        if hessian < 2e6 { 0.0 } else { hessian / (rows * row + 8.0 * parameters.powi(2)) }
    }

    pub fn evaluate(&self, points: &[f64], order: Order, every: usize) -> Result<Sums> {
        self.sums(points, Query::Evaluate { order, every })
    }

    pub fn sums(&self, parameters: &[f64], query: Query) -> Result<Sums> {
        let Answer::Sums(sums) = self.ask(parameters, query)? else { return Err(changed()) };
        Ok(sums)
    }

    pub fn range(&self, parameters: &[f64], query: Query) -> Result<Range> {
        let Answer::Range(range) = self.ask(parameters, query)? else { return Err(changed()) };
        Ok(range)
    }

    pub fn accurate_factor(&self, point: &[f64]) -> Result<Matrix> {
        let Answer::Factor(lower) = self.ask(point, Query::AccurateFactor)? else {
            return Err(changed());
        };
        Ok(lower)
    }

    fn ask(&self, parameters: &[f64], query: Query) -> Result<Answer> {
        self.source.ask(Question::About(self.reading.clone(), parameters.to_vec(), query))
    }
}
