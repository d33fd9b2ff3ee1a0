//! Reads extended XYZ, with two or three components a vector.

use std::io::BufRead;
use std::ops::Range;
use std::path::Path;

use glam::{BVec2, DVec2};
use percent_encoding::percent_decode_str;

use super::columns::check_unknown;
use super::{BallFile, Fault, MOVES_ALONG_Z, ReadOptions, no_such_frame, take_earlier, unreadable};
use crate::scene::{PLAIN_SPECIES, species_index};
use crate::{Ball, Color};

pub(super) fn recognises(text: &str, path: &Path) -> bool {
    let named = ["xyz", "extxyz"].contains(&super::extension(path).as_str());
    named || text.lines().nth(1).is_some_and(|comment| value_of(comment, "properties").is_some())
}

/// The value of a `key=value` or `key="value"` in a frame's comment line, in any letter case.
fn value_of<'a>(mut comment: &'a str, wanted: &str) -> Option<&'a str> {
    loop {
        let (before, after) = comment.split_once('=')?;
        let after = after.trim_start();
        let (value, rest) = match after.strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split_once(&after[..1]).unwrap_or((quoted, "")),
            None => after.split_once(char::is_whitespace).unwrap_or((after, "")),
        };
        if before.split_whitespace().last().is_some_and(|key| key.eq_ignore_ascii_case(wanted)) {
            return Some(value);
        }
        comment = rest;
    }
}

fn numbers(words: &[&str]) -> Result<[f64; 9], String> {
    let mut values = [0.0; 9];
    for (value, word) in values.iter_mut().zip(words) {
        *value = word.parse().map_err(|_| format!("'{word}' is not a number"))?;
    }
    Ok(values)
}

/// Where each property lies among a row's words.
struct Properties {
    width: usize,
    position: Range<usize>,
    velocity: Option<Range<usize>>,
    momentum: Option<Range<usize>>,
    /// And what turns it into a radius.
    size: Option<(Range<usize>, f64)>,
    /// For balls that have none.
    radius: f64,
    mass: Option<Range<usize>>,
    spin: Option<Range<usize>>,
    id: Option<Range<usize>>,
    species: Option<Range<usize>>,
    color: Option<Range<usize>>,
    note: Option<String>,
}

impl Properties {
    fn new(comment: &str, options: &ReadOptions) -> Result<Self, String> {
        let properties = value_of(comment, "properties");
        let lack = properties.map_or(
            "the line has no Properties=…, so this is plain XYZ, which has no radii",
            |_| "Properties has no radius:R:1",
        );
        let properties = properties.unwrap_or("species:S:1:pos:R:3");
        let mut all = Vec::new();
        let mut width = 0;
        for property in properties.split(':').collect::<Vec<_>>().chunks(3) {
            let count = property.get(2).and_then(|count| count.parse::<u8>().ok()).filter(|&count| count > 0);
            let count = usize::from(count.ok_or("Properties must be a list of name:type:count")?);
            all.push((property[0].to_lowercase(), width..width + count));
            width += count;
        }
        let find = |names: &[&str]| {
            names.iter().find_map(|name| all.iter().find(|found| found.0 == *name)).map(|found| found.1.clone())
        };
        let radius = find(&["radius", "radii"]).map(|words| (words, 1.0));
        let size = radius.or(find(&["diameter", "diameters"]).map(|words| (words, 0.5)));
        options.check_radii(size.is_some(), lack)?;
        let velocity = find(&["velo", "vel", "velocity", "velocities"]);
        let momentum = find(&["momenta", "momentum"]);
        let mass = find(&["mass", "masses"]);
        if velocity.is_none() && momentum.is_some() && mass.is_none() {
            return Err(
                "Properties has momenta but no masses, which ASE leaves out where they are the elements' own; \
                        call atoms.set_masses(atoms.get_masses()) before writing"
                    .into(),
            );
        }
        // Of a vector, the part along z.
        let spin = find(&["spin", "omega"]).filter(|words| words.len() != 2).map(|words| words.end - 1..words.end);
        let is_spin = |words: &Range<usize>| spin.as_ref().is_some_and(|spin| spin.end == words.end);
        let names = all.iter().filter(|property| !is_spin(&property.1)).map(|property| property.0.as_str());
        let known = "the names are pos, velo, momenta, radius and mass";
        let note = check_unknown(names, velocity.is_some() || momentum.is_some(), mass.is_some(), known)?;
        Ok(Self {
            width,
            position: find(&["pos", "position", "positions"])
                .filter(|words| words.len() > 1)
                .ok_or("Properties has no pos:R:2 or pos:R:3")?,
            velocity,
            momentum,
            size,
            radius: options.radius.unwrap_or_default(),
            mass,
            spin,
            note,
            id: find(&["id"]),
            species: find(&["kind", "species", "type"]),
            color: find(&["color"]).filter(|words| words.len() == 3),
        })
    }

