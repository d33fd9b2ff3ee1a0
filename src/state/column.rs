//! Writes one value of every ball straight into another program's memory.

use bytemuck::Pod;

use super::{Ball, Snapshot};

impl Snapshot {
    /// Fills `bytes` with a value for each ball, in the order of their ids.
    ///
    /// # Panics
    /// If they are too few.
    pub fn write_column<T: Pod>(&self, bytes: &mut [u8], value: impl Fn(Ball) -> T) {
        // A ball's row is its id, until one is removed.
        let mut rows = Vec::new();
        if self.flights.len() < self.labels.len() {
            rows.resize(self.labels.len(), 0);
            self.ids().into_iter().zip(0..).for_each(|(id, row)| rows[id as usize] = row);
        }
        // Flights are far larger than rows, so it is they that are taken in order.
        for flight in &self.flights {
            let row = rows.get(flight.id as usize).copied().unwrap_or(flight.id) as usize;
            let value = value(self.ball_of(flight));
            bytes[row * size_of::<T>()..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        }
    }
}
