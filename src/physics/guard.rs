//! The collapse guard. With `e < 1`, infinitely many collisions can fit in a finite time.
//!
//! Like the TC model (Luding and McNamara, Granular Matter 1, 113, 1998), it makes rapid collisions elastic. But it
//! waits for a long series of them, so that short chains obey the formula, and spares only those that are slow
//! beside the fastest of the series, so that an impact still dies down.

use glam::DVec2;

use super::contact::GRAZE;
use super::motion::LEAST_VELOCITY;
use super::restitution::Impact;
use super::{Flight, Law, Motion, Real, Vector};

/// A ball chatters once it has had this many more rapid collisions than others.
pub(crate) const RAPID_LIMIT: f64 = 16.0;
/// A chattering ball keeps up to this share of its peak speed. With 0.2, piles take up to 1.4 times the collisions.
pub(crate) const PEAK_SHARE: f64 = 0.35;
/// The peak halves each time that it would have carried the ball this many radii.
pub(crate) const PEAK_RADII: f64 = 4.0;
/// A chattering pair is elastic up to this many hop speeds. Fewer cost more collisions. With 16, a deep pile
/// takes about a quarter fewer.
pub(crate) const ELASTIC_HOPS: f64 = 8.0;
/// A pair is under load once its balls collide this many times as often as a lone one hops. Its hop speed then grows with
/// the root of that rate, so that the foot of a deep pile needs fewer collisions to carry it.
pub(crate) const LOADED_RATE: f64 = 6.0;
/// But by no more than this, or a ball in a tight seat would leap.
pub(crate) const MOST_LOADED_HOPS: f64 = 4.0;
/// A ball leaves a surface that it is pressed on at this share of the hop speed or faster.
pub(crate) const RESTING: f64 = 0.1;
/// Or, if it has chattered and a ceiling has stopped it, with a hop of half this many radii.
pub(crate) const GRAZING_HOP: f64 = GRAZE / 2.0;
/// A collision is tight if it is rapid even by this share of the usual measure. With 0.001, rows that fit
/// exactly take ten times the collisions.
pub(crate) const TIGHT: f64 = 0.03;
/// By this share, friction has drawn the ball into a wedge. Few collisions at the foot of a heap are so rapid.
pub(crate) const LOCKED: f64 = 1e-3;
/// A contact is level if its normal rises by less than this.
pub(crate) const LEVEL: f64 = 0.1;

/// A ceiling that slopes by more than this can push a ball out from under it, and must leave it the speed to do so.
const LEVEL_CEILING: f64 = 1e-4;
/// A blocked ball that is this deep in a chain is wedged. One that can slip through does so sooner.
const WEDGED_DEPTH: f64 = 64.0;
/// For a contact that nothing presses.
pub(crate) const NO_FALL: f64 = -1.0;

/// A [`Guard`] is packed into a whole number. From the bottom: the count, the two blocked sides, and the peak.
pub(crate) const COUNT_CODES: u32 = 32;
pub(crate) const PEAK_UNIT: u32 = 4 * COUNT_CODES;
/// The peak is kept in octaves from the flight's own speed, so that it suits any units. This code means "equal".
pub(crate) const PEAK_OFFSET: u32 = 24;
pub(crate) const PEAK_CODES: u32 = 64;

/// What a ball remembers of its recent inelastic collisions.
#[derive(Clone, Copy)]
pub(super) struct Guard<T: Real> {
    /// How many more of them were rapid than not.
    pub count: T,
    /// About the fastest approach among them.
    pub peak: T,
    /// Touching balls reach from it to a wall on its left, and on its right.
    pub blocked: [T::Truth; 2],
}

/// A [`Guard`] at one more collision.
#[derive(Clone, Copy)]
struct Assessment<T: Real> {
    pub guard: Guard<T>,
    pub chatters: T::Truth,
    /// It chatters, and has next to no room.
    pub is_tight: T::Truth,
}

/// A ball at the instant that it meets a boundary. Speeds are along the normal, in the boundary's frame.
pub(super) struct Contact {
    pub normal: DVec2,
    pub approach: f64,
    /// By the formula.
    pub parting: f64,
    /// The least parting speed that rounding cannot undo.
    pub least: f64,
    /// The boundary's, and that with which its curve leads the ball.
    pub acceleration: f64,
    /// Or curves around the ball.
    pub moves: bool,
    /// [`Surface::drags`](super::Surface::drags)
    pub drags: bool,
    /// Then `parting` is drawn at random.
    pub is_hot: bool,
}

