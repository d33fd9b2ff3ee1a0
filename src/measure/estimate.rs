//! The mean of a correlated series, its error, and whether to trust them.

/// The fewest blocks that give an error bar worth having.
pub(crate) const BLOCKS: usize = 16;
/// A longer series is first averaged down to this, so that its correlations are quick to sum.
const MOST_SAMPLES: usize = 1024;
/// With fewer correlation times than this, the error bar is likely to be too small.
const LEAST_CORRELATION_TIMES: f64 = 50.0;
/// A start that differs from the second half by this many errors is a drift. A short series needs more.
/// Equilibrium then gives under 5% false alarms; see the tests.
const DRIFT_ERRORS: f64 = 3.3;
const SHORT_SERIES_SAMPLES: f64 = 9.0;
/// An end that runs away, as in a jam, hides in the second half's variance. It is held against the first half, with this
/// many times the errors, so that it adds next to no false alarms.
const RUNAWAY_FACTOR: f64 = 3.0;
/// Differences under this share of the mean are rounding.
const ROUNDING: f64 = 1e-10;

/// A mean over time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Its standard error.
    pub error: f64,
    /// The start differs from the second half, or the end from the first, by more than chance explains.
    pub drifts: bool,
    /// The integrated correlation time, in samples: ½ if they are independent.
    pub correlation_time: f64,
    /// The series spans too few correlation times for its error to be trusted.
    pub too_short: bool,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The means of so many stretches of nearly equal length, or else the values themselves.
fn in_blocks(values: &[f64], most: usize) -> Vec<f64> {
    let blocks = most.min(values.len());
    let edge = |block: usize| block * values.len() / blocks;
    (0..blocks).map(|block| mean(&values[edge(block)..edge(block + 1)])).collect()
}

/// The variance of the mean of independent values.
fn variance_of_mean(values: &[f64]) -> f64 {
    let centre = mean(values);
    let count = values.len() as f64;
    values.iter().map(|value| (value - centre) * (value - centre)).sum::<f64>() / (count * (count - 1.0))
}

/// The variance of the mean of a correlated series: covariances are summed for as long as those of two lags
/// together are positive (Geyer, Statistical Science 7, 473, 1992).
fn correlated_variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    let count = values.len() as f64;
    let covariance =
        |lag: usize| values.iter().zip(&values[lag..]).map(|(a, b)| (a - centre) * (b - centre)).sum::<f64>() / count;
    let mut sum = covariance(0) + 2.0 * covariance(1);
    let mut lags = 3.0;
    for lag in (2..values.len() / 4).step_by(2) {
        let pair = covariance(lag) + covariance(lag + 1);
        if pair <= 0.0 {
            break;
        }
        sum += 2.0 * pair;
        lags += 4.0;
    }
    // Taking off the series' own mean has lowered each covariance by the variance that is sought.
    (sum / (count - lags).max(1.0)).max(variance_of_mean(&in_blocks(values, BLOCKS)))
}

fn drifts(values: &[f64]) -> bool {
    let reversed = Vec::from_iter(values.iter().rev().copied());
    start_differs(values, DRIFT_ERRORS) || start_differs(&reversed, RUNAWAY_FACTOR * DRIFT_ERRORS)
}

/// The noise is judged from the second half, less its trend, so that a transient cannot hide in its own variance.
fn start_differs(values: &[f64], errors: f64) -> bool {
    let late = &values[values.len() / 2..];
    let count = late.len() as f64;
    let from_middle = |index: usize| index as f64 - (count - 1.0) / 2.0;
    let moment: f64 = late.iter().enumerate().map(|(index, value)| from_middle(index) * value).sum();
    let slope = if late.len() > 3 { moment * 12.0 / (count * (count * count - 1.0)) } else { 0.0 };
    let level: Vec<_> = late.iter().enumerate().map(|(index, value)| value - slope * from_middle(index)).collect();
    let variance = correlated_variance(&level);
    let independent = count * (variance_of_mean(&level) / variance).min(1.0);
    let errors = errors * (1.0 + SHORT_SERIES_SAMPLES / independent.max(1.0));
    [2, 4, 8, 16].into_iter().any(|part| {
        let early = &values[..(values.len() / part).max(1)];
        let error = (variance * (1.0 + count / early.len() as f64)).sqrt();
        (mean(early) - mean(late)).abs() > (errors * error).max(ROUNDING * mean(late).abs())
    })
}

impl Estimate {
    /// From samples at even intervals, which may be correlated. `None` for fewer than four.
    pub fn of_samples(samples: &[f64]) -> Option<Self> {
        Self::of_weighted(&Vec::from_iter(samples.iter().map(|&sample| (sample, 1.0))))
    }

