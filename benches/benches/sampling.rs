//! Whole fits. A fit's worth depends on its draws as well as its time, so these print tables of
//! medians over seeds and do without criterion.

use std::error::Error;

use drawmill::Fit;
use drawmill::prelude::*;
use drawmill_benches::{
    Family, Regression, Table, duration, eight_schools, figure, is_selected, median,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SEEDS: u64 = 3;
/// A ratio near 2 needs more pairs than a comparison of samplers does.
const SCALING_SEEDS: u64 = 9;
const THREADS: usize = 2;
const ROWS: usize = 3000;
/// The large model's rows, which gives it 109 parameters.
const MANY_ROWS: usize = 5000;
/// The samplers are compared at one length, as Metropolis would run for minutes on the large model.
const DRAWS: usize = 1000;
/// Long enough that starting the threads does not show.
const SCALING_DRAWS: usize = 2000;

const SAMPLERS: [(&str, Sampler); 4] = [
    ("default", Sampler::Auto),
    ("NUTS", Sampler::Nuts),
    ("HMC", Sampler::Hmc),
    ("Metropolis", Sampler::Metropolis),
];

fn main() -> Result<()> {
    let tables = [
        ("samplers", samplers as fn() -> _),
        ("four ways", four_ways),
        ("threads", threads),
    ];
    for (name, table) in tables.into_iter().filter(|(name, _)| is_selected(name)) {
        println!("## {name}\n\n{}\n", table()?);
    }
    Ok(())
}

/// Warm-up and sampling.
fn seconds(fit: &Fit) -> f64 {
    fit.seconds().warmup + fit.seconds().sampling
}

/// The least bulk or tail ESS of any variable, per second. An undefined one counts as 0.
fn ess_per_second(fit: &Fit) -> f64 {
    let variables = fit.summary().variables.iter();
    let sizes = variables.map(|variable| variable.convergence().least_ess().max(0.0));
    sizes.fold(f64::INFINITY, f64::min) / seconds(fit)
}

fn median_of(fits: &[Fit], figure: impl Fn(&Fit) -> f64) -> f64 {
    median(fits.iter().map(figure).collect())
}

fn passed(fits: &[Fit]) -> String {
    let count = fits.iter().filter(|fit| fit.passed()).count();
    format!("{count} of {}", fits.len())
}

/// For each of `N` variants its fit on every seed. They take turns, to share any drift in speed.
fn in_turns<T, const N: usize>(
    variants: &[T; N],
    seeds: u64,
    fit: impl Fn(&T, u64) -> std::result::Result<Fit, drawmill::Error>,
) -> Result<[Vec<Fit>; N]> {
    let mut fits = [const { Vec::new() }; N];
    for seed in 1..=seeds {
        for (variant, fits) in variants.iter().zip(&mut fits) {
            fits.push(fit(variant, seed)?);
        }
    }
    Ok(fits)
}

fn samplers() -> Result<String> {
    let proportion = Model::build(|m| {
        let theta = m.param("theta", Beta::new(1, 1));
        m.observe("girls", Binomial::new(980, theta), 437);
    })?;
    let models = [
        ("a proportion", proportion),
        ("eight schools", eight_schools()?),
        (
            "logistic",
            Regression::simulate(Family::Logistic, ROWS).built()?,
        ),
        (
            "multilevel Poisson",
            Regression::simulate(Family::Poisson, MANY_ROWS).built()?,
        ),
    ];
    let mut rows = Vec::new();
    for (name, model) in models {
        let fits = in_turns(&SAMPLERS, SEEDS, |&(_, sampler), seed| {
            let sampling = drawmill::sample(&model).sampler(sampler).draws(DRAWS);
            sampling.seed(seed).threads(THREADS).run()
        })?;
        for ((sampler, _), fits) in SAMPLERS.into_iter().zip(&fits) {
            let draws = |fit: &Fit| (fit.table().chains.len() * DRAWS) as f64;
            rows.push([
                name.into(),
                model.dimension().to_string(),
                sampler.into(),
                figure(median_of(fits, |fit| fit.gradients() as f64 / seconds(fit))),
                figure(median_of(fits, |fit| draws(fit) / seconds(fit))),
                figure(median_of(fits, ess_per_second)),
                passed(fits),
            ]);
        }
    }
    let head = [
        "Model",
        "Dimension",
        "Sampler",
        "Gradients/s",
        "Draws/s",
        "ESS/s",
        "Passed",
    ];
    Ok(Table::whole(&head, rows))
}

fn four_ways() -> Result<String> {
    let mut rows = Vec::new();
    for family in Family::ALL {
        let ways = Regression::simulate(family, ROWS).four_ways()?;
        let fits = in_turns(&ways, SEEDS, |(_, model), seed| {
            drawmill::sample(model).seed(seed).threads(THREADS).run()
        })?;
        let speeds = fits.each_ref().map(|fits| median_of(fits, ess_per_second));
        let best = speeds.into_iter().fold(0.0, f64::max);
        for (((way, _), fits), speed) in ways.into_iter().zip(&fits).zip(speeds) {
            let time = duration(median_of(fits, seconds));
            let (name, slowdown) = (family.name().into(), figure(best / speed));
            rows.push([
                name,
                way.into(),
                time,
                figure(speed),
                slowdown,
                passed(fits),
            ]);
        }
    }
    let head = [
        "Regression",
        "Stated as",
        "Time",
        "ESS/s",
        "Times as slow",
        "Passed",
    ];
    Ok(Table::whole(&head, rows))
}

fn threads() -> Result<String> {
    let model = Regression::simulate(Family::Logistic, ROWS).built()?;
    let [one, two] = in_turns(&[1, 2], SCALING_SEEDS, |&threads, seed| {
        let sampling = drawmill::sample(&model).draws(SCALING_DRAWS);
        sampling.seed(seed).threads(threads).run()
    })?;
    let phases = [
        ("warm-up", (|fit| fit.seconds().warmup) as fn(&Fit) -> f64),
        ("sampling", |fit| fit.seconds().sampling),
        ("both", seconds),
    ];
    let rows = phases.map(|(phase, time)| {
        // A seed gives the same draws on any number of threads, so each pair did the same work.
        let ratios = one.iter().zip(&two).map(|(one, two)| time(one) / time(two));
        let [one, two] = [&one, &two].map(|fits| duration(median_of(fits, time)));
        [phase.into(), one, two, figure(median(ratios.collect()))]
    });
    let head = [
        "Logistic, 4 chains",
        "1 thread",
        "2 threads",
        "Times as fast",
    ];
    Ok(Table::whole(&head, rows))
}
