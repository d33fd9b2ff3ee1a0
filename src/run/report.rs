//! Saves measurements as tables and plots.

use std::io::Write;
use std::path::{Path, PathBuf};

use glam::DVec2;

use crate::formats::output::cannot_write;
use crate::formats::{Chart, HeatMap, PendingFile, Series, cell};
use crate::measure::{Column, Recorder, Table};
use crate::{Result, Snapshot};

/// Every table that a run may write.
const TABLES: [&str; 10] =
    ["averages", "series", "speeds", "profile_x", "profile_y", "gr", "msd", "psi6", "vacf", "fields"];
/// Every topic that names a plot, after its table.
const TOPICS: [&str; 10] = [
    "energy",
    "pressure",
    "compressibility",
    "collision_rate",
    "force",
    "temperature",
    "density",
    "area_fraction",
    "flow",
    "spin",
];

pub(super) fn table_paths(folder: &Path) -> [PathBuf; TABLES.len()] {
    TABLES.map(|name| folder.join(name).with_extension("csv"))
}

pub(super) fn has_tables(folder: &Path) -> bool {
    table_paths(folder).iter().any(|path| path.exists())
}

/// Removes what an earlier run derived from its tables and this one has not written again, so that it cannot
/// pass for this run's. That run's tables stay.
fn remove_stale(folder: &Path, written: &[PathBuf]) -> Result<()> {
    let topics = || TOPICS.iter().map(|topic| format!("_{topic}")).chain([String::new()]);
    let plots = TABLES.iter().flat_map(|table| topics().map(move |topic| format!("{table}{topic}.svg")));
    let derived = plots.chain(["averages.csv".into()]).map(|name| folder.join(name));
    let mut stale = derived.filter(|path| path.is_file() && !written.contains(path));
    stale.try_for_each(|path| std::fs::remove_file(&path).map_err(cannot_write(&path)))
}

fn number(value: f64) -> String {
    if value.is_finite() { zmij::Buffer::new().format(value).into() } else { String::new() }
}

fn save_rows(folder: &Path, name: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let mut file = PendingFile::create(&folder.join(name).with_extension("csv"))?;
    file.write(|out| rows.into_iter().try_for_each(|row| writeln!(out, "{}", row.join(","))))?;
    file.commit()
}

pub(super) fn save_measurements(folder: &Path, recorder: &Recorder, snapshot: &Snapshot) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(cannot_write(folder))?;
    let mut written = Vec::new();
    for table in &recorder.tables(snapshot) {
        let mut columns = Vec::new();
        for Column { name, values, errors } in &table.columns {
            columns.push((cell(name), values));
            columns.extend(errors.iter().map(|errors| (cell(&format!("{name}_error")), errors)));
        }
        let rows = (0..columns[0].1.len()).map(|row| columns.iter().map(|column| number(column.1[row])).collect());
        save_rows(
            folder,
            table.name,
            [columns.iter().map(|column| column.0.clone()).collect()].into_iter().chain(rows),
        )?;
        written.extend(if table.name == "fields" {
            save_fields(folder, table, snapshot.world().size)
        } else {
            save_plots(folder, table)
        }?);
    }
    let headings = ["quantity", "mean", "error", "still_drifting", "correlation_time", "too_short"];
    let mut averages = vec![headings.map(String::from).into()];
    let readings = recorder.readings();
    let interval = (readings[readings.len() - 1].time - readings[0].time) / (readings.len() - 1) as f64;
    for (name, estimate) in recorder.averages(snapshot) {
        averages.push(vec![
            cell(&name),
            number(estimate.mean),
            number(estimate.error),
            estimate.drifts.to_string(),
            number(estimate.correlation_time * interval),
            estimate.too_short.to_string(),
        ]);
    }
    if averages.len() > 1 {
        save_rows(folder, "averages", averages)?;
        written.push(folder.join("averages.csv"));
    }
    remove_stale(folder, &written)
}

/// The columns that share a plot, since they have the same unit.
fn topic<'a>(table: &Table, column: &'a Column) -> &'a str {
    let shared = ["temperature", "force", "psi6"].into_iter().find(|topic| column.name.starts_with(topic));
    shared.unwrap_or(match column.name.as_str() {
        "kinetic_energy" | "potential_energy" => "energy",
        "vx" | "vy" => "flow",
        _ if table.name == "speeds" => "density",
        name => name,
    })
}

/// Returns their paths.
fn save_plots(folder: &Path, table: &Table) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let (x, columns) = match &table.columns[..] {
        [_, columns @ .., lag] if lag.name == "lag" => (lag, columns),
        columns => (&columns[0], &columns[1..]),
    };
    let plots: Vec<_> = columns.chunk_by(|a, b| topic(table, a) == topic(table, b)).collect();
    for plot in plots.iter().filter(|plot| plot[0].values.iter().any(|value| value.is_finite())) {
        let topic = topic(table, &plot[0]);
        let name = if plots.len() == 1 { table.name.into() } else { format!("{}_{topic}", table.name) };
        let mut chart = Chart::new(&name.replace('_', " "), &x.name, &topic.replace('_', " "));
        chart = if table.name == "msd" { chart.logarithmic() } else { chart };
        // Only its start is not 0, and a long run would squeeze that against the axis.
        chart = if table.name == "vacf" { chart.logarithmic_x() } else { chart };
        for Column { name, values, errors } in *plot {
            let points = x.values.iter().copied().zip(values.iter().copied());
            chart.series.push(match errors {
                Some(errors) => Series::dots(name, points.zip(errors).map(|((x, y), &error)| (x, y, error))),
                None => Series::line(name, points),
            });
        }
        let path = folder.join(name).with_extension("svg");
        chart.save(&path)?;
        paths.push(path);
    }
    Ok(paths)
}

/// A map of each field, or a plot if the bins are one row or column. Returns their paths.
fn save_fields(folder: &Path, table: &Table, size: DVec2) -> Result<Vec<PathBuf>> {
    let [x, y, fields @ ..] = &table.columns[..] else { return Ok(Vec::new()) };
    let columns = y.values.iter().take_while(|&&value| value == y.values[0]).count();
    if columns == 1 || columns == y.values.len() {
        let axis = if columns == 1 { y } else { x };
        return save_plots(
            folder,
            &Table { name: table.name, columns: [axis].into_iter().chain(fields).cloned().collect() },
        );
    }
    let save = |field: &[Column]| {
        let topic = topic(table, &field[0]);
        let mut arrows = Vec::new();
        let mut values = field[0].values.clone();
        if let [vx, vy] = field {
            arrows.extend(vx.values.iter().zip(&vy.values).map(|(&vx, &vy)| DVec2::new(vx, vy)));
            values = arrows.iter().map(|arrow| arrow.length()).collect();
        }
        let path = folder.join(format!("{}_{topic}.svg", table.name));
        HeatMap { title: &topic.replace('_', " "), size, columns, values: &values, arrows: &arrows }
            .save(&path)
            .map(|()| path)
    };
    fields.chunk_by(|a, b| topic(table, a) == topic(table, b)).map(save).collect()
}
