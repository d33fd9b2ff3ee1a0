//! Reads tables as people, spreadsheets and NumPy save them.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use csv::{Reader, ReaderBuilder, StringRecord};

use super::columns::{Field, Header, Row};
use super::text_in::Lines;
use super::{BallFile, Fault, ReadOptions, no_such_frame, unreadable};

/// How many rows may stand above the header.
const TITLE_ROWS: usize = 50;
/// Stands for any run of spaces and tabs.
const BLANK: u8 = b' ';
const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', BLANK];

struct Rows<R> {
    reader: Reader<Lines<R>>,
    separator: u8,
    /// The row as it was before its blanks were merged.
    raw: StringRecord,
}

impl<R: BufRead> Rows<R> {
    fn new(text: R, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).delimiter(separator).from_reader(Lines::new(text));
        Self { reader, separator, raw: StringRecord::new() }
    }

    /// Returns whether there was one.
    fn read(&mut self, cells: &mut StringRecord) -> csv::Result<bool> {
        if self.separator != BLANK {
            return self.reader.read_record(cells);
        }
        let found = self.reader.read_record(&mut self.raw)?;
        cells.clear();
        cells.extend(self.raw.iter().flat_map(|cell| cell.split(['\t', '\u{a0}'])).filter(|cell| !cell.is_empty()));
        Ok(found)
    }

    /// The next row that is neither empty nor a comment.
    fn read_data(&mut self, cells: &mut StringRecord) -> csv::Result<bool> {
        while self.read(cells)? {
            let is_empty = cells.iter().all(|cell| cell.trim().is_empty());
            let is_comment = |first: &str| first.starts_with("# ") || self.separator == BLANK && first == "#";
            if !is_empty && !is_comment(&cells[0]) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The header, if one comes soon, and where it ends.
fn find_header(head: &str, separator: u8) -> Option<(StringRecord, usize)> {
    let mut rows = Rows::new(head.as_bytes(), separator);
    let mut row = StringRecord::new();
    let mut found = None;
    for _ in 0..TITLE_ROWS {
        if !rows.read(&mut row).ok()? {
            break;
        }
        let has = |column| row.iter().any(|name| Field::named(name) == Some(column));
        if has(Field::X) && has(Field::Y) {
            // Between blanks, a comment sign and a unit in brackets stand apart, and head no column.
            let is_heading =
                |name: &&str| separator != BLANK || !["#", "%"].contains(name) && !name.starts_with(['(', '[']);
            found = Some((row.iter().filter(is_heading).collect(), rows.reader.position().byte() as usize));
        }
        // A title in words may mention x and y too, so the last such row before the numbers counts.
        let is_data = row.iter().any(|cell| cell.parse::<f64>().is_ok()) && found.is_some();
        if found.is_some() && separator != BLANK || is_data {
            break;
        }
    }
    found
}

/// NumPy writes the header as it was given, whatever separates the numbers.
fn data_separator(data: &str, header_separator: u8, headings: usize) -> u8 {
    let cells = |separator: u8| {
        let mut row = StringRecord::new();
        Rows::new(data.as_bytes(), separator).read_data(&mut row).map_or(0, |_| row.len())
    };
    if header_separator != BLANK && cells(header_separator) > 1 {
        return header_separator;
    }
    SEPARATORS.into_iter().find(|&separator| cells(separator) == headings).unwrap_or(header_separator)
}

/// Reads past the header. Returns the rows, the header and how many lines went before the rows.
fn open<R: BufRead>(head: &str, mut text: R, options: &ReadOptions) -> Result<(Rows<R>, Header, u64), Fault> {
    let missing = "found no header with the columns 'x' and 'y'; write one such as x,y,vx,vy,radius,mass";
    let found = SEPARATORS.into_iter().find_map(|separator| Some((separator, find_header(head, separator)?)));
    let (separator, (names, end)) = found.ok_or_else(|| unreadable(missing))?;
    let (above, data) = head.split_at_checked(end).ok_or_else(|| unreadable(missing))?;
    let separator = data_separator(data, separator, names.len());
    let header = Header::new(names, options).map_err(|message| (Some(above.lines().count() as u64), message))?;
    io::copy(&mut text.by_ref().take(end as u64), &mut io::sink()).map_err(unreadable)?;
    Ok((Rows::new(text, separator), header, above.matches('\n').count() as u64))
}

pub(super) fn parse(head: &str, text: impl BufRead, options: &ReadOptions) -> Result<BallFile, Fault> {
    let (mut rows, header, lines_above) = open(head, text, options)?;
    let mut file = BallFile { has_images: header.has(Field::Image), ..BallFile::default() };
    file.notes.extend(header.note.clone());
    let clocks = [(Field::Frame, "frame"), (Field::Step, "step"), (Field::Time, "time")];
    let (clock, clock_name) = clocks.into_iter().find(|clock| header.has(clock.0)).unwrap_or(clocks[0]);
    let mark = Cell::new(None);
    let mut cells = StringRecord::new();
    let mut frames = 0;
    let mut instant = None;
    let mut first_t = None;
    let mut balls_before = 0;
    let mut width_before = 0;
    while rows.read_data(&mut cells).map_err(unreadable)? {
        let line = lines_above + rows.reader.get_ref().line;
        let at_line = |message| (Some(line), message);
        let row = Row { header: &header, cells: &cells, mark: (rows.separator != b',').then_some(&mark) };
        if let Some(t) = row.text(Field::T).filter(|_| !header.has(clock))
            && first_t.get_or_insert_with(|| t.to_owned()) != t
        {
            return Err(at_line("the column 't' changes; call it 'time' or 'type', or remove it".into()));
        }
        let row_instant = row.number(clock).map_err(at_line)?;
        if frames == 0 || row_instant != instant {
            if row_instant.is_some_and(f64::is_nan) || row_instant < instant {
                return Err(at_line(format!("the {clock_name} goes backwards; sort the rows by {clock_name}")));
            }
            if options.frame.is_some_and(|wanted| frames > wanted) {
                break;
            }
            instant = row_instant;
            frames += 1;
            balls_before = file.balls.len();
            file.clear_frame();
        }
        if frames > 1 && cells.len() < width_before && rows.reader.get_ref().has_run_out {
            return Err(at_line(format!("the last row is cut short{}", super::take_earlier(frames))));
        }
        width_before = cells.len();
        let (ball, z) = row.ball(&mut file.species).map_err(at_line)?;
        file.push(ball, z, row.id(), Some(line))?;
    }
    match options.frame {
        _ if frames == 0 => Err(unreadable("there are no balls under the header")),
        Some(wanted) if wanted >= frames => Err(no_such_frame(wanted, frames)),
        None if file.balls.len() < balls_before => Err(unreadable(format!(
            "the last frame has {} balls and the one before has {balls_before}, so it may be half written{}, \
             or the option `frame {}` to take it as it is",
            file.balls.len(),
            super::take_earlier(frames),
            frames - 1
        ))),
        _ => Ok(file),
    }
}
