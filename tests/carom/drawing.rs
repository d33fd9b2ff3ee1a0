use carom::glam::{DVec2, dvec2, uvec2};
use carom::render::{Camera, Coloring, Discs, Offscreen, Paint, Painter, Picture, Style};
use carom::{Backend, Ball, Color, Options, Overrides, Scene, World};

use crate::common::{ball, builtin, carom, command, gpu, on, run, text, until};

const RED: Color = Color([255, 0, 0]);

/// The area in pixels and the centre of all that is red, with half-covered pixels counting half.
fn red_patch(scene: &Scene, time: f64, camera: Camera) -> (f64, DVec2) {
    let picture = Picture::new(&run(scene, &Options::default(), until(time)), camera, &Default::default());
    let pixels = Offscreen::new(&gpu(), camera.size).unwrap().draw(&picture).unwrap();
    let mut area = 0.0;
    let mut moment = DVec2::ZERO;
    for (index, pixel) in (0..).zip(pixels.chunks(4)).filter(|(_, pixel)| pixel[0] > pixel[2]) {
        let cover = (f64::from(pixel[0]) - 20.0) / 235.0;
        area += cover;
        moment += (uvec2(index % camera.size.x, index / camera.size.x).as_dvec2() + 0.5) * cover;
    }
    (area, moment / area)
}

#[test]
fn a_ball_is_drawn_where_it_has_flown_at_its_size() {
    let world = World { gravity: 2.0, ..World::walled(dvec2(20.0, 10.0)) };
    let scene = Scene::new(world, vec![Ball { color: RED, radius: 1.5, ..ball(4.0, 8.0, 3.0, 0.0) }]);
    let camera = Camera::fitting(&scene.world, uvec2(333, 200));
    let (area, centre) = red_patch(&scene, 2.0, camera);
    assert!((area / (std::f64::consts::PI * (1.5 * camera.zoom).powi(2)) - 1.0).abs() < 0.005, "{area}");
    assert!(centre.distance(camera.pixel(dvec2(10.0, 4.0))) < 0.05, "{centre}");
    assert!(centre.y > 100.0, "y is up");
}

#[test]
fn a_ball_is_steady_far_from_the_origin_after_a_long_flight() {
    let scene = Scene::new(World::periodic(DVec2::splat(1e7)), vec![Ball { color: RED, ..ball(0.3, 9e6, 1e6, 0.0) }]);
    let camera = Camera { centre: dvec2(5e6, 9e6), zoom: 100.0, size: uvec2(200, 200) };
    assert!(red_patch(&scene, 25.0, camera).1.distance(dvec2(130.0, 100.0)) < 0.05);
}

#[test]
fn a_ball_on_a_periodic_edge_shows_on_both_sides() {
    let scene = Scene::new(World::periodic(DVec2::splat(4.0)), vec![Ball { color: RED, ..ball(0.0, 2.0, 0.0, 0.0) }]);
    assert!(
        red_patch(&scene, 0.0, Camera::fitting(&scene.world, uvec2(200, 200))).1.distance(DVec2::splat(100.0)) < 0.5
    );
}

#[test]
fn balls_smaller_than_a_pixel_keep_their_area_wherever_they_lie() {
    let camera = Camera { centre: DVec2::splat(50.0), zoom: 1.0, size: uvec2(64, 64) };
    let areas = [0.0, 0.25, 0.5].map(|offset| {
        let scene = Scene::new(
            World::walled(DVec2::splat(100.0)),
            vec![Ball { color: RED, ..ball(50.0 + offset, 50.0 + offset, 0.0, 0.0) }],
        );
        red_patch(&scene, 0.0, camera).0
    });
    assert!(areas.iter().all(|area| (area / std::f64::consts::FRAC_PI_4 - 1.0).abs() < 0.15), "{areas:?}");
}

