//! The verdict and the summary table.

use drawmill_diagnostics::text::{count, run_size};
use drawmill_diagnostics::{Problem, Role, Table};
use drawmill_report::{Html, table};

use super::{Content, Section, note, prose};

/// A table of up to this many rows is shown whole and in the model's order.
const MAX_WHOLE_ROWS: usize = 30;
/// A longer one shows this many, and folds so many more away.
const LONG_ROWS: [usize; 2] = [15, 2000];

impl Content<'_> {
    /// `misfits` is the number of findings of the predictive check.
    pub(super) fn verdict(&self, title: &str, misfits: usize) -> Html {
        let (summary, verdict) = (&self.summary, &self.summary.verdict);
        let item = |problem: &Problem| {
            let advice = Html::text(" ") + prose(&problem.advice);
            (prose(&problem.finding).inside("strong") + advice).inside("li")
        };
        let (class, heading, detail) = match verdict.passed() {
            true => (
                "",
                "Pass: these draws can be trusted",
                prose(&verdict.evidence).inside("p"),
            ),
            false => {
                let problems: Html = verdict.problems.iter().map(item).collect();
                (
                    "failed",
                    "Fail: do not rely on these draws",
                    problems.inside("ul"),
                )
            }
        };
        let notes = verdict
            .notes
            .iter()
            .map(|own| note(&format!("Note: {own}")));
        let misfit = (misfits > 0 && verdict.passed()).then(|| {
            let link = Html::text("predictive check").inside_with("a", &[("href", "#predictive")]);
            let rest = " finds features of the data that the model does not reproduce.";
            (Html::text("The ") + link + Html::text(rest)).inside("p")
        });
        let parameters = summary
            .variables
            .iter()
            .filter(|row| row.role == Role::Parameter);
        let mut facts = vec![
            count(parameters.count(), "parameter"),
            run_size(summary.chains, summary.draws),
        ];
        facts.extend(self.posterior.seed().map(|seed| format!("seed {seed}")));
        facts.push(format!(
            "reported by drawmill {}",
            env!("CARGO_PKG_VERSION")
        ));
        let facts =
            Html::text(title).inside("strong") + Html::text(format!(" · {}", facts.join(" · ")));
        let content = facts.styled("p", "note") + Html::text(heading).inside("h1") + detail;
        (content + notes.chain(misfit).collect()).styled("header", class)
    }

    pub(super) fn summary(&self) -> Option<Section> {
        let all = self.summary.variables.len();
        let mut body = match all {
            _ if self.summary.draws == 0 => return None,
            ..=MAX_WHOLE_ROWS => self.table(0..all),
            _ => {
                let [first, folded] = LONG_ROWS.map(|most| most.min(all));
                let title = match folded == all {
                    true => format!("All {all} rows, in the model's order"),
                    false => format!(
                        "The first {folded} of {all} rows; `drawmill summary --all` prints every one"
                    ),
                };
                note(
                    "These are the rows with the worst R-hat or ESS of each variable; any that fall short come first.",
                ) + self.table(self.worst(first).into_iter())
                    + (prose(&title).inside("summary") + self.table(0..folded)).inside("details")
            }
        };
        body = body
            + note(
                "mcse is the Monte Carlo error of the mean, and HDI the highest-density set. A row \
             marked ! has an R-hat over 1.01 or an effective sample size (ESS) under 400.",
            );
        Some(Section {
            id: "summary",
            title: "Summary",
            body,
        })
    }

    fn table(&self, columns: impl Iterator<Item = usize>) -> Html {
        let row = |column: usize| {
            let (cells, falls_short) = Table::cells(&self.summary.variables[column]);
            let mut cells: Vec<Html> = cells.iter().map(Html::text).collect();
            cells.push(Html::text(if falls_short { "!" } else { "" }).styled("span", "fail"));
            cells
        };
        let titles = self.summary.table().titles();
        let titles: Vec<&str> = titles.iter().map(String::as_str).chain([""]).collect();
        table(&titles, columns.map(row))
    }
}
