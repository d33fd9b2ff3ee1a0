use std::sync::OnceLock;

use glam::DVec2;
use rayon::prelude::*;

use super::{Ball, Chain, Color, Drive, Tally};
use crate::error::ensure;
use crate::physics::{Flight, Law, Swell, World};
use crate::{Error, Result};

/// A simulation at one instant: all that decides its future, and its counts so far.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(crate) law: Law,
    pub(crate) time: f64,
    /// In any order.
    pub(crate) flights: Vec<Flight>,
    /// Colour and species, by id. That of a removed ball stays until its id is used again.
    pub(crate) labels: Vec<(Color, u16)>,
    pub(crate) species: Vec<String>,
    pub(crate) tally: Tally,
    pub(crate) chain: Chain,
    /// While a thermostat or growth acts.
    pub(crate) drive: Option<Drive>,
    /// [`Flight::places_by_id`], once it has been needed.
    pub(crate) places: OnceLock<Vec<u32>>,
}

/// Mass and momentum.
pub(super) fn moments(law: &Law, flight: &Flight) -> [f64; 3] {
    let mass = law.mass(flight);
    [mass, mass * flight.velocity.x, mass * flight.velocity.y]
}

impl Snapshot {
    /// The world and the balls must be valid.
    pub(crate) fn at_start(world: World, balls: &[Ball], species: Vec<String>) -> Self {
        let mass: f64 = balls.iter().map(|ball| ball.mass).sum();
        let mut law = Law::new(world, balls.iter().map(|ball| ball.velocity * (ball.mass / mass)).sum::<DVec2>());
        let mut start = Self {
            flights: balls.iter().zip(0..).map(|(ball, id)| ball.launch(&mut law, id, 0.0)).collect(),
            labels: balls.iter().map(|ball| (ball.color, ball.species)).collect(),
            law,
            time: 0.0,
            species,
            tally: Tally::default(),
            chain: Chain::default(),
            drive: None,
            places: OnceLock::new(),
        };
        start.start_growth();
        start.start_drive();
        start
    }

    /// The flights must have the present radii.
    fn start_growth(&mut self) {
        self.law.swell =
            self.law.growth.map_or_else(Swell::default, |growth| Swell { since: self.time, rate: growth.rate });
    }

    /// The same, but for its flights.
    pub(crate) fn with_flights(&self, flights: Vec<Flight>) -> Self {
        Self {
            law: self.law.clone(),
            time: self.time,
            flights,
            labels: self.labels.clone(),
            species: self.species.clone(),
            tally: self.tally.clone(),
            chain: self.chain,
            drive: self.drive,
            places: OnceLock::new(),
        }
    }

    /// Puts the flights, as they are, under the laws of another world, which must be valid.
    pub(crate) fn set_world(&mut self, world: World) {
        let is_new_growth = world.growth != self.law.growth;
        let is_new_drive = is_new_growth || world.thermostat != self.law.thermostat;
        if is_new_growth {
            self.restart_all(|_, _, velocity| velocity);
        }
        let mut law = Law::new(world, self.law.drift);
        law.swell = self.law.swell;
        for flight in &mut self.flights {
            let kind = law.kind_of(self.labels[flight.id as usize].1);
            *flight = law.enrol(self.law.with_mass(flight).of_kind(kind), self.law.spin(flight));
        }
        self.law = law;
        self.release_jam();
        if is_new_growth {
            self.start_growth();
        }
        if is_new_drive {
            self.start_drive();
        }
    }

    /// Works out the drift afresh, where the world has one.
    pub(crate) fn measure_drift(&mut self) {
        let [mass, x, y] = super::sums(&self.flights, |flight| moments(&self.law, flight));
        self.law.drift = if mass > 0.0 && self.law.keeps_momentum() { DVec2::new(x, y) / mass } else { DVec2::ZERO };
    }

    /// The clock.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The box and its laws.
    pub fn world(&self) -> &World {
        &self.law
    }

    /// The names that [`Ball::species`] refers to.
    pub fn species(&self) -> &[String] {
        &self.species
    }

