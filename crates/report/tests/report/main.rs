//! Plots and pages, from plain data to markup.

use drawmill_report::{
    BandPoint, ErrorBand, Estimate, Histogram, Html, estimates_table, page, table,
};

const HISTOGRAM: Histogram = Histogram {
    variable: "theta",
    range: [0.0, 2.0],
    counts: &[1, 2],
    draws: 4,
    density: &[[0.0, 0.25], [2.0, 0.5]],
};

const ESTIMATE: Estimate = Estimate {
    label: "mean",
    exact: 1.0,
    sampled: 0.95,
    mcse: 0.025,
    allowed: [0.75, 1.25],
};

fn band(variable: &str, errors: &[f64]) -> Html {
    let point = |(index, &error): (usize, &f64)| BandPoint {
        probability: index as f64 / errors.len() as f64,
        error,
        allowed: [-0.01, 0.01],
    };
    let points: &Vec<_> = &errors.iter().enumerate().map(point).collect();
    ErrorBand { variable, points }.draw()
}

#[track_caller]
fn assert_holds(html: &Html, parts: &[&str]) {
    for part in parts {
        assert!(html.to_string().contains(part), "no {part} in {html}");
    }
}

fn count(html: &Html, part: &str) -> usize {
    html.to_string().matches(part).count()
}

#[test]
fn text_stays_text_wherever_it_enters() {
    let name = "<b>\"R&D's\"";
    let body = Histogram {
        variable: name,
        ..HISTOGRAM
    }
    .draw()
        + band(name, &[0.0])
        + estimates_table(&[Estimate {
            label: name,
            ..ESTIMATE
        }])
        + table(&[name], [vec![Html::text(name)]])
        + Html::default().inside_with("a", &[("id", name)]);
    let file = page(name, body);
    assert!(!file.contains("<b>") && !file.contains("R&D"));
    assert_eq!(
        file.matches("&lt;b&gt;&quot;R&amp;D&#39;s&quot;").count(),
        9
    );
}

#[test]
fn a_page_needs_no_script_and_no_other_file() {
    let file = page("title", HISTOGRAM.draw());
    for part in ["<script", "<link", "src=", "url(", "@import", "://"] {
        assert!(!file.contains(part), "{part}");
    }
}

#[test]
fn bars_are_on_the_scale_of_the_density_when_draws_fall_outside() {
    // Heights of 1/4 and 1/2, on an axis that rises 178 pixels from 206 to reach 0.525.
    let bars = "M78 206V121.2H278V206zM278 206V36.5H478V206z";
    let parts = [bars, "\"M78 121.2L478 36.5\"", ">theta<", ">Density<"];
    assert_holds(&HISTOGRAM.draw(), &parts);
}

#[test]
fn an_unbounded_density_does_not_flatten_the_bars() {
    let density = &[[0.0, f64::INFINITY], [0.1, 1e9], [2.0, 0.1]];
    let plot = Histogram {
        density,
        ..HISTOGRAM
    }
    .draw();
    assert_holds(&plot, &["M278 206V93H478", "M78 28L98 28L478"]);
}

#[test]
fn only_points_outside_the_band_are_crosses() {
    let plot = band("x", &[0.0, 0.01, -0.011, 0.5, f64::NAN]);
    assert_eq!([count(&plot, "\"dot\""), count(&plot, "\"cross\"")], [2, 3]);
}

#[test]
fn among_many_points_crosses_are_thinned_but_a_lone_one_shows() {
    let mut errors = [0.0; 300];
    errors[17] = 0.5;
    errors[100..200].fill(0.5);
    let plot = band("x", &errors);
    assert_eq!(
        [count(&plot, "\"dot\""), count(&plot, "\"cross\"")],
        [0, 11]
    );
}

#[test]
fn an_error_is_written_and_drawn_in_mcse() {
    let cells = "<td>1.000</td><td>0.950</td><td>0.025</td><td>−2.0</td>";
    // The axis spans 376 pixels from -11 to 11, about 200.
    let parts = [cells, "cx=\"165.8\"", "M29.1 5H370.9"];
    assert_holds(&estimates_table(&[ESTIMATE]), &parts);
}

#[test]
fn an_estimate_off_the_scale_is_a_cross_at_its_end() {
    let table = estimates_table(&[Estimate {
        sampled: 26.0,
        ..ESTIMATE
    }]);
    assert_holds(&table, &["\"cross\" d=\"M388 11", "1000.0 MCSE, outside"]);
}

#[test]
fn missing_and_degenerate_numbers_never_become_coordinates() {
    let empty = Histogram {
        range: [1.0; 2],
        counts: &[0],
        draws: 0,
        ..HISTOGRAM
    };
    let on_a_bound = Estimate {
        sampled: 1.0,
        mcse: 0.0,
        allowed: [1.0; 2],
        ..ESTIMATE
    };
    let all =
        empty.draw() + band("x", &[]) + band("x", &[f64::NAN]) + estimates_table(&[on_a_bound]);
    assert_eq!(count(&all, "NaN") + count(&all, "inf"), 0, "{all}");
}
