//! The fit report: one page that says whether to trust the draws, and shows them.

mod choice;
mod opening;
mod plots;
mod predictive;
mod smooth;

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use drawmill_diagnostics::Summary;
use drawmill_formats::{DrawTable, FileError};
use drawmill_report::{Html, page};

use crate::{Error, Posterior};

/// The class of a report's body, by which a file is known to be one.
const CLASS: &str = "fit";
/// That class comes within this many bytes, after the style sheet and the title.
const HEAD_BYTES: u64 = 1 << 16;

/// The numbers in one chain of draws from the prior, or of replicates: 400 MB in four chains.
const MAX_SIMULATED: usize = 12_500_000;
/// Fewer draws a chain would say too little.
const FEWEST_SIMULATED: usize = 25;

/// A report that has yet to be [`save`](Self::save)d.
#[derive(Clone, Debug)]
#[must_use = "nothing is written until `save` or `html` is called"]
pub struct FitReport<'a> {
    posterior: &'a Posterior,
    title: String,
    level: f64,
}

/// What every section is made from.
struct Content<'a> {
    posterior: &'a Posterior,
    /// The variables, without their draws if those are on disk.
    table: &'a DrawTable<'static>,
    summary: Summary,
    /// The columns of each variable.
    variables: Vec<Range<usize>>,
    /// The columns that vary, the most worth seeing first.
    ranked: Vec<usize>,
    /// The chain and the draw of each divergent transition.
    divergences: Vec<(usize, usize)>,
}

/// A part of the page, with a link to it.
struct Section {
    id: &'static str,
    title: &'static str,
    body: Html,
}

impl Posterior {
    /// Prepares one self-contained HTML page on these draws: the verdict, the summary and plots.
    ///
    /// ```no_run
    /// # fn save(fit: drawmill::Fit) -> Result<(), drawmill::Error> {
    /// fit.report().title("Births").save("births.html")?;
    /// # Ok(()) }
    /// ```
    pub fn report(&self) -> FitReport<'_> {
        FitReport {
            posterior: self,
            title: "Fit report".into(),
            level: 0.95,
        }
    }
}

impl FitReport<'_> {
    /// What the page is called.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// The share of the posterior in each credible set; 0.95 by default.
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// The page. A part that cannot be made, such as the prior of draws with no model, is left out
    /// with the reason.
    ///
    /// # Errors
    ///
    /// The level is not between 0 and 1, or a run folder is damaged.
    pub fn html(&self) -> Result<String, Error> {
        let content = Content::new(self.posterior, self.level)?;
        let (predictive, misfits) = content.predictive()?;
        let sections = [
            content.summary(),
            content.densities()?,
            content.forests()?,
            content.pairs()?,
            predictive,
        ];
        let sections: Vec<Section> = sections.into_iter().flatten().collect();
        let link = |section: &Section| {
            Html::text(section.title).inside_with("a", &[("href", &format!("#{}", section.id))])
        };
        let links = sections.iter().map(link).collect::<Html>().inside("nav");
        let titled =
            |Section { id, title, body }| Html::text(title).inside_with("h2", &[("id", id)]) + body;
        let body = content.verdict(&self.title, misfits)
            + links
            + sections.into_iter().map(titled).collect();
        Ok(page(&self.title, body.styled("div", CLASS)))
    }

    /// Writes the page to a new file, or over an earlier report.
    ///
    /// # Errors
    ///
    /// As for [`html`](Self::html), or the file cannot be written or holds something else.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        if !is_replaceable(path) {
            return Err(FileError::Exists(path.into()).into());
        }
        fs::write(path, self.html()?).map_err(|cause| {
            let path = path.into();
            FileError::Write { path, cause }.into()
        })
    }
}

/// Whether nothing but an earlier report would be lost.
fn is_replaceable(path: &Path) -> bool {
    let mut head = Vec::new();
    match fs::metadata(path) {
        Err(error) => error.kind() == ErrorKind::NotFound,
        Ok(metadata) if !metadata.is_file() => false,
        Ok(_) => {
            let read =
                File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
            let opening = format!("<main><div class=\"{CLASS}\">");
            read.is_ok_and(|bytes| bytes == 0 || String::from_utf8_lossy(&head).contains(&opening))
        }
    }
}

impl<'a> Content<'a> {
    fn new(posterior: &'a Posterior, level: f64) -> Result<Self, Error> {
        let mut summary = posterior.summarize(level)?;
        summary.verdict = posterior.verdict().clone();
        let table = posterior.outline();
        let variables = table
            .layout()
            .map(|(first, variable)| first..first + variable.width());
        let variables: Vec<Range<usize>> = variables.collect();
        let mut divergences = Vec::new();
        for (at, chain) in table.chains.iter().enumerate() {
            let flags = chain
                .statistic("divergent__")
                .unwrap_or_default()
                .iter()
                .enumerate();
            divergences.extend(
                flags
                    .filter(|(_, flag)| **flag != 0.0)
                    .map(|(draw, _)| (at, draw)),
            );
        }
        Ok(Self {
            posterior,
            table,
            ranked: choice::ranked(&summary, &variables),
            summary,
            variables,
            divergences,
        })
    }

    /// The first `count` of the ranked columns, in the model's order if none of them falls short.
    fn worst(&self, count: usize) -> Vec<usize> {
        let mut columns: Vec<usize> = self.ranked.iter().copied().take(count).collect();
        if self.summary.verdict.passed() {
            columns.sort_unstable();
        }
        columns
    }

    fn chains(&self, column: usize) -> Result<Vec<Vec<f64>>, Error> {
        let chains = self.posterior.columns(column..column + 1)?;
        Ok(chains
            .iter()
            .map(|chain| chain.columns[0].to_vec())
            .collect())
    }

    /// How many draws a chain to simulate, with so many `numbers` in each: up to the `usual`.
    fn affordable(usual: usize, numbers: usize) -> usize {
        (MAX_SIMULATED / numbers.max(1)).clamp(FEWEST_SIMULATED, usual)
    }
}

/// A sentence whose `names` are set as code.
fn prose(text: &str) -> Html {
    let part = |(at, part): (usize, &str)| match at % 2 {
        1 => Html::text(part).inside("code"),
        _ => Html::text(part),
    };
    text.split('`').enumerate().map(part).collect()
}

fn note(text: &str) -> Html {
    prose(text).styled("p", "note")
}
