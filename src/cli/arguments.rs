//! Options that several commands share.

use clap::Args;
use glam::DVec2;

use super::note;
use crate::formats::ReadOptions;
use crate::physics::validate::SIZES;
use crate::run::{Source, SourceOptions};
use crate::{Backend, Gpu, Options, Overrides};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Scene", allow_negative_numbers = true)]
pub(super) struct SceneArguments {
    /// A built-in scene, a scene file (.toml), a ball file or a checkpoint [default: classic]
    pub scene: Option<String>,
    /// How many balls; 1e6 is a valid count
    #[arg(long, value_name = "N", value_parser = count)]
    pub balls: Option<u64>,
    /// The share of the box that the balls cover
    #[arg(long, value_name = "F")]
    pub area_fraction: Option<f64>,
    /// Seeds all that is random [default: 1]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// The box's size
    #[arg(long = "box", value_name = "W,H|L", value_parser = pair::<f64>)]
    pub size: Option<[f64; 2]>,
    /// The box's width over its height; its area stays the same
    #[arg(long, value_name = "A", value_parser = positive, conflicts_with = "size")]
    pub aspect: Option<f64>,
    /// Make the box wrap around; under gravity only x does
    #[arg(long, conflicts_with = "walls")]
    pub periodic: bool,
    /// Give the box four walls
    #[arg(long)]
    pub walls: bool,
    /// From 0 (a head-on pair sticks) to 1 (elastic)
    #[arg(long, value_name = "E")]
    pub restitution: Option<f64>,
    /// The same for walls [default: as --restitution]
    #[arg(long, value_name = "E")]
    pub wall_restitution: Option<f64>,
    /// Coulomb's coefficient, from 0 (smooth) to inf (never slips)
    #[arg(long, value_name = "MU")]
    pub friction: Option<f64>,
    /// The same for walls [default: as --friction]
    #[arg(long, value_name = "MU")]
    pub wall_friction: Option<f64>,
    /// Acceleration along -y
    #[arg(long, value_name = "G")]
    pub gravity: Option<f64>,
    /// Slow collisions in a long series, this share of a radius apart, turn elastic [default: 0.01]
    #[arg(long, value_name = "EPS")]
    pub collapse_guard: Option<f64>,
    /// Which frame of a trajectory to start from, counted from 0 [default: the last]
    #[arg(long, value_name = "K", value_parser = count)]
    pub frame: Option<u64>,
    /// The radius of every ball, for a ball file that has none
    #[arg(long, value_name = "R", value_parser = positive)]
    pub radius: Option<f64>,
}

impl SceneArguments {
    pub fn source(&self) -> SourceOptions {
        SourceOptions {
            name: self.scene.clone().unwrap_or_else(|| "classic".into()),
            overrides: self.overrides(),
            read: ReadOptions { frame: self.frame, radius: self.radius },
        }
    }

    pub fn load(&self) -> crate::Result<Source> {
        let source = self.source().load()?;
        source.notes.iter().for_each(|text| note(format_args!("warning: {text}")));
        Ok(source)
    }

    pub fn overrides(&self) -> Overrides {
        Overrides {
            balls: self.balls,
            area_fraction: self.area_fraction,
            seed: self.seed,
            size: self.size.map(DVec2::from),
            aspect: self.aspect,
            periodic: (self.periodic || self.walls).then_some(self.periodic),
            restitution: self.restitution,
            wall_restitution: self.wall_restitution,
            friction: self.friction,
            wall_friction: self.wall_friction,
            gravity: self.gravity,
            collapse_guard: self.collapse_guard,
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Engine (none of these changes the result)")]
pub(super) struct EngineArguments {
    /// [default: gpu for the window and compare, else auto]
    #[arg(long)]
    pub backend: Option<Backend>,
    /// The GPU: its number in `carom devices`, or a part of its name [default: the best]
    #[arg(long, value_name = "N|NAME", value_parser = Gpu::choose)]
    pub adapter: Option<Gpu>,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// The longest window of time that is resolved at once
    #[arg(long, value_name = "DT", value_parser = positive)]
    pub step: Option<f64>,
}

impl EngineArguments {
    pub fn options(&self, default: Backend) -> Options {
        Options {
            backend: self.backend.unwrap_or(default),
            threads: self.threads,
            step: self.step,
            gpu: self.adapter.clone(),
            ..Options::default()
        }
    }
}

pub(super) fn count(text: &str) -> Result<u64, String> {
    let whole = |value: &f64| *value >= 0.0 && value.fract() == 0.0 && *value < 1e18;
    text.parse()
        .ok()
        .filter(whole)
        .map(|value| value as u64)
        .ok_or_else(|| "expected a whole number, such as 5000 or 1e6".into())
}

pub(super) fn duration(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|time| (0.0..=*SIZES.end()).contains(time))
        .ok_or_else(|| "expected a time from 0 to 1e45".into())
}

pub(super) fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|value| SIZES.contains(value))
        .ok_or_else(|| "expected a number above 0, from 1e-45 to 1e45".into())
}

/// `W,H`, `WxH`, or one value for both.
pub(super) fn pair<T: std::str::FromStr>(text: &str) -> Result<[T; 2], String> {
    let (first, second) = text.split_once([',', 'x']).unwrap_or((text, text));
    let both = first.trim().parse().ok().zip(second.trim().parse().ok());
    both.map(Into::into).ok_or_else(|| "expected a width and a height, such as 80,60".into())
}
