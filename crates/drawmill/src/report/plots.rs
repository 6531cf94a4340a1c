//! The sections that plot the draws.

use drawmill_diagnostics::text::{percent, sentence};
use drawmill_diagnostics::{Role, Table, VariableSummary};
use drawmill_formats::Block;
use drawmill_report::{
    Density, Forest, Html, Interval, Key, MAX_CHAINS, MAX_LABELLED, Pairs, Ranks, Trace, legend,
};
use rayon::prelude::*;

use super::choice::title;
use super::smooth::Sample;
use super::{Content, Section, note};
use crate::prior::USUAL_DRAWS;
use crate::{Error, Posterior, sample_prior};

/// This many scalars have plots of their own, which take about 20 kB each.
const MAX_SCALARS: usize = 12;
/// This many variables have a forest plot.
const MAX_FORESTS: usize = 9;
/// This many parameters are plotted against each other.
const MAX_PAIRED: usize = 4;
/// A positive variable is paired by its logarithm if its interval spans this factor, as in a funnel.
const LOG_SPAN: f64 = 8.0;

impl Content<'_> {
    pub(super) fn densities(&self) -> Result<Option<Section>, Error> {
        let columns = self.worst(MAX_SCALARS);
        let is_whole = columns.len() == self.ranked.len();
        if columns.is_empty() || self.summary.draws == 0 {
            return Ok(None);
        }
        let prior = match self.prior() {
            Err(error) if error.is_of_folder() => return Err(error),
            prior => prior,
        };
        let mut keys = vec![
            (Key::Density, "posterior".to_owned()),
            (
                Key::Set,
                format!("{} highest-density set", percent(self.summary.level)),
            ),
        ];
        keys.extend(prior.is_ok().then(|| (Key::Prior, "prior".into())));
        let chains = 0..self.summary.chains.min(MAX_CHAINS);
        keys.extend(chains.map(|chain| (Key::Chain(chain), format!("chain {}", chain + 1))));
        keys.extend(self.divergence_key());
        let mut text =
            "Chains that agree have traces that overlap and ranks that are level.".to_owned();
        if !is_whole {
            let all = self.ranked.len();
            text += &format!(
                " These are {MAX_SCALARS} of {all} scalars, with the worst of each variable."
            );
        }
        text += &match &prior {
            Ok(_) => " A vague prior lies along the axis.".into(),
            Err(Error::Lacks(_)) => {
                " No prior is drawn, since these draws came with no model.".into()
            }
            Err(error) => format!(" No prior is drawn. {}", sentence(error)),
        };
        let prior = prior.as_ref().ok();
        let scalar = |&at: &usize| Ok(self.scalar(at, &self.chains(at)?, prior));
        let rows: Vec<Html> = columns
            .par_iter()
            .map(scalar)
            .collect::<Result<_, Error>>()?;
        Ok(Some(Section {
            id: "densities",
            title: "Densities and chains",
            body: note(&text) + legend(keys) + rows.into_iter().collect(),
        }))
    }

    fn prior(&self) -> Result<Posterior, Error> {
        let model = self.posterior.model()?;
        let draws = Self::affordable(USUAL_DRAWS, model.dimension() + self.table.width());
        let seed = self.posterior.seed().unwrap_or(0);
        sample_prior(model).draws(draws).seed(seed).run()
    }

    /// A heading, and the density, the trace and the ranks of one scalar.
    fn scalar(&self, column: usize, chains: &[Vec<f64>], prior: Option<&Posterior>) -> Html {
        let row = &self.summary.variables[column];
        let chains: Vec<&[f64]> = chains.iter().map(Vec::as_slice).collect();
        let (variable, divergences) = (title(row), &self.divergences[..]);
        let ([_, mean, _, sd, .., bulk, _, rhat], falls_short) = Table::cells(row);
        let facts = [("mean", mean), ("sd", sd), ("R-hat", rhat), ("ESS", bulk)];
        let facts = facts
            .map(|(name, value)| format!("{name}\u{a0}{value}"))
            .join(" · ");
        let mark =
            Html::text(if falls_short { "! falls short" } else { "" }).styled("span", "fail");
        let heading =
            (Html::text(variable) + Html::text(facts).styled("span", "note") + mark).inside("h3");
        let Some(sample) = Sample::new(&chains) else {
            return heading + note("No draw is a finite number.");
        };
        // Separate modes are each narrower than the whole.
        let in_pieces = (row.hdi.len() > 1).then(|| row.hdi.iter().map(|[from, to]| to - from));
        let spread = in_pieces.map_or(f64::INFINITY, |lengths| lengths.sum::<f64>() / 4.0);
        let grid = sample.grid(row.is_integer).covering(&row.hdi);
        let prior = prior.and_then(|prior| Sample::new(&prior.chains(&row.name).ok()?));
        let density = Density {
            variable,
            curve: &sample.curve(grid, sample.spread().min(spread)),
            set: &row
                .hdi
                .iter()
                .map(|&piece| grid.widen(piece))
                .collect::<Vec<_>>(),
            prior: (prior.map(|prior| prior.curve(grid, prior.spread()))).as_ref(),
        }
        .draw();
        let (counts, chains) = (&sample.rank_counts(&chains), &chains);
        let trace = Trace {
            variable,
            chains,
            divergences,
        };
        heading
            + (density + trace.draw() + Ranks { variable, counts }.draw()).styled("div", "panels")
    }

    pub(super) fn forests(&self) -> Result<Option<Section>, Error> {
        let table = self.table;
        let varying = |at: usize| {
            let columns = self.variables[at].clone();
            columns.filter(|&column| self.summary.variables[column].role != Role::Constant)
        };
        let mut vectors: Vec<usize> = (0..self.variables.len())
            .filter(|&at| varying(at).nth(1).is_some())
            .filter(|&at| {
                let variable = &table.variables[at];
                // A long computed vector has an entry for each observation.
                matches!(variable.block, Block::Parameter | Block::Unknown)
                    || variable.width() <= MAX_LABELLED
            })
            .collect();
        let all = vectors.len();
        vectors.truncate(MAX_FORESTS);
        let plots = vectors.iter().map(|&at| self.forest(at));
        let plots: Html = plots.collect::<Result<_, _>>()?;
        let level = percent(self.summary.level);
        let mut text = format!("Each entry's median, with its central 50% and {level} intervals.");
        if all > MAX_FORESTS {
            text += &format!(" These are the first {MAX_FORESTS} of {all} variables.");
        }
        Ok((all > 0).then(|| Section {
            id: "vectors",
            title: "Vectors",
            body: note(&text) + plots.styled("div", "panels"),
        }))
    }

    /// The plot of the variable numbered `at`.
    fn forest(&self, at: usize) -> Result<Html, Error> {
        let (variable, mut intervals) = (&self.table.variables[at].name, Vec::new());
        for block in self.posterior.blocks(self.variables[at].clone()) {
            let chains = self.posterior.columns(block.clone())?;
            let interval = |(column, row): (usize, &VariableSummary)| {
                let name = title(row);
                let label = name
                    .strip_prefix(&**variable)
                    .and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
                let own: Vec<&[f64]> = chains.iter().map(|it| &*it.columns[column]).collect();
                Some(self.interval(label.unwrap_or(name), &Sample::new(&own)?, None))
            };
            let rows = self.summary.variables[block].par_iter().enumerate();
            let varying = rows.filter(|(_, row)| row.role != Role::Constant);
            intervals.par_extend(varying.filter_map(interval));
        }
        let intervals = &intervals;
        Ok(Forest {
            variable,
            intervals,
        }
        .draw())
    }

    pub(super) fn interval(&self, label: &str, sample: &Sample, observed: Option<f64>) -> Interval {
        Interval {
            label: label.into(),
            median: sample.quantile(0.5),
            inner: sample.interval(0.5),
            outer: sample.interval(self.summary.level),
            observed,
        }
    }

    pub(super) fn pairs(&self) -> Result<Option<Section>, Error> {
        let is_parameter = |&&at: &&usize| {
            let row = &self.summary.variables[at];
            row.role == Role::Parameter && row.mean.is_finite()
        };
        let columns = self.ranked.iter().filter(is_parameter).take(MAX_PAIRED);
        let axes = columns.map(|&column| Ok(self.axis(column, self.chains(column)?.concat())));
        let axes: Vec<(String, Vec<f64>)> = axes.collect::<Result<_, Error>>()?;
        let draw = |(first, second): (usize, usize)| {
            let ((y_title, y), (x_title, x)) = (&axes[first], &axes[second]);
            let draws: Vec<[f64; 2]> = x.iter().zip(y).map(|(&x, &y)| [x, y]).collect();
            let divergent =
                |&(chain, draw): &(usize, usize)| draws[chain * self.summary.draws + draw];
            Pairs {
                variables: [x_title, y_title],
                draws: &draws,
                divergences: &self.divergences.iter().map(divergent).collect::<Vec<_>>(),
            }
            .draw()
        };
        let pairs = (0..axes.len())
            .flat_map(|first| (first + 1..axes.len()).map(move |second| (first, second)));
        let text = match self.divergences.is_empty() {
            true => "A narrow or curved cloud shows parameters that the data do not tell apart.",
            false => {
                "Divergences gather where the sampler could not follow the posterior, such as the neck of a funnel."
            }
        };
        Ok((axes.len() > 1).then(|| Section {
            id: "pairs",
            title: "Pairs",
            body: note(text)
                + legend(self.divergence_key())
                + pairs.map(draw).collect::<Html>().styled("div", "panels"),
        }))
    }

    /// The title and the values of one axis of the pairs, with the chains end to end.
    fn axis(&self, column: usize, values: Vec<f64>) -> (String, Vec<f64>) {
        let row = &self.summary.variables[column];
        match row.interval[1] > LOG_SPAN * row.interval[0]
            && values.iter().all(|&value| value > 0.0)
        {
            true => (
                format!("log {}", title(row)),
                values.into_iter().map(libm::log).collect(),
            ),
            false => (title(row).into(), values),
        }
    }

    fn divergence_key(&self) -> Option<(Key, String)> {
        (!self.divergences.is_empty()).then(|| (Key::Divergence, "divergence".into()))
    }
}
