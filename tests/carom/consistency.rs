//! One scene gives one result, bit for bit, however it is computed.

use carom::glam::DVec2;
use carom::measure::Gauge;
use carom::{Backend, Collision, Goal, Options, Overrides, Scene, Simulation, World};

use crate::common::{ball, builtin, collisions, command, on, run, text, until};
use crate::conservation::assert_contacts_are_exact;

pub fn result(simulation: &Simulation) -> (u64, Gauge) {
    (simulation.state_hash(), Gauge::read(simulation))
}

/// Checks every way to compute the scene against the reference.
fn all_agree(scene: &Scene, goal: Goal) {
    let reference = run(scene, &on(Backend::Reference), goal);
    assert!(reference.ball_collisions() as usize > scene.balls.len(), "too little happened");
    assert_contacts_are_exact(scene, reference.time(), 5000);
    let step = reference.time() / 37.0;
    let variants = [
        on(Backend::Gpu),
        on(Backend::GpuResident),
        Options { tile_balls: Some(40), ..on(Backend::Gpu) },
        Options { threads: Some(1), ..on(Backend::Cpu) },
        Options { threads: Some(2), step: Some(step), ..on(Backend::Cpu) },
        Options { threads: Some(7), step: Some(step / 50.0), ..on(Backend::Cpu) },
        Options { threads: Some(7), tile_balls: Some(20), ..on(Backend::Cpu) },
    ];
    for options in variants {
        let simulation = run(scene, &options, goal);
        assert_eq!(result(&simulation), result(&reference), "{options:?}");
        let profile = simulation.profile();
        assert!(profile.handed_over() < 0.5, "the CPU did most of the work: {profile:?}");
        assert!(
            options.tile_balls.is_none() || profile.tile_runs - profile.tile_reruns > profile.windows,
            "tiles were not used: {profile:?}"
        );
    }
}

#[test]
fn five_thousand_mixed_balls_after_fifty_collisions_each() {
    all_agree(&builtin("classic", 5000, Overrides::default()), collisions(125_000));
}

#[test]
fn walled_and_periodic_elastic_and_inelastic() {
    for (periodic, restitution) in [(true, 1.0), (true, 0.6), (false, 0.8), (false, 0.0)] {
        let overrides = Overrides { periodic: Some(periodic), restitution: Some(restitution), ..Overrides::default() };
        all_agree(&builtin("classic", 700, overrides), collisions(12_000));
    }
}

#[test]
fn under_gravity() {
    for (periodic, restitution) in [(false, 1.0), (true, 0.3)] {
        let periodic = Some(periodic);
        let restitution = Some(restitution);
        all_agree(
            &builtin("classic", 600, Overrides { periodic, restitution, gravity: Some(2.0), ..Overrides::default() }),
            until(7.0),
        );
    }
}

#[test]
fn a_lattice_full_of_simultaneous_events() {
    for world in [World::walled, World::periodic] {
        let site = |index: u32| {
            let column = index % 24;
            let row = index / 24;
            let sign = |count: u32| f64::from(count % 3) - 1.0;
            ball(0.75 + 1.5 * f64::from(column), 0.75 + 1.5 * f64::from(row), sign(column), sign(row + column / 6))
        };
        let scene = Scene::new(world(DVec2::splat(36.0)), (0..576).map(site).collect());
        let mut times = Vec::new();
        let mut simulation = Simulation::new(scene.clone(), &Options::default()).unwrap();
        simulation.advance_with(until(8.0), |collision| times.push(collision.time)).unwrap();
        assert!(times.windows(2).filter(|pair| pair[0] == pair[1]).count() > 500);
        all_agree(&scene, until(8.0));
    }
}

#[test]
fn a_cluster_that_spills_over_the_corner_of_a_vast_periodic_box() {
    let scene = crate::common::scene(
        "[box]\nsize = [1e9, 1e9]\nperiodic = true\n[[group]]\ncount = 300\nregion = [[0, 0], [40, 40]]\ntemperature = 1",
    );
    let [reference, cpu, resident] =
        [Backend::Reference, Backend::Cpu, Backend::GpuResident].map(|backend| run(&scene, &on(backend), until(30.0)));
    assert_eq!([result(&cpu), result(&resident)], [result(&reference); 2]);
    assert!(cpu.profile().windows < 200, "{:?}", cpu.profile());
}

