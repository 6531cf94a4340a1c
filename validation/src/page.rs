//! The report as a web page.

use std::fmt;

use drawmill_report::{ErrorBand, Estimate, Histogram, Html, estimates_table, page, table};

use crate::kernels::DEFAULT;
use crate::marginal::Marginal;
use crate::wording::{MAX_FAILURES, failures, faults, two_digits};
use crate::{Check, Comparison, Layer, Reading, Report};

const PROVES: &str = "That on the posteriors below, whose answers are known without sampling, no \
    sampler showed an error beyond its tolerance. A bias as large as the one that a check is said to \
    detect would have failed it 99 times in 100.";
const DOES_NOT_PROVE: &str = "That there is no smaller bias, or none on other posteriors: these have at \
    most ten parameters. Nor that your own model mixes, or is the model you meant. Read the verdict of \
    each fit.";
const GUIDE: [(&str, &str); 4] = [
    (
        "Whole fits",
        "Many independent fits, with default starts, warm-up and stopping. The histogram pools their \
         draws, and a sampled value is the average of their answers. Its Monte Carlo standard error \
         (MCSE) comes from their spread, so the engine's own ESS is not trusted.",
    ),
    (
        "Exact starts",
        "Independent exact draws each take a few steps of a frozen kernel, and must still be exact. The \
         histogram shows where they ended. Their normal scores under the exact cdf must have mean 0 and \
         variance 1. A slow kernel shows only part of its long-run bias in those steps.",
    ),
    (
        "Bands",
        "A shaded band is the range that passes, and a cross marks a value outside it. Most bands \
         reach six or more MCSE to each side, because a run makes hundreds of comparisons. For exact \
         starts the cdf has the Dvoretzky-Kiefer-Wolfowitz band.",
    ),
    (
        "Errors",
        "Most errors should lie within 2 MCSE. Quantiles and the length of a highest-density \
         interval (HDI) may lie further out, and have wider bands: in one fit they have a small bias \
         of known size, which averaging over fits does not remove.",
    ),
];

/// The checks of one target, with the one that a user's own fits resemble most in front, or those of
/// one analysis.
struct Section<'a> {
    title: String,
    anchor: String,
    checks: Vec<&'a Check>,
}

impl Report {
    /// The report with its plots, as one HTML file that needs no script and no network.
    pub fn to_html(&self) -> String {
        let sections = self.sections();
        let limits =
            topic("What a pass proves", PROVES) + topic("What it does not prove", DOES_NOT_PROVE);
        let guide: Html = GUIDE
            .iter()
            .map(|(title, text)| topic(title, text))
            .collect();
        let body = self.verdict()
            + limits.styled("div", "pair")
            + overview(&sections)
            + Html::text("Reading the plots").inside("h2")
            + guide.styled("div", "pair")
            + sections.iter().map(Section::draw).collect();
        let outcome = if self.passed { "passed" } else { "FAILED" };
        page(&format!("drawmill validation {outcome}"), body)
    }

    fn verdict(&self) -> Html {
        let text = fmt::from_fn(|f| self.write_verdict(f)).to_string();
        let (headline, rest) = text.split_once('\n').unwrap_or((&text, ""));
        let mut failures: Vec<String> = self.checks.iter().flat_map(failures).collect();
        if failures.len() > MAX_FAILURES {
            let more = failures.split_off(MAX_FAILURES).len();
            failures.push(format!(
                "and {more} more, which are listed under their targets"
            ));
        }
        let version = concat!("drawmill ", env!("CARGO_PKG_VERSION"));
        let content = Html::text(headline).inside("h1")
            + Html::text(rest).inside("p")
            + list(&failures)
            + Html::text(version).styled("p", "note");
        content.styled("header", if self.passed { "passed" } else { "failed" })
    }

