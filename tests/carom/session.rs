//! What the window's controls do and its instruments read, with no window and no clock.

use carom::glam::{DVec2, dvec2, uvec2};
use carom::player::session::{Change, Command, EnergyAccount, Graph, Laws, Loaded, Report, Selection, Session, Tool};
use carom::player::{Overlay, PlotKind};
use carom::render::{Camera, Offscreen};
use carom::run::SourceOptions;
use carom::{Backend, Ball, Edit, Options, Recipe, Snapshot};

use crate::common::{gpu, on};

const FRAME: f64 = 1.0 / 30.0;

fn load(name: &str, balls: Option<u64>) -> carom::Result<Loaded> {
    let mut options = SourceOptions::new(name);
    options.overrides.balls = balls;
    let source = options.load()?;
    Ok(Loaded {
        name: source.name,
        scene: source.scene.into(),
        presentation: source.presentation,
        inputs: source.inputs,
    })
}

pub fn session(name: &str, options: Options) -> Session {
    Session::new(load(name, None).unwrap(), Box::new(load), options, None).unwrap()
}

/// A session, and its latest report.
struct User {
    session: Session,
    report: Report,
}

impl User {
    fn opens(name: &str) -> Self {
        let mut session = session(name, Backend::Cpu.into());
        Self { report: session.report().unwrap(), session }
    }

    /// Gives these commands as one gesture, which must succeed.
    fn does(&mut self, commands: impl IntoIterator<Item = Command>) {
        self.tries(commands);
        assert!(
            self.report.status.notice.as_ref().is_none_or(|notice| !notice.is_error),
            "{:?}",
            self.report.status.notice
        );
    }

    fn tries(&mut self, commands: impl IntoIterator<Item = Command>) {
        let camera = Camera::fitting(self.present().world(), uvec2(640, 360));
        self.session.carry_out(
            [Command::Camera(camera, 4.0 / camera.zoom)].into_iter().chain(commands).chain([Command::Settle]),
        );
        self.session.tick(0.0, None);
        self.report = self.session.report().unwrap();
    }

    fn watches(&mut self, seconds: f64) {
        for _ in 0..(seconds / FRAME).round() as u32 {
            self.session.tick(FRAME, None);
            self.report = self.session.report().unwrap();
        }
        assert_eq!(self.report.status.notice.as_ref().filter(|notice| notice.is_error), None);
    }

    fn drags(&mut self, tool: Tool, from: DVec2, to: DVec2) {
        let way = [from.midpoint(to), to].map(Command::Drag);
        self.does([Command::Press(tool, from)].into_iter().chain(way).chain([Command::Release(DVec2::ZERO)]));
    }

    fn clicks(&mut self, tool: Tool, place: DVec2) {
        self.does([Command::Press(tool, place), Command::Release(DVec2::ZERO)]);
    }

    fn sets(&mut self, change: impl FnOnce(&mut Laws)) {
        let mut laws = self.report.status.laws;
        change(&mut laws);
        self.does([Command::Change(Change::Laws(laws))]);
    }

    fn present(&self) -> &Snapshot {
        self.session.player().simulation()
    }

    fn graph(&self, kind: PlotKind) -> Graph {
        self.report.graphs.iter().find(|graph| graph.kind == kind).unwrap().clone()
    }

    fn pixels(&self) -> Vec<[u8; 3]> {
        let picture = &self.report.picture;
        let bytes = Offscreen::new(&gpu(), picture.camera().size).unwrap().draw(picture).unwrap();
        bytes.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
    }

    /// The pixels that change when the view does.
    fn pixels_of(&mut self, without: impl FnOnce(&mut carom::player::SceneView)) -> f64 {
        let with = self.pixels();
        let view = self.report.view.clone();
        let mut bare = view.clone();
        without(&mut bare);
        self.does([Command::View(bare.into())]);
        let count = self.pixels().iter().zip(with).filter(|(a, b)| **a != *b).count();
        self.does([Command::View(view.into())]);
        count as f64
    }
}

fn heat(factor: f64) -> Command {
    Command::Change(Change::Edit(Edit::Heat(factor)))
}

