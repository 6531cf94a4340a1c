//! A run whose draws do not all stay in memory.

use drawmill::prelude::*;
use drawmill::{Posterior, SavedFit, sample};

use super::*;

#[test]
fn draws_on_disk_answer_as_those_in_memory_do() {
    let model = Model::build(|m| drop(m.vector("x", 20_000, Normal::new(0, 1)))).unwrap();
    // The folder's run holds 104 draws a chain at a time, and diagnoses them in two blocks.
    let start = || {
        let sampling = sample(&model).seed(1).chains(2).draws(110);
        sampling.warmup(0).step_size(0.05).max_depth(1)
    };
    let (_parent, path) = scratch();
    let none: [&str; 0] = [];
    let stored = start().csv_variables(none).save_to(&path).run().unwrap();
    let held = start().run().unwrap();
    assert!(stored.outline().chains[0].columns.is_empty());
    let said = |fit: &Fit| serde_json::to_string(fit.summary()).unwrap();
    assert!(said(&stored) == said(&held));

    let saved = SavedFit::open(&path).unwrap();
    let event = "x[3] > x[19999]";
    assert_eq!(
        saved.probability_of(event).unwrap().estimate,
        held.probability_of(event).unwrap().estimate
    );
    assert_eq!(
        saved.chains("x[20000]").unwrap(),
        held.chains("x[20000]").unwrap()
    );
    assert!(
        stored.positions().unwrap() == held.positions().unwrap() && stored.table() == held.table()
    );

    let exported = |posterior: &Posterior, name: &str| {
        let store = path.with_file_name(name);
        posterior.export_zarr_draws(&store).unwrap();
        posterior.export_table(store.join("all.csv")).unwrap();
        ["posterior/x/1.0.0", "all.csv"].map(|file| fs::read(store.join(file)).unwrap())
    };
    assert!(exported(&saved, "stored") == exported(&held, "held"));

    let unread = SavedFit::open(&path).unwrap();
    fs::remove_file(path.join("chain_2_values.bin")).unwrap();
    let error = unread.probability(|draw| draw["x[1]"] > 0.0).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("chain_2_values.bin: cannot be read"),
        "{error}"
    );
}
