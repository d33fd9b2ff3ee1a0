//! A snapshot as it is saved: named fields, which owe nothing to the layout in memory.
//!
//! These names are a file format. A new field must have a default and be left out where it has that
//! value, so that older files open, and files that do not use it open in an older carom.

use glam::DVec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Chain, Drive, Snapshot, Tally};
use crate::error::ensure;
use crate::physics::{Flight, Law, Swell, is_default};
use crate::{Color, Error, Result, World};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SnapshotRecord {
    pub world: World,
    pub drift: DVec2,
    pub time: f64,
    pub flights: FlightColumns,
    pub labels: LabelColumns,
    pub species: Vec<String>,
    pub tally: Tally,
    pub chain: Chain,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drive: Option<Drive>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub swell: Swell,
}

/// A row for each ball, in any order.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FlightColumns {
    pub id: Vec<u32>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub vx: Vec<f64>,
    pub vy: Vec<f64>,
    pub time: Vec<f64>,
    pub radius: Vec<f64>,
    pub mass: Vec<f64>,
    pub depth: Vec<u32>,
    /// What the collapse guard remembers, packed as `physics::guard` says.
    pub guard: Vec<u32>,
    /// Empty if no ball can spin.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spin: Vec<f64>,
}

/// A row for each id.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LabelColumns {
    pub color: Vec<Color>,
    pub species: Vec<u16>,
}

impl From<&Snapshot> for SnapshotRecord {
    fn from(snapshot: &Snapshot) -> Self {
        let mut flights = FlightColumns::default();
        for flight in &snapshot.flights {
            flights.id.push(flight.id);
            flights.x.push(flight.position.x);
            flights.y.push(flight.position.y);
            flights.vx.push(flight.velocity.x);
            flights.vy.push(flight.velocity.y);
            flights.time.push(flight.time);
            flights.radius.push(flight.radius);
            flights.mass.push(snapshot.law.mass(flight));
            flights.spin.extend(snapshot.has_spin().then(|| snapshot.law.spin(flight)));
            flights.depth.push(flight.depth());
            flights.guard.push(flight.guard());
        }
        let (color, species) = snapshot.labels.iter().copied().unzip();
        Self {
            world: snapshot.world().clone(),
            drift: snapshot.law.drift,
            time: snapshot.time,
            flights,
            labels: LabelColumns { color, species },
            species: snapshot.species.clone(),
            tally: snapshot.tally.clone(),
            chain: snapshot.chain,
            drive: snapshot.drive,
            swell: snapshot.law.swell,
        }
    }
}

impl FlightColumns {
    /// `species` is by id.
    fn into_flights(self, law: &mut Law, species: &[u16]) -> Result<Vec<Flight>> {
        let Self { id, x, y, vx, vy, time, radius, mass, depth, guard, spin } = self;
        let numbers = [&x, &y, &vx, &vy, &time, &radius, &mass].map(Vec::len);
        let counters = [&depth, &guard].map(Vec::len);
        let mut lengths = numbers.into_iter().chain(counters).chain((!spin.is_empty()).then_some(spin.len()));
        ensure!(lengths.all(|length| length == id.len()), "its columns differ in length");
        if !spin.is_empty() && !law.is_rough {
            law.idle_spins = vec![0.0; species.len()];
        }
        let mut flight = |row: usize| {
            let position = DVec2::new(x[row], y[row]);
            let velocity = DVec2::new(vx[row], vy[row]);
            let kind = law.kind_of(*species.get(id[row] as usize)?);
            let flight = Flight::new(id[row], time[row], position, velocity, radius[row], mass[row]);
            law.enrol(flight.of_kind(kind), spin.get(row).map_or(0.0, |spin| *spin))
                .with_counters(depth[row], guard[row])
        };
        let wrong = |row: usize| Error::Invalid(format!("ball {} has a wrong id or counter", id[row]));
        let mut flights = Vec::with_capacity(id.len());
        for row in 0..id.len() {
            flights.push(flight(row).ok_or_else(|| wrong(row))?);
        }
        Ok(flights)
    }
}

impl TryFrom<SnapshotRecord> for Snapshot {
    type Error = Error;

    fn try_from(record: SnapshotRecord) -> Result<Self> {
        let SnapshotRecord { world, drift, time, flights, labels, species, tally, chain, drive, swell } = record;
        world.validate()?;
        ensure!(labels.color.len() == labels.species.len(), "its columns differ in length");
        let mut law = Law::new(world, drift);
        law.swell = swell;
        let flights = flights.into_flights(&mut law, &labels.species)?;
        let labels = labels.color.into_iter().zip(labels.species).collect();
        let snapshot = Self { law, time, flights, labels, species, tally, chain, drive, places: Default::default() };
        snapshot.validate().map(|()| snapshot)
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SnapshotRecord::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SnapshotRecord::deserialize(deserializer)?.try_into().map_err(de::Error::custom)
    }
}