/// How a ball leaves a boundary.
#[derive(Clone, Copy)]
pub(super) enum Leaving {
    /// At this parting speed.
    At(f64),
    /// The same, with its motion along the boundary unchanged: a grip on that could lock it into a wedge.
    Smoothly(f64),
    /// With this vy, and no vx.
    Vertically(f64),
}

impl Leaving {
    fn new(speed: f64, is_smooth: bool) -> Self {
        if is_smooth { Self::Smoothly(speed) } else { Self::At(speed) }
    }
}

#[inline(always)]
fn octave_of<T: Real>(velocity: Vector<T>) -> T {
    (velocity.taxicab() + LEAST_VELOCITY).exponent()
}

impl<T: Real> Guard<T> {
    #[inline(always)]
    fn unpack(motion: &Motion<T>) -> Self {
        let peak = (motion.guard * (1.0 / f64::from(PEAK_UNIT))).floor();
        let rest = motion.guard - peak * f64::from(PEAK_UNIT);
        let sides = (rest * (1.0 / f64::from(COUNT_CODES))).floor();
        let right = (sides * 0.5).floor();
        let zero = rest.splat(0.0);
        Self {
            count: rest - sides * f64::from(COUNT_CODES),
            peak: (peak - f64::from(PEAK_OFFSET) + octave_of(motion.velocity)).power_of_two(),
            blocked: [zero.below(sides - right * 2.0), zero.below(right)],
        }
    }

    /// For a flight with this velocity. A ball with no count remembers nothing.
    #[inline(always)]
    pub fn pack(&self, velocity: Vector<T>) -> T {
        let zero = self.count.splat(0.0);
        let peak = self.peak.exponent() - octave_of(velocity) + f64::from(PEAK_OFFSET);
        let peak = peak.max(zero).min(zero.splat(f64::from(PEAK_CODES - 1)));
        let left = T::select(self.blocked[0], zero.splat(f64::from(COUNT_CODES)), zero);
        let right = T::select(self.blocked[1], zero.splat(f64::from(2 * COUNT_CODES)), zero);
        T::select(zero.below(self.count), self.count + left + right + peak * f64::from(PEAK_UNIT), zero)
    }
}

impl Flight {
    /// This flight with the collapse state of `previous`, an earlier flight of the same ball.
    #[must_use]
    pub fn with_collapse_state(self, previous: &Self) -> Self {
        let guard = Guard::unpack(&previous.motion()).pack(self.velocity.into());
        self.with(&Motion { guard, ..self.motion() })
    }
}

impl Law {
    /// Changes the impact if a ball chatters, and returns what the two remember of it.
    #[inline(always)]
    pub(super) fn guard_pair<T: Real>(
        &self,
        time: T,
        [a, b]: [&Motion<T>; 2],
        e: T,
        loses: T::Truth,
        impact: &mut Impact<T>,
    ) -> [Guard<T>; 2] {
        let formula = *impact;
        let Impact { p, distance, approach, parting, reduced_mass, .. } = formula;
        let zero = time.splat(0.0);
        let speed = approach / distance;
        let first = self.assess(a, time, speed, zero.splat(NO_FALL));
        let second = self.assess(b, time, speed, zero.splat(NO_FALL));
        let mut guards = [first.guard, second.guard];
        let steps_in = loses & (first.chatters | second.chatters);
        if !T::any(steps_in) {
            return guards;
        }
        // Without a least speed a pile's collision rate has no bound. Side by side, balls need none.
        let hop = self.hop_speed(a.radius.min(b.radius), self.gravity.abs());
        let loaded_hop = self.loaded_hop_speed(hop, time - a.time.min(b.time));
        let least = loaded_hop * (p.y.abs() / distance).sqrt();
        let cap = (loaded_hop * ELASTIC_HOPS).max(guards[0].peak.max(guards[1].peak) * PEAK_SHARE);
        let guarded = parting.max(approach.min(cap * distance)).max(least * distance);
        impact.parting = T::select(steps_in, guarded, parting);
        impact.guard_energy = reduced_mass * 0.5 * (impact.parting * impact.parting - parting * parting) / p.dot(p);
        if self.is_rough {
            // Friction alone could make a cluster collapse. It stays for hops, which have a least speed, so heaps stand.
            let is_spared = (loaded_hop * ELASTIC_HOPS * distance).below(approach) & approach.at_most(cap * distance);
            impact.friction = T::select(steps_in & is_spared, zero, impact.friction);
        }

        // A row that fits exactly between two walls would pass every push back and forth for ever. So a ball learns
        // from its neighbours that it is blocked, as in shock propagation (Guendelman, Bridson and Fedkiw, 2003).
        let in_a_row = steps_in & (first.is_tight | second.is_tight) & p.y.abs().below(distance * LEVEL);
        if T::any(in_a_row) {
            let a_is_left = in_a_row & zero.below(p.x);
            let b_is_left = in_a_row & p.x.below(zero);
            let left = a_is_left & guards[0].blocked[0] | b_is_left & guards[1].blocked[0];
            let right = a_is_left & guards[1].blocked[1] | b_is_left & guards[0].blocked[1];
            guards[0].blocked = [guards[0].blocked[0] | left, guards[0].blocked[1] | right];
            guards[1].blocked = [guards[1].blocked[0] | left, guards[1].blocked[1] | right];
            impact.stop_sideways(left & right, &formula, e, hop);
        }
        guards
    }

