//! Ball files in, and trajectories and logs out.

use std::fs;
use std::path::Path;

use carom::formats::{BallFile, Frame};
use carom::glam::DVec2;
use carom::{Ball, Options, Overrides, Recipe, Scene, Simulation, World};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::common::{ball, carom, summary, text};

const XYZ_HEAD: &str = "Lattice=\"9 0 0 0 9 0 0 0 1\" Properties=species:S:1:pos:R:3:radius:R:1";

fn parse(text: &str) -> carom::Result<Scene> {
    BallFile::parse(text, Path::new("in.dat"), None)?
        .into_scene(&Overrides { size: Some(DVec2::splat(9.0)), ..Overrides::default() })
}

const SAMPLES: [&str; 12] = [
    "# x y px py radius mass\n1.5 2 0 -3 0.5 1\n4 5 0 0 0.5 1\n",
    "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n-4 5\n0 9\n0 1\nITEM: ATOMS id x y vx vy radius\n2 0 5 0 0 0.5\n1 -2.5 2 0 -3 0.5\n",
    "x,y,vx,vy,radius,mass\n1.5,2,0,-3,0.5,1\n4,5,0,0,0.5,1",
    "My balls\r\n\r\n X ; Y ;VX;Vy;Radius (m);note\r\n1,5;2;0;-3;0,5;a\r\n;;;;;\r\n4;5;0;0;0,5;\r\n",
    "diameter\tangle\tspeed\ty\tx\n1\t270\t3\t2\t1.5\n\n1\t0\t0\t5\t4\n",
    "id,x,y,vx,vy,radius\n7,4,5,0,0,.5\n3,\"1.5\",2,0,−3,5E-1\n",
    "time,x,y,vx,vy,radius\n0,8,8,0,0,1\n0,2,2,0,0,1\n1,1.5,2,0,-3,0.5\n1,4,5,0,0,0.5\n",
    "2\n 1.5 2 0 -3 .5 1 86 180 233\r\n\n4\t5 0 0 0.5 1 86 180 233",
    "2\nProperties=pos:R:2:velo:R:2:radius:R:1\n1.5 2 0 -3 0.5\n4 5 0 0 0.5\n",
    "2\nnote=\"a=b c\" properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1:diameter:R:1\nH 1.5 2 5 0 -3 0 1 1\nH 4 5 5 0 0 0 1 1\n\n",
    "1\nProperties=pos:R:2:radius:R:1\n1 1 1\n2\nProperties=pos:R:2:vel:R:2:radius:R:1 Origin=\"-4 -4 0\"\n-2.5 -2 0 -3 0.5\n0 1 0 0 0.5\n",
    "2\nLattice=\"9 0 0 0 9 0 0 0 1\" Properties=pos:R:2:velo:R:2:radius:R:1\n10.5 -7 0 -3 0.5\n4 5 0 0 0.5\n",
];

#[test]
fn files_as_people_save_them_give_the_same_balls() {
    for sample in SAMPLES {
        assert_eq!(
            parse(sample).unwrap_or_else(|error| panic!("{sample}: {error}")).balls,
            [ball(1.5, 2.0, 0.0, -3.0), ball(4.0, 5.0, 0.0, 0.0)],
            "{sample}"
        );
    }
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let marked = format!("\u{feff}{}", SAMPLES[0]);
    for bytes in [marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        fs::write(&path, bytes).unwrap();
        assert!(BallFile::read(&path, None).is_ok());
    }
}

#[test]
fn a_fault_is_named_with_its_file_and_line() {
    let cases = [
        ("x,y,vx,vy\n1,1,0,0".into(), "line 1: the header has no 'radius'"),
        ("x,y,vx,radius\n1,1,0,1".into(), "line 1: the header needs both"),
        ("x,y,velocity_x,velocity_y,radius\n1,1,0,0,1".into(), "line 1: the column 'velocity_x' is unknown"),
        ("x,y,radius\n1,5,2,0,5".into(), "line 2: 5 values under 3 headings"),
        ("x;y;radius\r\n1;1;1\r\n\r\n1.234,5;1;1".into(), "line 4: 'x' is '1.234,5'"),
        ("x;y;radius;mass\n1,5;1;1;1.200".into(), "line 2: 'mass' is '1.200', but"),
        ("x,y,z,radius\n1,1,0,1\n4,4,2,1".into(), "line 3: z differs"),
        ("1,1,0,0,1\n".into(), "no header"),
        ("99999999999999\n1 1 0 0 1 1 0 0 0".to_owned(), "line 1: the count says 99999999999999 balls, but 1 follow"),
        (format!("99999999999999\n{XYZ_HEAD}\nX 1 1 0 1"), "line 1: the count says"),
        (format!("1\n{XYZ_HEAD}\nX 1 1 0 1\nX 4 4 0 1"), "line 4: a frame must start"),
        (format!("2\n{XYZ_HEAD}\nX 1 1 0 1\nX 4 4 3 1"), "line 4: z differs"),
        (format!("1\n{XYZ_HEAD}\nX 1 one 0 1"), "line 3: 'one' is not a number"),
    ];
    for (file, wanted) in cases {
        let message = parse(&file).unwrap_err().to_string();
        assert!(message.starts_with("in.dat") && message.contains(wanted), "{message}");
    }
}

