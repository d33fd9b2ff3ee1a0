//! Puts groups of balls into a scene.

use std::f64::consts::PI;

use glam::DVec2;

use super::compact::compact;
use super::lattice::{Lattice, sites_in_disc};
use super::region::Patch;
use super::scatter::{MAX_RELOCATIONS, scatter};
use super::{Arrangement, Group, Grower, Scene, first_buried};
use crate::error::ensure;
use crate::memory::check_room;
use crate::physics::{Bounds, Law, Random, World};
use crate::state::Neighbours;
use crate::{Ball, Error, Result};

/// Mixtures can be scattered up to this area fraction, and must grow to get much beyond it.
pub(super) const DENSEST_MIXTURE: f64 = 0.80;
/// Near walls, scattering can fail from here on. Below it, obstacles are to blame, and growing would not help.
const LEAST_TO_GROW: f64 = 0.7;
const DENSEST_POSSIBLE: f64 = 0.9;

impl Scene {
    /// [`add_groups`](Self::add_groups), given what runs the growth of a dense mixture.
    pub(crate) fn add_groups_with(&mut self, groups: &[Group], grow: Grower) -> Result<()> {
        self.validate()?;
        let mut groups = groups.to_vec();
        for group in &mut groups {
            group.validate()?;
            group.settle_count(Patch::new(group.region, &self.world)?.area());
        }
        check_room((self.balls.len() as f64 + total_count(&groups)) as u64)?;
        let mut filled = self.clone();
        filled.fill(
            &groups,
            grow,
            |index, error| Error::Invalid(format!("group {index}: {error}")),
            &mut Vec::new(),
        )?;
        *self = filled;
        Ok(())
    }

    /// Each group has a count by now. `blame` says which one an error is of.
    pub(super) fn fill(
        &mut self,
        groups: &[Group],
        grow: Grower,
        blame: impl Fn(usize, Error) -> Error,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let mut placer = Placer { law: Law::new(self.world.clone(), DVec2::ZERO), grow, notes };
        // Groups that share a region are placed together, so that mixtures are even.
        let mut mixtures: Vec<(Patch, std::ops::Range<usize>)> = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            let region = Patch::new(group.region, &self.world).map_err(|error| blame(index, error))?;
            match mixtures.last_mut() {
                Some((shared, members))
                    if *shared == region && groups[members.start].arrangement == group.arrangement =>
                {
                    members.end += 1;
                }
                _ => mixtures.push((region, index..index + 1)),
            }
        }
        let seed = self.world.seed;
        let total = self.balls.len() as f64 + total_count(groups);
        for (region, members) in mixtures {
            let first = members.start;
            let placed = self.balls.len();
            for index in members {
                let group = &groups[index];
                let count = group.count.unwrap_or(0.0);
                let cover = count * group.ball_area() / region.area();
                let scale = group.area_fraction.map_or(1.0, |fraction| (fraction / cover).sqrt());
                let species = self.species_named(group.species.as_deref())?;
                let lost_freedom = if self.world.keeps_momentum() { count / total } else { 0.0 };
                let mut random = Random::new(&[seed, index as u64]);
                let balls = group.balls(count as usize, scale, species, lost_freedom, &mut random);
                if self.balls.is_empty() { self.balls = balls } else { self.balls.extend(balls) }
            }
            let (fixed, balls) = self.balls.split_at_mut(placed);
            let mut random = Random::new(&[seed, first as u64, 0]);
            placer
                .place(region, groups[first].arrangement, balls, fixed, &mut random)
                .map_err(|error| blame(first, error))?;
        }
        Ok(())
    }

    /// Its index; it is added if it is new.
    pub(super) fn species_named(&mut self, name: Option<&str>) -> Result<u16> {
        let index = super::species_index(&mut self.species, name.unwrap_or(super::PLAIN_SPECIES));
        index.ok_or_else(|| Error::Invalid("there are over 1000 species".into()))
    }
}

pub(super) fn total_count(groups: &[Group]) -> f64 {
    groups.iter().filter_map(|group| group.count).sum()
}