    fn sections(&self) -> Vec<Section<'_>> {
        let mut sections: Vec<Section> = Vec::new();
        for check in &self.checks {
            let title = match check.analysis {
                Some(analysis) => format!("estimates: {analysis}"),
                None => check.target.clone(),
            };
            match sections.iter_mut().find(|section| section.title == title) {
                Some(section) => section.checks.push(check),
                None => sections.push(Section {
                    title,
                    anchor: format!("target-{}", sections.len() + 1),
                    checks: vec![check],
                }),
            }
        }
        for section in &mut sections {
            let rank = |check: &&Check| {
                (
                    check.layer == Layer::ExactStarts,
                    check.sampler != DEFAULT.name,
                )
            };
            section.checks.sort_by_key(rank);
        }
        sections
    }
}

impl Section<'_> {
    fn outcome(&self) -> Html {
        Html::outcome(self.checks.iter().all(|check| check.passed))
    }

    fn overview_row(&self) -> Vec<Html> {
        let link = format!("#{}", self.anchor);
        let (starts, fits): (Vec<&Check>, _) = self
            .checks
            .iter()
            .partition(|check| check.layer == Layer::ExactStarts);
        vec![
            Html::text(&self.title).inside_with("a", &[("href", &link)]),
            self.outcome(),
            Html::text(self.checks.len()),
            variance_power(&starts),
            variance_power(&fits),
        ]
    }

    /// The first check and any that failed are open, and the others are a click away.
    fn draw(&self) -> Html {
        let title = (Html::text(&self.title) + self.outcome()).inside("h2");
        let checks = self.checks.iter().enumerate();
        let checks = checks.map(|(index, check)| draw_check(check, index == 0 || !check.passed));
        (title + checks.collect()).inside_with("section", &[("id", &self.anchor)])
    }
}

fn overview(sections: &[Section]) -> Html {
    let titles = [
        "Target",
        "Result",
        "Checks",
        "Exact starts detect",
        "Whole fits detect",
    ];
    let note = "The percentages are the errors in a variance that are caught 99 times in 100, from \
                the strongest check to the weakest. Estimates and alarms state their own.";
    Html::text("Targets").inside("h2")
        + table(&titles, sections.iter().map(Section::overview_row))
        + Html::text(note).styled("p", "note")
}

/// The least and the greatest of the errors in a variance that `checks` detect.
fn variance_power(checks: &[&Check]) -> Html {
    let errors = || {
        checks
            .iter()
            .filter_map(|check| Some(100.0 * check.power?.variance))
    };
    let ends = [errors().reduce(f64::min), errors().reduce(f64::max)];
    Html::text(match ends.map(|end| end.map(two_digits)) {
        [Some(least), Some(greatest)] if least != greatest => format!("{least}% to {greatest}%"),
        [Some(only), _] => format!("{only}%"),
        _ => "–".to_owned(),
    })
}

fn draw_check(check: &Check, is_open: bool) -> Html {
    let kind = match check.layer {
        Layer::ExactStarts => "exact starts",
        Layer::Fits => "whole fits against a closed form",
        Layer::Quadrature => "whole fits against quadrature",
        Layer::Alarms => "fits, of which none may pass the verdict",
    };
    let mut about = format!(
        "layer {}: {} {kind}",
        check.layer as u8,
        grouped(check.replications)
    );
    if let Some(detects) = &check.detects {
        about += &format!("; detects {detects}");
    }
    let name = check.analysis.map_or(&check.sampler, |_| &check.target);
    let summary = Html::text(name).inside("b")
        + Html::text(about).styled("span", "note")
        + Html::outcome(check.passed);
    let plots = check
        .marginals
        .iter()
        .map(|marginal| draw_marginal(check, marginal));
    let content = summary.inside("summary")
        + list(&faults(check))
        + plots.collect()
        + unplotted(check)
        + footnote(check);
    content.inside_with("details", if is_open { &[("open", "")] } else { &[] })
}

