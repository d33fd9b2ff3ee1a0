//! What a press, a drag and a release do in the box.

use glam::DVec2;

use super::{Change, Session};
use crate::physics::Bounds;
use crate::player::{LabKind, Overlay};
use crate::render::{FEW_BALLS, round_down};
use crate::{Ball, Color, Edit, Error, Obstacle, Result, Side, Snapshot, World};

/// Seconds in which a held ball would catch up with the pointer.
const CATCH_UP: f64 = 0.08;
/// A box has at least this many steps of the grid along its longer side.
const GRID_STEPS: f64 = 30.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Move,
    Ball,
    Stir,
    Wall,
    Peg,
    Erase,
}

impl Tool {
    /// The radius of the spoon, in reaches of a press.
    pub const STIR_REACHES: f64 = 6.0;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    Ball(u32),
    Obstacle(usize),
}

/// What the pointer has hold of.
#[derive(Clone, Copy)]
pub(super) enum Grip {
    /// With the way from the pointer to its centre, and where it has been dragged to.
    Ball(u32, DVec2, Option<DVec2>),
    /// The tip of a ball's arrow.
    Tip(u32),
    /// With the way from the pointer to its first end.
    Obstacle(usize, DVec2),
    /// One end of a segment.
    End(usize, usize),
    Rim(usize),
    /// A segment that has no length yet.
    NewWall(DVec2),
    /// With how much further in than the pointer it is.
    Piston(Side, f64),
    /// With where the spoon was last.
    Stir(DVec2),
    Sprinkle(Ball),
    Erase,
}

/// The spacing of the grid that things snap to.
pub fn grid_step(world: &World) -> f64 {
    round_down(world.size.max_element() / GRID_STEPS)
}

fn rounded(value: DVec2, step: f64) -> DVec2 {
    // Dividing by a whole number gives 0.3 where multiplying by 0.1 would give 0.30000000000000004.
    (value / step).round() / step.recip() + 0.0
}

/// Something that finds no room stays where it last had some.
fn if_there_is_room(outcome: Result<()>) -> Result<()> {
    if matches!(outcome, Err(Error::NoRoom(_))) { Ok(()) } else { outcome }
}

fn depth(world: &World, side: Side, point: DVec2) -> f64 {
    world.side_gap(point, 0.0, side)
}

impl Session {
    fn present(&self) -> Result<&Snapshot> {
        self.player.simulation().snapshot()
    }

    fn snapped(&self, point: DVec2) -> DVec2 {
        let world = self.player.simulation().world();
        if self.snaps { rounded(point, grid_step(world)) } else { point }.clamp(DVec2::ZERO, world.size)
    }

    /// The places that can be dragged besides the things themselves: arrow tips, and the selection's ends or rim.
    pub(super) fn handles(&self, present: &Snapshot) -> Vec<(DVec2, Grip)> {
        let mut handles = Vec::new();
        if self.player.is_paused() && self.view.overlays.contains(&Overlay::Arrows) {
            let ids = match self.selected {
                _ if present.ball_count() <= 2 => present.ids(),
                Some(Thing::Ball(id)) => vec![id],
                _ => Vec::new(),
            };
            for (id, ball) in ids.into_iter().filter_map(|id| Some((id, present.ball(id).ok()?))) {
                // A handle on the ball would be in the way of moving it.
                let arrow = ball.velocity * self.painter.scales.unwrap_or_default().arrow_time;
                let way = arrow.normalize_or(DVec2::X) * arrow.length().max(ball.radius + self.reach);
                handles.push((present.world().wrap(ball.position).0 + way, Grip::Tip(id)));
            }
        }
        if let Some(Thing::Obstacle(id)) = self.selected {
            match present.world().obstacles.get(id).map(|obstacle| (obstacle.ends, obstacle.radius)) {
                Some(([from, to], radius)) if from == to => {
                    handles.push((from + DVec2::X * radius.max(2.0 * self.reach), Grip::Rim(id)));
                }
                Some((ends, _)) => handles.extend((0..2).map(|end| (ends[end], Grip::End(id, end)))),
                None => {}
            }
        }
        handles
    }

    fn thing_at(&self, point: DVec2) -> Result<Option<Thing>> {
        let present = self.present()?;
        let ball = present.nearest_ball(point, None).map(|(id, gap)| (Thing::Ball(id), gap));
        let obstacles = present.world().obstacles.iter().enumerate();
        let obstacles =
            obstacles.map(|(id, obstacle)| (Thing::Obstacle(id), obstacle.away(point).length() - obstacle.padding()));
        let nearest = ball.into_iter().chain(obstacles).min_by(|a, b| a.1.total_cmp(&b.1));
        Ok(nearest.filter(|found| found.1 <= self.reach).map(|found| found.0))
    }

