//! Collisions as the rows of a structured array, whose type is in `carom/results.py`.

use carom::run::LogFilter;
use carom::{Collision, Partner, Snapshot};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Boundaries count down from −1: the four walls, and then the obstacles.
fn code(partner: Partner) -> i32 {
    match partner {
        Partner::Ball(id) => id as i32,
        Partner::Wall(side) => -1 - side as i32,
        Partner::Obstacle(index) => -5 - index as i32,
    }
}

/// Collects the rows and columns that the collision log would have.
pub struct Collector {
    filter: LogFilter,
    has_velocities: bool,
    words: Vec<f64>,
}

impl Collector {
    pub fn new(with: &[String], has_velocities: bool, snapshot: &Snapshot) -> carom::Result<Self> {
        Ok(Self { filter: LogFilter::new(with, snapshot)?, has_velocities, words: Vec::new() })
    }

    pub fn see(&mut self, collision: &Collision) {
        if !self.filter.admits(collision) {
            return;
        }
        let Collision { time, ball, partner, point, impulse, normal, before, after, .. } = collision;
        self.words.extend([*time, bytemuck::cast([*ball as i32, code(*partner)]), point.x, point.y, *impulse]);
        if self.has_velocities {
            self.words.extend(normal.to_array());
            let movements = before.iter().chain(after);
            self.words.extend(movements.flat_map(|movement| [movement.velocity.x, movement.velocity.y, movement.spin]));
        }
    }
}

/// Memory that NumPy uses in place, and keeps alive.
#[pyclass(frozen, module = "carom._native")]
pub struct Rows {
    words: Vec<f64>,
    address: usize,
    #[pyo3(get)]
    has_velocities: bool,
}

impl From<Collector> for Rows {
    fn from(Collector { mut words, has_velocities, .. }: Collector) -> Self {
        words.shrink_to_fit();
        Self { address: words.as_mut_ptr().expose_provenance(), words, has_velocities }
    }
}

#[pymethods]
impl Rows {
    #[getter(__array_interface__)]
    fn array_interface<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (self.words.len() * size_of::<f64>(),))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}
