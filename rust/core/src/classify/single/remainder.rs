//! An exact Metropolis–Hastings ratio from a few rows (Prado, Nemeth and Sherlock, 2024).
//!
//! In the Laplace fit's whitened coordinates, log π(a) = −½‖a‖² + eᵀa + Σ rᵢ(zᵢᵀa), where rᵢ is
//! what row i's log-likelihood has beyond second order. With Kᵢ bounding its third derivative,
//! Dᵢ = rᵢ(zᵢᵀb) − rᵢ(zᵢᵀa) obeys |Dᵢ| ≤ cᵢM, where cᵢ = Kᵢ‖zᵢ‖³/6 and M depends only on a and b.
//! Each row is then read Poisson(cᵢM) times, and exp ΣDᵢ is replaced by a product over those reads
//! that keeps detailed balance. Σcᵢ falls as 1/√n, so more rows make a step cheaper.

use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Distribution, Poisson};

use super::Response;
use super::likelihood::{Likelihood, Scratch};
use super::outcomes::Outcomes;
use crate::classify::newton::Expansion;
use crate::data::{Block, Pass, Root};
use crate::kernels::{self, Lanes, Pack, Panel, Upcoming, dispatch, dot};
use crate::mcmc::{Estimate, Stream};
use crate::{Result, linalg};

/// Rows read at once.
const BATCH: usize = 256;
/// Beyond this share of the rows, reading them all in order is cheaper.
const LARGEST_SHARE: f64 = 0.25;
/// The Gaussian all but never strays this much further out than √p.
const RADIUS_MARGIN: f64 = 4.5;

pub struct Remainder<'a, R> {
    likelihood: &'a Likelihood<'a, R>,
    expansion: &'a Expansion,
    /// Lᵀ, which whitens.
    whitener: Panel,
    /// cᵢ, and their sum.
    bounds: Vec<f64>,
    total: f64,
    /// The bounds hold while ‖a‖ and ‖b‖ are within this.
    radius: f64,
    /// `None` if every bound is zero.
    picker: Option<WeightedAliasIndex<f64>>,
}

#[derive(Default)]
pub struct Gathered {
    /// θ̂, θ_a − θ̂ and θ_b − θ̂.
    vectors: Vec<f64>,
    rows: Vec<usize>,
    bounds: Vec<f64>,
    block: Option<Block>,
    outcomes: Outcomes,
    products: Panel,
    differences: Vec<f64>,
}

impl<'a, R: Response> Remainder<'a, R> {
    pub fn new(likelihood: &'a Likelihood<'a, R>, expansion: &'a Expansion) -> Result<Self> {
        let (design, point) = (&likelihood.design, expansion.point.as_slice());
        let rows = design.x.rows();
        crate::ensure_room(6.0 * rows as f64, || format!("subsampling from {rows} rows"))?;
        let inverse = linalg::inverse_root(&expansion.lower)?;
        let root = Root::new(&inverse, design.x)?;
        let radius = (point.len() as f64).sqrt() + RADIUS_MARGIN;
        let [mut anywhere, mut nearby] = [(); 2].map(|()| vec![0.0; design.x.rows()]);
        Pass::quadratic_by_row(design).map_rows(
            [&mut anywhere, &mut nearby],
            |block, [anywhere, nearby], (squares, space): &mut (Panel, (Outcomes, Scratch))| {
                block.squared_norms(&root, squares);
                let curvatures = likelihood.block_curvatures(block, point, None, space);
                let largest = R::third_derivative_bound(f64::INFINITY, 0.0);
                for (row, (square, curvature)) in
                    squares.values(0).iter().zip(curvatures).enumerate()
                {
                    let (weight, length) =
                        (likelihood.cases.data.weights.get(block.start + row), square.sqrt());
                    let factor = weight * square * length / 6.0;
                    anywhere[row] = factor * largest;
                    nearby[row] = match curvature / weight {
                        curvature if curvature < largest => {
                            factor * R::third_derivative_bound(curvature, radius * length)
                        }
                        _ => anywhere[row],
                    };
                }
            },
        )?;
        // For rare events the bounds that hold only nearby are far tighter.
        let [total_anywhere, total_nearby] =
            [&anywhere, &nearby].map(|bounds| bounds.iter().sum::<f64>());
        let (bounds, total, radius) = match total_nearby < 0.5 * total_anywhere {
            true => (nearby, total_nearby, radius),
            false => (anywhere, total_anywhere, f64::INFINITY),
        };
        let (picker, whitener) = (
            WeightedAliasIndex::new(bounds.clone()).ok(),
            Panel::from_matrix(&expansion.lower.transpose()),
        );
        Ok(Self { likelihood, expansion, whitener, bounds, total, radius, picker })
    }

