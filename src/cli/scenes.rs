use clap::Args;

use super::{Ending, say};
use crate::{Recipe, Result};

#[derive(Args)]
pub(super) struct Scenes {
    /// The scene to print
    name: Option<String>,
}

impl Scenes {
    pub fn execute(self) -> Result<Ending> {
        if let Some(name) = self.name {
            say(Recipe::builtin_text(&name)?.trim_end())?;
        } else {
            for (name, _) in Recipe::BUILTIN {
                say(format_args!("{name:14} {}", Recipe::builtin(name)?.description()))?;
            }
        }
        Ok(Ending::Done)
    }
}
