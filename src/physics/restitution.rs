//! What a collision does: the restitution formula.

use std::ops::{Add, Mul, Sub};

use glam::{DVec2, IVec2};

use super::growth::LEAST_LEAD;
use super::{Flight, Law, Motion, Real, Vector};

/// Every pair parts at this share of its speeds or faster. Otherwise an impulse can round to
/// nothing and repeat for ever. It also makes it impossible for a pair to collide twice running.
pub(crate) const LEAST_PARTING: f64 = 1e-12;
/// Keeps that promise for velocities near the size at which they are flushed to zero.
pub(crate) const LEAST_PARTING_SPEED: f64 = 1e-90;

/// What a collision adds to the running sums.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effect<T = f64> {
    /// Along the normal.
    pub impulse: T,
    /// Impulse times contact distance. That of a boundary counts only during growth.
    pub virial: T,
    /// The energy that the guard kept, added or took; 0 if it changed nothing.
    pub guard_energy: T,
    /// Heat integrated over the flights that end; not needed where it is constant.
    pub kinetic_energy_integral: T,
    /// The energy that the balls lose; not needed where their kinetic energy is constant.
    pub loss: T,
    /// The [`stress_terms`] of a pair's impulse and image, in a world that has a stress.
    pub stress: [T; 2],
    /// The momentum that a boundary gives.
    pub push: DVec2,
}

/// xx − yy and xy + yx of a momentum times a place.
///
/// The stress over a time is the change of Σ mv·r plus these terms for each collision, with the shift of its image as
/// the place (Helfand's moment, for positions that are never wrapped). So no flight needs integrating.
#[inline(always)]
pub(crate) fn stress_terms<T: Real>(momentum: Vector<T>, place: Vector<T>) -> [T; 2] {
    [momentum.x * place.x - momentum.y * place.y, momentum.x * place.y + momentum.y * place.x]
}

/// What a collision depends on besides the two motions.
#[derive(Clone, Copy)]
pub(crate) struct Pairing<T> {
    pub restitution: T,
    pub friction: T,
    pub masses: [T; 2],
}

impl<T: Copy> Effect<T> {
    #[inline(always)]
    pub fn map<U>(&self, convert: impl Fn(T) -> U) -> Effect<U> {
        Effect {
            impulse: convert(self.impulse),
            virial: convert(self.virial),
            guard_energy: convert(self.guard_energy),
            kinetic_energy_integral: convert(self.kinetic_energy_integral),
            loss: convert(self.loss),
            stress: [convert(self.stress[0]), convert(self.stress[1])],
            push: self.push,
        }
    }
}

/// The velocities along the line of centres after a collision with restitution `e`.
///
/// ```
/// // A ball stops dead against an equal one.
/// assert_eq!(carom::velocities_after([1.0, 1.0], [2.0, 0.0], 1.0), [0.0, 2.0]);
/// ```
pub fn velocities_after(masses: [f64; 2], velocities: [f64; 2], e: f64) -> [f64; 2] {
    exchange(masses, velocities, (1.0 + e) * (velocities[0] - velocities[1]))
}

/// Two velocities after their difference has changed by so much, with their momentum kept. They may be numbers or vectors.
#[inline(always)]
fn exchange<T: Real, V>([first, second]: [T; 2], velocities: [V; 2], change: V) -> [V; 2]
where
    V: Copy + Add<Output = V> + Sub<Output = V> + Mul<T, Output = V>,
{
    let mass = first + second;
    [velocities[0] - change * (second / mass), velocities[1] + change * (first / mass)]
}

