//! Walls and obstacles together: which a ball meets first, and how it leaves.

use glam::{DVec2, IVec2};

use super::friction::bounded;
use super::guard::{Contact, Leaving};
use super::motion::flushed_number;
use super::restitution::{LEAST_PARTING, LEAST_PARTING_SPEED};
use super::{Bounds, Effect, EventKey, Flight, Law, Partner, Random, Side, Wall};

/// A boundary's coefficients, with the world's in place of those that it leaves open.
#[derive(Clone, Copy)]
pub(crate) struct Surface {
    pub restitution: f64,
    pub friction: f64,
    pub is_hot: bool,
    /// It can force a ball ever deeper into a wedge: it is rough and slides or moves, or is hot and slides.
    pub drags: bool,
    /// Every collision with it goes through the collapse guard.
    pub is_guarded: bool,
}

impl Law {
    /// When the flight meets this image of a wall or an obstacle.
    #[inline(always)]
    pub(crate) fn boundary_event(&self, flight: &Flight, partner: Partner, image: IVec2) -> EventKey {
        let time = match partner {
            Partner::Wall(side) => self.wall_time(flight, side),
            Partner::Obstacle(id) => {
                let mut grown = *flight;
                grown.radius = self.swell.radius(flight, flight.time);
                self.obstacles[id as usize].contact_time(
                    &grown,
                    self.swell.speed(flight),
                    self.shift(image),
                    self.gravity,
                )
            }
            Partner::Ball(_) => f64::INFINITY,
        };
        self.boundary_key(time, flight, partner)
    }

    /// The flight's first meeting with any wall.
    #[inline(always)]
    pub(crate) fn first_wall(&self, flight: &Flight) -> EventKey {
        let mut time = f64::INFINITY;
        let mut first = Side::Left;
        for side in self.sides() {
            let next = self.wall_time(flight, side);
            (time, first) = if next < time { (next, side) } else { (time, first) };
        }
        self.boundary_key(time, flight, Partner::Wall(first))
    }

    /// The flight's first meeting with an obstacle, and the image that it meets, unless `wall` comes
    /// sooner. If that lies after `end`, it may be some later meeting instead.
    ///
    /// It walks along the flight a cell at a time, so the cost does not depend on how many obstacles there are.
    #[inline(always)]
    pub(crate) fn first_obstacle(&self, flight: &Flight, mut time: f64, end: f64, wall: EventKey) -> (EventKey, IVec2) {
        let index = &self.obstacle_index;
        let mut first = (wall, [0; 2]);
        let mut tried = [(u32::MAX, IVec2::ZERO); 4];
        loop {
            let place = flight.position_at(time, self.gravity);
            let speed = flight.velocity_at(time, self.gravity).length();
            let outside = (index.bounds.min - place).max(place - index.bounds.max);
            let stride = DVec2::select(self.periodic, DVec2::ZERO, outside).max_element().max(index.cell);
            let pace = speed + (self.gravity.abs() * stride).sqrt();
            let next = (time + stride / pace).max(time.next_up()).min(end.max(time));
            self.obstacle_index.near(self, self.swept(flight, time, next), |id, image| {
                if std::mem::replace(&mut tried[id as usize % 4], (id, image)) != (id, image) {
                    first = first.min((self.boundary_event(flight, Partner::Obstacle(id), image), image.into()));
                }
            });
            if first.0.time < next || next >= end {
                return (first.0, first.1.into());
            }
            time = next;
        }
    }

    /// Covers what the disc sweeps between two times, rounding included.
    #[inline(always)]
    pub(crate) fn swept(&self, flight: &Flight, start: f64, end: f64) -> Bounds {
        let place = flight.position_at(start, self.gravity);
        let velocity = flight.velocity_at(start, self.gravity);
        // A parabola lies within the triangle of its ends and the meeting of their tangents.
        let path =
            Bounds::of_points([place, place + velocity * ((end - start) / 2.0), flight.position_at(end, self.gravity)]);
        path.grown(
            self.swell.radius(flight, end) + 1e-14 * (place.abs() + self.size + velocity.abs() * end).element_sum(),
        )
    }

