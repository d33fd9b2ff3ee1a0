use clap::Args;

use super::arguments::{EngineArguments, SceneArguments};
use super::run::Run;
use super::{Ending, note};
use crate::player::session::Loaded;
use crate::run::Source;
use crate::viewer::{self, Unavailable};
use crate::{Backend, Error, Result};

/// How long bare `carom` runs where it can open no window.
const HEADLESS_TIME: f64 = 100.0;

#[derive(Args)]
pub(super) struct View {
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

impl View {
    pub fn execute(self, is_bare: bool) -> Result<Ending> {
        let load = |arguments: &SceneArguments| {
            let Source { name, scene, presentation, inputs, .. } = arguments.load()?;
            Ok(Loaded { name, scene: scene.into(), presentation, inputs })
        };
        let first = load(&self.scene)?;
        let arguments = self.scene;
        let first_name = first.name.clone();
        // The options belong to the scene that they were given with.
        let loader = move |name: &str, balls: Option<u64>| {
            let given = if name == first_name { arguments.clone() } else { SceneArguments::default() };
            load(&SceneArguments { scene: Some(name.into()), balls: balls.or(given.balls), ..given })
        };
        match viewer::show(first, Box::new(loader), self.engine.options(Backend::Gpu))? {
            Ok(()) => Ok(Ending::Done),
            Err(Unavailable(reason)) if is_bare => {
                note(format_args!("no window: {reason}\nrunning the scene headless on cpu instead"));
                let engine = EngineArguments { backend: Some(Backend::Cpu), ..self.engine };
                Run::lasting(HEADLESS_TIME, engine).execute()
            }
            Err(Unavailable(reason)) => {
                Err(Error::Gpu(format!("no window: {reason}; `carom run` and `carom render` need none")))
            }
        }
    }
}
