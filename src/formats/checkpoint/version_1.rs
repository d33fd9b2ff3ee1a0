//! Reads version 1, whose fields have no names: they follow each other, little-endian and of fixed width.
//! A list starts with its length as a u64, and an optional value with a byte that is 0 or 1.

use glam::{BVec2, DVec2};

use super::Body;
use crate::physics::guard::COUNT_CODES;
use crate::state::{Chain, ExactSum, FlightColumns, LabelColumns, SnapshotRecord, Tally};
use crate::{Color, Obstacle, PairRestitution, Piston, Shake, Wall, World};

/// The bytes that are still to be read. Each method gives `None` if they do not hold its value.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.bytes().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.bytes().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    pub fn f64(&mut self) -> Option<f64> {
        self.bytes().map(f64::from_le_bytes)
    }

    pub fn bool(&mut self) -> Option<bool> {
        self.u8().filter(|&byte| byte <= 1).map(|byte| byte == 1)
    }

    pub fn vector(&mut self) -> Option<DVec2> {
        self.array(Self::f64).map(DVec2::from)
    }

    pub fn text(&mut self) -> Option<String> {
        String::from_utf8(self.list(Self::u8)?).ok()
    }

    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.bool()? { read(self).map(Some) } else { Some(None) }
    }

    pub fn array<T, const N: usize>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<[T; N]> {
        (0..N).map(|_| read(self)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// It grows as it is read, so a wrong length allocates nothing.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.u64()?).map(|_| read(self)).collect()
    }
}

pub(super) fn body(bytes: &[u8]) -> Option<Body> {
    let fields = &mut Fields(bytes);
    let snapshot = SnapshotRecord {
        drive: None,
        swell: Default::default(),
        world: world(fields)?,
        drift: fields.vector()?,
        time: fields.f64()?,
        flights: flights(fields)?,
        labels: labels(fields)?,
        species: fields.list(Fields::text)?,
        tally: tally(fields)?,
        chain: Chain { depth_limit: fields.u32()?.min(Chain::LAST_LIMIT), ..Chain::default() },
    };
    Some(Body { snapshot, extra: fields.list(Fields::u8)? })
}

fn world(fields: &mut Fields<'_>) -> Option<World> {
    let pair = |fields: &mut Fields<'_>| {
        Some(PairRestitution { species: fields.array(Fields::u16)?, restitution: fields.f64()?, friction: None })
    };
    let obstacle = |fields: &mut Fields<'_>| {
        Some(Obstacle {
            hollow: false,
            arc: None,
            ends: fields.array(Fields::vector)?,
            radius: fields.f64()?,
            restitution: fields.optional(Fields::f64)?,
            ..Obstacle::default()
        })
    };
    Some(World {
        size: fields.vector()?,
        periodic: BVec2::new(fields.bool()?, fields.bool()?),
        gravity: fields.f64()?,
        restitution: fields.f64()?,
        wall_restitution: fields.f64()?,
        collapse_guard: fields.f64()?,
        pair_restitutions: fields.list(pair)?,
        walls: fields.array(wall)?,
        obstacles: fields.list(obstacle)?,
        seed: fields.u64()?,
        ..World::walled(DVec2::ONE)
    })
}

fn wall(fields: &mut Fields<'_>) -> Option<Wall> {
    let piston = |fields: &mut Fields<'_>| {
        Some(Piston { start: 0.0, speed: fields.f64()?, from: fields.f64()?, to: fields.optional(Fields::f64)? })
    };
    let shake = |fields: &mut Fields<'_>| Some(Shake { amplitude: fields.f64()?, period: fields.f64()? });
    Some(Wall {
        restitution: fields.optional(Fields::f64)?,
        temperature: fields.optional(Fields::f64)?,
        piston: fields.optional(piston)?,
        shake: fields.optional(shake)?,
        ..Wall::default()
    })
}

fn flights(fields: &mut Fields<'_>) -> Option<FlightColumns> {
    const RAPID_BITS: u32 = 6;
    const DEPTH_BITS: u32 = 22;
    let mut columns = FlightColumns::default();
    for _ in 0..fields.u64()? {
        let FlightColumns { x, y, vx, vy, time, radius, mass, .. } = &mut columns;
        for column in [x, y, vx, vy, time, radius, mass] {
            column.push(fields.f64()?);
        }
        columns.id.push(fields.u32()?);
        // The bits above these hold the ball's kind, which follows from its species.
        let counters = fields.u32()?;
        columns.guard.push((counters % (1 << RAPID_BITS)).min(COUNT_CODES - 1));
        columns.depth.push(((counters >> RAPID_BITS) % (1 << DEPTH_BITS)).min(Chain::LAST_LIMIT - 1));
    }
    Some(columns)
}

fn labels(fields: &mut Fields<'_>) -> Option<LabelColumns> {
    let (color, species) = fields.list(|fields| fields.bytes().map(Color).zip(fields.u16()))?.into_iter().unzip();
    Some(LabelColumns { color, species })
}

fn tally(fields: &mut Fields<'_>) -> Option<Tally> {
    let sum = |fields: &mut Fields<'_>| {
        let bins: [i128; 64] = fields.array(|fields| fields.bytes().map(i128::from_le_bytes))?;
        ExactSum::try_from(Vec::from_iter((0..).zip(bins))).ok()
    };
    Some(Tally {
        ball_collisions: fields.u64()?,
        wall_collisions: fields.u64()?,
        guarded_collisions: fields.u64()?,
        guard_energy: sum(fields)?,
        virial: sum(fields)?,
        wall_impulses: fields.array(sum)?,
        kinetic_energy_integral: sum(fields)?,
        ..Tally::default()
    })
}
