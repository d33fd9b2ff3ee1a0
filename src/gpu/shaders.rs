//! The WGSL sources, and the constants that they share with Rust.

use super::Gpu;
use super::resident::layout::{GROUP, IndirectDispatch, ROW, StopReason, TAIL_ITEMS};
use super::resident::relaxation::NEVER;
use super::resident::{Arithmetic, Variant, sums};
use crate::backend::tiled::broad::grid::{COLUMNS, REACH};
use crate::backend::tiled::broad::proxy::{FARTHEST, SLOP};
use crate::physics::{FIRST_BOUNDARY, Flight, GRAZE, LEAST_PARTING, LEAST_PARTING_SPEED, LEAST_VELOCITY, guard};
use crate::state::ExactSum;

pub(crate) const WORKGROUP: u32 = 64;
/// Cells that one invocation of the prefix sum adds up, and chunks that one does.
pub(super) const CHUNK: u32 = 128;
pub(super) const BUNDLE: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shader {
    BroadPhase,
    Instances,
    Circles,
    Relaxation(Variant, Arithmetic),
    Probe(Variant, Arithmetic),
    Discs(Variant, Arithmetic),
}

macro_rules! files {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+) };
}

impl Shader {
    pub fn source(self) -> String {
        let code: String = match self {
            Self::BroadPhase => {
                files!("tiles", "free_motion", "prefix_sum", "grid_sort", "contact_filter", "contact_search").into()
            }
            Self::Instances => files!("instances").into(),
            Self::Circles => files!("circles").into(),
            Self::Relaxation(variant, arithmetic) => with_law(
                variant,
                arithmetic,
                files!(
                    "prefix_sum",
                    "contact_filter",
                    "resident/state",
                    "resident/workgroup",
                    "resident/clock",
                    "resident/legs",
                    "resident/sort",
                    "resident/search",
                    "resident/claims",
                    "resident/select",
                    "resident/collide",
                    "resident/tail",
                    "resident/commit"
                ),
            ),
            Self::Probe(variant, arithmetic) => with_law(variant, arithmetic, files!("resident/probe")),
            Self::Discs(variant, arithmetic) => with_law(variant, arithmetic, files!("resident/discs")),
        };
        format!(
            "const COLUMNS = {COLUMNS}i; const REACH = {REACH}f; const FARTHEST = {FARTHEST}f; const SLOP = {SLOP}f; \
             const CHUNK = {CHUNK}u; const BUNDLE = {BUNDLE}u; const WORKGROUP = {WORKGROUP}u;\n{code}"
        )
    }

    pub fn compile(self, gpu: &Gpu) -> wgpu::ShaderModule {
        gpu.module(&format!("{self:?}"), &self.source())
    }
}

/// The arithmetic and the law, and then `rest`.
pub(super) fn with_law(variant: Variant, arithmetic: Arithmetic, rest: &str) -> String {
    let Variant { walled, lossy, rough } = variant;
    let switches = format!("const WALLED = {walled}; const LOSSY = {lossy}; const ROUGH = {rough};\n");
    let operations = match arithmetic {
        Arithmetic::Hardware => files!("arithmetic/hardware"),
        Arithmetic::Soft => files!("arithmetic/soft"),
    };
    let numbers = files!("arithmetic/wide", "arithmetic/real", "arithmetic/vector");
    let law = files!("law/flight", "law/pair", "law/wall", "law/guard");
    [&switches, &resident_constants(), numbers, operations, law, rest].concat()
}

