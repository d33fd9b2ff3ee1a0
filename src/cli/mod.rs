//! The `carom` command.

mod arguments;
mod bench;
mod compare;
mod devices;
mod keywords;
mod progress;
mod render;
mod run;
mod scenes;
mod signals;
mod stages;
mod validate;
mod view;

use std::ffi::OsString;
use std::io::Write;

use clap::{Parser, Subcommand};
pub use keywords::{keywords, parse_keywords};

use crate::formats::extension;
use crate::run::check_writable;
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  carom                                      Open the window on the default scene
  carom gas --balls 1e5                      The same, on another scene
  carom run gas --balls 1e6 --time 10        Simulate without a window
  carom run my.csv --box 20 --time 5 --out end.csv
  carom compare                              Check the GPU against the all-pairs reference
  carom bench                                Time each backend

Exit codes: 0 done, 1 the run failed, 2 bad input, 130 interrupted.";

fn examples(commands: &[&str]) -> String {
    format!("Examples:\n  carom {}", commands.join("\n  carom "))
}

/// Exact, fast simulation of colliding balls in 2D.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Subcommands>,
    #[command(flatten)]
    view: view::View,
}

#[derive(Subcommand)]
enum Subcommands {
    /// Open the window (the default)
    #[command(after_help = examples(&["galton", "gas --balls 1e6 --backend gpu-resident", "my.csv --box 20"]))]
    View(view::View),
    /// Simulate without a window, and print a summary
    #[command(after_help = examples(&["run gas --balls 1e6 --time 10 --json", "run cooling --time 500 --out run.gsd --every 10", "run gas --warmup 20 --time 200 --measure gr,speeds", "run pile --time 100 --checkpoint pile.carom"]))]
    Run(run::Run),
    /// Check that two backends give the same bits
    #[command(after_help = examples(&["compare", "compare gas --balls 1e5 --backend gpu-resident --against cpu"]))]
    Compare(compare::Compare),
    /// Time a sweep of ball counts on each backend
    #[command(after_help = examples(&["bench --plot speed.svg", "bench --area-fraction 0.05,0.7 --stages", "bench --backend cpu,gpu-resident --balls 1e5 --area-fraction 0.3"]))]
    Bench(bench::Bench),
    /// Draw a scene to a file, without a display
    #[command(after_help = examples(&["render melting --time 20 --color psi6 --out melting.png", "render cradle --time 4 --size 480,270 --out cradle.gif"]))]
    Render(render::Render),
    /// List the built-in scenes, or print one as a scene file
    #[command(after_help = examples(&["scenes galton > my.toml"]))]
    Scenes(scenes::Scenes),
    /// Reproduce published values of hard-disk physics
    #[command(after_help = examples(&["validate --quick"]))]
    Validate(validate::Validate),
    /// List the GPU adapters, and the backends that each can run
    Devices,
}

/// How a command ended, if not with an error.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done = 0,
    Failed = 1,
    Interrupted = 130,
}

/// Runs a command line, which starts with the program's name, and returns the exit code.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let is_bare = arguments.len() == 1;
    let cli = Cli::parse_from(arguments);
    let ending = match cli.command.unwrap_or(Subcommands::View(cli.view)) {
        Subcommands::View(view) => view.execute(is_bare),
        Subcommands::Run(run) => run.execute(),
        Subcommands::Compare(compare) => compare.execute(),
        Subcommands::Bench(bench) => bench.execute(),
        Subcommands::Render(render) => render.execute(),
        Subcommands::Scenes(scenes) => scenes.execute(),
        Subcommands::Validate(validate) => validate.execute(),
        Subcommands::Devices => devices::execute(),
    };
    match ending {
        Ok(ending) => ending as u8,
        Err(error) => {
            note(format_args!("error: {error}"));
            if matches!(error, Error::Invalid(_) | Error::File { .. } | Error::Read { .. }) { 2 } else { 1 }
        }
    }
}

/// Prints a line to stdout. Unlike `println!`, it survives a closed pipe.
fn say(line: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{line}").map_err(|source| Error::Write { path: "to standard output".into(), source })
}

/// Prints a line to stderr, if that is still open.
fn note(line: impl std::fmt::Display) {
    writeln!(std::io::stderr(), "{}", with_flags(&line.to_string())).ok();
}

/// The library speaks of "the option `box`", which here is `--box`.
fn with_flags(message: &str) -> String {
    let mut parts = message.split("the option `");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| text + "--" + &part.replacen('`', "", 1))
}

fn say_json(value: &impl serde::Serialize) -> Result<()> {
    say(serde_json::to_value(value).map_err(|error| Error::Invalid(error.to_string()))?)
}
