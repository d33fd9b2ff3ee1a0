use clap::Args;

use super::arguments::{EngineArguments, SceneArguments, count, duration};
use super::progress::Progress;
use super::{Ending, say};
use crate::measure::compare;
use crate::{Backend, Goal, Options, Result, Simulation};

const BALLS: u64 = 5000;
const COLLISIONS_A_BALL: u64 = 50;

#[derive(Args)]
pub(super) struct Compare {
    /// The backend to check against
    #[arg(long, default_value = "reference")]
    against: Backend,
    /// How long to run [default: 50 collisions a ball]
    #[arg(long, value_name = "T", value_parser = duration, conflicts_with = "collisions")]
    time: Option<f64>,
    /// Instead of --time: stop after this many collisions between balls
    #[arg(long, value_name = "N", value_parser = count)]
    collisions: Option<u64>,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

impl Compare {
    pub fn execute(mut self) -> Result<Ending> {
        if self.scene.scene.is_none() && self.scene.size.is_none() {
            self.scene.balls.get_or_insert(BALLS);
        }
        let scene = self.scene.load()?.scene;
        let enough = self.time.is_none().then_some(scene.ball_count() as u64 * COLLISIONS_A_BALL / 2);
        let goal = Goal {
            time: self.time.map(|time| scene.time() + time),
            ball_collisions: self.collisions.or(enough).map(|count| scene.ball_collisions() + count),
            deadline: None,
        };
        let options = self.engine.options(Backend::Gpu);
        let mut ours = Simulation::resume(scene.clone(), &options)?;
        let mut theirs = Simulation::resume(scene, &Options { backend: self.against, ..options })?;
        let names = [&ours, &theirs].map(|simulation| match simulation.adapter() {
            Some(adapter) => format!("{} ({adapter})", simulation.backend()),
            None => simulation.backend().to_string(),
        });

        ours.check_step(goal)?;
        let progress = Progress::new(&ours, goal);
        while !ours.has_reached(goal) {
            let Some(deadline) = progress.tick(&ours) else { return Ok(Ending::Interrupted) };
            if let Some(difference) = compare([&mut ours, &mut theirs], Goal { deadline: Some(deadline), ..goal })? {
                drop(progress);
                say(format_args!("DIFFERENT after {} equal collisions. The next one is", difference.agreed))?;
                for (name, collision) in names.iter().zip(difference.collisions) {
                    say(format_args!(
                        "  on {name}: {}",
                        collision.map_or_else(|| "none".into(), |collision| collision.to_string())
                    ))?;
                }
                return Ok(Ending::Failed);
            }
        }
        drop(progress);
        let balls = ours.ball_count();
        let pairs = ours.ball_collisions();
        let walls = ours.wall_collisions();
        say(format_args!(
            "identical: {balls} balls, {pairs} ball and {walls} wall collisions, to time {}",
            crate::error::Number(ours.time())
        ))?;
        for (name, simulation) in names.iter().zip([&ours, &theirs]) {
            say(format_args!("  {:016x} on {name}", simulation.state_hash()))?;
        }
        Ok(Ending::Done)
    }
}
