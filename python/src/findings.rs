//! What a run hands to Python.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;

use crate::arrays::to_bytes;
use crate::errors::{OrRaise, exception};
use crate::events::Rows;
use crate::threads;

type Table<'py> = Vec<(String, Bound<'py, PyBytes>)>;

#[pyclass(frozen, module = "carom._native")]
pub struct Findings {
    pub found: carom::run::Findings,
    #[pyo3(get)]
    pub events: Option<Py<Rows>>,
}

#[pymethods]
impl Findings {
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        threads::work_alone()?;
        Ok(pythonize(py, &self.found.summary().or_raise()?)?)
    }

    fn tables<'py>(&self, py: Python<'py>) -> Vec<(&'static str, Table<'py>)> {
        let columns = |column: &carom::measure::Column| {
            let errors = column.errors.as_ref().map(|errors| (format!("{}_error", column.name), to_bytes(py, errors)));
            [(column.name.clone(), to_bytes(py, &column.values))].into_iter().chain(errors)
        };
        self.found.tables.iter().map(|table| (table.name, table.columns.iter().flat_map(columns).collect())).collect()
    }

    /// Each one's name, mean and error, and whether it still drifts and is too short.
    fn averages(&self) -> Vec<(&str, f64, f64, bool, bool)> {
        let averages = self.found.averages.iter();
        averages.map(|(name, found)| (name.as_str(), found.mean, found.error, found.drifts, found.too_short)).collect()
    }

    fn failure(&self) -> Option<PyErr> {
        self.found.failure.as_ref().map(exception)
    }
}