fn draw_marginal(check: &Check, marginal: &Marginal) -> Html {
    let variable = marginal.name;
    let histogram = Histogram {
        variable,
        range: marginal.window,
        counts: &marginal.counts.bins,
        draws: marginal.counts.draws,
        density: &marginal.density,
    };
    let band = ErrorBand {
        variable,
        points: &marginal.cdf,
    };
    // The band already shows every reading of a fit's cdf, but not the tail counts of exact starts.
    let mut comparisons: Vec<_> = (check.comparisons.iter())
        .filter(|found| found.quantity.as_deref() == Some(variable))
        .filter(|found| found.statistic != "cdf" || check.layer == Layer::ExactStarts)
        .collect();
    comparisons.sort_by_key(|found| !matches!(found.statistic, "mean" | "variance"));
    (histogram.draw() + band.draw()).styled("div", "pair") + readings_table(comparisons)
}

/// The table of a check that has no plots of draws.
fn unplotted(check: &Check) -> Html {
    readings_table(
        check
            .comparisons
            .iter()
            .filter(|_| check.marginals.is_empty()),
    )
}

/// The readings that have a standard error, if any do.
fn readings_table<'a>(comparisons: impl IntoIterator<Item = &'a Comparison>) -> Html {
    let estimate = |reading: &'a Reading| Estimate {
        label: &reading.label,
        exact: reading.exact,
        sampled: reading.sampled,
        mcse: reading.standard_error,
        allowed: reading.allowed,
    };
    let estimates: Vec<Estimate> = (comparisons.into_iter())
        .flat_map(|found| &found.readings)
        .filter(|reading| !reading.standard_error.is_nan())
        .map(estimate)
        .collect();
    match estimates.is_empty() {
        true => Html::default(),
        false => estimates_table(&estimates),
    }
}

/// The number of draws, and the readings about the run as a whole that only have a range.
fn footnote(check: &Check) -> Html {
    let describe = |reading: &Reading| {
        let number = |value: f64| {
            let digits = format!("{value:.4}");
            digits
                .trim_end_matches('0')
                .trim_end_matches('.')
                .to_owned()
        };
        let range = match reading.allowed {
            [least, f64::INFINITY] => format!("at least {}", number(least)),
            [least, greatest] if least == greatest => number(least),
            [least, greatest] => format!("{} to {}", number(least), number(greatest)),
        };
        format!(
            "{}: {} (must be {range})",
            reading.label,
            number(reading.sampled)
        )
    };
    let draws =
        (check.marginals.first()).map(|first| format!("{} draws", grouped(first.counts.draws)));
    let general = check
        .comparisons
        .iter()
        .filter(|found| found.quantity.is_none());
    let readings = general
        .flat_map(|found| &found.readings)
        .filter(|reading| reading.standard_error.is_nan())
        .map(describe);
    let parts: Vec<String> = draws.into_iter().chain(readings).collect();
    Html::text(parts.join(" · ")).styled("p", "note")
}

fn topic(title: &str, text: &str) -> Html {
    (Html::text(title).inside("h3") + Html::text(text).inside("p")).inside("div")
}

fn list(items: &[String]) -> Html {
    if items.is_empty() {
        return Html::default();
    }
    let items = items.iter().map(|item| Html::text(item).inside("li"));
    items.collect::<Html>().inside("ul")
}

/// `count` with commas between its thousands.
fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    #[test]
    fn a_failure_comes_first_and_its_check_is_open() {
        let check = |sampler, reason: &str| {
            Check::new(
                Layer::Fits,
                ["a <target>", sampler],
                12_005,
                Err(reason.into()),
            )
        };
        let checks = vec![check("one", "x < 0"), check("two", "no start")];
        let html = Report::new(Depth::Quick, 7, checks).to_html();
        let header = html.split_once("</header>").unwrap().0;
        assert!(
            header.contains("<h1>Validation FAILED: 2 of 2 checks") && header.contains("x &lt; 0")
        );
        assert_eq!(html.matches("<details open").count(), 2);
        assert!(html.contains("12,005 whole fits") && !html.contains("<target>"));
    }
}
