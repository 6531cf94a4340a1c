//! Leave-one-out results in words.

use std::fmt;

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::{Precision, columns, paragraph, printable};

use super::{Loo, LooComparison, LooRank};

/// The most observations that a warning names.
const NAMED: usize = 10;
/// A smaller difference in elpd matters little, whatever its standard error.
const SMALL_DIFFERENCE: f64 = 4.0;
/// A difference of this many standard errors is called clear.
const CLEAR_ERRORS: f64 = 2.0;
/// With fewer observations the standard error of a difference is often too small.
const AMPLE_OBSERVATIONS: usize = 100;

const MEANING: &str = "elpd is the log predictive density of each observation given the others, summed; greater is \
    better. p_loo is the effective number of parameters. se is the uncertainty from the data, and mcse that from the \
    draws.";

fn cells(value: Estimate, se: f64) -> [String; 3] {
    let (plain, fine) = (Precision::decimals(1), Precision::decimals(2));
    [
        plain.show(value.estimate),
        plain.show(se),
        fine.show_error(value.mcse),
    ]
}

fn row(name: &str, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    [printable(name)].into_iter().chain(cells).collect()
}

fn titles(titles: &[&str]) -> Vec<String> {
    row("", titles.iter().map(|&title| title.to_owned()))
}

/// The end of a headline: the seed, if all results have the same.
fn seed_of<'a>(results: impl IntoIterator<Item = &'a Loo>) -> String {
    let mut seeds: Vec<Option<u64>> = results.into_iter().map(|loo| loo.seed).collect();
    seeds.dedup();
    match seeds[..] {
        [Some(seed)] => format!(", seed {seed}"),
        _ => String::new(),
    }
}

impl Loo {
    /// Why the estimate cannot be trusted, and what to do. Empty if it can.
    pub fn problems(&self) -> Vec<String> {
        let failed = "The verdict on the draws failed, so nothing that rests on them holds. Summarise the run to see why.";
        let failed = (!self.draws_passed).then(|| failed.to_owned());
        failed.into_iter().chain(self.heavy_tails()).collect()
    }

    fn heavy_tails(&self) -> Option<String> {
        let points = self.unreliable();
        let worst = points.first()?.k;
        let named = points.iter().take(NAMED);
        let mut names: Vec<String> = named
            .map(|it| format!("{} ({:.2})", printable(&it.name), it.k))
            .collect();
        names.extend((points.len() > NAMED).then(|| format!("and {} more", points.len() - NAMED)));
        let advice = match worst <= drawmill_diagnostics::pareto_threshold(usize::MAX)
            || worst.is_infinite()
        {
            true => "More draws may mend this.",
            false => {
                "The posterior moves too far without them for these draws to follow, and elpd is likely too high. \
                 They may be outliers, which call for heavier tails, or each may have a parameter nearly to itself, \
                 which can be integrated out. Otherwise fit again without each of them."
            }
        };
        Some(format!(
            "Pareto k is above {:.2} for {} of {} observations: {}. {advice}",
            self.k_threshold,
            points.len(),
            self.pointwise.len(),
            names.join(", ")
        ))
    }

    fn largest_k(&self) -> f64 {
        self.pointwise
            .iter()
            .map(|it| it.k)
            .fold(f64::NEG_INFINITY, f64::max)
    }
}

impl fmt::Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, draws, seed) = (self.pointwise.len(), self.draws, seed_of([self]));
        let origin = if self.uses_log_lik {
            " of `log_lik`"
        } else {
            ""
        };
        writeln!(
            f,
            "Leave-one-out cross-validation of {count} observations, from {draws} draws{origin}{seed}\n"
        )?;
        let table = [
            titles(&["estimate", "se", "mcse"]),
            row("elpd", cells(self.elpd, self.elpd_se)),
            row("p_loo", cells(self.p_loo, self.p_loo_se)),
        ];
        write!(
            f,
            "{}\n\n{}\n\n",
            columns(&table).trim_end(),
            paragraph(MEANING)
        )?;
        let verdict = match self.trustworthy {
            true => format!(
                "Verdict: pass. The largest Pareto k is {:.2}, and up to {:.2} is reliable.",
                self.largest_k(),
                self.k_threshold
            ),
            false => format!("Verdict: FAIL. {}", self.problems().join(" ")),
        };
        f.write_str(&paragraph(&verdict))
    }
}

impl LooRank {
    fn beside(&self, best: &Self) -> String {
        let (name, best) = (printable(&self.name), printable(&best.name));
        let (gap, se) = (self.elpd_diff.estimate.abs(), self.se_diff);
        let amount = format!("by {gap:.1} with a standard error of {se:.1}");
        match (gap < SMALL_DIFFERENCE, gap < CLEAR_ERRORS * se) {
            (true, _) => {
                format!("`{best}` and `{name}` predict about equally well: they differ {amount}.")
            }
            (false, true) => format!("`{best}` leads `{name}` {amount}, which may be chance."),
            (false, false) => format!("`{best}` predicts better than `{name}`, {amount}."),
        }
    }
}

impl fmt::Display for LooComparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((best, others)) = self.models.split_first() else {
            return Ok(());
        };
        let count = best.loo.pointwise.len();
        let seed = seed_of(self.models.iter().map(|model| &model.loo));
        writeln!(
            f,
            "Leave-one-out cross-validation of {count} observations{seed}\n"
        )?;
        let mut table = vec![titles(&[
            "difference",
            "se",
            "mcse",
            "elpd",
            "se",
            "p_loo",
            "largest k",
        ])];
        for LooRank {
            name,
            elpd_diff,
            se_diff,
            loo,
        } in &self.models
        {
            let own =
                [loo.elpd.estimate, loo.elpd_se, loo.p_loo.estimate].map(|it| format!("{it:.1}"));
            let k = format!("{:.2}", loo.largest_k());
            table.push(row(
                name,
                cells(*elpd_diff, *se_diff)
                    .into_iter()
                    .chain(own)
                    .chain([k]),
            ));
        }
        write!(
            f,
            "{}\n\n{}\n\n",
            columns(&table).trim_end(),
            paragraph(MEANING)
        )?;

        let mut findings: Vec<String> = others.iter().map(|other| other.beside(best)).collect();
        if count < AMPLE_OBSERVATIONS {
            findings.push(format!(
                "With only {count} observations, the standard errors may be too small."
            ));
        }
        if !self.values_checked {
            findings.push("Some model does not say which values it observes, so only their number was compared.".into());
        }
        write!(f, "{}\n\n", paragraph(&findings.join(" ")))?;
        if self.trustworthy {
            return f.write_str("Verdict: pass. Every Pareto k is small enough.");
        }
        f.write_str("Verdict: FAIL. Do not rely on this ranking.")?;
        for model in &self.models {
            for problem in model.loo.problems() {
                write!(
                    f,
                    "\n{}",
                    paragraph(&format!("`{}`: {problem}", printable(&model.name)))
                )?;
            }
        }
        Ok(())
    }
}
