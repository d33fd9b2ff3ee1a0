//! What is particular to `gpu-resident`.

use carom::measure::{Gauge, Summary};
use carom::{Backend, Error, Gpu, Options, Overrides, Simulation, wgpu};

use crate::common::{builtin, collisions, on, run, scene, until};
use crate::consistency::result;

#[test]
fn a_hundred_thousand_balls_stay_on_the_gpu_for_twenty_collisions_each() {
    let scene = builtin("gas", 100_000, Overrides::default());
    let [cpu, resident] = [Backend::Cpu, Backend::GpuResident].map(|backend| run(&scene, &on(backend), until(9.0)));
    assert_eq!(result(&resident), result(&cpu));
    let profile = resident.profile();
    let count = resident.ball_collisions();
    assert!(count > 1_000_000 && profile.handed_over_windows == 0, "{count} {profile:?}");
    assert!(profile.path_rebuilds <= 5 * count && profile.pair_tests <= 20 * count, "{profile:?}");
    assert!(profile.windows >= 5 * profile.round_trips && profile.gpu_memory <= 400 * 100_000, "{profile:?}");
    assert!(profile.dispatches <= 32 * profile.windows, "{profile:?}");
    assert_eq!(profile.bytes_uploaded, 64 * 100_000);
}

#[test]
fn species_and_walls_keep_their_own_restitutions() {
    let scene = scene(
        "restitution = 0.9\ngravity = -0.2\n[box]\nsize = [60, 40]\n[wall.left]\nrestitution = 0.2\n[wall.top]\nrestitution = 1
        [[group]]\nspecies = 'a'\ncount = 300\nradius = 0.3\ntemperature = 2
        [[group]]\nspecies = 'b'\ncount = 200\nradius = 0.9\nmass = 7\ntemperature = 2
        [[pair]]\nspecies = ['a', 'b']\nrestitution = 0.5",
    );
    let options = [on(Backend::Cpu), Options { step: Some(0.1), ..on(Backend::GpuResident) }];
    let [cpu, resident] = options.map(|options| run(&scene, &options, until(20.0)));
    assert_eq!(result(&resident), result(&cpu));
    assert!(resident.profile().handed_over() < 0.2 && resident.profile().windows >= 200, "{:?}", resident.profile());
}

#[test]
fn a_window_that_the_gpu_cannot_finish_is_handed_over() {
    // One blow runs down a row of 500 touching balls in no time.
    let row = (0..500).map(|index| format!("[[ball]]\nposition = [{}, 5]\n", 10 + index)).collect::<String>();
    let scene = scene(&format!("[box]\nsize = [600, 10]\n[[ball]]\nposition = [5, 5]\nvelocity = [1, 0]\n{row}"));
    let [cpu, resident] = [Backend::Cpu, Backend::GpuResident].map(|backend| run(&scene, &on(backend), until(50.0)));
    assert_eq!((result(&resident), resident.ball_collisions()), (result(&cpu), 500));
    let share = resident.profile().handed_over();
    assert!(share > 0.0 && share < 1.0, "{share}");
}

#[test]
fn nearly_empty_windows_are_left_to_the_cpu_even_while_collisions_are_watched() {
    let scene = scene(
        "[box]\nsize = [20, 20]\nperiodic = [true, true]\n[[ball]]\nposition = [5, 5]\nvelocity = [500, 0]
        [[ball]]\nposition = [5, 15]",
    );
    let mut simulation = Simulation::new(scene, &on(Backend::GpuResident)).unwrap();
    simulation.advance_with(until(10.0), |_| {}).unwrap();
    let profile = simulation.profile();
    assert!(profile.windows - profile.handed_over_windows < 100, "{profile:?}");
}

/// With no optional feature, and the limits that WebGPU promises.
fn plain_device() -> (wgpu::Device, Gpu) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).expect("install a Vulkan driver");
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    (device.clone(), Gpu::lend(device, queue))
}

#[test]
fn plain_webgpu_runs_smooth_and_rough_worlds_in_integers() {
    let plain = Options { gpu: Some(plain_device().1), ..Backend::GpuResident.into() };
    let rough = Overrides { friction: Some(0.4), restitution: Some(0.9), gravity: Some(1.0), ..Overrides::default() };
    for overrides in [Overrides { periodic: Some(true), ..Overrides::default() }, rough] {
        let scene = builtin("classic", 2000, overrides);
        let [cpu, resident] = [&on(Backend::Cpu), &plain].map(|options| run(&scene, options, collisions(30_000)));
        assert_eq!(result(&resident), result(&cpu));
        assert!(resident.profile().handed_over() < 0.1, "{:?}", resident.profile());
    }
}

#[test]
fn numbers_too_small_for_the_integers_go_to_the_cpu() {
    let scene = scene(
        "[box]\nsize = [20, 20]\nperiodic = true\n[[ball]]\nposition = [5, 1e-170]\nvelocity = [1, 0]
        [[ball]]\nposition = [9, 0]",
    );
    let plain = Options { gpu: Some(plain_device().1), ..Backend::GpuResident.into() };
    let [cpu, resident] = [&on(Backend::Cpu), &plain].map(|options| run(&scene, options, until(4.0)));
    assert_eq!((result(&resident), resident.ball_collisions()), (result(&cpu), 1));
    assert!(resident.profile().handed_over_windows > 0);
}

#[test]
fn a_lost_device_replays_from_the_last_snapshot() {
    let scene = builtin("classic", 2000, Overrides { periodic: Some(true), ..Overrides::default() });
    for looks_first in [false, true] {
        let (device, gpu) = plain_device();
        let mut simulation = run(&scene, &Options { gpu: Some(gpu), ..Backend::GpuResident.into() }, collisions(5000));
        simulation.advance_to(simulation.time() + 1.0).unwrap();
        device.destroy();
        let expected = |time| result(&run(&scene, &on(Backend::Cpu), until(time)));
        if looks_first {
            assert_eq!(result(&simulation), expected(simulation.time()));
            assert_eq!(simulation.backend(), Backend::Cpu);
        }
        simulation.advance_to(simulation.time() + 1.0).unwrap();
        assert_eq!(result(&simulation), expected(simulation.time()));
        assert!(simulation.gpu_fault().is_some() && simulation.profile().handed_over_windows > 0);
        let summary = Summary::new(&simulation, &[Gauge::read(&simulation)], 1.0);
        assert_eq!((summary.backend, summary.adapter), (Backend::Cpu, None));
    }
}

#[test]
fn what_it_cannot_run_is_refused_by_name_and_run_by_auto() {
    let pegs = builtin("galton", 100, Overrides::default());
    let outcome = Simulation::new(pegs.clone(), &on(Backend::GpuResident)).map(drop);
    assert!(matches!(&outcome, Err(Error::Invalid(message)) if message.contains("obstacles")), "{outcome:?}");
    let auto = Options { backend: Backend::Auto, ..on(Backend::Gpu) };
    assert_eq!(run(&pegs, &auto, until(1.0)).backend(), Backend::Cpu);
}
