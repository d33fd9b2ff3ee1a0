//! These need none of the crate's features, so that `scripts/check-ports` can run them under an emulator.

use carom::{Options, Overrides, Recipe, Simulation};

#[test]
fn the_hash_is_the_same_on_every_machine() {
    for (name, restitution, gravity, wanted) in [
        ("gas", 1.0, 0.0, "67746b74afa9bef6"),
        ("classic", 1.0, 0.0, "200ab8430cf83c15"),
        ("classic", 1.0, 0.5, "f54f22b90aa3d380"),
        ("classic", 0.9, 0.5, "3ccf68d290a761bc"),
    ] {
        let overrides = Overrides {
            balls: Some(500),
            restitution: Some(restitution),
            gravity: Some(gravity),
            ..Overrides::default()
        };
        let scene = Recipe::builtin(name).unwrap().build(&overrides).unwrap();
        let mut simulation = Simulation::new(scene, &Options::default()).unwrap();
        simulation.advance_to(30.0).unwrap();
        assert_eq!(format!("{:016x}", simulation.state_hash()), wanted, "{name}");
    }
}

#[test]
fn each_law_keeps_its_hash() {
    const GAS: &str = "[box];size = [30, 20];periodic = [true, false];[[group]];count = 200;temperature = 1";
    let obstacles = "[[segment]];from = [3, 4];to = [11, 7];[[circle]];position = [20, 10];radius = 2;\
                     [[circle]];position = [8, 14];radius = 3;from = 200;to = 20";
    let cases = [
        ("friction = 0.4;tangential_restitution = 0.3", "[wall.bottom];slide = 1", "413662f967cb557d"),
        ("gravity = 0.5", obstacles, "01502d45fd8dfc8c"),
        ("", "[wall.bottom];temperature = 3;[wall.top];temperature = 0.5", "70a09ea55ab8258b"),
        ("restitution = 0.9", "[thermostat];kind = 'white-noise';strength = 0.2", "b4407dd4b8f704a4"),
        ("", "[thermostat];kind = 'langevin';temperature = 2;rate = 0.5", "571caebeff27ab1a"),
        ("restitution = 0.9", "[thermostat];kind = 'rescale';temperature = 2", "e56054d8e27b18d8"),
        ("", "[growth];rate = 0.01", "5567a62806316ce1"),
    ];
    let actual = cases.map(|(keys, tables, _)| {
        let text = format!("version = 1;{keys};{GAS};{tables}").replace(';', "\n");
        let scene = Recipe::parse(&text, "pinned.toml".as_ref()).unwrap().build(&Overrides::default()).unwrap();
        let mut simulation = Simulation::new(scene, &Options::default()).unwrap();
        simulation.advance_to(30.0).unwrap();
        format!("{:016x}", simulation.state_hash())
    });
    assert_eq!(actual, cases.map(|(.., expected)| expected));
}