    /// The number of balls.
    pub fn ball_count(&self) -> usize {
        self.flights.len()
    }

    /// The balls, in the order of their [`ids`](Self::ids). In a periodic box their positions are not
    /// wrapped: see [`World::wrap`].
    pub fn balls(&self) -> Vec<Ball> {
        let mut balls = Vec::new();
        self.copy_balls(&mut balls);
        balls
    }

    /// Like [`balls`](Self::balls), into memory that is used again.
    pub fn copy_balls(&self, balls: &mut Vec<Ball>) {
        let places: Vec<_> = self.places().iter().filter_map(|&place| self.flights.get(place as usize)).collect();
        places.par_iter().with_min_len(8192).map(|flight| self.ball_of(flight)).collect_into_vec(balls);
    }

    /// The centres of the [`balls`](Self::balls).
    pub fn positions(&self) -> Vec<DVec2> {
        self.in_id_order(|flight| flight.position_at(self.time, self.law.gravity))
    }

    /// The velocities of the [`balls`](Self::balls).
    pub fn velocities(&self) -> Vec<DVec2> {
        self.in_id_order(|flight| flight.velocity_at(self.time, self.law.gravity))
    }

    /// The spins of the [`balls`](Self::balls).
    pub fn spins(&self) -> Vec<f64> {
        self.in_id_order(|flight| self.law.spin_at(flight, self.time))
    }

    /// Whether the world has friction, or a ball has been given spin.
    pub fn has_spin(&self) -> bool {
        self.law.has_spin()
    }

    fn in_id_order<T>(&self, value: impl Fn(&Flight) -> T) -> Vec<T> {
        self.places().iter().filter_map(|&place| self.flights.get(place as usize)).map(value).collect()
    }

    /// The ids in use, in order. They count from 0 without a gap until a ball is removed.
    pub fn ids(&self) -> Vec<u32> {
        if self.flights.len() == self.labels.len() {
            return (0..self.flights.len() as u32).collect();
        }
        (0..).zip(self.places()).filter(|(_, place)| **place != Flight::NOWHERE).map(|(id, _)| id).collect()
    }

    /// The ball with this id.
    ///
    /// # Errors
    /// If there is none.
    pub fn ball(&self, id: u32) -> Result<Ball> {
        self.place_of(id).map(|place| self.ball_of(&self.flights[place]))
    }

