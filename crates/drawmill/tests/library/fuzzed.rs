//! The fuzz targets, on inputs at the edges of each reader and on any that has made one panic or hang.

#[path = "../../../../fuzz/readers.rs"]
mod readers;

use std::fs;
use std::path::Path;

/// Runs each input of `target`, which must be refused exactly if its name starts with `refused`.
fn replay(target: &str, read: fn(&[u8]) -> readers::Outcome) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/regressions");
    for entry in fs::read_dir(folder.join(target)).unwrap() {
        let path = entry.unwrap().path();
        let is_refused = path
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("refused");
        let outcome = read(&fs::read(&path).unwrap());
        assert_eq!(outcome.is_err(), is_refused, "{path:?}: {outcome:?}");
    }
}

#[test]
fn programs_run_or_are_refused() {
    replay("stan", readers::stan);
}

#[test]
fn data_files_are_read_or_refused() {
    replay("json", readers::json);
    replay("table", readers::table);
}

#[test]
fn draws_and_run_folders_are_read_or_refused() {
    replay("stan_csv", readers::stan_csv);
    replay("run_folder", readers::run_folder);
}
