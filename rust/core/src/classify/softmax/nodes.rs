//! Fixed points for averaging over a standard normal. Each is used with its negative, and together
//! they have exactly the identity as covariance.

use std::cell::RefCell;
use std::sync::Arc;

use crate::special::normal_quantile;
use crate::{Error, Matrix, Result, linalg};

thread_local! {
    /// The sequences of the dimension last used. Making them takes as long as a small fit's pass.
    static KEPT: RefCell<Vec<Arc<Nodes>>> = const { RefCell::new(Vec::new()) };
}

pub struct Nodes {
    /// As columns.
    pub points: Matrix,
    /// The length of the longest.
    pub reach: f64,
}

impl Nodes {
    /// ±√d along each axis: exact for cubics, which is enough for a narrow Gaussian.
    pub fn on_axes(dimension: usize) -> Arc<Self> {
        Self::new(Matrix::from_diagonal_element(dimension, dimension, (dimension as f64).sqrt()))
    }

    pub fn evenly_spread(dimension: usize, count: usize) -> Result<Arc<Self>> {
        let shape = (dimension, count.max(8 * dimension));
        let is_wanted = |nodes: &&Arc<Self>| nodes.points.shape() == shape;
        if let Some(nodes) = KEPT.with_borrow(|kept| kept.iter().find(is_wanted).cloned()) {
            return Ok(nodes);
        }
        let nodes = Self::new(kronecker_sequence(shape.0, shape.1)?);
        KEPT.with_borrow_mut(|kept| {
            kept.retain(|nodes| nodes.points.nrows() == dimension);
            kept.push(nodes.clone());
        });
        Ok(nodes)
    }

    fn new(points: Matrix) -> Arc<Self> {
        let reach = points.column_iter().map(|point| point.norm()).fold(0.0, f64::max);
        Arc::new(Self { points, reach })
    }
}

/// With each coordinate moved to evenly spaced quantiles.
fn kronecker_sequence(dimension: usize, count: usize) -> Result<Matrix> {
    let primes = (2_u32..).filter(|n| (2..=n.isqrt()).all(|divisor| n % divisor != 0));
    let sizes: Vec<f64> =
        (0..count).map(|rank| -normal_quantile((rank as f64 + 0.5) / (2 * count) as f64)).collect();
    let mut nodes = Matrix::zeros(dimension, count);
    for (axis, prime) in primes.take(dimension).enumerate() {
        let places = Vec::from_iter(
            (1..=count).map(|node| (node as f64 * f64::from(prime).sqrt()).fract() - 0.5),
        );
        let mut order = Vec::from_iter(0..count);
        order.sort_unstable_by_key(|&node| std::cmp::Reverse(places[node].abs().to_bits()));
        order
            .into_iter()
            .zip(&sizes)
            .for_each(|(node, size)| nodes[(axis, node)] = size.copysign(places[node]));
    }
    let lower =
        linalg::cholesky(linalg::gram(&nodes)? / count as f64)?.ok_or_else(Error::overflow)?;
    linalg::solve_lower_each(&lower, nodes.as_mut_slice())?;
    Ok(nodes)
}
