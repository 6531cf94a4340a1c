//! Tables across priors and power-scaling, against closed forms.

use drawmill::prelude::*;
use drawmill::stan::Program;
use drawmill::{Data, Diagnosis, PowerScaling, compare_priors, vary_prior};

use crate::assert_near;

const MEASUREMENTS: [f64; 5] = [9.2, 11.7, 10.4, 12.1, 8.9];

fn births(prior: impl Into<drawmill::model::Prior>) -> Result<Model, drawmill::model::ModelError> {
    Model::build(|m| {
        let theta = m.param("theta", prior);
        m.observe("girls", Binomial::new(980, theta), 437);
    })
}

fn normal_mean(prior: impl Into<drawmill::model::Prior>) -> Model {
    Model::build(|m| {
        let mu = m.param("mu", prior);
        m.observe("y", Normal::new(mu, 2), MEASUREMENTS);
    })
    .unwrap()
}

fn scale(model: &Model) -> PowerScaling {
    let fit = drawmill::sample(model).seed(1).run().unwrap();
    fit.power_scaling().unwrap()
}

#[test]
fn prior_weights_leave_the_posterior_steady_and_turn_the_bayes_factor() {
    let weighted = |weight: f64| births(Beta::new(0.485 * weight, 0.515 * weight));
    let comparing = vary_prior("weight", [2.0, 20.0, 200.0], weighted).unwrap();
    let table = comparing.null("theta=0.485").seed(1).run().unwrap();
    let exact = [
        (
            0.44599796334,
            [0.415035209013, 0.477169072144],
            -6.88354289454,
        ),
        (0.4467, [0.416009813012, 0.477592131012], -5.6872409504),
        (
            0.452542372881,
            [0.42423615228, 0.481000972265],
            -5.0590145062f64,
        ),
    ];
    for (prior, (mean, interval, log_evidence)) in table.priors.iter().zip(exact) {
        let theta = prior.get("theta").unwrap();
        assert_near(theta.mean, mean);
        (0..2).for_each(|end| assert_near(theta.interval[end], interval[end]));
        assert_near(prior.log_evidence.unwrap(), log_evidence);
        assert_near(
            prior.bayes_factor.unwrap(),
            (-6.66807038532 - log_evidence).exp(),
        );
    }
    // The two posterior standard deviations are 0.015854 and 0.014484.
    assert_near(table.movements[0].shift, 0.43099);
    assert!(table.changes_sides && table.trustworthy);
    assert!(
        table.findings[0].starts_with("The posterior is steady"),
        "{table}"
    );
    assert!(table.findings[1].contains("changes sides"), "{table}");
}

#[test]
fn priors_that_are_not_conjugate_share_a_table() {
    let tent = Model::build(|m| {
        let theta = m.param("theta", Constraint::between(0, 1));
        let tent = (5.0 - 50.0 * (&theta - 0.485).abs()).max(0.0);
        m.log_prior("tent", (0.5 + tent).ln());
        m.observe("girls", Binomial::new(980, theta), 437);
    });
    let sceptic = births(LogitNormal::new((0.485f64 / 0.515).ln(), 0.1));
    let priors = [("sceptic", sceptic.unwrap()), ("tent", tent.unwrap())];
    let table = compare_priors(priors)
        .event("theta < 0.485")
        .seed(1)
        .run()
        .unwrap();
    let exact = [
        [0.457284346067, 0.980523241832, -5.15478537549],
        [0.449519487232, 0.989406884339, -5.62227794463],
    ];
    for (prior, [mean, below, log_evidence]) in table.priors.iter().zip(exact) {
        assert_near(prior.variables[0].mean, mean);
        assert_near(prior.probabilities[0].estimate, below);
        assert_near(prior.log_evidence.unwrap(), log_evidence);
    }
}

