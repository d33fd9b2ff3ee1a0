use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::common::{carom, column, command, summary, text};

/// Without the keys that may differ between two runs of one scene.
fn results(mut summary: Value) -> Value {
    ["backend", "adapter", "seconds", "collisions_per_second"].into_iter().for_each(|key| summary[key] = Value::Null);
    summary
}

const LONG_RUN: &str = "atmosphere --balls 3000 --restitution 0.98 --warmup 100 --time 2500 --every 100 --measure series,gr,msd --samples 20 \
    --out run.csv --out run.xyz --out run.gsd --events log.csv --checkpoint run.carom";

/// Stops the run at many moments, and checks that it ends as an unbroken one does.
fn survives(stop: impl Fn(&mut std::process::Child)) {
    let whole = tempfile::tempdir().unwrap();
    let broken = tempfile::tempdir().unwrap();
    let wanted = results(summary(whole.path(), LONG_RUN));
    let mut random = 1u64;
    let mut resumed = 0;
    for attempt in 0.. {
        let backend = ["cpu", "cpu --threads 1", "cpu", "gpu"][attempt % 4];
        let arguments = format!("run {LONG_RUN} --checkpoint-every 0.02 --backend {backend}");
        let mut child =
            command(broken.path(), &arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        // Ever longer, so that even a slow machine gets there.
        std::thread::sleep(Duration::from_millis((random >> 33) % (150 + 10 * attempt as u64)));
        stop(&mut child);
        let output = child.wait_with_output().unwrap();
        assert!(matches!(output.status.code(), None | Some(0 | 130)), "{output:?}");
        resumed += u32::from(text(&output.stderr).contains("resuming"));
        if output.status.success() || resumed == 6 {
            break;
        }
    }
    assert_eq!(results(summary(broken.path(), "run.carom")), wanted);
    for name in
        ["run.csv", "run.xyz", "log.csv", "measurements/series.csv", "measurements/gr.csv", "measurements/msd.csv"]
    {
        assert!(
            fs::read(broken.path().join(name)).unwrap() == fs::read(whole.path().join(name)).unwrap(),
            "{name} differs"
        );
    }
    let frames = |folder: &Path| {
        let file =
            hoomd_gsd::file_layer::GsdFile::open(folder.join("run.gsd"), hoomd_gsd::file_layer::Mode::Read).unwrap();
        (0..file.n_frames())
            .map(|frame| file.iter_arrays::<f32, 3>(frame, "particles/position").unwrap().collect())
            .collect::<Vec<Vec<_>>>()
    };
    assert!(frames(whole.path()).len() == 26 && frames(broken.path()) == frames(whole.path()));
    assert!(resumed > 0, "the run was never resumed");
}

#[test]
fn a_run_that_is_killed_at_random_moments_ends_as_an_unbroken_one() {
    survives(|child| child.kill().unwrap());
}

#[cfg(unix)]
fn terminate(child: &mut std::process::Child) {
    std::process::Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
}

#[test]
#[cfg(unix)]
fn so_does_one_that_is_terminated() {
    survives(terminate);
}

#[test]
#[cfg(unix)]
fn an_interrupt_is_heard_in_the_middle_of_a_burst() {
    let folder = tempfile::tempdir().unwrap();
    // Three billion collisions, nearly all within a microsecond.
    fs::write(folder.path().join("pi.csv"), "x,y,vx,vy,radius,mass\n3,5,0,0,0.2,1\n6,5,-1,0,1,1e18\n").unwrap();
    let arguments = "run pi.csv --box 100,10 --time 16 --checkpoint pi.carom --checkpoint-every 0.01";
    let mut child = command(folder.path(), arguments).stderr(Stdio::piped()).spawn().unwrap();
    while !folder.path().join("pi.carom").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    terminate(&mut child);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(130) && text(&output.stderr).contains("interrupted at time 4."), "{output:?}");
}

#[test]
fn a_finished_run_goes_further_in_the_same_files() {
    let folder = tempfile::tempdir().unwrap();
    let files = |name: &str| format!("--every 1 --out {name}.csv --events {name}-log.csv");
    let whole = summary(folder.path(), &format!("piston --balls 200 --time 30 {}", files("whole")));
    summary(folder.path(), &format!("piston --balls 200 --time 10 {} --checkpoint a.carom", files("parts")));
    let parts = summary(
        folder.path(),
        &format!("a.carom --time 20 {} --checkpoint a.carom --backend reference", files("parts")),
    );
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    assert_eq!(parts["state_hash"], whole["state_hash"]);
    assert!(read("parts.csv") == read("whole.csv") && read("parts-log.csv") == read("whole-log.csv"));
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "cradle --time 1 --checkpoint a.carom");
    let good = fs::read(folder.path().join("a.carom")).unwrap();
    let with = |place: usize, byte: u8| [&good[..place], &[byte], &good[place + 1..]].concat();
    let cases = [
        (good[..good.len() - 1].to_vec(), "a.carom", "truncated"),
        (good[..5].to_vec(), "a.carom", "truncated"),
        (with(300, !good[300]), "a.carom", "altered"),
        (with(8, 3), "a.carom", "version 3"),
        (b"x,y".to_vec(), "a.carom", "not a carom checkpoint"),
        (good.clone(), "pi --time 1 --checkpoint a.carom", "another scene"),
        (good.clone(), "cradle --gravity 1 --time 1 --checkpoint a.carom", "another scene"),
        (good.clone(), "cradle --time 2 --checkpoint a.carom", "another length"),
    ];
    for (bytes, arguments, wanted) in cases {
        fs::write(folder.path().join("a.carom"), &bytes).unwrap();
        let output = carom(folder.path(), &format!("run {arguments}"));
        let message = text(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains("a.carom") && message.contains(wanted),
            "{message}"
        );
        assert_eq!(fs::read(folder.path().join("a.carom")).unwrap(), bytes);
    }
}

