//! Posteriors with known answers. One joins the suite by being listed in [`TARGETS`].
//!
//! Each is stated twice: through the model builder, and as exact laws that share no code with it.
//! A conjugate one is also a Stan program.

pub(crate) mod conjugate;
pub(crate) mod joint;
pub(crate) mod nonconjugate;
pub(crate) mod shapes;

use std::sync::{Mutex, PoisonError};

use drawmill::exact::Law;
use drawmill::model::{Hierarchy, MappedDensity};
use drawmill::samplers::ChainRng;
use drawmill::stan::Program;
use drawmill::{Data, Model};

use crate::{Failure, marginal};
use conjugate::{MEASUREMENTS, beta_binomial, normal_normal};

/// Every target, with what it meets.
#[rustfmt::skip]
pub(crate) const TARGETS: &[Entry] = &[
    entry("beta-binomial, 437 of 980",    Starts::Headline, Fits::EverySampler, || beta_binomial([1.0, 1.0], 437, 980)),
    entry("beta-binomial, 0 of 20",       Starts::Tuned,    Fits::EverySampler, || beta_binomial([0.5, 0.5], 0, 20)),
    entry("beta-binomial, 10 of 10",      Starts::Tuned,    Fits::EverySampler, || beta_binomial([1.0, 1.0], 10, 10)),
    entry("beta-binomial, no data",       Starts::Tuned,    Fits::EverySampler, || beta_binomial([2.0, 3.0], 0, 0)),
    entry("beta-binomial, a million",     Starts::Tuned,    Fits::EverySampler, || beta_binomial([2.0, 3.0], 300_000, 1_000_000)),
    entry("normal-normal, 5 values",      Starts::Headline, Fits::EverySampler, || normal_normal(&MEASUREMENTS)),
    entry("normal-normal, no data",       Starts::Tuned,    Fits::EverySampler, || normal_normal(&[])),
    entry("normal-normal, a million",     Starts::Tuned,    Fits::EverySampler, conjugate::a_million_normals),
    entry("gamma-Poisson",                Starts::Tuned,    Fits::Default,      conjugate::gamma_poisson),
    entry("normal-inverse-gamma",         Starts::Tuned,    Fits::Default,      conjugate::normal_inverse_gamma),
    entry("wage regression",              Starts::Tuned,    Fits::Default,      conjugate::wage_regression),
    entry("Dirichlet-multinomial",        Starts::Tuned,    Fits::Default,      conjugate::dirichlet_multinomial),
    entry("ill-scaled correlated normal", Starts::Stressed, Fits::Default,      shapes::correlated_normal),
    entry("Student t, 4 degrees",         Starts::Tuned,    Fits::Default,      shapes::student_t),
    entry("funnel",                       Starts::Stressed, Fits::None,         shapes::funnel),
    entry("Neal's funnel, mapped",        Starts::Tuned,    Fits::Default,      shapes::mapped_funnel),
    entry("binomial, logit-normal prior", Starts::None,     Fits::ByQuadrature, nonconjugate::logit_normal),
    entry("binomial, triangular prior",   Starts::None,     Fits::ByQuadrature, nonconjugate::triangular),
    entry("eight schools, non-centred",   Starts::None,     Fits::ByQuadrature, nonconjugate::eight_schools),
    entry("eight schools, mapped",        Starts::Tuned,    Fits::ByQuadrature, nonconjugate::centred_schools),
    entry("Markov chain, mapped",         Starts::Split,    Fits::ByQuadrature, joint::chain),
    entry("Gaussian process, mapped",     Starts::Split,    Fits::AtFullDepth,  joint::process),
    entry("ridge weights, mapped",        Starts::Split,    Fits::ByQuadrature, joint::ridge),
    entry("spectral weights, mapped",     Starts::Split,    Fits::ByQuadrature, joint::spectrum),
];

pub(crate) struct Entry {
    pub name: &'static str,
    pub starts: Starts,
    pub fits: Fits,
    pub build: fn() -> Result<Target, Failure>,
}

const fn entry(
    name: &'static str,
    starts: Starts,
    fits: Fits,
    build: fn() -> Result<Target, Failure>,
) -> Entry {
    Entry {
        name,
        starts,
        fits,
        build,
    }
}

