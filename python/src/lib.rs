//! The native half of the Python package. `carom/simulation.py` gives it its face, and converts arrays.

#![forbid(unsafe_code)]

mod arrays;
mod drawing;
mod engine;
mod errors;
mod events;
mod findings;
mod running;
mod settings;
mod threads;
mod watch;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use carom::{Color, Recipe};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::engine::{Engine, FrameTimes};
    use crate::errors::OrRaise;
    #[pymodule_export]
    use crate::errors::{JamError, SimulationError};
    #[pymodule_export]
    use crate::events::Rows;
    #[pymodule_export]
    use crate::findings::Findings;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `carom` command, and returns its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| carom::cli::main(arguments))
    }

    /// The command's options for the scene and the engine.
    #[pyfunction]
    fn keywords() -> Vec<String> {
        carom::cli::keywords()
    }

    /// The name and the description of each built-in scene.
    #[pyfunction]
    fn scenes() -> PyResult<Vec<(&'static str, String)>> {
        let described = |&(name, _): &(&'static str, &str)| Ok((name, Recipe::builtin(name)?.description().into()));
        Recipe::BUILTIN.iter().map(described).collect::<carom::Result<_>>().or_raise()
    }

    /// Red, green and blue.
    #[pyfunction]
    fn parse_color(text: &str) -> PyResult<(u8, u8, u8)> {
        text.parse().map(|Color(channels)| channels.into()).map_err(PyValueError::new_err)
    }
}
