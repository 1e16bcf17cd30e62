//! Finding the columns of a data matrix that, to rounding, are combinations of earlier ones, from
//! the lower factor L of its cross-products (after Heath, 1982).

use crate::{Matrix, Result, Vector, kernels, parallel};

/// A column and the combination, with 1 in its own place, that comes to zero.
pub struct Dependence {
    pub column: usize,
    pub null_vector: Vector,
}

/// A pivot under this many times its column's own noise deserves the full test, which allows for
/// the noise of the columns that cancel in it.
const SUSPICIOUS: f64 = 1e9;

/// Looks at the first `noise.len()` columns, where `noise[j]` is the length of the rounding error
/// in column j. Each dependent one is left with a column of exact zeros in L.
pub fn remove_dependence(lower: &mut Matrix, noise: &[f64]) -> Result<Vec<Dependence>> {
    let (size, mut found) = (lower.nrows(), Vec::new());
    parallel::check_interrupt()?;
    for column in 0..noise.len() {
        let pivot = lower[(column, column)];
        if pivot > SUSPICIOUS * noise[column] {
            continue;
        }
        if lower.row(column).norm() <= noise[column] {
            lower.fill_row(column, 0.0);
        }
        let null_vector = residual_combination(lower, column, noise.len());
        let error = null_vector.iter().zip(noise).map(|(weight, noise)| (weight * noise).powi(2));
        if lower[(column, column)] <= error.sum::<f64>().sqrt() {
            // What later columns hold along a direction of pure noise belongs further down.
            lower[(column, column)] = 0.0;
            let mut displaced = lower.column(column).into_owned();
            lower.fill_column(column, 0.0);
            kernels::absorb(lower.as_mut_slice(), displaced.as_mut_slice(), size);
            found.push(Dependence { column, null_vector });
        }
        parallel::check_interrupt()?;
    }
    Ok(found)
}

/// The column less its regression on the independent columns before it.
fn residual_combination(lower: &Matrix, column: usize, length: usize) -> Vector {
    let mut combination = vec![0.0; length];
    combination[column] = 1.0;
    for index in (0..column).rev().filter(|&index| lower[(index, index)] > 0.0) {
        let below = &lower.as_slice()[index * lower.nrows()..][index + 1..=column];
        combination[index] =
            -kernels::dot(below, &combination[index + 1..]) / lower[(index, index)];
    }
    combination.into()
}
