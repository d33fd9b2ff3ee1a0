//! The colours of everything but the balls.

use crate::Color;

/// On white, a colour of more luma than this is darkened to it, out of 255.
const BRIGHTEST_ON_LIGHT: f32 = 178.0;

/// A dark picture, or a light one for projectors and paper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Theme {
    /// Light on dark.
    #[default]
    Dark,
    /// Dark on light.
    Light,
}

impl Theme {
    pub(crate) fn pick(self, dark: u32, light: u32) -> Color {
        let [_, red, green, blue] = if self == Self::Dark { dark } else { light }.to_be_bytes();
        Color([red, green, blue])
    }

    pub(crate) fn background(self) -> Color {
        self.pick(0x14171c, 0xffffff)
    }

    /// Of arrows, rings and text.
    pub(crate) fn ink(self) -> Color {
        self.pick(0xf4f6fa, 0x11161e)
    }

    pub(super) fn wall(self) -> Color {
        self.pick(0xc8cdd5, 0x39424f)
    }

    pub(super) fn obstacle(self) -> Color {
        self.pick(0x9aa2ae, 0x687282)
    }

    pub(super) fn hot_wall(self) -> Color {
        self.pick(0xf26b3a, 0xe0501c)
    }

    pub(super) fn periodic_edge(self) -> Color {
        self.pick(0x4a5260, 0xb9c0cb)
    }

    /// The colour, darkened if it would vanish into the background.
    pub(crate) fn legible(self, color: Color) -> Color {
        if self == Self::Dark {
            return color;
        }
        let [red, green, blue] = color.0.map(f32::from);
        let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
        let share = (BRIGHTEST_ON_LIGHT / luma).min(1.0);
        Color([red, green, blue].map(|channel| (channel * share) as u8))
    }
}
