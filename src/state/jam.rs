//! Deals with a very deep chain of events: it is a jam, or its impulse dies away, or it will end by itself.
//!
//! Every backend stops just before the same event, so what is done here is part of the law.

use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::physics::{Bounds, CHAIN_GAP, Flight, Law, Partner, Side, stress_terms};
use crate::state::Neighbours;
use crate::{Error, Result};

/// Directions count as parallel within this angle.
const PARALLEL: f64 = 1e-4;
/// A chain stands still if its balls travel less than this share of a radius in an event.
const STILL: f64 = 1e-12;
/// One that has stood still through this many restarts, which is 16 million events, is a jam in any case.
const MOST_STALLS: u32 = 1024;

/// What is known of the deep chains so far.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Chain {
    /// The depth at which the next one is looked at.
    pub depth_limit: u32,
    /// When depths last started again from 0.
    pub restarted: f64,
    /// How many such restarts in a row came with the clock all but standing still.
    pub stalls: u32,
}

impl Chain {
    pub const FIRST_LIMIT: u32 = 4096;
    pub const LAST_LIMIT: u32 = Flight::MAX_DEPTH.div_ceil(2);
}

impl Default for Chain {
    fn default() -> Self {
        Self { depth_limit: Self::FIRST_LIMIT, restarted: 0.0, stalls: 0 }
    }
}

/// Touching balls, and what they touch.
#[derive(Default)]
struct Cluster {
    /// Their places among the flights.
    balls: Vec<usize>,
    /// The direction of each contact.
    normals: Vec<DVec2>,
    /// The direction in which each boundary pushes it, and their codes.
    pushes: Vec<DVec2>,
    boundaries: BTreeSet<u32>,
    /// It reaches around a periodic axis.
    is_ring: bool,
    is_inelastic: bool,
    /// One of its balls fills a hollow circle.
    is_encased: bool,
}

impl Cluster {
    /// The direction of all its contacts, if they have one.
    fn line(&self) -> Option<DVec2> {
        let first = *self.normals.first()?;
        self.normals.iter().all(|normal| normal.perp_dot(first).abs() < PARALLEL).then_some(first)
    }

    /// Whether it reaches from this boundary to another.
    fn spans_from(&self, from: Partner) -> bool {
        let holds = |&code: &u32| match (from, Partner::from_code(code)) {
            // Two walls that meet in a corner hold nothing.
            (Partner::Wall(a), Partner::Wall(b)) if a.axis() != b.axis() => false,
            (_, other) => other != from,
        };
        self.boundaries.contains(&from.code()) && self.boundaries.iter().any(holds)
    }

    /// How much wider than a half turn the widest angle between the boundaries' pushes is. Above 0 the cluster can
    /// move away from all of them, as out of a wedge; below 0 it is shut in.
    fn opening(&self) -> f64 {
        let mut angles: Vec<_> = self.pushes.iter().map(|push| libm::atan2(push.y, push.x)).collect();
        angles.sort_by(f64::total_cmp);
        angles.extend(angles.first().map(|first| first + TAU));
        angles.windows(2).map(|pair| pair[1] - pair[0]).reduce(f64::max).unwrap_or(TAU) - PI
    }

    fn is_held(&self) -> bool {
        self.is_ring || self.is_encased || self.opening() < PARALLEL
    }

    /// Whether it can neither slide nor buckle.
    fn is_rigid(&self) -> bool {
        self.is_ring || self.line().is_some() || self.opening() < -PARALLEL
    }
}

impl Snapshot {
    /// Call it when the next event reaches the depth limit. Returns whether flights have changed.
    pub(crate) fn rule_out_jam(&mut self) -> Result<bool> {
        let Self { law, flights, time, chain, .. } = &*self;
        // Those that the chain has hit again since it was half as deep.
        let busy: Vec<_> =
            (0..flights.len()).filter(|&place| flights[place].depth() >= chain.depth_limit / 2).collect();
        let jam = |balls: &[usize]| {
            let mut balls: Vec<_> = balls.iter().map(|&place| flights[place].id).collect();
            balls.sort_unstable();
            Err(Error::Jam { time: *time, balls })
        };
        let advancing = |side: &Side| law.walls[*side as usize].stance(*time).speed > 0.0;
        for piston in law.sides().filter(advancing) {
            let clusters = self.clusters(&busy, law.chain_gap);
            if let Some(crushed) = clusters.iter().find(|cluster| cluster.spans_from(Partner::Wall(piston))) {
                return jam(&crushed.balls);
            }
        }
        let mut held: Vec<_> = self.clusters(&busy, 10.0 * CHAIN_GAP).into_iter().filter(Cluster::is_held).collect();
        if let Some(stuck) = held.iter().find(|cluster| !cluster.is_inelastic || cluster.is_encased) {
            return jam(&stuck.balls);
        }
        // One that can give way gets its chance to: a light ball needs many collisions to move a heavy one.
        held.retain(|cluster| cluster.is_rigid() || chain.stalls > MOST_STALLS / 2);
        if held.is_empty() && chain.depth_limit < Chain::LAST_LIMIT {
            self.chain.depth_limit *= 2;
            return Ok(false);
        }
        let pace = |&place: &usize| {
            let Flight { velocity, radius, .. } = flights[place];
            (velocity.length() + (law.gravity.abs() * radius).sqrt()) / radius
        };
        let travel = (time - chain.restarted) * busy.iter().map(pace).fold(0.0, f64::max);
        let stalls = if travel < STILL * f64::from(chain.depth_limit) { chain.stalls.saturating_add(1) } else { 0 };
        if stalls > MOST_STALLS {
            return jam(&Vec::from_iter(
                busy.into_iter().filter(|&place| flights[place].depth() + 2 >= chain.depth_limit),
            ));
        }
        self.chain = Chain { restarted: *time, stalls, ..*chain };
        held.iter().for_each(|cluster| self.settle(cluster));
        self.flights
            .iter_mut()
            .for_each(|flight| *flight = flight.with(&crate::physics::Motion { depth: 0.0, ..flight.motion() }));
        Ok(true)
    }

