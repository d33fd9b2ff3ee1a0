//! The gas lab's piston and pump.

use std::f64::consts::PI;

use glam::DVec2;

use super::{Change, Session};
use crate::measure::Gauge;
use crate::physics::Random;
use crate::{Ball, Edit, Error, Result, Side, Snapshot};

/// The piston and the pump stop at this area fraction, well before the balls freeze or jam.
const DENSEST: f64 = 0.55;
/// A dragged piston moves at this share of the balls' first speed. A faster one would send shocks through them.
const PISTON_PACE: f64 = 0.3;
/// However thin the gas, the piston leaves this share of the box.
const LEAST_ROOM: f64 = 0.2;
/// The pump sprays balls into this share of the room's width.
const NOZZLE: f64 = 0.2;
const TRIES_A_BALL: u32 = 50;

pub(super) fn piston_side(present: &Snapshot) -> Option<Side> {
    let world = present.world();
    world.sides().find(|&side| world.walls[side as usize].piston.is_some())
}

pub(super) fn cover(present: &Snapshot) -> f64 {
    present.flights.iter().map(|flight| PI * flight.radius * flight.radius).sum()
}

/// How far in the user may send the piston. A scene that starts denser than usual may be made so again.
pub(super) fn deepest(present: &Snapshot, side: Side, start: &Snapshot) -> f64 {
    let densest = DENSEST.max(cover(start) / start.world().room(start.time()).size().element_product());
    let room = present.world().room(present.time()).size();
    let offset = present.world().walls[side as usize].stance(present.time()).offset;
    let least = (cover(present) / densest / room[1 - side.axis()]).max(LEAST_ROOM * present.world().size[side.axis()]);
    offset + (room[side.axis()] - least).max(0.0)
}

impl Session {
    pub(super) fn squeeze(&mut self, side: Option<Side>, to: f64) -> Result<()> {
        let present = self.player.simulation().snapshot()?;
        let Some(side) = side.or_else(|| piston_side(present)) else { return Ok(()) };
        let to = to.clamp(0.0, deepest(present, side, self.player.start()));
        let crossing = present.world().size[side.axis()] / self.player.speed;
        let speed = (PISTON_PACE * self.loaded.scene.typical_speed()).max(crossing / 100.0);
        self.change(Change::Piston { side, to, speed })
    }

    /// New balls are like those of the scene, and as hot as the gas.
    pub(super) fn pump(&mut self, count: i32) -> Result<()> {
        let present = self.player.simulation().snapshot()?;
        if count < 0 {
            let mut leaving = present.ids().into_iter().rev().take(count.unsigned_abs() as usize);
            return leaving.try_for_each(|id| self.change(Change::Edit(Edit::Remove(id))));
        }
        let model =
            self.loaded.scene.flights.last().map_or_else(Ball::default, |flight| self.loaded.scene.ball_of(flight));
        let source = if present.ball_count() > 0 { present } else { &self.loaded.scene };
        let spread = (Gauge::read(source).temperature / model.mass).sqrt();
        let world = present.world();
        let room = world.inside(world.walls.map(|wall| wall.piston.and_then(|piston| piston.to).unwrap_or(0.0)));
        let room = room.intersection(world.room(present.time()));
        let spare = (DENSEST * room.size().element_product() - cover(present)) / (PI * model.radius * model.radius);
        let mut left = (count as u32).min(spare as u32);
        let mut random = Random::new(&[world.seed, present.time().to_bits(), present.ball_count() as u64]);
        if left == 0 {
            self.tell(Ok("The box is full. Pull the piston out to make room.".into()));
        }
        for _ in 0..left * TRIES_A_BALL {
            let position = room.min + room.size() * DVec2::new(NOZZLE * random.unit(), random.unit());
            let velocity = random.direction() * random.rayleigh() * spread;
            match self.change(Change::Edit(Edit::Add(Ball { position, velocity, ..model }))) {
                Ok(()) if left == 1 => break,
                Ok(()) => left -= 1,
                Err(Error::NoRoom(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