    /// The cost of a step between two independent draws.
    pub fn typical_work(&self) -> f64 {
        self.work(self.total * 1.6 * (self.expansion.point.len() as f64 + 0.5).powf(1.5))
    }

    /// A row out of order costs a trip to memory and scalar copying.
    fn work(&self, rows: f64) -> f64 {
        let (design, dimension) = (&self.likelihood.design, self.expansion.point.len() as f64);
        3000.0
            + 2.0 * dimension * dimension
            + rows * (1000.0 + 30.0 * design.x.entries_per_row() as f64)
    }

    /// `None` where all rows should be read. That test is symmetric in the two points, as it must be.
    pub fn log_ratio(
        &self,
        from_and_to: &[f64],
        stream: &mut Stream,
        space: &mut Gathered,
    ) -> Option<Estimate> {
        let (mut log_ratio, spread) = self.quadratic_part(from_and_to, space)?;
        let expected = self.total * spread;
        if expected > LARGEST_SHARE * self.bounds.len() as f64 {
            return None;
        }
        let count =
            if expected > 0.0 { Poisson::new(expected).ok()?.sample(stream) as usize } else { 0 };
        for first in (0..count).step_by(BATCH) {
            space.rows.clear();
            space.rows.extend(
                self.picker.as_ref()?.sample_iter(&mut *stream).take(BATCH.min(count - first)),
            );
            // Read before the rows, so that both wait on memory together.
            space.bounds.clear();
            space.bounds.extend(space.rows.iter().map(|&row| self.bounds[row]));
            self.differences(space);
            let mut product = 1.0;
            for (bound, difference) in space.bounds.iter().zip(&space.differences) {
                // Rounding must not carry a difference past its bound.
                let share = (difference / (bound * spread)).clamp(-1.0, 1.0);
                let (forward, backward) = (1.0 - share.max(0.0), 1.0 + share.min(0.0));
                if stream.random::<f64>() < forward {
                    product *= backward / forward;
                }
            }
            log_ratio += product.ln();
        }
        Some(Estimate { log_ratio, rows: count, work: self.work(count as f64) })
    }

    /// The log ratio without the remainders, and M. Sets the workspace's vectors.
    fn quadratic_part(&self, from_and_to: &[f64], space: &mut Gathered) -> Option<(f64, f64)> {
        let (point, dimension) = (self.expansion.point.as_slice(), self.expansion.point.len());
        space.vectors.clear();
        space.vectors.extend(point.iter().chain(from_and_to));
        let offsets = &mut space.vectors[dimension..];
        offsets
            .chunks_exact_mut(dimension)
            .for_each(|offset| kernels::add_scaled(offset, -1.0, point));
        kernels::combine(&self.whitener, offsets, &mut space.products, &Upcoming::default());
        let (a, b) = (space.products.values(0), space.products.values(1));
        let (from, to) = (dot(a, a).sqrt(), dot(b, b).sqrt());
        let apart = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        // (zᵀa)² + (zᵀb)² is at most ‖z‖² times the larger eigenvalue of the two points' Gram matrix.
        let (mean, half_gap) = ((from * from + to * to) / 2.0, (from * from - to * to) / 2.0);
        let eigenvalue = mean + (half_gap * half_gap + dot(a, b).powi(2)).sqrt();
        let spread = (from.powi(3) + to.powi(3))
            .min(from.max(to) * eigenvalue)
            .min(apart * (2.0 * mean + from * to));
        let gradient = self.expansion.gradient.as_slice();
        let linear = dot(gradient, &offsets[dimension..]) - dot(gradient, &offsets[..dimension]);
        (from.max(to) <= self.radius).then_some((linear + half_gap, spread))
    }

    /// Dᵢ for the workspace's rows.
    fn differences(&self, space: &mut Gathered) {
        let Gathered { vectors, rows, block, outcomes, products, differences, .. } = space;
        let block = block.get_or_insert_with(|| Block::new(&self.likelihood.design));
        outcomes.gather::<R>(&self.likelihood.cases, rows);
        self.likelihood.design.gather(rows, block);
        block.multiply(vectors, products);
        differences.resize(products.padded_rows(), 0.0);
        dispatch!(|simd| remainder_changes::<_, R>(simd, products, outcomes, differences));
    }
}

