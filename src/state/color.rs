use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Red, green and blue, in sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Color(pub [u8; 3]);

impl Color {
    /// With an alpha channel.
    pub fn opaque(self) -> [u8; 4] {
        let Self([red, green, blue]) = self;
        [red, green, blue, u8::MAX]
    }

    /// Colours that colour-blind people can tell apart, from Okabe and Ito's set.
    pub const PALETTE: [Self; 7] = [
        Self([0x56, 0xb4, 0xe9]),
        Self([0xe6, 0x9f, 0x00]),
        Self([0x00, 0x9e, 0x73]),
        Self([0xcc, 0x79, 0xa7]),
        Self([0xf0, 0xe4, 0x42]),
        Self([0xd5, 0x5e, 0x00]),
        Self([0x00, 0x72, 0xb2]),
    ];

    /// The colour of a species that names none.
    pub fn of_species(species: u16) -> Self {
        Self::PALETTE[usize::from(species) % Self::PALETTE.len()]
    }

    /// `#rrggbb`
    pub(crate) fn hex(self) -> [u8; 7] {
        let digit = |place: usize| b"0123456789abcdef"[usize::from(self.0[place / 2] >> (4 - place % 2 * 4) & 15)];
        std::array::from_fn(|index| if index == 0 { b'#' } else { digit(index - 1) })
    }
}

impl FromStr for Color {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let color = csscolorparser::parse(text)
            .map_err(|_| format!("'{text}' is no colour; write #rrggbb or a name such as red"))?;
        let [red, green, blue, _] = color.to_rgba8();
        Ok(Self([red, green, blue]))
    }
}
