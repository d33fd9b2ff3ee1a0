//! The built-in scenes: ordinary scene files, embedded.

use std::path::Path;

use super::Recipe;
use crate::{Error, Result};

macro_rules! scenes {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../scenes/", $name, ".toml")))),*] };
}

impl Recipe {
    /// The name and text of each built-in scene.
    pub const BUILTIN: &[(&str, &str)] = scenes!(
        "classic",
        "collision-lab",
        "two-balls",
        "cradle",
        "billiards",
        "pi",
        "gas-lab",
        "maxwell",
        "gas",
        "brownian",
        "diffusion",
        "piston",
        "atmosphere",
        "galton",
        "cooling",
        "pile",
        "melting",
        "stadium",
        "rolling",
        "hourglass",
        "shear",
        "jam",
        "empty"
    );

    /// The text of a built-in scene.
    ///
    /// # Errors
    /// If there is none of this name.
    pub fn builtin_text(name: &str) -> Result<&'static str> {
        let found = Self::BUILTIN.iter().find(|scene| scene.0.eq_ignore_ascii_case(name));
        found.map(|scene| scene.1).ok_or_else(|| {
            let names: Vec<_> = Self::BUILTIN.iter().map(|scene| scene.0).collect();
            Error::Invalid(format!("'{name}' is neither a file nor a built-in scene; those are {}", names.join(", ")))
        })
    }

    /// A built-in scene.
    ///
    /// # Errors
    /// If there is none of this name.
    pub fn builtin(name: &str) -> Result<Self> {
        Self::parse(Self::builtin_text(name)?, Path::new(name))
    }
}
