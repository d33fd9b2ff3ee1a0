//! Holds the GPU's broad phase to the law, and shows that the comparison would notice a fault in it.

use fearless_simd::{Level, dispatch};
use glam::{DVec2, IVec2};
use proptest::prelude::*;
use proptest::sample::select;

use crate::backend::tiled::Tiled;
use crate::backend::tiled::broad::grid::Grid;
use crate::backend::tiled::broad::input::TileInput;
use crate::backend::tiled::broad::offload::{Layout, Offload, Pair};
use crate::backend::tiled::domain::block_index::BlockIndex;
use crate::backend::tiled::domain::frame::FallingFrame;
use crate::backend::tiled::domain::partition::Tile;
use crate::backend::tiled::domain::plan::TilePlan;
use crate::backend::tiled::resolve::queries::SweptQueries;
use crate::backend::tiled::resolve::slots::Slots;
use crate::backend::vectors::LANES;
use crate::gpu::BroadPhase;
use crate::measure::compare;
use crate::physics::{Bounds, Flight, Random, World};
use crate::testing::{gpu, seeded};
use crate::{Backend, Error, Goal, Overrides, Partner, Profile, Recipe, Result, Simulation};

/// Flights that began at various times, of which every other one just grazes or hits the one before.
fn crowd(world: &World, corner: DVec2, now: f64, seed: u64) -> Vec<Flight> {
    let mut random = Random::new(&[seed]);
    let mut flights: Vec<Flight> = Vec::new();
    for id in 0..600 {
        let radius = 0.2 + 0.3 * random.unit();
        let velocity = random.direction() * random.rayleigh();
        let mut position = corner + DVec2::new(random.unit(), random.unit()) * world.size.min(DVec2::splat(40.0));
        if let Some(target) = flights.last().filter(|_| id % 2 == 1) {
            let way = (velocity - target.velocity_at(now, world.gravity)) * 0.4 * random.unit();
            position = target.position_at(now, world.gravity) - way
                + way.perp().normalize() * (radius + target.radius) * (1.0 - 1e-7);
        }
        let mut flight = Flight::new(id, now, position, velocity, radius, 1.0);
        let began = now - 3.0 * random.unit();
        flight.position = flight.position_at(began, world.gravity);
        flight.velocity = flight.velocity_at(began, world.gravity);
        flights.push(Flight::new(id, began, flight.position, flight.velocity, radius, 1.0));
    }
    flights
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_gpu_lists_every_contact_of_two_balls_in_their_fat_bounds(
        side in select(&[9.0, 40.0, 1e6][..]),
        now in select(&[3.0, 1e9][..]),
        (periodic, gravity) in select(&[(true, 0.0), (false, 0.0), (false, 2.0)][..]),
        origin_is_far: bool,
        seed: u64,
    ) {
        let size = DVec2::splat(side);
        let world = World { gravity, ..if periodic { World::periodic(size) } else { World::walled(size) } };
        let world = crate::physics::Law::new(world, DVec2::ZERO);
        let corner = (size - 20.0).max(DVec2::ZERO) * f64::from(side > 40.0);
        let flights = crowd(&world, corner, now, seed);
        let origin = corner * if origin_is_far { 0.98 } else { 1.0 };
        let everywhere = Bounds::EVERYWHERE;
        let tile = Tile { rect: everywhere, origin, cell: 4.0, halo_factor: 1.0 };
        let plan = TilePlan { tile, hull: everywhere, region: everywhere, inner: everywhere };
        let frame = FallingFrame { start: now, end: now + 0.4, gravity, ..FallingFrame::default() };
        let mut inputs = [TileInput::default()];
        let block_indexes = BlockIndex::index(&world, &flights, now, 4.0);
        dispatch!(Level::new(), simd => inputs[0].gather(simd, &world, &flights, &block_indexes, frame, &plan));

        let mut broad_phase = BroadPhase::new(gpu())?;
        let mut profile = Profile::default();
        let mut order = Vec::new();
        let mut pairs = Vec::new();
        broad_phase.start(0, &inputs, &mut profile)?;
        broad_phase.finish(0, &inputs, &mut profile, &mut |layouts| {
            let layout = layouts[0].expect("the GPU takes this tile");
            order = layout.order.to_vec();
            pairs = layout.pairs.unwrap().to_vec();
        })?;

        let input = &inputs[0];
        let mut slots = Slots::default();
        dispatch!(Level::new(), simd => slots.load(simd, &world, &plan, input, &order, &flights));
        let mut in_bounds_until = Vec::new();
        dispatch!(Level::new(), simd => for first in (0..order.len()).step_by(LANES) {
            let proxies = slots.columns.load(simd, first);
            let mut queries = SweptQueries::default();
            queries.plan(input, &proxies, &input.grid.fat_bounds(Grid::cells_at(proxies[0], proxies[1])), proxies[0] * 0.0, true);
            in_bounds_until.extend(queries.durations.map(|duration| input.transform.clock(duration)));
        });
        let mut contacts = 0;
        for (slot, other) in (0..order.len()).flat_map(|slot| (0..slot).map(move |other| (slot, other))) {
            let [a, b] = [slot, other].map(|slot| slots.flights[slot]);
            let end = in_bounds_until[slot].min(in_bounds_until[other]);
            for image in (-1..=1).flat_map(|x| (-1..=1).map(move |y| IVec2::new(x, y))).filter(|&image| periodic || image == IVec2::ZERO) {
                let base_image = slots.slot_bounds[slot].base_image - slots.slot_bounds[other].base_image;
                let time = world.contact_time(&a, &b, image + base_image.as_ivec2());
                if (now..end).contains(&time) {
                    contacts += 1;
                    let lists = |pair: &Pair| {
                        let seen = (pair.slot as usize, pair.other as usize, IVec2::from(pair.image.map(i32::from)));
                        (seen == (slot, other, image) || seen == (other, slot, -image)) && input.transform.clock(pair.time) <= time
                    };
                    prop_assert!(pairs.iter().any(lists), "missed {a:?} with {b:?} at {time}");
                }
            }
        }
        prop_assert!(contacts > 30, "only {contacts} contacts were tried");
    }
}

