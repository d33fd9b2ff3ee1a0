//! The part of the box that a group fills.

use std::f64::consts::PI;

use glam::{BVec2, DVec2};
use serde::Deserialize;

use crate::Result;
use crate::error::{Number, ensure};
use crate::physics::{Bounds, Obstacle, World, direction};

/// The part of the box that a [`Group`](crate::Group) fills.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Region {
    /// The rectangle with these two opposite corners.
    Corners([[f64; 2]; 2]),
    /// A disc.
    Disc {
        /// Its centre.
        position: DVec2,
        /// Above 0.
        radius: f64,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DiscEntry {
    #[serde(alias = "centre", alias = "center")]
    position: DVec2,
    radius: f64,
}

impl<'de> Deserialize<'de> for Region {
    /// Unlike an untagged enum, this keeps the message about an unknown key.
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_untagged::UntaggedEnumVisitor::new()
            .expecting("two corners, [[x, y], [x, y]], or a disc, { position = [x, y], radius = … }")
            .seq(|corners| corners.deserialize().map(Self::Corners))
            .map(|disc| disc.deserialize().map(|DiscEntry { position, radius }| Self::Disc { position, radius }))
            .deserialize(deserializer)
    }
}

/// A region that is known to lie in the box.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Patch {
    pub bounds: Bounds,
    /// It is the disc within those.
    pub is_round: bool,
    /// The axes along which it reaches around a periodic box.
    pub wraps: BVec2,
}

impl Patch {
    /// By default all the room that there is.
    pub fn new(region: Option<Region>, world: &World) -> Result<Self> {
        let room = world.room(0.0);
        let (bounds, is_round) = match region {
            None => (room, false),
            Some(Region::Corners(corners)) => (Bounds::of_points(corners.map(DVec2::from)), false),
            Some(Region::Disc { position, radius }) => (Bounds::point(position).grown(radius), true),
        };
        // The edge of a disc that just fits may round to outside.
        let room = if is_round { room.grown(1e-12 * world.size.max_element()) } else { room };
        ensure!(
            region.is_none() || bounds.intersection(room) == bounds && bounds.size().min_element() > 0.0,
            "the region must be {} within the {} × {} box, and in front of any piston",
            if is_round { "a disc" } else { "two opposite corners" },
            Number(world.size.x),
            Number(world.size.y)
        );
        let wraps = if is_round { BVec2::FALSE } else { world.periodic & bounds.size().cmpeq(world.size) };
        Ok(Self { bounds, is_round, wraps })
    }

    pub fn area(&self) -> f64 {
        self.bounds.size().element_product() * if self.is_round { PI / 4.0 } else { 1.0 }
    }

    pub fn middle(&self) -> DVec2 {
        self.bounds.min.midpoint(self.bounds.max)
    }

    /// Half of its width.
    pub fn radius(&self) -> f64 {
        self.bounds.size().x / 2.0
    }

    /// Takes a point of its bounds into it, so that an even spread stays even (Shirley and Chiu, 1997).
    pub fn spread(&self, point: DVec2) -> DVec2 {
        let offset = point - self.middle();
        match offset.abs() {
            _ if !self.is_round || offset == DVec2::ZERO => point,
            size if size.x > size.y => self.middle() + direction(45.0 * offset.y / offset.x) * offset.x,
            _ => self.middle() + direction(90.0 - 45.0 * offset.x / offset.y) * offset.y,
        }
    }

    /// The nearest place at which a ball of this radius lies within it.
    pub fn confine(&self, centre: DVec2, radius: f64) -> DVec2 {
        let middle = self.middle();
        if self.is_round {
            return middle + (centre - middle).clamp_length_max((self.radius() - radius).max(0.0));
        }
        let room = self.bounds.grown(-radius);
        DVec2::select(self.wraps, centre, centre.clamp(room.min.min(middle), room.max.max(middle)))
    }

    /// Obstacles that keep balls within it, where the box's walls do not.
    pub fn fences(&self, world: &World) -> Vec<Obstacle> {
        if self.is_round {
            return vec![Obstacle {
                ends: [self.middle(); 2],
                radius: self.radius(),
                hollow: true,
                ..Obstacle::default()
            }];
        }
        let Bounds { min, max } = self.bounds;
        let [lower_right, upper_left] = [DVec2::new(max.x, min.y), DVec2::new(min.x, max.y)];
        let edges = [(0, [min, upper_left]), (0, [lower_right, max]), (1, [min, lower_right]), (1, [upper_left, max])];
        let is_needed = |&(axis, ends): &(usize, [DVec2; 2])| match world.periodic.test(axis) {
            true => !self.wraps.test(axis),
            false => ![0.0, world.size[axis]].contains(&ends[0][axis]),
        };
        edges.into_iter().filter(is_needed).map(|(_, ends)| Obstacle { ends, ..Obstacle::default() }).collect()
    }
}
