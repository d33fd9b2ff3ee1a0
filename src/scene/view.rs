//! How a scene is shown: its `[view]` table. Nothing here changes a run.

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Result, Snapshot};

/// More long trails than this only hide each other.
const MOST_TRACED: usize = 16;

/// What a scene file says besides its physics.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Presentation {
    /// What the scene shows, in a line.
    pub description: String,
    /// Time units to show in a second.
    pub playback_speed: Option<f64>,
    /// The `[view]` table.
    pub view: SceneView,
}

impl Presentation {
    /// Time units to show in a second. Without a hint, a typical ball takes some seconds to cross the box.
    pub fn speed_for(&self, scene: &Snapshot) -> f64 {
        let crossing = scene.world().size.max_element() / scene.typical_speed();
        self.playback_speed.unwrap_or(if crossing.is_finite() { crossing / 6.0 } else { 1.0 })
    }
}

/// What the window opens with, and what films show. `docs/window.md` describes the keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct SceneView {
    /// By default the scene's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// What to look at; by default the description.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// What to try.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hint: String,
    /// By default the balls' own, unless they are too many to tell apart.
    pub color: Option<Coloring>,
    /// What is drawn over the balls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlays: Vec<Overlay>,
    /// The ids of balls that leave a long, bright trail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<u32>,
    /// By default those that suit the number of balls.
    pub plots: Option<Vec<PlotKind>>,
    /// The controls that come first.
    pub lab: Option<LabKind>,
    /// Whether it waits for the user to start it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    /// The time at which the window pauses by itself.
    pub pause_at: Option<f64>,
    /// The names on axes and readings.
    #[serde(skip_serializing_if = "Units::is_si")]
    pub units: Units,
}

/// What a ball's colour shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Coloring {
    /// The colour that the scene gave it.
    #[default]
    Own,
    /// Its species.
    Species,
    /// Its speed.
    Speed,
    /// How often it has collided lately.
    CollisionRate,
    /// How nearly its six neighbours form a hexagon.
    Psi6,
    /// The stripe of the box in which it started.
    Origin,
}

/// Something drawn over the balls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Overlay {
    /// Velocities.
    Arrows,
    /// Where some of the balls have been.
    Trails,
    /// The momenta of a few balls, and their sum.
    Momenta,
    /// The centre of mass.
    #[serde(alias = "center-of-mass")]
    CentreOfMass,
    /// The count of collisions, in large digits.
    Counter,
    /// How many of each species are in the left half, and how many in the right.
    Sides,
    /// The normal distribution that fits the balls that have landed.
    BellCurve,
    /// The broad phase's tiles and cells.
    Grid,
}

/// A live plot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PlotKind {
    /// A histogram of speeds, with Maxwell's distribution.
    Speeds,
    /// Kinetic and potential energy over time.
    Energy,
    /// The kinetic energy of each of a few balls, and what has been lost.
    EnergyBars,
    /// kT over time.
    Temperature,
    /// Pressure over time.
    Pressure,
    /// Pressure against area: the P–V diagram of two dimensions.
    PressureArea,
    /// Each species' share by height, with the barometric law.
    Heights,
    /// Each species' share in the right half, over time.
    Sides,
    /// The mean of |ψ6| over time.
    Order,
    /// kT on a logarithmic axis, with Haff's law.
    Cooling,
    /// How far the first traced ball is from its start.
    Distance,
}

/// A set of controls for one kind of experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LabKind {
    /// Two balls, and the formula of their collision.
    Collision,
    /// A piston, a pump and a thermostat.
    Gas,
    /// Tools to build a scene.
    Editor,
}

/// The names of a scene's units. Any set will do in which energy is mass × length² / time².
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Units {
    /// By default m.
    pub length: String,
    /// By default s.
    pub time: String,
    /// By default kg.
    pub mass: String,
    /// By default J.
    pub energy: String,
}

impl Default for Units {
    fn default() -> Self {
        Self { length: "m".into(), time: "s".into(), mass: "kg".into(), energy: "J".into() }
    }
}

impl Units {
    fn is_si(&self) -> bool {
        *self == Self::default()
    }
}

impl SceneView {
    /// The most letters in a title, and in a caption or a hint.
    pub const LONGEST_TITLE: usize = 80;
    /// See [`LONGEST_TITLE`](Self::LONGEST_TITLE).
    pub const LONGEST_CAPTION: usize = 400;
    const LONGEST_UNIT: usize = 12;

    /// Refuses what would not fit in a window.
    pub(crate) fn validate(&self) -> Result<()> {
        let Units { length, time, mass, energy } = &self.units;
        let texts = [
            ("the title", &self.title, Self::LONGEST_TITLE),
            ("the caption", &self.caption, Self::LONGEST_CAPTION),
            ("the hint", &self.hint, Self::LONGEST_CAPTION),
        ];
        let units = [length, time, mass, energy].map(|unit| ("a unit", unit, Self::LONGEST_UNIT));
        for (what, text, most) in texts.into_iter().chain(units) {
            let letters = text.chars().count();
            ensure!(letters <= most, "{what} has {letters} letters, and may have {most}");
        }
        ensure!(self.pause_at.is_none_or(|time| time >= 0.0), "`pause_at` must be a time of 0 or more");
        ensure!(self.trace.len() <= MOST_TRACED, "at most {MOST_TRACED} balls can be traced");
        ensure!(!has_repeats(&self.overlays), "an overlay is named twice");
        ensure!(!self.plots.as_deref().is_some_and(has_repeats), "a plot is named twice");
        Ok(())
    }

    /// Refuses to trace a ball that a scene of so many does not have.
    pub(super) fn validate_trace(&self, balls: usize) -> Result<()> {
        let missing = self.trace.iter().find(|&&id| id as usize >= balls);
        ensure!(
            missing.is_none(),
            "there is no ball {} to trace: ids count from 0, and there are {balls}",
            missing.unwrap_or(&0)
        );
        Ok(())
    }
}

fn has_repeats<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().any(|(index, item)| items[..index].contains(item))
}
