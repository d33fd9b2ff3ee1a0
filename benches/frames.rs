//! What a program pays for advancing a frame at a time, and for editing in each frame.
//!
//!     cargo bench --bench frames

use std::time::Instant;

use carom::glam::{DVec2, dvec2};
use carom::{Ball, Edit, Error, Options, Overrides, Recipe, Result, Simulation};

const FRAME: f64 = 1.0 / 60.0;
const ROUNDS: usize = 5;
const EDITS_A_FRAME: u32 = 500;

fn start(scene: &str, balls: u64) -> Result<Simulation> {
    let scene = Recipe::builtin(scene)?.build(&Overrides { balls: Some(balls), ..Overrides::default() })?;
    let mut simulation = Simulation::new(scene, &Options::default())?;
    simulation.advance_to(5.0)?;
    Ok(simulation)
}

/// The median time of 60 calls a time unit, over that of one long call.
fn frames_over_one_call(scene: &str, balls: u64) -> Result<f64> {
    let mut whole = start(scene, balls)?;
    let mut framed = start(scene, balls)?;
    let frames = 120_000_000 / balls;
    let mut ratios = [0.0; ROUNDS];
    for ratio in &mut ratios {
        let clock = Instant::now();
        let now = whole.time();
        whole.advance_to(now + frames as f64 * FRAME)?;
        let once = clock.elapsed();
        (1..=frames).try_for_each(|frame| framed.advance_to(now + frame as f64 * FRAME))?;
        *ratio = clock.elapsed().div_duration_f64(once) - 1.0;
    }
    ratios.sort_by(f64::total_cmp);
    Ok(ratios[ROUNDS / 2])
}

/// The milliseconds of each frame of a game that edits, advances and then reads every ball.
fn game(scene: &str, balls: u64) -> Result<Vec<f64>> {
    let mut game = start(scene, balls)?;
    let mut shown = Vec::new();
    let mut count = 0u32;
    let mut frame = || {
        let clock = Instant::now();
        for _ in 0..EDITS_A_FRAME {
            count += 1;
            let scattered = (f64::from(count) * dvec2(0.754_877_666, 0.569_840_291)).fract();
            let id = count.wrapping_mul(2_654_435_761) % balls as u32;
            let place = scattered * game.world().size;
            let edit = match count % 8 {
                0 => Edit::Remove(id),
                1..4 if game.ball_count() < balls as usize => Edit::Add(Ball { position: place, ..Ball::default() }),
                4 => Edit::Move(id, place),
                5 => Edit::Stir { centre: place, radius: 3.0, velocity: 0.1 * DVec2::from_angle(count.into()) },
                _ => Edit::Push(id, 0.3 * DVec2::from_angle(count.into())),
            };
            match game.edit(&edit) {
                Ok(()) | Err(Error::NoRoom(_) | Error::NoSuchBall(_)) => {}
                Err(error) => return Err(error),
            }
        }
        game.advance_to(game.time() + FRAME)?;
        game.copy_balls(&mut shown);
        Ok(1e3 * clock.elapsed().as_secs_f64())
    };
    (0..1000).map(|_| frame()).collect()
}

fn main() -> Result<()> {
    println!("scene       balls  60 calls a time unit, over one long call");
    for scene in ["gas", "classic"] {
        for balls in [100, 1000, 10_000, 100_000] {
            println!("{scene:8} {balls:8} {:5.2}", frames_over_one_call(scene, balls)?);
        }
    }
    println!("\nscene       balls  ms a frame with {EDITS_A_FRAME} edits: median, worst");
    for scene in ["gas", "classic"] {
        let mut times = game(scene, 50_000)?;
        times.sort_by(f64::total_cmp);
        println!("{scene:8} {:8} {:5.1} {:5.1}", 50_000, times[times.len() / 2], times[times.len() - 1]);
    }
    Ok(())
}
