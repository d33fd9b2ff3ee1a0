//! Inputs as people bring them, and those that are too much.

use std::fs;

use carom::formats::BallFile;
use carom::glam::{BVec2, DVec2};
use carom::{Backend, Overrides, Scene};
use hoomd_gsd::file_layer::GsdFile;

use crate::common::{BACKENDS, builtin, carom, column, on, refusal, run, summary, text, until};

const DUMP: &str =
    "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp ff pp\n-5 5\n-5 5\n-0.5 0.5\nITEM: ATOMS";
const LATTICE: &str = "Lattice=\"10 0 0 0 10 0 0 0 0\" pbc=\"F F F\" Properties=species:S:1:pos:R:3";

/// In each, masses 1 and 3 at x = 2 and 6 meet head-on at speed 1, and leave at −2 and 0.
#[test]
fn other_programs_files_give_the_same_collision() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("# x y vx vy radius mass\n2.0e+00 5.0e+00 1 0 0.5 1\n6.0e+00 5.0e+00 -1 0 0.5 3\n".into(), "--box 10"),
        ("# x,y,vx,vy,radius,mass\n2 5 1 0 0.5 1\n6 5 -1 0 0.5 3\n".into(), "--box 10"),
        ("# x y vx vy radius mass\n2,5,1,0,0.5,1\n6,5,-1,0,0.5,3\n".into(), "--box 10"),
        (
            "Both x and y in m\n  x (m)  y (m) vx vy\tr m\n 2  5 1 0 0.5 1 \n\n# a note\n 6  5 -1 0 0.5 3".into(),
            "--box 10",
        ),
        ("x,y,vx,vy,r,m,frame\n1,5,1,0,.5,1,0\n7,5,-1,0,.5,3,0\n2,5,1,0,.5,1,1\n6,5,-1,0,.5,3,1\n".into(), "--box 10"),
        ("x,y,px,py,radius,mass\n2,5,1,0,0.5,1\n6,5,-3,0,0.5,3\n".into(), "--box 10"),
        ("x,y,vx,vy,mass\n-3,0,1,0,1\n1,0,-1,0,3\n".into(), "--box 10 --radius 0.5"),
        (format!("{DUMP} id type x y vx vy radius mass\n2 2 1 0 -1 0 0.5 3\n1 1 -3 0 1 0 0.5 1\n"), ""),
        (format!("{DUMP} id xs ys zs vx vy mass\n1 0.2 0.5 0.5 1 0 1\n2 0.6 0.5 0.5 -1 0 3\n"), "--radius 0.5"),
        (format!("{DUMP} xu yu\n0 0\n1 1\n{DUMP} xu yu vx vy diameter mass\n17 0 1 0 1 1\n-9 0 -1 0 1 3\n"), ""),
        (format!("2\n{LATTICE}:momenta:R:3:masses:R:1\nH -3 0 0 1 0 0 1\nH 1 0 0 -3 0 0 3\n"), "--radius 0.5"),
    ];
    for (file, options) in cases {
        fs::write(folder.path().join("in.txt"), &file).unwrap();
        summary(folder.path(), &format!("in.txt {options} --time 2 --out end.csv"));
        let [x, vx] = ["x", "vx"].map(|name| column(folder.path(), "end.csv", name));
        assert_eq!((x, vx), (vec![2.5, 4.5], vec![-2.0, 0.0]), "{file}");
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("time,x,y,radius\n0,1,1,1\n0,5,5,1\n1,1,1,1\n".into(), "--frame 0"),
        ("time,x,y,radius,note\n0,1,1,1.5,a\n1,1,1,1".into(), "cut short"),
        ("t,x,y,radius\n0,1,1,1\n1,5,5,1\n".into(), "'t' changes"),
        ("x,y,u,v,radius\n1,1,1,0,1\n".into(), "'u' is unknown"),
        ("x,y,radius,weight\n1,1,1,2\n".into(), "'weight' is unknown"),
        ("x,y\n1,1\n".into(), "--radius"),
        (format!("1\n{LATTICE}:momenta:R:3:radius:R:1\nLi 6 5 0 -6.94 0 0 0.5\n"), "no masses"),
        (format!("{DUMP} x y radius\n0 0 1\n3 3 1\n{DUMP} x y radius\n0 0 1\n"), "--frame 0"),
        (format!("{DUMP} x y radius\n0 0 1\n3 3 1\n").replace("-5 5\n", "-5 5 1\n"), "tilted"),
    ];
    for (file, wanted) in cases {
        fs::write(folder.path().join("in.txt"), &file).unwrap();
        let message = refusal(folder.path(), "in.txt --box 10 --time 1");
        assert!(message.contains(wanted), "{message}");
    }
}