    /// Visits each wall and obstacle that a disc touches at this time, with how deep it is in as a
    /// share of the contact distance.
    pub(crate) fn boundaries_touching(
        &self,
        centre: DVec2,
        radius: f64,
        time: f64,
        mut visit: impl FnMut(Partner, f64),
    ) {
        let mut try_gap = |partner, gap: f64, reach: f64| {
            if gap <= 0.0 {
                visit(partner, -gap / reach);
            }
        };
        for side in self.sides() {
            try_gap(
                Partner::Wall(side),
                self.side_gap(centre, radius, side) - self.walls[side as usize].stance(time).offset,
                radius,
            );
        }
        if !self.obstacles.is_empty() {
            self.obstacle_index.near(self, Bounds::point(centre).grown(radius), |id, image| {
                let obstacle = &self.obstacles[id as usize];
                let reach = radius + obstacle.padding();
                try_gap(Partner::Obstacle(id), obstacle.away(centre - self.shift(image)).length() - reach, reach);
            });
        }
    }

    /// The number of points at which a disc touches boundaries. Contacts whose normals differ by less than `min_angle`
    /// are one, as at the joint of two segments.
    pub(crate) fn count_boundary_contacts(&self, centre: DVec2, radius: f64, time: f64, min_angle: f64) -> usize {
        let mut normals: Vec<DVec2> = Vec::new();
        let mut record_normal = |normal: DVec2| {
            if normals.iter().all(|known| known.distance(normal) >= min_angle) {
                normals.push(normal);
            }
        };
        self.boundaries_touching(centre, radius, time, |partner, _| {
            if let Partner::Wall(side) = partner {
                record_normal(side.normal());
            }
        });
        if !self.obstacles.is_empty() {
            self.obstacle_index.near(self, Bounds::point(centre).grown(radius), |id, image| {
                let obstacle = &self.obstacles[id as usize];
                let offsets = obstacle.list_contact_offsets(centre - self.shift(image));
                let touching = offsets.filter(|offset| offset.length() <= radius + obstacle.padding());
                touching.for_each(|offset| record_normal(offset.normalize_or_zero()));
            });
        }
        normals.len()
    }

    /// Whether a disc at most touches the walls and obstacles.
    pub(crate) fn is_clear_of_boundaries(&self, centre: DVec2, radius: f64, time: f64) -> bool {
        let mut clear = true;
        self.boundaries_touching(centre, radius, time, |_, depth| clear &= depth <= 0.0);
        clear
    }

    /// As [`Obstacle::normals`](super::Obstacle::normals), for this image of any boundary.
    pub(crate) fn boundary_normals(&self, partner: Partner, point: DVec2, image: IVec2) -> [DVec2; 3] {
        match partner {
            Partner::Wall(side) => [side.normal(); 3],
            Partner::Obstacle(id) => self.obstacles[id as usize].normals(point - self.shift(image)),
            Partner::Ball(_) => [DVec2::ZERO; 3],
        }
    }

    /// Of those, the one that a ball with this velocity runs into hardest.
    pub(crate) fn boundary_normal(&self, partner: Partner, point: DVec2, velocity: DVec2, image: IVec2) -> DVec2 {
        let [nearest, others @ ..] = self.boundary_normals(partner, point, image);
        others.into_iter().fold(nearest, |best, next| if velocity.dot(next) < velocity.dot(best) { next } else { best })
    }

    /// An obstacle is like a wall that stands still.
    #[inline(always)]
    pub(crate) fn as_wall(&self, partner: Partner) -> Wall {
        match partner {
            Partner::Wall(side) => self.walls[side as usize],
            Partner::Obstacle(id) => {
                let obstacle = &self.obstacles[id as usize];
                Wall { restitution: obstacle.restitution, friction: obstacle.friction, ..Wall::default() }
            }
            Partner::Ball(_) => unreachable!("two balls bounce"),
        }
    }

    #[inline(always)]
    pub(crate) fn surface(&self, wall: &Wall) -> Surface {
        let restitution = wall.restitution.unwrap_or(self.wall_restitution);
        let friction = bounded(wall.friction.unwrap_or(self.wall_friction));
        let slides = wall.slide != 0.0;
        let is_hot = wall.temperature.is_some();
        let drags = if is_hot { slides } else { friction > 0.0 && (slides || wall.moves()) };
        let is_guarded = drags || !is_hot && self.loses(restitution, friction);
        Surface { restitution, friction, is_hot, drags, is_guarded }
    }

