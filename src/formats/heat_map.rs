//! Pictures of a quantity on a grid, as SVG.

use std::io;
use std::path::Path;

use glam::{DVec2, DVec3};
use plotters::prelude::*;

use super::chart::{axis_label, save_svg};

/// The longer side of the box, and the least that the shorter is stretched to, in pixels.
const SIDES: [f64; 2] = [160.0, 620.0];
const BAR_STEPS: u32 = 64;
/// More arrows than this along a side only hide each other.
const MOST_ARROWS: usize = 32;
/// From the least value to the greatest; and the same for a quantity with a sign, around 0.
const RISING: [[f64; 3]; 3] = [[255.0, 247.0, 220.0], [230.0, 159.0, 0.0], [130.0, 30.0, 20.0]];
const SIGNED: [[f64; 3]; 3] = [[0.0, 114.0, 178.0], [247.0, 247.0, 247.0], [213.0, 94.0, 0.0]];

pub(crate) struct HeatMap<'a> {
    pub title: &'a str,
    pub size: DVec2,
    pub columns: usize,
    /// Row by row, from the bottom. A bin with NaN stays grey.
    pub values: &'a [f64],
    /// For each bin, or for none.
    pub arrows: &'a [DVec2],
}

impl HeatMap<'_> {
    pub fn save(&self, path: &Path) -> crate::Result<()> {
        save_svg(path, |svg| self.draw(svg))
    }

    fn draw(&self, svg: &mut String) -> Result<(), DrawingAreaErrorKind<io::Error>> {
        let finite = || self.values.iter().copied().filter(|value| value.is_finite());
        let least = finite().reduce(f64::min).unwrap_or(0.0);
        let most = finite().map(f64::abs).fold(0.0, f64::max);
        let (stops, least) = if least < 0.0 { (SIGNED, -most) } else { (RISING, least) };
        let span = (most - least).max(1e-6 * most).max(1e-300);
        let fill = |value: f64| {
            let place = 2.0 * (value - least) / span;
            let stop = usize::from(place > 1.0);
            let color = DVec3::from(stops[stop]).lerp(stops[stop + 1].into(), place - stop as f64);
            let [red, green, blue] = if value.is_finite() { color.to_array().map(|part| part as u8) } else { [200; 3] };
            RGBColor(red, green, blue).filled()
        };
        let pixels = (self.size * SIDES[1] / self.size.max_element()).max(DVec2::splat(SIDES[0])).as_uvec2();
        let area = SVGBackend::with_string(svg, (pixels.x + 210, pixels.y + 110)).into_drawing_area();
        area.fill(&WHITE)?;
        let (left, right) = area.titled(self.title, ("sans-serif", 20))?.split_horizontally(pixels.x + 88);

        let mut builder = ChartBuilder::on(&left);
        builder.margin(14).x_label_area_size(44).y_label_area_size(60);
        let mut map = builder.build_cartesian_2d(0.0..self.size.x, 0.0..self.size.y)?;
        let label = |value: &f64| axis_label(*value, 3);
        let mut mesh = map.configure_mesh();
        mesh.disable_mesh().x_desc("x").y_desc("y").x_labels(6).y_labels(6).label_style(("sans-serif", 15));
        mesh.x_label_formatter(&label).y_label_formatter(&label).draw()?;
        let rows = self.values.len() / self.columns;
        let cell = self.size / DVec2::new(self.columns as f64, rows as f64);
        let corner = |bin: usize| DVec2::new((bin % self.columns) as f64, (bin / self.columns) as f64) * cell;
        let bins = self.values.iter().enumerate();
        map.draw_series(
            bins.map(|(bin, &value)| Rectangle::new([corner(bin).into(), (corner(bin) + cell).into()], fill(value))),
        )?;

        let stride = self.columns.max(rows).div_ceil(MOST_ARROWS);
        let is_drawn =
            |bin: usize| [bin % self.columns, bin / self.columns].iter().all(|index| index.is_multiple_of(stride));
        let length = 0.9 * stride as f64 * cell.min_element() / most;
        for (bin, arrow) in
            self.arrows.iter().enumerate().filter(|&(bin, arrow)| is_drawn(bin) && (arrow * length).is_finite())
        {
            let way = arrow * length;
            let tip = corner(bin) + (cell + way) / 2.0;
            let barb = |side: f64| tip - 0.35 * way + side * way.perp();
            let path = [tip - way, tip, barb(0.2), tip, barb(-0.2)].map(<(f64, f64)>::from);
            map.draw_series([PathElement::new(path, BLACK)])?;
        }

        let mut builder = ChartBuilder::on(&right);
        builder.margin(14).margin_bottom(58).right_y_label_area_size(72);
        let mut bar = builder.build_cartesian_2d(0.0..1.0, least..least + span)?;
        bar.configure_mesh()
            .disable_mesh()
            .y_labels(6)
            .y_label_formatter(&label)
            .label_style(("sans-serif", 15))
            .draw()?;
        let level = |step: u32| least + span * f64::from(step) / f64::from(BAR_STEPS);
        bar.draw_series(
            (0..BAR_STEPS).map(|step| Rectangle::new([(0.0, level(step)), (1.0, level(step + 1))], fill(level(step)))),
        )?;
        area.present()
    }
}