/// Two balls at the instant of a collision.
#[derive(Clone, Copy)]
pub(super) struct Impact<T> {
    /// From the first centre to the second. The impulse acts along it.
    pub p: Vector<T>,
    pub distance: T,
    pub velocities: [Vector<T>; 2],
    /// Speeds along `p` are scaled by `distance`, which saves normalising it.
    pub approach: T,
    pub parting: T,
    /// The speed at which growth brings the edges together. The two above are those of the edges.
    pub swelling: T,
    /// The least parting speed, not scaled.
    pub least: T,
    pub friction: T,
    pub masses: [T; 2],
    pub reduced_mass: T,
    pub guard_energy: T,
    /// The energy that the guard has taken out of `velocities`.
    pub sideways_loss: T,
}

impl Law {
    /// The new flights of `a` and `b`, which touch at `time` through this image of `b`.
    #[inline(always)]
    pub(crate) fn bounce<T: Real>(
        &self,
        time: T,
        a: &Motion<T>,
        b: &Motion<T>,
        image: Vector<T>,
        Pairing { restitution: e, friction, masses }: Pairing<T>,
    ) -> ([Motion<T>; 2], Effect<T>) {
        let gravity = self.gravity;
        let zero = time.splat(0.0);
        let (p, v) = self.relative_motion(a, b, image, time);
        // Only a clock too coarse for the balls' size can put one centre on the other.
        let p = Vector::select(zero.below(p.dot(p)), p, Vector { x: -v.x, y: -v.y });
        let velocities = [a.velocity_at(time, gravity), b.velocity_at(time, gravity)];
        let distance = p.dot(p).sqrt();
        let mut approach = -p.dot(v);
        let mut speeds = velocities[0].taxicab() + velocities[1].taxicab();
        if self.is_rough {
            // Friction can turn the speed of a rim into that of a ball.
            speeds = speeds + ((a.mass_or_spin * a.radius).abs() + (b.mass_or_spin * b.radius).abs());
        }
        let mut least = speeds * LEAST_PARTING + LEAST_PARTING_SPEED;
        let mut reach = a.radius + b.radius;
        let mut swelling = zero;
        if self.swell.is_under_way() {
            swelling = self.swell.advance(reach, time);
            approach = approach + swelling;
            least = least + reach * (self.swell.rate * LEAST_LEAD);
            reach = reach * self.swell.scale(time);
        }
        let parting = (approach * e).max(least * distance);
        let reduced_mass = masses[0] * masses[1] / (masses[0] + masses[1]);
        let mut impact = Impact {
            p,
            distance,
            velocities,
            approach,
            parting,
            swelling,
            least,
            friction,
            masses,
            reduced_mass,
            guard_energy: zero,
            sideways_loss: zero,
        };
        let mut guards = None;
        if self.any_inelastic_pair {
            let loses = self.loses(e, friction);
            guards = Some((loses, self.guard_pair(time, [a, b], e, loses, &mut impact)));
        }

        let Impact { p, distance, velocities, approach, parting, swelling, guard_energy, sideways_loss, .. } = impact;
        let scale = (approach + parting) / p.dot(p);
        let mut change = p * scale;
        let mut loss = scale * 0.5 * (approach - parting);
        if self.swell.is_under_way() {
            loss = loss - scale * swelling;
        }
        let mut words = [a.mass_or_spin, b.mass_or_spin];
        if self.is_rough {
            let rubbing = self.rub_pair([a, b], &impact);
            change = change + rubbing.change;
            loss = loss + rubbing.loss;
            words = rubbing.spins;
        }
        let after = exchange(masses, velocities, change);
        let depth = self.pair_depth(time, a, b);
        let mut motions = [
            Motion { mass_or_spin: words[0], ..a.restarted(time, gravity, after[0], depth, a.guard) },
            Motion { mass_or_spin: words[1], ..b.restarted(time, gravity, after[1], depth, b.guard) },
        ];
        if let Some((loses, guards)) = guards {
            motions[0].guard = T::select(loses, guards[0].pack(motions[0].velocity), a.guard);
            motions[1].guard = T::select(loses, guards[1].pack(motions[1].velocity), b.guard);
        }

        let impulse = reduced_mass * scale * distance;
        let mut effect = Effect {
            impulse,
            virial: impulse * reach,
            guard_energy,
            kinetic_energy_integral: zero,
            loss: zero,
            stress: [zero; 2],
            push: DVec2::ZERO,
        };
        if !self.keeps_kinetic_energy {
            effect.kinetic_energy_integral =
                self.kinetic_energy_integral(a, masses[0], time) + self.kinetic_energy_integral(b, masses[1], time);
            effect.loss = reduced_mass * loss + sideways_loss;
        }
        if self.has_stress {
            effect.stress = stress_terms(change * reduced_mass, image.scaled(self.size));
        }
        (motions, effect)
    }