/// Places the balls of groups.
struct Placer<'a> {
    law: Law,
    grow: Grower,
    notes: &'a mut Vec<String>,
}

impl Placer<'_> {
    fn place(
        &mut self,
        patch: Patch,
        arrangement: Arrangement,
        balls: &mut [Ball],
        fixed: &[Ball],
        random: &mut Random,
    ) -> Result<()> {
        let law = &self.law;
        let Patch { bounds, wraps, is_round } = patch;
        let count = balls.len();
        let largest = balls.iter().map(|ball| ball.radius).fold(0.0, f64::max);
        let cover = balls.iter().map(|ball| PI * ball.radius * ball.radius).sum::<f64>() / patch.area();
        let equal = balls.iter().all(|ball| ball.radius == largest);
        let too_many = |most: usize| {
            let (width, height) = bounds.size().into();
            let room = if is_round { format!("a disc {width:.4} wide") } else { format!("{width:.4} × {height:.4}") };
            let buried = first_buried(law, [patch.middle()]).map(|(_, error)| format!("; {error}")).unwrap_or_default();
            let message = format!(
                "too many balls for the box: {count} would cover {cover:.3} of {room}, where about {most} fit{buried}"
            );
            Err(Error::Invalid(message))
        };
        if count == 0 {
            return Ok(());
        }
        if 2.0 * largest > bounds.size().min_element() {
            return too_many(0);
        }
        if arrangement == Arrangement::Random && !(equal && cover > DENSEST_MIXTURE) {
            let may_grow = !equal && cover > LEAST_TO_GROW;
            let max_relocations = if may_grow { 0 } else { MAX_RELOCATIONS };
            let is_placed = cover < DENSEST_POSSIBLE
                && (scatter(law, patch, balls, fixed, max_relocations, random)
                    || may_grow && compact(law, patch, balls, fixed, random, self.grow));
            return if is_placed {
                Ok(())
            } else {
                too_many((count as f64 * (DENSEST_MIXTURE / cover).min(0.9)) as usize)
            };
        }
        let mut sites = if is_round {
            match sites_in_disc(patch.middle(), patch.radius(), count, largest) {
                Ok(sites) => sites,
                Err(most) => return too_many(most),
            }
        } else {
            let Some(lattice) = Lattice::fit(bounds, wraps, count, largest) else {
                return too_many(Lattice::capacity(bounds, wraps, count, largest));
            };
            if let vacancies @ 1.. = lattice.vacancies(count) {
                let whole = count + vacancies;
                self.notes.push(format!(
                    "the crystal has {vacancies} empty sites, which change its pressure; {whole} balls would fill it"
                ));
            }
            lattice.sites(count).collect()
        };
        if balls.iter().any(|ball| (ball.species, ball.radius) != (balls[0].species, largest)) {
            random.shuffle(&mut sites);
        }
        balls.iter_mut().zip(sites).for_each(|(ball, site)| ball.position = site);
        let clear = balls.iter().all(|ball| law.is_clear_of_boundaries(ball.position, ball.radius, 0.0));
        ensure!(clear, "the lattice runs into an obstacle; give it a clear region, or arrange it at random");
        ensure!(
            !runs_into(law, bounds, balls, fixed),
            "the lattice runs into an earlier ball; give it a region of its own, or arrange it at random"
        );
        Ok(())
    }
}

/// Whether any of the balls, which lie in `region`, overlaps a fixed one.
fn runs_into(world: &World, region: Bounds, balls: &[Ball], fixed: &[Ball]) -> bool {
    let mut near: Vec<_> =
        fixed.iter().filter(|ball| region.grown(ball.radius).touches(Bounds::point(ball.position))).collect();
    let first_free = near.len();
    let mut overlaps = false;
    near.extend(if first_free > 0 { balls } else { &[] });
    let neighbours = Neighbours::new(world, near.iter().map(|ball| (ball.position, ball.radius)));
    for a in 0..near.len() {
        neighbours.touching(a, |b, offset| {
            overlaps |= (a < first_free) != (b < first_free) && offset.length() < near[a].radius + near[b].radius;
        });
    }
    overlaps
}
