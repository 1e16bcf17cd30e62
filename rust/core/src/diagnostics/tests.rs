use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::sort::{Run, sort};
use super::*;
use crate::special::normal_quantile;

/// A unit-variance AR(1) series that moves with probability `acceptance` and otherwise repeats.
fn autoregression(length: usize, correlation: f64, acceptance: f64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(length as u64);
    let mut state: f64 = random.sample(StandardNormal);
    let step = |_| {
        if random.random_bool(acceptance) {
            let noise: f64 = random.sample(StandardNormal);
            state = correlation * state + (1.0 - correlation * correlation).sqrt() * noise;
        }
        state
    };
    (0..length).map(step).collect()
}

fn row(series: &[f64], chains: usize) -> [f64; 4] {
    let found = diagnose(series, chains, 1).unwrap();
    [found.r_hat[0], found.ess_bulk[0], found.ess_tail[0], found.mcse[0]]
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(x, y): (&f64, &f64)| (x - y).abs() <= tolerance * y.abs().max(1.0);
    assert!(found.iter().zip(expected).all(close), "{found:?} is not {expected:?}");
}

#[test]
fn results_equal_those_of_arviz() {
    // From ArviZ 0.23, on 3 chains of an integer recurrence with ties and repeats.
    let cases = [
        (4, [1.95444162243, 12.9501749526, 12.9501749526, 3.25460634947]),
        (11, [1.44369709282, 12.0875167079, 14.7783251232, 3.13329971927]),
        (200, [1.02352064831, 94.2901422072, 124.62399931, 1.07236230737]),
        (201, [1.02437230728, 99.1751922522, 110.35458875, 1.04222066597]),
    ];
    for (draws, expected) in cases {
        let mut state = 0;
        let step = |index: i32| {
            state = state * 3 / 4 + if index % 3 == 0 { index * index % 101 } else { 7 };
            f64::from(state / 3)
        };
        let series: Vec<f64> = (0..3 * draws).map(step).collect();
        assert_close(&row(&series, 3), &expected, 1e-10);
    }
}

#[test]
fn autocovariances_follow_their_definition() {
    for (length, lags) in [(2, 2), (17, 4), (64, 64), (100, 128), (333, 32)] {
        let values = autoregression(3 * length, 0.8, 1.0);
        let plain = |lag: usize| {
            let within = (0..values.len()).filter(|index| index % length + lag < length);
            within.map(|index| values[index] * values[index + lag]).sum::<f64>()
                / values.len() as f64
        };
        let expected: Vec<f64> = (0..lags.min(length)).map(plain).collect();
        let direct = (0..expected.len()).map(|lag| autocovariance::at_lag(&values, length, lag));
        assert_close(&direct.collect::<Vec<_>>(), &expected, 1e-12);
        let planner = &mut RealFftPlanner::new();
        let transformed = autocovariance::by_transform(&values, length, lags, planner, || Ok(()));
        assert_close(&transformed.unwrap(), &expected, 1e-12);
    }
}

#[test]
fn the_radix_sort_agrees_with_a_comparison_sort() {
    let shapes: [fn(f64) -> f64; 5] = [|x| x, |x| x.powi(-9), f64::round, |x| x * 1e-320, |_| 1.0];
    let small = [0, 1, 2, 1000].into_iter().flat_map(|length| shapes.map(|shape| (length, shape)));
    for (length, shape) in small.chain([(600_000, shapes[0])]) {
        let mut values: Vec<f64> =
            autoregression(length, 0.0, 1.0).into_iter().map(shape).collect();
        let mut runs: Vec<Run> =
            values.iter().map(|&value| Run { value, ..Run::default() }).collect();
        sort(&mut runs, &mut Vec::new()).unwrap();
        values.sort_by(f64::total_cmp);
        assert!(runs.iter().map(|run| run.value).eq(values));
    }
}

