//! The section that sets the data among replicates from the fitted model.

use drawmill_diagnostics::text::{percent, sentence};
use drawmill_report::{Curve, Forest, Html, Interval, Key, Replicates, legend, table};

use super::smooth::Sample;
use super::{Content, Section, note, prose};
use crate::prediction::outcomes;
use crate::{Error, Overlay, Prediction, PredictiveCheck};

/// The replicates in each chain, which fix a tail probability to about 0.01.
const DRAWS: usize = 250;
/// This many outcomes are shown.
const MAX_OUTCOMES: usize = 6;
/// An outcome of up to this many entries has too few for a density, and is shown entry by entry.
const MAX_ENTRIES: usize = 20;
/// More curves than this only thicken the band.
const CURVES: usize = 30;

impl Content<'_> {
    /// The section, and the number of things that the check found to be off.
    pub(super) fn predictive(&self) -> Result<(Option<Section>, usize), Error> {
        let (body, misfits) = match self.checks() {
            Ok(checked) => checked,
            Err(error) if error.is_of_folder() => return Err(error),
            Err(Error::Lacks(_)) => (
                note("There is none, since these draws came with no model."),
                0,
            ),
            Err(error) => (note(&format!("There is none. {}", sentence(error))), 0),
        };
        let section = Section {
            id: "predictive",
            title: "Predictive check",
            body,
        };
        Ok((Some(section), misfits))
    }

    fn checks(&self) -> Result<(Html, usize), Error> {
        let model = self.posterior.model()?;
        let width = outcomes(model).map_or(self.table.width(), |outcomes| outcomes.width());
        let draws = Self::affordable(DRAWS, model.dimension() + width);
        let prediction = crate::predict(self.posterior).draws(draws).run()?;
        let mut checks = prediction.checks(self.summary.level)?;
        let misfits = checks.iter().flat_map(PredictiveCheck::findings).count();
        let all = checks.len();
        checks.sort_by_key(|check| check.findings().next().is_none());
        checks.truncate(MAX_OUTCOMES);
        let mut text =
            "If the model suits the data, they look like data that it replicates.".to_owned();
        if !self.summary.verdict.passed() {
            text += " These replicates come from draws that failed their verdict.";
        }
        if all > MAX_OUTCOMES {
            text +=
                &format!(" These are {MAX_OUTCOMES} of {all} outcomes, those with findings first.");
        }
        let notes = [&text]
            .into_iter()
            .chain(prediction.notes())
            .map(|text| note(text));
        let overlays = prediction.overlays(CURVES);
        let outcomes = checks.iter().map(|check| {
            let overlay = overlays.iter().find(|own| own.outcome == check.outcome);
            let plot = overlay.map(|overlay| self.plot(overlay, &prediction));
            let content =
                plot.unwrap_or_default().inside("div") + findings(check).styled("div", "beside");
            Html::text(&check.outcome).inside("h3") + content.styled("div", "panels")
        });
        Ok((notes.chain(outcomes).collect(), misfits))
    }

    fn plot(&self, overlay: &Overlay, prediction: &Prediction) -> Html {
        if overlay.observed.len() > MAX_ENTRIES {
            return densities(overlay).unwrap_or_default();
        }
        let mut all = prediction.overlays(self.summary.chains * DRAWS).into_iter();
        let replicates = all
            .find(|own| own.outcome == overlay.outcome)
            .map(|own| own.replicates);
        let interval = |(entry, &observed): (usize, &f64)| {
            let values: Vec<f64> = replicates.iter().flatten().map(|own| own[entry]).collect();
            Some(self.interval(
                &(entry + 1).to_string(),
                &Sample::new(&[values])?,
                Some(observed),
            ))
        };
        let intervals: Vec<Interval> = overlay
            .observed
            .iter()
            .enumerate()
            .filter_map(interval)
            .collect();
        let (variable, intervals) = (&overlay.outcome, &intervals);
        let level = percent(self.summary.level);
        Forest {
            variable,
            intervals,
        }
        .draw()
            + note(&format!(
                "Diamonds are the data, and bars the central 50% and {level} of the replicates."
            ))
    }
}

fn densities(overlay: &Overlay) -> Option<Html> {
    let observed = Sample::new(&[&overlay.observed])?;
    // The range is that of the data and as many replicated values, so that both show.
    let replicated = overlay.replicates.first().unwrap_or(&overlay.observed);
    let grid = Sample::new(&[&overlay.observed, replicated])?.grid(overlay.integer);
    let curve = |values: &Vec<f64>| Some(Sample::new(&[values])?.curve(grid, observed.spread()));
    let replicates: Vec<Curve> = overlay.replicates.iter().filter_map(curve).collect();
    let plot = Replicates {
        variable: &overlay.outcome,
        observed: &observed.curve(grid, observed.spread()),
        replicates: &replicates,
    };
    let keys = [
        (Key::Observed, "data".into()),
        (Key::Replicate, format!("{} replicates", replicates.len())),
    ];
    Some(plot.draw() + legend(keys))
}

fn findings(check: &PredictiveCheck) -> Html {
    let cells = check.table();
    let titles: Vec<&str> = cells[0].iter().map(String::as_str).collect();
    let row = |own: &Vec<String>| own.iter().map(Html::text).collect();
    let findings: Html = check
        .findings()
        .map(|text| prose(text).inside("li"))
        .collect();
    table(&titles, cells[1..].iter().map(row))
        + match check.findings().next() {
            Some(_) => findings.inside("ul"),
            None => Html::text(PredictiveCheck::ALL_WELL).inside("p"),
        }
}
