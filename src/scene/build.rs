//! Makes a scene from a recipe: sizes the box and the groups, and fills them in.

use glam::{BVec2, DVec2};

use super::fill::{DENSEST_MIXTURE, total_count};
use super::group::{Arrangement, Group, check_fraction};
use super::lattice::Lattice;
use super::recipe::Shape;
use super::region::Patch;
use super::{Grower, Overrides, Recipe, Scene, first_buried};
use crate::error::ensure;
use crate::memory::check_room;
use crate::physics::World;
use crate::physics::validate::check_size;
use crate::{Ball, Error, Result};

/// The contents of a `[[file]]`. Reading it is not this module's business.
pub(crate) trait Imported {
    /// The size of the file's box and the axes that wrap, if it has one.
    fn own_box(&self) -> Option<(DVec2, BVec2)>;

    /// The balls, which must lie in this box, and the names of their species.
    fn into_balls(self, world: &World, notes: &mut Vec<String>) -> Result<(Vec<Ball>, Vec<String>)>;
}

impl Recipe {
    /// `imports` has one for each of [`import_entries`](Self::import_entries).
    pub(crate) fn build_from(
        &self,
        overrides: &Overrides,
        imports: Vec<impl Imported>,
        grow: Grower,
        notes: &mut Vec<String>,
    ) -> Result<Scene> {
        let mut shape = self.shape(&imports);
        if let Some(aspect) = overrides.aspect {
            check_size("the option `aspect`", aspect)?;
            ensure!(overrides.size.is_none(), "give the option `box` or the option `aspect`, not both");
            match &mut shape.size {
                Some(size) => *size = compute_box_size(size[0] * size[1], aspect).into(),
                None => shape.aspect = Some(aspect),
            }
        }
        // Walls that have their own restitution or friction keep it, even if it equals the balls'.
        let wall_restitution = overrides.wall_restitution.or(self.file.wall_restitution);
        let wall_friction = overrides.wall_friction.or(self.file.wall_friction);
        let overrides = &Overrides { wall_restitution, wall_friction, ..overrides.clone() };
        let mut scene = Scene { world: overrides.apply(self.world(&shape)), balls: Vec::new(), species: Vec::new() };
        self.check_walls(&scene.world, shape.size.is_some() || overrides.size.is_some())?;
        for single in &self.file.ball {
            let ball = single.get_ref().ball(scene.species_named(single.get_ref().species.as_deref())?);
            scene
                .balls
                .push(ball.and_then(|ball| ball.validate_in(&scene.world).map(|()| ball)).map_err(self.blame(single))?);
        }
        let is_sized = shape.size.is_some() && shape.area_fraction.is_none();
        for import in imports.into_iter().filter(|_| is_sized) {
            let (balls, names) = import.into_balls(&scene.world, notes)?;
            let indices = names.into_iter().map(|name| scene.species_named(Some(&name))).collect::<Result<Vec<_>>>()?;
            scene
                .balls
                .extend(balls.into_iter().map(|ball| Ball { species: indices[usize::from(ball.species)], ..ball }));
        }
        for group in &self.file.group {
            group.get_ref().validate().map_err(self.blame(group))?;
        }
        let mut groups: Vec<_> = self.file.group.iter().map(|group| group.get_ref().clone()).collect();
        self.settle_sizes(&shape, &mut groups, &mut scene.world, scene.balls.len(), overrides, notes)?;

        self.add_fixtures(&mut scene.world)?;
        if let Some((id, error)) =
            first_buried(&scene.world, scene.balls[..self.file.ball.len()].iter().map(|ball| ball.position))
        {
            return Err(self.blame(&self.file.ball[id])(error));
        }
        scene.fill(&groups, grow, |index, error| self.blame(&self.file.group[index])(error), notes)?;
        self.add_pairs(&mut scene)?;
        // Options that thin the scene out are no fault of its file.
        let is_resized = overrides.balls.is_some()
            || overrides.area_fraction.or(overrides.aspect).is_some()
            || overrides.size.is_some();
        if let Some(view) = self.file.view.as_ref().filter(|_| !is_resized) {
            view.get_ref().validate_trace(scene.balls.len()).map_err(self.blame(view))?;
        }
        Ok(scene)
    }

