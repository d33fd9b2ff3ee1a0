//! Means over a run, from its readings. The summary and `averages.csv` both take them from here.

use super::estimate::weighted_mean;
use super::{Averages, Estimate, Gauge};
use crate::World;

/// The averages between each reading and the next, and how long that lasted.
pub(super) struct Intervals(Vec<(Averages, f64)>);

impl Intervals {
    pub fn new(readings: &[Gauge], world: &World) -> Self {
        Self(readings.windows(2).map(|pair| (pair[1].since(&pair[0], world), pair[1].time - pair[0].time)).collect())
    }

    /// Each interval's value, where it has one, and its weight.
    fn samples(&self, quantity: impl Fn(&Averages) -> Option<f64>) -> Vec<(f64, f64)> {
        self.0.iter().filter_map(|(averages, duration)| Some((quantity(averages)?, *duration))).collect()
    }

    pub fn mean(&self, quantity: impl Fn(&Averages) -> Option<f64>) -> Option<f64> {
        Some(weighted_mean(&self.samples(quantity))).filter(|mean| mean.is_finite())
    }

    pub fn estimate(&self, quantity: impl Fn(&Averages) -> Option<f64>) -> Option<Estimate> {
        Estimate::of_weighted(&self.samples(quantity))
    }
}
