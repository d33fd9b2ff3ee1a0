//! What the headings of a table mean, and how a row becomes a ball.

use std::cell::Cell;

use csv::StringRecord;
use glam::DVec2;

use super::ReadOptions;
use crate::physics::direction;
use crate::scene::{PLAIN_SPECIES, species_index};
use crate::{Ball, Color};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    X,
    Y,
    Z,
    Vx,
    Vy,
    Vz,
    Px,
    Py,
    Pz,
    Speed,
    Angle,
    Spin,
    Radius,
    Diameter,
    Mass,
    Frame,
    Step,
    Time,
    /// A time to some, and a type or a temperature to others.
    T,
    Id,
    Species,
    Type,
    Color,
    Image,
}

const FIELDS: usize = Field::Image as usize + 1;

/// Without letter case, spacing or a unit in brackets.
fn plain(heading: &str) -> String {
    let name = heading.split(['(', '[']).next().unwrap_or_default();
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

impl Field {
    pub fn named(heading: &str) -> Option<Self> {
        Some(match plain(heading).as_str() {
            "x" => Self::X,
            "y" => Self::Y,
            "z" => Self::Z,
            "vx" => Self::Vx,
            "vy" => Self::Vy,
            "vz" => Self::Vz,
            "px" => Self::Px,
            "py" => Self::Py,
            "pz" => Self::Pz,
            "speed" => Self::Speed,
            "angle" => Self::Angle,
            "spin" | "omega" | "omegaz" | "angularvelocity" => Self::Spin,
            "radius" | "r" => Self::Radius,
            "diameter" => Self::Diameter,
            "mass" | "m" => Self::Mass,
            "frame" => Self::Frame,
            "step" | "timestep" => Self::Step,
            "time" => Self::Time,
            "t" => Self::T,
            "id" => Self::Id,
            "species" => Self::Species,
            "type" => Self::Type,
            "color" | "colour" => Self::Color,
            "imagex" => Self::Image,
            _ => return None,
        })
    }
}

/// Checks the headings that carom does not know. Ignored, one that looks like a velocity or a mass would leave
/// balls at rest, or of mass 1, without a word. Returns a note if one looks like spin.
pub(super) fn check_unknown<'a>(
    headings: impl Iterator<Item = &'a str>,
    has_velocity: bool,
    has_mass: bool,
    known: &str,
) -> Result<Option<String>, String> {
    const VELOCITIES: [&str; 14] =
        ["u", "v", "ux", "uy", "xv", "yv", "v1", "v2", "vx0", "v0x", "xdot", "ydot", "dxdt", "dydt"];
    let mut note = None;
    for heading in headings {
        let name = plain(heading);
        let has = |parts: &[&str]| parts.iter().any(|part| name.starts_with(part) || name.ends_with(part));
        let like_velocity = VELOCITIES.contains(&name.as_str())
            || ["vel", "xvel", "yvel", "mom"].iter().any(|start| name.starts_with(start))
            || has(&["velocity", "momentum", "speed"]);
        if like_velocity && !has_velocity || has(&["mas", "mass", "weight", "density"]) && !has_mass {
            return Err(format!("the column '{}' is unknown; rename or remove it: {known}", heading.trim()));
        }
        if has(&["spin", "omega", "angmom", "angular"]) && !["omegax", "omegay"].contains(&name.as_str()) {
            let remedy = "for spin, give radians a unit of time in a column 'spin'";
            note = Some(format!("the column '{}' is ignored; {remedy}", heading.trim()));
        }
    }
    Ok(note)
}

pub(super) struct Header {
    pub names: StringRecord,
    positions: [Option<usize>; FIELDS],
    /// For balls that have none.
    radius: Option<f64>,
    pub note: Option<String>,
}

impl Header {
    pub fn new(names: StringRecord, options: &ReadOptions) -> Result<Self, String> {
        let mut positions = [None; FIELDS];
        for (position, name) in names.iter().enumerate() {
            if Field::named(name).is_some_and(|column| positions[column as usize].replace(position).is_some()) {
                return Err(format!("the column '{}' comes twice", name.trim()));
            }
        }
        let has = |column: Field| positions[column as usize].is_some();
        let has_radii = has(Field::Radius) || has(Field::Diameter);
        options.check_radii(has_radii, "the header has no 'radius' or 'diameter' column")?;
        let mut has_velocity = false;
        for (first, second, both) in [
            (Field::Vx, Field::Vy, "'vx' and 'vy'"),
            (Field::Px, Field::Py, "'px' and 'py'"),
            (Field::Speed, Field::Angle, "'speed' and 'angle'"),
        ] {
            if !has_velocity && has(first) != has(second) {
                return Err(format!("the header needs both {both}, or neither"));
            }
            has_velocity |= has(first);
        }
        let unknown = names.iter().filter(|name| Field::named(name).is_none());
        let known = "the names are x, y, vx, vy, radius and mass";
        let note = check_unknown(unknown, has_velocity, has(Field::Mass), known)?;
        Ok(Self { names, positions, radius: options.radius, note })
    }

