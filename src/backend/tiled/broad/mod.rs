//! The broad phase: a tile's balls as `f32` proxies, sorted into a grid on the CPU or on a GPU.

pub(crate) mod columns;
pub(crate) mod grid;
pub(crate) mod input;
pub(crate) mod offload;
pub(crate) mod proxy;
