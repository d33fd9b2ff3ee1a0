use std::path::PathBuf;

use clap::Args;
use glam::UVec2;

use super::arguments::{EngineArguments, SceneArguments, duration, pair, positive};
use super::progress::Progress;
use super::{Ending, check_writable, extension};
use crate::error::ensure;
use crate::formats::{Film, save_png};
use crate::interface::Poster;
use crate::player::Overlay;
use crate::player::session::Marks;
use crate::render::{Camera, Coloring, Painter, Picture, Theme};
use crate::{Backend, Goal, Gpu, Options, Result, Simulation};

const MOST_FRAMES: f64 = 1e5;
/// Frames that are worked out before a still, so that it has trails and collision rates.
const LEAD_IN: f64 = 120.0;

#[derive(Args)]
pub(super) struct Render {
    /// How long to run
    #[arg(long, value_name = "T", value_parser = duration, default_value = "0")]
    time: f64,
    /// Run this long before a film starts
    #[arg(long, value_name = "T0", value_parser = duration, default_value = "0")]
    warmup: f64,
    /// The last frame (.png), or the run (.gif, .mp4)
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Its size in pixels
    #[arg(long = "size", value_name = "W,H", value_parser = pair::<u32>, default_value = "1280,720")]
    pixels: [u32; 2],
    /// Frames a second of film
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=120), default_value = "30")]
    fps: u32,
    /// Time units a second of film [default: the scene's]
    #[arg(long, value_parser = positive)]
    speed: Option<f64>,
    /// What a ball's colour shows [default: the scene's]
    #[arg(long)]
    color: Option<Coloring>,
    /// Draw where some of the balls have been
    #[arg(long)]
    trails: bool,
    /// Draw velocities
    #[arg(long)]
    arrows: bool,
    /// Add the scene's title and caption, the clock, and the key to the colours
    #[arg(long)]
    caption: bool,
    /// Leave out the colours and overlays that the scene asks for
    #[arg(long)]
    plain: bool,
    /// The background
    #[arg(long, default_value = "dark")]
    theme: Theme,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

impl Render {
    pub fn execute(self) -> Result<Ending> {
        let kind = extension(&self.out);
        ensure!(
            ["png", "gif", "mp4"].contains(&kind.as_str()),
            "{}: render writes .png, .gif or .mp4",
            self.out.display()
        );
        ensure!(kind != "gif" || self.fps <= 50, "a GIF plays at most 50 frames a second");
        check_writable(&self.out)?;
        let source = self.scene.load()?;
        let gpu = self.engine.adapter.clone().map_or_else(Gpu::new, Ok)?;
        let size = UVec2::from(self.pixels);
        let mut view = source.presentation.view_of(&source.name, &source.scene);
        if self.plain {
            view.color = Some(Coloring::Own);
            view.overlays.clear();
            view.trace.clear();
        }
        view.color = self.color.or(view.color);
        view.overlays
            .extend(self.trails.then_some(Overlay::Trails).into_iter().chain(self.arrows.then_some(Overlay::Arrows)));
        let mut painter = Painter::for_scene(&view, &source.scene);
        painter.theme = self.theme;
        let speed = self.speed.unwrap_or_else(|| source.playback_speed());
        let step = speed / f64::from(self.fps);
        let remembers = painter.style().trails || !view.trace.is_empty() || painter.counts_collisions();
        let steps = (self.time / step).floor().min(if kind != "png" {
            f64::MAX
        } else {
            LEAD_IN * f64::from(u8::from(remembers))
        });
        ensure!(
            steps < MOST_FRAMES,
            "the film would have {steps:.0} frames, and the most is {MOST_FRAMES}; raise --speed"
        );

        let first_marks = Marks::of(&source.scene, &view, &Default::default());
        let mut poster = Poster::new(&gpu, size, self.theme, (&view, &first_marks), self.caption.then_some(speed))?;
        let mut film = (kind != "png").then(|| Film::start(&self.out, size, self.fps)).transpose()?;
        let mut simulation =
            Simulation::resume(source.scene, &Options { gpu: Some(gpu), ..self.engine.options(Backend::Auto) })?;
        let end = simulation.time() + self.warmup + self.time;
        let camera = Camera::fitting(simulation.world(), poster.room());
        simulation.check_step(Goal::until(end))?;
        let progress = Progress::new(&simulation, Goal::until(end));
        for left in (0..=steps as u32).rev() {
            let goal = Goal::until(end - f64::from(left) * step);
            while !simulation.has_reached(goal) {
                let Some(deadline) = progress.tick(&simulation) else { return Ok(Ending::Interrupted) };
                let goal = Goal { deadline: Some(deadline), ..goal };
                match painter.wants_collisions(simulation.ball_count()) && left < steps as u32 {
                    true => simulation.advance_with(goal, |collision| painter.see(collision))?,
                    false => simulation.advance(goal)?,
                };
            }
            let paint = painter.paint(&simulation);
            let mut draw = || {
                let picture = Picture::new(&simulation, camera, &paint).into();
                poster.draw(&picture, camera, &Marks::of(&simulation, &view, &paint))
            };
            match &mut film {
                Some(film) => film.add(draw()?)?,
                None if left == 0 || simulation.is_jammed() => save_png(&self.out, size, &draw()?)?,
                None => {}
            }
            if simulation.is_jammed() {
                break;
            }
        }
        film.map_or(Ok(()), Film::finish).map(|()| Ending::Done)
    }
}
