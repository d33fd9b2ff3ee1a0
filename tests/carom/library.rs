//! What a program can do without text or files.

use carom::formats::Checkpoint;
use carom::glam::{DVec2, dvec2};
use carom::run::Job;
use carom::{
    Backend, Edit, Error, Goal, Group, Interrupt, Options, Overrides, PairRestitution, Scene, Simulation, Snapshot,
    Spread, World,
};

use crate::common::{BACKENDS, ball, builtin, on, run, scene, until};

#[test]
fn groups_in_code_are_those_of_a_scene_file() {
    let text = "box.size = [30, 20]\n[[group]]\ncount = 40\ntemperature = 2\n[[group]]\narea_fraction = 0.1\nspecies = 'big'\nradius = { min = 0.6, max = 1 }";
    let radius = Some(Spread { min: 0.6, max: 1.0, power: 0.0 });
    let groups = [
        Group { count: Some(40.0), temperature: Some(2.0), ..Group::default() },
        Group { area_fraction: Some(0.1), species: Some("big".into()), radius, ..Group::default() },
    ];
    let mut built = Scene::new(World::walled(dvec2(30.0, 20.0)), Vec::new());
    built.add_groups(&groups).unwrap();
    assert!(built.add_groups(&[Group { count: Some(900.0), ..Group::default() }]).is_err());
    assert_eq!(built, scene(text));
}

#[test]
fn reversed_velocities_lead_back_and_positions_are_checked() {
    for backend in BACKENDS {
        let gas = builtin("gas", 100, Overrides::default());
        let mut simulation = run(&gas, &on(backend), until(1.0));
        simulation
            .edit(&Edit::Velocities(simulation.velocities().iter().map(|velocity| -*velocity).collect()))
            .unwrap();
        simulation.advance_to(2.0).unwrap();
        let positions = simulation.positions();
        assert!(positions.iter().zip(&gas.balls).all(|(position, ball)| position.distance(ball.position) < 1e-9));

        let mut crowded = positions.clone();
        crowded[3] = positions[4] + 0.1;
        assert!(matches!(simulation.edit(&Edit::Positions(crowded)), Err(Error::NoRoom(_))));
        assert!(
            simulation.edit(&Edit::Positions(positions[1..].into())).is_err() && simulation.positions() == positions
        );
        let moved: Vec<_> = positions.iter().map(|position| *position + 0.25).collect();
        simulation.edit(&Edit::Positions(moved.clone())).unwrap();
        assert_eq!(simulation.positions(), moved);
    }
}

#[test]
fn a_checkpoint_in_bytes_goes_on_to_a_count() {
    let pile = builtin("pile", 100, Overrides::default());
    let bytes = Checkpoint::to_bytes(&run(&pile, &Options::default(), Goal::collisions(20_000)), b"mine").unwrap();
    let Checkpoint { snapshot, extra } = Checkpoint::from_bytes(&bytes).unwrap();
    let mut resumed = Simulation::resume(snapshot, &Options::default()).unwrap();
    resumed.advance(Goal::collisions(40_000)).unwrap();
    assert_eq!(resumed.state_hash(), run(&pile, &Options::default(), Goal::collisions(40_000)).state_hash());
    assert!(extra == b"mine" && Checkpoint::from_bytes(&bytes[..99]).is_err());
}

#[test]
fn a_collision_has_the_direction_of_its_push() {
    let balls = vec![ball(2.0, 5.0, 1.0, 0.0), ball(5.0, 5.6, 0.0, 0.0)];
    let mut simulation =
        Simulation::new(Scene::new(World::walled(dvec2(10.0, 10.0)), balls), &Options::default()).unwrap();
    let mut normal = || simulation.next_collision(until(99.0)).unwrap().unwrap().normal;
    assert!(normal().distance(dvec2(-0.8, -0.6)) < 1e-15 && normal() == DVec2::NEG_X);
}

#[test]
fn invalid_values_cause_no_panic() {
    let mut many = builtin("gas", 20, Overrides::default());
    many.world.pair_restitutions =
        (0..20).map(|species| PairRestitution { species: [species; 2], restitution: 0.5, friction: None }).collect();
    assert!(many.max_overlap() == 0.0 && many.validate().is_err());

    let snapshot = Snapshot::try_from(builtin("gas", 20, Overrides::default())).unwrap();
    let mut record = serde_json::to_value(&snapshot).unwrap();
    assert_eq!(serde_json::from_value::<Snapshot>(record.clone()).unwrap().state_hash(), snapshot.state_hash());
    record["flights"]["id"][3] = 99.into();
    assert!(serde_json::from_value::<Snapshot>(record).unwrap_err().to_string().contains("wrong id"));
}

#[test]
fn a_backend_says_what_it_supports() {
    let pegs = builtin("galton", 10, Overrides::default()).world;
    assert!(Backend::Gpu.supports(&pegs) && !Backend::GpuResident.supports(&pegs));
    assert!(Backend::GpuResident.supports(&World::walled(DVec2::ONE)));
}

#[test]
fn an_interrupt_drops_the_window_at_any_moment_and_changes_no_bit() {
    let gas = builtin("gas", 20_000, Overrides::default());
    let wanted = run(&gas, &on(Backend::Cpu), until(12.0)).state_hash();
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut simulation = run(&gas, &Options { tile_balls: Some(1000), ..on(backend) }, until(1.0));
        let interrupt = Interrupt::default();
        interrupt.raise();
        simulation.set_interrupt(Some(interrupt));
        assert_eq!(simulation.advance(until(12.0)).unwrap(), 1.0);

        for delay in (1..).map(|turn| std::time::Duration::from_micros(300 * turn)) {
            let interrupt = Interrupt::default();
            simulation.set_interrupt(Some(interrupt.clone()));
            std::thread::spawn(move || {
                std::thread::sleep(delay);
                interrupt.raise();
            });
            if simulation.advance(until(12.0)).unwrap() == 12.0 {
                break;
            }
        }
        assert_eq!(simulation.state_hash(), wanted, "{backend}");
    }
}

#[test]
fn job_refuses_the_options_that_the_command_refuses() {
    type JobChange = fn(&mut Job);
    let changes: [(JobChange, &str); 7] = [
        (|job| job.request.every = Some(0.1), "`every` needs the option `out`"),
        (|job| job.request.per_decade = Some(3), "`per-decade` needs the option `every`"),
        (|job| job.request.samples = Some(100_001), "`samples` must be in [1, 100000], got 100001"),
        (|job| job.request.log.velocities = true, "`events-velocities` needs the option `events`"),
        (|job| job.request.log.with = vec!["balls".into()], "`events-with` needs the option `events`"),
        (|job| job.files.measurements = Some("tables".into()), "`measure-dir` needs the option `measure`"),
        (|job| job.scene.overrides.aspect = Some(-1.0), "`aspect` is -1"),
    ];
    for (change, expected) in changes {
        let mut job = Job::new("gas");
        job.request.time = Some(1.0);
        change(&mut job);
        let message = job.run(&mut ()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
