use std::fs;

use crate::common::{carom, command, summary, text};

const HEADER: &str = "x,y,vx,vy,radius,mass\n";

#[test]
fn bad_input_gets_one_message_and_exit_code_2() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("1,NaN,0,0,0.5,1", "in.csv --box 9", "in.csv, line 2: y is NaN"),
        ("1,1,0,0,0.5,1\n\n3,3,0,0,-0.5,1", "in.csv --box 9", "line 4: the radius is -0.5"),
        ("1,12,0,0,0.5,1", "in.csv --box 9", "line 2: (1, 12) is outside the 9 × 9 box"),
        ("1,1,fast,0,0.5,1", "in.csv --box 9", "line 2: 'vx' is 'fast'"),
        ("1,1,0,0,0.5,1", "in.csv", "--box"),
        ("1,1,0,0,0.5,1", "in.csv --box 9 --out in.csv", "is the input"),
        ("", "gas --restitution 1.5", "restitution is 1.5"),
        ("", "gas --restitution -0.1", "restitution is -0.1"),
        ("", "gas --balls 1000 --box 20", "too many balls for the box"),
        ("", "classic --balls 1000 --box 20", "too many balls for the box"),
        ("", "gas --balls 1e13", "would fit"),
        ("", "gas --balls 100 --box 50 --area-fraction 0.2", "contradict"),
        ("", "absent.csv", "cannot read absent.csv"),
        ("", "gass", "neither a file nor a built-in scene"),
        ("", "gas --out nowhere/end.csv", "cannot write nowhere/end.csv"),
        ("", "gas --threads 0", "0 threads"),
    ];
    for (rows, arguments, wanted) in cases {
        fs::write(folder.path().join("in.csv"), format!("{HEADER}{rows}\n")).unwrap();
        let output = carom(folder.path(), &format!("run --time 1 {arguments}"));
        let message = text(&output.stderr);
        assert!(message.contains(wanted) && message.lines().count() == 1, "{arguments}: {message}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{arguments}");
    }
}

#[test]
fn a_missing_adapter_fails_the_gpu_backend_only() {
    let folder = tempfile::tempdir().unwrap();
    let without_adapter =
        |arguments| command(folder.path(), arguments).env("WGPU_ADAPTER_NAME", "no such card").output().unwrap();
    let output = without_adapter("run --time 1 --backend gpu");
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("mesa-vulkan-drivers"), "{output:?}");
    assert!(without_adapter("run --time 1").status.success());
}

#[test]
#[cfg(target_os = "linux")]
fn bare_carom_runs_headless_without_a_display() {
    let output = carom(tempfile::tempdir().unwrap().path(), "");
    assert!(output.status.success() && text(&output.stderr).contains("headless on cpu"), "{output:?}");
    assert!(text(&output.stdout).contains("state_hash"));
}

#[test]
fn a_saved_state_reads_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "--balls 300 --box 60,40 --time 5 --out a.csv");
    summary(folder.path(), "a.csv --box 60,40 --time 0 --out b.tsv");
    let rows = |name: &str| -> Vec<String> {
        let text = fs::read_to_string(folder.path().join(name)).unwrap().replace('\t', ",");
        text.lines().map(|row| row.split_once(',').unwrap().1.into()).collect()
    };
    assert_eq!(rows("a.csv").len(), 301);
    assert_eq!(rows("a.csv"), rows("b.tsv"));
}

#[test]
fn the_warm_up_is_left_out_of_the_counts() {
    let folder = tempfile::tempdir().unwrap();
    let [first, rest, whole] =
        ["--time 2", "--warmup 2 --time 3", "--time 5"].map(|length| summary(folder.path(), &format!("gas {length}")));
    let count = |summary: &serde_json::Value| summary["ball_collisions"].as_u64().unwrap();
    assert_eq!((count(&first) + count(&rest), &rest["state_hash"]), (count(&whole), &whole["state_hash"]));
    assert_eq!(count(&summary(folder.path(), "gas --warmup 1 --collisions 1234")), 1234);
}

#[test]
fn render_bench_and_devices_work() {
    let folder = tempfile::tempdir().unwrap();
    assert!(carom(folder.path(), "render gas --time 1 --size 300,200 --out gas.png").status.success());
    let picture =
        png::Decoder::new(std::io::Cursor::new(fs::read(folder.path().join("gas.png")).unwrap())).read_info().unwrap();
    assert_eq!(picture.info().size(), (300, 200));
    let bench =
        carom(folder.path(), "bench --balls 100,400 --area-fraction 0.3 --seconds 0.01 --json --plot speed.svg");
    let report: serde_json::Value = serde_json::from_slice(&bench.stdout).unwrap();
    let cases = report["cases"].as_array().unwrap();
    assert!(cases.len() >= 6 && cases.iter().all(|case| case["same_bits"] == true));
    let table =
        |options: &str| text(&carom(folder.path(), &format!("bench --balls 100,4000 --seconds 0.01 {options}")).stdout);
    let plain = table("--backend cpu,gpu");
    assert!(plain.matches("×) ✓").count() == 2 && !plain.contains("resolve"), "{plain}");
    assert!(table("--backend cpu --stages").contains("resolve"));
    assert!(fs::read_to_string(folder.path().join("speed.svg")).unwrap().contains("polyline"));
    assert!(text(&carom(folder.path(), "devices").stdout).contains("): gpu"));
}
