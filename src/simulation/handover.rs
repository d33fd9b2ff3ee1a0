//! Counts how many windows `gpu-resident` leaves to the CPU.

use crate::backend::{Request, Window};

/// Each handover that follows soon on another is twice as long, up to this many windows.
const LONGEST: u32 = 256;
/// After so many windows with so few events each, the GPU is not worth its commands.
const IDLE_WINDOWS: u64 = 16;
const IDLE_EVENTS: u64 = 8;
/// A window under this share of the length that suits the GPU has been cut short by its caller.
const CUT_SHORT: f64 = 0.8;

pub(super) struct Handover {
    /// Windows that the CPU has yet to do.
    owed: u32,
    next_length: u32,
    /// Windows in a row in which next to nothing has happened.
    idle: u64,
}

impl Default for Handover {
    fn default() -> Self {
        Self { owed: 0, next_length: 1, idle: 0 }
    }
}

impl Handover {
    pub fn is_under_way(&self) -> bool {
        self.owed > 0
    }

    pub fn is_cut_short(request: &Request<'_>, span: f64) -> bool {
        request.end - request.start < CUT_SHORT * span
    }

    pub fn note_cpu(&mut self) {
        self.owed = self.owed.saturating_sub(1);
    }

    /// Learns from a batch of so many windows on the GPU. One that was cut short may well be empty.
    pub fn note_gpu(&mut self, batch: Option<&Window>, windows: u64, cut_short: bool, needs_cpu: bool) {
        let events = batch.map_or(0, |batch| batch.tally.ball_collisions + batch.tally.wall_collisions);
        self.idle = if events <= IDLE_EVENTS * windows && !cut_short { self.idle + windows } else { 0 };
        if self.idle >= IDLE_WINDOWS {
            self.owed = LONGEST;
            self.idle = 0;
        } else if needs_cpu {
            self.owed = self.next_length;
            self.next_length = (2 * self.next_length).min(LONGEST);
        } else {
            self.next_length = self.next_length.saturating_sub(windows as u32).max(1);
        }
    }
}
