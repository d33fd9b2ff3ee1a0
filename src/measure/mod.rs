//! What can be read off a simulation. No value here depends on the backend or the threads.

mod balance;
mod comparison;
pub(crate) mod correlator;
pub(crate) mod distributions;
mod estimate;
pub(crate) mod fields;
mod gauge;
mod means;
mod packing;
mod recorder;
mod results;
mod structure;
mod summary;
mod table;
mod timing;

pub use balance::{Balance, Boundary};
pub use comparison::{Difference, compare};
pub(crate) use distributions::{SPEED_BINS, speeds, top_speed};
pub(crate) use estimate::BLOCKS;
pub use estimate::Estimate;
pub use gauge::{Averages, Gauge};
pub use packing::Packing;
pub use recorder::{Observable, Recorder};
pub use structure::local_psi6;
pub use summary::Summary;
pub use table::{Column, Table};
pub use timing::Timing;
