//! Drives the real window on a virtual display.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::{command, text};
use crate::drawing::read_png;

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

struct Desktop {
    carom: Running,
    _server: Running,
    display: String,
    window: String,
    folder: tempfile::TempDir,
}

impl Desktop {
    fn open(arguments: &str, scene_file: &str) -> Self {
        // A server that resets when xdotool leaves would drop carom as it connects.
        let server = Command::new("Xvfb")
            .args(["-noreset", "-displayfd", "1", "-screen", "0", "1400x900x24"])
            .stdout(Stdio::piped())
            .spawn();
        let mut server = Running(server.expect("this test needs Xvfb and xdotool (Debian, Ubuntu: xvfb xdotool)"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("scene.toml"), scene_file).unwrap();
        // With no desktop portal on its bus, the file dialog is the program zenity. This one answers from a file.
        let dialog = folder.path().join("zenity");
        std::fs::write(&dialog, "#!/bin/sh\nexec /bin/cat answer\n").unwrap();
        assert!(Command::new("chmod").arg("+x").arg(&dialog).status().unwrap().success());
        let mut carom = command(folder.path(), arguments);
        carom.env("DISPLAY", &display).env("PATH", folder.path());
        carom.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", folder.path().display()));
        let carom = Running(carom.spawn().unwrap());
        let mut desktop = Self { carom, _server: server, display, window: String::new(), folder };
        desktop.window =
            wait_for("the window", || Some(desktop.xdotool("search --name ^carom:")).filter(|id| !id.is_empty()));
        desktop.xdotool(&format!("windowfocus --sync {}", desktop.window));
        desktop
    }

    fn xdotool(&self, arguments: &str) -> String {
        text(&Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).output().unwrap().stdout)
            .trim()
            .into()
    }

    /// Moves the pointer in the window, and gives it a frame or two to notice.
    fn point(&self, place: [i32; 2], then: &str) {
        self.xdotool(format!("mousemove --window {} {} {} sleep 0.2 {then}", self.window, place[0], place[1]).trim());
    }

    /// Presses a key that saves a file, and returns that file's path.
    fn save(&self, key: &str, name: &str) -> std::path::PathBuf {
        self.xdotool(&format!("key {key}"));
        wait_for(name, || Some(self.folder.path().join(name)).filter(|path| path.exists()))
    }

    /// Presses a key that brings up a file dialog, and answers that.
    fn choose(&self, key: &str, name: &str) -> std::path::PathBuf {
        std::fs::write(self.folder.path().join("answer"), name).unwrap();
        self.xdotool(&format!("key {key}"));
        self.folder.path().join(name)
    }