#[test]
fn a_slower_ball_has_a_shorter_arrow() {
    let mut user = User::opens("two-balls");
    user.does([Command::TogglePause]);
    let reach = |user: &User| user.report.status.handles[0].distance(user.present().ball(0).unwrap().position);
    let (long, long_pixels) = (reach(&user), user.pixels_of(|view| view.overlays.clear()));
    user.does([heat(0.25)]);
    assert!((reach(&user) / long - 0.5).abs() < 1e-12);
    assert!(user.pixels_of(|view| view.overlays.clear()) < 0.7 * long_pixels);
}

#[test]
fn a_hot_gas_looks_hot_in_the_histogram() {
    let mut user = User::opens("gas");
    let mean = |graph: &Graph| graph.curves[0].points.iter().map(|[speed, share]| speed * share / 100.0).sum::<f64>();
    user.watches(1.0);
    let cold = user.graph(PlotKind::Speeds);
    user.does([heat(2.25)]);
    user.watches(1.0);
    let hot = user.graph(PlotKind::Speeds);
    assert_eq!((&hot.x, &hot.y), (&cold.x, &cold.y));
    assert!((mean(&hot) / mean(&cold) - 1.5).abs() < 0.05);
    user.does([heat(9.0), Command::TogglePause]);
    assert!(user.graph(PlotKind::Speeds).reading.contains("off the scale"));
}

#[test]
fn restart_replays_the_experiment_and_reset_drops_it() {
    let mut user = User::opens("cradle");
    let fresh = user.present().state_hash();
    user.does([Command::TogglePause]);
    user.drags(Tool::Move, dvec2(2.0, 2.5), dvec2(3.0, 2.6));
    user.sets(|laws| laws.restitution = 0.5);
    user.does([Command::Seek(1.0)]);
    user.clicks(Tool::Ball, dvec2(13.0, 4.0));
    user.does([Command::Seek(4.0)]);
    let experiment = user.present().state_hash();

    user.does([Command::Restart]);
    assert_eq!((user.present().time(), user.present().ball(0).unwrap().position), (0.0, dvec2(3.0, 2.6)));
    user.does([Command::Seek(4.0)]);
    assert_eq!((user.present().state_hash(), user.report.status.balls), (experiment, 7));

    // A law that is set on the way holds from the start, and one set after a restart keeps what is to come.
    user.sets(|laws| laws.gravity = 0.01);
    user.does([Command::Restart]);
    assert_eq!((user.report.status.laws.gravity, user.report.status.laws.restitution), (0.01, 0.5));
    user.sets(|laws| laws.restitution = 0.6);
    user.does([Command::Seek(4.0)]);
    assert_eq!(user.report.status.balls, 7);

    user.does([Command::Reset]);
    assert_eq!((user.present().state_hash(), user.report.status.laws.restitution), (fresh, 1.0));
    user.does([Command::Undo]);
    assert_eq!((user.report.status.time, user.report.status.balls), (4.0, 7));
}

#[test]
fn the_pressure_is_shown_only_once_it_is_known_and_outlasts_steps_and_rewinds() {
    let mut user = User::opens("classic");
    let mut view = user.report.view.clone();
    view.plots = Some(vec![PlotKind::Pressure]);
    user.does([Command::View(view.into()), Command::Step]);
    assert_eq!(
        (user.report.status.gas.pressure, user.graph(PlotKind::Pressure).reading.as_str()),
        (None, "measuring…")
    );
    user.does([Command::TogglePause]);
    let start = carom::measure::Gauge::read(user.present());
    user.watches(20.0);
    let mean = carom::measure::Gauge::read(user.present()).since(&start, user.present().world()).pressure.unwrap();
    for command in [Command::Step, Command::NextCollision, Command::Back, Command::Seek(50.0), Command::Seek(70.0)] {
        user.does([command]);
        user.watches(0.2);
        let pressure = user.report.status.gas.pressure.unwrap();
        assert!((pressure / mean - 1.0).abs() < 0.04, "{pressure} against {mean}");
        let points = user.graph(PlotKind::Pressure).curves.remove(0).points;
        assert!(
            points.len() > 30 && points.windows(2).all(|two| two[0][0] < two[1][0]),
            "the line must not double back"
        );
    }
}

