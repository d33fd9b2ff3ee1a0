//! What the interface tells a session.

use glam::DVec2;

use super::{Change, Tool};
use crate::player::SceneView;
use crate::render::{Camera, Theme};
use crate::{Backend, Ball, Result};

pub enum Command {
    /// A scene by name or path.
    Load(String),
    /// The same scene, whose file has changed.
    Reload,
    /// The same scene with this many balls.
    Count(u64),
    /// The scene as it was loaded.
    Reset,
    /// The experiment again, from its start.
    Restart,
    /// Makes the present the start.
    StartHere,
    /// Starts again with these two balls.
    Pair([Ball; 2]),
    TogglePause,
    Step,
    Back,
    NextCollision,
    Seek(f64),
    Speed(f64),
    Backend(Backend),
    /// The backend to compare with.
    Check(Option<Backend>),
    View(Box<SceneView>),
    Theme(Theme),
    /// What is seen, and the distance in the box by which a press may miss.
    Camera(Camera, f64),
    /// Sets the scales of arrows, colours and the histogram from the present.
    Rescale,
    Change(Change),
    /// Gives a ball those parts of the second of these that differ from the first. It may have flown on meanwhile.
    Adjust(u32, Box<[Ball; 2]>),
    /// Adds this many balls to the gas, or takes them out.
    Pump(i32),
    /// Sends the piston to this distance from its side.
    Squeeze(f64),
    /// Whether dragged things keep to a grid.
    Snap(bool),
    Press(Tool, DVec2),
    Drag(DVec2),
    /// With the pointer's velocity, in lengths a second.
    Release(DVec2),
    /// A gesture is over: the next change is another step to undo.
    Settle,
    Deselect,
    /// The same, if the last press found nothing.
    DeselectIfMissed,
    Delete,
    Undo,
    Redo,
    Tell(Result<String>),
}
