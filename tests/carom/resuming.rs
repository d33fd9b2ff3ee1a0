//! Repeating, resuming and extending a run loses nothing.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use hoomd_gsd::file_layer::{GsdFile, Mode};

use crate::common::{Dice, carom, column, command, refusal, summary, text, wait_until};

fn start(folder: &Path, arguments: &str) -> Child {
    command(folder, &format!("run {arguments}")).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[cfg(unix)]
fn send(child: &Child, signal: &str) {
    std::process::Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
}

/// The time and the step of each frame that can be read.
fn gsd_frames(path: &Path) -> Vec<(f64, u64)> {
    let Ok(file) = GsdFile::open(path, Mode::Read) else { return Vec::new() };
    let time = |frame| file.iter_scalars::<f64>(frame, "log/time").ok()?.next();
    let step = |frame| file.iter_scalars::<u64>(frame, "configuration/step").ok()?.next();
    (0..file.n_frames()).map_while(|frame| time(frame).zip(step(frame))).collect()
}

#[test]
fn repeating_a_command_keeps_a_longer_run() {
    let folder = tempfile::tempdir().unwrap();
    let outputs = "--every 1 --out t.csv --out t.gsd --events e.csv";
    let first = format!("gas --balls 100 --time 10 {outputs} --checkpoint c.carom");
    let further = format!("c.carom --time 90 {outputs}");
    let hash = summary(folder.path(), &first)["state_hash"].clone();
    summary(folder.path(), &further);
    let read = || ["t.csv", "t.gsd", "e.csv"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let kept = read();
    assert_eq!(column(folder.path(), "t.csv", "time").len(), 101 * 100);
    for again in ["c.carom", &first] {
        assert_eq!(summary(folder.path(), again)["state_hash"], hash);
    }
    summary(folder.path(), &further);
    summary(folder.path(), &format!("c.carom --time 5 {outputs}"));
    for (arguments, wanted) in [
        ("c.carom --time 50 --every 2 --out t.csv", "goes on past the checkpoint"),
        ("c.carom --time 50 --every 1 --out t.gsd --restitution 0.9", "goes on past the checkpoint"),
        ("c.carom --time 50 --events e.csv --gravity 1", "goes on past the checkpoint"),
        ("c.carom --time 50 --out t.csv", "this run's trajectory"),
        ("c.carom --time 50 --every 1 --out t.csv --walls", "another box"),
    ] {
        assert!(refusal(folder.path(), arguments).contains(wanted), "{arguments}");
    }
    assert!(read() == kept);
}

#[test]
fn going_further_resumes_to_the_same_end() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "gas --time 10 --checkpoint b.carom");
    let saved = || fs::read(folder.path().join("b.carom")).unwrap();
    let before = saved();
    let further = "b.carom --time 1000 --checkpoint b.carom";
    let mut child = start(folder.path(), &format!("{further} --checkpoint-every 0.001"));
    wait_until(|| saved() != before);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(summary(folder.path(), further)["time"], 1010.0);
    assert_eq!(summary(folder.path(), "b.carom --time 5 --checkpoint b.carom")["time"], 1015.0);
}

#[test]
fn a_running_gsd_file_can_be_read_and_is_locked() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = start(folder.path(), "gas --time 1e7 --every 100 --out k.gsd --checkpoint k.carom");
    wait_until(|| gsd_frames(&folder.path().join("k.gsd")).len() > 2);
    let refusals = ["--every 1 --out k.gsd", "--out k.gsd", "--checkpoint k.carom"]
        .map(|outputs| carom(folder.path(), &format!("run gas --time 2 {outputs}")));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(refusals.iter().all(|output| text(&output.stderr).contains("another run is writing")), "{refusals:?}");
    assert_eq!(gsd_frames(&folder.path().join("k.gsd"))[..3], [(0.0, 0), (100.0, 1), (200.0, 2)]);
}

#[test]
fn the_file_of_another_run_is_not_carried_on() {
    for name in ["u.gsd", "u.csv", "u.xyz"] {
        let folder = tempfile::tempdir().unwrap();
        summary(folder.path(), &format!("gas --balls 60 --time 3 --every 1 --out {name} --checkpoint u.carom"));
        summary(folder.path(), &format!("gas --balls 50 --time 9 --every 1 --out {name}"));
        let kept = fs::read(folder.path().join(name)).unwrap();
        assert!(refusal(folder.path(), &format!("u.carom --time 9 --every 1 --out {name}")).contains("not the file"));
        assert!(fs::read(folder.path().join(name)).unwrap() == kept);
    }
}

#[test]
fn a_partial_file_as_input_survives() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "gas --balls 50 --time 20 --every 1 --out a.partial.xyz");
    summary(folder.path(), "gas --balls 50 --time 1 --out a.xyz");
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let kept = read("a.partial.xyz");
    summary(folder.path(), "a.partial.xyz --time 1 --every 1 --out a.xyz");
    assert!(read("a.partial.xyz") == kept && read("a.xyz").lines().count() == 2 * 52);
}

