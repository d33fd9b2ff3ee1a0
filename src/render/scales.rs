//! The scales of arrows, colours and histograms. They are set once for a scene, so that a change can be seen.

use crate::Snapshot;
use crate::measure::top_speed;

/// An arrow of the mean speed is this many mean radii long.
const ARROW_RADII: f64 = 3.0;
/// The longest arrow crosses at most this share of the box.
const LONGEST_ARROW: f64 = 0.25;
/// The colours end at this share of the histogram, where few balls are left.
const COLORED_SPEEDS: f64 = 0.7;
/// So many balls tell the speeds of all.
const SAMPLE: usize = 20_000;

#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scales {
    /// An arrow shows how far its ball would fly in this time.
    pub arrow_time: f64,
    /// A ball of this mass has a momentum arrow as long as its velocity arrow.
    pub arrow_mass: f64,
    /// Where a histogram of speeds ends.
    pub top_speed: f64,
}

impl Scales {
    pub fn of(snapshot: &Snapshot) -> Self {
        let world = snapshot.world();
        let balls = sample(snapshot);
        let count = balls.len() as f64;
        // Balls that are yet to fall count with about half the speed that they will reach.
        let falling = (world.gravity.abs() * world.size.y / 2.0).sqrt();
        let speeds = || balls.iter().map(|ball| ball.velocity.length().max(falling));
        let typical = ARROW_RADII * balls.iter().map(|ball| ball.radius).sum::<f64>() / speeds().sum::<f64>();
        let arrow_time = typical.min(LONGEST_ARROW * world.size.max_element() / speeds().fold(0.0, f64::max));
        let is_still = !arrow_time.is_normal();
        Self {
            arrow_time: if is_still { 1.0 } else { round_down(arrow_time) },
            arrow_mass: if count > 0.0 { balls.iter().map(|ball| ball.mass).sum::<f64>() / count } else { 1.0 },
            top_speed: if is_still { world.size.max_element() / 2.0 } else { top_speed(&snapshot.law, &balls) },
        }
    }

    /// The speed that has the last colour.
    pub fn top_colored_speed(&self) -> f64 {
        COLORED_SPEEDS * self.top_speed
    }
}

/// All balls, or enough of them for a smooth histogram.
pub(crate) fn sample(snapshot: &Snapshot) -> Vec<crate::Ball> {
    let flights = snapshot.flights.iter().step_by((snapshot.ball_count() / SAMPLE) | 1);
    flights.map(|flight| snapshot.ball_of(flight)).collect()
}

/// The greatest of 1, 2 and 5 times a power of ten that is no more than this positive value.
pub(crate) fn round_down(value: f64) -> f64 {
    let decade = 10f64.powf(value.log10().floor());
    [5.0, 2.0].into_iter().map(|step| step * decade).find(|&round| round <= value).unwrap_or(decade)
}

/// The least of 1, 1.5, 2, 3, 4, 6 and 8 times a power of ten that is no less than this value; 1 if it is not positive.
pub(crate) fn round_up(value: f64) -> f64 {
    let decade = 10f64.powf(value.log10().floor());
    let mut rounds = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0].into_iter().map(|step| step * decade);
    rounds.find(|&round| round >= value && round > 0.0).unwrap_or(1.0)
}
