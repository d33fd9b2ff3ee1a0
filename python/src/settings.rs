//! The fields of a world, by name.

use carom::{Overrides, World};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};
use serde::de::DeserializeOwned;

/// Reads a value as it is in a scene file, and names it in an error.
pub fn parse<T: DeserializeOwned>(name: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    depythonize(value).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
}

macro_rules! fields {
    ($($field:ident),*) => {
        pub fn get<'py>(py: Python<'py>, world: &World, name: &str) -> PyResult<Bound<'py, PyAny>> {
            // A new field of `World` does not compile until it is listed.
            let World { $($field),* } = world;
            match name {
                $(stringify!($field) => Ok(pythonize(py, $field)?),)*
                _ => Err(PyKeyError::new_err(name.to_owned())),
            }
        }

        fn set(world: &mut World, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
            match name {
                $(stringify!($field) => world.$field = parse(name, value)?,)*
                _ => return Err(PyKeyError::new_err(name.to_owned())),
            }
            Ok(())
        }
    };
}

fields!(
    size,
    periodic,
    gravity,
    restitution,
    wall_restitution,
    friction,
    wall_friction,
    tangential_restitution,
    inertia,
    collapse_guard,
    pair_restitutions,
    walls,
    obstacles,
    thermostat,
    growth,
    seed
);

/// The world with these fields changed. Walls follow the balls' restitution and friction, unless they have their own.
pub fn changed(world: &World, changes: &Bound<'_, PyDict>) -> PyResult<World> {
    let number = |name| changes.get_item(name)?.map(|value| parse(name, &value)).transpose();
    let followed =
        Overrides { restitution: number("restitution")?, friction: number("friction")?, ..Overrides::default() };
    let mut world = followed.apply(world.clone());
    changes.iter().try_for_each(|(name, value)| set(&mut world, name.extract()?, &value))?;
    Ok(world)
}
