//! `carom validate`: runs experiments whose answers are published, and prints both.

mod driven;
mod experiments;

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;

use self::experiments::{EXPERIMENTS, Finding, Lab};
use super::{Ending, say};
use crate::{Error, Result};

/// How much shorter `--quick` is.
const QUICK: f64 = 25.0;

#[derive(Args)]
pub(super) struct Validate {
    /// Run 25 times shorter, and allow four standard errors more
    #[arg(long)]
    quick: bool,
    /// Seeds the scenes
    #[arg(long, value_name = "S", default_value = "1")]
    seed: u64,
    /// Write plots into this folder
    #[arg(long, value_name = "FOLDER")]
    plots: Option<PathBuf>,
}

impl Validate {
    pub fn execute(self) -> Result<Ending> {
        if let Some(folder) = &self.plots {
            std::fs::create_dir_all(folder).map_err(|source| Error::Write { path: folder.clone(), source })?;
        }
        let lab = Lab { seed: self.seed, length: if self.quick { 1.0 / QUICK } else { 1.0 }, plots: self.plots };
        // Each experiment keeps to one core, so plain threads feed them to all cores.
        let findings: Vec<_> = EXPERIMENTS
            .iter()
            .enumerate()
            .par_bridge()
            .map(|(index, experiment)| Ok((index, experiment(&lab)?)))
            .collect::<Result<_>>()?;
        let findings: std::collections::BTreeMap<_, _> = findings.into_iter().collect();

        say("| Quantity | carom | Standard error | Published | Off by | Allowed | |\n|---|---|---|---|---|---|---|")?;
        let mut ending = Ending::Done;
        for Finding { name, measured, error, published, share, errors } in findings.into_values().flatten() {
            let allowed = share + (errors + if self.quick { 4.0 } else { 0.0 }) * error / published;
            let off = measured / published - 1.0;
            if off.is_nan() || off.abs() > allowed {
                ending = Ending::Failed;
            }
            let verdict = if off.abs() <= allowed { "ok" } else { "FAILED" };
            let off = 100.0 * off;
            let allowed = 100.0 * allowed;
            say(format_args!(
                "| {name} | {measured:.5} | {error:.5} | {published:.5} | {off:+.3}% | {allowed:.2}% | {verdict} |"
            ))?;
        }
        Ok(ending)
    }
}
