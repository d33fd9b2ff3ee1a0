use glam::DVec2;

use super::balance::{Balance, LedgerReading};
use crate::physics::{is_default, stress_terms};
use crate::state::{ExactSum, sums};
use crate::{Snapshot, World};

/// Totals at one instant. Two of them give the averages over the time between.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Gauge {
    /// The clock.
    pub time: f64,
    /// Collisions between balls so far.
    pub ball_collisions: u64,
    /// Collisions with walls so far.
    pub wall_collisions: u64,
    /// Those collisions that the collapse guard changed.
    pub guarded_collisions: u64,
    /// The energy that the guard has kept or added, less what it took.
    pub guard_energy: f64,
    /// Σ ½mv² + ½Iω²
    pub kinetic_energy: f64,
    /// The mean of Iω², which equals kT in equilibrium.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rotational_temperature: f64,
    /// Σ mgy
    pub potential_energy: f64,
    /// Σ mv
    pub momentum: DVec2,
    /// kT: E/N between walls; in a fully periodic box, E in the centre-of-mass frame over N − 1.
    pub temperature: f64,
    /// The share of the box that the balls cover.
    pub area_fraction: f64,
    pub(crate) balls: f64,
    pub(crate) room: DVec2,
    /// Heat integrated over time; `None` where it is constant.
    pub(crate) kinetic_energy_integral: Option<f64>,
    pub(crate) virial: f64,
    pub(crate) wall_impulses: [f64; 4],
    /// Readings in older checkpoints have none.
    #[serde(default)]
    pub(crate) ledger: Option<LedgerReading>,
}

/// Averages over a stretch of time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Averages {
    /// The mean of Σ ½mv², and that of the spins' energy at the two ends.
    pub kinetic_energy: f64,
    /// The mean kT.
    pub temperature: f64,
    /// From the virial in a fully periodic box, and else from the force on the walls. `None` under
    /// gravity or among obstacles, where no one value describes the box.
    pub pressure: Option<f64>,
    /// Z = PA/NkT. `None` without a pressure, and at kT = 0.
    pub compressibility: Option<f64>,
    /// Collisions with other balls that a ball takes part in, per unit of time.
    pub collision_rate: f64,
    /// On the left, right, bottom and top wall.
    pub wall_forces: [f64; 4],
    /// xx, yy and xy of the pressure tensor, in a box with neither walls nor obstacles. Compression is positive.
    pub stress: Option<[f64; 3]>,
}

impl Gauge {
    /// Reads a simulation, in time linear in its balls.
    pub fn read(snapshot: &Snapshot) -> Self {
        let Snapshot { law, time, tally, flights, .. } = snapshot;
        let [kinetic_energy, potential_energy, px, py, heat, kinetic_energy_integral, radii, squares] =
            sums(flights, |flight| {
                let mass = law.mass(flight);
                let radius = law.swell.radius(flight, *time);
                let height = flight.position_at(*time, law.gravity).y;
                let velocity = flight.velocity_at(*time, law.gravity);
                let [energy, heat] =
                    [velocity, velocity - law.drift].map(|velocity| 0.5 * mass * velocity.length_squared());
                let kinetic_energy_integral = law.kinetic_energy_integral(&flight.motion(), mass, *time);
                [
                    energy,
                    mass * law.gravity * height,
                    mass * velocity.x,
                    mass * velocity.y,
                    heat,
                    kinetic_energy_integral,
                    radius,
                    radius * radius,
                ]
            });
        let spinning = if law.has_spin() { &flights[..] } else { &[] };
        let [spin_energy] = sums(spinning, |flight| {
            let rim = law.spin(flight) * flight.radius;
            [0.5 * law.inertia * law.mass(flight) * rim * rim]
        });
        let moments = sums(if law.has_stress { flights } else { &[] }, |flight| {
            let momentum = (flight.velocity - law.drift) * law.mass(flight);
            stress_terms(momentum.into(), flight.position_at(*time, 0.0).into())
        });
        let balls = flights.len() as f64;
        let room = law.room(*time).size();
        Self {
            time: *time,
            ball_collisions: tally.ball_collisions,
            wall_collisions: tally.wall_collisions,
            guarded_collisions: tally.guarded_collisions,
            guard_energy: tally.guard_energy.value(),
            kinetic_energy: kinetic_energy + spin_energy,
            rotational_temperature: 2.0 * spin_energy / balls.max(1.0),
            potential_energy,
            momentum: DVec2::new(px, py),
            temperature: heat / law.freedom(balls),
            area_fraction: std::f64::consts::PI * squares / room.element_product(),
            balls,
            // Only where the balls' centres can go counts, so that one ball has Z = 1.
            room: DVec2::select(law.periodic, room, room - 2.0 * radii / balls),
            kinetic_energy_integral: (!law.keeps_kinetic_energy)
                .then(|| kinetic_energy_integral + tally.kinetic_energy_integral.value()),
            virial: tally.virial.value(),
            wall_impulses: tally.wall_impulses.each_ref().map(ExactSum::value),
            ledger: Some(LedgerReading::new(tally, moments)),
        }
    }

    /// The forces and energies since an `earlier` reading; `None` if that comes from a checkpoint without them.
    pub fn balance_since(&self, earlier: &Self, world: &World) -> Option<Balance> {
        Some(self.ledger?.since(&earlier.ledger?, self.time - earlier.time, world))
    }

    /// The averages since an `earlier` reading. They are NaN if no time has passed. P and Z take the room
    /// half way between the two, so a piston must not have moved far.
    pub fn since(&self, earlier: &Self, world: &World) -> Averages {
        let elapsed = self.time - earlier.time;
        let integrals = self.kinetic_energy_integral.zip(earlier.kinetic_energy_integral);
        let temperature =
            integrals.map_or(self.temperature, |(now, then)| (now - then) / elapsed / world.freedom(self.balls));
        let wall_forces =
            std::array::from_fn(|side| (self.wall_impulses[side] - earlier.wall_impulses[side]) / elapsed);
        let room = self.room.midpoint(earlier.room);
        let ideal = self.balls * temperature / room.element_product();
        let pressure = if world.periodic.all() {
            ideal + (self.virial - earlier.virial) / (2.0 * elapsed * room.element_product())
        } else {
            wall_forces.iter().sum::<f64>() / world.sides().map(|side| room[1 - side.axis()]).sum::<f64>()
        };
        let meaningful = world.gravity == 0.0 && world.obstacles.is_empty() && pressure.is_finite();
        let stress =
            self.ledger.zip(earlier.ledger).filter(|_| meaningful && world.is_boundless()).map(|(now, then)| {
                let [excess, shear] = [0, 1]
                    .map(|part| (now.stress[part] - then.stress[part]) / (2.0 * elapsed * room.element_product()));
                [pressure + excess, pressure - excess, shear]
            });
        let spin_excess = 0.25 * self.balls * (earlier.rotational_temperature - self.rotational_temperature);
        Averages {
            // What is neither heat nor spin is the motion of the centre of mass, which is constant.
            kinetic_energy: self.kinetic_energy
                + (temperature - self.temperature) * world.freedom(self.balls)
                + spin_excess,
            temperature,
            pressure: meaningful.then_some(pressure),
            compressibility: meaningful.then_some(pressure / ideal).filter(|ratio| ratio.is_finite()),
            collision_rate: 2.0 * (self.ball_collisions - earlier.ball_collisions) as f64 / (self.balls * elapsed),
            wall_forces,
            stress,
        }
    }
}