    /// Puts an inelastic cluster where endless collisions would leave it: with no motion along its contacts.
    fn settle(&mut self, cluster: &Cluster) {
        let Self { law, flights, time, tally, .. } = self;
        let velocity_of = |place: usize| flights[place].velocity_at(*time, law.gravity);
        let mass: f64 = cluster.balls.iter().map(|&place| law.mass(&flights[place])).sum();
        let momentum: DVec2 = cluster.balls.iter().map(|&place| velocity_of(place) * law.mass(&flights[place])).sum();
        let common = if cluster.boundaries.is_empty() { momentum / mass } else { DVec2::ZERO };
        // A row is tilted a little as it jostles, and must not pass that on as speed along itself.
        let free = cluster.line().map_or(DVec2::ZERO, |line| {
            DVec2::select(line.abs().cmplt(DVec2::splat(PARALLEL)), DVec2::ONE, DVec2::ZERO)
        });
        for &place in &cluster.balls {
            let old = flights[place].motion();
            let before = flights[place].velocity_at(*time, law.gravity);
            let after = before * free + common * (1.0 - free);
            let mass = law.mass(&flights[place]);
            let gain = 0.5 * mass * (after.length_squared() - before.length_squared());
            tally.kinetic_energy_integral.add(law.kinetic_energy_integral(&old, mass, *time));
            tally.guard_energy.add(gain);
            tally.ledger.dissipation.add(-gain);
            let terms = stress_terms(((before - after) * mass).into(), old.position_at(*time, law.gravity));
            tally.ledger.stress.iter_mut().zip(terms).for_each(|(sum, term)| sum.add(term));
            flights[place] = flights[place].with(&old.restarted(*time, law.gravity, after.into(), 0.0, old.guard));
        }
    }

    /// Groups the flights in these places. Balls count as touching across a `gap` of this share of a radius.
    fn clusters(&self, places: &[usize], gap: f64) -> Vec<Cluster> {
        let Self { law, flights, time, .. } = self;
        // In the order of their ids, so that the order in memory cannot show.
        let mut places = places.to_vec();
        places.sort_unstable_by_key(|&place| flights[place].id);
        let disc =
            |&place: &usize| (flights[place].position_at(*time, law.gravity), flights[place].radius * (1.0 + gap));
        let neighbours = Neighbours::new(law, places.iter().map(disc));
        let mut links = vec![Vec::new(); places.len()];
        for ball in 0..places.len() {
            neighbours.touching(ball, |other, offset| {
                links[ball].push((other, offset));
                links[other].push((ball, -offset));
            });
        }

        // Where each ball lies when its cluster is laid out flat, without wrapping.
        let mut laid_out: Vec<Option<DVec2>> = vec![None; places.len()];
        let mut clusters = Vec::new();
        for root in 0..places.len() {
            if laid_out[root].is_some() {
                continue;
            }
            laid_out[root] = Some(DVec2::ZERO);
            let mut cluster = Cluster::default();
            let mut waiting = vec![(root, DVec2::ZERO)];
            while let Some((ball, spot)) = waiting.pop() {
                cluster.balls.push(places[ball]);
                add_boundaries(law, neighbours.disc(ball), *time, &mut cluster);
                for &(other, offset) in &links[ball] {
                    cluster.normals.push(offset.normalize_or_zero());
                    cluster.is_inelastic |= law.restitution_of(&flights[places[ball]], &flights[places[other]]) < 1.0;
                    match laid_out[other] {
                        Some(known) => cluster.is_ring |= (known - spot - offset).abs().cmpgt(law.size / 2.0).any(),
                        None => {
                            laid_out[other] = Some(spot + offset);
                            waiting.push((other, spot + offset));
                        }
                    }
                }
            }
            clusters.push(cluster);
        }
        clusters
    }
}

fn add_boundaries(law: &Law, (centre, radius): (DVec2, f64), time: f64, cluster: &mut Cluster) {
    law.boundaries_touching(centre, radius, time, |partner, _| {
        let image = match partner {
            Partner::Obstacle(id) => {
                let obstacle = &law.obstacles[id as usize];
                let Bounds { min, max } = obstacle.bounds();
                let image = law.nearest_image(min.midpoint(max) - centre);
                cluster.is_encased |= obstacle.encases(centre - law.shift(image));
                image
            }
            _ => glam::IVec2::ZERO,
        };
        let normals = law.boundary_normals(partner, centre, image);
        cluster.is_inelastic |= law.surface(&law.as_wall(partner)).restitution < 1.0;
        cluster.normals.extend(normals);
        cluster.pushes.extend(normals);
        cluster.boundaries.insert(partner.code());
    });
}
