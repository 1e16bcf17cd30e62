//! Forgetting: each new row multiplies the weight of every earlier one by ρ.
//!
//! A row of weight w is w rows, so it fades the earlier ones by ρʷ and counts (1 − ρʷ)/(1 − ρ).

use crate::data::Dataset;

/// Each row's weight once the batch has ended, and the multiplier for the rows before the batch.
pub fn faded_weights(data: &Dataset, forgetting: f64) -> (Vec<f64>, f64) {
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
