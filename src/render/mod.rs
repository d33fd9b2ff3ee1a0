//! Draws a simulation with instanced circles, into a window or offscreen.

mod camera;
mod discs;
mod offscreen;
mod painter;
mod picture;
mod renderer;
mod scales;
mod software;
mod stripes;
mod strokes;
mod theme;
mod trails;

pub use camera::Camera;
pub(crate) use camera::Framing;
pub use discs::{Disc, Discs};
pub use offscreen::Offscreen;
pub use painter::{Paint, Painter, Style};
pub use picture::Picture;
pub use renderer::Renderer;
pub use scales::Scales;
pub(crate) use scales::{round_down, round_up, sample};
pub use theme::Theme;
pub(crate) use trails::FEW_BALLS;

pub use crate::scene::view::Coloring;
