use carom::measure::Gauge;
use carom::{Backend, Options, Overrides, Recipe, Simulation};

use crate::common::{BACKENDS, builtin, on, run, scene, try_scene, until};

#[test]
fn every_builtin_scene_starts_clear_and_runs_alike_on_every_backend() {
    for (name, _) in Recipe::BUILTIN {
        let recipe = Recipe::builtin(name).unwrap();
        let mut scene = recipe.build(&Overrides::default()).unwrap();
        assert!(scene.max_overlap() == 0.0 && !recipe.description().is_empty(), "{name}");
        if scene.balls.len() > 100 {
            scene = builtin(name, 400, Overrides::default());
        }
        let goal = carom::Goal { ball_collisions: Some(5000), ..until(20.0 * recipe.playback_speed().unwrap()) };
        let backends = BACKENDS.into_iter().filter(|backend| backend.supports(&scene.world));
        let runs: Vec<_> = backends.map(|backend| run(&scene, &on(backend), goal)).collect();
        assert!(
            (runs[0].ball_collisions() + runs[0].wall_collisions() > 0 || *name == "empty")
                && runs.iter().all(|run| run.state_hash() == runs[0].state_hash()),
            "{name}"
        );
    }
    let pi = run(&Recipe::builtin("pi").unwrap().build(&Overrides::default()).unwrap(), &on(Backend::Cpu), until(12.0));
    assert_eq!(pi.ball_collisions() + pi.wall_collisions(), 3141);
}

#[test]
fn filling_reaches_dense_packings_without_overlap() {
    let mixtures = [
        "radius = { min = 0.5, max = 0.7 }",
        "radius = { min = 0.5, max = 10, power = -3 }",
        "[[group]]\ncount = 3000\nradius = 0.7",
    ];
    for periodic in [false, true] {
        let equal = [(0.9, 200_000, ""), (0.88, 10_000, ""), (0.78, 3000, "")];
        for (cover, count, rest) in equal.into_iter().chain(mixtures.map(|mixture| (0.8, 3000, mixture))) {
            let filled = scene(&format!(
                "[box]\narea_fraction = {cover}\nperiodic = {periodic}\n[[group]]\ncount = {count}\n{rest}"
            ));
            let area: f64 = filled.balls.iter().map(|ball| std::f64::consts::PI * ball.radius * ball.radius).sum();
            assert!((area / filled.world.size.element_product() - cover).abs() < 5e-3);
            assert_eq!(filled.max_overlap(), 0.0, "{cover} {rest}");
        }
    }
}

#[test]
fn a_box_that_is_too_full_says_what_would_fit() {
    for radius in ["0.5", "{ min = 0.4, max = 0.6 }"] {
        let text = |count: &str| format!("[box]\nsize = [20, 20]\n[[group]]\ncount = {count}\nradius = {radius}");
        let message = try_scene(&text("600")).unwrap_err().to_string();
        let most = message.split("about ").nth(1).unwrap().split(' ').next().unwrap();
        assert!(most.parse::<u32>().unwrap() > 350 && try_scene(&text(most)).is_ok(), "{message}");
    }
}

#[test]
fn groups_have_their_region_temperature_and_speed() {
    let filled = scene(
        "[box]\nsize = [40, 20]\n[[group]]\nregion = [[10, 0], [20, 20]]\narea_fraction = 0.3\nmass = 3\ntemperature = 2.5",
    );
    assert!(filled.balls.len() == 76 && filled.balls.iter().all(|ball| (10.5..19.5).contains(&ball.position.x)));
    let gauge = Gauge::read(&Simulation::new(filled, &Options::default()).unwrap());
    assert!((gauge.temperature - 2.5).abs() < 1e-12 && gauge.momentum.length() < 1e-12);
    let alike = scene("[box]\narea_fraction = 0.1\n[[group]]\ncount = 50\nspeed = 2");
    assert!(alike.balls.iter().all(|ball| (ball.velocity.length() - 2.0).abs() < 1e-12));
}

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        ("gravty = 1\n[box]\nsize = [9, 9]", "line 2: `gravty` is unknown here; did you mean `gravity`?"),
        (
            "[box]\nsize = [9, 9]\n[[group]]\ncount = 5\nTemprature = 1",
            "line 6: `Temprature` is unknown here; did you mean `temperature`?",
        ),
        (
            "[box]\nsize = [9, 9]\n[wall.top]\npiston = { sped = 1 }",
            "line 5: `sped` is unknown here; did you mean `speed`?",
        ),
        (
            "[box]\nsize = [9, 9]\n[[group]]\ncount = 5\nradius = { min = 0.1, maxx = 1 }",
            "line 6: `maxx` is unknown here; did you mean `max`?",
        ),
        ("[box]\nsize = [9, 9]\n\n[[ball]]\nposition = [1, 10]", "line 5: (1, 10) is outside"),
        ("[box]\nsize = [9, 9]\nperiodic = true\n[wall.left]\ntemperature = 1", "line 5: the box is periodic there"),
        (
            "[box]\nsize = [9, 9]\n[[circle]]\nposition = [5, 5]\nradius = 1\nrepeat = [{ count = 9, step = [1, 0] }]",
            "line 4: [10, 5] is outside",
        ),
        (
            "[box]\nsize = [9, 9]\n[[pair]]\nspecies = ['a', 'b']\nrestitution = 1",
            "line 4: no ball has the species 'a'",
        ),
    ];
    for (text, wanted) in cases {
        let message = try_scene(text).unwrap_err().to_string();
        assert!(message.starts_with("test.toml") && message.contains(wanted), "{message}");
    }
    assert!(
        Recipe::parse("version = 2\nnovelty = 1", "new.toml".as_ref()).unwrap_err().to_string().contains("version 2")
    );
}

#[test]
fn an_absurd_count_can_still_be_overridden() {
    let text = "version = 1\n[box]\narea_fraction = 0.1\n[[group]]\ncount = 1e308\n[[group]]\ncount = 5";
    let few = Overrides { balls: Some(20), ..Overrides::default() };
    assert_eq!(Recipe::parse(text, "a.toml".as_ref()).unwrap().build(&few).unwrap().balls.len(), 20);
}

#[test]
fn options_override_the_file() {
    let overrides =
        Overrides { restitution: Some(0.9), gravity: Some(2.0), area_fraction: Some(0.1), ..Overrides::default() };
    let changed = builtin("diffusion", 601, overrides);
    assert_eq!((changed.balls.len(), changed.world.wall_restitution, changed.world.gravity), (601, 0.9, 2.0));
    assert!((Gauge::read(&Simulation::new(changed, &Options::default()).unwrap()).area_fraction - 0.1).abs() < 1e-12);
}