    /// How the ball leaves, and what it remembers if the contact `is_guarded`. Even an elastic one needs a least speed.
    pub(super) fn guard_boundary(
        &self,
        motion: &Motion<f64>,
        time: f64,
        contact: &Contact,
        is_guarded: bool,
    ) -> (Leaving, Option<Guard<f64>>) {
        let Contact { normal, approach, parting, least, acceleration, moves, drags, is_hot } = *contact;
        let pressing = (self.gravity * normal.y + acceleration).max(0.0);
        let hop = self.hop_speed(motion.radius, pressing);
        if !is_guarded {
            return (Leaving::At(parting.max(RESTING * hop)), None);
        }
        let grazing = (motion.radius * GRAZING_HOP * pressing).sqrt();
        // No hop is as slow as this, so something has stopped the ball.
        let was_stopped = approach <= 0.5 * grazing;
        let fall = if pressing > 0.0 && !was_stopped { pressing * (time - motion.time) } else { NO_FALL };
        let Assessment { mut guard, chatters, is_tight } = self.assess(motion, time, approach, fall);
        // Under a ceiling that leaves no room, a chattering ball must hop so low that it only grazes.
        let has_chattered = Guard::unpack(motion).count > RAPID_LIMIT;
        let grazes = has_chattered && was_stopped && pressing > 0.0 && !moves && normal.x.abs() < LEVEL;
        if is_hot {
            let speed = if grazes { grazing } else { parting.max(RESTING * hop) };
            return (Leaving::new(speed, chatters || has_chattered), Some(guard));
        }

        let is_side = !moves && normal.y.abs() < LEVEL;
        let is_level_ceiling = !moves && normal.x.abs() < LEVEL_CEILING && self.gravity * normal.y < 0.0;
        guard.blocked[usize::from(normal.x < 0.0)] |= is_side && is_tight;
        let is_blocked = is_tight && guard.blocked == [true; 2];

        // Nothing else would take from an elastic ball what the wall gives it in a wedge.
        let rebound = if drags && chatters { least } else { parting };
        let parting = rebound.max(approach.min(hop)).max(if grazes { grazing } else { RESTING * hop });
        let leaving = if is_blocked && is_side && normal.y == 0.0 {
            Leaving::At(0.0)
        } else if is_blocked && is_side && motion.depth >= WEDGED_DEPTH {
            let up = normal.y.signum();
            let hop = self.hop_speed(motion.radius, self.gravity.abs()).max(least);
            Leaving::Vertically(up * (up * motion.velocity_at(time, self.gravity).y).max(RESTING * hop))
        } else if is_tight && is_level_ceiling {
            Leaving::Smoothly(least)
        } else {
            let is_spared = chatters && !is_blocked;
            let speed = if is_spared { parting.max(approach.min(PEAK_SHARE * guard.peak)) } else { parting };
            let is_locked = (is_spared || has_chattered)
                && approach * (time - motion.time) < motion.radius * self.collapse_guard * LOCKED;
            let is_elastic = is_spared && approach > ELASTIC_HOPS * hop && speed >= approach;
            Leaving::new(speed, is_locked || is_elastic)
        };
        (leaving, Some(guard))
    }

