//! Reads the state of a run from a checkpoint of version 1.

use std::path::PathBuf;

use super::Files;
use super::plan::Plan;
use super::state::{Place, RunState};
use crate::Snapshot;
use crate::formats::Bookmark;
use crate::formats::checkpoint::version_1::Fields;
use crate::measure::correlator::{Correlator, GROUPS, Lag, Tracers, spacing};
use crate::measure::distributions::{SPEED_BINS, reduced_top_speed};
use crate::measure::{Gauge, Observable, Recorder};

/// `None` if the bytes are something else.
pub(super) fn run_state(bytes: &[u8], snapshot: &Snapshot) -> Option<RunState> {
    let fields = &mut Fields(bytes);
    let scene = fields.u64()?;
    let plan = plan(fields)?;
    let [out, mut events, mut measurements] =
        fields.array(|fields| fields.list(|name| name.text().map(PathBuf::from)))?;
    let files = Files { out, events: events.pop(), measurements: measurements.pop() };
    let recorder = fields.optional(|fields| recorder(fields, snapshot))?;
    let frame = fields.u64()?;
    let places = fields.list(|fields| fields.bool().zip(fields.array(Fields::u64)))?;
    let seconds = fields.f64().filter(|_| fields.0.is_empty())?;

    let last_frame = frame.checked_sub(1).and_then(|index| plan.frame(index));
    let place = |(path, (staged, [frames, bytes, tail])): (&PathBuf, (bool, [u64; 3]))| {
        let is_log = files.events.as_ref() == Some(path);
        // GSD files and pipes had no hash.
        let bookmark =
            Bookmark { frames, bytes, tail: (tail != 0).then_some(tail), time: last_frame.filter(|_| !is_log) };
        Place { path: path.clone(), is_log, log: Default::default(), partial: staged.then_some(1), bookmark }
    };
    let places = files.streams(plan.every.is_some()).zip(places).map(place).collect();
    let done = recorder.as_ref().is_some_and(|recorder| recorder.readings().len() as u64 > plan.samples);
    Some(RunState { scene, plan, files, in_place: None, recorder, frame, places, seconds, done })
}

fn observable(fields: &mut Fields<'_>) -> Option<Observable> {
    use Observable::{Gr, Msd, Profile, Psi6, Series, Speeds};
    [Series, Speeds, Profile, Gr, Msd, Psi6].get(fields.u32()? as usize).copied()
}

fn plan(fields: &mut Fields<'_>) -> Option<Plan> {
    Some(Plan {
        start: fields.f64()?,
        time: fields.optional(Fields::f64)?,
        collisions: fields.optional(Fields::u64)?,
        every: fields.optional(Fields::f64)?,
        per_decade: fields.optional(Fields::u32)?,
        samples: fields.u64()?,
        measure: fields.list(observable)?,
        bins: None,
        log: Default::default(),
    })
}

/// Each observation was taken with a reading.
fn recorder(fields: &mut Fields<'_>, snapshot: &Snapshot) -> Option<Recorder> {
    let rows = |fields: &mut Fields<'_>| fields.list(|row| row.list(Fields::f64));
    let readings = fields.list(gauge)?;
    let samples = fields.list(|fields| observable(fields).zip(rows(fields)))?;
    let top_speed = fields.f64()?;
    let mut recorder = Recorder {
        instants: readings.iter().map(|gauge| (gauge.time, gauge.temperature)).collect(),
        readings,
        samples,
        temperatures: Vec::new(),
        top_speed: reduced_top_speed(snapshot),
        range: fields.f64()?,
        correlator: None,
        witnesses: None,
        fields: None,
    };
    let origins = fields.list(Fields::vector)?;
    let readings = &recorder.readings;
    for (observable, rows) in &mut recorder.samples {
        match observable {
            Observable::Series => {
                recorder.temperatures = rows.clone();
                rows.iter_mut().zip(readings).for_each(|(row, gauge)| row.insert(0, gauge.potential_energy));
            }
            Observable::Speeds => {
                for (row, gauge) in rows.iter_mut().zip(readings) {
                    let thermal = gauge.temperature.sqrt();
                    let stretch = recorder.top_speed * thermal / top_speed;
                    let densities = row.chunks(SPEED_BINS).flat_map(|bins| rebinned(bins, stretch));
                    *row = densities.map(|density| density * thermal).collect();
                }
            }
            Observable::Msd => {
                let first = Tracers::at_rest(readings.first()?.time, &origins, snapshot.law.drift);
                recorder.correlator = Some(correlator(rows, readings, first));
            }
            _ => {}
        }
    }
    Some(recorder)
}

/// The same density in bins that are `stretch` times as wide.
fn rebinned(bins: &[f64], stretch: f64) -> impl Iterator<Item = f64> {
    let below = move |edge: usize| -> f64 {
        let share = |bin: usize| (edge as f64 * stretch - bin as f64).clamp(0.0, 1.0);
        bins.iter().enumerate().map(|(bin, density)| density * share(bin)).sum()
    };
    (0..bins.len()).map(move |bin| (below(bin + 1) - below(bin)) / stretch)
}

/// Each row has the mean squared displacement from the first reading, and its error.
fn correlator(rows: &[Vec<f64>], readings: &[Gauge], first: Tracers) -> Correlator {
    let groups = GROUPS.min(first.positions.len());
    let lag = |(steps, (row, gauge)): (u64, (&Vec<f64>, &Gauge))| {
        let (&[mean, error], Some(_)) = (&row[..], spacing(steps)) else { return None };
        // Groups that have this mean and this error.
        let spread = if error.is_finite() { error * (groups as f64 - 1.0).sqrt() } else { 0.0 };
        let squares =
            (0..groups).map(|group| mean + spread * if group ^ 1 < groups { [1.0, -1.0][group % 2] } else { 0.0 });
        Some(Lag {
            steps: steps as f64,
            origins: 1.0,
            time: gauge.time - first.time,
            squares: squares.collect(),
            products: Vec::new(),
        })
    };
    let mut correlator = Correlator::default();
    correlator.lags = (0..).zip(rows.iter().zip(readings)).filter_map(lag).collect();
    correlator.origins = vec![(0, first)];
    correlator
}

fn gauge(fields: &mut Fields<'_>) -> Option<Gauge> {
    Some(Gauge {
        time: fields.f64()?,
        ball_collisions: fields.u64()?,
        wall_collisions: fields.u64()?,
        guarded_collisions: fields.u64()?,
        guard_energy: fields.f64()?,
        kinetic_energy: fields.f64()?,
        potential_energy: fields.f64()?,
        momentum: fields.vector()?,
        temperature: fields.f64()?,
        area_fraction: fields.f64()?,
        balls: fields.f64()?,
        room: fields.vector()?,
        kinetic_energy_integral: fields.optional(Fields::f64)?,
        virial: fields.f64()?,
        wall_impulses: fields.array(Fields::f64)?,
        rotational_temperature: 0.0,
        ledger: None,
    })
}
