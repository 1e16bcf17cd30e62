//! Helmert contrasts: K − 1 orthonormal combinations of K classes that each sum to zero.
//!
//! Contrast c is (x₀ + … + x_c − (c + 1)·x_(c+1))/√((c + 1)(c + 2)). Under one prior for every class,
//! the contrasts have that prior too, and the classes' mean, which no data speak of, is independent.

use crate::Matrix;
use crate::kernels::add_scaled;

fn length(contrast: usize) -> f64 {
    (((contrast + 1) * (contrast + 2)) as f64).sqrt()
}

/// Converts vectors that each hold a run of `width` numbers for every class.
pub fn from_classes(vectors: &[f64], classes: usize, width: usize) -> Vec<f64> {
    let (mut out, mut earlier) =
        (vec![0.0; vectors.len() / classes * (classes - 1)], vec![0.0; width]);
    for (vector, out) in
        vectors.chunks_exact(classes * width).zip(out.chunks_exact_mut((classes - 1) * width))
    {
        earlier.fill(0.0);
        for (contrast, out) in out.chunks_exact_mut(width).enumerate() {
            add_scaled(&mut earlier, 1.0, &vector[contrast * width..]);
            add_scaled(out, length(contrast).recip(), &earlier);
            add_scaled(
                out,
                -((contrast + 1) as f64) / length(contrast),
                &vector[(contrast + 1) * width..],
            );
        }
    }
    out
}

/// The inverse of [`from_classes`] for classes that sum to zero.
pub fn to_classes(vectors: &[f64], classes: usize, width: usize) -> Vec<f64> {
    let mut out = vec![0.0; vectors.len() / (classes - 1) * classes];
    for (vector, out) in
        vectors.chunks_exact((classes - 1) * width).zip(out.chunks_exact_mut(classes * width))
    {
        let (later, rest) = out.split_at_mut(width);
        for (contrast, out) in rest.chunks_exact_mut(width).enumerate().rev() {
            let values = &vector[contrast * width..];
            out.copy_from_slice(later);
            add_scaled(out, -((contrast + 1) as f64) / length(contrast), values);
            add_scaled(later, length(contrast).recip(), values);
        }
    }
    out
}

pub fn rows_from_classes(matrix: &Matrix, classes: usize) -> Matrix {
    let width = matrix.nrows() / classes;
    Matrix::from_vec(
        (classes - 1) * width,
        matrix.ncols(),
        from_classes(matrix.as_slice(), classes, width),
    )
}

pub fn rows_to_classes(matrix: &Matrix, classes: usize) -> Matrix {
    let width = matrix.nrows() / (classes - 1);
    Matrix::from_vec(classes * width, matrix.ncols(), to_classes(matrix.as_slice(), classes, width))
}
