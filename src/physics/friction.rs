//! Coulomb friction with tangential restitution, and where a ball's spin is kept.
//!
//! A flight has one word for mass and spin together. It holds whichever of the two a collision can change or needs
//! most: the spin in a rough world, and else the mass. The other is constant, and lies in a table by id.

use super::motion::flushed_number;
use super::restitution::Impact;
use super::validate::SIZES;
use super::{Flight, Law, Motion, Real, Vector, World};

/// Stands for an infinite coefficient, so that the law needs no infinity.
const MOST_FRICTION: f64 = *SIZES.end();

/// What the law needs of a world's tangential restitution β and inertia q.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traction {
    /// The share of the slip by which a contact that holds changes the centres' relative speed: (1 + β) q / (1 + q).
    pub grip: f64,
    pub inverse_inertia: f64,
    /// Half of the change of slip, over that of the centres' speed.
    pub spin_weight: f64,
    /// Contacts with at least this much friction lose nothing by it.
    pub lossless_friction: f64,
}

impl Traction {
    pub fn new(world: &World) -> Self {
        let World { tangential_restitution, inertia, .. } = *world;
        Self {
            grip: (1.0 + tangential_restitution) * inertia / (1.0 + inertia),
            inverse_inertia: 1.0 / inertia,
            spin_weight: 0.5 * (1.0 + 1.0 / inertia),
            lossless_friction: match tangential_restitution {
                -1.0 => 0.0,
                1.0 => MOST_FRICTION,
                _ => 2.0 * MOST_FRICTION,
            },
        }
    }

    /// By how much the centres' relative speed along the contact falls, if that along the normal changes by `push`.
    #[inline(always)]
    pub fn rub<T: Real>(&self, slip: T, friction: T, push: T) -> T {
        let limit = (friction * push).max(push.splat(0.0));
        (slip * self.grip).max(-limit).min(limit)
    }
}

pub(super) fn bounded(friction: f64) -> f64 {
    friction.min(MOST_FRICTION)
}

/// What friction does to a pair.
pub(super) struct Rubbing<T> {
    /// Of the relative velocity.
    pub change: Vector<T>,
    pub spins: [T; 2],
    /// The energy lost, over the reduced mass.
    pub loss: T,
}

impl Law {
    /// Whether a contact with these coefficients takes energy, and so needs the collapse guard.
    #[inline(always)]
    pub(crate) fn loses<T: Real>(&self, restitution: T, friction: T) -> T::Truth {
        let rubs =
            friction.splat(0.0).below(friction) & friction.below(friction.splat(self.traction.lossless_friction));
        restitution.below(restitution.splat(1.0)) | rubs
    }

    #[inline(always)]
    pub(super) fn rub_pair<T: Real>(&self, [a, b]: [&Motion<T>; 2], impact: &Impact<T>) -> Rubbing<T> {
        let Impact { p, distance, velocities, approach, parting, friction, masses: [first, second], .. } = *impact;
        let rims = a.mass_or_spin * a.radius + b.mass_or_spin * b.radius;
        let slip = p.cross(velocities[0] - velocities[1]) + rims * distance;
        let rub = self.traction.rub(slip, friction, approach + parting);
        let slide = rub / p.dot(p);
        let turn = slide * distance * self.traction.inverse_inertia;
        let mass = first + second;
        Rubbing {
            change: Vector { x: -p.y, y: p.x } * slide,
            spins: [
                flushed_number(a.mass_or_spin - turn * (second / mass) / a.radius),
                flushed_number(b.mass_or_spin - turn * (first / mass) / b.radius),
            ],
            loss: slide * (slip - rub * self.traction.spin_weight),
        }
    }

    #[inline(always)]
    pub fn mass(&self, flight: &Flight) -> f64 {
        if self.is_rough {
            self.common_mass.unwrap_or_else(|| self.masses[flight.id as usize])
        } else {
            flight.mass_or_spin
        }
    }

    /// The spin that goes with the flight's stored radius.
    #[inline(always)]
    pub fn spin(&self, flight: &Flight) -> f64 {
        if self.is_rough {
            flight.mass_or_spin
        } else {
            self.idle_spins.get(flight.id as usize).map_or(0.0, |spin| *spin)
        }
    }

    /// The spin at `time`. The rim of a growing ball keeps its speed, so the spin falls as the radius grows.
    #[inline(always)]
    pub fn spin_at(&self, flight: &Flight, time: f64) -> f64 {
        self.spin(flight) / self.swell.scale(time)
    }

    /// Whether any ball spins, has done so, or may come to.
    pub fn has_spin(&self) -> bool {
        self.is_rough || !self.idle_spins.is_empty()
    }

    /// Takes a flight that holds its mass, and returns it as this world keeps it.
    #[inline]
    pub fn enrol(&mut self, flight: Flight, spin: f64) -> Flight {
        let id = flight.id as usize;
        let mass = flight.mass_or_spin;
        let spin = flushed_number(spin);
        let enter = |table: &mut Vec<f64>, value| {
            table.resize(table.len().max(id + 1), 0.0);
            table[id] = value;
        };
        if self.is_rough {
            self.common_mass = (self.masses.is_empty() || self.common_mass == Some(mass)).then_some(mass);
            enter(&mut self.masses, mass);
            return flight.holding(spin);
        }
        if spin != 0.0 || id < self.idle_spins.len() {
            enter(&mut self.idle_spins, spin);
        }
        flight
    }

    /// The reverse of [`enrol`](Self::enrol).
    #[inline(always)]
    pub fn with_mass(&self, flight: &Flight) -> Flight {
        flight.holding(self.mass(flight))
    }

    /// Of the flight, the mass and the spin, wherever they are kept. No spin adds nothing.
    #[inline(always)]
    pub fn hash(&self, flight: &Flight) -> u64 {
        let hash = self.with_mass(flight).hash();
        let spin = self.spin(flight);
        if spin == 0.0 { hash } else { xxhash_rust::xxh3::xxh3_64_with_seed(&spin.to_le_bytes(), hash) }
    }
}
