use std::fs;
use std::path::Path;

use drawmill_formats::{BoundData, DrawTable, FileError, Kind, ZarrExport};
use serde_json::{Value, json};

use crate::support::*;

fn export_table(path: &Path, table: &DrawTable) -> Result<(), FileError> {
    drawmill_formats::export_table(path, table, 2, |chain, draws| {
        Ok(table.chains[chain].rows(draws))
    })
}

/// Writes `length` draws at a time.
fn export_zarr(path: &Path, table: &DrawTable, length: usize) -> Result<(), FileError> {
    let data = BoundData::default();
    let mut store = ZarrExport::create(path, table, &data)?;
    store.add(table, length, |chain, draws| {
        Ok::<_, FileError>(table.chains[chain].rows(draws))
    })?;
    store.finish()
}

fn chunk(store: &Path, path: &str) -> Vec<f64> {
    let bytes = fs::read(store.join(path)).unwrap();
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f64::from_le_bytes)
        .collect()
}

#[test]
fn the_table_numbers_chains_from_one_and_brackets_indices() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draws.csv");
    export_table(&path, &small_table()).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[0].starts_with(".chain,.iteration,.draw,lp__,mu,\"m[1,1]\",\"m[2,1]\","));
    assert_eq!(lines[5], "2,2,5,-1.5,202,212,222,232,242,252,262");
    assert_eq!(lines[6], "2,3,6,-1.5,203,213,223,233,243,253,263");
    assert_eq!(lines.len(), 7);
    assert_says(export_table(&path, &small_table()), &["never overwritten"]);
}

fn metadata(store: &Path) -> Value {
    let all: Value = serde_json::from_slice(&fs::read(store.join(".zmetadata")).unwrap()).unwrap();
    all["metadata"].clone()
}

#[test]
fn zarr_arrays_are_chain_by_draw_by_index() {
    let store = tempfile::tempdir().unwrap();
    let store = store.path();
    export_zarr(store, &small_table(), 3).unwrap();
    let metadata = metadata(store);
    let array = &metadata["posterior/m/.zarray"];
    assert_eq!(array["shape"], json!([2, 3, 2, 3]));
    assert_eq!(
        (&array["chunks"], &array["order"]),
        (&json!([1, 3, 2, 3]), &json!("F"))
    );
    let dimensions = &metadata["posterior/m/.zattrs"]["_ARRAY_DIMENSIONS"];
    assert_eq!(*dimensions, json!(["chain", "draw", "m_dim_0", "m_dim_1"]));
    assert_eq!(metadata["posterior/m_dim_0/.zarray"]["dtype"], "<U4");
    assert_eq!(metadata["sample_stats/diverging/.zarray"]["dtype"], "|b1");

    let values = chunk(store, "posterior/m/1.0.0.0");
    assert_eq!(
        (values.len(), &values[..4]),
        (18, &[211.0, 212.0, 213.0, 221.0][..])
    );
    assert_says(
        export_zarr(store, &small_table(), 3),
        &["never overwritten"],
    );
}

#[test]
fn variables_go_to_arviz_groups_by_name() {
    for (name, path) in [
        ("log_lik", "log_likelihood/log_lik"),
        ("y_rep", "posterior_predictive/y_rep"),
        ("draw", "posterior/draw_"),
    ] {
        let (store, mut table) = (tempfile::tempdir().unwrap(), small_table());
        table.variables[1].name = name.to_owned();
        export_zarr(store.path(), &table, 3).unwrap();
        assert_eq!(
            metadata(store.path())[format!("{path}/.zarray")]["shape"],
            json!([2, 3, 2, 3])
        );
    }
}

#[test]
fn draws_that_come_in_pieces_fill_chunks_of_one_size() {
    let store = tempfile::tempdir().unwrap();
    export_zarr(store.path(), &small_table(), 2).unwrap();
    assert_eq!(
        metadata(store.path())["posterior/m/.zarray"]["chunks"],
        json!([1, 2, 2, 3])
    );
    let [first, last] =
        ["1.0.0.0", "1.1.0.0"].map(|name| chunk(store.path(), &format!("posterior/m/{name}")));
    assert_eq!(first[..4], [211.0, 212.0, 221.0, 222.0]);
    assert_eq!(
        (last.len(), &last[..4]),
        (12, &[213.0, 0.0, 223.0, 0.0][..])
    );
}

#[test]
fn integers_become_reals_when_a_later_piece_holds_a_failed_draw() {
    let (store, mut table) = (tempfile::tempdir().unwrap(), small_table());
    table
        .variables
        .iter_mut()
        .for_each(|variable| variable.kind = Kind::Int);
    table.chains[1].columns[0].to_mut()[2] = f64::NAN;
    export_zarr(store.path(), &table, 2).unwrap();
    let metadata = metadata(store.path());
    assert_eq!(metadata["posterior/m/.zarray"]["dtype"], "<i8");
    assert_eq!(metadata["posterior/mu/.zarray"]["dtype"], "<f8");
    assert_eq!(chunk(store.path(), "posterior/mu/0.0"), [101.0, 102.0]);
    assert!(chunk(store.path(), "posterior/mu/1.1")[0].is_nan());
}

#[test]
fn an_export_that_fails_leaves_nothing_that_could_pass_for_a_whole_one() {
    let (folder, table, data) = (
        tempfile::tempdir().unwrap(),
        small_table(),
        BoundData::default(),
    );
    let rows = |chain, draws| match chain {
        0 => Ok(table.chains[0].rows(draws)),
        _ => Err(FileError::Busy("run".into())),
    };
    let path = folder.path().join("draws.csv");
    assert_says(
        drawmill_formats::export_table(&path, &table, 2, rows),
        &["another process"],
    );
    let mut store = ZarrExport::create(folder.path(), &table, &data).unwrap();
    assert_says(store.add(&table, 2, rows), &["another process"]);
    drop(store);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
