//! Plots, as SVG.

use std::io::{self, Write};
use std::path::Path;

use plotters::prelude::*;

/// One curve, or one set of points.
pub(crate) struct Series {
    label: String,
    points: Vec<(f64, f64)>,
    /// Of y, for each point; a line has none.
    errors: Option<Vec<f64>>,
}

impl Series {
    pub fn line(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { label: label.into(), points: points.into_iter().collect(), errors: None }
    }

    /// Dots with error bars, from x, y and the error of y.
    pub fn dots(label: impl Into<String>, dots: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let (points, errors) = dots.into_iter().map(|(x, y, error)| ((x, y), error)).unzip();
        Self { label: label.into(), points, errors: Some(errors) }
    }
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}

/// With so many digits after the first.
pub(super) fn axis_label(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e4).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}

pub(super) fn save_svg(
    path: &Path,
    draw: impl Fn(&mut String) -> Result<(), DrawingAreaErrorKind<io::Error>>,
) -> crate::Result<()> {
    let mut file = super::PendingFile::create(path)?;
    let mut svg = String::new();
    file.write(|out| draw(&mut svg).map_err(io::Error::other).and_then(|()| out.write_all(svg.as_bytes())))?;
    file.commit()
}

pub(crate) struct Chart {
    title: String,
    axes: [String; 2],
    /// By axis.
    logarithmic: [bool; 2],
    pub series: Vec<Series>,
}

impl Chart {
    pub fn new(title: &str, x: &str, y: &str) -> Self {
        Self { title: title.into(), axes: [x.into(), y.into()], logarithmic: [false; 2], series: Vec::new() }
    }

    /// Makes both axes logarithmic.
    pub fn logarithmic(self) -> Self {
        Self { logarithmic: [true; 2], ..self }
    }

    pub fn logarithmic_x(self) -> Self {
        Self { logarithmic: [true, false], ..self }
    }

    pub fn save(&self, path: &Path) -> crate::Result<()> {
        save_svg(path, |svg| self.draw(svg))
    }

    fn draw(&self, svg: &mut String) -> Result<(), DrawingAreaErrorKind<io::Error>> {
        let scale = |axis: usize, value: f64| if self.logarithmic[axis] { value.log10() } else { value };
        let points_of = |series: &Series| -> Vec<(f64, f64)> {
            series
                .points
                .iter()
                .map(|&(x, y)| (scale(0, x), scale(1, y)))
                .filter(|(x, y)| x.is_finite() && y.is_finite())
                .collect()
        };
        let all: Vec<_> = self.series.iter().flat_map(points_of).collect();
        let range = |of: fn(&(f64, f64)) -> f64| {
            let (low, high) =
                all.iter().map(of).fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
            let margin = (0.04 * (high - low)).max(1e-6 * high.abs()).max(1e-300);
            if all.is_empty() { 0.0..1.0 } else { low - margin..high + margin }
        };
        let label = |axis: usize, value: &f64| {
            if self.logarithmic[axis] { axis_label(10f64.powf(*value), 1) } else { axis_label(*value, 5) }
        };

        let area = SVGBackend::with_string(svg, (760, 460)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut builder = ChartBuilder::on(&area);
        builder.caption(&self.title, ("sans-serif", 20)).margin(14).x_label_area_size(44).y_label_area_size(76);
        let mut chart = builder.build_cartesian_2d(range(|point| point.0), range(|point| point.1))?;
        let x_label = |value: &f64| label(0, value);
        let y_label = |value: &f64| label(1, value);
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(&self.axes[0]).y_desc(&self.axes[1]).x_label_formatter(&x_label).y_label_formatter(&y_label);
        mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.1)).label_style(("sans-serif", 15)).draw()?;
        for (index, series) in self.series.iter().enumerate() {
            // Yellow is hard to see on white.
            let [red, green, blue] = crate::Color::PALETTE[[6, 5, 2, 3, 1, 0][index % 6]].0;
            let style = RGBColor(red, green, blue).stroke_width(if index < 6 { 2 } else { 1 });
            let drawn = if let Some(errors) = &series.errors {
                let bar = |(&(x, y), error): (&(f64, f64), &f64)| {
                    [y - error, y + error].map(|end| (scale(0, x), scale(1, end)))
                };
                let bars = series
                    .points
                    .iter()
                    .zip(errors)
                    .map(bar)
                    .filter(|bar| bar.iter().all(|end| (end.0 + end.1).is_finite()));
                chart.draw_series(bars.map(|bar| PathElement::new(bar, style.stroke_width(1))))?;
                chart.draw_series(points_of(series).into_iter().map(|point| Circle::new(point, 3, style.filled())))?
            } else {
                chart.draw_series(LineSeries::new(points_of(series), style))?
            };
            drawn.label(printable(&series.label)).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend.label_font(("sans-serif", 15)).background_style(WHITE.mix(0.85)).border_style(BLACK.mix(0.2)).draw()?;
        area.present()
    }
}
