//! The options of the scene and the engine, for a language that takes them as keywords.

use clap::error::ContextKind;
use clap::{CommandFactory, Parser};

use super::arguments::{EngineArguments, SceneArguments};
use crate::run::SourceOptions;
use crate::{Backend, Error, Options, Result};

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Keywords {
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

/// The names that [`parse_keywords`] takes.
pub fn keywords() -> Vec<String> {
    Keywords::command().get_arguments().filter_map(|option| Some(option.get_long()?.replace('-', "_"))).collect()
}

/// Takes each keyword with its value as it would be typed, or with none if it is a flag.
///
/// # Errors
/// If the command would refuse them.
pub fn parse_keywords(keywords: &[(String, Option<String>)]) -> Result<(SourceOptions, Options)> {
    let argument = |(name, value): &(String, Option<String>)| {
        format!("--{}{}", name.replace('_', "-"), value.as_ref().map(|value| format!("={value}")).unwrap_or_default())
    };
    let parsed = Keywords::try_parse_from(keywords.iter().map(argument)).map_err(|error| reworded(&error))?;
    Ok((parsed.scene.source(), parsed.engine.options(Backend::Auto)))
}

/// The cause without the usage, and with keywords in the place of flags.
fn reworded(error: &clap::Error) -> Error {
    let text = error.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().replace("\n ", "");
    let flags = [ContextKind::InvalidArg, ContextKind::PriorArg].into_iter().filter_map(|kind| error.get(kind));
    Error::Invalid(flags.map(ToString::to_string).fold(cause, |cause, flag| {
        cause.replace(&flag, &flag.trim_start_matches('-').split(' ').next().unwrap_or_default().replace('-', "_"))
    }))
}
