//! Domain decomposition: the tiles, how far each looks, and the proof that their runs fit together.

pub(crate) mod block_index;
pub(crate) mod frame;
pub(crate) mod partition;
pub(crate) mod plan;
pub(crate) mod seams;
