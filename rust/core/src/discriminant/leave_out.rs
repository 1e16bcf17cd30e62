//! log P(yᵢ | xᵢ, the other rows), with the prior held as it was learned.
//!
//! Taking weight w of a row from its class, whose mean μ is worth κ rows, takes wκ/(κ − w)·vvᵀ from
//! that class's Ψ, with v = x − μ, and the borrowed share of it from every other class's. The
//! Sherman–Morrison formula gives the new distances and determinants.

use super::density::{Class, Metric};
use super::predict::normalise;
use super::{ClassSummaries, Discriminant};
use crate::data::Dataset;
use crate::kernels::all_finite;
use crate::posterior::ensure_finite;
use crate::{Result, ensure};

const NUMBERS_A_TASK: usize = 1 << 15;

/// What leaving out one row does to one class.
struct Removal {
    rest: Class,
    /// The multiple of vvᵀ that leaves Ψ.
    lost: f64,
    /// What the row's distance from the mean is multiplied by.
    stretch: f64,
}

impl Discriminant {
    /// Of a row that counts several times, one copy is left out.
    pub fn leave_one_out(&self, data: &Dataset, out: &mut [f64]) -> Result<()> {
        self.ensure_fitted_rows(data)?;
        let length = (NUMBERS_A_TASK / (self.centre.len() + 1)).max(16);
        self.map_whitened((data.x, length), out, |row, out, logs: &mut Vec<f64>| {
            let (label, weight) =
                (data.y.get(row.index) as usize, data.weights.get(row.index).min(1.0));
            logs.clear();
            logs.extend((0..self.classes()).map(|class| {
                let gaps = row.gap(class, class).zip(row.gap(class, label));
                self.log_joint(self.removal(class, label, weight), gaps)
            }));
            normalise(logs);
            out[0] = logs[label];
        })?;
        ensure_finite(all_finite(out), data.x)
    }

    fn ensure_fitted_rows(&self, data: &Dataset) -> Result<()> {
        data.x.ensure_columns(self.centre.len())?;
        let given = ClassSummaries::new(data, self.classes(), false)?;
        let agree = given.classes.iter().zip(&self.summaries.classes).all(|pair| match pair {
            (Some(given), Some(fitted)) => {
                let mut columns = given.columns.iter().zip(&fitted.columns);
                (given.weight - fitted.weight).abs() <= 1e-9 * fitted.weight
                    && columns.all(|(given, fitted)| {
                        let (given, fitted) = (given.spread, fitted.spread);
                        let allowed = 1e-6 * fitted.deviation + 1e-11 * fitted.mean.abs();
                        (given.mean - fitted.mean).abs() <= allowed
                    })
            }
            (given, fitted) => given.is_none() && fitted.is_none(),
        });
        ensure!(
            agree,
            "loo needs the X, y and sample_weight that the model was fitted on; for new rows, use \
             log_predictive_density"
        );
        Ok(())
    }

    fn removal(&self, class: usize, label: usize, weight: f64) -> Removal {
        let (own, mut rest) = (self.classes[label], self.classes[class]);
        let left = (own.weight - weight).max(0.0);
        let stretch = 1.0 + weight / (own.mean_strength + left);
        let share = if class == label { 1.0 } else { self.share };
        rest.rows -= share * weight;
        if class == label {
            rest.weight = left;
        }
        let lost = share * weight * stretch;
        Removal { rest, lost, stretch: if class == label { stretch } else { 1.0 } }
    }

    /// `gaps` are the row's from the class's mean and from that of its own class, both whitened.
    fn log_joint(&self, removal: Removal, gaps: impl Iterator<Item = (f64, f64)>) -> f64 {
        let Removal { rest, lost, stretch } = removal;
        let factor = rest.narrowing() * stretch * stretch;
        let fall = |[uu, uv, vv]: [f64; 3]| {
            let left = (1.0 - lost * vv).max(f64::EPSILON);
            left.ln() / 2.0 + rest.power() * (factor * (uu + lost * uv * uv / left)).ln_1p()
        };
        let products = gaps.map(|(u, v)| [u * u, u * v, v * v]);
        let falls = match self.metric {
            Metric::Diagonal(_) => products.map(fall).sum(),
            _ => fall(products.fold([0.0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]])),
        };
        rest.log_peak(self.metric.parts(self.kept.len()).0) - falls
    }
}
