//! Changes that a user makes to a running simulation. None leaves an overlap.

use glam::DVec2;

use super::finder::Finder;
use super::snapshot::moments;
use super::{Ball, ExactSum, Neighbours, Snapshot};
use crate::error::ensure;
use crate::physics::{Flight, Law, World};
use crate::{Error, Result};

/// Balls that touch may overlap by this share through rounding, and their positions can still be set again.
const TOUCHING: f64 = 1e-9;

/// A change to a simulation, at its present time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Adds a ball, with the lowest id that is free.
    Add(Ball),
    /// Removes the ball with this id. The others keep theirs.
    Remove(u32),
    /// Gives the ball with this id this much more momentum.
    Push(u32, DVec2),
    /// Gives the ball with this id a new velocity.
    Throw(u32, DVec2),
    /// Puts the ball with this id somewhere else.
    Move(u32, DVec2),
    /// Gives the balls within `radius` of `centre` this much more velocity, fading towards the rim.
    Stir {
        /// The middle of the stirred patch.
        centre: DVec2,
        /// Its size.
        radius: f64,
        /// What a ball in the middle gains.
        velocity: DVec2,
    },
    /// Multiplies the kinetic energy by this factor.
    Heat(f64),
    /// Sets [`World::gravity`].
    Gravity(f64),
    /// Sets the restitution as [`Overrides::restitution`](crate::Overrides::restitution) does.
    Restitution(f64),
    /// Sets [`World::restitution`] and [`World::wall_restitution`], each to its own value.
    Restitutions {
        /// Between two balls.
        balls: f64,
        /// Between a ball and a wall.
        walls: f64,
    },
    /// Gives every ball a new velocity, in the order of their ids.
    Velocities(Vec<DVec2>),
    /// Puts every ball somewhere else, in the order of their ids.
    Positions(Vec<DVec2>),
    /// Replaces every ball, in the order of their ids.
    Balls(Vec<Ball>),
    /// Gives the ball with this id a new spin.
    Spin(u32, f64),
    /// Gives every ball a new spin, in the order of their ids.
    Spins(Vec<f64>),
    /// Sets the friction as [`Overrides::friction`](crate::Overrides::friction) does.
    Friction(f64),
    /// Sets all laws, walls and obstacles. The box must stay as it is, and the balls must fit.
    World(Box<World>),
}

impl Edit {
    /// What this makes of a world, if it is an edit of the world.
    pub(crate) fn of_world(&self, world: &World) -> Option<World> {
        Some(match *self {
            Self::Gravity(gravity) => World { gravity, ..world.clone() },
            Self::Restitution(e) => world.clone().with_ball_restitution(e),
            Self::Restitutions { balls, walls } => {
                World { restitution: balls, wall_restitution: walls, ..world.clone() }
            }
            Self::Friction(friction) => world.clone().with_ball_friction(friction),
            Self::World(ref world) => World::clone(world),
            _ => return None,
        })
    }
}

/// Makes the edits of one instant. Each of its parts is worked out when one first needs it.
#[derive(Default)]
pub(crate) struct Editor {
    finder: Option<Finder>,
    /// Of [`moments`], where the drift needs them.
    totals: Option<[ExactSum; 3]>,
    /// No id below this is free.
    lowest_free: usize,
}

