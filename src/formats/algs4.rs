//! The table of Sedgewick and Wayne's *Algorithms*: a count, then `x y vx vy radius mass R G B` for
//! each ball, in a walled unit box.

use glam::DVec2;

use super::{BallFile, Fault, ReadOptions, no_such_frame, unreadable};
use crate::scene::PLAIN_SPECIES;
use crate::{Ball, Color};

const FIELDS: usize = 9;

/// The words of the text, each with its line.
fn words(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let lines = (1..).zip(text.split_inclusive('\n'));
    lines.flat_map(|(number, line)| line.split_whitespace().map(move |word| (number, word)))
}

/// A lone count, followed by numbers or by nothing.
pub(super) fn recognises(text: &str) -> bool {
    let mut words = words(text);
    words.next().is_some_and(|count| count.1.parse::<u64>().is_ok())
        && words.next().is_none_or(|first| first.1.replace(',', ".").parse::<f64>().is_ok())
}

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<BallFile, Fault> {
    options.check_radii(true, "").map_err(unreadable)?;
    if let Some(wanted @ 1..) = options.frame {
        return Err(no_such_frame(wanted, 1));
    }
    let mut words = words(text).peekable();
    let (count_line, count) = words.next().unwrap_or_default();
    let mut file = BallFile { size: Some(DVec2::ONE), species: vec![PLAIN_SPECIES.into()], ..BallFile::default() };
    while let Some(&(line, _)) = words.peek() {
        let mut values = [0.0; FIELDS];
        let mut found = 0;
        while let Some((_, word)) = words.next_if(|word| word.0 == line) {
            let value = word.parse().or_else(|_| word.replace(',', ".").parse());
            let value = value.map_err(|_| (Some(line), format!("'{word}' is not a number")))?;
            values[found.min(FIELDS - 1)] = value;
            found += 1;
        }
        if found != FIELDS {
            return Err((Some(line), format!("{found} numbers, where a ball has 9: x y vx vy radius mass R G B")));
        }
        let [x, y, vx, vy, radius, mass, channels @ ..] = values;
        if let Some(channel) = channels.iter().find(|channel| !(0.0..=255.0).contains(*channel)) {
            return Err((Some(line), format!("the colour value {channel} is not from 0 to 255")));
        }
        let color = Color(channels.map(|channel| channel as u8));
        let ball =
            Ball { position: DVec2::new(x, y), velocity: DVec2::new(vx, vy), radius, mass, color, ..Ball::default() };
        file.push(ball, 0.0, None, Some(line))?;
    }
    if count.parse() != Ok(file.balls.len()) {
        return Err((Some(count_line), format!("the count says {count} balls, but {} follow", file.balls.len())));
    }
    Ok(file)
}