#[test]
fn an_improper_prior_has_a_posterior_but_no_evidence() {
    let priors = [
        ("flat", normal_mean(Constraint::Real)),
        ("firm", normal_mean(Normal::new(0, 1))),
    ];
    let table = compare_priors(priors).null("mu=10").seed(1).run().unwrap();
    let [flat, firm] = &table.priors[..] else {
        panic!("{table}")
    };
    assert_near(flat.variables[0].mean, 10.46);
    assert!(
        flat.log_evidence.is_none() && flat.bayes_factor.is_none() && firm.bayes_factor.is_some()
    );
    assert!(flat.notes[0].contains("`mu`"), "{table}");
    assert!(
        table.findings[0].starts_with("The prior moves `mu`"),
        "{table}"
    );
}

#[test]
fn a_prior_that_excludes_the_truth_never_recovers_it() {
    let excluding = |trials: u32| {
        Model::build(|m| {
            let theta = m.param("theta", Uniform::new(0.5, 1));
            m.observe("successes", Binomial::new(trials, theta), 4 * trials / 10);
        })
        .unwrap()
    };
    for trials in [1000, 100_000] {
        let scaling = scale(&excluding(trials));
        let theta = scaling.get("theta").unwrap();
        assert_eq!(theta.diagnosis, Diagnosis::AgainstBound);
        // The log likelihood falls by 0.4 a trial for each unit past the bound.
        assert!((0.5..0.5 + 3.0 / f64::from(trials)).contains(&theta.mean.estimate));
        assert!((theta.bound.unwrap() - 0.5).abs() < 1e-5);
    }
    let priors = [
        ("upper half", births(Uniform::new(0.5, 1))),
        ("all", births(Beta::new(1, 1))),
    ];
    let table = compare_priors(priors.map(|(name, model)| (name, model.unwrap())));
    let table = table.seed(1).run().unwrap();
    assert!(
        table.findings[1].starts_with("Under `upper half`, `theta` piles up at 0.500"),
        "{table}"
    );
}

#[test]
fn the_responses_of_a_normal_mean_are_their_closed_forms() {
    for (centre, sd, diagnosis) in [
        (8.0, 3.0f64, Diagnosis::Insensitive),
        (9.0, 1.0, Diagnosis::PriorMatters),
        (6.0, 1.0, Diagnosis::Conflict),
        (6.5, 0.2, Diagnosis::Conflict),
        (10.4, 0.1, Diagnosis::StrongPrior),
    ] {
        let mean_at =
            |power: f64| (power * centre / sd / sd + 1.25 * 10.46) / (power / sd / sd + 1.25);
        let precision = 1.0 / sd / sd + 1.25;
        let share = 1.0 / sd / sd / precision;
        let shift = share * (centre - mean_at(1.0)) * precision.sqrt();
        let scaling = scale(&normal_mean(Normal::new(centre, sd)));
        let mu = scaling.get("mu").unwrap();
        assert_near(mu.prior.shift, shift);
        assert_near(mu.prior.stretch, -share / 2.0);
        assert_near(mu.likelihood.sensitivity, shift.hypot((1.0 - share) / 2.0));
        assert_near(mu.scaled_means[1], mean_at(2.0));
        assert_eq!(mu.diagnosis, diagnosis, "{scaling}");
    }
    let flat = scale(&normal_mean(Constraint::Real));
    assert_eq!(flat.variables[0].prior.sensitivity.estimate, 0.0);
    assert!(flat.findings[0].contains("flat"), "{flat}");
}