    /// The ball and its z.
    fn ball(&self, words: &[&str], species: &mut Vec<String>) -> Result<(Ball, f64), String> {
        if words.len() != self.width {
            return Err(format!("{} values, where Properties lists {}", words.len(), self.width));
        }
        let read = |range: &Option<Range<usize>>| range.clone().map(|range| numbers(&words[range])).transpose();
        let mass = read(&self.mass)?.map_or(1.0, |mass| mass[0]);
        let [vx, vy, vz, ..] = match read(&self.velocity)? {
            Some(velocity) => velocity,
            None => read(&self.momentum)?.unwrap_or_default().map(|momentum| momentum / mass),
        };
        if vz != 0.0 && mass > 0.0 {
            return Err(MOVES_ALONG_Z.into());
        }
        let [x, y, z, ..] = numbers(&words[self.position.clone()])?;
        let name = self
            .species
            .as_ref()
            .map_or(PLAIN_SPECIES.into(), |range| percent_decode_str(words[range.start]).decode_utf8_lossy());
        let species = species_index(species, &name).ok_or("there are over 1000 species")?;
        let color = read(&self.color)?
            .map(|[red, green, blue, ..]| Color([red, green, blue].map(|shade| (255.0 * shade).round() as u8)));
        let radius = match &self.size {
            Some((range, factor)) => numbers(&words[range.clone()])?[0] * factor,
            None => self.radius,
        };
        Ok((
            Ball {
                position: DVec2::new(x, y),
                velocity: DVec2::new(vx, vy),
                spin: read(&self.spin)?.map_or(0.0, |spin| spin[0]),
                radius,
                mass,
                color: color.unwrap_or(Color::of_species(species)),
                species,
            },
            z,
        ))
    }
}

/// The file's box, as yet without balls, and its lower left corner.
fn empty_box(comment: &str) -> Result<(BallFile, DVec2), String> {
    let words = |key| {
        value_of(comment, key)
            .map(|value| value.split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty()).collect::<Vec<_>>())
    };
    let [x, y, ..] = numbers(&words("origin").unwrap_or_default())?;
    let size = match words("lattice").map(|words| numbers(&words).map(|values| (words.len(), values))).transpose()? {
        None => None,
        Some((9, [width, 0.0, 0.0, 0.0, height, 0.0, ..]) | (4, [width, 0.0, 0.0, height, ..])) => {
            Some(DVec2::new(width, height))
        }
        Some(_) => return Err("Lattice must be a rectangle along the axes: \"W 0 0 0 H 0 0 0 1\"".into()),
    };
    // The format makes a lattice periodic unless it says otherwise.
    let wraps = |axis: usize| {
        words("pbc")
            .map_or(size.is_some(), |flags| flags.get(axis).is_some_and(|flag| flag.starts_with(['T', 't', '1'])))
    };
    Ok((BallFile { size, periodic: Some(BVec2::new(wraps(0), wraps(1))), ..BallFile::default() }, DVec2::new(x, y)))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// The wanted frame from its comment on, and that comment's line.
fn find_frame(mut source: impl BufRead, wanted: Option<u64>) -> Result<(String, u64), Fault> {
    let mut frame = (String::new(), 0);
    let mut frames = 0;
    let mut line = 0;
    // Appends a line, and returns its number and whether it is blank.
    let mut read = |text: &mut String| {
        let start = text.len();
        let length = source.read_line(text).map_err(unreadable)?;
        line += 1;
        Ok::<_, Fault>((length > 0).then(|| (line, is_blank(&text[start..]))))
    };
    while wanted.is_none_or(|wanted| frames <= wanted) {
        let mut count = String::new();
        let Some((line, blank)) = read(&mut count)? else { break };
        if blank {
            continue;
        }
        let cause = if frames == 0 { "" } else { "; is the count of the frame before too low?" };
        let count: usize = count
            .trim()
            .parse()
            .map_err(|_| (Some(line), format!("a frame must start with its number of balls{cause}")))?;
        frame.0.clear();
        read(&mut frame.0)?;
        let mut found = 0;
        while found < count {
            let short = || {
                (Some(line), format!("the count says {count} balls, but {found} follow{}", take_earlier(frames + 1)))
            };
            found += usize::from(!read(&mut frame.0)?.ok_or_else(short)?.1);
        }
        frame.1 = line + 1;
        frames += 1;
    }
    match wanted {
        _ if frames == 0 => Err((None, "the file is empty".into())),
        Some(wanted) if wanted >= frames => Err(no_such_frame(wanted, frames)),
        _ => Ok(frame),
    }
}

pub(super) fn parse(source: impl BufRead, options: &ReadOptions) -> Result<BallFile, Fault> {
    let (text, line) = find_frame(source, options.frame)?;
    let comment = text.lines().next().unwrap_or_default();
    let rows = (line..).zip(text.lines()).skip(1).filter(|(_, row)| !is_blank(row));
    let columns = Properties::new(comment, options).map_err(|message| (Some(line), message))?;
    let (mut file, origin) = empty_box(comment).map_err(|message| (Some(line), message))?;
    let mut words = Vec::new();
    for (line, row) in rows {
        words.clear();
        words.extend(row.split_ascii_whitespace());
        let (mut ball, z) = columns.ball(&words, &mut file.species).map_err(|message| (Some(line), message))?;
        ball.position -= origin;
        file.push(ball, z, columns.id.as_ref().and_then(|id| words[id.start].parse().ok()), Some(line))?;
    }
    file.notes.extend(columns.note);
    Ok(file)
}
