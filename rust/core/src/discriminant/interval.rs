//! Quantiles of the log-odds of two classes, over draws of their shares, means and covariances.
//!
//! Where the scale is the identity, Σ⁻¹ = AAᵀ with Bartlett's triangular A, and for u = x − E μ,
//!
//! (x − μ)ᵀΣ⁻¹(x − μ) = ‖Aᵀu − z/√κ‖²,    z ~ N(0, I).
//!
//! No rotation changes that law, so the classes' two u can be put in the first two coordinates. A
//! draw is then a few numbers, which serve every row at a cost that does not grow with d.

use rand::SeedableRng;

use super::Discriminant;
use super::density::Metric;
use super::draws::chi_squared;
use super::predict::ln_1p;
use super::whiten::WhitenedRow;
use crate::data::Table;
use crate::gibbs::random::{gamma, normal};
use crate::kernels::{Lanes, Pack, Panel, all_finite, dispatch};
use crate::mcmc::Stream;
use crate::posterior::{ensure_finite, quantile};
use crate::{Result, ensure, ensure_room, parallel};

const DRAWS: usize = 2048;
const ROWS_A_TASK: usize = 32;

/// For each class, a panel of draws whose columns are A₁₁, A₂₁, A₂₂, z₁/√κ, z₂/√κ and the rest of
/// ‖z‖²/κ. There is one such pair for each of the independent parts of the density.
type Part = [Panel; 2];

impl Discriminant {
    /// Fills row-major `out` with the ends for the second class's probability.
    pub fn intervals(&self, x: &Table, tail: f64, out: &mut [f64]) -> Result<()> {
        let count = self.classes();
        ensure!(count == 2, "predict_interval supports only two classes, but there are {count}.");
        x.ensure_columns(self.centre.len())?;
        x.ensure_usable()?;
        let (peaks, parts) = self.draw_parts()?;
        // A Gaussian is a Student-t whose 1/(ν − 2) is lost in rounding.
        let heaviness = self.classes[0].heaviness.max(1e-30);
        let power = 1.0 + (heaviness.recip() + self.classes[0].size as f64) / 2.0;
        let length = ROWS_A_TASK.div_ceil(parts.len().max(1));
        self.map_whitened((x, length), out, |row, out, odds: &mut Vec<f64>| {
            odds.clone_from(&peaks);
            for (part, [first, second]) in parts.iter().zip(self.coordinates(&row)) {
                dispatch!(|simd| {
                    add_fall(simd, &part[0], first, (heaviness, power), odds);
                    add_fall(simd, &part[1], second, (heaviness, -power), odds);
                });
            }
            let ends = [tail, 1.0 - tail].map(|probability| quantile(odds, probability));
            out.copy_from_slice(&ends.map(|odds| (1.0 + (-odds).exp()).recip()));
        })?;
        ensure_finite(all_finite(out), x)
    }

    /// The log-odds of each draw if both distances were zero, and the parts.
    fn draw_parts(&self) -> Result<(Vec<f64>, Vec<Part>)> {
        let (count, _) = self.metric.parts(self.kept.len());
        ensure_room((12 * DRAWS) as f64 * count as f64, || {
            format!("intervals over {count} columns")
        })?;
        let (mut stream, [first, second]) =
            (Stream::seed_from_u64(0), [0, 1].map(|k| self.classes[k]));
        let mut shares =
            || gamma(second.weight + 1.0, &mut stream) / gamma(first.weight + 1.0, &mut stream);
        let volumes = (first.log_volume - second.log_volume) / 2.0;
        let mut peaks: Vec<_> = (0..DRAWS).map(|_| shares().ln() + volumes).collect();
        let mut parts = vec![];
        for _ in 0..count {
            let mut part = [0, 1].map(|_| Panel::zeros(DRAWS, 6));
            for (draw, peak) in peaks.iter_mut().enumerate() {
                *peak += self.draw_into(&mut part, draw, &mut stream);
                parallel::check_interrupt()?;
            }
            parts.push(part);
        }
        Ok((peaks, parts))
    }

    /// Returns the second class's log|A| less the first's.
    fn draw_into(&self, part: &mut Part, draw: usize, stream: &mut Stream) -> f64 {
        let (mut corner, mut logs) = ([0.0; 3], [0.0; 2]);
        for (index, (class, panel)) in self.classes.iter().zip(part).enumerate() {
            let (df, noise) = (class.df(), (class.mean_strength + class.weight).sqrt().recip());
            let second = f64::from(class.size > 1);
            if index == 0 || !self.is_shared {
                let mut pivot = |j: usize| chi_squared(df - j as f64, stream).sqrt();
                let pivots = [pivot(0), pivot(1)];
                if !self.is_shared {
                    let later = (2..class.size).map(pivot);
                    logs[index] =
                        pivots.into_iter().chain(later).take(class.size).map(f64::ln).sum();
                }
                // The metric is that of Ψ, and the posterior's scale is ηΨ.
                corner = [pivots[0], second * normal(stream), second * pivots[1]]
                    .map(|entry| entry / class.worth().sqrt());
            }
            let rest = chi_squared(class.size as f64 - 2.0, stream) * noise * noise;
            let mean = [noise * normal(stream), second * noise * normal(stream), rest];
            for (column, value) in corner.into_iter().chain(mean).enumerate() {
                panel.column_mut(column)[draw] = value;
            }
        }
        logs[1] - logs[0]
    }

    /// Each part's u for each class.
    fn coordinates(&self, row: &WhitenedRow) -> Vec<[[f64; 2]; 2]> {
        let gaps: Vec<_> = row.gap(0, 0).zip(row.gap(1, 1)).collect();
        if let Metric::Diagonal(_) = self.metric {
            return self
                .kept
                .iter()
                .map(|&j| [[gaps[j].0.abs(), 0.0], [gaps[j].1.abs(), 0.0]])
                .collect();
        }
        let total =
            |term: &dyn Fn(f64, f64) -> f64| gaps.iter().map(|&(u, v)| term(u, v)).sum::<f64>();
        let first = total(&|u, _| u * u).sqrt();
        if !self.is_shared || first == 0.0 {
            return vec![[[first, 0.0], [total(&|_, v| v * v).sqrt(), 0.0]]];
        }
        let along = total(&|u, v| u * v) / first;
        vec![[[first, 0.0], [along, total(&|u, v| (v - u * (along / first)).powi(2)).sqrt()]]]
    }
}

/// Adds power·log(1 + heaviness·‖Aᵀu − z/√κ‖²) to each draw's log-odds.
#[inline(always)]
fn add_fall<S: Lanes>(
    simd: S,
    draws: &Panel,
    u: [f64; 2],
    (heaviness, power): (f64, f64),
    odds: &mut [f64],
) {
    let [a11, a21, a22, z1, z2, rest] = [0, 1, 2, 3, 4, 5].map(|column| draws.column(column));
    for draw in (0..DRAWS).step_by(S::F64_LANES) {
        let first = Pack::load(simd, &a11[draw..]) * u[0] + Pack::load(simd, &a21[draw..]) * u[1]
            - Pack::load(simd, &z1[draw..]);
        let second = Pack::load(simd, &a22[draw..]) * u[1] - Pack::load(simd, &z2[draw..]);
        let square = first * first + second * second + Pack::load(simd, &rest[draw..]);
        (Pack::load(simd, &odds[draw..]) + ln_1p(square * heaviness) * power)
            .store(&mut odds[draw..]);
    }
}