#[test]
fn only_the_top_of_a_hierarchy_is_scaled_however_it_is_written() {
    for (effects, layer, mean) in [
        ("vector[8] e", "e ~ normal(mu, tau);", "e"),
        (
            "vector[8] e",
            "for (j in 1:8) target += -square((e[j] - mu) / tau) / 2 - log(tau);",
            "e",
        ),
        ("vector[8] e", "e ~ std_normal();", "mu + tau * e"),
        (
            "vector[8] e",
            "real lprior = normal_lpdf(e | mu, tau); target += lprior;",
            "e",
        ),
    ] {
        let text = format!(
            "transformed data {{ vector[8] y = [28, 8, -3, 7, -1, 1, 18, 12]'; }}
             parameters {{ real mu; real<lower=0> tau; {effects}; vector[2] unused; }}
             model {{ mu ~ normal(0, 50);
                      tau ~ normal(0, 50);
                      unused ~ std_normal();
                      {layer}
                      y ~ normal({mean}, 4); }}"
        );
        let scaling = scale(
            &Program::from_text("m.stan", &text)
                .unwrap()
                .model(&Data::new())
                .unwrap(),
        );
        assert_eq!(
            (scaling.scaled.len(), scaling.layers.len()),
            (3, 1),
            "{scaling}"
        );
        let flagged = scaling
            .variables
            .iter()
            .filter(|row| row.diagnosis != Diagnosis::Insensitive);
        assert!(
            flagged
                .map(|row| &row.name)
                .all(|name| name.starts_with("unused")),
            "{scaling}"
        );
    }
}

/// The eight schools, with their effects moved by `shift`, under the usual weak priors.
fn schools(shift: f64) -> PowerScaling {
    let text = format!(
        "transformed data {{ vector[8] y = [28, 8, -3, 7, -1, 1, 18, 12]' + {shift}; }}
         parameters {{ real mu; real<lower=0> tau; vector[8] e; }}
         transformed parameters {{ real log_tau = log(tau);
             real lprior = normal_lpdf(mu | 0, 5) + normal_lpdf(tau | 0, 5) + normal_lpdf(e | mu, tau); }}
         model {{ target += lprior; y ~ normal(e, [15, 10, 16, 11, 9, 11, 10, 18]); }}"
    );
    let program = Program::from_text("m.stan", &text).unwrap();
    scale(&program.model(&Data::new()).unwrap())
}

#[test]
fn a_small_hierarchy_is_in_conflict_only_with_data_that_its_prior_makes_unlikely() {
    // The pooled mean is 7.7 with an error of 4.1, which is 1.2 of the prior's predictive sds from 0.
    let usual = schools(0.0);
    let conflicts = usual
        .variables
        .iter()
        .filter(|it| it.diagnosis == Diagnosis::Conflict);
    assert_eq!(conflicts.count(), 0, "{usual}");
    assert!(
        usual.get("lprior").is_none() && usual.layers.len() == 1,
        "{usual}"
    );
    let [tau, log_tau] = ["tau", "log_tau"].map(|name| usual.get(name).unwrap().prior.sensitivity);
    assert_eq!(tau, log_tau);

    let far = schools(40.0);
    for name in ["mu", "tau"] {
        assert_eq!(
            far.get(name).unwrap().diagnosis,
            Diagnosis::Conflict,
            "{far}"
        );
    }
}

#[test]
fn a_scale_that_the_data_put_far_out_is_in_conflict_whatever_the_form_of_its_prior() {
    for (prior, spread, is_conflict) in [
        ("s ~ exponential(1);", 12, true),
        ("s ~ exponential(1);", 2, false),
        ("s ~ normal(0, 2) T[0, ];", 12, true),
        ("target += -square(s / 2) / 2;", 12, true),
        ("target += -square(s / 2) / 2;", 2, false),
    ] {
        let text = format!(
            "parameters {{ real<lower=0> s; }}
             model {{ {prior} linspaced_vector(30, -1.7, 1.7) * {spread} ~ normal(0, s); }}"
        );
        let program = Program::from_text("m.stan", &text).unwrap();
        let scaling = scale(&program.model(&Data::new()).unwrap());
        let found = scaling.get("s").unwrap().diagnosis;
        assert_eq!(
            found == Diagnosis::Conflict,
            is_conflict,
            "{prior}\n{scaling}"
        );
    }
}
