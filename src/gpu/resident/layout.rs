//! The structs and constants that the host shares with `shaders/resident` and `shaders/law`.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, IVec2, UVec2, Vec2};

use crate::physics::{Flight, Law, Side, Surface};

/// Invocations a workgroup, and workgroups in a row of a dispatch.
pub(crate) const GROUP: u32 = 128;
pub(crate) const ROW: u32 = 1 << 15;
/// A round with more candidates gets dispatches of its own. Those cost about as much as eight turns of one workgroup.
pub(crate) const TAIL_ITEMS: u32 = 8 * GROUP;

/// The dispatches whose size the GPU sets. The stages of a round come first, in their order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum IndirectDispatch {
    Select,
    Collide,
    Search,
    Balls,
    Chunks,
    Bundles,
    FirstSearch,
    Commit,
}

/// Why a batch stopped early.
#[derive(Clone, Copy)]
pub(crate) enum StopReason {
    /// The CPU would do better with the next window.
    NeedsCpu = 1,
    NearGoal,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShaderWall {
    pub restitution: f64,
    pub friction: f64,
    pub slide: f64,
    pub is_guarded: u32,
    pub drags: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShaderLaw {
    pub size: DVec2,
    pub inverse_period: DVec2,
    pub drift: DVec2,
    pub gravity: f64,
    pub collapse_guard: f64,
    pub chain_gap: f64,
    pub inertia: f64,
    pub inverse_inertia: f64,
    pub grip: f64,
    pub spin_weight: f64,
    pub lossless_friction: f64,
    pub keeps_kinetic_energy: u32,
    pub zero: u32,
    padding: u64,
    pub walls: [ShaderWall; 4],
    pub pairings: [[[f64; 2]; Flight::KINDS]; Flight::KINDS],
}

impl From<&Law> for ShaderLaw {
    fn from(law: &Law) -> Self {
        let wall = |side: Side| {
            let wall = &law.walls[side as usize];
            let Surface { restitution, friction, drags, is_guarded, .. } = law.surface(wall);
            let slide = wall.slide * side.normal().perp().element_sum();
            ShaderWall { restitution, friction, slide, is_guarded: is_guarded.into(), drags: drags.into() }
        };
        Self {
            size: law.size,
            inverse_period: DVec2::select(law.periodic, law.size.recip(), DVec2::ZERO),
            drift: law.drift,
            gravity: law.gravity,
            collapse_guard: law.collapse_guard,
            chain_gap: law.chain_gap,
            inertia: law.inertia,
            inverse_inertia: law.traction.inverse_inertia,
            grip: law.traction.grip,
            spin_weight: law.traction.spin_weight,
            lossless_friction: law.traction.lossless_friction,
            keeps_kinetic_energy: law.keeps_kinetic_energy.into(),
            zero: 0,
            padding: 0,
            walls: Side::ALL.map(wall),
            pairings: std::array::from_fn(|a| std::array::from_fn(|b| [law.restitutions[a][b], law.frictions[a][b]])),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Setup {
    pub folds: DVec2,
    pub frame_velocity: DVec2,
    pub until: f64,
    pub longest_window: f64,
    pub grain: Vec2,
    pub cells: UVec2,
    pub blocks: UVec2,
    pub coarse_bits: UVec2,
    pub length_power: i32,
    pub chunks: u32,
    pub balls: u32,
    pub pool: u32,
    pub event_room: u32,
    pub candidate_room: u32,
    pub depth_limit: u32,
    pub most_collisions: u32,
    pub most_windows: u32,
    /// The length of the table of masses, which only the host needs.
    pub masses: u32,
    pub padding: u64,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct WorkCounts {
    pub rounds: u64,
    pub searches: u64,
    pub tests: u64,
    pub glances: u64,
    pub candidates: u64,
    pub events: u64,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Clock {
    pub start: f64,
    pub end: f64,
    pub length: f64,
    pub ceiling: f64,
    /// From `time_power` to `most_candidates`, which the host only clears.
    pub window: [u32; 15],
    pub halt: u32,
    pub windows: u32,
    pub setbacks: u32,
    pub most_wide_rounds: u32,
    pub padding: u32,
    pub work: WorkCounts,
    /// From `candidates` to `trouble`, likewise.
    pub lists: [u32; 7],
    pub records: u32,
    pub collisions: [u32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShaderRecord {
    pub time: f64,
    pub depth: u32,
    pub ball: u32,
    pub image: IVec2,
    pub partner: u32,
    padding: u32,
}

/// The bytes of what the host only makes room for.
pub(crate) const LEG_BYTES: u64 = 32;
pub(crate) const EVENT_BYTES: u64 = 80;
pub(crate) const BOUNDS_BYTES: u64 = 8;
pub(crate) const CANDIDATE_BYTES: u64 = 16;
pub(crate) const FLIGHT_BYTES: u64 = size_of::<Flight>() as u64;