#[test]
fn clusters_that_lie_far_apart_get_tiles_of_their_own() {
    let cluster = |[x, y]: [u32; 2]| {
        format!("[[group]]\ncount = 200\nregion = [[{x}, {y}], [{}, {}]]\ntemperature = 1\n", x + 20, y + 20)
    };
    for periodic in [false, true] {
        let clusters = [[0, 0], [100_000_000, 0], [0, 100_000_000]].map(cluster).concat();
        let scene = crate::common::scene(&format!("[box]\nsize = [2e8, 2e8]\nperiodic = {periodic}\n{clusters}"));
        let [reference, cpu, gpu] =
            [Backend::Reference, Backend::Cpu, Backend::Gpu].map(|backend| run(&scene, &on(backend), until(9.0)));
        assert_eq!([result(&cpu), result(&gpu)], [result(&reference); 2]);
        assert!(cpu.profile().tile_runs >= 3 * cpu.profile().windows, "{:?}", cpu.profile());
    }
}

#[test]
fn short_frames_change_neither_the_state_nor_the_collisions() {
    let scene = builtin("classic", 3000, Overrides { restitution: Some(0.9), ..Overrides::default() });
    let log = |frames: u32, options: &Options| {
        let mut simulation = Simulation::new(scene.clone(), options).unwrap();
        let mut log = Vec::<Collision>::new();
        for frame in 1..=frames {
            simulation
                .advance_with(until(f64::from(frame) * 4.0 / f64::from(frames)), |collision| log.push(*collision))
                .unwrap();
        }
        (result(&simulation), log, simulation.profile().windows)
    };
    let whole = log(1, &on(Backend::Gpu));
    let framed = log(1024, &Options { threads: Some(2), ..Options::default() });
    assert_eq!(whole.0, result(&run(&scene, &Options::default(), until(4.0))));
    let resident = log(64, &on(Backend::GpuResident));
    assert!([&framed, &resident].iter().all(|other| whole.0 == other.0 && whole.1 == other.1));
    assert!(framed.2 < 100, "frames should share windows, but there were {}", framed.2);
}

#[test]
fn gpu_and_cpu_agree_on_a_million_balls() {
    let scene = builtin("gas", 1_000_000, Overrides::default());
    let [cpu, gpu, resident] =
        [Backend::Cpu, Backend::Gpu, Backend::GpuResident].map(|backend| run(&scene, &on(backend), until(2.0)));
    assert_eq!([result(&gpu), result(&resident)], [result(&cpu); 2]);
    assert_eq!(resident.profile().handed_over_windows, 0);
    assert!(gpu.ball_collisions() > 1_500_000);
    assert_eq!(gpu.profile().cpu_broad_phase_balls, 0, "the CPU redid the GPU's work");
}

#[test]
#[cfg(target_os = "linux")]
fn vulkan_and_gl_agree() {
    let folder = tempfile::tempdir().unwrap();
    for (variable, name) in [("vulkan", "on Vulkan"), ("gl", "on Gl")] {
        for backend in ["gpu", "gpu-resident"] {
            let mut compare = command(folder.path(), &format!("compare --backend {backend} --against cpu --periodic"));
            let output = compare.env("WGPU_BACKEND", variable).output().unwrap();
            let remedy =
                "this needs a driver for each (Debian, Ubuntu: mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri)";
            assert!(output.status.success() && text(&output.stdout).contains(name), "{output:?}\n{remedy}");
        }
    }
}

#[test]
fn every_vector_width_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let in_use = |width: &str| {
        let devices = text(&command(folder.path(), "devices").env("CAROM_SIMD", width).output().unwrap().stdout);
        devices.split([',', ':']).nth(2).unwrap().trim().to_owned()
    };
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && !cfg!(target_feature = "avx2") {
        assert!(in_use("avx2") == "avx2" && in_use("baseline") != "avx2" && in_use("baseline") != in_use(""));
    }
    for width in ["baseline", "avx2"] {
        println!("{width} runs on {}", in_use(width));
        let arguments =
            "compare --backend cpu --balls 2500 --collisions 20000 --restitution 0.8 --gravity 0.1 --periodic";
        assert!(
            command(folder.path(), arguments).env("CAROM_SIMD", width).output().unwrap().status.success(),
            "{width}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn vulkans_validation_layers_report_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [
        "compare --backend gpu --against cpu --collisions 5000",
        "compare --backend gpu-resident --against cpu --collisions 5000",
        "run gas --backend gpu-resident --balls 5000 --time 5",
    ] {
        let mut command = command(folder.path(), arguments);
        command.envs([
            ("WGPU_BACKEND", "vulkan"),
            ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
            ("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"),
            ("VK_LOADER_DEBUG", "layer"),
        ]);
        let output = command.output().unwrap();
        let all = text(&output.stdout) + &text(&output.stderr);
        let is_loaded = all.lines().any(|line| line.contains("Insert") && line.contains("KHRONOS_validation"));
        assert!(is_loaded, "install the layers (Debian, Ubuntu: vulkan-validationlayers)");
        assert!(output.status.success() && !all.contains("Validation Error") && !all.contains("SYNC-"), "{all}");
    }
}
