//! Forgetting: each new row multiplies the weight of every earlier one by ρ.
//!
//! A row of weight w is w rows, so it fades the earlier ones by ρʷ and counts (1 − ρʷ)/(1 − ρ).

use crate::Result;
use crate::data::{Dataset, Weights};

/// Each row's weight once the batch has ended, and the multiplier for the rows before the batch.
fn faded_weights(data: &Dataset, forgetting: f64) -> (Vec<f64>, f64) {
    let (mut weights, mut fade) = (vec![0.0; data.x.rows()], 1.0);
    for (row, faded) in weights.iter_mut().enumerate().rev() {
        let (counts, fades) = match data.weights.get(row) {
            1.0 => (1.0, forgetting),
            weight => {
                let exponent = weight * forgetting.ln();
                (-exponent.exp_m1() / (1.0 - forgetting), exponent.exp())
            }
        };
        *faded = fade * counts;
        fade *= fades;
        if fade < 1e-100 {
            return (weights, 0.0);
        }
    }
    (weights, fade)
}

/// Calls `work` with the rows as forgetting weighs them, and the multiplier for earlier rows.
pub fn with_forgetting<T>(
    data: &Dataset,
    forgetting: f64,
    work: impl FnOnce(&Dataset, f64) -> Result<T>,
) -> Result<T> {
    if forgetting == 1.0 {
        return work(data, 1.0);
    }
    let (weights, fade) = faded_weights(data, forgetting);
    let weights = Weights::new(Some(weights.as_slice().into()), data.x.rows())?;
    work(&Dataset { x: data.x, y: data.y, weights }, fade)
}
