//! Pictures and films, drawn on the CPU so that they need no adapter.

use std::path::Path;

use carom::formats::Film;
use carom::glam::UVec2;
use carom::player::SceneView;
use carom::render::{Camera, Painter, Picture, Theme};
use carom::run::{Footage, Monitor};
use carom::{Result, Simulation, Snapshot};
use pyo3::prelude::*;

use crate::settings;

/// A `[view]` table, the size in pixels, and whether the theme is light.
pub type Asked<'py> = (Bound<'py, PyAny>, [u32; 2], bool);

/// How to draw.
pub struct Look {
    view: SceneView,
    pub size: [u32; 2],
    light: bool,
}

impl Look {
    pub fn new((view, size, light): Asked<'_>) -> PyResult<Self> {
        Ok(Self { view: settings::parse("color", &view)?, size, light })
    }

    fn painter(&self, snapshot: &Snapshot) -> Painter {
        let mut painter = Painter::for_scene(&self.view, snapshot);
        painter.theme = if self.light { Theme::Light } else { Theme::Dark };
        painter
    }

    /// Rows of RGBA bytes.
    pub fn still(&self, snapshot: &Snapshot) -> Result<Vec<u8>> {
        let camera = Camera::fitting(snapshot.world(), self.size.into());
        Picture::new(snapshot, camera, &self.painter(snapshot).paint(snapshot)).rasterize()
    }

    /// Runs on for this `time`, of which a second of film shows `speed`.
    pub fn film(
        &self,
        simulation: &mut Simulation,
        (time, speed, rate): (f64, f64, u32),
        path: &Path,
        monitor: &mut dyn Monitor,
    ) -> Result<()> {
        let size = UVec2::from(self.size);
        let footage = Footage::new(time, speed / f64::from(rate))?;
        let camera = Camera::fitting(simulation.world(), size);
        let mut painter = self.painter(simulation);
        let mut film = Film::start(path, size, rate)?;
        let is_whole = footage.shoot(simulation, simulation.time() + time, &mut painter, monitor, |now, paint| {
            film.add(Picture::new(now, camera, paint).rasterize()?)
        })?;
        if is_whole { film.finish() } else { Ok(()) }
    }
}