impl Editor {
    /// Makes the change, or else changes nothing.
    pub fn apply(&mut self, state: &mut Snapshot, edit: &Edit) -> Result<()> {
        match *edit {
            Edit::Add(ball) => self.add(state, ball).map(drop),
            Edit::Remove(id) => self.remove(state, id),
            Edit::Push(id, impulse) => {
                let ball = state.ball(id)?;
                self.apply(state, &Edit::Throw(id, ball.velocity + impulse / ball.mass))
            }
            Edit::Throw(id, velocity) => {
                let thrown = Ball { velocity, ..state.ball(id)? };
                self.update_balls(state, &[(id, thrown)])
            }
            Edit::Move(id, position) => {
                let moved = Ball { position, ..state.ball(id)? };
                self.claim_room(state, id, &moved)?;
                self.update_balls(state, &[(id, moved)])
            }
            Edit::Stir { centre, radius, velocity } => {
                ensure!(centre.is_finite() && radius >= 0.0, "a stir needs a finite centre and a radius of 0 or more");
                let stirred = |id: u32| {
                    let ball = state.ball(id).ok()?;
                    let share = 1.0 - state.law.nearest(ball.position - centre).length_squared() / (radius * radius);
                    (share > 0.0).then(|| (id, Ball { velocity: ball.velocity + velocity * share, ..ball }))
                };
                let near = self.finder(state).around(&state.law, centre, radius);
                let changes: Vec<_> = near.into_iter().filter_map(stirred).collect();
                self.update_balls(state, &changes)
            }
            Edit::Velocities(ref velocities) => {
                let changes = state.each_with(velocities, |ball, velocity| Ball { velocity, ..ball })?;
                self.update_balls(state, &changes)
            }
            Edit::Positions(ref positions) => {
                let changes = state.each_with(positions, |ball, position| Ball { position, ..ball })?;
                check_placement(state, &changes)?;
                self.finder = None;
                self.update_balls(state, &changes)
            }
            Edit::Spin(id, spin) => self.update_balls(state, &[(id, Ball { spin, ..state.ball(id)? })]),
            Edit::Spins(ref spins) => {
                let changes = state.each_with(spins, |ball, spin| Ball { spin, ..ball })?;
                self.update_balls(state, &changes)
            }
            Edit::Balls(ref balls) => {
                let changes = state.each_with(balls, |_, ball| ball)?;
                for ball in balls {
                    ensure!(usize::from(ball.species) < state.species.len(), "there is no species {}", ball.species);
                    ball.validate().and(ball.validate_size_in(&state.law))?;
                }
                check_placement(state, &changes)?;
                self.finder = None;
                self.update_balls(state, &changes)?;
                changes.iter().for_each(|(id, ball)| state.labels[*id as usize] = (ball.color, ball.species));
                Ok(())
            }
            Edit::Heat(factor) => {
                self.update_balls(state, &state.faster(factor.sqrt()))?;
                state.drive.iter_mut().for_each(|drive| drive.temperature *= factor);
                Ok(())
            }
            Edit::Gravity(_)
            | Edit::Restitution(_)
            | Edit::Restitutions { .. }
            | Edit::Friction(_)
            | Edit::World(_) => edit.of_world(state.world()).map_or(Ok(()), |world| self.change_world(state, world)),
        }
    }

    fn change_world(&mut self, state: &mut Snapshot, world: World) -> Result<()> {
        world.validate()?;
        let old = state.world();
        ensure!((world.size, world.periodic) == (old.size, old.periodic), "an edit cannot change the box");
        let paths = |world: &World| world.walls.map(|wall| (wall.piston, wall.shake));
        let has_moved = world.obstacles != old.obstacles || paths(&world) != paths(old);
        if has_moved {
            let law = Law::new(world.clone(), DVec2::ZERO);
            let fits = |&(centre, radius): &(DVec2, f64)| {
                law.is_clear_of_boundaries(centre, (1.0 - TOUCHING) * radius, state.time)
            };
            if let Some((centre, _)) = state.discs().find(|disc| !fits(disc)) {
                return Err(Error::NoRoom(centre));
            }
        }
        // A flight's past must lie in the world that it is worked out for.
        if has_moved || world.gravity != old.gravity {
            for index in 0..state.flights.len() {
                let ball = state.ball_of(&state.flights[index]);
                self.restart_flight(state, index, &ball, &ball);
            }
            self.settle_drift(state);
        }
        let had_drift = state.law.keeps_momentum();
        state.set_world(world);
        self.totals = None;
        if state.law.keeps_momentum() != had_drift {
            state.measure_drift();
        }
        Ok(())
    }

    pub fn add(&mut self, state: &mut Snapshot, ball: Ball) -> Result<u32> {
        ensure!(usize::from(ball.species) < state.species.len(), "there is no species {}", ball.species);
        self.lowest_free +=
            state.places().iter().skip(self.lowest_free).take_while(|&&at| at != Flight::NOWHERE).count();
        let id = self.lowest_free as u32;
        self.claim_room(state, id, &ball)?;
        let flight = ball.launch(&mut state.law, id, state.time);
        self.count(state, &flight, 1.0);
        state.set_place(id, state.flights.len() as u32);
        state.flights.push(flight);
        state.labels.resize(state.labels.len().max(self.lowest_free + 1), (ball.color, ball.species));
        state.labels[self.lowest_free] = (ball.color, ball.species);
        self.settle_drift(state);
        Ok(id)
    }

    fn remove(&mut self, state: &mut Snapshot, id: u32) -> Result<()> {
        let place = state.place_of(id)?;
        self.end_flight(state, place);
        state.set_place(state.flights[state.flights.len() - 1].id, place as u32);
        state.set_place(id, Flight::NOWHERE);
        state.flights.swap_remove(place);
        self.lowest_free = self.lowest_free.min(id as usize);
        self.settle_drift(state);
        Ok(())
    }

    fn finder(&mut self, state: &Snapshot) -> &mut Finder {
        self.finder.take_if(|finder| finder.is_full());
        self.finder.get_or_insert_with(|| Finder::new(state))
    }

