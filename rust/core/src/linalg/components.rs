//! The eigenvalues of a symmetric S, and a vector t's components along its eigenvectors, without the
//! eigenvectors themselves, which would take most of the time (Golub and Welsch, 1969).
//!
//! Making [0 tᵀ; t S] tridiagonal turns t onto the first axis of the part that S becomes. Shifted QR
//! steps then make that part diagonal, and turn t with it.

use super::decompose::diverged;
use super::tridiagonal;
use crate::{Matrix, Result, Vector, parallel};

/// An eigenvalue usually takes two steps.
const MOST_STEPS: usize = 30;

/// S must be positive semi-definite. The pairs are in no order, and the components' signs arbitrary.
pub fn eigenvalues_and_components(symmetric: &Matrix, vector: &Vector) -> Result<(Vector, Vector)> {
    let size = vector.len();
    let [unit, length] = [symmetric.diagonal().amax(), vector.amax()].map(|x| x.max(1e-300));
    parallel::check_interrupt()?;
    let bordered = Matrix::from_fn(size + 1, size + 1, |row, column| match (row, column) {
        (0, _) => 0.0,
        (_, 0) => vector[row - 1] / length,
        _ => symmetric[(row - 1, column - 1)] / unit,
    });
    let entries = tridiagonal(bordered)?;
    let (mut diagonal, mut left): (Vec<_>, Vec<_>) =
        entries[1..].iter().map(|&(own, square)| (own, square.sqrt())).unzip();
    let mut components = vec![0.0; size];
    components.iter_mut().take(1).for_each(|first| *first = left[0]);
    for last in (1..size).rev() {
        for steps in 0.. {
            let first = (1..=last).rfind(|&row| left[row].abs() <= f64::EPSILON).unwrap_or(0);
            if first == last {
                break;
            } else if steps == MOST_STEPS {
                return Err(diverged());
            }
            let [diagonal, left, components] =
                [&mut diagonal, &mut left, &mut components].map(|all| &mut all[first..=last]);
            step(diagonal, left, components);
        }
        parallel::check_interrupt()?;
    }
    Ok((Vector::from(diagonal) * unit, Vector::from(components) * length))
}

/// One QR step, shifted by the eigenvalue of the last 2×2 block that is nearer its last entry. The
/// first rotation makes a bulge below the band, and each later one chases it a row down.
fn step(diagonal: &mut [f64], left: &mut [f64], components: &mut [f64]) {
    let last = diagonal.len() - 1;
    let (gap, corner) = (0.5 * (diagonal[last - 1] - diagonal[last]), left[last]);
    let shift = diagonal[last] - corner * corner / (gap + gap.hypot(corner).copysign(gap));
    let (mut kept, mut bulge) = (diagonal[0] - shift, left[1]);
    for row in 0..last {
        let length = (kept * kept + bulge * bulge).sqrt();
        let (cosine, sine) =
            if length > 1e-150 { (kept / length, bulge / length) } else { (1.0, 0.0) };
        if row > 0 {
            left[row] = length;
        }
        let turned = sine * (diagonal[row + 1] - diagonal[row]) + 2.0 * cosine * left[row + 1];
        diagonal[row] += sine * turned;
        diagonal[row + 1] -= sine * turned;
        kept = cosine * turned - left[row + 1];
        left[row + 1] = kept;
        if let Some(next) = left.get_mut(row + 2) {
            (bulge, *next) = (sine * *next, cosine * *next);
        }
        let (upper, lower) = (components[row], components[row + 1]);
        components[row] = cosine * upper + sine * lower;
        components[row + 1] = cosine * lower - sine * upper;
    }
}
