//! Models against each other, and regions against each other.

use drawmill::Comparison;

use super::*;
use crate::assert_near;

fn births() -> drawmill::Fit {
    drawmill::sample(&binomial(1.0, 1.0, 437, 980))
        .seed(1)
        .run()
        .unwrap()
}

#[test]
fn placenta_previa_has_its_bayes_factor_odds_and_probabilities() {
    let fit = births();
    let models = [
        ("free", fit.evidence().unwrap()),
        ("usual", fit.evidence_of_null("theta=0.485").unwrap()),
    ];
    let even = Comparison::new(models.clone(), &[]).unwrap();
    assert_near(even.models[1].bayes_factor(), 1.2467025107);
    assert_near(even.models[1].probability, 0.554903243649);
    assert_near(even.models[0].probability, 1.0 - 0.554903243649);
    assert!(even.verdict.notes.is_empty() && even.is_trustworthy());
    let words = even.to_string().replace('\n', " ");
    assert!(
        words.contains("times as probable under `usual` as under `free`, which is too little"),
        "{words}"
    );

    let sceptical = Comparison::new(models, &[0.8, 0.2]).unwrap();
    let (odds, model) = (1.2467025107 / 4.0, &sceptical.models[1]);
    assert_near(model.odds(), odds);
    assert_near(model.probability, odds / (1.0 + odds));
    let slope = model.probability.estimate * (1.0 - model.probability.estimate);
    assert!((model.probability.mcse / (slope * model.log_odds.mcse) - 1.0).abs() < 1e-12);
}

#[test]
fn prior_probabilities_must_be_one_for_each_model_and_add_up_to_one() {
    assert_eq!(
        Comparison::prior_probabilities(&[0.495; 2], 2).unwrap(),
        [0.5; 2]
    );
    for (given, cause) in [
        (&[1.0][..], "give one for each"),
        (&[0.5, 0.6], "add up to 1.1"),
        (&[1.5, -0.5], "above 0"),
        (&[f64::NAN, 0.5], "above 0"),
    ] {
        let message = Comparison::prior_probabilities(given, 2)
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn models_of_different_data_fail_the_comparison() {
    let of = |statement: &str| {
        let program = format!("data {{ array[2] int y; }} model {{ {statement} }}");
        evidence(&stan(&program, r#"{"y": [3, 5]}"#))
    };
    let against = |other: &str| {
        Comparison::new([("a", of("y ~ poisson(4);")), ("b", of(other))], &[]).unwrap()
    };
    let same = against("y[2] ~ binomial(9, 0.5); y[1] ~ poisson(1);");
    assert!(same.is_trustworthy() && same.verdict.notes.is_empty());
    for (other, cause) in [
        ("y[1] ~ poisson(4);", "one states 2 values and the other 1"),
        ("log(y) ~ normal(1, 1);", "different values"),
        ("y ~ normal(4, 2);", "densities"),
    ] {
        let problems = against(other).verdict.problems;
        assert!(problems[0].finding.contains(cause), "{problems:?}");
    }
    let unknown = against("y[1] ~ poisson(4); target += poisson_lccdf(y[2] | 4);");
    assert!(unknown.is_trustworthy() && unknown.verdict.notes.len() == 1);
}

#[test]
fn regions_have_posterior_odds_and_under_a_proper_prior_a_bayes_factor() {
    let fit = births();
    let odds = fit.odds_of("theta < 0.485").unwrap().estimate;
    assert_near(odds, 138.392027522);
    assert_eq!(
        fit.odds(|it| it["theta"] < 0.485, |it| it["theta"] >= 0.485)
            .unwrap(),
        odds
    );
    // The posterior's median and its 2.5% quantile.
    let test = fit
        .test_regions("theta > 0.445991857902 versus theta < 0.415065492455")
        .unwrap();
    let prior_odds = (1.0 - 0.445991857902) / 0.415065492455;
    assert_near(test.posterior.estimate, 20.0);
    assert_near(test.prior_odds, prior_odds);
    assert_near(test.bayes_factor, 20.0 / prior_odds);

    let never = fit.odds_of("theta < 0.9").unwrap();
    assert_eq!(
        never.to_string(),
        "Odds(theta < 0.9) are too large to tell: its opposite held in no draw"
    );
}

#[test]
fn a_region_may_be_of_a_generated_quantity() {
    let model = stan(
        "parameters { real<lower=0, upper=1> p; } model { 2 ~ binomial(2, p); }
        generated quantities { real odds = p / (1 - p); }",
        "{}",
    );
    let fit = drawmill::sample(&model).seed(1).run().unwrap();
    // That is p > 2/3, under the uniform prior and under Beta(3, 1).
    let test = fit.test_regions("odds > 2").unwrap();
    crate::assert_near(test.prior_odds, 0.5);
    crate::assert_near(test.bayes_factor, 19.0 / 4.0);
}