    /// Checks that the ball fits, and notes its new place.
    fn claim_room(&mut self, state: &Snapshot, id: u32, ball: &Ball) -> Result<()> {
        ball.validate().and(ball.validate_size_in(&state.law))?;
        let clear = state.law.is_clear_of_boundaries(ball.position, ball.radius, state.time);
        let overlaps =
            |other: Ball| state.law.nearest(other.position - ball.position).length() - other.radius < ball.radius;
        let in_the_way = |other: u32| other != id && state.ball(other).is_ok_and(overlaps);
        if !clear || self.finder(state).around(&state.law, ball.position, ball.radius).into_iter().any(in_the_way) {
            return Err(Error::NoRoom(ball.position));
        }
        self.finder(state).insert(&state.law, id, ball.position, ball.radius);
        Ok(())
    }

    /// Gives the balls with these ids new values. A ball whose values do not change keeps its flight.
    fn update_balls(&mut self, state: &mut Snapshot, changes: &[(u32, Ball)]) -> Result<()> {
        changes.iter().try_for_each(|(_, ball)| ball.validate())?;
        for (id, ball) in changes {
            let index = state.place_of(*id)?;
            let current = state.ball_of(&state.flights[index]);
            if *ball != (Ball { color: ball.color, ..current }) {
                self.restart_flight(state, index, &current, ball);
            }
        }
        self.settle_drift(state);
        Ok(())
    }

    /// Replaces the flight at `index`, which gives `current`, by one that starts as `ball`. The collapse state describes
    /// the ball's contacts, so it is kept unless the disc changes.
    fn restart_flight(&mut self, state: &mut Snapshot, index: usize, current: &Ball, ball: &Ball) {
        let previous = state.flights[index];
        self.end_flight(state, index);
        let flight = ball.launch(&mut state.law, previous.id, state.time);
        self.count(state, &flight, 1.0);
        let get_disc = |ball: &Ball| (state.law.wrap(ball.position).0, ball.radius);
        let keeps_collapse_state = previous.guard() != 0 && get_disc(ball) == get_disc(current);
        state.flights[index] = if keeps_collapse_state { flight.with_collapse_state(&previous) } else { flight };
    }

    fn end_flight(&mut self, state: &mut Snapshot, place: usize) {
        let flight = state.flights[place];
        let integral = state.law.kinetic_energy_integral(&flight.motion(), state.law.mass(&flight), state.time);
        state.tally.kinetic_energy_integral.add(integral);
        self.count(state, &flight, -1.0);
    }

    /// Adds a flight to the totals or takes it off, before the flights themselves change.
    fn count(&mut self, state: &Snapshot, flight: &Flight, sign: f64) {
        if state.law.keeps_momentum() {
            let moments = |flight: &Flight| moments(&state.law, flight);
            let totals = self.totals.get_or_insert_with(|| ExactSum::over(&state.flights, moments));
            totals.iter_mut().zip(moments(flight)).for_each(|(total, term)| total.add(sign * term));
        }
    }

    fn settle_drift(&self, state: &mut Snapshot) {
        if let Some([mass, x, y]) = self.totals.as_ref().map(|totals| totals.each_ref().map(ExactSum::value)) {
            state.law.drift = if mass > 0.0 { DVec2::new(x, y) / mass } else { DVec2::ZERO };
        }
    }
}

/// Fails if any of these balls, which are all that there are, overlaps another or a boundary.
fn check_placement(state: &Snapshot, balls: &[(u32, Ball)]) -> Result<()> {
    balls.iter().try_for_each(|(_, ball)| ball.validate())?;
    let neighbours = Neighbours::new(&state.law, balls.iter().map(|(_, ball)| (ball.position, ball.radius)));
    for (index, (_, ball)) in balls.iter().enumerate() {
        let slack = 1.0 - TOUCHING;
        let mut clear = state.law.is_clear_of_boundaries(ball.position, slack * ball.radius, state.time);
        neighbours
            .touching(index, |other, offset| clear &= offset.length() >= slack * (ball.radius + balls[other].1.radius));
        if !clear {
            return Err(Error::NoRoom(ball.position));
        }
    }
    Ok(())
}

impl Snapshot {
    /// Each ball with its id, changed by its value.
    fn each_with<T: Copy>(&self, values: &[T], change: fn(Ball, T) -> Ball) -> Result<Vec<(u32, Ball)>> {
        ensure!(values.len() == self.ball_count(), "there are {} values for {} balls", values.len(), self.ball_count());
        let balls = self.balls().into_iter().zip(values).map(|(ball, &value)| change(ball, value));
        Ok(self.ids().into_iter().zip(balls).collect())
    }

    /// Each ball with its id, this many times as fast.
    fn faster(&self, factor: f64) -> Vec<(u32, Ball)> {
        let faster = |ball: Ball| Ball { velocity: ball.velocity * factor, spin: ball.spin * factor, ..ball };
        self.flights.iter().map(|flight| (flight.id, faster(self.ball_of(flight)))).collect()
    }

    fn set_place(&mut self, id: u32, place: u32) {
        if let Some(places) = self.places.get_mut() {
            places.resize(places.len().max(id as usize + 1), Flight::NOWHERE);
            places[id as usize] = place;
        }
    }
}