    /// The new flight of a ball that touches this image of a wall or an obstacle at `key`.
    pub(crate) fn reflect(&self, key: &EventKey, flight: &Flight, image: IVec2) -> (Flight, Effect) {
        let motion = flight.motion();
        let partner = Partner::from_code(key.partner);
        let time = key.time;
        let wall = self.as_wall(partner);
        let mass = self.mass(flight);
        let radius = flight.radius;
        let position = flight.position_at(time, self.gravity);
        let velocity = flight.velocity_at(time, self.gravity);
        let normal = self.boundary_normal(partner, position, velocity, image);
        let mut stance = wall.stance(time);
        // An edge that grows is like a wall that comes towards it.
        stance.speed += self.swell.speed(flight);
        let moves = wall.moves() || self.swell.is_under_way();
        let curvature = match partner {
            Partner::Obstacle(id) => self.obstacles[id as usize].curvature(position - self.shift(image)),
            _ => 0.0,
        };
        let approach = stance.speed - velocity.dot(normal);
        let mut along = normal.perp_dot(velocity);
        let slide = wall.slide * normal.perp().element_sum();
        let mut spin = flight.mass_or_spin;

        let Surface { restitution: e, friction, is_hot, drags, is_guarded } = self.surface(&wall);
        // Against a wall that stands still, the new velocity is exact and needs no least speed.
        let exact = matches!(partner, Partner::Wall(_)) && !moves;
        // Friction can turn the speed of the rim into that of the ball.
        let rim = if friction > 0.0 { (spin * radius).abs() } else { 0.0 };
        let least = LEAST_PARTING * (velocity.abs().element_sum() + stance.speed.abs() + rim) + LEAST_PARTING_SPEED;
        let mut parting = (e * approach).max(if exact { 0.0 } else { least });
        let mut thermal = None;
        if let Some(temperature) = wall.temperature {
            // Fast balls cross a plane more often, so the normal speed is Rayleigh's, not Gauss's.
            let mut random =
                Random::new(&[self.seed, flight.id.into(), time.to_bits(), key.depth.into(), key.partner.into()]);
            let scale = (temperature / mass).sqrt();
            parting = (scale * random.rayleigh()).max(least);
            thermal = Some(scale * random.rayleigh() * random.direction());
        }
        // In a ring that it nearly fills, hops of the usual height would have to be faster than the ball.
        let acceleration = stance.acceleration + curvature.min(1.0 / radius) * along * along;
        let moves = moves || curvature > 0.0;
        let contact = Contact { normal, approach, parting, acceleration, moves, least, drags, is_hot };
        let is_guarded = is_guarded || motion.guard != 0.0;
        let (guarded, guard) = self.guard_boundary(&motion, time, &contact, is_guarded);
        let grips = matches!(guarded, Leaving::At(_));
        let leaving_at = |speed: f64, along: f64| normal * (stance.speed + speed) + normal.perp() * along;
        let (leaving, squares_gained, velocity_change) = match guarded {
            Leaving::At(speed) | Leaving::Smoothly(speed) => {
                let mut squares_gained = speed * speed - parting * parting;
                if curvature > 0.0 && !is_guarded && squares_gained < along * along {
                    // An elastic ball that grazes around a curve pays for its least hop, and so keeps its energy.
                    along = (along * along - squares_gained).sqrt().copysign(along);
                    squares_gained = 0.0;
                }
                if grips && let Some(gaussians) = thermal {
                    along = gaussians.x + slide;
                    spin = gaussians.y / (radius * self.inertia.sqrt());
                } else if grips && friction > 0.0 {
                    let rub = self.traction.rub(along - spin * radius - slide, friction, approach + speed);
                    along -= rub;
                    spin += rub * self.traction.inverse_inertia / radius;
                }
                (leaving_at(speed, along), squares_gained, approach + speed)
            }
            Leaving::Vertically(speed) => {
                let leaving = DVec2::Y * speed;
                (leaving, speed * speed - leaving_at(parting, along).length_squared(), (leaving - velocity).length())
            }
        };
        let mut motion_after = motion.restarted(time, self.gravity, leaving.into(), key.depth.into(), motion.guard);
        if let Some(guard) = guard {
            motion_after.guard = guard.pack(motion_after.velocity);
        }
        let push = (leaving - velocity) * mass;
        let mut gain = push.dot(leaving + velocity);
        if friction > 0.0 {
            let before = flight.mass_or_spin;
            motion_after.mass_or_spin = flushed_number(spin);
            gain += mass * self.inertia * radius * radius * (spin - before) * (spin + before);
        }
        let effect = Effect {
            impulse: mass * velocity_change,
            virial: mass * velocity_change * radius,
            guard_energy: 0.5 * mass * squares_gained,
            kinetic_energy_integral: self.kinetic_energy_integral(&motion, mass, time),
            loss: -0.5 * gain,
            push,
            ..Effect::default()
        };
        (flight.with(&motion_after), effect)
    }
}