#[test]
fn scores_follow_their_definition_before_and_after_folding() {
    let plain = |values: &[f64]| -> Vec<f64> {
        let score = |value: &f64| {
            let below = values.iter().filter(|&other| other < value).count() as f64;
            let ties = values.iter().filter(|&other| other == value).count() as f64;
            normal_quantile((below + (ties + 1.0) / 2.0 - 0.375) / 200.25)
        };
        values.iter().map(score).collect()
    };
    let values: Vec<f64> =
        autoregression(200, 0.5, 0.4).iter().map(|x| (9.0 * x).round()).collect();
    let mut sorted = values.clone();
    sorted.sort_by(f64::total_cmp);
    let folded: Vec<f64> =
        values.iter().map(|x| (x - sorted[99].midpoint(sorted[100])).abs()).collect();

    let (mut ranking, scores, mut found) = (Ranking::default(), NormalScores::new(200), [0.0; 200]);
    ranking.rank(&values, 200).unwrap();
    ranking.write_scores(&scores, &mut found).unwrap();
    assert_close(&found, &plain(&values), 1e-14);
    ranking.fold();
    ranking.write_scores(&scores, &mut found).unwrap();
    assert_close(&found, &plain(&folded), 1e-14);
}

#[test]
fn an_autoregression_has_its_known_effective_size() {
    for correlation in [-0.3, 0.0, 0.7, 0.97] {
        let series = autoregression(160_000, correlation, 1.0);
        let expected = 160_000.0 * (1.0 - correlation) / (1.0 + correlation);
        // A window of w lags has relative variance 4w/N, and w is about 3τ + 5.
        let tolerance = 4.0 * (12.0 / expected + 20.0 / 160_000.0).sqrt();
        let [r_hat, ess_bulk, _, mcse] = row(&series, 4);
        assert_close(
            &[effective_size(&series, 4), ess_bulk, mcse.powi(-2)],
            &[expected; 3],
            tolerance,
        );
        assert!(r_hat < 1.01);
    }
}

#[test]
fn parameters_are_diagnosed_apart() {
    let draws = autoregression(2 * 51 * 37, 0.99, 0.5);
    let all = diagnose(&draws, 2, 37).unwrap();
    for index in 0..37 {
        let column: Vec<f64> = draws.iter().copied().skip(index).step_by(37).collect();
        let together =
            [&all.r_hat, &all.ess_bulk, &all.ess_tail, &all.mcse].map(|field| field[index]);
        assert_eq!(together, row(&column, 2));
    }
}

#[test]
fn units_do_not_matter() {
    let series = autoregression(404, 0.5, 1.0);
    for unit in [1e-300, 1e-20, 1e300] {
        let scaled: Vec<f64> = series.iter().map(|value| value * unit).collect();
        let [r_hat, ess_bulk, ess_tail, mcse] = row(&scaled, 4);
        assert_close(&[ess_bulk, ess_tail, mcse / unit], &row(&series, 4)[1..], 1e-10);
        // Rounding decides whether the two draws around the median tie once folded.
        assert_close(&[r_hat], &row(&series, 4), 1e-3);
        assert_close(&[effective_size(&scaled, 4)], &[effective_size(&series, 4)], 1e-10);
    }
}

#[test]
fn one_drifting_chain_is_caught() {
    assert!(row(&(0..100).map(f64::from).collect::<Vec<_>>(), 1)[0] > 1.5);
}

#[test]
fn constant_and_stuck_chains_are_told_apart() {
    assert_eq!(row(&[0.1; 22], 2), [1.0, 22.0, 22.0, 0.0]);
    assert_eq!(effective_size(&[0.1; 22], 2), 22.0);
    let [r_hat, ess_bulk, ess_tail, mcse] = row(&[[0.1; 99], [0.7; 99]].concat(), 2);
    assert_eq!(r_hat, f64::INFINITY);
    assert!(ess_bulk < 3.0 && ess_tail.is_finite() && mcse > 0.1);
}

#[test]
fn short_or_non_finite_chains_give_nan() {
    let spoiled = |bad| [1.0, 2.0, bad, 4.0, 5.0];
    for series in [&[][..], &[1.0, 2.0, 3.0], &spoiled(f64::NAN), &spoiled(f64::INFINITY)] {
        assert!(row(series, 1).iter().all(|value| value.is_nan()));
        assert!(effective_size(series, 1).is_nan());
    }
}

#[test]
fn shapes_are_checked() {
    assert!(diagnose(&[0.0; 9], 2, 1).is_err() && diagnose(&[0.0; 9], 1, 0).is_err());
    assert!(diagnose(&[], 0, 1).is_err());
    assert!(diagnose(&[], 4, 0).unwrap().r_hat.is_empty());
    assert!(effective_size(&[0.0; 9], 2).is_nan() && effective_size(&[0.0; 9], 0).is_nan());
}