/// Which frozen kernels move a target's exact draws.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Starts {
    None,
    /// Split HMC alone, where a map is under test and its gradient is dear.
    Split,
    Tuned,
    /// The tuned kernels and the stressed ones.
    Stressed,
    /// The same, with enough starts for the tuned ones to have the advertised power.
    Headline,
}

/// Which samplers fit a target from scratch.
#[derive(Clone, Copy)]
pub(crate) enum Fits {
    None,
    Default,
    EverySampler,
    /// The default sampler, against an answer that has no closed form.
    ByQuadrature,
    /// The same, but too costly for the quick depth.
    AtFullDepth,
}

/// Makes an exact draw in the model's free coordinates, which are Stan's.
pub(crate) type Start = Box<dyn Fn(&mut ChainRng) -> Vec<f64> + Sync>;

/// A model with the exact laws of some of its variables.
pub(crate) struct Target {
    pub model: Model,
    pub quantities: Vec<Quantity>,
    pub start: Option<Start>,
    /// Makes the density behind the hierarchical map, if frozen kernels are to move behind one.
    pub map: Option<Box<dyn Fn() -> MappedDensity + Sync>>,
    /// The same model as Stan source, with its data.
    stan: Option<(&'static str, Data)>,
}

/// A parameter or a derived quantity, with its exact marginal posterior.
pub(crate) struct Quantity {
    pub name: &'static str,
    /// Its place in a draw.
    pub column: usize,
    pub law: Box<dyn Law>,
    pub median: f64,
    /// The range of its histogram.
    pub window: [f64; 2],
    /// Whether its sample variance is near enough to normal for a t test over fits.
    pub has_light_tails: bool,
}

impl Target {
    fn new(model: Model) -> Self {
        Self {
            model,
            quantities: Vec::new(),
            start: None,
            map: None,
            stan: None,
        }
    }

    fn starting(self, start: impl Fn(&mut ChainRng) -> Vec<f64> + Sync + 'static) -> Self {
        Self {
            start: Some(Box::new(start)),
            ..self
        }
    }

    fn in_stan(self, source: &'static str, data: Data) -> Self {
        Self {
            stan: Some((source, data)),
            ..self
        }
    }

    /// The model that the Stan front end makes of this target, if it has a program.
    pub fn stan_model(&self) -> Option<Result<Model, Failure>> {
        let build = |(source, data): &(&str, Data)| {
            Ok(Program::from_text("target.stan", source)?.model(data)?)
        };
        self.stan.as_ref().map(build)
    }

    /// Puts frozen kernels behind the map that a default fit chooses. Any such map must be exact.
    fn mapped(self) -> Result<Self, Failure> {
        let fit = drawmill::sample(&self.model).seed(0).draws(1).run()?;
        let density = |map| Hierarchy::of(&self.model)?.density(map);
        let map = fit
            .hierarchy_map()
            .and_then(density)
            .ok_or("the hierarchy was not mapped")?;
        let map = Mutex::new(map);
        let clone = move || map.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Ok(Self {
            map: Some(Box::new(clone)),
            ..self
        })
    }

    fn knowing(self, name: &'static str, law: impl Law + 'static) -> Result<Self, Failure> {
        self.with_quantity(name, Box::new(law), true)
    }

    fn knowing_heavy_tailed(
        self,
        name: &'static str,
        law: impl Law + 'static,
    ) -> Result<Self, Failure> {
        self.with_quantity(name, Box::new(law), false)
    }

    fn with_quantity(
        mut self,
        name: &'static str,
        law: Box<dyn Law>,
        has_light_tails: bool,
    ) -> Result<Self, Failure> {
        let column = (self.model.layouts())
            .flat_map(|layout| (0..layout.len()).map(|entry| layout.entry_name(entry)))
            .position(|entry| entry == name)
            .ok_or_else(|| format!("the model has no `{name}`"))?;
        let median = law.median();
        self.quantities.push(Quantity {
            name,
            column,
            window: marginal::window(&*law),
            law,
            median,
            has_light_tails,
        });
        Ok(self)
    }
}

fn logit(probability: f64) -> f64 {
    probability.ln() - (-probability).ln_1p()
}