    /// [`bounce`](Self::bounce) for one pair.
    #[inline(always)]
    pub(crate) fn collide(&self, time: f64, a: &Flight, b: &Flight, image: IVec2) -> ([Flight; 2], Effect) {
        let (motions, effect) =
            self.bounce(time, &a.motion(), &b.motion(), image.as_dvec2().into(), self.pairing(a, b));
        ([a.with(&motions[0]), b.with(&motions[1])], effect)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::World;
    use crate::testing::seeded;

    /// Two balls that touch and approach along `normal`.
    fn touching_pair() -> impl Strategy<Value = (Flight, Flight, DVec2)> {
        let ball = || (-9.0..9.0, -9.0..9.0, -2.0..2.0, -4.0..4.0);
        (ball(), ball(), 0.0..std::f64::consts::TAU).prop_map(|(a, b, angle)| {
            let flight = |id, (vx, vy, radius, mass): (f64, f64, f64, f64)| {
                Flight::new(id, 0.0, DVec2::ZERO, DVec2::new(vx, vy), 10f64.powf(radius), 10f64.powf(mass))
            };
            let a = flight(0, a);
            let mut b = flight(1, b);
            let mut normal = DVec2::from_angle(angle);
            normal *= (a.velocity - b.velocity).dot(normal).signum();
            b.position = normal * (a.radius + b.radius);
            (a, b, normal)
        })
    }

    fn collide(a: &Flight, b: &Flight, e: f64) -> [Flight; 2] {
        let world = Law::new(World::walled(DVec2::ONE).with_restitution(e), DVec2::ZERO);
        world.collide(0.0, a, b, IVec2::ZERO).0
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn momentum_is_conserved((a, b, _) in touching_pair(), e in 0.0..=1.0) {
            let [new_a, new_b] = collide(&a, &b, e);
            let change = (new_a.velocity - a.velocity) * a.mass_or_spin + (new_b.velocity - b.velocity) * b.mass_or_spin;
            prop_assert!(change.length() < 1e-14 * (a.mass_or_spin + b.mass_or_spin));
        }

        #[test]
        fn only_the_normal_part_is_reversed_and_scaled((a, b, normal) in touching_pair(), e in 0.0..=1.0) {
            let [new_a, new_b] = collide(&a, &b, e);
            let before = a.velocity - b.velocity;
            let after = new_a.velocity - new_b.velocity;
            prop_assert!((after.dot(normal) + e * before.dot(normal)).abs() < 1e-13);
            prop_assert!((new_a.velocity - a.velocity).perp_dot(normal).abs() < 1e-13);
            prop_assert!((new_b.velocity - b.velocity).perp_dot(normal).abs() < 1e-13);
        }

        #[test]
        fn both_forms_of_the_formula_agree((a, b, normal) in touching_pair(), e in 0.0..=1.0) {
            let masses = [a.mass_or_spin, b.mass_or_spin];
            let speeds = [a, b].map(|ball| ball.velocity.dot(normal));
            let new = collide(&a, &b, e);
            for (this, other) in [(0, 1), (1, 0)] {
                let m1 = masses[this];
                let m2 = masses[other];
                let v1 = speeds[this];
                let v2 = speeds[other];
                let long_form = ((m1 - e * m2) * v1 + (1.0 + e) * m2 * v2) / (m1 + m2);
                let short_form = v1 + (v2 - v1) * (1.0 + e) / (m1 / m2 + 1.0);
                for ours in [new[this].velocity.dot(normal), velocities_after(masses, speeds, e)[this]] {
                    prop_assert!((ours - long_form).abs() < 1e-13 && (ours - short_form).abs() < 1e-13);
                }
            }
        }

        #[test]
        fn the_order_of_a_pair_changes_no_bit((a, mut b, _) in touching_pair(), e in 0.0..=1.0) {
            let [new_b, new_a] = collide(&b, &a, e);
            prop_assert_eq!(collide(&a, &b, e).map(|flight| flight.hash()), [new_a.hash(), new_b.hash()]);
            b.position *= 1.01;
            let world = Law::new(World::periodic(DVec2::splat(1e-3)), DVec2::ZERO);
            let image = IVec2::new(2, -1);
            prop_assert_eq!(world.contact_time(&a, &b, image).to_bits(), world.contact_time(&b, &a, -image).to_bits());
        }

        #[test]
        fn friction_keeps_angular_momentum_and_stays_in_its_cone(
            (a, b, normal) in touching_pair(),
            spins in [-9.0..9.0, -9.0..9.0],
            (e, beta, inertia) in (0.0..=1.0, -1.0..=1.0, 0.1..=1.0),
            friction in prop_oneof![Just(f64::INFINITY), 0.01..2.0],
        ) {
            let world = World::walled(DVec2::ONE).with_restitution(e).with_friction(friction);
            let mut law = Law::new(World { tangential_restitution: beta, inertia, ..world }, DVec2::ZERO);
            let old = [law.enrol(a, spins[0] / a.radius), law.enrol(b, spins[1] / b.radius)];
            let (new, effect) = law.collide(0.0, &old[0], &old[1], IVec2::ZERO);
            let (swapped, same_effect) = law.collide(0.0, &old[1], &old[0], IVec2::ZERO);
            prop_assert_eq!((new, effect), ([swapped[1], swapped[0]], same_effect));

            let rim = |ball: &Flight| law.spin(ball) * ball.radius;
            let total = |pair: &[Flight; 2], of: &dyn Fn(&Flight) -> f64| pair.iter().map(|ball| law.mass(ball) * of(ball)).sum::<f64>();
            let scale = 1e-12 * total(&old, &|_| 1.0);
            let angular = |ball: &Flight| ball.position.perp_dot(ball.velocity) + inertia * ball.radius * rim(ball);
            prop_assert!((total(&new, &angular) - total(&old, &angular)).abs() < scale * (a.radius + b.radius));
            let energy = |ball: &Flight| 0.5 * (ball.velocity.length_squared() + inertia * rim(ball) * rim(ball));
            prop_assert!((total(&old, &energy) - total(&new, &energy) - effect.loss).abs() < scale);
            prop_assert!(effect.loss > -scale);

            let slip = |[a, b]: &[Flight; 2]| normal.perp_dot(a.velocity - b.velocity) + rim(a) + rim(b);
            let reduced_mass = 1.0 / (1.0 / law.mass(&old[0]) + 1.0 / law.mass(&old[1]));
            let limit = friction * effect.impulse / reduced_mass * (1.0 + 1.0 / inertia);
            let wanted = slip(&old) - ((1.0 + beta) * slip(&old)).clamp(-limit, limit);
            prop_assert!((slip(&new) - wanted).abs() < 1e-11);
        }

        #[test]
        fn a_pair_never_collides_twice_running((a, b, _) in touching_pair(), e in prop_oneof![Just(0.0), 0.0..=1.0]) {
            let [a, b] = collide(&a, &b, e);
            prop_assert_eq!(Law::new(World::walled(DVec2::ONE), DVec2::ZERO).contact_time(&a, &b, IVec2::ZERO), f64::INFINITY);
        }
    }
}