#[test]
fn the_restitution_of_balls_leaves_that_of_walls() {
    for (name, walls) in [("two-balls", 1.0), ("billiards", 0.85)] {
        let mut user = User::opens(name);
        for restitution in [0.85, 0.3] {
            user.sets(|laws| laws.restitution = restitution);
            user.watches(0.1);
        }
        user.does([Command::Restart]);
        assert_eq!((user.present().world().restitution, user.present().world().wall_restitution), (0.3, walls));
    }
}

#[test]
fn the_balls_that_matter_have_trails() {
    let mut user = User::opens("two-balls");
    user.does([]);
    user.watches(2.5);
    assert!(user.pixels_of(|view| view.overlays.retain(|&overlay| overlay != Overlay::Trails)) > 300.0);
    let mut user = User::opens("brownian");
    user.does([]);
    user.watches(10.0);
    assert!(user.pixels_of(|view| view.trace.clear()) > 300.0);
}

#[test]
fn a_paused_ball_keeps_its_velocity_when_dragged_and_the_table_follows() {
    let mut user = User::opens("collision-lab");
    user.does([Command::Seek(0.5), Command::Snap(true)]);
    user.drags(Tool::Move, dvec2(5.1, 4.5), dvec2(3.2, 6.1));
    let wanted = Ball { position: dvec2(3.0, 6.0), velocity: dvec2(2.0, 0.0), ..user.present().ball(0).unwrap() };
    assert_eq!((user.present().ball(0).unwrap(), user.report.status.pair.unwrap()[0]), (wanted, wanted));

    let arrow_time = user.report.marks.scales.arrow_time;
    user.drags(Tool::Move, user.report.status.handles[0], wanted.position + dvec2(3.05, -0.95) * arrow_time);
    assert_eq!(user.report.status.pair.unwrap()[0], Ball { velocity: dvec2(3.0, -1.0), ..wanted });
    let [a, b] = user.report.status.pair.unwrap();
    user.tries([Command::Pair([Ball { position: b.position, ..a }, b])]);
    assert!(
        user.report.status.notice.as_ref().unwrap().text.contains("no room") && user.report.status.pair == Some([a, b])
    );
}

#[test]
fn the_collision_lab_has_the_numbers_of_the_formula_and_names_the_loss() {
    let mut user = User::opens("collision-lab");
    assert!(user.report.status.is_paused && matches!(user.report.status.energy, EnergyAccount::Kept(_)));
    user.sets(|laws| laws.restitution = 0.5);
    user.does([Command::NextCollision]);
    let exchange = user.report.status.exchange.unwrap();
    assert_eq!((exchange.masses, exchange.restitution, exchange.normal), ([1.0, 2.0], 0.5, DVec2::X));
    assert!(
        exchange.after[0].distance(dvec2(-0.5, 0.0)) < 1e-14 && exchange.after[1].distance(dvec2(0.75, 0.0)) < 1e-14
    );
    assert_eq!(user.report.status.energy.to_string(), "69% of the energy lost in collisions");
    let bars = user.graph(PlotKind::EnergyBars).curves.into_iter().map(|bar| bar.points[0][1]);
    assert!(bars.zip([0.125, 0.5625, 0.6875, 1.5625]).all(|(got, wanted)| (got - wanted).abs() < 1e-14));
    let (centre, total) = user.report.marks.centre_of_mass.unwrap();
    assert!((centre.x - (26.0 + exchange.time) / 3.0).abs() < 1e-12 && total.x > 0.0);
}

#[test]
fn the_gas_lab_obeys_boyle_when_held_and_heats_when_not() {
    for holds in [true, false] {
        let mut user = User::opens("gas-lab");
        user.does(holds.then(|| Command::Change(Change::holding(user.present().world(), 1.0))));
        user.watches(8.0);
        let before = user.report.status.gas;
        user.drags(Tool::Move, dvec2(127.0, 45.0), dvec2(64.5, 45.0));
        user.watches(15.0);
        let after = user.report.status.gas;
        assert_eq!(after.area, before.area / 2.0);
        let heating = after.temperature / before.temperature;
        assert!(if holds { (heating - 1.0).abs() < 0.1 } else { heating > 2.0 }, "{heating}");
        // The balls' own area adds 8%.
        let squeezing = after.pressure.unwrap() / before.pressure.unwrap() / heating;
        assert!((squeezing / 2.16 - 1.0).abs() < 0.08, "{squeezing}");
    }
}

