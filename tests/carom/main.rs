//! Tests through the public interface, in one binary so that they link once.

mod averages;
mod blasts;
mod boundaries;
mod checkpoints;
mod command_line;
mod common;
mod conservation;
mod consistency;
mod drawing;
mod driven_totals;
mod driving;
mod edits;
mod files;
mod foreign_files;
mod friction;
mod interface;
mod known_answers;
mod layers;
mod ledger;
mod library;
mod measurements;
mod player;
mod random_scenes;
mod resident;
mod resting;
mod resuming;
mod rings;
mod scene_files;
#[cfg(target_os = "linux")]
mod session;
mod window;