    /// A collision is rapid if it comes within a small share of a radius of the last, unless the ball has merely
    /// fallen back on a boundary, which an approach up to `fall` means.
    #[inline(always)]
    fn assess<T: Real>(&self, motion: &Motion<T>, time: T, approach: T, fall: T) -> Assessment<T> {
        let old = Guard::unpack(motion);
        let zero = time.splat(0.0);
        let elapsed = time - motion.time;
        let reach = motion.radius * self.collapse_guard;
        let rapid = (approach * elapsed).below(reach) & fall.below(approach);
        let count = old.count + T::select(rapid, zero.splat(1.0), zero.splat(-1.0));
        let count = count.max(zero).min(zero.splat(f64::from(COUNT_CODES - 1)));

        let halvings = old.peak / (motion.radius * PEAK_RADII);
        let faded =
            T::select((motion.time * halvings).floor().below((time * halvings).floor()), old.peak * 0.5, old.peak);
        // The nearest power of two.
        let newest = (approach.max(zero.splat(LEAST_VELOCITY)) * std::f64::consts::SQRT_2).exponent().power_of_two();
        let peak = T::select(zero.below(old.count), faded.max(newest), newest);

        let has_stayed = (motion.velocity.x.abs() * elapsed).below(reach * TIGHT);
        let chatters = rapid & zero.splat(RAPID_LIMIT).below(count);
        Assessment {
            guard: Guard { count, peak, blocked: [old.blocked[0] & has_stayed, old.blocked[1] & has_stayed] },
            chatters,
            is_tight: chatters & (approach * elapsed).below(reach * TIGHT),
        }
    }

    /// The speed of a hop that is half of `collapse_guard` radii high.
    #[inline(always)]
    fn hop_speed<T: Real>(&self, radius: T, acceleration: f64) -> T {
        (radius * self.collapse_guard * acceleration).sqrt()
    }

    /// The same for a pair whose longer flight has lasted so long.
    #[inline(always)]
    fn loaded_hop_speed<T: Real>(&self, hop: T, elapsed: T) -> T {
        if self.gravity == 0.0 {
            return hop;
        }
        let fall = (elapsed * self.gravity.abs() * (0.5 * LOADED_RATE)).max(hop.splat(LEAST_VELOCITY));
        hop * (hop / fall).sqrt().max(hop.splat(1.0)).min(hop.splat(MOST_LOADED_HOPS))
    }
}

impl<T: Real> Impact<T> {
    /// Where it `stops`, the walls take all sideways speed, and the balls can part only vertically.
    #[inline(always)]
    fn stop_sideways(&mut self, stops: T::Truth, formula: &Self, e: T, hop: T) {
        let Self { p, velocities: [a, b], approach, parting, least, masses, reduced_mass, .. } = *formula;
        let zero = e.splat(0.0);
        let one = e.splat(1.0);
        let up = T::select(p.y.below(zero), -one, one);
        let closing = T::select(zero.below(p.y.abs()), (a.y - b.y) * up, zero);
        let opening = T::select(zero.below(closing), (closing * e).max(hop).max(least), -closing);
        let sideways = masses[0] * a.x * a.x + masses[1] * b.x * b.x;
        let gain = reduced_mass * (opening * opening - closing * closing) - sideways;
        let by_formula = reduced_mass * (parting * parting - approach * approach) / p.dot(p);
        self.guard_energy = T::select(stops, (gain - by_formula) * 0.5, self.guard_energy);
        self.sideways_loss = T::select(stops, sideways * 0.5, zero);
        self.friction = T::select(stops, zero, self.friction);
        self.p = Vector::select(stops, Vector { x: zero, y: up }, p);
        self.distance = T::select(stops, one, self.distance);
        self.swelling = T::select(stops, zero, self.swelling);
        self.approach = T::select(stops, closing, approach);
        self.parting = T::select(stops, opening, self.parting);
        self.velocities[0].x = T::select(stops, zero, a.x);
        self.velocities[1].x = T::select(stops, zero, b.x);
    }
}