#[test]
fn any_species_name_stays_text_and_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["=1+1", "a, \"b\"; c", "two\nlines", "'quoted", "50% é\tx", "-", "# no comment"];
    let balls: Vec<_> =
        (0..7).map(|species| Ball { species, ..ball(1.0 + f64::from(species), 0.1 + 0.7, 1e-7 / 3.0, -2.0) }).collect();
    let scene =
        Scene { species: names.map(String::from).into(), ..Scene::new(World::walled(DVec2::splat(9.0)), balls) };
    let frame = Frame::of(&Simulation::new(scene.clone(), &Options::default()).unwrap());
    for name in ["a.csv", "a.tsv", "a.xyz"] {
        frame.save(&folder.path().join(name)).unwrap();
        let written = fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(name == "a.xyz" || written.contains("'=1+1"));
        assert_eq!(parse(&written).unwrap(), scene, "{name}");
    }
}

/// Cuts, swaps and inserts in valid files, and reads what comes of it.
fn mangle(cases: u32) {
    let scenes = Recipe::BUILTIN.iter().map(|scene| scene.1);
    let samples: Vec<_> = SAMPLES.into_iter().chain(scenes).collect();
    let pieces = [
        "",
        "\n",
        ",",
        ";",
        "\"",
        "=",
        ":",
        " ",
        "-",
        "0",
        "9",
        "e",
        "é",
        "nan",
        "inf",
        "1e308",
        "1e-300",
        "4294967296",
        "[",
        "]",
        "\0",
    ];
    let edits = proptest::collection::vec(
        (any::<prop::sample::Index>(), 0..6usize, prop::sample::select(pieces.to_vec())),
        1..5,
    );
    let mut runner =
        TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() });
    let outcome = runner.run(&(prop::sample::select(samples), edits), |(sample, edits)| {
        let mut letters: Vec<_> = sample.chars().collect();
        for (place, cut, piece) in edits {
            let start = place.index(letters.len() + 1);
            letters.splice(start..(start + cut).min(letters.len()), piece.chars());
        }
        let text = String::from_iter(letters);
        let few = Overrides { balls: text.contains("[[group]]").then_some(20), ..Overrides::default() };
        let scene =
            Recipe::parse(&text, Path::new("in.toml")).and_then(|recipe| recipe.build(&few)).or_else(|_| parse(&text));
        // A deadline that has passed leaves time for one window.
        let one_window = carom::Goal::until(1.0).within(std::time::Duration::ZERO);
        scene.and_then(|scene| Simulation::new(scene, &Options::default())?.advance(one_window)).ok();
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn mangled_files_cause_no_panic() {
    mangle(20_000);
}

#[test]
#[ignore = "takes minutes"]
fn mangled_files_cause_no_panic_at_length() {
    mangle(2_000_000);
}

#[test]
fn output_is_the_same_from_every_backend_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let run = "galton --balls 300 --time 3";
    let files = ["log.csv", "run.csv", "run.xyz", "run.gsd"];
    let [first, rest @ ..] = ["reference", "gpu", "cpu --threads 1", "cpu --threads 7 --step 0.01"].map(|backend| {
        let summary = summary(
            folder.path(),
            &format!(
                "{run} --backend {backend} --every 0.1 --events log.csv --out run.csv --out run.xyz --out run.gsd"
            ),
        );
        (summary["state_hash"].clone(), files.map(|name| fs::read(folder.path().join(name)).unwrap()))
    });
    assert!(rest.iter().all(|other| *other == first));
    let plain = summary(folder.path(), run);
    let events = plain["ball_collisions"].as_u64().unwrap() + plain["wall_collisions"].as_u64().unwrap();
    assert_eq!((&first.0, text(&first.1[0]).lines().count() as u64), (&plain["state_hash"], 1 + events));
    assert_eq!(text(&first.1[1]).lines().count(), 1 + 31 * 300);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), files.len(), "temporary files were left");
}

#[test]
fn frames_may_be_logarithmic_and_any_may_be_read() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "two-balls --time 10 --every 0.01 --per-decade 1 --out run.csv --out run.xyz");
    let rows = fs::read_to_string(folder.path().join("run.csv")).unwrap();
    assert_eq!(
        rows.lines().skip(1).step_by(2).map(|row| row.split(',').next().unwrap()).collect::<Vec<_>>(),
        ["0.0", "0.01", "0.1", "1.0", "10.0"]
    );
    for name in ["run.csv", "run.xyz"] {
        let first_ball = |frame| {
            BallFile::read(&folder.path().join(name), frame)?
                .into_scene(&Overrides { size: Some(DVec2::splat(16.0)), ..Overrides::default() })
                .map(|scene| scene.balls[0])
        };
        assert_eq!(first_ball(Some(3)).unwrap().position.x, 5.0);
        assert_eq!(first_ball(None).unwrap(), first_ball(Some(4)).unwrap());
        assert!(first_ball(Some(5)).unwrap_err().to_string().contains("the file has 5"));
    }
}

#[test]
fn a_failed_run_leaves_earlier_results_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("jam.csv"), "x,y,vx,vy,radius\n0.5,5,1,0,0.5\n1.5,5,0,0,0.5\n").unwrap();
    for options in ["--out old.csv", "--out old.csv --every 0.5", "--events old.csv"] {
        fs::write(folder.path().join("old.csv"), "precious").unwrap();
        assert_eq!(carom(folder.path(), &format!("run jam.csv --box 2,10 --time 1 {options}")).status.code(), Some(1));
        assert_eq!(fs::read_to_string(folder.path().join("old.csv")).unwrap(), "precious");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_and_a_closed_pipe_are_clear_errors() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.path().join("full.csv")).unwrap();
    let output = carom(folder.path(), "run --time 5 --events full.csv");
    assert!(
        output.status.code() == Some(1) && text(&output.stderr).contains("cannot write full.csv: No space left"),
        "{output:?}"
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = crate::common::command(folder.path(), "run --time 0").stdout(writer).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("Broken pipe"), "{output:?}");
}
