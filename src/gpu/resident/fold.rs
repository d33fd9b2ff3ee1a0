//! Chooses the grid. Memory must not depend on the box, so a box that is mostly empty is folded
//! onto itself, and distant balls share cells.

use glam::{DVec2, UVec2};

use super::buffers::{Buffers, ResidentBinding};
use super::layout::{FLIGHT_BYTES, Setup};
use crate::error::ensure;
use crate::gpu::shaders::CHUNK;
use crate::physics::{Flight, Law};
use crate::state::sums;
use crate::{Gpu, Result};

/// In distances between neighbours. Cells are narrow, since a row of them is one run of slots.
const CELL: DVec2 = DVec2::new(0.6, 1.3);
const BLOCK: f64 = 4.0;
/// The resolution of swept bounds, or up to twice as fine.
const COARSE_STEP: f64 = 1.0 / 64.0;
const MOST_CELLS_A_BALL: f64 = 4.0;
/// Lets a few balls have a grid that is several of them wide.
const SPARE_CELLS: f64 = 4096.0;
/// The room for a window's events, and for a round's candidates. With the rest it keeps a ball under 400 bytes.
const EVENTS_A_BALL: f64 = 0.7;
const CANDIDATES_A_BALL: f64 = 1.0;
/// Lets a few balls all touch.
const SPARE_ROOM: u32 = 2048;

/// The parts of the setup that last until the flights are next uploaded. `spacing` is the usual
/// distance between neighbours. It fails if the adapter cannot bind so much.
pub(super) fn plan(gpu: &Gpu, law: &Law, flights: &[Flight], time: f64, spacing: f64) -> Result<Setup> {
    let most_bytes = Buffers::largest(gpu);
    // The pool needs a leg for each ball, since the sort passes through it.
    let most_legs = (most_bytes / FLIGHT_BYTES) as u32 & !3;
    let too_many =
        || format!("gpu-resident holds at most {} balls on {}; use the backend cpu", most_legs / 2, gpu.name());
    ensure!(flights.len() <= most_legs as usize / 2, "{}", too_many());
    let count = flights.len() as f64;
    let [vx, vy, radii] = sums(flights, |flight| {
        let velocity = flight.velocity_at(time, law.gravity);
        [velocity.x, velocity.y, flight.radius]
    });
    let spacing = spacing.max(1.5 * radii / count);
    let largest = flights.iter().map(|flight| flight.radius).fold(0.0, f64::max);
    // Between walls any fold will do, if it is several times as wide as the largest ball.
    let whole = DVec2::select(law.periodic, law.size, law.size + 8.0 * largest);
    let cell = CELL * spacing;
    let room = (MOST_CELLS_A_BALL * count + SPARE_CELLS) * cell.element_product();
    let side = room.sqrt().max(room / whole.min_element()).max(32.0 * largest);
    let fold = whole / (whole / side).ceil();

    let thinning = (fold.element_product() / room).sqrt().max(1.0);
    let parts = |size: DVec2| (fold / size / thinning).as_uvec2().max(UVec2::ONE);
    let cells = parts(cell);
    let length_power = -spacing.log2().round() as i32;
    let pool = (flights.len() as u32).next_multiple_of(2);
    let setup = Setup {
        folds: fold.recip(),
        frame_velocity: DVec2::new(vx, vy) / count,
        length_power,
        grain: (fold * libm::scalbn(1.0, length_power - 32)).as_vec2(),
        cells,
        blocks: parts(DVec2::splat(BLOCK * spacing)),
        coarse_bits: (32.0 + (COARSE_STEP * spacing / fold).map(f64::log2)).as_uvec2().min(UVec2::splat(16)),
        chunks: cells.element_product().div_ceil(CHUNK),
        balls: flights.len() as u32,
        pool,
        event_room: ((EVENTS_A_BALL * count) as u32 + SPARE_ROOM).min((most_legs - pool) / 2),
        candidate_room: (CANDIDATES_A_BALL * count) as u32 + 2 * SPARE_ROOM,
        masses: law.masses.len() as u32,
        ..Setup::default()
    };
    ensure!(ResidentBinding::ALL.iter().all(|binding| binding.bytes(&setup) <= most_bytes), "{}", too_many());
    Ok(setup)
}
