//! A log-likelihood as the algorithms see it: questions with typed answers.

use super::family::with_response;
use super::question::{Order, Query, Range, Reading, Sums, changed};
use super::single::Response;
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
        let Answer::Survey(survey) =
            source.ask(Question::Survey { classes: family.predictors() + 1 })?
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
        self.reading.family.predictors()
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

    /// Refuses rows that would take a flat intercept to infinity.
    pub fn ensure_best_intercepts(&self) -> Result<()> {
        crate::data::ensure_counted(self.survey.counted)?;
        ensure!(
            self.null_fit().0.iter().all(|intercept| intercept.is_finite()),
            "one class has only rows of weight zero, which leaves its intercept undetermined; drop those rows"
        );
        Ok(())
    }

    /// Roughly the best linear predictors for all rows alike, and the curvature in each.
    fn null_fit(&self) -> (Vec<f64>, f64) {
        let (totals, weight) = (&self.survey.class_weights, self.survey.weight());
        with_response!(
            self.reading.family,
            R => {
                let (predictor, curvature) = R::null_fit([totals[0], totals[1]]);
                (vec![predictor], curvature * weight)
            },
            classes => {
                let logs = Vec::from_iter(totals.iter().map(|total| total.ln()));
                let impurity: f64 = totals.iter().map(|own| own * (1.0 - own / weight)).sum();
                (contrasts::from_classes(&logs, classes, 1), impurity / (classes - 1) as f64)
            }
        )
    }

    /// The best fit that has intercepts only, or near it.
    pub fn start(&self) -> Vector {
        let (mut start, offset) =
            (Vector::zeros(self.parameters()), self.survey.offsets / self.survey.weight());
        if self.reading.intercept {
            let intercepts = start.iter_mut().step_by(self.reading.width());
            intercepts.zip(self.null_fit().0).for_each(|(out, value)| *out = value - offset);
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
        self.for_each_parameter(self.mean_squares()) * self.null_fit().1
    }

    /// The rows' mean variance if each had this curvature, the columns were uncorrelated, and the
    /// slopes had independent priors of these standard deviations.
    pub fn mean_variance(&self, deviations: &Vector, curvature: f64) -> f64 {
        let information = self.survey.weight() * curvature;
        let share =
            |(square, deviation): (f64, &f64)| square / (information * square + deviation.powi(-2));
        self.mean_squares().zip(deviations).map(share).sum()
    }

    fn mean_squares(&self) -> impl Iterator<Item = f64> + Clone {
        self.survey.columns.iter().zip(&self.reading.origin).map(|(column, origin)| {
            column.spread.deviation.powi(2) + (column.spread.mean - origin).powi(2)
        })
    }

    /// Repeats one value for each column, after a 1 for the intercept, for every linear predictor.
    fn for_each_parameter(&self, slopes: impl Iterator<Item = f64> + Clone) -> Vector {
        let one = std::iter::repeat_n(1.0, usize::from(self.reading.intercept)).chain(slopes);
        Vector::from_iterator(self.parameters(), one.cycle().take(self.parameters()))
    }

    /// Roughly how many passes for the gradient cost as much as forming and factorising H. It is
    /// zero where that is too quick to matter, and where reading the rows is the cost.
    pub fn hessian_price(&self) -> f64 {
        let [hessian, gradient] = self.work();
        if hessian < 2e6 { 0.0 } else { hessian / gradient }
    }

    /// The multiply-adds of a factored Hessian and of a gradient; none if the rows are elsewhere.
    pub fn work(&self) -> [f64; 2] {
        let Some(cases) = self.source.in_memory() else { return [0.0; 2] };
        let (x, width) = (cases.data.x, self.reading.width());
        let (entries, cost) =
            if x.is_sparse() { (x.entries_per_row() + 1, 24) } else { (width, 1) };
        let [rows, entries, cost, predictors, parameters] =
            [x.rows(), entries, cost, self.predictors(), self.parameters()]
                .map(|count| count as f64);
        let pairs = predictors * (predictors + 1.0) / 2.0;
        let hessian = rows * cost * pairs * entries * entries / 2.0 + parameters.powi(3) / 3.0;
        let row = cost * entries * (2.0 * predictors + 6.0) + 100.0 * predictors;
        [hessian, rows * row + 8.0 * parameters.powi(2)]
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
