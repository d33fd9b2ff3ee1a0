use std::ops::Deref;

use glam::DVec2;

use super::friction::{Traction, bounded};
use super::obstacle::ObstacleIndex;
use super::{Flight, Motion, Pairing, Real, Swell, World};

/// Events count as one chain while balls travel less than this share of a radius between them.
/// Exactly equal times would do for ordering; the slack lets a jam show through rounding.
pub(crate) const CHAIN_GAP: f64 = 1e-9;
/// The same where a wall moves or balls grow. Closing the last gaps takes ever more collisions, without end.
const CRUSHING_CHAIN_GAP: f64 = 1e-3;

/// A world, with what the law would otherwise work out again at each event.
#[derive(Clone, Debug)]
pub(crate) struct Law {
    world: World,
    /// The velocity of the centre of mass, where that is constant; else 0. Heat is counted from it.
    pub drift: DVec2,
    pub keeps_kinetic_energy: bool,
    pub chain_gap: f64,
    /// Some pair [`loses`](Self::loses) energy.
    pub any_inelastic_pair: bool,
    /// [`World::has_friction`]
    pub is_rough: bool,
    /// [`World::is_boundless`]: the stress tensor is summed.
    pub has_stress: bool,
    pub traction: Traction,
    pub swell: Swell,
    /// By id, in a rough world; and their value if they are all the same.
    pub masses: Vec<f64>,
    pub common_mass: Option<f64>,
    /// By id, in a smooth world, up to the last ball that spins.
    pub idle_spins: Vec<f64>,
    /// The species of each kind from 1 up. Only those with their own restitution have a kind.
    kinds: Vec<u16>,
    /// By the kinds of two balls.
    pub restitutions: [[f64; Flight::KINDS]; Flight::KINDS],
    pub frictions: [[f64; Flight::KINDS]; Flight::KINDS],
    pub obstacle_index: ObstacleIndex,
}

impl Deref for Law {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        &self.world
    }
}

impl Law {
    /// The world must be valid. `drift` is the balls' centre-of-mass velocity.
    pub fn new(world: World, drift: DVec2) -> Self {
        let mut law = Self {
            drift: if world.keeps_momentum() { drift } else { DVec2::ZERO },
            keeps_kinetic_energy: false,
            chain_gap: if world.walls.iter().any(super::Wall::moves) || world.growth.is_some() {
                CRUSHING_CHAIN_GAP
            } else {
                CHAIN_GAP
            },
            any_inelastic_pair: false,
            is_rough: world.has_friction(),
            has_stress: world.is_boundless(),
            traction: Traction::new(&world),
            swell: Swell::default(),
            masses: Vec::new(),
            common_mass: None,
            idle_spins: Vec::new(),
            kinds: world.paired_species(),
            restitutions: [[world.restitution; Flight::KINDS]; Flight::KINDS],
            frictions: [[bounded(world.friction); Flight::KINDS]; Flight::KINDS],
            obstacle_index: ObstacleIndex::new(&world.obstacles, world.size),
            world,
        };
        for pair in &law.world.pair_restitutions {
            let [a, b] = pair.species.map(|species| law.kind_of(species) as usize);
            for [a, b] in [[a, b], [b, a]] {
                law.restitutions[a][b] = pair.restitution;
                law.frictions[a][b] = bounded(pair.friction.unwrap_or(law.world.friction));
            }
        }
        let mut pairs = law.restitutions.as_flattened().iter().zip(law.frictions.as_flattened());
        law.any_inelastic_pair = pairs.any(|(&restitution, &friction)| law.loses(restitution, friction));
        let elastic = |own: Option<f64>| own.unwrap_or(law.wall_restitution) == 1.0;
        let mirror = |wall: &super::Wall| elastic(wall.restitution) && wall.temperature.is_none() && !wall.moves();
        law.keeps_kinetic_energy = law.gravity == 0.0
            && !law.any_inelastic_pair
            && !law.is_rough
            && law.thermostat.is_none()
            && law.growth.is_none()
            && law.sides().all(|side| mirror(&law.walls[side as usize]))
            && law.obstacles.iter().all(|obstacle| elastic(obstacle.restitution));
        law
    }

    pub fn kind_of(&self, species: u16) -> u32 {
        self.kinds.binary_search(&species).map_or(0, |index| index as u32 + 1)
    }

    #[inline(always)]
    pub fn restitution_of(&self, a: &Flight, b: &Flight) -> f64 {
        self.restitutions[a.kind()][b.kind()]
    }

    #[inline(always)]
    pub fn friction_of(&self, a: &Flight, b: &Flight) -> f64 {
        self.frictions[a.kind()][b.kind()]
    }

    #[inline(always)]
    pub fn pairing(&self, a: &Flight, b: &Flight) -> Pairing<f64> {
        Pairing {
            restitution: self.restitution_of(a, b),
            friction: self.friction_of(a, b),
            masses: [self.mass(a), self.mass(b)],
        }
    }

    /// Heat integrated from the start of a flight to `time`.
    #[inline(always)]
    pub fn kinetic_energy_integral<T: Real>(&self, motion: &Motion<T>, mass: T, time: T) -> T {
        let elapsed = time - motion.time;
        let midway = motion.velocity_at(motion.time + elapsed * 0.5, self.gravity).less(self.drift);
        let fall = elapsed * self.gravity;
        mass * 0.5 * elapsed * (midway.dot(midway) + fall * fall * (1.0 / 12.0))
    }
}