fn resident_constants() -> String {
    let whole = [
        ("GROUP", GROUP),
        ("ROW", ROW),
        ("TAIL_ITEMS", TAIL_ITEMS),
        ("SUMS", sums::SUMS as u32),
        ("PAIR_SUMS", sums::PAIR_SUMS as u32),
        ("WALL_SUMS", sums::WALL_SUMS as u32),
        ("SUM_COPIES", sums::SUM_COPIES as u32),
        ("SUM_WORDS", sums::SUM_BYTES as u32 / 4),
        ("LIMB_BITS", sums::LIMB_BITS as u32),
        ("BINS", ExactSum::BINS as u32),
        ("KINDS", Flight::KINDS as u32),
        ("KIND_SHIFT", Flight::KIND_MASK.trailing_zeros()),
        ("KIND_MASK", Flight::KIND_MASK),
        ("GUARD_BITS", Flight::GUARD_BITS),
        ("RAPID_LIMIT", guard::RAPID_LIMIT as u32),
        ("COUNT_CODES", guard::COUNT_CODES),
        ("PEAK_UNIT", guard::PEAK_UNIT),
        ("PEAK_OFFSET", guard::PEAK_OFFSET),
        ("PEAK_CODES", guard::PEAK_CODES),
        ("FIRST_BOUNDARY", FIRST_BOUNDARY),
        ("HALT_NEEDS_CPU", StopReason::NeedsCpu as u32),
        ("HALT_NEAR_GOAL", StopReason::NearGoal as u32),
        ("DISPATCH_SELECT", IndirectDispatch::Select as u32),
        ("DISPATCH_COLLIDE", IndirectDispatch::Collide as u32),
        ("DISPATCH_SEARCH", IndirectDispatch::Search as u32),
        ("DISPATCH_BALLS", IndirectDispatch::Balls as u32),
        ("DISPATCH_CHUNKS", IndirectDispatch::Chunks as u32),
        ("DISPATCH_BUNDLES", IndirectDispatch::Bundles as u32),
        ("DISPATCH_FIRST_SEARCH", IndirectDispatch::FirstSearch as u32),
        ("DISPATCH_COMMIT", IndirectDispatch::Commit as u32),
    ];
    let real = [
        ("ZERO", 0.0),
        ("ONE", 1.0),
        ("TWO", 2.0),
        ("HALF", 0.5),
        ("TWELFTH", 1.0 / 12.0),
        ("NEVER", NEVER),
        ("LEAST_PARTING", LEAST_PARTING),
        ("LEAST_PARTING_SPEED", LEAST_PARTING_SPEED),
        ("LEAST_VELOCITY", LEAST_VELOCITY),
        ("GRAZE", GRAZE),
        ("SQRT_2", std::f64::consts::SQRT_2),
        ("RESTING", guard::RESTING),
        ("PEAK_SHARE", guard::PEAK_SHARE),
        ("PEAK_RADII", guard::PEAK_RADII),
        ("ELASTIC_HOPS", guard::ELASTIC_HOPS),
        ("HALF_LOADED_RATE", 0.5 * guard::LOADED_RATE),
        ("MOST_LOADED_HOPS", guard::MOST_LOADED_HOPS),
        ("GRAZING_HOP", guard::GRAZING_HOP),
        ("TIGHT", guard::TIGHT),
        ("LOCKED", guard::LOCKED),
        ("LEVEL", guard::LEVEL),
        ("NO_FALL", guard::NO_FALL),
    ];
    let whole = whole.map(|(name, value)| format!("const {name} = {value}u;\n"));
    let words = |value: f64| format!("vec2({}u, {}u)", value.to_bits() as u32, value.to_bits() >> 32);
    whole.concat() + &real.map(|(name, value)| format!("const {name} = {};\n", words(value))).concat()
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::{Arithmetic, Shader, Variant};
    use crate::backend::tiled::broad::grid::Grid;
    use crate::backend::tiled::broad::offload::Pair;
    use crate::gpu::batch::{FLOWN_BYTES, SLOT_BYTES, TileEntry};
    use crate::gpu::resident::layout::*;

    /// The offsets of a struct's members, and then its size.
    fn layout(module: &naga::Module, name: &str) -> Vec<usize> {
        let (_, found) = module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
        members.iter().map(|member| member.offset as usize).chain([*span as usize]).collect()
    }

    macro_rules! offsets {
        ($type:ty: $($field:ident),*) => { [$(offset_of!($type, $field),)* size_of::<$type>()] };
    }

    #[test]
    fn shader_structs_match_the_hosts() {
        let module = naga::front::wgsl::parse_str(&Shader::BroadPhase.source()).unwrap();
        assert_eq!(layout(&module, "Grid"), offsets!(Grid: fence, period, stride, offset, mask));
        assert_eq!(
            layout(&module, "Tile"),
            offsets!(TileEntry: grid, first_ball, balls, first_cell, first_pair, pair_room, pairs, crowded, searched)
        );

        assert_eq!(layout(&module, "Pair"), offsets!(Pair: slot, other, time, image));
        assert_eq!(layout(&module, "Flown").last(), Some(&FLOWN_BYTES));
        assert_eq!(layout(&module, "Slot").last(), Some(&SLOT_BYTES));

        let module = naga::front::wgsl::parse_str(&Shader::Relaxation(Variant::default(), Arithmetic::Soft).source());
        let module = module.unwrap();
        let law = offsets!(ShaderLaw: size, inverse_period, drift, gravity, collapse_guard, chain_gap, inertia,
            inverse_inertia, grip, spin_weight, lossless_friction, keeps_kinetic_energy, zero, walls, pairings);
        let wall = offsets!(ShaderWall: restitution, friction, slide, is_guarded, drags);
        let setup = offsets!(Setup: folds, frame_velocity, until, longest_window, grain, cells, blocks, coarse_bits, length_power,
            chunks, balls, pool, event_room, candidate_room, depth_limit, most_collisions, most_windows);
        let work = offsets!(WorkCounts: rounds, searches, tests, glances, candidates, events);
        let record = offsets!(ShaderRecord: time, depth, ball, image, partner);
        for (name, host) in
            [("Law", &law[..]), ("Wall", &wall), ("Setup", &setup), ("WorkCounts", &work), ("Record", &record)]
        {
            assert_eq!(layout(&module, name), host, "{name}");
        }
        let clock = offsets!(Clock: start, end, length, ceiling, window, halt, windows, setbacks, most_wide_rounds, work,
            lists, records, collisions);
        let theirs = layout(&module, "Clock");
        assert_eq!([0, 1, 2, 3, 4, 16, 17, 18, 19, 20, 21, 28, 29, 30].map(|member| theirs[member]), clock);
        for (name, bytes) in [("Event", EVENT_BYTES), ("Leg", LEG_BYTES)] {
            assert_eq!(layout(&module, name).last(), Some(&(bytes as usize)), "{name}");
        }
    }

    #[test]
    fn shaders_need_no_optional_feature_and_translate_to_metal_and_hlsl() {
        let kinds = [Shader::Relaxation, Shader::Probe, Shader::Discs];
        let resident = Variant::all().flat_map(|variant| kinds.map(|kind| kind(variant, Arithmetic::Soft)));
        for shader in [Shader::BroadPhase, Shader::Instances, Shader::Circles].into_iter().chain(resident) {
            let module = naga::front::wgsl::parse_str(&shader.source()).unwrap();
            let mut validator =
                naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::empty());
            let info = validator.validate(&module).unwrap();
            let metal = naga::back::msl::Options { lang_version: (2, 2), ..Default::default() };
            let (_, written) = naga::back::msl::write_string(&module, &info, &metal, &Default::default()).unwrap();
            assert!(written.entry_point_names.iter().all(Result::is_ok), "{shader:?}");
            let mut hlsl = String::new();
            let options = Default::default();
            let pipeline = Default::default();
            naga::back::hlsl::Writer::new(&mut hlsl, &options, &pipeline).write(&module, &info, None).unwrap();
        }
    }
}
