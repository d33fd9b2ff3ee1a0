use carom::formats::{Checkpoint, Frame};
use carom::glam::{DVec2, dvec2};
use carom::measure::Gauge;
use carom::{Backend, Ball, Edit, Error, Goal, Options, Overrides, Partner, Recipe, Scene, Side, Simulation, World};

use crate::common::{BACKENDS, ball, builtin, on, run, until};

#[test]
fn edits_leave_no_overlap_and_one_result_on_every_backend() {
    let scene = builtin("classic", 3000, Overrides::default());
    let hashes = BACKENDS.map(|backend| {
        let mut simulation = Simulation::new(scene.clone(), &on(backend)).unwrap();
        let mut refused = 0;
        for frame in 1..=24u32 {
            simulation.advance_to(0.03 * f64::from(frame)).unwrap();
            let place = dvec2(4.0 * f64::from(frame), 30.0);
            let velocity = dvec2(3.0, -8.0);
            let edits = [
                Edit::Add(Ball { radius: 0.2, ..ball(place.x, place.y, 1.0, 0.0) }),
                Edit::Move(frame, place + 5.0),
                Edit::Throw(frame, velocity),
                Edit::Push(frame + 100, velocity),
                Edit::Remove(frame / 2 + 200),
                Edit::Stir { centre: place, radius: 9.0, velocity },
                [Edit::Heat(1.1), Edit::Gravity(f64::from(frame)), Edit::Restitution(0.9)][frame as usize % 3].clone(),
            ];
            refused += edits.iter().filter(|edit| simulation.edit(edit).is_err()).count();
            assert!(simulation.max_overlap() < 1e-12);
        }
        assert!(refused > 5 && simulation.ball_count() > 2992);
        simulation.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 4]);
}

#[test]
fn ids_outlast_removals_files_and_checkpoints() {
    let folder = tempfile::tempdir().unwrap();
    let row = (0..5).map(|id| ball(2.0 + 3.0 * f64::from(id), 5.0, 0.0, 1.0));
    let mut simulation =
        run(&Scene::new(World::walled(dvec2(20.0, 10.0)), row.collect()), &Options::default(), until(1.0));
    [3, 0].iter().for_each(|&id| simulation.edit(&Edit::Remove(id)).unwrap());
    assert!(matches!(simulation.edit(&Edit::Push(3, DVec2::X)), Err(Error::NoSuchBall(3))));
    simulation.edit(&Edit::Push(4, dvec2(0.5, -1.0))).unwrap();
    simulation.advance_to(3.0).unwrap();
    assert_eq!(simulation.ids(), [1, 2, 4]);
    assert_eq!(simulation.balls(), [ball(5.0, 8.0, 0.0, 1.0), ball(8.0, 8.0, 0.0, 1.0), ball(15.0, 6.0, 0.5, 0.0)]);

    let [table, checkpoint] = ["a.csv", "a.carom"].map(|name| folder.path().join(name));
    Frame::of(&simulation).save(&table).unwrap();
    assert!(std::fs::read_to_string(table).unwrap().contains("\n3.0,4,15.0,6.0,"));
    Checkpoint::write(&checkpoint, &simulation, &[]).unwrap();
    let mut loaded = Simulation::resume(Checkpoint::read(&checkpoint).unwrap().snapshot, &Options::default()).unwrap();
    assert!(matches!(loaded.add(ball(5.5, 8.0, 0.0, 0.0)), Err(Error::NoRoom(_))));
    assert_eq!([2.0, 4.0, 6.0].map(|x| loaded.add(ball(x, 2.0, 0.0, 0.0)).unwrap()), [0, 3, 5]);
}

#[test]
fn a_ball_is_added_exactly_where_there_is_room() {
    let size = dvec2(90.0, 70.0);
    let mut simulation = Simulation::new(Scene::new(World::periodic(size), Vec::new()), &Options::default()).unwrap();
    for count in 1..6000u32 {
        let [x, y, z] =
            [0.754_877_666, 0.569_840_291, 0.414_213_562].map(|step: f64| (f64::from(count) * step).fract());
        let new = Ball { radius: 0.05 * 100f64.powf(z * z), ..ball(3.0 * x * size.x, y * size.y, x, z) };
        let room = simulation.nearest_ball(new.position, None).is_none_or(|(_, gap)| gap >= new.radius);
        assert_eq!(simulation.add(new).is_ok(), room, "{count}");
        if count % 7 == 0 {
            simulation.edit(&Edit::Remove(count / 7)).ok();
        }
        if count % 500 == 0 {
            simulation.advance_to(simulation.time() + 0.3).unwrap();
        }
    }
    assert!(simulation.ball_count() > 1000 && simulation.backend() == Backend::Cpu);
    // The temperature is counted from the drift, which edits keep up to date.
    let wrapped = |ball: Ball| Ball { position: simulation.world().wrap(ball.position).0, ..ball };
    let fresh = Scene::new(simulation.world().clone(), simulation.balls().into_iter().map(wrapped).collect())
        .try_into()
        .unwrap();
    assert!((Gauge::read(&simulation).temperature / Gauge::read(&fresh).temperature - 1.0).abs() < 1e-12);
}