#[test]
fn the_pump_and_the_piston_stop_before_the_gas_jams() {
    let mut user = User::opens("gas-lab");
    user.does([Command::Pump(50)]);
    assert_eq!(user.report.status.balls, 550);
    user.does([Command::Pump(-600)]);
    user.watches(0.2);
    user.does([Command::Pump(10), Command::Change(Change::holding(user.present().world(), 1.0))]);
    assert!(user.report.status.balls == 10 && user.report.status.gas.temperature > 0.3);
    for _ in 0..40 {
        user.does([Command::Pump(200), Command::Squeeze(159.0)]);
        user.watches(0.2);
    }
    assert!((0.3..0.551).contains(&user.report.status.gas.area_fraction), "{:?}", user.report.status.gas);
}

#[test]
fn a_scene_can_be_built_undone_redone_saved_and_opened_as_it_was() {
    let mut user = User::opens("empty");
    let mut stages = vec![user.present().to_scene()];
    let steps: [&dyn Fn(&mut User); 9] = [
        &|user| user.drags(Tool::Ball, dvec2(3.0, 7.0), dvec2(5.0, 7.0)),
        &|user| user.clicks(Tool::Ball, dvec2(12.0, 7.0)),
        &|user| {
            let Some(Selection::Ball { id, ball, .. }) = user.report.status.selection else { panic!() };
            user.does([Command::Adjust(id, [ball, Ball { mass: 3.0, radius: 0.8, ..ball }].into())]);
        },
        &|user| user.drags(Tool::Peg, dvec2(8.0, 4.0), dvec2(9.0, 4.0)),
        &|user| user.drags(Tool::Wall, dvec2(1.0, 3.0), dvec2(6.0, 1.0)),
        &|user| user.drags(Tool::Move, dvec2(8.0, 4.0), dvec2(10.0, 3.0)),
        &|user| user.clicks(Tool::Peg, dvec2(14.0, 2.0)),
        &|user| user.clicks(Tool::Erase, dvec2(14.0, 2.0)),
        &|user| user.sets(|laws| (laws.gravity, laws.restitution) = (2.0, 0.7)),
    ];
    for step in steps {
        step(&mut user);
        assert_ne!(stages.last(), Some(&user.present().to_scene()));
        stages.push(user.present().to_scene());
    }
    let built = stages.last().unwrap();
    assert_eq!((built.balls[0].velocity, built.balls[1].mass), (dvec2(2.0, 0.0), 3.0));
    let shapes: Vec<_> = built.world.obstacles.iter().map(|obstacle| (obstacle.ends, obstacle.radius)).collect();
    assert_eq!(shapes, [([dvec2(10.0, 3.0); 2], 1.0), ([dvec2(1.0, 3.0), dvec2(6.0, 1.0)], 0.05)]);
    user.tries([Command::Press(Tool::Peg, dvec2(3.0, 7.0))]);
    assert!(user.report.status.notice.is_some() && user.report.status.has_unsaved_work);
    for stage in stages.iter().rev().skip(1) {
        user.does([Command::Undo]);
        assert_eq!(user.present().to_scene(), *stage);
    }
    assert!(!user.report.status.can_undo && !user.report.status.has_unsaved_work);
    for stage in &stages[1..] {
        user.does([Command::Redo]);
        assert_eq!(user.present().to_scene(), *stage);
    }

    let mut view = user.report.view.clone();
    view.caption = "A \"ramp\"\n[box]".into();
    user.does([Command::View(view.clone().into()), Command::Speed(0.5)]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    user.session.presentation().save_scene(user.present(), &path).unwrap();
    let mut other = User::opens(path.to_str().unwrap());
    assert_eq!((&other.present().to_scene(), &other.report.view, other.report.status.speed), (built, &view, 0.5));
    assert_eq!(other.session.presentation().description, Recipe::builtin("empty").unwrap().description());
    [&mut user, &mut other].into_iter().for_each(|user| user.does([Command::Seek(20.0)]));
    assert_eq!(user.present().state_hash(), other.present().state_hash());
}

#[test]
fn the_check_counts_from_the_first_frame_and_a_wall_can_be_drawn_on_any_backend() {
    for backend in [Backend::Gpu, Backend::GpuResident] {
        let mut session = session("cradle", on(backend));
        let mut user = User { report: session.report().unwrap(), session };
        user.watches(1.5);
        assert_eq!(user.report.status.backend, backend);
        user.drags(Tool::Wall, dvec2(15.0, 1.0), dvec2(15.0, 4.0));
        user.watches(1.0);
        let found = user.report.status.agreement.unwrap();
        assert!(found.agrees && found.collisions == user.report.status.collisions && found.collisions > 5, "{found:?}");
        user.does([Command::Reset]);
        assert_eq!(user.report.status.backend, backend);
    }
}

#[test]
fn scenes_make_their_points() {
    let after = |name: &str, seconds: f64| {
        let mut user = User::opens(name);
        user.watches(seconds);
        user
    };
    let pi = after("pi", 30.0);
    assert!(pi.report.marks.counter == Some(3141) && pi.report.status.is_paused);

    let [[_, light], [heavy, _]] = after("diffusion", 20.0).report.marks.sides[..] else { panic!() };
    assert!(light > 60 && light > heavy + 10, "{light} and {heavy} have crossed");

    let misfit = |seconds: f64| {
        let graph = after("maxwell", seconds).graph(PlotKind::Speeds);
        let theory = graph.curves[1].points[1..].chunks(2).map(|two| two[0][1].midpoint(two[1][1]));
        graph.curves[0].points.iter().zip(theory).map(|(bar, theory)| (bar[1] - theory).abs()).sum::<f64>()
    };
    assert!(misfit(2.0) > 80.0 && misfit(30.0) < 20.0);

    let piston = after("piston", 40.0).graph(PlotKind::PressureArea);
    let [area, pressure] = *piston.curves[2].points.last().unwrap();
    let theory =
        piston.curves[1].points.iter().min_by(|a, b| (a[0] - area).abs().total_cmp(&(b[0] - area).abs())).unwrap();
    assert!((pressure / theory[1] - 1.0).abs() < 0.15, "{pressure} at {area}, against {theory:?}");
}

#[test]
fn a_crowd_is_striped_and_not_grey() {
    let mut user = User::opens("classic");
    user.does([Command::Count(100_000)]);
    let pixels = user.pixels();
    let mean = |left: usize| {
        let patch = (100..260).flat_map(|y| &pixels[640 * y + left..][..20]);
        patch.map(|pixel| f64::from(pixel[0]) - f64::from(pixel[2])).sum::<f64>() / 3200.0
    };
    assert!(mean(25) < -20.0 && mean(80) > 20.0, "{} {}", mean(25), mean(80));
}

#[test]
fn growth_ends_in_a_pause_and_not_an_error() {
    let mut user = User::opens("jam");
    user.does([Command::Count(60), Command::Speed(3000.0)]);
    user.watches(1.0);
    let (cover, is_jammed) = user.report.marks.growth.unwrap();
    assert!(is_jammed && user.report.status.is_paused && (0.8..0.87).contains(&cover), "{cover}");
    user.does([Command::TogglePause]);
    user.watches(0.1);
    assert!(user.report.status.is_paused && user.report.status.agreement.unwrap().agrees);
    user.does([Command::Seek(10.0)]);
    assert!(!user.report.marks.growth.unwrap().1);
}

#[test]
fn a_ring_is_picked_by_its_rim() {
    let mut user = User::opens("stadium");
    user.clicks(Tool::Move, dvec2(11.0, 8.0));
    assert!(user.report.status.selection.is_none());
    user.clicks(Tool::Move, dvec2(11.0, 1.1));
    assert!(matches!(user.report.status.selection, Some(Selection::Obstacle(_, ring)) if ring.hollow));
}