#[test]
fn colours_can_show_speed() {
    let scene = Scene::new(World::walled(DVec2::splat(4.0)), vec![ball(1.0, 2.0, 0.0, 0.0), ball(3.0, 2.0, 0.0, 2.2)]);
    let simulation = run(&scene, &Options::default(), until(0.0));
    let camera = Camera::fitting(&scene.world, uvec2(64, 64));
    let paint = Painter::new(Style { coloring: Coloring::Speed, ..Style::default() }).paint(&simulation);
    let pixels = Offscreen::new(&gpu(), camera.size).unwrap().draw(&Picture::new(&simulation, camera, &paint)).unwrap();
    for (x, speed) in [(16, 0.0), (48, 2.2)] {
        assert_eq!(pixels[4 * (32 * 64 + x)..][..3], Paint::shade((speed / paint.top) as f32).0);
    }
}

#[test]
fn discs_straight_from_the_gpu_look_like_the_snapshot() {
    let scene = builtin("classic", 300, Overrides { periodic: Some(true), ..Overrides::default() });
    let camera = Camera::fitting(&scene.world, uvec2(300, 200));
    let mut discs = Discs::new(&gpu());
    let mut canvas = Offscreen::new(&gpu(), camera.size).unwrap();
    // The second opens a device of its own.
    for options in [on(Backend::GpuResident), Backend::GpuResident.into(), on(Backend::Cpu)] {
        let simulation = run(&scene, &options, until(9.0));
        discs.update(&simulation).unwrap();
        let pictures = [
            Picture::of_discs(&discs, &scene.world, 9.0, camera),
            Picture::new(&simulation, camera, &Paint::default()),
        ];
        let [straight, usual] = pictures.map(|picture| canvas.draw(&picture).unwrap());
        // Where the soft edges of two balls overlap, their order shows.
        let unlike = straight.iter().zip(&usual).filter(|(a, b)| a.abs_diff(**b) > 40).count();
        assert!(unlike < 20 && usual.chunks(4).filter(|pixel| pixel[1] > 60).count() > 3000, "{options:?}: {unlike}");
    }
}

#[test]
fn films_have_a_frame_for_each_step() {
    let folder = tempfile::tempdir().unwrap();
    let arguments =
        "render cradle --time 1 --speed 1 --fps 10 --size 65,40 --trails --arrows --color collision-rate --out";
    assert!(carom(folder.path(), &format!("{arguments} a.gif")).status.success());
    assert_eq!(
        gif::Decoder::new(std::fs::File::open(folder.path().join("a.gif")).unwrap()).unwrap().into_iter().count(),
        11
    );
    let output = command(folder.path(), &format!("{arguments} a.mp4")).env("PATH", "").output().unwrap();
    assert!(
        text(&output.stderr).contains("needs the program ffmpeg") && !folder.path().join("a.mp4").exists(),
        "{output:?}"
    );
}

#[test]
fn an_mp4_names_its_codec_and_keeps_its_colours() {
    let folder = tempfile::tempdir().unwrap();
    let scene = "version = 1\n[box]\nsize = [2, 2]\n[[ball]]\nposition = [1, 1]\nradius = 0.9\ncolor = '#20c040'";
    std::fs::write(folder.path().join("green.toml"), scene).unwrap();
    assert!(carom(folder.path(), "render green.toml --time 0.1 --size 65,65 --out a.mp4").status.success());
    let ask = |program: &str, arguments: &str| {
        let output = std::process::Command::new(program).current_dir(&folder).args(arguments.split(' ')).output();
        output.expect("this test needs ffmpeg (Debian, Ubuntu: ffmpeg)").stdout
    };
    let stream =
        ask("ffprobe", "-v error -show_entries stream=codec_name,color_space,color_primaries -of csv=p=0 a.mp4");
    assert_eq!(text(&stream).trim(), "h264,bt709,bt709");
    // As a player decodes a film that says so.
    let pixels =
        ask("ffmpeg", "-v error -i a.mp4 -vf scale=in_color_matrix=bt709 -frames:v 1 -f rawvideo -pix_fmt rgb24 -");
    let middle = &pixels[3 * (33 * 66 + 33)..][..3];
    assert!(middle.iter().zip([0x20, 0xc0, 0x40]).all(|(got, wanted)| got.abs_diff(wanted) <= 4), "{middle:?}");
}

