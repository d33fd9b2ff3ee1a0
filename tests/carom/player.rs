//! Playing, editing and rewinding, with no window and no clock.

use carom::glam::{DVec2, dvec2};
use carom::player::{Exchange, Player, Watcher};
use carom::{Backend, Ball, Collision, Edit, Error, Options, Overrides, Scene, World};

use crate::common::{ball, builtin, on, run, until};

fn player(scene: Scene, options: &Options) -> Player {
    Player::new(scene.try_into().unwrap(), 2.0, options).unwrap()
}

fn gas() -> Scene {
    builtin("gas", 200, Overrides::default())
}

fn play(player: &mut Player, ticks: u32) {
    (0..ticks).for_each(|_| player.tick(0.125, &mut ()).unwrap());
}

fn seek(player: &mut Player, time: f64) -> u64 {
    player.seek(time).unwrap();
    play(player, 1);
    assert!(player.simulation().time() == time && !player.is_busy());
    player.simulation().state_hash()
}

#[test]
fn ticks_give_the_bits_of_one_run_and_a_pause_holds() {
    let mut player = player(gas(), &Options::default());
    player.set_check(true).unwrap();
    play(&mut player, 20);
    player.set_paused(true);
    play(&mut player, 5);
    player.step(0.25);
    player.step(0.25);
    play(&mut player, 5);
    assert_eq!(player.simulation().state_hash(), run(&gas(), &Options::default(), until(6.0)).state_hash());
    assert!(player.simulation().time() == 6.0 && player.is_paused() && player.agrees() == Some(true));
}

#[test]
fn rewinding_replays_edits_and_a_new_edit_replaces_the_future() {
    let mut player = player(gas(), &Options::default());
    play(&mut player, 10);
    player.edit(Edit::Heat(4.0)).unwrap();
    play(&mut player, 10);
    player.edit(Edit::Remove(7)).unwrap();
    // Long enough for the snapshots to be thinned out.
    play(&mut player, 780);
    let end = player.simulation().state_hash();
    assert_eq!(seek(&mut player, 2.0), run(&gas(), &Options::default(), until(2.0)).state_hash());
    assert_eq!((seek(&mut player, 200.0), player.simulation().ball_count()), (end, 199));

    seek(&mut player, 3.0);
    player.edit(Edit::Heat(0.5)).unwrap();
    assert_eq!(player.end(), 3.0);
    assert!(seek(&mut player, 200.0) != end && player.simulation().ball_count() == 200);
}

#[test]
fn it_goes_to_the_next_collision_and_tells_what_was_exchanged() {
    let balls = vec![ball(2.0, 5.0, 0.1, 0.0), Ball { mass: 3.0, ..ball(9.0, 5.0, 0.0, 0.0) }];
    let mut player = player(Scene::new(World::walled(dvec2(20.0, 10.0)), balls), &Options::default());
    player.go_to_next_collision();
    play(&mut player, 9);
    let Exchange { before, after, impulse, .. } = player.exchange().unwrap();
    let wanted = [0.1, 0.0, -0.05, 0.05].map(|vx| DVec2::X * vx);
    assert!([before, after].concat().iter().zip(wanted).all(|(got, wanted)| got.distance(wanted) < 1e-15));
    assert!((player.simulation().time() - 60.0).abs() < 1e-12 && (impulse - 0.15).abs() < 1e-15 && !player.is_busy());
}

#[test]
fn a_watcher_sees_collisions_and_can_cut_a_tick_short() {
    struct Counter(u64);
    impl Watcher for Counter {
        fn is_out_of_time(&self) -> bool {
            self.0 >= 5
        }

        fn collision(&mut self, collision: &Collision) {
            self.0 += u64::from(matches!(collision.partner, carom::Partner::Ball(_)));
        }
    }
    let balls = vec![ball(2.0, 5.0, 1.0, 0.0), ball(8.0, 5.0, -1.0, 0.0)];
    let mut player = player(Scene::new(World::walled(dvec2(10.0, 10.0)), balls), &Options::default());
    player.tick(1e9, &mut Counter(0)).unwrap();
    assert_eq!(player.simulation().ball_collisions(), 5);
}

#[test]
fn a_jam_pauses_and_a_scene_that_the_backend_cannot_run_goes_to_cpu() {
    let row = vec![ball(0.5, 5.0, 1.0, 0.0), ball(1.5, 5.0, 0.0, 0.0), ball(2.5, 5.0, 0.0, 0.0)];
    let mut player = player(Scene::new(World::walled(dvec2(3.0, 10.0)), row), &on(Backend::GpuResident));
    assert!(matches!(player.tick(1.0, &mut ()), Err(Error::Jam { .. })) && !player.is_busy());
    player.restart(builtin("galton", 50, Overrides::default()).try_into().unwrap()).unwrap();
    assert!(player.set_options(&on(Backend::GpuResident)).is_err() && player.simulation().backend() == Backend::Cpu);
}