    /// Waits for a title that passes the test, given with the clock that it shows.
    fn title(&self, what: &str, test: impl Fn(&str, f64) -> bool) -> f64 {
        wait_for(what, || {
            let title = self.xdotool(&format!("getwindowname {}", self.window));
            let time = title.split("time ").nth(1)?.split([' ', ',']).next()?.parse().ok()?;
            test(&title, time).then_some(time)
        })
    }
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn keys_pause_step_restart_and_quit() {
    let mut desktop = Desktop::open("gas --balls 400", "");
    desktop.title("a start on gpu", |title, time| title.contains("on gpu") && time > 0.5);
    desktop.xdotool("key space");
    let paused = desktop.title("a pause", |title, _| title.contains("paused"));
    desktop.xdotool("key Right");
    desktop.title("one step", |title, time| title.contains("paused") && (time - paused - 0.05).abs() < 0.002);
    desktop.xdotool("key r");
    desktop.title("a restart", |_, time| time == 0.0);
    desktop.xdotool(&format!("windowsize --sync {} 500 700", desktop.window));
    desktop.xdotool("key space");
    desktop.title("a run after resizing", |title, time| !title.contains("paused") && time > 0.5);
    desktop.xdotool("key q");
    assert!(wait_for("the exit", || desktop.carom.0.try_wait().unwrap()).success());
}

const STILL: &str = "version = 1\nplayback_speed = 1\n[box]\nsize = [20, 20]\n[[ball]]\nposition = [10, 10]\nradius = 1\ncolor = 'red'\n";
/// About the middle of what the bars and the side panel leave.
const MIDDLE: [i32; 2] = [508, 368];

#[test]
fn balls_that_stay_on_the_gpu_can_be_picked() {
    let desktop = Desktop::open("scene.toml --backend gpu-resident", STILL);
    desktop.title("a start", |title, time| title.contains("on gpu-resident") && time > 0.5);
    desktop.point(MIDDLE, "click 1");
    desktop.title("a selection", |title, _| title.contains("ball 0 selected"));
}

#[test]
fn resizing_does_not_disturb_a_run_on_the_screens_device() {
    let desktop = Desktop::open("gas --balls 5000 --backend gpu-resident", "");
    desktop.title("a start", |title, time| title.contains("on gpu-resident") && time > 0.5);
    for step in 0..20 {
        desktop.xdotool(&format!("windowsize --sync {} {} 400 sleep 0.1", desktop.window, 500 + 10 * step));
    }
    let resized = desktop.title("the clock", |_, _| true);
    desktop.title("more of the run", |title, time| {
        assert!(title.contains("on gpu-resident") && !title.contains("error"), "{title}");
        time > resized + 0.5
    });
}

#[test]
fn the_mouse_selects_throws_adds_and_zooms() {
    let desktop = Desktop::open("scene.toml", STILL);
    desktop.title("a start", |_, time| time > 0.2);
    desktop.point(MIDDLE, "click 1");
    desktop.title("a selection", |title, _| title.contains("ball 0 selected"));

    let red_pixels = |name: &str| {
        let ([width, height], pixels) = read_png(&desktop.save("p", name));
        let red = (0..).zip(pixels.chunks(4)).filter(|(_, pixel)| pixel[..3] == [255, 0, 0]);
        let columns: Vec<u32> = red.map(|(index, _)| index % width).collect();
        let middle = columns.iter().sum::<u32>() / columns.len() as u32;
        assert!(middle.abs_diff(width / 2) < 30 && width < 2 * height, "no strip may be left for the panel");
        columns.len()
    };
    let before = red_pixels("carom-1.png");
    desktop.xdotool("click --repeat 5 4 sleep 1");
    assert!(before > 2000 && red_pixels("carom-2.png") > 2 * before);
    desktop.xdotool("key f key space");
    desktop.title("a pause", |title, _| title.contains("paused"));

    desktop.point(MIDDLE, "mousedown 1");
    [50, 100, 200].into_iter().for_each(|right| desktop.point([MIDDLE[0] + right, MIDDLE[1]], ""));
    desktop.xdotool("sleep 0.5 mouseup 1 sleep 0.3 key 2");
    // The first place is taken, and the second is free.
    desktop.point([MIDDLE[0] + 190, MIDDLE[1]], "click 1");
    desktop.point([MIDDLE[0] - 200, MIDDLE[1]], "click 1");
    desktop.title("a new ball", |title, _| title.contains("2 balls"));
    let saved = std::fs::read_to_string(desktop.save("s", "carom-1.toml")).unwrap();
    let scene = carom::Recipe::parse(&saved, "saved.toml".as_ref()).unwrap().build(&Default::default()).unwrap();
    let places: Vec<_> = scene.balls.iter().map(|ball| ball.position.x.round()).collect();
    assert_eq!(places, [17.0, 3.0]);
}

#[test]
fn a_saved_scene_reloads_and_its_collision_can_be_jumped_to() {
    let desktop = Desktop::open("scene.toml", STILL);
    desktop.title("a start", |_, time| time > 0.2);
    desktop.xdotool("key space");
    desktop.title("a pause", |title, _| title.contains("paused"));
    let save = |text: &str| std::fs::write(desktop.folder.path().join("scene.toml"), format!("{STILL}{text}")).unwrap();
    save("typo = 1");
    desktop.title("the error", |title, _| title.contains("error"));
    save("[[ball]]\nposition = [2.5, 10]\nvelocity = [0.1, 0]");
    desktop.title("the new scene", |title, time| title.contains("2 balls") && title.contains("paused") && time == 0.0);
    desktop.xdotool("key n");
    desktop.title("the collision", |_, time| time == 60.0);
    desktop.xdotool("key Up");
    let snapshot = carom::formats::Checkpoint::read(&desktop.save("k", "carom-1.carom")).unwrap().snapshot;
    assert!((carom::measure::Gauge::read(&snapshot).kinetic_energy - 1.25 * 0.005).abs() < 1e-15);
}

#[test]
fn dialogs_save_open_and_record() {
    let desktop = Desktop::open("cradle --adapter 0", "");
    desktop.title("a start", |_, time| time > 0.2);
    let saved = desktop.choose("ctrl+s", "my cradle").with_extension("toml");
    let saved = wait_for("the scene", || std::fs::read_to_string(&saved).ok());
    assert!(saved.contains("an impulse crosses a row") && saved.contains("playback_speed = 1"), "{saved}");
    desktop.choose("ctrl+s", "my cradle");
    desktop.title("a refusal to replace it unasked", |title, _| title.contains("error"));
    desktop.choose("ctrl+o", "my cradle.toml");
    desktop.title("the saved scene", |title, _| title.contains("my cradle.toml") && !title.contains("error"));

    let film = desktop.choose("ctrl+r", "film.gif");
    let start = desktop.title("the clock", |_, _| true);
    desktop.title("some of the film", |_, time| time > start + 1.5);
    desktop.xdotool("key ctrl+r");
    let film = wait_for("the film", || std::fs::File::open(&film).ok());
    assert!(gif::Decoder::new(film).unwrap().into_iter().count() > 5);

    std::fs::remove_file(desktop.folder.path().join("zenity")).unwrap();
    desktop.title("a word about the missing dialog", |title, _| {
        desktop.xdotool("key ctrl+o sleep 0.3");
        title.contains("error")
    });
}