#[test]
fn a_jam_ends_when_a_ball_is_taken_out() {
    let row = vec![ball(0.5, 5.0, 1.0, 0.0), ball(1.5, 5.0, 0.0, 0.0), ball(2.5, 5.0, 0.0, 0.0)];
    for backend in BACKENDS {
        let mut simulation =
            Simulation::new(Scene::new(World::walled(dvec2(3.0, 10.0)), row.clone()), &on(backend)).unwrap();
        assert!(matches!(simulation.advance_to(5.0), Err(Error::Jam { .. })));
        simulation.edit(&Edit::Remove(1)).unwrap();
        simulation.edit(&Edit::Throw(0, DVec2::X)).unwrap();
        simulation.advance_to(5.0).unwrap();
        assert!(simulation.max_overlap() < 1e-12);
    }
}

#[test]
fn collisions_can_be_taken_one_at_a_time_and_within_a_budget() {
    let scene = Scene::new(World::walled(dvec2(10.0, 10.0)), vec![ball(2.0, 5.0, 1.0, 0.0), ball(5.0, 5.0, 0.0, 0.0)]);
    for backend in BACKENDS {
        let mut simulation = Simulation::new(scene.clone(), &on(backend)).unwrap();
        let mut next = || simulation.next_collision(until(7.0)).unwrap().map(|hit| (hit.time, hit.partner));
        assert_eq!(
            [next(), next(), next()],
            [Some((2.0, Partner::Ball(1))), Some((6.5, Partner::Wall(Side::Right))), None]
        );
        let reached = simulation.advance(Goal::until(1e9).within(std::time::Duration::ZERO)).unwrap();
        assert!(reached > 7.0 && reached < 1e9 && reached == simulation.time(), "{backend}");
    }
}

#[test]
fn an_invalid_edit_changes_nothing() {
    let mut simulation = run(&builtin("gas", 100, Overrides::default()), &Options::default(), until(1.0));
    let hash = simulation.state_hash();
    for edit in [
        Edit::Heat(-1.0),
        Edit::Gravity(1.0),
        Edit::Restitution(2.0),
        Edit::Throw(100, dvec2(0.0, 0.0)),
        Edit::Remove(100),
        Edit::Push(0, dvec2(f64::INFINITY, 0.0)),
        Edit::Move(0, dvec2(f64::NAN, 0.0)),
    ] {
        assert!(simulation.edit(&edit).is_err() && simulation.state_hash() == hash, "{edit:?}");
    }
}

#[test]
fn a_state_saved_as_a_scene_starts_where_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let everything = Recipe::parse(include_str!("../data/version-1.toml"), "all.toml".as_ref())
        .unwrap()
        .build(&Overrides::default())
        .unwrap();
    for scene in [everything, builtin("diffusion", 6000, Overrides::default())] {
        let simulation = run(&scene, &Options::default(), until(3.0));
        let path = folder.path().join("saved.toml");
        carom::formats::save_scene(&simulation, &path).unwrap();
        let saved = Recipe::parse(&std::fs::read_to_string(&path).unwrap(), &path)
            .unwrap()
            .build(&Overrides::default())
            .unwrap();
        assert!(saved.balls == simulation.balls() && saved.max_overlap() < 1e-12);
        assert_eq!(
            (saved.world.obstacles, saved.world.pair_restitutions),
            (scene.world.obstacles, scene.world.pair_restitutions)
        );
    }
}

#[test]
fn edit_keeps_the_collapse_state_of_balls_that_it_does_not_move() {
    let pile = run(&builtin("pile", 300, Overrides::default()), &Options::default(), until(60.0));
    let run_with_edits = |make_edit: fn(&Simulation) -> Option<Edit>| {
        let mut simulation = Simulation::resume(pile.clone(), &Options::default()).unwrap();
        for _ in 0..500 {
            simulation.advance_to(simulation.time() + 0.01).unwrap();
            make_edit(&simulation).inspect(|edit| simulation.edit(edit).unwrap());
        }
        (simulation.state_hash(), (simulation.ball_collisions() - pile.ball_collisions()) as f64)
    };
    let expected = run_with_edits(|_| None);
    assert_eq!(run_with_edits(|simulation| Some(Edit::Velocities(simulation.velocities()))), expected);
    assert_eq!(run_with_edits(|simulation| Some(Edit::Balls(simulation.balls()))), expected);
    let heated = run_with_edits(|_| Some(Edit::Heat(1.0 + 1e-9)));
    let under_new_gravity = run_with_edits(|simulation| Some(Edit::Gravity(simulation.world().gravity.next_up())));
    for (_, collision_count) in [heated, under_new_gravity] {
        // A restart shortens the flights, which raises the hop speed under load. Losing the state multiplies the count.
        let ratio = collision_count / expected.1;
        assert!((0.6..1.2).contains(&ratio), "{ratio}");
    }
}