#[test]
#[cfg(unix)]
fn an_ignored_hang_up_stays_ignored_and_two_terminations_still_save() {
    let folder = tempfile::tempdir().unwrap();
    let line = "trap '' HUP; exec \"$0\" run gas --balls 1e5 --time 1e7 --every 1 --out t.gsd --checkpoint z.carom";
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(folder.path()).args(["-c", line, env!("CARGO_BIN_EXE_carom")]).stderr(Stdio::piped());
    let mut child = shell.spawn().unwrap();
    wait_until(|| folder.path().join("z.carom").exists());
    send(&child, "HUP");
    let length = || fs::metadata(folder.path().join("t.gsd")).unwrap().len();
    let before = length();
    wait_until(|| length() > before + 20_000_000 || child.try_wait().unwrap().is_some());
    assert!(child.try_wait().unwrap().is_none(), "the hang-up ended it");
    send(&child, &format!("TERM {0}; sleep 0.002; kill -TERM", child.id()));
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(130) && text(&output.stderr).contains("saved z.carom"), "{output:?}");
}

#[test]
fn a_jam_keeps_its_results() {
    let folder = tempfile::tempdir().unwrap();
    let scene =
        "version = 1\nbox.size = [12, 6]\nwall.right.piston.speed = 0.1\n[[group]]\ncount = 20\ntemperature = 1";
    fs::write(folder.path().join("press.toml"), scene).unwrap();
    let run = "run press.toml --time 200 --out end.csv --measure series --checkpoint j.carom --json";
    let output = carom(folder.path(), run);
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.code() == Some(1) && summary["failure"].as_str().unwrap().contains("jam"), "{output:?}");
    let end = summary["time"].as_f64().unwrap();
    assert_eq!(column(folder.path(), "end.csv", "time"), [end; 20]);
    assert_eq!(column(folder.path(), "measurements/series.csv", "time").last(), Some(&end));
    assert_eq!(carom::formats::Checkpoint::read(&folder.path().join("j.carom")).unwrap().snapshot.time(), end);
}

#[test]
#[cfg(unix)]
fn links_and_modes_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    for (options, rows, exists) in [("--every 1", 30, true), ("", 10, true), ("--every 1", 30, false), ("", 10, false)]
    {
        let folder = tempfile::tempdir().unwrap();
        let real = folder.path().join("real.csv");
        if exists {
            fs::write(&real, "old").unwrap();
            fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        }
        symlink("real.csv", folder.path().join("link.csv")).unwrap();
        summary(folder.path(), &format!("gas --balls 10 --time 2 --out link.csv {options}"));
        assert!(folder.path().join("link.csv").is_symlink() && column(folder.path(), "real.csv", "x").len() == rows);
        assert!(!exists || real.metadata().unwrap().permissions().mode() & 0o777 == 0o600);
    }
}

#[test]
fn a_reused_folder_shows_no_stale_plot_and_names_stay_printable() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), "x,y,vx,vy,radius,species\n2,5,1,0.3,0.5,a\x01<b\n6,5,-1,0,0.5,c").unwrap();
    let tables = folder.path().join("measurements");
    summary(folder.path(), "a.csv --box 9 --time 50 --measure series,gr");
    assert!(fs::read_to_string(tables.join("series_temperature.svg")).unwrap().contains("temperature_a &lt;b"));
    fs::write(tables.join("mine.svg"), "").unwrap();
    summary(folder.path(), "a.csv --box 9 --gravity 1 --time 50 --measure series");
    let exists = |name: &str| tables.join(name).exists();
    assert!(!exists("series_pressure.svg") && !exists("gr.svg") && exists("series_energy.svg") && exists("mine.svg"));
}

#[test]
fn a_checkpoint_starts_a_new_stage() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "gas --balls 100 --area-fraction 0.05 --time 50 --out warm.csv --checkpoint warm.carom");
    let kept = fs::read(folder.path().join("warm.carom")).unwrap();
    let cooled = summary(folder.path(), "warm.carom --restitution 0.9 --time 50");
    assert!(cooled["time"] == 100.0 && cooled["restitution"] == 0.9 && cooled["temperature"].as_f64().unwrap() < 0.6);
    summary(folder.path(), "warm.carom --restitution 0.9 --time 0 --out start.csv");
    assert!(column(folder.path(), "start.csv", "image_x").iter().any(|&image| image != 0.0));
    assert!(fs::read(folder.path().join("start.csv")).unwrap() == fs::read(folder.path().join("warm.csv")).unwrap());
    assert!(fs::read(folder.path().join("warm.carom")).unwrap() == kept);
    assert!(refusal(folder.path(), "warm.carom --restitution 0.9").contains("add --time"));
}

