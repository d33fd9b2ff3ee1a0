//! Exact, fast simulation of colliding balls in 2D.
//!
//! Every collision happens at its exact time, and the result does not depend on how it was
//! computed: each [`Backend`], thread count and frame rate gives the same bits.
//!
//! ```
//! use carom::glam::dvec2;
//! use carom::{Ball, Edit, Goal, Options, Partner, Scene, Simulation, World};
//!
//! let table = Scene::new(World::walled(dvec2(20.0, 10.0)), Vec::new());
//! let mut simulation = Simulation::new(table, &Options::default())?;
//! let cue = simulation.add(Ball { position: dvec2(2.0, 5.0), ..Ball::default() })?;
//! let red = simulation.add(Ball { position: dvec2(9.0, 5.0), ..Ball::default() })?;
//! simulation.edit(&Edit::Push(cue, dvec2(3.0, 0.0)))?;
//!
//! let hit = simulation.next_collision(Goal::until(10.0))?.expect("the cue ball is aimed at the red");
//! assert_eq!((hit.time, hit.partner), (2.0, Partner::Ball(red)));
//! simulation.advance_to(3.0)?;
//! assert_eq!(simulation.ball(red)?.position, dvec2(12.0, 5.0));
//! # Ok::<(), carom::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Build a scene | [`Scene::new`] and [`Scene::add_groups`], or a [`Recipe`] from a built-in name or a scene file |
//! | Advance, perhaps within a time budget | [`Simulation::advance_to`], [`Simulation::advance`] with a [`Goal`] |
//! | Receive collisions | [`Simulation::advance_with`], [`Simulation::next_collision`] |
//! | Read balls | [`Snapshot::ball`], [`Snapshot::balls`], [`Snapshot::positions`] and [`Snapshot::ids`], on the simulation itself |
//! | Add, remove and push them | [`Simulation::add`], [`Simulation::edit`] |
//! | Measure | [`measure::Gauge`], [`measure::Recorder`] |
//! | Save and load | [`formats::Checkpoint`], [`formats::Frame`], [`formats::BallFile`] |
//! | Run with warm-up, outputs and resuming | `run::Job` |
//! | Pause, step and rewind | [`player::Player`] |
//! | Draw on one's own device | `Gpu::lend` and `render::Discs` |
//!
//! # Features
//!
//! - `gpu` brings wgpu: the two GPU backends, and `render`.
//! - `files` brings what needs memory maps or system information: writing GSD, the check that balls fit in memory,
//!   and `run`, with its plots.
//! - `interface` brings egui, and what the window shows, for a host such as a web page. It is not a stable API.
//! - `cli`, the default, has all three, and adds the window and the `carom` command.
//!
//! With `default-features = false` there are the `cpu` and `reference` backends, and no graphics dependency.

#![warn(missing_docs)]
#![deny(unsafe_code)]
// Some helpers serve only the features above them. The full build has them all, and finds what is really unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod backend;
#[doc(hidden)]
pub mod browser;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
pub mod formats;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "interface")]
#[doc(hidden)]
pub mod interface;
pub mod measure;
mod memory;
mod physics;
pub mod player;
#[cfg(feature = "gpu")]
pub mod render;
#[cfg(feature = "files")]
pub mod run;
mod scene;
mod simulation;
mod state;
#[cfg(test)]
mod testing;
#[cfg(feature = "cli")]
mod viewer;

pub use backend::{Backend, Interrupt, Profile};
pub use error::{Error, Result};
pub use glam;
#[cfg(feature = "gpu")]
pub use gpu::Gpu;
pub use physics::{
    Growth, Obstacle, PairRestitution, Partner, Piston, Shake, Side, Thermostat, Wall, World, velocities_after,
};
pub use scene::view::Presentation;
pub use scene::{Arrangement, Colors, Group, Overrides, Recipe, Region, Scene, Spread};
pub use simulation::{Goal, Options, Simulation};
pub use state::{Ball, Collision, Color, Edit, Movement, Snapshot};
#[cfg(feature = "gpu")]
pub use wgpu;
