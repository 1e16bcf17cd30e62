//! Σ f(xᵢ, yᵢ) in a fixed number of lanes, so that every instruction set gives the same bits.

const LANES: usize = 16;

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    sum_pairs(left, right, |x, y| x * y)
}

/// The mean less the first value: exactly zero for a constant series.
pub fn mean_offset(values: &[f64]) -> f64 {
    let first = values[0];
    sum_pairs(values, values, |x, _| x - first) / values.len() as f64
}

/// The sample variance: exactly zero for a constant series.
pub fn variance(values: &[f64]) -> f64 {
    let (first, offset) = (values[0], mean_offset(values));
    sum_pairs(values, values, |x, _| (x - first - offset).powi(2)) / (values.len() - 1) as f64
}

/// Sums over two slices of one length.
fn sum_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (left, left_rest) = left.as_chunks::<LANES>();
    let (right, right_rest) = right.as_chunks::<LANES>();
    let lanes = pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            left.iter().zip(right).fold([0.0; LANES], |sums, (x, y)| {
                std::array::from_fn(|lane| sums[lane] + term(x[lane], y[lane]))
            })
        },
    );
    let rest = left_rest.iter().zip(right_rest).map(|(&x, &y)| term(x, y));
    lanes.iter().sum::<f64>() + rest.sum::<f64>()
}