    /// A piston can be taken by its head or its rod.
    fn piston_at(&self, point: DVec2) -> Option<Grip> {
        let simulation = self.player.simulation();
        let world = simulation.world();
        let is_near = world.bounds().grown(3.0 * self.reach).touches(Bounds::point(point));
        world.sides().filter(|&side| is_near && world.walls[side as usize].piston.is_some()).find_map(|side| {
            let ahead = world.walls[side as usize].stance(simulation.time()).offset - depth(world, side, point);
            (ahead >= -0.5 * self.reach).then_some(Grip::Piston(side, ahead))
        })
    }

    /// In the collision lab, setting up a paused scene sets up its start, as the table beside it does.
    fn set_up(&mut self, change: Change) -> Result<()> {
        let is_under_way = self.player.simulation().time() > self.player.start().time();
        self.change(change)?;
        let is_pair = self.view.lab == Some(LabKind::Collision) && self.player.simulation().ball_count() == 2;
        if is_pair && is_under_way && self.player.is_paused() { self.start_here() } else { Ok(()) }
    }

    /// A ball at rest like the selected one, or else the nearest, or else one that suits the box.
    fn new_ball(&self, position: DVec2) -> Result<Ball> {
        let present = self.present()?;
        let model = match self.selected {
            Some(Thing::Ball(id)) => Some(id),
            _ => present.nearest_ball(position, None).map(|found| found.0),
        };
        let plain = Ball { radius: grid_step(present.world()), ..Ball::default() };
        let model = model.and_then(|id| present.ball(id).ok()).unwrap_or(plain);
        let count = present.ball_count();
        let color = if count < FEW_BALLS { Color::of_species(count as u16) } else { model.color };
        Ok(Ball { position, velocity: DVec2::ZERO, spin: 0.0, color, ..model })
    }

    pub(super) fn press(&mut self, tool: Tool, point: DVec2) -> Result<()> {
        self.presses += 1;
        self.grip = None;
        let handle = self.handles(self.present()?).into_iter().find(|handle| handle.0.distance(point) <= self.reach);
        let place = self.snapped(point);
        let world = self.player.simulation().world();
        let next_obstacle = world.obstacles.len();
        self.grip = match tool {
            Tool::Move | Tool::Ball if handle.is_some() => handle.map(|handle| handle.1),
            Tool::Move => self.take_hold(point)?,
            Tool::Ball => {
                let ball = self.new_ball(place)?;
                let is_crowded = self.player.simulation().ball_count() > FEW_BALLS;
                let added = self.change(Change::Edit(Edit::Add(ball)));
                if is_crowded && !self.player.is_paused() {
                    if_there_is_room(added).map(|()| Some(Grip::Sprinkle(ball)))?
                } else {
                    added?;
                    let id = self.present()?.nearest_ball(place, None).map(|found| found.0);
                    self.selected = id.map(Thing::Ball);
                    id.map(Grip::Tip)
                }
            }
            Tool::Wall => Some(Grip::NewWall(place)),
            Tool::Peg => {
                let peg = Obstacle { ends: [place; 2], radius: grid_step(world), ..Obstacle::default() };
                self.change(Change::Obstacle(next_obstacle, Some(peg)))?;
                self.selected = Some(Thing::Obstacle(next_obstacle));
                Some(Grip::Rim(next_obstacle))
            }
            Tool::Stir => Some(Grip::Stir(point)),
            Tool::Erase => self.erase(point).map(|()| Some(Grip::Erase))?,
        };
        self.has_missed = self.grip.is_none();
        Ok(())
    }

    fn take_hold(&mut self, point: DVec2) -> Result<Option<Grip>> {
        if let Some(piston) = self.piston_at(point) {
            return Ok(Some(piston));
        }
        let thing = self.thing_at(point)?;
        self.selected = thing.or(self.selected);
        let present = self.present()?;
        Ok(match thing {
            Some(Thing::Ball(id)) => {
                Some(Grip::Ball(id, present.world().nearest(present.ball(id)?.position - point), None))
            }
            Some(Thing::Obstacle(id)) => Some(Grip::Obstacle(id, present.world().obstacles[id].ends[0] - point)),
            None => None,
        })
    }

    fn erase(&mut self, point: DVec2) -> Result<()> {
        self.thing_at(point)?.map_or(Ok(()), |thing| self.delete(thing))
    }

    pub(super) fn delete(&mut self, thing: Thing) -> Result<()> {
        self.selected = None;
        self.change(match thing {
            Thing::Ball(id) => Change::Edit(Edit::Remove(id)),
            Thing::Obstacle(id) => Change::Obstacle(id, None),
        })
    }

