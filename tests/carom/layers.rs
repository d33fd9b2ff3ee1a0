//! Holds the source to its layout: each folder uses only those before it.

use std::collections::BTreeMap;
use std::path::Path;

/// `browser`, `error` and `memory` serve all of them. An error names a `Partner`, so they stand level with `physics`.
const LAYERS: [&[&str]; 12] = [
    &["browser", "error", "memory", "physics"],
    &["state"],
    &["scene"],
    &["backend"],
    &["gpu"],
    &["simulation"],
    &["measure", "formats"],
    &["render"],
    &["run", "player"],
    &["interface"],
    &["viewer"],
    &["cli"],
];
const TILED: [&str; 6] = ["domain", "broad", "resolve", "tune", "tile_run", "scheduler"];

/// Each file's path within `src`, and its code without comments and tests.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut paths = vec![root.clone()];
    let mut sources = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if !path.to_string_lossy().ends_with("tests.rs") && !path.ends_with("testing.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code = lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n");
            sources.push((path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"), code));
        }
    }
    sources
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The name, or the names in braces, after each `prefix`.
fn names_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => words(list.split('}').next().unwrap()).collect::<Vec<_>>(),
        None => words(rest).take(1).collect(),
    })
}

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

#[test]
fn each_folder_uses_only_those_before_it() {
    let sources = sources();
    let root = &sources.iter().find(|source| source.0 == "lib.rs").unwrap().1;
    let mut homes = BTreeMap::new();
    for export in root.split("pub use ").skip(1) {
        let mut names = words(export.split(';').next().unwrap());
        let module = names.next().unwrap();
        homes.extend(names.map(|name| (name, module)));
    }
    for (path, code) in sources.iter().filter(|source| !["lib.rs", "main.rs"].contains(&source.0.as_str())) {
        let own = layer(words(path).next().unwrap()).unwrap_or_else(|| panic!("{path} is in no layer"));
        for name in names_after(code, "crate::") {
            let used = layer(homes.get(name).unwrap_or(&name)).unwrap_or_else(|| panic!("{path}: what is {name}?"));
            assert!(used <= own, "{path} uses {name}, which comes after it");
        }
        assert!(!code.contains("feature = \"cli\""), "{path} knows of the command line");
        let names_a_flag = code.split("--").skip(1).any(|rest| rest.starts_with(char::is_lowercase));
        assert!(!names_a_flag || path.starts_with("cli"), "{path} names a flag");
    }
}

#[test]
fn so_does_each_stage_of_the_tiled_backend() {
    let stage = |name: &str| TILED.iter().position(|stage| *stage == name);
    for (path, code) in sources() {
        let Some(own) = path.strip_prefix("backend/tiled/").and_then(|rest| stage(words(rest).next()?)) else {
            continue;
        };
        let mut used = names_after(&code, "tiled::").chain(names_after(&code, "super::"));
        assert!(used.all(|name| stage(name).is_none_or(|used| used <= own)), "{path} uses a later stage");
    }
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::new();
    for (path, code) in sources() {
        for line in code.lines() {
            let mut words = words(line).skip_while(|word| ["pub", "crate", "super"].contains(word));
            if let (Some("struct" | "enum" | "trait"), Some(name)) = (words.next(), words.next()) {
                assert_eq!(homes.insert(name.to_owned(), path.clone()), None, "{name} is in {path} too");
            }
        }
    }
}
