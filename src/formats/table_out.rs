//! Writes CSV and TSV, in digits that read back exactly.

use std::io::{self, Write};

use rayon::prelude::*;

use super::Frame;
use crate::{Collision, Partner};

/// A spreadsheet takes a cell that starts with one of these for a formula. A quote in front
/// prevents that, and is taken off again on reading.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(cell)
}

/// A text as a cell that stays text.
pub(crate) fn cell(text: &str) -> String {
    let guard = if text.starts_with(FORMULA_STARTS) { "'" } else { "" };
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

/// A row being written, a cell at a time.
pub(super) struct RowWriter<'a>(&'a mut Vec<u8>, u8);

impl RowWriter<'_> {
    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.0.extend_from_slice(text.as_ref());
        self.0.push(self.1);
    }

    pub fn integer(&mut self, value: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(value));
    }

    pub fn numbers(&mut self, values: &[f64]) {
        values.iter().for_each(|&value| self.text(zmij::Buffer::new().format(value)));
    }
}

/// Writes a row for each ball, after the header if the frame is the `first`.
pub(super) fn frame(out: &mut impl Write, frame: &Frame, separator: u8, first: bool) -> io::Result<()> {
    let Frame { world, time, ids, balls, species, has_spin } = frame;
    if first {
        let images = if world.periodic.any() { ",image_x,image_y" } else { "" };
        let spin = if *has_spin { ",spin" } else { "" };
        writeln!(
            out,
            "{}",
            format!("time,id,x,y,vx,vy,radius,mass,species,color{images}{spin}")
                .replace(',', &char::from(separator).to_string())
        )?;
    }
    let time = zmij::Buffer::new().format(*time).to_owned();
    let species = species.iter().map(|name| cell(name)).collect::<Vec<_>>();
    write_rows(out, separator, balls, |row, index, ball| {
        let (place, image) = world.wrap(ball.position);
        row.text(&time);
        row.integer(ids[index]);
        row.numbers(&[place.x, place.y, ball.velocity.x, ball.velocity.y, ball.radius, ball.mass]);
        row.text(&species[usize::from(ball.species)]);
        row.text(ball.color.hex());
        if world.periodic.any() {
            row.integer(image.x);
            row.integer(image.y);
        }
        if *has_spin {
            row.numbers(&[ball.spin]);
        }
    })
}

pub(super) fn events_header(has_velocities: bool) -> String {
    let movements =
        ["a_before", "b_before", "a_after", "b_after"].map(|name| format!(",vx_{name},vy_{name},spin_{name}"));
    let more = if has_velocities { format!(",nx,ny{}", movements.concat()) } else { String::new() };
    format!("time,a,b,x,y,impulse{more}\n")
}

pub(super) fn events(out: &mut impl Write, collisions: &[Collision], has_velocities: bool) -> io::Result<()> {
    write_rows(out, b',', collisions, |row, _, collision| {
        row.numbers(&[collision.time]);
        row.integer(collision.ball);
        match collision.partner {
            Partner::Ball(id) => row.integer(id),
            boundary => row.text(boundary.to_string()),
        }
        row.numbers(&[collision.point.x, collision.point.y, collision.impulse]);
        if has_velocities {
            row.numbers(&(collision.normal + 0.0).to_array());
            for movement in collision.before.iter().chain(&collision.after) {
                row.numbers(&[movement.velocity.x, movement.velocity.y, movement.spin]);
            }
        }
    })
}

/// Formats a row for each item on all threads, and writes them in order.
pub(super) fn write_rows<T: Sync>(
    out: &mut impl Write,
    separator: u8,
    items: &[T],
    format: impl Fn(&mut RowWriter<'_>, usize, &T) + Sync,
) -> io::Result<()> {
    const PIECE: usize = 1024;
    const ROUND: usize = 32 * PIECE;
    for (round, items) in items.chunks(ROUND).enumerate() {
        let piece = |(piece, items): (usize, &[T])| {
            let mut text = Vec::with_capacity(160 * items.len());
            for (index, item) in (round * ROUND + piece * PIECE..).zip(items) {
                format(&mut RowWriter(&mut text, separator), index, item);
                text.pop();
                text.push(b'\n');
            }
            text
        };
        let pieces: Vec<_> = items.par_chunks(PIECE).enumerate().map(piece).collect();
        pieces.iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}
