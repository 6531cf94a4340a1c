//! A comparison of priors as a table and in words.

use std::collections::HashSet;
use std::fmt;

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::{Precision, columns, list, paragraph, percent};

use super::across::{PriorComparison, UnderPrior};
use super::movement::{Marginal, Movement, Row, rows};

/// A longer table shows only this many variables: those that moved most.
const MAX_VARIABLES: usize = 12;
/// A mean that moves by this many standard deviations turns a 95% interval into one of 92%.
const NOTABLE_SHIFT: f64 = 0.5;
/// A standard deviation that changes by this factor is plain to the eye.
const NOTABLE_RATIO: f64 = 1.5;

impl PriorComparison {
    pub(super) fn find(&self) -> Vec<String> {
        let mut findings = vec![self.about_movements()];
        findings.extend(rows(&self.priors).iter().find_map(exclusion));
        findings.extend(self.about_bayes_factors());
        for prior in &self.priors {
            let name = &prior.name;
            findings.extend(
                (prior.notes.iter()).map(|note| format!("`{name}` has no evidence. {note}")),
            );
            findings.extend(
                (prior.problems.first())
                    .map(|problem| format!("Do not rely on `{name}`. {problem}")),
            );
        }
        findings
    }

    fn about_movements(&self) -> String {
        let Some(Movement {
            name,
            shift,
            between: [low, high],
            ..
        }) = self.movements.first()
        else {
            return "The models share no variable, so no posterior can be compared.".into();
        };
        let beyond = |least: f64, of: fn(&Movement) -> Estimate| -> Vec<&str> {
            let is_beyond = |own: &&Movement| of(own).estimate - 2.0 * of(own).mcse > least;
            let movements = self.movements.iter().filter(is_beyond);
            movements
                .map(|movement| self.title(&movement.name))
                .collect()
        };
        let moved = beyond(NOTABLE_SHIFT, |movement| movement.shift);
        let stretched = beyond(NOTABLE_RATIO, |movement| movement.sd_ratio);
        let mut text = match (&moved[..], &stretched[..]) {
            ([], []) => "The posterior is steady across these priors.".to_owned(),
            ([], _) => "The posterior means are steady across these priors.".to_owned(),
            _ => format!(
                "The prior moves {} by over half a posterior sd.",
                list(&moved)
            ),
        };
        text += &format!(
            " The largest move of a mean is {shift:.2} posterior sd, for `{}` from `{low}` to `{high}`.",
            self.title(name)
        );
        if !stretched.is_empty() {
            let names = list(&stretched);
            text += &format!(" The sd of {names} changes by a factor of over {NOTABLE_RATIO}.");
        }
        text
    }

    fn about_bayes_factors(&self) -> Option<String> {
        let null = self.null.as_ref()?;
        let factor = |prior: &UnderPrior| Some((prior.bayes_factor?.estimate, prior.name.clone()));
        let mut factors: Vec<(f64, String)> = self.priors.iter().filter_map(factor).collect();
        factors.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(least, worst), .., (greatest, best)] = &factors[..] else {
            return None;
        };
        let side = match self.changes_sides {
            true => "changes sides, so the test is decided by the prior",
            false if *least > 1.0 => "favours it under every prior",
            false if *greatest < 1.0 => "is against it under every prior",
            false => "is within its error of 1 for some prior",
        };
        let [least, greatest] =
            [*least, *greatest].map(|own| Precision::resolving(own, 3, own).show(own));
        Some(format!(
            "The Bayes factor for {null} {side}: it runs from {greatest} under `{best}` to {least} \
             under `{worst}`."
        ))
    }

    fn title<'a>(&'a self, name: &'a str) -> &'a str {
        let marginal = self.priors.iter().find_map(|prior| prior.get(name));
        marginal.map_or(name, Marginal::title)
    }

    /// A line of the table.
    fn line(&self, title: &str, cell: impl Fn(&UnderPrior) -> Option<String>) -> Vec<String> {
        let cells = (self.priors.iter()).map(|prior| cell(prior).unwrap_or_else(|| "-".into()));
        [title.to_owned()].into_iter().chain(cells).collect()
    }

    fn variable_lines(&self, row: &Row) -> [Vec<String>; 2] {
        let under = |prior: &UnderPrior| {
            let own = row.iter().find(|own| std::ptr::eq(own.0, prior));
            own.map(|own| own.1)
        };
        let interval = |own: &Marginal| {
            let precision = Precision::resolving(own.sd.estimate, 3, own.mean.estimate);
            let [low, high] = own.interval.map(|end| precision.show(end.estimate));
            format!("{low} to {high}")
        };
        let title = format!("  {} interval", percent(self.level));
        [
            self.line(row[0].1.title(), |prior| {
                Some(under(prior)?.mean.to_string())
            }),
            self.line(&title, |prior| under(prior).map(interval)),
        ]
    }
}

impl Marginal {
    fn title(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }
}

/// The finding, if under one prior the draws pile up on an end that another's mean lies beyond.
fn exclusion(row: &Row) -> Option<String> {
    row.iter().find_map(|(prior, marginal)| {
        let (end, side) = marginal.pile?;
        let (other, _) = (row.iter()).find(|(_, own)| side * (own.mean.estimate - end) > 0.0)?;
        Some(format!(
            "Under `{}`, `{}` piles up at {}, and the mean under `{}` lies beyond that. No amount \
             of data recovers a value that a prior excludes.",
            prior.name,
            marginal.title(),
            Precision::resolving(marginal.sd.estimate, 1, end).show(end),
            other.name
        ))
    })
}

impl fmt::Display for PriorComparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = rows(&self.priors);
        let all = rows.len();
        if all > MAX_VARIABLES && !formatter.alternate() {
            let furthest = self.movements.iter().take(MAX_VARIABLES);
            let furthest: HashSet<&String> = furthest.map(|movement| &movement.name).collect();
            rows.retain(|row| furthest.contains(&row[0].1.name));
        }
        let mut lines = vec![self.line("", |prior| Some(prior.name.clone()))];
        lines.extend(rows.iter().flat_map(|row| self.variable_lines(row)));
        if rows.len() < all {
            lines.push(vec![format!("  ... {} more", all - rows.len())]);
        }
        for (at, first) in self.priors[0].probabilities.iter().enumerate() {
            let cell = |prior: &UnderPrior| Some(prior.probabilities[at].estimate.to_string());
            lines.push(self.line(&format!("P({})", first.event), cell));
        }
        for (at, first) in self.priors[0].odds.iter().enumerate() {
            // Odds that rest on no draw are not known.
            let known =
                |prior: &UnderPrior| Some(prior.odds[at].estimate).filter(|it| !it.mcse.is_nan());
            lines.push(self.line(&first.title(), |prior| Some(known(prior)?.to_string())));
        }
        lines.push(self.line("log evidence", |prior| {
            Some(prior.log_evidence?.to_string())
        }));
        if let Some(null) = &self.null {
            let title = format!("Bayes factor for {null}");
            lines.push(self.line(&title, |prior| Some(prior.bayes_factor?.to_string())));
        }
        formatter.write_str(&columns(&lines))?;
        (self.findings.iter()).try_for_each(|text| write!(formatter, "\n\n{}", paragraph(text)))
    }
}
