//! Columns of balls as the bytes of NumPy's arrays. An array over `bytes` is read-only.

use bytemuck::Pod;
use carom::glam::DVec2;
use carom::{Ball, Color, Snapshot, World};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

pub fn to_bytes<'py, T: Pod>(py: Python<'py>, values: &[T]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, bytemuck::cast_slice(values))
}

pub fn from_bytes<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// In the order of the ids.
pub fn column<'py>(py: Python<'py>, snapshot: &Snapshot, name: &str) -> PyResult<Bound<'py, PyBytes>> {
    let world = snapshot.world();
    match name {
        "ids" => Ok(to_bytes(py, &Vec::from_iter(snapshot.ids().into_iter().map(i64::from)))),
        "positions" => of_balls(py, snapshot, |ball| world.wrap(ball.position).0),
        "images" => of_balls(py, snapshot, |ball| world.wrap(ball.position).1),
        "unwrapped_positions" => of_balls(py, snapshot, |ball| ball.position),
        "velocities" => of_balls(py, snapshot, |ball| ball.velocity),
        "spins" => of_balls(py, snapshot, |ball| ball.spin),
        "radii" => of_balls(py, snapshot, |ball| ball.radius),
        "masses" => of_balls(py, snapshot, |ball| ball.mass),
        "species" => of_balls(py, snapshot, |ball| ball.species),
        "colors" => of_balls(py, snapshot, |ball| ball.color.0),
        _ => Err(PyKeyError::new_err(name.to_owned())),
    }
}

fn of_balls<'py, T: Pod>(
    py: Python<'py>,
    snapshot: &Snapshot,
    value: impl Fn(Ball) -> T,
) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, snapshot.ball_count() * size_of::<T>(), |bytes| {
        snapshot.write_column(bytes, value);
        Ok(())
    })
}

/// Some of the columns of `count` balls.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Columns<'py> {
    pub count: usize,
    /// What the column `species` refers to.
    pub names: Vec<String>,
    columns: Vec<(String, Bound<'py, PyBytes>)>,
}

impl Columns<'_> {
    pub fn get<T: Pod>(&self, name: &str) -> PyResult<Option<Vec<T>>> {
        let values = self.columns.iter().find(|column| column.0 == name).map(|column| from_bytes(column.1.as_bytes()));
        match values {
            Some(values) if values.len() != self.count => {
                Err(PyValueError::new_err(format!("there are {} {name} for {} balls", values.len(), self.count)))
            }
            values => Ok(values),
        }
    }

    /// Puts the columns into these balls. `species` has the index of each of the `names`.
    pub fn put_into(&self, balls: &mut [Ball], species: &[u16]) -> PyResult<()> {
        fn put<T>(balls: &mut [Ball], values: Option<Vec<T>>, set: impl Fn(&mut Ball, T)) {
            balls.iter_mut().zip(values.unwrap_or_default()).for_each(|(ball, value)| set(ball, value));
        }
        put(balls, self.get("positions")?, |ball, position: DVec2| ball.position = position);
        put(balls, self.get("velocities")?, |ball, velocity| ball.velocity = velocity);
        put(balls, self.get("spins")?, |ball, spin| ball.spin = spin);
        put(balls, self.get("radii")?, |ball, radius| ball.radius = radius);
        put(balls, self.get("masses")?, |ball, mass| ball.mass = mass);
        put(balls, self.get("species")?, |ball, name: u32| {
            ball.species = species.get(name as usize).copied().unwrap_or(u16::MAX);
        });
        Ok(())
    }

    /// New balls, which are brought into a periodic box.
    pub fn balls(&self, world: &World, species: &[u16]) -> PyResult<Vec<Ball>> {
        let mut balls = vec![Ball::default(); self.count];
        self.put_into(&mut balls, species)?;
        let colors = self.get("colors")?;
        for (index, ball) in balls.iter_mut().enumerate() {
            ball.position = world.wrap(ball.position).0;
            ball.color = colors.as_ref().map_or(Color::of_species(ball.species), |colors| Color(colors[index]));
        }
        Ok(balls)
    }
}
