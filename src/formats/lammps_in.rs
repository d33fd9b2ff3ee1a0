//! Reads the text dumps of LAMMPS.

use std::io::BufRead;

use csv::StringRecord;
use glam::{BVec2, DVec2};

use super::columns::{Field, Header, Row};
use super::{BallFile, Fault, ReadOptions, no_such_frame, take_earlier, unreadable};

/// The headings that a position may have, best first, and whether they are in box lengths.
const POSITIONS: [([&str; 3], bool); 4] =
    [(["x", "y", "z"], false), (["xu", "yu", "zu"], false), (["xs", "ys", "zs"], true), (["xsu", "ysu", "zsu"], true)];

pub(super) fn recognises(head: &str) -> bool {
    item(head.trim_start().lines().next().unwrap_or_default(), "").is_some()
}

/// The rest of a line that starts this item.
fn item<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let after = |text: &'a str, start: &str| {
        let (found, rest) = text.trim_start().split_at_checked(start.len())?;
        found.eq_ignore_ascii_case(start).then_some(rest)
    };
    after(after(line, "ITEM:")?, name)
}

/// The text of the wanted frame, its first line, and how many frames there are up to it.
fn find_frame(mut source: impl BufRead, wanted: Option<u64>) -> Result<(String, u64, u64), Fault> {
    let mut frame = String::new();
    let mut row = String::new();
    let mut first_line = 1;
    let mut frames = 0;
    for line in 1.. {
        row.clear();
        if source.read_line(&mut row).map_err(unreadable)? == 0 {
            break;
        }
        if item(&row, "TIMESTEP").is_some() {
            if wanted.is_some_and(|wanted| frames > wanted) {
                break;
            }
            frame.clear();
            first_line = line;
            frames += 1;
        }
        frame.push_str(&row);
    }
    match wanted {
        Some(wanted) if wanted >= frames => Err(no_such_frame(wanted, frames)),
        _ => Ok((frame, first_line, frames)),
    }
}

/// The lower and the upper edge along one axis.
fn edges((line, row): (u64, &str)) -> Result<[f64; 2], Fault> {
    match row.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[low, high] | &[low, high, 0.0]) if low < high => Ok([low, high]),
        Ok([_, _, _]) => Err((Some(line), "the box is tilted, and carom's is a rectangle".into())),
        _ => Err((Some(line), "expected the lower and the upper edge of the box".into())),
    }
}

/// The header under carom's names, and whether positions are in box lengths.
fn header(headings: &str, options: &ReadOptions) -> Result<(Header, bool), String> {
    let headings = headings.to_lowercase();
    let has = |name: &&str| headings.split_whitespace().any(|heading| heading == *name);
    let found = POSITIONS.into_iter().find(|(names, _)| names[..2].iter().all(has));
    let (names, scaled) = found.ok_or("the atoms have no x and y, plain, scaled or unwrapped")?;
    let renamed = |heading| names.iter().position(|name| *name == heading).map_or(heading, |axis| POSITIONS[0].0[axis]);
    Ok((Header::new(headings.split_whitespace().map(renamed).collect(), options)?, scaled))
}

pub(super) fn parse(source: impl BufRead, options: &ReadOptions) -> Result<BallFile, Fault> {
    let (text, first_line, frames) = find_frame(source, options.frame)?;
    let short = |what: &str| (Some(first_line), format!("{what}{}", take_earlier(frames)));
    // The rest of the item's own line, and the lines that follow it.
    let section = |name: &str| {
        let mut rows = (first_line..).zip(text.lines()).filter(|(_, row)| !row.trim().is_empty());
        let start = rows.find_map(|(line, row)| Some((line, item(row, name)?)));
        let start = start.ok_or_else(|| short(&format!("the frame has no ITEM: {name}")))?;
        Ok::<_, Fault>((start, rows.take_while(|(_, row)| item(row, "").is_none())))
    };

    let ((line, _), mut rows) = section("NUMBER OF ATOMS")?;
    let count = rows.next().and_then(|(_, row)| row.trim().parse::<usize>().ok());
    let count = count.ok_or((Some(line), "the number of atoms is missing".into()))?;

    let ((line, flags), mut rows) = section("BOX BOUNDS")?;
    let [left, right] = edges(rows.next().unwrap_or((line, "")))?;
    let [bottom, top] = edges(rows.next().unwrap_or((line, "")))?;
    let origin = DVec2::new(left, bottom);
    let size = DVec2::new(right, top) - origin;
    let flags = flags.to_lowercase();
    let mut wraps = flags.split_whitespace().filter(|flag| !flag.starts_with(['x', 'y'])).map(|flag| flag == "pp");
    let periodic = BVec2::new(wraps.next().unwrap_or(true), wraps.next().unwrap_or(true));
    let mut file = BallFile { size: Some(size), periodic: Some(periodic), ..BallFile::default() };

    let ((line, headings), rows) = section("ATOMS")?;
    let (header, scaled) = header(headings, options).map_err(|message| (Some(line), message))?;
    let mut cells = StringRecord::new();
    for (line, row) in rows {
        cells.clear();
        cells.extend(row.split_ascii_whitespace());
        if cells.len() != header.names.len() {
            let counts = format!("{} values under {} headings", cells.len(), header.names.len());
            return Err((Some(line), counts + &take_earlier(frames)));
        }
        let row = Row { header: &header, cells: &cells, mark: None };
        let (mut ball, z) = row.ball(&mut file.species).map_err(|message| (Some(line), message))?;
        ball.position = if scaled { ball.position * size } else { ball.position - origin };
        file.push(ball, z, row.id(), Some(line))?;
    }
    if file.balls.len() != count {
        return Err(short(&format!("the count says {count} atoms, but {} follow", file.balls.len())));
    }
    if !header.has(Field::Mass) && file.species.len() > 1 {
        file.notes.push("the dump has no mass column, so balls of every type have mass 1".into());
    }
    file.notes.extend(header.note);
    Ok(file)
}