#[test]
fn a_kill_at_any_byte_of_a_gsd_index_loses_no_frame() {
    const ENTRY_BYTES: usize = 32;
    let folder = tempfile::tempdir().unwrap();
    let [checkpoint, trajectory] = ["c.carom", "t.gsd"].map(|name| folder.path().join(name));
    let leg = "--time 2 --every 1 --out t.gsd --checkpoint c.carom";
    summary(folder.path(), &format!("gas --balls 10 {leg}"));
    let earlier = fs::read(&checkpoint).unwrap();
    summary(folder.path(), &format!("c.carom {leg}"));
    let (whole, frames) = (fs::read(&trajectory).unwrap(), gsd_frames(&trajectory));
    assert_eq!(frames.len(), 5);

    let index = u64::from_le_bytes(whole[8..16].try_into().unwrap()) as usize;
    let entries = whole[index..].chunks(ENTRY_BYTES).take_while(|entry| entry.iter().any(|&byte| byte != 0)).count();
    let end = index + entries * ENTRY_BYTES;
    // More than the last frame's five entries.
    for cut in (end - 6 * ENTRY_BYTES..end).step_by(5) {
        let mut torn = whole.clone();
        torn[cut..end].fill(0);
        fs::write(&trajectory, torn).unwrap();
        fs::write(&checkpoint, &earlier).unwrap();
        summary(folder.path(), &format!("c.carom {leg}"));
        assert_eq!(gsd_frames(&trajectory), frames, "cut {} bytes short", end - cut);
    }
}

const BALLS: usize = 40;
const OUTPUTS: &str = "--every 5 --out t.csv --out t.tsv --out t.xyz --out t.gsd --events e.csv --checkpoint c.carom";

/// What the outputs hold.
#[derive(Default, PartialEq)]
struct Written {
    texts: [Vec<u8>; 4],
    gsd: Vec<(f64, u64)>,
}

impl Written {
    fn read(folder: &Path) -> Self {
        let texts = ["t.csv", "t.tsv", "t.xyz", "e.csv"].map(|name| fs::read(folder.join(name)).unwrap_or_default());
        Self { texts, gsd: gsd_frames(&folder.join("t.gsd")) }
    }

    fn extends(&self, earlier: &Self) -> bool {
        self.gsd.starts_with(&earlier.gsd)
            && self.texts.iter().zip(&earlier.texts).all(|(now, then)| now.starts_with(then))
    }
}

/// Plays a random history in one folder, and the commands that it completed, unbroken, in another.
fn play(seed: u64) {
    let [broken, whole] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut dice = Dice(seed);
    let mut written = Written::default();
    let mut commands: Vec<String> = Vec::new();
    let mut restitution = 1.0;
    for leg in 0..5 {
        restitution -= 1e-5 * dice.below(2) as f64;
        let source = if leg == 0 { format!("gas --balls {BALLS} --seed {seed}") } else { "c.carom".into() };
        // No two legs are alike, or repeating one that has finished would be the next.
        let line = format!("{source} --restitution {restitution} --time {} {OUTPUTS}", 1000 + 100 * leg);
        let end = summary(whole.path(), &line)["time"].clone();
        let clock =
            || carom::formats::Checkpoint::read(&broken.path().join("c.carom")).map(|saved| saved.snapshot.time());
        let start_time = clock().unwrap_or(0.0);
        for _ in 0..dice.below(5) {
            let interval = ["0.001", "0.02", "100"][dice.below(3)];
            let mut child = start(broken.path(), &format!("{line} --checkpoint-every {interval}"));
            wait_until(|| clock().is_ok());
            std::thread::sleep(Duration::from_millis(dice.below(40) as u64));
            match dice.below(2) {
                #[cfg(unix)]
                0 => send(&child, "TERM"),
                _ => child.kill().unwrap(),
            }
            let output = child.wait_with_output().unwrap();
            assert!(matches!(output.status.code(), None | Some(0 | 130)), "seed {seed}: {output:?}");
            let mut now = Written::read(broken.path());
            // Other programs cannot open an index that the kill has torn, until the next run mends it.
            if now.gsd.is_empty() {
                now.gsd.clone_from(&written.gsd);
            }
            assert!(now.extends(&written), "seed {seed}: '{line}' changed what was written");
            written = now;
            if clock().is_ok_and(|time| time == end) {
                break;
            }
        }
        let time = clock().unwrap_or(0.0);
        let by_file = time == end || time > start_time && dice.below(2) == 0;
        assert_eq!(summary(broken.path(), if by_file { "c.carom" } else { &line })["time"], end);
        commands.push(line);
        // The first command is refused once the checkpoint has gone further.
        carom(broken.path(), &format!("run {}", ["c.carom", &commands[0]][dice.below(2)]));
        let now = Written::read(broken.path());
        assert!(now.extends(&written) && now == Written::read(whole.path()), "seed {seed}: leg {leg} differs");
        written = now;
    }
    let frames: Vec<_> = (0..=1200).map(|step| (5.0 * step as f64, step)).collect();
    let times: Vec<_> = frames.iter().flat_map(|frame| [frame.0; BALLS]).collect();
    assert!(written.gsd == frames && column(broken.path(), "t.csv", "time") == times);
    assert!(column(broken.path(), "e.csv", "time").is_sorted());
}

#[test]
fn no_frame_is_lost_repeated_or_out_of_order_in_random_histories() {
    (1..=6).for_each(play);
}

#[test]
#[ignore = "takes minutes"]
fn nor_in_many_more() {
    (7..=200).for_each(play);
}