    /// Gives every group a count, and the box a size. A group keeps its area fraction only if its
    /// radii are to be scaled to it.
    fn settle_sizes(
        &self,
        shape: &Shape,
        groups: &mut [Group],
        world: &mut World,
        singles: usize,
        overrides: &Overrides,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let blame = self.blame(&self.file.shape);
        let invalid = |message: &str| Err(blame(Error::Invalid(message.into())));
        if shape.size.is_some() == shape.area_fraction.is_some() || shape.size.and(shape.aspect).is_some() {
            return invalid("give the [box] a size, or else an area_fraction and perhaps an aspect");
        }
        if shape.size.is_none()
            && (singles + self.file.file.len() > 0
                || groups.is_empty()
                || groups.iter().any(|group| group.region.is_some() || group.area_fraction.is_some()))
        {
            return invalid("a box with no size takes only groups that have a count and no region");
        }
        ensure!(
            !groups.is_empty() || overrides.balls.is_none() && overrides.area_fraction.is_none(),
            "this scene has no groups of balls to resize"
        );
        overrides.area_fraction.or(shape.area_fraction).map_or(Ok(()), check_fraction)?;
        let sized = shape.size.is_some() || overrides.size.is_some();

        let mut areas = Vec::new();
        for (group, part) in groups.iter_mut().zip(&self.file.group) {
            let area = Patch::new(group.region, world).map_err(self.blame(part))?.area();
            group.settle_count(area);
            areas.push(area);
        }
        let covered = |groups: &[Group]| -> f64 {
            let area = |(group, area): (&Group, &f64)| {
                group.area_fraction.map_or(group.count.unwrap_or(0.0) * group.ball_area(), |fraction| fraction * area)
            };
            groups.iter().zip(&areas).map(area).sum()
        };
        let mut wanted = overrides.balls.map(|balls| balls.saturating_sub(singles as u64) as f64);
        if let (true, Some(fraction)) = (sized, overrides.area_fraction) {
            let growth = fraction * world.size.element_product() / covered(groups);
            if groups.iter().all(|group| group.area_fraction.is_some()) {
                groups
                    .iter_mut()
                    .for_each(|group| group.area_fraction = group.area_fraction.map(|fraction| fraction * growth));
            } else {
                ensure!(
                    wanted.is_none(),
                    "the box, the ball count and the area fraction contradict each other: give two of them"
                );
                wanted = Some((total_count(groups) * growth).round());
            }
        }
        if let Some(wanted) = wanted {
            ensure!(total_count(groups) > 0.0, "this scene's groups are empty, so they cannot be resized");
            let mut old_left = total_count(groups);
            let mut new_left = wanted;
            for count in groups.iter_mut().filter_map(|group| group.count.as_mut()).filter(|count| **count > 0.0) {
                let new = (new_left * *count / old_left).round().max(0.0).min(new_left);
                old_left -= *count;
                new_left -= new;
                *count = new;
            }
        }
        check_room(total_count(groups) as u64)?;
        if let (false, Some(fraction)) = (sized, overrides.area_fraction.or(shape.area_fraction)) {
            let aspect = shape.aspect.unwrap_or(1.0);
            check_size("the aspect", aspect).map_err(&blame)?;
            ensure!(total_count(groups) > 0.0, "a box that is sized by its balls needs at least one");
            world.size = compute_box_size(covered(groups) / fraction, aspect);
            if shape.aspect.is_none()
                && self.file.segment.is_empty()
                && self.file.circle.is_empty()
                && world.validate().is_ok()
                && let Some(size) = crystal_box(world, groups, fraction)
            {
                world.size = size;
                notes.push(format!(
                    "the box has the aspect {:.4}, not 1, so that the crystal has no empty sites; the pressure of a small \
                     box depends on its shape, which the option `aspect` fixes",
                    size.x / size.y
                ));
            }
        }
        world.validate()
    }
}

fn compute_box_size(area: f64, aspect: f64) -> DVec2 {
    let height = (area / aspect).sqrt();
    DVec2::new(aspect * height, height)
}

/// A box of the same area that holds a whole crystal, if the balls make one with holes in this box.
fn crystal_box(world: &World, groups: &[Group], fraction: f64) -> Option<DVec2> {
    let radius = groups.first()?.equal_radius()?;
    let is_crystal = |group: &Group| {
        group.equal_radius() == Some(radius)
            && (group.arrangement == Arrangement::Lattice || fraction > DENSEST_MIXTURE)
    };
    let count = total_count(groups) as usize;
    let has_holes = || {
        Lattice::fit(world.bounds(), world.periodic, count, radius).is_none_or(|lattice| lattice.vacancies(count) > 0)
    };
    let reshape = groups.iter().all(is_crystal) && has_holes();
    reshape.then(|| Lattice::whole_box(world.size.element_product(), world.periodic, count, radius)).flatten()
}
