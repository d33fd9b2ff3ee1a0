//! Which parts of the law the shaders are compiled with, and on which arithmetic.

use crate::physics::{Flight, Law};

/// The default is an elastic gas in a periodic box. Each has to be compiled, so there are only six.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub walled: bool,
    /// It has gravity and the collapse guard.
    pub lossy: bool,
    /// Only a lossy one can be.
    pub rough: bool,
}

impl Variant {
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        (0..6).map(|index| Self { walled: index % 2 == 1, lossy: index >= 2, rough: index >= 4 })
    }

    pub fn of(law: &Law, flights: &[Flight]) -> Self {
        Self {
            walled: !law.periodic.all(),
            // A wall heeds the guard that a ball has kept from before the world was made elastic.
            lossy: !law.keeps_kinetic_energy || flights.iter().any(|flight| flight.guard() != 0),
            rough: law.is_rough,
        }
    }
}

/// How shaders add and multiply in `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Hardware,
    /// In 32-bit integers.
    Soft,
}

impl Arithmetic {
    const HARDWARE_FEATURES: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);

    /// None if `CAROM_F64` is `soft`.
    pub fn wanted_features() -> wgpu::Features {
        let is_soft = std::env::var("CAROM_F64").is_ok_and(|choice| choice == "soft");
        if is_soft { wgpu::Features::empty() } else { Self::HARDWARE_FEATURES }
    }

    /// Those that the device has, the better first.
    pub fn choices(device: &wgpu::Device) -> &'static [Self] {
        if device.features().contains(Self::HARDWARE_FEATURES) { &[Self::Hardware, Self::Soft] } else { &[Self::Soft] }
    }
}

impl std::fmt::Display for Arithmetic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Hardware { "hardware f64" } else { "f64 in integers" })
    }
}
