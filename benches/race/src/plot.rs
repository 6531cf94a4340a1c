//! A picture of saved races: each posterior's speed against its best rival's.

use std::path::PathBuf;

use anyhow::Result;
use plotters::prelude::*;

use crate::report::Results;
use crate::standing::{Record, Standing};

/// Blue and orange from the palette of Okabe and Ito. The shapes differ as well.
const COLOURS: [RGBColor; 2] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0)];
const SPEEDS: std::ops::Range<f64> = 1.0..2e7;

#[derive(clap::Args)]
pub struct Options {
    /// The result of a race on the tuning posteriors
    tuning: PathBuf,
    /// The result of a race on the rest
    rest: PathBuf,
    /// The SVG file to write
    output: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let canvas = SVGBackend::new(&options.output, (640, 560)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(84)
        .build_cartesian_2d(SPEEDS.log_scale(), SPEEDS.log_scale())?;
    let font = ("sans-serif", 15);
    let tick = |speed: &f64| format!("{speed:.0}");
    (chart.configure_mesh().max_light_lines(0).label_style(font))
        .x_desc("The best rival's effective samples per second")
        .y_desc("drawmill's")
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .draw()?;
    for (ratio, label) in [(1.0, "level"), (10.0, "10x"), (100.0, "100x")] {
        let ends = [SPEEDS.start, SPEEDS.end / ratio].map(|rival| (rival, ratio * rival));
        chart.draw_series(LineSeries::new(ends, BLACK.mix(0.5)))?;
        chart.draw_series([Text::new(label, (2.5, 2.2 * ratio), font)])?;
    }
    let [dot, triangle] = COLOURS.map(|colour| colour.mix(0.8).filled());
    chart
        .draw_series(points(&Results::read(&options.rest)?).map(|at| Circle::new(at, 3, dot)))?
        .label("The rest of posteriordb")
        .legend(move |at| Circle::new(at, 3, dot));
    let tuning = Results::read(&options.tuning)?;
    chart
        .draw_series(points(&tuning).map(|at| TriangleMarker::new(at, 5, triangle)))?
        .label("The 24 tuning posteriors")
        .legend(move |at| TriangleMarker::new(at, 5, triangle));
    (chart.configure_series_labels().label_font(font))
        .position(SeriesLabelPosition::LowerRight)
        .draw()?;
    Ok(canvas.present()?)
}

/// The posteriors on which a rival finished. A score of 0 stands on the axis.
fn points(results: &Results) -> impl Iterator<Item = (f64, f64)> {
    let point = |standing: &Standing| {
        let [rival, ours] = [standing.best_rival()?, &standing.ours].map(Record::score);
        Some((rival.max(SPEEDS.start), ours.max(SPEEDS.start)))
    };
    results.standings.iter().filter_map(point)
}