#[test]
fn a_picture_has_its_scenes_overlays_and_can_carry_the_caption() {
    let folder = tempfile::tempdir().unwrap();
    let bright_above_the_box = |options: &str| {
        let output = carom(folder.path(), &format!("render pi --time 12 --size 640,480 --out a.png {options}"));
        assert!(output.status.success(), "{output:?}");
        let (_, pixels) = read_png(&folder.path().join("a.png"));
        pixels[..4 * 640 * 140].chunks(4).filter(|pixel| pixel[0] > 128).count()
    };
    let [plain, counter, caption, light] =
        ["--plain", "--adapter 0", "--plain --caption", "--plain --theme light"].map(bright_above_the_box);
    assert!(plain == 0 && counter > 500 && caption > 500 && light == 640 * 140, "{plain} {counter} {caption} {light}");
}

#[test]
fn a_spoke_shows_how_far_a_ball_has_turned() {
    let spinning = Ball { color: RED, radius: 1.5, spin: std::f64::consts::FRAC_PI_2, ..ball(2.0, 2.0, 0.0, 0.0) };
    let scene = Scene::new(World::walled(DVec2::splat(4.0)), vec![spinning]);
    let camera = Camera::fitting(&scene.world, uvec2(64, 64));
    let mut painter = Painter::default();
    for (time, spoke) in [(0.0, DVec2::X), (1.0, DVec2::Y), (3.0, DVec2::NEG_Y)] {
        let simulation = run(&scene, &Options::default(), until(time));
        let picture = Picture::new(&simulation, camera, &painter.paint(&simulation));
        let pixels = Offscreen::new(&gpu(), camera.size).unwrap().draw(&picture).unwrap();
        let red = [spoke, -spoke]
            .map(|way| camera.pixel(2.0 + way).as_uvec2())
            .map(|at| pixels[4 * (64 * at.y + at.x) as usize]);
        assert!(red[0] < 100 && red[1] == 255, "{time}: {red:?}");
    }
}

#[test]
fn a_device_without_compute_shaders_draws_the_same() {
    use carom::wgpu;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor =
        wgpu::DeviceDescriptor { required_limits: wgpu::Limits::downlevel_webgl2_defaults(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let simulation = run(&builtin("pile", 100, Overrides::default()), &Options::default(), until(3.0));
    let camera = Camera::fitting(simulation.world(), uvec2(300, 200));
    let picture = Picture::new(&simulation, camera, &Paint::default());
    let [plain, usual] = [carom::Gpu::lend(device, queue), gpu()]
        .map(|gpu| Offscreen::new(&gpu, camera.size).unwrap().draw(&picture).unwrap());
    assert!(plain.iter().zip(usual).all(|(a, b)| a.abs_diff(b) <= 2));
    // A driver must outlive the threads that have used it.
    std::mem::forget(instance);
}

#[test]
fn an_arc_is_drawn_as_a_thin_line_between_its_angles() {
    let arc = carom::Obstacle {
        ends: [DVec2::splat(2.0); 2],
        radius: 1.5,
        hollow: true,
        arc: Some([135.0, 45.0]),
        ..Default::default()
    };
    let scene = Scene::new(World { obstacles: vec![arc], ..World::walled(DVec2::splat(4.0)) }, Vec::new());
    let camera = Camera::fitting(&scene.world, uvec2(200, 200));
    let picture = Picture::new(&scene.try_into().unwrap(), camera, &Paint::default());
    let pixels = Offscreen::new(&gpu(), camera.size).unwrap().draw(&picture).unwrap();
    let is_drawn = |way: DVec2| {
        let at = camera.pixel(2.0 + 1.5 * way).as_uvec2();
        pixels[4 * (200 * at.y + at.x) as usize] > 60
    };
    assert_eq!(
        [DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y, -0.9 * DVec2::Y].map(is_drawn),
        [true, false, true, true, false]
    );
}

/// Its width and height, and its rows of RGBA bytes.
pub fn read_png(path: &std::path::Path) -> ([u32; 2], Vec<u8>) {
    let mut picture = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    let frame = picture.next_frame(&mut pixels).unwrap();
    ([frame.width, frame.height], pixels)
}
