//! A class's Student-t density, given that Ψ sums r rows. With q = (x − μ)ᵀΨ⁻¹(x − μ), up to a constant,
//!
//! log p(x) = log Γ((f + d)/2) − log Γ(f/2) + (d/2)·log c − ½log|Ψ| − ((f + d)/2)·log(1 + cq)
//!
//! where 1/(f − 2) = 1/r + h and c = (1 + rh)·κ/(κ + 1). For Gaussian rows h = 0, and this is exact.
//! For Student-t ones h = 1/(ν − 2), and it has the covariance and kurtosis of the exact mixture.
//!
//! A diagonal covariance gives a product of such densities, each with d = 1.

use super::columns::Columns;
use super::evidence::log_rise;
use crate::linalg::{self, transposed};
use crate::{Matrix, Result, parallel};

/// While every class is within this squared distance of the centre, in standard deviations,
/// expanding ‖x − μ‖² into three terms costs no digits that matter.
const NEAR: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct Class {
    pub weight: f64,
    /// The prior's κ.
    pub mean_strength: f64,
    /// r
    pub rows: f64,
    /// h
    pub heaviness: f64,
    /// The columns in each of the independent parts of the density.
    pub size: usize,
    /// log|Ψ|
    pub log_volume: f64,
}

impl Class {
    /// η, the Gaussian rows that one row is worth to the covariance.
    pub fn worth(&self) -> f64 {
        1.0 - 2.0 * self.heaviness
    }

    /// Of the posterior Σ ~ inverse-Wishart(df, ηΨ).
    pub fn df(&self) -> f64 {
        self.size as f64 + 1.0 + self.worth() * self.rows
    }

    /// c
    pub fn narrowing(&self) -> f64 {
        (1.0 + self.rows * self.heaviness) / (1.0 + (self.mean_strength + self.weight).recip())
    }

    /// (f + d)/2
    pub fn power(&self) -> f64 {
        (self.size as f64 + 2.0 + self.rows / (1.0 + self.rows * self.heaviness)) / 2.0
    }

    /// The log of the class's share and of its density at its mean, where that has so many parts.
    pub fn log_peak(&self, parts: usize) -> f64 {
        let half = self.size as f64 / 2.0;
        let each = log_rise(self.power() - half, half) + half * self.narrowing().ln();
        self.weight.ln_1p() + parts as f64 * each - self.log_volume / 2.0
    }
}

/// How to find q. A root U is upper triangular, and takes [1, x − centre] to Ψ^(−½)(x − μ).
pub enum Metric {
    /// The diagonal of each Ψ^(−½), as a column that is zero where X's is left out.
    Diagonal(Matrix),
    /// A root for each class.
    Separate(Vec<Matrix>),
    /// One root, whose μ is the centre. `slopes` takes [1, x − centre] to the rest of each q.
    Shared { root: Matrix, slopes: Matrix },
}

impl Metric {
    /// From the standardised diagonal of each Ψ.
    pub fn diagonal(squares: &Matrix, columns: &Columns) -> Self {
        let mut inverses = linalg::zeros(columns.centre.len(), squares.ncols());
        for (j, &column) in columns.kept.iter().enumerate() {
            let inverse = |square: f64| (square.sqrt() * columns.scales[j]).recip();
            inverses.set_row(column, &squares.row(j).map(inverse));
        }
        Self::Diagonal(inverses)
    }

    /// From the standardised factor of each Ψ, or of the one Ψ that `rows` rows share.
    pub fn full(
        lowers: Vec<Matrix>,
        columns: &Columns,
        offsets: &Matrix,
        rows: f64,
    ) -> Result<Self> {
        let mut roots = parallel::map(lowers, |lower| root_about_centre(&lower, columns))?;
        let offsets = offsets.clone().insert_row(0, 0.0);
        if let [root] = &mut roots[..] {
            let whitened = linalg::product(transposed(root), &offsets)?;
            let squares = whitened.map(|value| value * value).row_sum();
            if rows * squares.max() < NEAR {
                let mut slopes = linalg::product(&*root, &whitened)? * -2.0;
                slopes.set_row(0, &squares);
                return Ok(Self::Shared { root: std::mem::take(root), slopes });
            }
            roots = vec![root.clone(); offsets.ncols()];
        }
        for (root, offset) in roots.iter_mut().zip(offsets.column_iter()) {
            let shift = -root.tr_mul(&offset);
            root.set_row(0, &shift.transpose());
        }
        Ok(Self::Separate(roots))
    }

    /// How many independent densities make up a class's, and over how many columns each.
    pub fn parts(&self, size: usize) -> (usize, usize) {
        if matches!(self, Self::Diagonal(_)) { (size, 1) } else { (1, size) }
    }

    /// The class's root, or else the diagonals.
    pub fn of(&self, class: usize) -> &Matrix {
        match self {
            Self::Separate(roots) => &roots[class],
            Self::Diagonal(matrix) | Self::Shared { root: matrix, .. } => matrix,
        }
    }

    pub fn log_volume(&self, class: usize, kept: &[usize]) -> f64 {
        -linalg::log_determinant(kept.iter().map(|&column| match self {
            Self::Diagonal(inverses) => inverses[(column, class)],
            _ => self.of(class)[(column + 1, column + 1)],
        }))
    }

    pub fn scale(&self, class: usize, kept: &[usize]) -> Result<Matrix> {
        if let Self::Diagonal(inverses) = self {
            return Ok(inverses
                .columns(class, 1)
                .select_rows(kept)
                .map(|inverse| inverse.powi(-2)));
        }
        let (root, size) = (self.of(class), kept.len());
        let inverse = Matrix::from_fn(size, size, |i, j| root[(kept[j] + 1, kept[i] + 1)]);
        linalg::gram(&linalg::invert_lower(&inverse)?)
    }
}

fn root_about_centre(lower: &Matrix, columns: &Columns) -> Result<Matrix> {
    let (inverse, width) = (linalg::invert_lower(lower)?, columns.centre.len() + 1);
    let mut root = linalg::zeros(width, width);
    for (j, &column) in columns.kept.iter().enumerate() {
        for (i, &row) in columns.kept[..=j].iter().enumerate() {
            root[(row + 1, column + 1)] = inverse[(j, i)] / columns.scales[i];
        }
    }
    Ok(root)
}
