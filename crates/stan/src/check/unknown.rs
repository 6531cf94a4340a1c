//! What to say about a call that resolves to nothing.

use super::function::signature;
use super::scope::Checker;
use super::signature::PSEUDOTYPES;
use super::tree::Type;
use super::{higher_order, library, type_error};
use crate::error::{Error, ErrorKind};
use crate::functions::is_left_out;
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::syntax::types::list;

/// Functions that Stan has removed, and how each is written now.
const REMOVED: [(&str, &str); 6] = [
    ("increment_log_prob", "target += ..."),
    ("get_lp", "target()"),
    ("if_else", "condition ? a : b"),
    ("multiply_log", "lmultiply"),
    ("binomial_coefficient_log", "lchoose"),
    ("cov_exp_quad", "gp_exp_quad_cov"),
];

/// The suffixes that Stan has removed, longest first, and their successors.
const REMOVED_SUFFIXES: [(&str, &str); 4] = [
    ("_ccdf_log", "_lccdf"),
    ("_cdf_log", "_lcdf"),
    ("_log", "_lpdf"),
    ("_log", "_lpmf"),
];

/// What R and BUGS call common distributions, and Stan's form. The arguments are spelt out because
/// they differ: BUGS gives a normal its precision, and a binomial its probability first.
const FOREIGN_DISTRIBUTIONS: [(&str, &str); 10] = [
    ("dbern", "bernoulli(probability)"),
    ("dbeta", "beta(a, b)"),
    ("dbin", "binomial(trials, probability)"),
    ("dbinom", "binomial(trials, probability)"),
    ("dexp", "exponential(rate)"),
    ("dgamma", "gamma(shape, rate)"),
    ("dlnorm", "lognormal(mean_log, sd_log)"),
    ("dnorm", "normal(mean, sd)"),
    ("dpois", "poisson(mean)"),
    ("dunif", "uniform(lower, upper)"),
];

impl Checker<'_> {
    #[cold]
    pub(super) fn unknown_function(&self, Name { text: name, span }: Name) -> Error {
        if let Some(spelling) = self.new_spelling(name) {
            return type_error(span, format!("`{name}` has been removed from Stan"))
                .help(format!("write `{spelling}`"));
        }
        let error = type_error(span, format!("there is no function `{name}`"));
        if let Some(sibling) = self.density_of(name) {
            return error.help(format!("write `{sibling}(y | ...)`"));
        }
        if is_left_out(name) {
            return left_out(name, span);
        }
        let others = self
            .functions
            .names()
            .chain(higher_order::names())
            .map(str::to_owned);
        error
            .help("define it in the `functions` block")
            .did_you_mean(name, library::names().chain(others))
    }

    #[cold]
    pub(super) fn unknown_distribution(&self, Name { text: name, span }: Name) -> Error {
        let error = type_error(span, format!("there is no distribution `{name}`"));
        if let (Some(stem), Some(_)) = (density_stem(name), self.density_of(name)) {
            return error.help(format!("after `~` the name has no suffix: write `{stem}`"));
        }
        if self
            .functions
            .named(&format!("{name}_log"))
            .next()
            .is_some()
        {
            return error.help(format!(
                "rename `{name}_log` to `{name}_lpdf`, or to `{name}_lpmf` for an integer outcome"
            ));
        }
        if let Some((_, form)) = FOREIGN_DISTRIBUTIONS
            .iter()
            .find(|(foreign, _)| *foreign == name)
        {
            return error.help(format!("Stan writes this as `{form}`; mind the arguments"));
        }
        if is_left_out(&format!("{name}_lpdf")) {
            return left_out(name, span);
        }
        let functions: Vec<String> = library::names()
            .chain(self.functions.names().map(str::to_owned))
            .collect();
        error
            .help(format!(
                "define `{name}_lpdf` or `{name}_lpmf` in the `functions` block"
            ))
            .did_you_mean(
                name,
                functions
                    .iter()
                    .filter_map(|function| density_stem(function)),
            )
    }

    #[cold]
    pub(super) fn no_overload(&self, name: &str, arguments: &[Type], span: Span) -> Error {
        let mut lines = library::signatures(name);
        let is_used = |pseudotype: &str| {
            let after_name = lines.iter().map(|line| &line[name.len()..]);
            after_name
                .flat_map(|line| line.split(['(', ')', ',', ' ', '|']))
                .any(|word| word == pseudotype)
        };
        let legend: Vec<String> = (PSEUDOTYPES
            .iter()
            .filter(|(pseudotype, _)| is_used(pseudotype)))
        .map(|(pseudotype, meaning)| format!("`{pseudotype}` stands for {meaning}"))
        .collect();
        lines.extend(
            self.functions
                .named(name)
                .map(|(_, function)| signature(function)),
        );
        let error = type_error(
            span,
            format!("`{name}` does not take `({})`", list(arguments)),
        )
        .help(format!("it takes\n{}", lines.join("\n")));
        legend.into_iter().fold(error, Error::note)
    }

    fn new_spelling(&self, name: &str) -> Option<String> {
        if let Some((_, spelling)) = REMOVED.iter().find(|(old, _)| *old == name) {
            return Some((*spelling).to_owned());
        }
        let renamed = REMOVED_SUFFIXES
            .iter()
            .filter_map(|(old, new)| Some([name.strip_suffix(old)?, new].concat()));
        let is_distribution = self.density_of(name).is_some();
        renamed
            .filter(|new| !is_distribution && self.has_function(new))
            .map(|new| format!("{new}(y | ...)"))
            .next()
    }

    /// The density of the distribution `name`, which may carry either suffix of a density or none.
    fn density_of(&self, name: &str) -> Option<String> {
        let stem = density_stem(name).unwrap_or(name);
        ["_lpdf", "_lpmf"]
            .into_iter()
            .map(|suffix| [stem, suffix].concat())
            .find(|density| self.has_function(density))
    }
}

fn density_stem(name: &str) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once('_')?;
    matches!(suffix, "lpdf" | "lpmf" | "lupdf" | "lupmf").then_some(stem)
}

fn left_out(name: &str, span: Span) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("Stan's `{name}` is not supported"),
    )
    .at(span)
    .help("a function of your own in the `functions` block can take its place, under the same name")
}
