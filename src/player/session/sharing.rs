//! A scene as the bytes of a link. It holds flights, not places, so whoever opens it gets the very same run.

use serde::{Deserialize, Serialize};

use super::{Laws, Loaded, OpenedFiles, Session};
use crate::error::ensure;
use crate::formats::Checkpoint;
use crate::formats::checkpoint::{decode, encode};
use crate::memory::check_room;
use crate::player::{Presentation, SceneView};
use crate::{Error, Recipe, Result, Snapshot};

/// File systems take no longer name.
const LONGEST_NAME: usize = 255;

/// MessagePack with named fields, like a checkpoint, so that a new optional field leaves old links working.
#[derive(Serialize, Deserialize)]
struct SharedScene {
    name: String,
    speed: f64,
    view: SceneView,
    start: SharedStart,
}

#[derive(Serialize, Deserialize)]
enum SharedStart {
    /// The built-in scene of that name, which makes a short link.
    Builtin {
        balls: Option<u64>,
        laws: Laws,
    },
    Checkpoint(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl Session {
    /// The start of the run or, if the user has changed something since then, the present.
    ///
    /// # Errors
    /// If balls that were on a lost GPU cannot be brought back.
    pub fn shared(&self) -> Result<Vec<u8>> {
        let Self { player, loaded, .. } = self;
        let scene = if player.timeline.made == 0 { player.start() } else { player.simulation().snapshot()? };
        let bytes = Checkpoint::to_bytes(scene, &[])?;
        let laws = Laws::of(scene.world());
        // What a link has loaded may bear the name of a built-in scene, and be another.
        let rebuilt = || builtin(&loaded.name, self.count, laws).and_then(|scene| Checkpoint::to_bytes(&scene, &[]));
        let start = match rebuilt() {
            Ok(rebuilt) if rebuilt == bytes => SharedStart::Builtin { balls: self.count, laws },
            _ => SharedStart::Checkpoint(bytes),
        };
        encode(
            &SharedScene { name: loaded.name.clone(), speed: player.speed, view: self.view.clone(), start },
            Vec::new(),
        )
    }
}

fn builtin(name: &str, balls: Option<u64>, laws: Laws) -> Result<Snapshot> {
    Recipe::builtin_text(name)?;
    laws.applied_to(&OpenedFiles::default().load(name, balls)?.scene)
}

impl Loaded {
    /// The reverse of [`Session::shared`].
    ///
    /// # Errors
    /// If the bytes are anything else.
    pub fn from_shared(bytes: &[u8]) -> Result<Self> {
        let unknown = |_| Error::Invalid("it holds no scene, or one for a newer carom".into());
        let SharedScene { name, speed, view, start } = decode(bytes).map_err(unknown)?;
        view.validate()?;
        ensure!(name.len() <= LONGEST_NAME, "its scene's name is too long");
        ensure!(speed > 0.0 && speed.is_finite(), "its speed must be above 0");
        let scene = match start {
            SharedStart::Builtin { balls, laws } => builtin(&name, balls, laws)?,
            SharedStart::Checkpoint(bytes) => Checkpoint::from_bytes(&bytes)?.snapshot,
        };
        check_room(scene.ball_count() as u64)?;
        let presentation = Presentation { playback_speed: Some(speed), view, ..Presentation::default() };
        Ok(Self { name, scene: scene.into(), presentation, inputs: Vec::new() })
    }
}