    /// The id of the ball whose edge is nearest to a point, and the gap to it, which is negative inside.
    /// It looks at every ball.
    pub fn nearest_ball(&self, point: DVec2, except: Option<u32>) -> Option<(u32, f64)> {
        let others = self.flights.iter().zip(self.discs()).filter(|(flight, _)| Some(flight.id) != except);
        let gaps =
            others.map(|(flight, (centre, radius))| (flight.id, self.law.nearest(centre - point).length() - radius));
        gaps.min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))
    }

    pub(crate) fn places(&self) -> &[u32] {
        self.places.get_or_init(|| Flight::places_by_id(&self.flights))
    }

    pub(super) fn place_of(&self, id: u32) -> Result<usize> {
        let place = self.places().get(id as usize).filter(|&&place| place != Flight::NOWHERE);
        place.map(|&place| place as usize).ok_or(Error::NoSuchBall(id))
    }

    #[inline]
    pub(crate) fn ball_of(&self, flight: &Flight) -> Ball {
        let (color, species) = self.labels[flight.id as usize];
        Ball {
            position: flight.position_at(self.time, self.law.gravity),
            velocity: flight.velocity_at(self.time, self.law.gravity),
            spin: self.law.spin_at(flight, self.time),
            radius: self.law.swell.radius(flight, self.time),
            mass: self.law.mass(flight),
            color,
            species,
        }
    }

    /// Each ball's centre and radius, in the order of `flights`.
    pub(crate) fn discs(&self) -> impl Iterator<Item = (DVec2, f64)> + Clone + Sync {
        self.flights
            .iter()
            .map(|flight| (flight.position_at(self.time, self.law.gravity), self.law.swell.radius(flight, self.time)))
    }

    /// Collisions between two balls so far.
    pub fn ball_collisions(&self) -> u64 {
        self.tally.ball_collisions
    }

    /// Collisions with walls and obstacles so far. A corner counts twice.
    pub fn wall_collisions(&self) -> u64 {
        self.tally.wall_collisions
    }

    /// A hash of every ball's flight. Equal hashes mean equal runs.
    pub fn state_hash(&self) -> u64 {
        // Each term includes its id, so a sum needs no sorting.
        self.flights.par_iter().with_min_len(4096).map(|flight| self.law.hash(flight)).reduce(|| 0, u64::wrapping_add)
    }

    /// The deepest overlap of two balls, or of a ball and a boundary, as a share of the contact distance.
    pub fn max_overlap(&self) -> f64 {
        super::max_overlap(&self.law, self.discs(), self.time)
    }

    /// Checks a snapshot that came from a file.
    pub(super) fn validate(&self) -> Result<()> {
        let count = self.flights.len();
        ensure!(
            self.time >= 0.0 && self.time.is_finite() && self.labels.len() >= count,
            "its clock or its ball count is wrong"
        );
        ensure!((Chain::FIRST_LIMIT..=Chain::LAST_LIMIT).contains(&self.chain.depth_limit), "its depth limit is wrong");
        let Swell { since, rate } = self.law.swell;
        let is_due = self.drive.is_none_or(|Drive { last, next, lead_time, .. }| {
            (last..next).contains(&self.time) && (0.0..=next - last).contains(&lead_time)
        });
        let can_grow = self.drive.is_some() && self.law.growth.is_some() && (0.0..=self.time).contains(&since);
        ensure!(is_due && (rate == 0.0 || rate > 0.0 && can_grow), "its thermostat's or growth's clock is wrong");
        let mut seen = vec![false; self.labels.len()];
        for flight in &self.flights {
            let fresh = seen.get_mut(flight.id as usize).is_some_and(|seen| !std::mem::replace(seen, true));
            ensure!(fresh && (0.0..=self.time).contains(&flight.time), "ball {} has a wrong id or time", flight.id);
            let ball = self.ball_of(flight);
            ensure!(usize::from(ball.species) < self.species.len(), "ball {} has no species", flight.id);
            // A run may take a ball further and faster than a scene may start it.
            let is_finite = ball.position.is_finite() && ball.velocity.is_finite() && ball.spin.is_finite();
            ensure!(is_finite, "ball {} is nowhere", flight.id);
            Ball { position: DVec2::ZERO, velocity: DVec2::ZERO, spin: 0.0, ..ball }.validate()?;
            ball.validate_size_in(&self.law)?;
        }
        Ok(())
    }

    /// A typical speed: of the balls now or, under gravity, after a fall.
    pub(crate) fn typical_speed(&self) -> f64 {
        let square =
            |flight: &Flight| flight.velocity.length_squared() + self.law.gravity.abs() * self.law.size.y / 2.0;
        (super::sums(&self.flights, |flight| [square(flight)])[0] / self.flights.len().max(1) as f64).sqrt()
    }

    /// Roughly how often a ball hits another, by Enskog's theory.
    pub(crate) fn collision_rate(&self) -> f64 {
        let [radii, squares] = super::sums(&self.flights, |flight| [flight.radius, flight.radius * flight.radius]);
        collisions_a_length(self.law.size, radii, std::f64::consts::PI * squares) * self.typical_speed()
    }
}

/// The inverse of the mean free path by Enskog's theory, from the sums of the balls' radii and areas.
pub(super) fn collisions_a_length(box_size: DVec2, radii: f64, area: f64) -> f64 {
    let cover = area / box_size.element_product();
    let contact = (1.0 - 7.0 / 16.0 * cover) / ((1.0 - cover) * (1.0 - cover)).max(1e-2);
    5.0 * radii / box_size.element_product() * contact
}
