//! The results of a race, as JSON and as Markdown.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use drawmill_benches::{Table, bytes, duration, figure, geometric_mean};
use drawmill_math::lanes::Instructions;
use serde::{Deserialize, Serialize};

use crate::install::{NUTS_RS_VERSION, STANLI_VERSION};
use crate::standing::{Outcome, Record, Rules, Standing};
use crate::{CHAINS, THREADS};

/// drawmill aims to be at least this many times as fast as the best rival on every posterior.
const TARGET_RATIO: f64 = 2.0;

#[derive(Serialize, Deserialize)]
pub struct Results {
    versions: String,
    instructions: String,
    rules: Rules,
    /// Whether the rivals' figures come from an earlier race, which makes this one unfit to publish.
    only_ours: bool,
    pub standings: Vec<Standing>,
}

impl Results {
    pub fn new(rules: Rules, only_ours: bool) -> Self {
        Self {
            versions: format!("nuts-rs {NUTS_RS_VERSION} and stanli {STANLI_VERSION}"),
            instructions: instructions(),
            rules,
            only_ours,
            standings: Vec::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        serde_json::from_str(&text).with_context(|| format!("{name} is not a result of the race"))
    }

    pub fn markdown(&self) -> String {
        let sections = [
            self.preface(),
            section("Effective samples per second", self.speeds()),
            section("Work, time and memory", self.costs()),
            section("Every rival", self.rivals()),
            section("Geometric means", self.means(true)),
            section("Losses", self.losses(true)),
        ];
        sections.join("\n\n") + "\n"
    }

    /// The report without the parts that only a whole command has.
    pub fn brief_markdown(&self) -> String {
        let sections = [
            section("Effective samples per second", self.speeds()),
            section("Every rival", self.rivals()),
            section("Geometric means", self.means(false)),
            section("Losses", self.losses(false)),
        ];
        sections.join("\n\n") + "\n"
    }

    fn preface(&self) -> String {
        let Self {
            versions,
            instructions,
            rules: Rules { seeds, limit },
            ..
        } = self;
        let warning = match self.only_ours {
            true => {
                "**For tuning only: drawmill ran alone, and the rivals' figures are from an earlier race.**\n\n"
            }
            false => "",
        };
        format!(
            "{warning}drawmill ({instructions}) against {versions}. {CHAINS} chains on {THREADS} \
             threads, at most {limit} s a run. Medians over seeds 1 to {seeds}."
        )
    }

    fn table<const N: usize>(
        &self,
        head: [&str; N],
        cells: fn(&Standing) -> [String; N],
    ) -> String {
        Table::whole(&head, self.standings.iter().map(cells))
    }

    fn speeds(&self) -> String {
        let head = [
            "Posterior",
            "Dimension",
            "drawmill",
            "Best rival",
            "Ratio",
            "Which rival",
            "Gradients per ESS",
            "nuts-rs's",
            "Checked against",
        ];
        let table = self.table(head, |standing| {
            let best = standing.best_rival();
            let dimension = best
                .unwrap_or(&standing.ours)
                .median(|work, _| work.dimension as f64);
            [
                standing.name.clone(),
                if dimension.is_nan() {
                    String::new()
                } else {
                    dimension.to_string()
                },
                figure(standing.ours.score()),
                best.map_or(String::new(), marked_score),
                figure(speed_ratio(standing)),
                best.map_or("none finished", |rival| rival.entrant.name())
                    .into(),
                figure(gradients_per_ess(&standing.ours)),
                figure(nuts_rs_gradients_per_ess(standing)),
                (standing.truth.as_ref()).map_or("nothing".into(), |truth| truth.source.clone()),
            ]
        });
        table + "\n\n`*`: in most of the rival's runs an R-hat is over 1.01 or an ESS under 400."
    }

    fn costs(&self) -> String {
        let head = [
            "Posterior",
            "Time per gradient",
            "Rival's",
            "Whole command",
            "Rival's",
            "Ratio",
            "Peak memory",
            "Rival's",
        ];
        self.table(head, |standing| {
            let both = |figure: fn(&Record) -> f64| {
                [
                    figure(&standing.ours),
                    standing.best_rival().map_or(f64::NAN, figure),
                ]
            };
            let [gradient, rival_gradient] = both(seconds_per_gradient).map(duration);
            let [whole, rival_whole] = both(whole_seconds).map(duration);
            let [memory, rival_memory] = both(peak_memory).map(bytes);
            let (name, ratio) = (standing.name.clone(), figure(whole_ratio(standing)));
            [
                name,
                gradient,
                rival_gradient,
                whole,
                rival_whole,
                ratio,
                memory,
                rival_memory,
            ]
        })
    }

    fn rivals(&self) -> String {
        let rows = self.standings.iter().flat_map(|standing| {
            standing.rivals.iter().map(|rival| {
                [
                    standing.name.clone(),
                    rival.entrant.name().into(),
                    rival.runs.len().to_string(),
                    marked_score(rival),
                    figure(gradients_per_ess(rival)),
                    duration(rival.median(|work, _| work.seconds)),
                    rival
                        .runs
                        .iter()
                        .find_map(Outcome::complaint)
                        .unwrap_or_default(),
                ]
            })
        });
        let head = [
            "Posterior",
            "Rival",
            "Seeds",
            "ESS/s",
            "Gradients per ESS",
            "Time",
            "Remark",
        ];
        Table::whole(&head, rows)
    }

    fn means(&self, of_commands: bool) -> String {
        let where_converged =
            |standing: &Standing| match standing.rivals.iter().any(Record::is_converged) {
                true => speed_ratio(standing),
                false => f64::NAN,
            };
        let fewer_gradients = |standing: &Standing| {
            nuts_rs_gradients_per_ess(standing) / gradients_per_ess(&standing.ours)
        };
        let mut lines = vec![
            self.mean("ESS per second, against the best rival", speed_ratio),
            self.mean("The same, where a rival converges", where_converged),
            self.mean(
                "Fewer gradients per ESS than nuts-rs's better form",
                fewer_gradients,
            ),
        ];
        let whole = "The whole command, against the rival's preparation and sampling";
        lines.extend(of_commands.then(|| self.mean(whole, whole_ratio)));
        lines.join("\n")
    }

    /// One score of 0 makes the mean 0, so the mean of the others stands beside it.
    fn mean(&self, label: &str, ratio: fn(&Standing) -> f64) -> String {
        let mut ratios: Vec<f64> = self.standings.iter().map(ratio).collect();
        ratios.retain(|ratio| !ratio.is_nan());
        let (count, mean) = (ratios.len(), figure(geometric_mean(&ratios)));
        let mut line = format!("- {label}: **{mean}x** over {count} posteriors");
        ratios.retain(|&ratio| ratio > 0.0);
        if (1..count).contains(&ratios.len()) {
            let (scored, mean) = (ratios.len(), figure(geometric_mean(&ratios)));
            line += &format!(" ({mean}x over the {scored} where drawmill scored)");
        }
        line
    }

    fn losses(&self, of_commands: bool) -> String {
        let mut lines = Vec::new();
        for standing in &self.standings {
            let (name, ratio) = (&standing.name, speed_ratio(standing));
            if ratio < TARGET_RATIO {
                let ratio = figure(ratio);
                lines.push(format!(
                    "- {name}: {ratio}x the best rival, short of {TARGET_RATIO}x"
                ));
            }
            if of_commands && whole_ratio(standing) < 1.0 && standing.ours.score() > 0.0 {
                lines.push(format!(
                    "- {name}: the whole command takes longer than the rival"
                ));
            }
            for (seed, run) in (1..).zip(&standing.ours.runs) {
                lines.extend(
                    run.complaint()
                        .map(|why| format!("- {name}, seed {seed}: {why}")),
                );
            }
        }
        if lines.is_empty() {
            "None.".into()
        } else {
            lines.join("\n")
        }
    }
}

/// The set that drawmill runs on, which a build flag can make narrower than the processor's best.
fn instructions() -> String {
    match Instructions::best().name().as_str() {
        "Avx512" if cfg!(disable_dispatch_avx512) => "Avx2".into(),
        name => name.into(),
    }
}

fn section(title: &str, body: String) -> String {
    format!("## {title}\n\n{body}")
}

fn marked_score(rival: &Record) -> String {
    let score = rival.score();
    figure(score)
        + if score == 0.0 || rival.is_converged() {
            ""
        } else {
            " *"
        }
}

fn speed_ratio(standing: &Standing) -> f64 {
    standing.ours.score() / standing.best_rival().map_or(f64::NAN, Record::score)
}

/// A command that gave no usable answer has no speed.
fn whole_ratio(standing: &Standing) -> f64 {
    let scored = standing.ours.score() > 0.0;
    let ours = if scored {
        whole_seconds(&standing.ours)
    } else {
        f64::INFINITY
    };
    standing.best_rival().map_or(f64::NAN, whole_seconds) / ours
}

fn gradients_per_ess(record: &Record) -> f64 {
    record.median(|work, mixing| work.gradients as f64 / mixing.ess)
}

fn nuts_rs_gradients_per_ess(standing: &Standing) -> f64 {
    let forms = standing
        .rivals
        .iter()
        .filter(|rival| rival.entrant.is_nuts_rs());
    let figures = forms
        .map(gradients_per_ess)
        .filter(|figure| figure.is_finite());
    figures.fold(f64::NAN, f64::min)
}

/// A thread's time for a gradient, the sampler's own work included.
fn seconds_per_gradient(record: &Record) -> f64 {
    record.median(|work, _| THREADS as f64 * work.seconds / work.gradients as f64)
}

fn whole_seconds(record: &Record) -> f64 {
    record.median(|work, _| work.whole_seconds)
}

fn peak_memory(record: &Record) -> f64 {
    record.median(|work, _| work.peak_memory.unwrap_or(f64::NAN))
}
