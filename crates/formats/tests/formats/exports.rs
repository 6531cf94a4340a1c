use std::fs;
use std::path::Path;

use drawmill_formats::{BoundData, export_table, export_zarr};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_table_numbers_chains_from_one_and_brackets_indices() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draws.csv");
    export_table(&path, &small_table()).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[0].starts_with(".chain,.iteration,.draw,lp__,mu,\"m[1,1]\",\"m[2,1]\","));
    assert_eq!(lines[5], "2,2,5,-1.5,202,212,222,232,242,252,262");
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
    export_zarr(store, &small_table(), &BoundData::default()).unwrap();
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

    let chunk = fs::read(store.join("posterior/m/1.0.0.0")).unwrap();
    let values: Vec<f64> = (chunk.as_chunks().0.iter().copied().map(f64::from_le_bytes)).collect();
    assert_eq!(
        (values.len(), &values[..4]),
        (18, &[211.0, 212.0, 213.0, 221.0][..])
    );
    assert_says(
        export_zarr(store, &small_table(), &BoundData::default()),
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
        export_zarr(store.path(), &table, &BoundData::default()).unwrap();
        assert_eq!(
            metadata(store.path())[format!("{path}/.zarray")]["shape"],
            json!([2, 3, 2, 3])
        );
    }
}