/// The GPU's broad phase, less one pair in the first window.
struct Forgetful(BroadPhase, Vec<u32>);

impl Offload for Forgetful {
    fn adapter(&self) -> &str {
        self.0.adapter()
    }

    fn start(&mut self, lane: usize, inputs: &[TileInput], profile: &mut Profile) -> Result<()> {
        self.0.start(lane, inputs, profile)
    }

    fn finish(
        &mut self,
        lane: usize,
        inputs: &[TileInput],
        profile: &mut Profile,
        borrower: &mut dyn FnMut(&[Option<Layout<'_>>]),
    ) -> Result<()> {
        let sources = std::mem::take(&mut self.1);
        self.0.finish(lane, inputs, profile, &mut |layouts| {
            let layout = layouts[0].unwrap();
            let dropped = |slot: u32| sources.contains(&inputs[0].sources[layout.order[slot as usize] as usize]);
            let pairs: Vec<_> = layout
                .pairs
                .unwrap()
                .iter()
                .copied()
                .filter(|pair| !(dropped(pair.slot) && dropped(pair.other)))
                .collect();
            borrower(&[Some(Layout { pairs: Some(&pairs), ..layout })]);
        })
    }
}

#[test]
fn compare_names_the_collision_whose_candidate_was_dropped() -> Result<()> {
    let scene = Recipe::builtin("gas")?.build(&Overrides { balls: Some(900), ..Overrides::default() })?;
    let start = |backend: Backend| Simulation::new(scene.clone(), &backend.into());
    let mut log = Vec::new();
    start(Backend::Reference)?
        .advance_with(Goal { ball_collisions: Some(1), ..Goal::default() }, |collision| log.push(*collision))?;
    let (first, Partner::Ball(partner)) = (log[0], log[0].partner) else { panic!("a periodic box has no walls") };

    let mut faulty = start(Backend::Cpu)?;
    let mut flights = faulty.flights.to_vec();
    let sources =
        (0..).zip(&flights).filter(|(_, flight)| [first.ball, partner].contains(&flight.id)).map(|(source, _)| source);
    let offload = Box::new(Forgetful(BroadPhase::new(gpu())?, sources.collect()));
    faulty.engine.host =
        super::engine::Host::Tiled(Tiled::new(&scene.world, &mut flights, 0.0, None, Some(offload)).into());
    match compare([&mut faulty, &mut start(Backend::Reference)?], Goal::until(5.0)) {
        Ok(Some(difference)) => assert_eq!((difference.agreed, difference.collisions[1]), (0, Some(first))),
        Err(Error::Missed { time, ball, partner }) => {
            assert_eq!((time, ball, partner), (first.time, first.ball, first.partner))
        }
        other => panic!("the fault went unnoticed: {other:?}"),
    }
    Ok(())
}
