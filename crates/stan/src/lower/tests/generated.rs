//! Generated quantities.

use super::*;

#[test]
fn a_draw_lists_all_blocks_with_the_first_index_fastest() {
    let model = model(
        "parameters { array[2] vector[2] v; tuple(real, real<lower=0>) pair; }
         transformed parameters { real total = sum(v[1]); }
         generated quantities { array[2, 2] real w = {to_array_1d(v[2]), {total, pair.2}}; }",
    );
    let names: Vec<&str> = model.layouts().map(|layout| &layout.name[..]).collect();
    assert_eq!(names, ["v", "pair:1", "pair:2", "total", "w"]);
    let draw = try_draw(&model, &[1.0, 2.0, 4.0, 5.0, 6.0, 0.0], 1).unwrap();
    assert_eq!(
        draw,
        [1.0, 4.0, 2.0, 5.0, 6.0, 1.0, 3.0, 4.0, 3.0, 5.0, 1.0]
    );
}

#[test]
fn lanes_draw_the_same_random_numbers_as_single_iterations() {
    for statements in [
        "for (n in 1:N) z[n] = normal_rng(x[n], 1);",
        "for (n in 1:N) z[n] = normal_rng(0, 1);",
        "for (n in 1:N) z[n] = poisson_rng(3) + uniform_rng(0, 1);",
        "for (n in 1:N) if (y[n] > 1) z[n] = bernoulli_rng(0.5); else z[n] = exponential_rng(2);",
        "for (n in 1:N) z[n] = x[categorical_rng(softmax(X[n]'))];",
        "for (n in 1:N) { z[n] = 0; for (k in 1:n) z[n] += binomial_rng(k, 0.5); }",
        "for (n in 1:N) { z[n] = -1; while (z[n] < 0) z[n] = normal_rng(0, 1); }",
        "for (n in 1:N) z[n] = max(normal_rng(X[n], 1));",
    ] {
        let text = format!(
            "transformed data {{ {ROWS} }} generated quantities {{ vector[N] z; {statements} real last = uniform_rng(0, 1); }}"
        );
        let draw = |lanes, seed| {
            try_draw(&try_model(&text, &Data::new(), lanes).unwrap(), &[], seed).unwrap()
        };
        assert_eq!(draw(true, 1), draw(false, 1), "{statements}");
        assert_ne!(draw(true, 1)[..40], draw(true, 2)[..40], "{statements}");
    }
}

#[test]
fn each_draw_advances_the_generator() {
    let model = model("generated quantities { real z = normal_rng(0, 1); }");
    let (mut generator, mut draws) = (Generator::seed_from_u64(1), [[0.0]; 2]);
    draws
        .iter_mut()
        .for_each(|draw| model.constrainer().draw(&[], &mut generator, draw).unwrap());
    assert_ne!(draws[0], draws[1]);
}

#[test]
fn a_failure_names_its_line_and_value() {
    let model = model(
        "parameters { real a; }\ngenerated quantities {\n  vector<lower=0>[2] v = [1, a]';\n}",
    );
    assert_eq!(try_draw(&model, &[2.0], 1).unwrap(), [2.0, 1.0, 2.0]);
    let message = try_draw(&model, &[-2.0], 1).unwrap_err();
    assert_eq!(
        message,
        "`v[2]` is -2, but must be at least 0 (test.stan:3:22)"
    );
}