#[test]
fn a_type_is_a_species_and_omega_a_spin() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.dat"), "# x y radius type omega angmom\n2 2 1 2.000e+00 0 0\n6 6 1 1.000e+00 3 1")
        .unwrap();
    let output = carom(folder.path(), "run a.dat --box 10 --time 0 --out end.csv");
    assert!(text(&output.stderr).contains("'angmom' is ignored"), "{output:?}");
    assert_eq!(column(folder.path(), "end.csv", "species"), [2.0, 1.0]);
    assert_eq!(column(folder.path(), "end.csv", "spin"), [0.0, 3.0]);
}

#[test]
fn gsd_is_read_with_its_defaults_and_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gsd");
    let mut file = GsdFile::create(&path, "test", "hoomd", (1, 4)).unwrap();
    file.write_scalars("configuration/box", [10f32, 10.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
    file.write_scalars("particles/N", [2u32]).unwrap();
    file.write_scalars("particles/mass", [1f32, 3.0]).unwrap();
    file.write_arrays("particles/velocity", [[1f32, 0.0, 0.0], [-1.0, 0.0, 0.0]]).unwrap();
    file.end_frame().unwrap();
    file.write_arrays("particles/position", [[-3f64, 0.0, 0.0], [1.0, 0.0, 0.0]]).unwrap();
    file.end_frame().unwrap();
    drop(file);
    fs::write(folder.path().join("a.toml"), "version = 1\n[[file]]\npath = \"a.gsd\"").unwrap();
    for name in ["a.gsd", "a.toml"] {
        summary(folder.path(), &format!("{name} --time 2 --out end.csv"));
        assert_eq!(column(folder.path(), "end.csv", "vx"), [-2.0, 0.0]);
    }

    summary(folder.path(), "classic --balls 20 --time 1 --every 0.5 --out a.gsd");
    let read = || BallFile::read(&path, None).and_then(|file| file.into_scene(&Overrides::default()));
    assert!(read().is_ok_and(|scene| scene.balls.len() == 20 && scene.world.periodic == BVec2::FALSE));
    let good = fs::read(&path).unwrap();
    for place in (0..good.len()).filter(|place| *place < 1000 || place % 7 == 0) {
        fs::write(&path, &good[..place]).unwrap();
        assert!(read().is_err());
        fs::write(&path, [&good[..place], &[!good[place]], &good[place + 1..]].concat()).unwrap();
        read().ok();
    }
}

/// Scaling by a power of two changes no bit of a mantissa.
#[test]
fn units_at_the_ends_of_the_range_change_nothing() {
    let far = 2f64.powi(144);
    for overrides in [Overrides::default(), Overrides { restitution: Some(0.9), ..Overrides::default() }] {
        let plain = builtin("gas", 200, overrides);
        let wanted = run(&plain, &on(Backend::Cpu), until(4.0));
        for (length, speed, mass) in [
            (far, far, far),
            (far, 1.0, 1.0 / far),
            (1.0 / far, 1.0 / far, 1.0 / far),
            (1.0 / far, 1.0, far),
            (1.0, 1.0 / far, 1.0),
            (1.0, far, 1.0),
        ] {
            let mut scene: Scene = plain.clone();
            scene.world.size *= length;
            for ball in &mut scene.balls {
                ball.position *= length;
                ball.radius *= length;
                ball.velocity *= speed;
                ball.mass *= mass;
            }
            for backend in BACKENDS {
                let got = run(&scene, &on(backend), until(4.0 * length / speed));
                let velocities = |balls: Vec<carom::Ball>, unit: f64| -> Vec<DVec2> {
                    balls.iter().map(|ball| ball.velocity / unit).collect()
                };
                let same = velocities(got.balls(), speed) == velocities(wanted.balls(), 1.0);
                assert!(same, "{backend} at {length:e}, {speed:e}, {mass:e}");
            }
        }
    }
}

#[test]
fn the_sun_and_an_electron_have_their_masses() {
    let folder = tempfile::tempdir().unwrap();
    let write = |mass: &str| {
        fs::write(folder.path().join("a.csv"), format!("x,y,vx,vy,r,m\n2,5,1,0,.5,{mass}\n6,5,-1,0,.5,{mass}"))
    };
    for mass in ["2e30", "9.1e-31", "1e45", "1e-45"] {
        write(mass).unwrap();
        summary(folder.path(), "a.csv --box 10 --time 2 --out end.csv");
        assert_eq!(column(folder.path(), "end.csv", "vx"), [-1.0, 1.0]);
    }
    assert!(refusal(folder.path(), "a.csv --box 10 --time 2 --out end.gsd").contains("GSD holds only"));
    write("2e45").unwrap();
    assert!(refusal(folder.path(), "a.csv --box 10 --time 2").contains("the mass is 2e45:"));
}

#[test]
#[cfg(target_os = "linux")]
fn too_much_is_refused_within_a_cap_on_memory() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("huge.toml")).unwrap().set_len(1 << 30).unwrap();
    let write = |name: &str, part: &str| {
        fs::write(folder.path().join(name), format!("version = 1\nbox.size = [2000, 2000]\n{part}")).unwrap();
    };
    write(
        "long.toml",
        "[[segment]]\nfrom = [0, 0]\nto = [2000, 1000]\nrepeat = [{ count = 1000000, step = [0, 0.001] }]",
    );
    let lattice = "repeat = [{ count = 300, step = [1, 0] }, { count = 300, step = [0, 1] }]";
    write("large.toml", &format!("[[circle]]\nposition = [800, 800]\nradius = 500\n{lattice}"));
    for (arguments, wanted) in [
        ("gas --time 1 --step 1e-30", "windows"),
        ("gas --collisions 100 --step 1e-30", "windows"),
        ("gas --collisions 1000 --every 1e-12 --out t.csv", "frames"),
        ("huge.toml --time 1", "up to 200 MB"),
        ("long.toml --time 1", "too long or too large"),
        ("large.toml --time 1", "too long or too large"),
        ("gas --balls 1e7 --time 1", "would fit"),
    ] {
        let line = format!("ulimit -v 2000000; ulimit -t 60; exec \"$0\" run --threads 2 {arguments}");
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.current_dir(folder.path()).args(["-c", &line, env!("CARGO_BIN_EXE_carom")]).output().unwrap();
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(wanted), "{arguments}: {output:?}");
    }
}

#[test]
fn frames_do_not_hide_that_a_count_never_comes() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), "x,y,vx,vy,radius\n2,2,1,0,0.5\n2,6,-1,0,0.5").unwrap();
    let output = carom(folder.path(), "run a.csv --box 10 --collisions 1 --every 100 --out t.csv");
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("no balls collide"), "{output:?}");
}

#[test]
fn the_gpu_backend_exits_cleanly_on_a_busy_machine() {
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..10 {
        let start = |_| {
            let mut command = crate::common::command(folder.path(), "run two-balls --time 1 --threads 1 --backend gpu");
            command.stdout(std::process::Stdio::null()).spawn().unwrap()
        };
        assert!([(); 8].map(start).map(|mut child| child.wait().unwrap().success()) == [true; 8]);
    }
}
