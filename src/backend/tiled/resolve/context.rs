use crate::backend::Request;
use crate::backend::tiled::broad::input::TileInput;
use crate::physics::Law;

/// What stays the same through one run of a tile.
pub(crate) struct TileContext<'a> {
    pub request: &'a Request<'a>,
    pub law: &'a Law,
    pub input: &'a TileInput,
    /// The first slot of each cell.
    pub starts: &'a [u32],
    /// The most legs to begin.
    pub budget: u32,
    /// The run halts at the first exit beyond this count.
    pub max_exits: u64,
}