    pub(super) fn adjust(&mut self, id: u32, [old, new]: [Ball; 2]) -> Result<()> {
        fn pick<T: PartialEq>(present: T, old: T, new: T) -> T {
            if new == old { present } else { new }
        }
        let present = self.present()?.ball(id)?;
        let both = |part: fn(&Ball) -> DVec2| DVec2::select(part(&new).cmpeq(part(&old)), part(&present), part(&new));
        let ball = Ball {
            position: both(|ball| ball.position),
            velocity: both(|ball| ball.velocity),
            spin: pick(present.spin, old.spin, new.spin),
            ..new
        };
        self.change(Change::Ball(id, ball))
    }

    fn reshape(&mut self, id: usize, shape: impl FnOnce(&mut Obstacle)) -> Result<()> {
        let world = self.player.simulation().world();
        let Some(&old) = world.obstacles.get(id) else { return Ok(()) };
        let mut new = old;
        shape(&mut new);
        let keeps_its_kind = (new.ends[0] == new.ends[1]) == (old.ends[0] == old.ends[1]);
        let fits = keeps_its_kind && new.validate_in(world).is_ok();
        if fits && new != old { self.change(Change::Obstacle(id, Some(new))) } else { Ok(()) }
    }

    pub(super) fn drag(&mut self, point: DVec2) -> Result<()> {
        let Some(grip) = self.grip else { return Ok(()) };
        let place = self.snapped(point);
        let world = self.player.simulation().world();
        let step = grid_step(world);
        if_there_is_room(match grip {
            Grip::Ball(id, way, _) => {
                let target = self.snapped(point + way);
                self.grip = Some(Grip::Ball(id, way, Some(target)));
                if self.player.is_paused() { self.set_up(Change::Edit(Edit::Move(id, target))) } else { Ok(()) }
            }
            Grip::Tip(id) => {
                let arrow_time = self.painter.scales.unwrap_or_default().arrow_time;
                let velocity = (point - world.wrap(self.present()?.ball(id)?.position).0) / arrow_time;
                let velocity = if self.snaps { rounded(velocity, round_down(step / arrow_time)) } else { velocity };
                self.set_up(Change::Edit(Edit::Throw(id, velocity)))
            }
            Grip::Obstacle(id, way) => {
                let from = self.snapped(point + way);
                self.reshape(id, |obstacle| obstacle.ends = [from, from + (obstacle.ends[1] - obstacle.ends[0])])
            }
            Grip::End(id, end) => self.reshape(id, |obstacle| obstacle.ends[end] = place),
            Grip::Rim(id) => {
                let step = if self.snaps { step / 2.0 } else { step / 20.0 };
                self.reshape(id, |peg| {
                    peg.radius = rounded(DVec2::splat(peg.ends[0].distance(point)), step).x.max(step)
                })
            }
            Grip::NewWall(from) if from != place => {
                let id = world.obstacles.len();
                let wall = Obstacle { ends: [from, place], radius: step / 10.0, ..Obstacle::default() };
                self.change(Change::Obstacle(id, Some(wall))).map(|()| {
                    self.selected = Some(Thing::Obstacle(id));
                    self.grip = Some(Grip::End(id, 1));
                })
            }
            Grip::NewWall(_) => Ok(()),
            Grip::Piston(side, ahead) => self.squeeze(Some(side), depth(world, side, point) + ahead),
            Grip::Stir(last) => {
                self.grip = Some(Grip::Stir(point));
                // A ball that the spoon sweeps over ends up at about the speed of a spoon's width a second.
                let velocity = 1.5 * (point - last) / self.player.speed;
                let radius = Tool::STIR_REACHES * self.reach;
                self.change(Change::Edit(Edit::Stir { centre: point, radius, velocity }))
            }
            Grip::Sprinkle(ball) => self.change(Change::Edit(Edit::Add(Ball { position: place, ..ball }))),
            Grip::Erase => self.erase(point),
        })
    }

    /// While the clock runs, a held ball is steered, so that it pushes others aside and never overlaps them.
    pub(super) fn steer(&mut self) -> Result<()> {
        let (Some(Grip::Ball(id, _, Some(target))), false) = (self.grip, self.player.is_paused()) else {
            return Ok(());
        };
        let present = self.present()?;
        let Ok(ball) = present.ball(id) else { return Ok(()) };
        let way = present.world().nearest(target - ball.position);
        self.change(Change::Edit(Edit::Throw(id, way / (CATCH_UP * self.player.speed))))
    }

    /// A ball that was dragged while the clock ran is thrown. A paused one keeps its velocity.
    pub(super) fn release(&mut self, velocity: DVec2) -> Result<()> {
        match self.grip.take() {
            Some(Grip::Ball(id, _, Some(_))) if !self.player.is_paused() => {
                self.change(Change::Edit(Edit::Throw(id, velocity / self.player.speed)))?;
            }
            Some(Grip::NewWall(_)) => {
                self.tell(Ok("Drag from one end of the wall to the other, clear of the balls.".into()))
            }
            _ => {}
        }
        Ok(())
    }
}
