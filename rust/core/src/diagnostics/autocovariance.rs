//! cₜ = Σ xᵢxᵢ₊ₜ / (mn), summed within each of m centred chains of n draws.

use realfft::RealFftPlanner;

use super::sums::dot;
use crate::Result;

/// cₜ at one lag, for chains of `length` draws laid end to end.
pub fn at_lag(values: &[f64], length: usize, lag: usize) -> f64 {
    // One long product, less the few pairs that span two chains, beats a short one for each chain.
    let across = |join: usize| (join..join + lag).map(|index| values[index - lag] * values[index]);
    let spanning: f64 =
        (length..values.len()).step_by(length).map(|join| across(join).sum::<f64>()).sum();
    (dot(&values[..values.len() - lag], &values[lag..]) - spanning) / values.len() as f64
}

/// cₜ for every t below `lags`, in O(log lags) time a draw and O(lags) memory.
///
/// Chains are cut into blocks of `lags` draws, padded to twice that. A block pairs only with itself
/// and the one before, and a shift by one block multiplies frequency k by (−1)ᵏ. So the spectrum
/// is Σⱼ Xⱼ · conj(Xⱼ + (−1)ᵏXⱼ₋₁), and one inverse transform serves all blocks of all chains.
pub fn by_transform(
    values: &[f64],
    length: usize,
    lags: usize,
    planner: &mut RealFftPlanner<f64>,
    poll: fn() -> Result<()>,
) -> Result<Vec<f64>> {
    let forward = planner.plan_fft_forward(2 * lags);
    let (mut padded, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
    let [mut current, mut previous, mut spectrum] = [(); 3].map(|()| forward.make_output_vec());
    for chain in values.chunks_exact(length) {
        for (index, block) in chain.chunks(lags).enumerate() {
            poll()?;
            padded[..block.len()].copy_from_slice(block);
            padded[block.len()..].fill(0.0);
            forward
                .process_with_scratch(&mut padded, &mut current, &mut scratch)
                .expect("the plan made these buffers");
            let signs = if index == 0 { [0.0; 2] } else { [1.0, -1.0] };
            let terms = spectrum.iter_mut().zip(&current).zip(&previous);
            for (frequency, ((sum, now), before)) in terms.enumerate() {
                *sum += now * (now + before * signs[frequency % 2]).conj();
            }
            std::mem::swap(&mut current, &mut previous);
        }
    }
    drop((current, previous, scratch));
    planner
        .plan_fft_inverse(2 * lags)
        .process(&mut spectrum, &mut padded)
        .expect("a finite real series has a spectrum that is real at both ends");
    let scale = (2.0 * lags as f64 * values.len() as f64).recip();
    Ok(padded[..lags].iter().map(|sum| sum * scale).collect())
}