#[inline(always)]
fn remainder_changes<S: Lanes, R: Response>(
    simd: S,
    products: &Panel,
    outcomes: &Outcomes,
    out: &mut [f64],
) {
    for row in (0..products.rows()).step_by(S::F64_LANES) {
        let (own, predictor) =
            (outcomes.load(simd, row), Pack::load(simd, &products.column(0)[row..]));
        let from = Pack::load(simd, &products.column(1)[row..]);
        let to = Pack::load(simd, &products.column(2)[row..]);
        let (centre, before, after) = (
            R::terms(own, predictor),
            R::terms(own, predictor + from),
            R::terms(own, predictor + to),
        );
        let exact = after.additive - before.additive - (after.divisor / before.divisor).ln();
        let mut change =
            exact - (to - from) * (centre.slope - centre.curvature * (to + from) * 0.5);
        if let Some(weights) = &outcomes.weights {
            change = change * Pack::load(simd, &weights[row..]);
        }
        change.store(&mut out[row..]);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::classify::model::Model;
    use crate::classify::prior::Prior;
    use crate::classify::solver::Solver;
    use crate::classify::{Cases, Family, Logit, Method, Probit};
    use crate::data::{Dataset, Table};
    use crate::prior::PrecisionRoot;
    use crate::{Matrix, Vector};

    const ROWS: usize = BATCH;

    /// The largest |Dᵢ|/(cᵢM) on one random problem, and whether its bounds were local ones.
    fn closest_to_the_bound<R: Response>(family: Family, stream: &mut Stream) -> (f64, bool) {
        let (columns, event_rate) =
            (stream.random_range(1..5), 0.02_f64.powf(stream.random()) / 2.0);
        let x =
            Matrix::from_fn(columns, ROWS, |_, _| stream.sample::<f64, _>(StandardNormal).powi(3));
        let y: Vec<f64> =
            (0..ROWS).map(|row| f64::from(row == 0 || stream.random_bool(event_rate))).collect();
        let weight = 1e4_f64.powf(stream.random());
        let weights: Vec<f64> = (0..ROWS).map(|_| weight * stream.random::<f64>()).collect();
        let table = Table::from_rows(x.as_slice(), columns);
        let data =
            Dataset::new(&table, y.as_slice().into(), Some(weights.as_slice().into())).unwrap();
        let cases = Cases::new(data, None).unwrap();

        let model = Model::new(&cases, family, true).unwrap();
        let precision = PrecisionRoot::Diagonal { root: Vector::repeat(columns, 0.4) };
        let prior = Prior { flat: 1, mean: Vector::zeros(columns), precision };
        let solver = Solver {
            model: &model,
            method: Method::Laplace,
            tolerance: 1e-5,
            most_iterations: 200,
            dimension: model.parameters(),
        };
        let expansion = solver.newton(&prior).run(model.start()).unwrap().expansion;
        let likelihood = Likelihood::<R>::new(cases, model.reading.design(&cases).unwrap());
        let remainder = Remainder::new(&likelihood, &expansion).unwrap();

        let (mut space, mut closest) =
            (Gathered { rows: (0..ROWS).collect(), ..Gathered::default() }, 0.0_f64);
        for _ in 0..40 {
            let (reach, nearness) = (3.0 * stream.random::<f64>(), stream.random::<f64>());
            let mut pair = Matrix::from_fn(columns + 1, 2, |_, _| {
                reach * stream.sample::<f64, _>(StandardNormal)
            });
            pair.set_column(1, &pair.column(1).lerp(&pair.column(0), nearness));
            linalg::solve_lower_transposed_each(&expansion.lower, pair.as_mut_slice()).unwrap();
            pair.column_iter_mut().for_each(|mut point| point += &expansion.point);
            let Some((_, spread)) = remainder.quadratic_part(pair.as_slice(), &mut space) else {
                continue;
            };
            remainder.differences(&mut space);
            for (bound, difference) in remainder.bounds.iter().zip(&space.differences) {
                let rounding = 1e-13 * weight;
                closest = closest.max((difference.abs() - rounding) / (bound * spread));
            }
        }
        (closest, remainder.radius.is_finite())
    }

    #[test]
    fn every_difference_obeys_its_bound() {
        let mut stream = Stream::seed_from_u64(0);
        let logit: Vec<_> =
            (0..100).map(|_| closest_to_the_bound::<Logit>(Family::Logit, &mut stream)).collect();
        let probit =
            (0..100).map(|_| closest_to_the_bound::<Probit>(Family::Probit, &mut stream).0);
        let of_kind = |local| {
            logit.iter().filter(|found| found.1 == local).map(|found| found.0).fold(0.0, f64::max)
        };
        // A bound that is never approached would hide a fault in this test.
        for closest in [of_kind(false), of_kind(true), probit.fold(0.0, f64::max)] {
            assert!((0.5..=1.0).contains(&closest), "{closest}");
        }
    }
}