#[test]
fn a_changed_byte_with_a_mended_checksum_causes_no_panic() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let files = [&include_bytes!("../data/version-1.carom")[..], include_bytes!("../data/version-2/done.carom")];
    let places = files.into_iter().flat_map(|good| (0..good.len().min(6000) - 8).map(move |place| (good, place)));
    for ((good, place), flip) in places.zip([0xff, 0x80, 0x01].into_iter().cycle()) {
        let mut bytes = good[..good.len() - 8].to_vec();
        bytes[place] ^= flip;
        bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
        fs::write(&path, bytes).unwrap();
        let read = carom::formats::Checkpoint::read(&path);
        assert!(place >= 12 || read.is_err());
        let resumed =
            read.and_then(|checkpoint| carom::Simulation::resume(checkpoint.snapshot, &carom::Options::default()));
        // A deadline that has passed leaves time for one window.
        resumed
            .and_then(|mut resumed| resumed.advance(carom::Goal::until(resumed.time() + 1.0).within(Duration::ZERO)))
            .ok();
    }
}

/// These two files must never change: every later carom has to open them.
#[test]
fn the_files_of_version_1_open_whole() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.toml"), include_bytes!("../data/version-1.toml")).unwrap();
    fs::write(folder.path().join("half-way.carom"), include_bytes!("../data/version-1.carom")).unwrap();
    assert_eq!(summary(folder.path(), "scene.toml --time 0")["state_hash"], "c11d165fd977164e");
    let stored = summary(folder.path(), "half-way.carom --time 0");
    assert!(stored["state_hash"] == "0a1bd93c5dc41716" && stored["time"] == 101_437.625_571_004_25);
    assert_eq!(summary(folder.path(), "half-way.carom")["ball_collisions"], 2_000_000);
    let times = column(folder.path(), "measurements/series.csv", "time");
    assert!(times.len() == 9 && times[0] == 1.0 && times.is_sorted());
    assert!(column(folder.path(), "measurements/msd.csv", "msd")[1..].iter().all(|&square| square > 1.0));
}

fn copy_of(version: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(version)).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

/// The files in these folders must never change either.
#[test]
fn stored_runs_go_on_with_their_samples_and_bookmarks() {
    let run = "scene.toml --warmup 1 --time 60000 --every 10000 --out run.csv --out run.gsd \
        --measure series,speeds,profile,gr,msd,psi6 --samples 8";
    let whole = tempfile::tempdir().unwrap();
    fs::write(whole.path().join("scene.toml"), include_bytes!("../data/version-1/scene.toml")).unwrap();
    let wanted = results(summary(whole.path(), run));
    assert_eq!(wanted["state_hash"], "23e810d1e4c50fbd");
    // A run that began without a ledger cannot report one.
    let mut without_ledger = wanted;
    without_ledger
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["boundaries", "dissipation", "thermostat_energy"].contains(&key.as_str()));
    summary(whole.path(), "scene.toml --time 6 --events log.csv");
    for version in ["version-1", "version-2"] {
        let stored = copy_of(version);
        assert_eq!(results(summary(stored.path(), &format!("{run} --checkpoint broken.carom"))), without_ledger);
        assert_eq!(summary(stored.path(), "done.carom")["state_hash"], "e8f5fe5dd2f7a13e");
        summary(stored.path(), "done.carom --time 3 --events log.csv");
        for name in ["run.csv", "log.csv", "measurements/series.csv"] {
            assert!(
                fs::read(stored.path().join(name)).unwrap() == fs::read(whole.path().join(name)).unwrap(),
                "{name}"
            );
        }
        for (file, name, share) in [("speeds", "density", 0.25), ("speeds", "maxwell", 0.25), ("msd", "lag", 0.3)] {
            let [ours, theirs] =
                [&stored, &whole].map(|folder| column(folder.path(), &format!("measurements/{file}.csv"), name));
            let sum = |values: &[f64]| values.iter().sum::<f64>();
            assert!((sum(&ours) / sum(&theirs) - 1.0).abs() < share, "{version}: {name}");
        }
        let frame = |folder: &Path, frame: u64| {
            summary(folder, &format!("run.gsd --frame {frame} --time 0"))["momentum"].clone()
        };
        assert!((0..=6).all(|index| frame(stored.path(), index) == frame(whole.path(), index)));
    }
}
