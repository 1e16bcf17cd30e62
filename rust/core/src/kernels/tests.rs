//! Every instruction set that the machine can run, held against plain scalar arithmetic.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Matrix;

/// Sizes on either side of every register, tile and cache band.
const ROWS: [usize; 8] = [1, 3, 8, 9, 31, 32, 33, 100];
const COLUMNS: [usize; 11] = [1, 2, 3, 4, 5, 7, 8, 9, 13, 17, 131];

pub(crate) fn random(rows: usize, columns: usize) -> Matrix {
    let mut rng = ChaCha8Rng::seed_from_u64((rows * 1000 + columns) as u64);
    Matrix::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

fn for_each_shape(check: impl Fn(&Matrix)) {
    on_every_instruction_set(|| {
        for (rows, columns) in ROWS.iter().flat_map(|rows| COLUMNS.map(|columns| (*rows, columns)))
        {
            check(&random(rows, columns));
        }
    });
}

fn unpack(panel: &Panel) -> Matrix {
    Matrix::from_fn(panel.rows(), panel.columns(), |row, column| panel.column(column)[row])
}

#[track_caller]
fn assert_close(actual: &Matrix, expected: &Matrix) {
    let error = (actual - expected).norm();
    assert!(error <= 1e-13 * (1.0 + expected.norm()), "{error} at {:?}", expected.shape());
}

#[test]
fn gram_and_cross_products() {
    for_each_shape(|x| {
        let (panel, idle) = (Panel::from_matrix(x), Upcoming::default());
        let mut gram = Matrix::repeat(x.ncols(), x.ncols(), 1.0);
        add_gram(&panel, gram.as_mut_slice(), &idle);
        assert_close(&gram.lower_triangle(), &x.tr_mul(x).add_scalar(1.0).lower_triangle());
        for count in 1..=6 {
            let (other, mut cross) = (random(x.nrows(), count), Matrix::zeros(x.ncols(), count));
            add_cross(&panel, &Panel::from_matrix(&other), cross.as_mut_slice(), &idle);
            assert_close(&cross, &x.tr_mul(&other));
        }
    });
}

#[test]
fn combinations_and_their_lengths() {
    for_each_shape(|x| {
        let (panel, mut out, idle) = (Panel::from_matrix(x), Panel::default(), Upcoming::default());
        for count in 1..=7 {
            let coefficients = random(x.ncols(), count);
            combine(&panel, coefficients.as_slice(), &mut out, &idle);
            assert_close(&unpack(&out), &(x * coefficients));
        }
        let full = random(x.ncols(), x.ncols());
        for (root, shape) in [(full.upper_triangle(), Shape::Upper), (full, Shape::Full)] {
            squared_norms(&panel, root.as_slice(), shape, &mut out, &idle);
            let product = x * root;
            let lengths = Matrix::from_fn(x.nrows(), 1, |row, _| product.row(row).norm_squared());
            assert_close(&unpack(&out), &lengths);
        }
    });
}

#[test]
fn a_product_does_not_depend_on_its_companions() {
    for_each_shape(|x| {
        let (panel, idle) = (Panel::from_matrix(x), Upcoming::default());
        let coefficients = random(x.ncols(), 7);
        let round_trip = |count: usize| {
            let (mut out, mut back) = (Panel::default(), vec![0.0; count * x.ncols()]);
            combine(&panel, &coefficients.as_slice()[..back.len()], &mut out, &idle);
            add_cross(&panel, &out, &mut back, &idle);
            back
        };
        (1..7).for_each(|count| assert!(round_trip(7).starts_with(&round_trip(count))));
    });
}

#[test]
fn transposition_of_both_float_types() {
    for_each_shape(|x| {
        let (narrow, origin) = (x.transpose().map(|value| value as f32), random(1, x.ncols()));
        let wide = narrow.map(f64::from);
        let expected = Matrix::from_fn(x.nrows(), x.ncols() + 1, |row, column| match column {
            0 => 0.0,
            _ => wide[(column - 1, row)] - origin[column - 1],
        });
        let mut panels = [(); 2].map(|()| Panel::zeros(x.nrows(), x.ncols() + 1));
        transpose_rows(
            wide.as_slice(),
            |row| row * x.ncols(),
            origin.as_slice(),
            &mut panels[0],
            1,
        );
        transpose_rows(
            narrow.as_slice(),
            |row| row * x.ncols(),
            origin.as_slice(),
            &mut panels[1],
            1,
        );
        panels.iter().for_each(|panel| assert_eq!(unpack(panel), expected));
    });
}

#[test]
fn rows_multiplied_in_place_equal_those_of_a_panel() {
    for_each_shape(|x| {
        let (rows, origin, line) = (x.transpose(), random(1, x.ncols()), random(x.ncols() + 1, 1));
        let (mut panel, idle) = (Panel::zeros(x.nrows(), x.ncols() + 1), Upcoming::default());
        let (mut expected, mut found) = (Panel::default(), vec![line[0]; x.nrows()]);
        panel.values_mut(0).fill(1.0);
        transpose_rows(rows.as_slice(), |row| row * x.ncols(), origin.as_slice(), &mut panel, 1);
        combine(&panel, line.as_slice(), &mut expected, &idle);
        let slopes = &line.as_slice()[1..];
        multiply_rows(rows.as_slice(), x.ncols(), origin.as_slice(), slopes, &mut found, &idle);
        assert_eq!(found, expected.values(0));
    });
}

#[test]
fn substitution_solves_both_triangles() {
    for_each_shape(|x| {
        let identity = Matrix::identity(x.ncols(), x.ncols());
        let lower = (x.tr_mul(x) + identity).cholesky().unwrap().unpack();
        let given = random(x.ncols(), 1);
        let (mut forward, mut back) = (given.clone(), given.clone());
        forward_substitute(lower.as_slice(), forward.as_mut_slice());
        back_substitute(lower.as_slice(), back.as_mut_slice());
        assert_close(&(&lower * forward), &given);
        assert_close(&lower.tr_mul(&back), &given);
    });
}

#[test]
fn rotations_keep_the_cross_products() {
    for_each_shape(|x| {
        let mut lower = Matrix::zeros(x.ncols(), x.ncols());
        absorb(lower.as_mut_slice(), x.transpose().as_mut_slice(), x.ncols());
        assert_eq!(lower, lower.lower_triangle());
        assert_close(&(&lower * lower.transpose()), &x.tr_mul(x));
    });
}

#[test]
fn moments_and_vector_loops() {
    for_each_shape(|x| {
        let weights = random(x.nrows(), 1).map(|weight| weight.max(0.0));
        let (padded, mut moments) = (Panel::from_matrix(&weights), [Moments::default()]);
        let panel = Panel::from_matrix(x);
        add_moments(&panel, Some(padded.column(0)), &mut moments, &Upcoming::default());
        let (column, [found]) = (x.columns(0, 1).into_owned(), moments);
        let counted = column.zip_map(&weights, |value, weight| value * weight.ceil());
        let squares = column.component_mul(&column).dot(&weights);
        assert!((found.sum - column.dot(&weights)).abs() + (found.squares - squares).abs() < 1e-13);
        assert_eq!((found.least, found.greatest), (counted.min().min(0.0), counted.max().max(0.0)));

        assert!((dot(column.as_slice(), weights.as_slice()) - column.dot(&weights)).abs() < 1e-13);
        let mut out = column.clone();
        add_scaled(out.as_mut_slice(), 3.0, weights.as_slice());
        scale_each(out.as_mut_slice(), x.nrows(), weights.as_slice());
        assert_close(&out, &(column + 3.0 * &weights).component_mul(&weights));
    });
}

#[test]
fn exp_and_log_are_accurate_to_rounding() {
    on_every_instruction_set(|| {
        for step in -50_000..50_000 {
            let x = f64::from(step) * 0.013_999;
            let exp = dispatch!(|simd| Pack::splat(simd, x).exp().least());
            assert!((exp / x.exp() - 1.0).abs() <= 3.0 * f64::EPSILON, "exp {x}");
            let [up, down] =
                dispatch!(|simd| Pack::splat(simd, x).exp_both_ways().map(Pack::least));
            for ratio in [up / x.exp(), down / (-x).exp()] {
                assert!((ratio - 1.0).abs() <= 3.0 * f64::EPSILON, "exp ±{x}");
            }
            for y in [x.exp(), 1.0 + x.abs() / 700.0] {
                let ln = dispatch!(|simd| Pack::splat(simd, y).ln().least());
                assert!((ln - y.ln()).abs() <= 3.0 * f64::EPSILON * y.ln().abs(), "ln {y}");
            }
        }
    });
}
