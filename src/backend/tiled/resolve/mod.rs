//! Plays one tile's collisions in order, and finds the candidates of each new leg.

pub(crate) mod batch;
pub(crate) mod context;
pub(crate) mod filter;
pub(crate) mod overflow;
pub(crate) mod queries;
pub(crate) mod queue;
pub(crate) mod resolver;
pub(crate) mod search;
pub(crate) mod slots;
