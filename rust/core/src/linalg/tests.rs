//! The blocked and threaded routines against nalgebra's plain ones, on either side of each switch.

use super::*;
use crate::kernels::tests::random;

const ORDERS: [usize; 6] = [1, 7, 17, 128, 150, 450];

fn factor(order: usize) -> Matrix {
    cholesky(gram(&random(order, 2 * order + 3)).unwrap()).unwrap().unwrap()
}

#[track_caller]
fn assert_close(actual: &Matrix, expected: &Matrix) {
    let error = (actual - expected).norm() / expected.norm();
    assert!(error <= 1e-13, "{error} at {:?}", expected.shape());
}

#[test]
fn factors_inverses_and_solves() {
    for order in ORDERS {
        let (rows, lower) = (random(order, 2 * order + 3), factor(order));
        assert_close(&(&lower * lower.transpose()), &(&rows * rows.transpose()));
        let inverse = invert_lower(&lower).unwrap();
        assert_close(&(&lower * &inverse), &Matrix::identity(order, order));
        assert_close(&inverse_root(&lower).unwrap(), &inverse.transpose());
        assert_close(&inverse_from_factor(&lower).unwrap(), &(inverse.transpose() * &inverse));
        let (mut forward, mut back) = (rows.clone(), rows.clone());
        solve_lower_each(&lower, forward.as_mut_slice()).unwrap();
        solve_lower_transposed_each(&lower, back.as_mut_slice()).unwrap();
        assert_close(&forward, &(&inverse * &rows));
        assert_close(&back, &(inverse.transpose() * &rows));
    }
}

#[test]
fn a_congruence_reads_only_the_lower_triangle() {
    for order in ORDERS {
        let (upper, given) = (factor(order).transpose(), random(order, order));
        let mut symmetric = given.clone();
        symmetric.fill_upper_triangle_with_lower_triangle();
        let expected = upper.transpose() * symmetric * &upper;
        assert_close(&congruence(&upper, given).unwrap(), &expected);
    }
}

#[test]
fn absorbed_vectors_add_their_products() {
    for order in ORDERS {
        let diagonal = Matrix::from_diagonal(&random(order, 1).column(0));
        for vectors in [random(order, 3), random(order, order), diagonal] {
            let mut lower = factor(order);
            let expected = &lower * lower.transpose() + &vectors * vectors.transpose();
            absorb_columns(&mut lower, vectors.clone().as_mut_slice()).unwrap();
            assert_eq!(lower, lower.lower_triangle());
            assert_close(&(&lower * lower.transpose()), &expected);
        }
    }
}

#[test]
fn absorbing_keeps_what_squares_would_lose() {
    for scale in [1.0, 1e-170, 1e170] {
        let (mut vectors, mut lower) = (factor(150) * scale, zeros(150, 150));
        vectors[(100, 100)] *= if scale == 1.0 { 1e-6 } else { 1.0 };
        absorb_columns(&mut lower, vectors.clone().as_mut_slice()).unwrap();
        assert!((lower[(100, 100)] / vectors[(100, 100)] - 1.0).abs() < 1e-13);
    }
}

#[test]
fn estimated_magnifications_are_near_the_true_ones() {
    let mut lower = factor(450);
    lower[(200, 200)] *= 1e-3;
    let norms = row_squares(&lower).map(f64::sqrt);
    let exact = row_squares(&(invert_lower(&lower).unwrap() * Matrix::from_diagonal(&norms)));
    let ratios = magnifications(&lower, norms.as_slice()).unwrap().component_div(&exact);
    assert!(ratios.min() > 0.1 && ratios.max() < 4.0, "{} {}", ratios.min(), ratios.max());
    assert!(accurate_cholesky(gram(&lower).unwrap()).unwrap().is_none());
}

#[test]
fn components_match_those_along_the_eigenvectors() {
    for order in ORDERS {
        let identity = Matrix::identity(order, order);
        for root in [random(order, order + 2), random(order, order / 3 + 1) * 1e100, identity] {
            let (matrix, vector) = (gram(&root).unwrap(), random(order, 1).column(0).into_owned());
            let (values, components) = eigenvalues_and_components(&matrix, &vector).unwrap();
            for shift in [0.01, 1.0].map(|share| share * matrix.amax()) {
                let shifted = &matrix + Matrix::identity(order, order) * shift;
                let (factor, values) = (shifted.cholesky().unwrap(), values.add_scalar(shift));
                let form = components.component_div(&values).dot(&components);
                assert!((form / factor.solve(&vector).dot(&vector) - 1.0).abs() < 1e-12);
                let volume = values.map(f64::ln).sum() - factor.ln_determinant();
                assert!(volume.abs() < 1e-11 * order as f64);
            }
        }
    }
}
