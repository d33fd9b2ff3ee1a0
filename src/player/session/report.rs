//! What a session tells the interface. Nothing in it but the picture grows with the balls.

use std::sync::Arc;

use glam::DVec2;

use super::gas::{deepest, piston_side};
use super::graphs::{Plotter, has_pressure};
use super::{EnergyAccount, Graph, Laws, Marks, Session, Thing};
use crate::player::check::all_collisions;
use crate::player::{Exchange, LabKind, Overlay, SceneView};
use crate::render::{Picture, Style};
use crate::{Backend, Ball, Collision, Obstacle, Result, Side, World};

/// In a box wider than this many radii, `f32` would make the balls tremble.
const MOST_RADII_FOR_DISCS: f64 = 1e5;
/// The timeline shows changes this finely.
const TIMELINE_PARTS: u32 = 200;

#[derive(Clone)]
pub struct Report {
    pub picture: Arc<Picture>,
    pub marks: Marks,
    pub graphs: Arc<[Graph]>,
    pub view: SceneView,
    pub status: Status,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub name: String,
    /// Changes whenever the session has replaced the view.
    pub serial: u64,
    /// The box, without its obstacles.
    pub world: World,
    pub laws: Laws,
    pub balls: usize,
    /// That of a small ball.
    pub radius: f64,
    pub time: f64,
    /// The first and last time of the timeline, and those of some of the user's changes.
    pub span: [f64; 2],
    pub change_times: Vec<f64>,
    pub is_paused: bool,
    /// Time units a second: those asked for, the scene's own, and those achieved.
    pub speed: f64,
    pub usual_speed: f64,
    pub pace: Option<f64>,
    pub collisions: u64,
    pub collisions_per_second: f64,
    pub energy: EnergyAccount,
    pub gas: GasState,
    pub backend: Backend,
    pub adapter: Option<String>,
    pub agreement: Option<Agreement>,
    pub selection: Option<Selection>,
    /// What can be dragged besides the things themselves.
    pub handles: Vec<DVec2>,
    /// The number of the latest press, if it took hold of nothing.
    pub missed_press: Option<u64>,
    /// In the collision lab, the two balls at the start, and their last collision.
    pub pair: Option<[Ball; 2]>,
    pub exchange: Option<Exchange>,
    pub can_undo: bool,
    pub can_redo: bool,
    pub has_unsaved_work: bool,
    pub notice: Option<Notice>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GasState {
    /// `None` until enough hits have been counted.
    pub pressure: Option<f64>,
    pub has_pressure: bool,
    pub area: f64,
    pub area_fraction: f64,
    pub temperature: f64,
    pub held_temperature: Option<f64>,
    /// Its side, where it is going, and how far in it may.
    pub piston: Option<(Side, f64, f64)>,
}

/// What the check has found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agreement {
    pub backend: Backend,
    pub agrees: bool,
    pub collisions: u64,
}

#[derive(Clone, Debug)]
pub enum Selection {
    Ball { id: u32, ball: Ball, species: String, last_collision: Option<Box<Collision>> },
    Obstacle(usize, Obstacle),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    /// Tells it from an earlier one with the same text.
    pub number: u64,
}

impl Session {
    /// # Errors
    /// If balls that were on a lost GPU cannot be brought back.
    pub fn report(&mut self) -> Result<Report> {
        let is_fresh = self.readings.update(&self.player, &self.view)?;
        let graphs = match &self.readings.graphs {
            Some(graphs) if !is_fresh => Arc::clone(graphs),
            _ => self.graphs()?,
        };
        self.readings.graphs = Some(Arc::clone(&graphs));
        let (picture, marks) = self.draw()?;
        Ok(Report { picture: Arc::new(picture), marks, graphs, view: self.view.clone(), status: self.status()? })
    }

    fn held_temperature(&self) -> Option<f64> {
        self.player.simulation().world().thermostat.and_then(crate::Thermostat::temperature)
    }

    fn graphs(&self) -> Result<Arc<[Graph]>> {
        let [first, now] = self.readings.ends();
        let plotter = Plotter {
            present: self.player.simulation().snapshot()?,
            readings: &self.readings,
            first,
            now,
            scales: self.painter.scales.unwrap_or_default(),
            units: &self.view.units,
            speed: self.usual_speed,
            held_temperature: self.held_temperature(),
        };
        Ok(self.view.plots.iter().flatten().map(|&kind| plotter.graph(kind)).collect())
    }

    fn small_radius(&self) -> f64 {
        let start = self.player.start();
        let some = start.flights.iter().step_by(start.ball_count() / 100 + 1);
        some.map(|flight| flight.radius).fold(start.world().size.min_element(), f64::min)
    }

