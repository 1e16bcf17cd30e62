//! Leave-one-out densities of a linear model, in closed form.
//!
//! Where the automatic prior's strength λ is integrated out, leaving out a row also reweighs the
//! strengths, by the ratio of their evidences without and with it: g^(−½)·(ν′s′²)^(−ν′/2)/(νs²)^(−ν/2).
//! With K = UΛUᵀ the kernel of the weighted rows, row i has leverage 1/n + Σⱼ Uᵢⱼ²λⱼ/(λⱼ + λ)/wᵢ.

use super::dual::Dual;
use super::noninformative::weigh_strengths;
use super::{Description, KeptRows, LinearPosterior, Method, NormalGamma, Settings, Summary};
use crate::data::Dataset;
use crate::posterior::{NoiseScale, ensure_training_rows};
use crate::special::log_sum_exp;
use crate::{Matrix, Result, Vector, linalg};

impl Settings {
    /// Each training row's log density given the others, for a `posterior` fitted with these settings.
    /// The weights must be those that the fit ended with, so it must not have forgotten.
    pub fn leave_one_out(
        &self,
        (posterior, summary): (&LinearPosterior, &Summary),
        data: &Dataset,
        out: &mut [f64],
    ) -> Result<()> {
        let discount = self.weigh(summary)?.1.weight / summary.weight;
        if discount == 1.0 {
            return self.leave_out_weighted(posterior, data, out);
        }
        let weights =
            Vec::from_iter((0..data.x.rows()).map(|row| discount * data.weights.get(row)));
        let data = Dataset::new(data.x, data.y, Some(weights.as_slice().into()))?;
        self.leave_out_weighted(posterior, &data, out)
    }

    fn leave_out_weighted(
        &self,
        posterior: &LinearPosterior,
        data: &Dataset,
        out: &mut [f64],
    ) -> Result<()> {
        let noise = (posterior.noise_scale(), posterior.degrees_of_freedom);
        let model = match &self.method {
            Method::NormalGamma(model) if model.prior_strength.is_none() => Some(model),
            _ => None,
        };
        // The automatic prior has an evidence only where it is the mixture.
        let Some(model) = model.filter(|_| posterior.log_evidence.is_finite()) else {
            return posterior.coefficients.leave_one_out(noise, data, out);
        };
        let description = Summary::new(data, 1.0)?.describe(self.intercept)?;
        let log_evidence = over_strengths(model, data, &description, out)?;
        ensure_training_rows(
            (log_evidence - posterior.log_evidence).abs() < 0.01,
            "their evidence is not the fit's",
        )?;
        score_weightless(posterior, data, out)
    }
}

/// Fills in the rows of weight above zero, and gives the log evidence.
fn over_strengths(
    model: &NormalGamma,
    data: &Dataset,
    description: &Description,
    out: &mut [f64],
) -> Result<f64> {
    let rows = Vec::from_iter((0..data.x.rows()).filter(|&row| data.weights.get(row) > 0.0));
    let mut kept = KeptRows::like(data.x);
    kept.append(data, &rows)?;
    let deviations = description.scales().map(f64::recip);
    let dual = Dual::from_rows(&kept, &model.prior_mean, deviations, description)?;
    let (spectrum, basis) = dual.spectrum_and_basis(description)?;
    let (components, log_evidence) = weigh_strengths(model, &spectrum, description);

    let mut shares = Matrix::from_fn(basis.ncols(), components.len(), |j, k| {
        spectrum.eigenvalues[j] / (spectrum.eigenvalues[j] + components[k].strength)
    });
    let leverages = linalg::product(&basis.component_mul(&basis), &shares)?;
    linalg::scale_rows(&mut shares, spectrum.components.as_slice());
    let fitted = linalg::product(&basis, &shares)?;
    let of_intercept = f64::from(description.intercept) / description.weight;
    for (slot, (&row, &weight)) in rows.iter().zip(&kept.weights).enumerate() {
        let (removed, mut densities) = (weight.min(1.0), Vector::zeros(components.len()));
        let masses = Vector::from_fn(components.len(), |k, _| {
            let (noise, freedom) = (components[k].noise, 2.0 * components[k].noise.shape);
            let residual = (dual.targets[slot] - fitted[(slot, k)]) / weight.sqrt();
            let leverage = of_intercept + leverages[(slot, k)] / weight;
            let left = NoiseScale::new(noise.scale(), freedom, description.target.scale(false))
                .leave_out(removed, residual, leverage);
            densities[k] = left.log_density;
            let fit = freedom * (2.0 * noise.rate).ln() - (freedom - removed) * left.squares.ln();
            components[k].probability.ln() + 0.5 * (fit - (-removed * leverage).ln_1p())
        });
        let log_density = log_sum_exp((&masses + densities).iter().copied())
            - log_sum_exp(masses.iter().copied());
        out[row] = if log_density.is_nan() { f64::NEG_INFINITY } else { log_density };
    }
    Ok(log_evidence)
}

/// A row of no weight is not in the fit, so it gets the ordinary predictive density.
fn score_weightless(posterior: &LinearPosterior, data: &Dataset, out: &mut [f64]) -> Result<()> {
    if data.weights.counted == out.len() {
        return Ok(());
    }
    let noise = NoiseScale::new(posterior.noise_scale(), posterior.degrees_of_freedom, 0.0);
    let (mut means, mut variances) = (out.to_vec(), out.to_vec());
    posterior.coefficients.predict_with_variance(
        data.x,
        [&mut means, &mut variances],
        |_, _, _| {},
    )?;
    for row in (0..out.len()).filter(|&row| data.weights.get(row) == 0.0) {
        let leverage = variances[row] * posterior.noise_precision;
        out[row] = noise.leave_out(0.0, data.y.get(row) - means[row], leverage).log_density;
    }
    Ok(())
}
