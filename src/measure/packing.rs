//! The contacts that hold a jammed packing.

use crate::Snapshot;
use crate::state::{JAMMING_PRESSURE, Neighbours};

/// Balls touch across a gap of this share of their contact distance. A contact's gap is about the inverse of its
/// force, so this takes in those down to a hundredth of the mean.
const CONTACT_GAP: f64 = 100.0 / JAMMING_PRESSURE;
/// Boundary contacts closer than this angle, in radians, count once. A disc that touches a flat boundary is within
/// `CONTACT_GAP` of it over ±√(2 · `CONTACT_GAP`) = ±0.0045.
const MIN_CONTACT_ANGLE: f64 = 0.01;
/// Fewer contacts cannot hold a smooth disk.
const LEAST_CONTACTS: usize = 3;

/// Which balls of a jammed packing hold each other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packing {
    /// Between two balls that are held, or one and a boundary. Each counts once.
    pub contacts: usize,
    /// The ids, in order, of the balls that touch fewer than three others that are held.
    pub rattlers: Vec<u32>,
}

impl Packing {
    /// Of the balls as they are, in time linear in their number.
    pub fn of(snapshot: &Snapshot) -> Self {
        let law = &snapshot.law;
        let count = snapshot.ball_count();
        let neighbours =
            Neighbours::new(law, snapshot.discs().map(|(centre, radius)| (centre, radius * (1.0 + CONTACT_GAP))));
        let mut links = vec![Vec::new(); count];
        let mut supports = vec![0; count];
        for ball in 0..count {
            let (centre, radius) = neighbours.disc(ball);
            supports[ball] = law.count_boundary_contacts(centre, radius, snapshot.time(), MIN_CONTACT_ANGLE);
            neighbours.touching(ball, |other, _| {
                links[ball].push(other);
                links[other].push(ball);
            });
        }
        let mut holds: Vec<_> = (0..count).map(|ball| links[ball].len() + supports[ball]).collect();
        let mut loose: Vec<_> = (0..count).filter(|&ball| holds[ball] < LEAST_CONTACTS).collect();
        let mut rattlers = Vec::new();
        while let Some(ball) = loose.pop() {
            rattlers.push(snapshot.flights[ball].id);
            for &other in &links[ball] {
                holds[other] -= 1;
                loose.extend((holds[other] == LEAST_CONTACTS - 1).then_some(other));
            }
        }
        rattlers.sort_unstable();
        let held = (0..count).filter(|&ball| holds[ball] >= LEAST_CONTACTS);
        Self { contacts: held.map(|ball| holds[ball] + supports[ball]).sum::<usize>() / 2, rattlers }
    }
}
