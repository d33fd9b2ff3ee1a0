//! Ball files, read and written. `docs/formats.md` is the reference.

mod algs4;
mod ball_file;
#[cfg(feature = "files")]
mod chart;
pub(crate) mod checkpoint;
mod columns;
#[cfg(feature = "files")]
mod film;
mod growing_text;
mod gsd_chunks;
mod gsd_in;
#[cfg(feature = "files")]
mod gsd_out;
#[cfg(feature = "files")]
mod heat_map;
mod lammps_in;
pub(crate) mod output;
#[cfg(feature = "files")]
mod png;
mod scene_in;
mod scene_out;
mod stream;
mod table_in;
mod table_out;
mod text_in;
mod xyz_in;
mod xyz_out;

pub use ball_file::{BallFile, ReadOptions};
use ball_file::{Fault, MOVES_ALONG_Z, no_such_frame, take_earlier, unreadable};
pub use checkpoint::Checkpoint;
pub use output::PendingFile;
pub use scene_out::save_scene;
pub use stream::{Bookmark, EventWriter, Format, Frame, FrameWriter};
pub(crate) use table_out::cell;
pub(crate) use text_in::read_text;
#[cfg(feature = "files")]
pub use {self::png::encode_png, film::Film};
#[cfg(feature = "files")]
pub(crate) use {
    self::png::save_png,
    chart::{Chart, Series},
    heat_map::HeatMap,
};

/// A path's extension, in lower case.
pub(crate) fn extension(path: impl AsRef<std::path::Path>) -> String {
    path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