    pub fn has(&self, column: Field) -> bool {
        self.positions[column as usize].is_some()
    }
}

pub(super) struct Row<'a> {
    pub header: &'a Header,
    pub cells: &'a StringRecord,
    /// Where commas do not separate cells: the decimal mark seen so far. A file with both marks
    /// groups its thousands with one of them, and `1.200` could be either.
    pub mark: Option<&'a Cell<Option<u8>>>,
}

impl Row<'_> {
    pub fn text(&self, column: Field) -> Option<&str> {
        Some(self.cells.get(self.header.positions[column as usize]?)?.trim()).filter(|text| !text.is_empty())
    }

    /// `None` if the file has no such column.
    pub fn number(&self, column: Field) -> Result<Option<f64>, String> {
        let Some(position) = self.header.positions[column as usize] else { return Ok(None) };
        let name = || self.header.names[position].trim();
        let text = self.text(column).ok_or_else(|| format!("'{}' is empty", name()))?;
        if let Some((seen, mark)) =
            self.mark.and_then(|seen| Some((seen, text.bytes().find(|byte| b".,".contains(byte))?)))
            && seen.replace(Some(mark)).is_some_and(|before| before != mark)
        {
            return Err(format!(
                "'{}' is '{text}', but earlier numbers have the other decimal mark; use one, and do not group thousands",
                name()
            ));
        }
        text.parse().map(Some).or_else(|_| {
            let plain = text.replace('−', "-");
            let plain = if self.mark.is_some() { plain.replace(',', ".") } else { plain };
            plain
                .parse()
                .map(Some)
                .map_err(|_| format!("'{}' is '{text}', which is not a plain number such as 1234.5", name()))
        })
    }

    /// Ids that are not whole numbers are only labels. NumPy writes even whole ones with an exponent.
    pub fn id(&self) -> Option<u64> {
        let text = self.text(Field::Id)?;
        let whole = || text.parse::<f64>().ok().filter(|id| *id >= 0.0 && id.fract() == 0.0).map(|id| id as u64);
        text.parse().ok().or_else(whole)
    }

    fn species(&self, names: &mut Vec<String>) -> Result<u16, String> {
        let name = self.text(Field::Species).or(self.text(Field::Type));
        let name = name.map_or(PLAIN_SPECIES, super::table_out::unguarded);
        let from_numpy = name.contains("e+").then(|| name.parse::<f64>().ok()).flatten().map(|kind| kind.to_string());
        Ok(species_index(names, from_numpy.as_deref().unwrap_or(name)).ok_or("there are over 1000 species")?)
    }

    /// The ball and its z.
    pub fn ball(&self, species: &mut Vec<String>) -> Result<(Ball, f64), String> {
        let number = |column, default| self.number(column).map(|value| value.unwrap_or(default));
        if self.cells.iter().skip(self.header.names.len()).any(|cell| !cell.trim().is_empty()) {
            let counts = format!("{} values under {} headings", self.cells.len(), self.header.names.len());
            return Err(format!("{counts}; if the decimals have commas, separate the columns with semicolons"));
        }
        if number(Field::Vz, 0.0)? != 0.0 || number(Field::Pz, 0.0)? != 0.0 {
            return Err(super::MOVES_ALONG_Z.into());
        }
        let position = DVec2::new(number(Field::X, 0.0)?, number(Field::Y, 0.0)?);
        let mass = number(Field::Mass, 1.0)?;
        let velocity = if let Some(vx) = self.number(Field::Vx)? {
            DVec2::new(vx, number(Field::Vy, 0.0)?)
        } else if let Some(px) = self.number(Field::Px)?.filter(|_| mass > 0.0) {
            DVec2::new(px, number(Field::Py, 0.0)?) / mass
        } else {
            direction(number(Field::Angle, 0.0)?) * number(Field::Speed, 0.0)?
        };
        let radius = match self.number(Field::Radius)?.or(self.header.radius) {
            Some(radius) => radius,
            None => number(Field::Diameter, 0.0)? / 2.0,
        };
        let species = self.species(species)?;
        let ball = Ball {
            position,
            velocity,
            spin: number(Field::Spin, 0.0)?,
            radius,
            mass,
            color: self.text(Field::Color).map_or(Ok(Color::of_species(species)), str::parse)?,
            species,
        };
        Ok((ball, number(Field::Z, 0.0)?))
    }
}