    fn draw(&mut self) -> Result<(Picture, Marks)> {
        let simulation = self.player.simulation();
        let world = simulation.world();
        // Anything but a plain, moving picture needs the balls in memory.
        let is_plain = self.painter.style == Style::default()
            && self.view.overlays.is_empty()
            && self.view.trace.is_empty()
            && !self.player.start().has_spin()
            && !world.has_friction();
        let is_sharp = world.size.max_element() < MOST_RADII_FOR_DISCS * self.small_radius();
        if let Some((_, discs)) = self.screen.as_mut().filter(|_| is_plain && is_sharp && simulation.is_on_device())
            && discs.update(simulation).is_ok()
        {
            let picture = Picture::of_discs_in(self.painter.theme, discs, world, simulation.time(), self.camera);
            return Ok((picture, Marks::bare(world.size, simulation.time(), &self.painter.plain())));
        }
        let present = simulation.snapshot()?;
        let paint = self.painter.paint(present);
        let mut picture = Picture::new(present, self.camera, &paint);
        if self.view.overlays.contains(&Overlay::Grid) {
            picture.add_grid(world, &simulation.tiles());
        }
        Ok((picture, Marks::of(present, &self.view, &paint)))
    }

    fn selection(&self) -> Option<Selection> {
        let simulation = self.player.simulation();
        Some(match self.selected? {
            Thing::Ball(id) => {
                let present = simulation.snapshot().ok()?;
                let ball = present.ball(id).ok()?;
                Selection::Ball {
                    id,
                    ball: Ball { position: present.world().wrap(ball.position).0, ..ball },
                    species: present.species()[usize::from(ball.species)].clone(),
                    last_collision: self.last_collision.map(Box::new),
                }
            }
            Thing::Obstacle(id) => Selection::Obstacle(id, *simulation.world().obstacles.get(id)?),
        })
    }

    fn gas_state(&self) -> Result<GasState> {
        let [_, now] = self.readings.ends();
        let simulation = self.player.simulation();
        let present = simulation
            .world()
            .walls
            .iter()
            .any(|wall| wall.piston.is_some())
            .then(|| simulation.snapshot())
            .transpose()?;
        let piston = present.and_then(|present| {
            let side = piston_side(present)?;
            let deepest = deepest(present, side, self.player.start());
            Some((side, present.world().walls[side as usize].piston?.to.unwrap_or(deepest), deepest))
        });
        Ok(GasState {
            pressure: now.pressure(),
            has_pressure: has_pressure(simulation.world()),
            area: now.area,
            area_fraction: now.gauge.area_fraction,
            temperature: now.gauge.temperature,
            held_temperature: self.held_temperature(),
            piston,
        })
    }

    fn status(&self) -> Result<Status> {
        let Self { player, readings, .. } = self;
        let simulation = player.simulation();
        let start = player.start();
        let world = simulation.world();
        let is_pair =
            self.view.lab == Some(LabKind::Collision) && start.ball_count() == 2 && simulation.ball_count() == 2;
        let has_handles = player.is_paused() || self.selected.is_some();
        let handles = if has_handles { self.handles(simulation.snapshot()?) } else { Vec::new() };
        let gpu = player.options.gpu.as_ref().filter(|_| player.backend().needs_gpu());
        Ok(Status {
            name: self.loaded.name.clone(),
            serial: self.serial,
            world: World { obstacles: Vec::new(), ..world.clone() },
            laws: Laws::of(world),
            balls: simulation.ball_count(),
            radius: self.small_radius(),
            time: simulation.time(),
            span: [start.time(), player.end()],
            change_times: player.timeline.change_times(TIMELINE_PARTS),
            is_paused: player.is_paused(),
            speed: player.speed,
            usual_speed: self.usual_speed,
            pace: readings.pace,
            collisions: all_collisions(simulation),
            collisions_per_second: readings.collisions_per_second,
            energy: readings.ends()[1].energy_account(world),
            gas: self.gas_state()?,
            backend: player.backend(),
            adapter: simulation.adapter().map(Into::into).or_else(|| gpu.map(crate::Gpu::name)),
            agreement: player.check.as_ref().map(|check| Agreement {
                backend: check.backend,
                agrees: check.agrees,
                collisions: check.collisions,
            }),
            selection: self.selection(),
            handles: handles.into_iter().map(|handle| handle.0).collect(),
            missed_press: self.has_missed.then_some(self.presses),
            pair: is_pair.then(|| start.balls().try_into().ok()).flatten(),
            exchange: player.exchange(),
            can_undo: !self.history.done.is_empty(),
            can_redo: !self.history.undone.is_empty(),
            has_unsaved_work: self.has_unsaved_work,
            notice: self.notice.clone(),
        })
    }
}