    /// From values and their weights, such as the times that they last. Those without weight are left out.
    pub(crate) fn of_weighted(samples: &[(f64, f64)]) -> Option<Self> {
        let (values, weights): (Vec<_>, Vec<_>) = samples.iter().copied().filter(|sample| sample.1 > 0.0).unzip();
        if values.len() < 4 {
            return None;
        }
        let centre = weighted_mean(samples);
        let mean_weight = mean(&weights);
        let deviation = |(value, weight): (&f64, &f64)| (value - centre) * weight / mean_weight;
        let deviations: Vec<_> = values.iter().zip(&weights).map(deviation).collect();
        let blocks = in_blocks(&deviations, MOST_SAMPLES);
        let variance = correlated_variance(&blocks);
        let is_constant = variance.sqrt() <= ROUNDING * centre.abs();
        let correlation_time =
            if is_constant { 0.5 } else { (0.5 * variance / variance_of_mean(&deviations)).max(0.5) };
        let count = values.len() as f64;
        // Chance alone can make independent samples seem this correlated.
        let by_chance = 0.5 + 4.5 / count.sqrt();
        Some(Self {
            mean: centre,
            error: variance.sqrt(),
            drifts: drifts(&in_blocks(&values, MOST_SAMPLES)),
            correlation_time,
            too_short: correlation_time > by_chance.max(count / LEAST_CORRELATION_TIMES),
        })
    }

    /// From independent values. `None` for fewer than four.
    pub fn of_blocks(blocks: &[f64]) -> Option<Self> {
        let error = variance_of_mean(blocks).sqrt();
        Self::of_samples(blocks).map(|estimate| Self { error, correlation_time: 0.5, too_short: false, ..estimate })
    }
}

pub(super) fn weighted_mean(samples: &[(f64, f64)]) -> f64 {
    let counted = || samples.iter().filter(|sample| sample.1 > 0.0);
    let weight: f64 = counted().map(|sample| sample.1).sum();
    counted().map(|sample| sample.0 * sample.1).sum::<f64>() / weight
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::Random;

    const TRIALS: u64 = 1000;

    /// Estimates of series with mean 0 and variance 1, in which each value keeps this share of the last.
    fn trials(count: usize, memory: f64, added: impl Fn(f64) -> f64) -> Vec<Estimate> {
        let trial = |seed: u64| {
            let mut random = Random::new(&[seed]);
            let mut normal = || random.rayleigh() * random.direction().x;
            let mut value = normal();
            let mut next = |index: usize| {
                value = memory * value + (1.0 - memory * memory).sqrt() * normal();
                value + added(index as f64 / count as f64)
            };
            Estimate::of_samples(&Vec::from_iter((0..count).map(&mut next))).unwrap()
        };
        (0..TRIALS).map(trial).collect()
    }

    fn share(estimates: &[Estimate], test: impl Fn(&Estimate) -> bool) -> f64 {
        estimates.iter().filter(|estimate| test(estimate)).count() as f64 / TRIALS as f64
    }

    #[test]
    fn equilibrium_has_honest_errors_and_few_false_alarms() {
        for (count, memory) in [(8, 0.0), (16, 0.0), (16, 0.3), (128, 0.0), (128, 0.5), (128, 0.8), (2000, 0.95)] {
            let estimates = trials(count, memory, |_| 0.0);
            let alarms = share(&estimates, |estimate| estimate.drifts);
            let covered = share(&estimates, |estimate| estimate.mean.abs() < 2.0 * estimate.error);
            assert!(alarms <= 0.05 && (0.89..0.99).contains(&covered), "{count}, {memory}: {alarms}, {covered}");
            assert!(
                memory > 0.0 || share(&estimates, |estimate| estimate.too_short) <= 0.05,
                "{count}: {}",
                share(&estimates, |estimate| estimate.too_short)
            );
        }
    }

    #[test]
    fn a_series_of_few_correlation_times_is_too_short() {
        assert!(share(&trials(128, 0.95, |_| 0.0), |estimate| estimate.too_short) > 0.98);
    }

    #[test]
    fn an_end_that_runs_away_is_a_drift() {
        let estimates = trials(8, 0.0, |time| if time > 0.8 { 1e4 } else { 0.0 });
        assert_eq!(share(&estimates, |estimate| estimate.drifts), 1.0);
    }

    #[test]
    fn early_transients_and_ramps_are_drifts() {
        let drifting = |added: fn(f64) -> f64| share(&trials(128, 0.0, added), |estimate| estimate.drifts);
        assert_eq!(drifting(|time| 1e4 * (-50.0 * time).exp()), 1.0);
        assert!(drifting(|time| 6.0 * (-20.0 * time).exp()) > 0.95 && drifting(|time| 3.0 * time) > 0.95);
    }
}
