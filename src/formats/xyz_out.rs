//! Writes extended XYZ that both OVITO and ASE read. OVITO takes `velo` and `mass`; ASE takes
//! `momenta` and `masses`, and needs a chemical symbol or X as the species.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::Frame;
use super::table_out::write_rows;

const PROPERTIES: &str =
    "species:S:1:pos:R:3:velo:R:3:radius:R:1:mass:R:1:id:I:1:momenta:R:3:masses:R:1:kind:S:1:color:R:3";
/// A name must stay one word.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'"').add(b'\'').add(b'\\').add(b'#');

pub(super) fn frame(out: &mut impl Write, frame: &Frame) -> io::Result<()> {
    let Frame { world, time, ids, balls, species, has_spin } = frame;
    let spin = if *has_spin { ":spin:R:1" } else { "" };
    let [width, height] = world.size.to_array();
    let [x, y] = [world.periodic.x, world.periodic.y].map(|wraps| if wraps { 'T' } else { 'F' });
    writeln!(
        out,
        "{}\nLattice=\"{width:?} 0 0 0 {height:?} 0 0 0 1\" Properties={PROPERTIES}{spin} pbc=\"{x} {y} F\" Time={time:?}",
        balls.len()
    )?;
    let word =
        |name: &String| if name.is_empty() { "%20".into() } else { utf8_percent_encode(name, ESCAPED).to_string() };
    let names: Vec<_> = species.iter().map(word).collect();
    let shades: Vec<_> = (0..=255).map(|shade| format!("{:.3}", f64::from(shade) / 255.0)).collect();
    write_rows(out, b' ', balls, |row, index, ball| {
        let place = world.wrap(ball.position).0;
        let momentum = ball.velocity * ball.mass;
        row.text("X");
        row.numbers(&[place.x, place.y, 0.0, ball.velocity.x, ball.velocity.y, 0.0, ball.radius, ball.mass]);
        row.integer(ids[index]);
        row.numbers(&[momentum.x, momentum.y, 0.0, ball.mass]);
        row.text(&names[usize::from(ball.species)]);
        ball.color.0.into_iter().for_each(|shade| row.text(&shades[usize::from(shade)]));
        if *has_spin {
            row.numbers(&[ball.spin]);
        }
    })
}
