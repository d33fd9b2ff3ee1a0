//! carom's half of `benchmark.js`.

use carom::{Backend, Overrides, Recipe, Simulation, Snapshot};
use wasm_bindgen::prelude::*;

/// The standard gas on `cpu`, with nothing drawn.
#[wasm_bindgen]
pub struct Gas(Simulation);

#[wasm_bindgen]
impl Gas {
    #[wasm_bindgen(constructor)]
    pub fn new(balls: u32, periodic: bool) -> Result<Self, JsError> {
        let overrides = Overrides { balls: Some(balls.into()), periodic: Some(periodic), ..Overrides::default() };
        Ok(Self(Simulation::new(Recipe::builtin("gas")?.build(&overrides)?, &Backend::Cpu.into())?))
    }

    /// Returns the collisions between balls so far.
    pub fn advance(&mut self, to: f64) -> Result<f64, JsError> {
        self.0.advance_to(to)?;
        Ok(self.0.ball_collisions() as f64)
    }

    pub fn side(&self) -> f64 {
        self.0.world().size.x
    }

    /// Each ball's x, y, vx and vy.
    pub fn state(&self) -> Vec<f64> {
        Snapshot::balls(&self.0)
            .iter()
            .flat_map(|ball| [ball.position, ball.velocity])
            .flat_map(<[f64; 2]>::from)
            .collect()
    }
}
