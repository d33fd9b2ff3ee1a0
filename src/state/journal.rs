//! Events, as a backend records them and as users see them.

use glam::{DVec2, IVec2};

use super::Tally;
use crate::physics::{EventKey, Flight, Law, Partner};

/// One collision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collision {
    /// When it happened.
    pub time: f64,
    /// The ball's id; of two balls, the lower.
    pub ball: u32,
    /// The other ball, the wall or the obstacle.
    pub partner: Partner,
    /// The point of contact, inside the box.
    pub point: DVec2,
    /// The normal of the contact, a unit vector towards `ball`.
    pub normal: DVec2,
    /// The momentum that changed hands along the normal. Only friction or a hot wall adds any across it.
    pub impulse: f64,
    /// How `ball` and its partner moved just before. A boundary counts as at rest.
    pub before: [Movement; 2],
    /// And just after.
    pub after: [Movement; 2],
}

/// How a ball moves at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Movement {
    /// That of its centre.
    pub velocity: DVec2,
    /// As in [`Ball::spin`](crate::Ball::spin).
    pub spin: f64,
}

/// Enough to play an event again: the law supplies the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Record {
    pub key: EventKey,
    /// Where the flights of `key.ball` and of its partner stand in the window's starting state.
    pub places: [u32; 2],
    /// The image of the partner that was hit.
    pub image: IVec2,
}

impl Record {
    #[inline]
    pub fn play(&self, law: &Law, flights: &mut [Flight], tally: &mut Tally) -> f64 {
        let [first, second] = self.places.map(|place| place as usize);
        let a = flights[first];
        match Partner::from_code(self.key.partner) {
            Partner::Ball(_) => {
                let b = flights[second];
                let (new, effect) = law.collide(self.key.time, &a, &b, self.image);
                [flights[first], flights[second]] = new;
                tally.count_pairs(law, &effect, 1);
                effect.impulse
            }
            _ => {
                let (new, effect) = law.reflect(&self.key, &a, self.image);
                flights[first] = new;
                tally.count_boundary(law, &self.key, &effect);
                effect.impulse
            }
        }
    }

    /// Describes the event, from the flights that it ended and those that it began.
    #[inline]
    pub fn describe(&self, law: &Law, flights: [[&Flight; 2]; 2], impulse: f64) -> Collision {
        let [a, b] = flights[1];
        let time = self.key.time;
        let partner = Partner::from_code(self.key.partner);
        let (normal, offset) = if let Partner::Ball(_) = partner {
            let to_other = b.position - a.position + law.shift(self.image);
            (-to_other.normalize_or_zero(), to_other * (a.radius / (a.radius + b.radius)))
        } else {
            let normal =
                law.boundary_normal(partner, a.position, flights[0][0].velocity_at(time, law.gravity), self.image);
            (normal, -normal * law.swell.radius(a, time))
        };
        let movement = |flight: &Flight| Movement {
            velocity: flight.velocity_at(time, law.gravity),
            spin: law.spin_at(flight, time),
        };
        let is_pair = matches!(partner, Partner::Ball(_));
        let [before, after] =
            flights.map(|[a, b]| [movement(a), if is_pair { movement(b) } else { Movement::default() }]);
        Collision { time, ball: a.id, partner, point: law.wrap(a.position + offset).0, normal, impulse, before, after }
    }
}
