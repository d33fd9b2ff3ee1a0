//! A simulation at one instant: its flights and counts, and the edits that change them.

mod ball;
mod color;
mod column;
mod drive;
mod edit;
mod exact_sum;
mod finder;
mod grid;
mod jam;
mod journal;
mod ledger;
mod neighbours;
mod record;
mod snapshot;
mod tally;

pub use ball::Ball;
pub use color::Color;
pub(crate) use drive::{Drive, JAMMING_PRESSURE, MAX_GROWTH_PER_STEP};
pub use edit::Edit;
pub(crate) use edit::Editor;
pub(crate) use exact_sum::{ExactSum, sums};
pub(crate) use jam::Chain;
pub(crate) use journal::Record;
pub use journal::{Collision, Movement};
pub(crate) use ledger::{ACCOUNTS, Ledger};
pub(crate) use neighbours::{Neighbours, max_overlap};
pub(crate) use record::{FlightColumns, LabelColumns, SnapshotRecord};
pub use snapshot::Snapshot;
pub(crate) use tally::Tally;
