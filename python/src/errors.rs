//! The library's errors as Python's exceptions, and its notes as warnings.

use carom::Error;
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(carom, SimulationError, PyRuntimeError, "A run cannot go on, or a backend cannot start.");
pyo3::create_exception!(carom, JamError, SimulationError, "The balls have no room to move.");

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for carom::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error))
    }
}

pub fn exception(error: &Error) -> PyErr {
    let message = with_keywords(&error.to_string());
    match error {
        Error::Invalid(_) | Error::NoRoom(_) | Error::File { .. } => PyValueError::new_err(message),
        Error::NoSuchBall(id) => PyKeyError::new_err(*id),
        Error::Read { path, source } | Error::Write { path, source } => match source.raw_os_error() {
            // From the number, Python picks the subclass.
            Some(number) if cfg!(unix) => {
                let cause = source.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, cause, path.clone().into_os_string()))
            }
            _ => std::io::Error::new(source.kind(), message).into(),
        },
        Error::Jam { time, balls } => Python::attach(|py| {
            let jam = JamError::new_err(message);
            jam.value(py).setattr("time", time).and(jam.value(py).setattr("balls", balls)).err().unwrap_or(jam)
        }),
        _ => SimulationError::new_err(message),
    }
}

/// Blames the line that called the package.
pub fn warn(py: Python<'_>, note: &str) -> PyResult<()> {
    py.import("carom._warnings")?.call_method1("warn", (with_keywords(note),)).map(drop)
}

/// The library speaks of "the option `area-fraction`", which here is `area_fraction`.
fn with_keywords(message: &str) -> String {
    let mut parts = message.split("the option `");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (name, rest) = part.split_once('`').unwrap_or((part, ""));
        format!("{text}`{}`{rest}", name.replace('-', "_").replace(' ', "="))
    })
}
