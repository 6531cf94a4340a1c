use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use drawmill_formats::{
    Chain, Commit, DrawTable, FileError, NewDraws, RunFolder, RunPlan, RunWriter, SavedRun,
};

use crate::support::*;

const UNCONSTRAINED: [[f64; 3]; 2] = [[0.1, 5e-324, -3.0], [4.0, 5.0, 6.0]];

fn begin(folder: RunFolder, table: &DrawTable) -> Result<RunWriter, FileError> {
    let declarations = [int("N", &[]), int("J", &[]), bounded("g", "1", "J")];
    let data = bind("g.csv", "g\nb\na\nb\n", &declarations).unwrap();
    let plan = RunPlan {
        model: "small",
        seed: u64::MAX,
        dimension: 1,
        table,
        csv_variables: None,
        program: Some("model {}\n"),
        data: Some(&data),
    };
    folder.begin(&plan, &"the caller's settings")
}

pub fn save(folder: RunFolder, table: &DrawTable, complete: bool) -> Result<PathBuf, FileError> {
    let mut writer = begin(folder, table)?;
    let mut draws = NewDraws {
        info: info(),
        chains: &table.chains,
        unconstrained: &UNCONSTRAINED.map(Vec::from),
    };
    draws.info.complete = complete;
    let commit = Commit {
        run: "the caller's record",
        state: "the sampler's state",
        is_synced: false,
        keeps_values: false,
    };
    writer.commit(&draws, &commit)?;
    Ok(writer.path().to_owned())
}

fn saved(parent: &Path, complete: bool) -> PathBuf {
    let folder = RunFolder::create(parent.join("deep/run")).unwrap();
    save(folder, &small_table(), complete).unwrap()
}

fn open(path: &Path) -> Result<DrawTable<'static>, FileError> {
    Ok(SavedRun::<String>::open(path)?.draws()?.0)
}

fn is_complete(path: &Path) -> bool {
    SavedRun::<String>::open(path).unwrap().is_complete()
}

#[test]
fn a_moved_folder_gives_back_all_that_was_saved() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("moved");
    fs::rename(saved(parent.path(), true), &path).unwrap();
    let (run, draws) = (
        SavedRun::<String>::open(&path).unwrap(),
        open(&path).unwrap(),
    );
    assert_eq!(draws, small_table());
    assert_eq!((run.seed(), run.is_complete()), (u64::MAX, true));
    assert_eq!((&*run.model, &*run.run), ("small", "the caller's record"));
    assert_eq!(run.program().unwrap().unwrap(), "model {}\n");
    assert_eq!(values(&run.data().unwrap(), "g", &[3]), [2.0, 1.0, 2.0]);
    assert_eq!(
        run.positions().unwrap()[0].read(1..3).unwrap(),
        UNCONSTRAINED[0][1..]
    );
}

#[test]
fn a_run_is_never_overwritten() {
    let parent = tempfile::tempdir().unwrap();
    let path = saved(parent.path(), true);
    assert_says(RunFolder::create(&path), &["never overwritten"]);
    assert_says(
        RunFolder::create(path.join("data.json")),
        &["never overwritten"],
    );
    assert_eq!(open(&path).unwrap(), small_table());
}

#[test]
fn numbered_folders_count_on_from_the_highest() {
    let parent = tempfile::tempdir().unwrap();
    for name in ["m-9", "m-2", "m-extra-40", "other-50"] {
        fs::create_dir(parent.path().join(name)).unwrap();
    }
    let claims = [(); 2].map(|()| RunFolder::numbered(parent.path(), "m").unwrap());
    assert!(claims[0].path().ends_with("m-10") && claims[1].path().ends_with("m-11"));
}

#[test]
fn a_claim_excludes_others_and_leaves_no_trace_if_unused() {
    let parent = tempfile::tempdir().unwrap();
    let claim = RunFolder::create(parent.path()).unwrap();
    assert_says(RunFolder::create(parent.path()), &["in use"]);
    drop(claim);
    drop(RunFolder::create(parent.path().join("run")).unwrap());
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_new_folder_appears_only_with_all_that_it_takes_to_start_again() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("run");
    let claim = RunFolder::create(&path).unwrap();
    assert!(!path.exists());
    assert_says(RunFolder::create(&path), &["in use"]);
    let writer = begin(claim, &small_table()).unwrap();
    assert_says(RunWriter::open(&path), &["another process"]);
    assert_eq!(
        (open(&path).unwrap().draws(), is_complete(&path)),
        (0, false)
    );
    drop(writer);
    let state = RunWriter::open(&path).unwrap().read_checkpoint::<String>();
    assert_eq!(state.unwrap(), None);
}

#[test]
fn what_a_run_left_before_it_was_published_is_not_in_the_way_but_a_users_files_are() {
    let parent = tempfile::tempdir().unwrap();
    let leave = |folder: &str, names: &[&str]| {
        let folder = parent.path().join(folder);
        fs::create_dir(&folder).unwrap();
        (names.iter()).for_each(|name| fs::write(folder.join(name), "half").unwrap());
    };
    leave("given", &["run.lock", "run.json.first", "model.stan"]);
    leave(".new.starting", &["run.lock", "run.json", "data.json"]);
    for name in ["given", "new"] {
        let folder = RunFolder::create(parent.path().join(name)).unwrap();
        let path = save(folder, &small_table(), true).unwrap();
        assert_eq!(open(&path).unwrap(), small_table());
    }
    leave("own", &["run.lock", "model.stan"]);
    assert_says(
        RunFolder::create(parent.path().join("own")),
        &["never overwritten"],
    );
    assert_eq!(
        fs::read(parent.path().join("own/model.stan")).unwrap(),
        b"half"
    );
}

#[test]
fn a_manifest_that_was_being_replaced_is_found() {
    let parent = tempfile::tempdir().unwrap();
    let path = saved(parent.path(), true);
    fs::rename(path.join("run.json"), path.join("run.json.new")).unwrap();
    assert_eq!(open(&path).unwrap(), small_table());
    RunWriter::open(&path).unwrap();
    assert!(path.join("run.json").exists());
}

#[test]
fn an_interrupted_run_is_marked_in_the_folder_and_in_each_chain() {
    let parent = tempfile::tempdir().unwrap();
    let path = saved(parent.path(), false);
    assert!(!is_complete(&path));
    assert!(
        !drawmill_formats::read_chains(&[path.join("chain_2.csv")])
            .unwrap()
            .complete
    );
}

#[test]
fn unknown_keys_are_ignored_but_a_newer_format_is_refused() {
    let parent = tempfile::tempdir().unwrap();
    let path = saved(parent.path(), true);
    let manifest = fs::read_to_string(path.join("run.json")).unwrap();
    let rewrite = |to| fs::write(path.join("run.json"), manifest.replace("\"format\": 1", to));
    rewrite("\"format\": 1, \"checkpoint\": {}").unwrap();
    assert_eq!(open(&path).unwrap(), small_table());
    rewrite("\"format\": 2").unwrap();
    assert_says(open(&path), &["format 2", "newer drawmill"]);
    rewrite("").unwrap();
    assert_says(open(&path), &["run.json", "damaged"]);
}

#[test]
fn a_lost_chain_is_an_error() {
    let parent = tempfile::tempdir().unwrap();
    let path = saved(parent.path(), true);
    fs::remove_file(path.join("chain_2.csv")).unwrap();
    assert_says(open(&path), &["chain_2.csv: cannot be read"]);
}

#[test]
fn the_field_of_a_tuple_is_saved_under_its_number() {
    let parent = tempfile::tempdir().unwrap();
    let mut table = small_table();
    table.variables[0].name = "pair:2".to_owned();
    let path = save(RunFolder::create(parent.path()).unwrap(), &table, true).unwrap();
    assert_eq!(open(&path).unwrap(), table);
}

#[test]
fn names_that_readers_would_misread_are_refused() {
    let parent = tempfile::tempdir().unwrap();
    for name in ["a,b", "a.1", "lp__", "=1+1", "", "a:"] {
        let mut table = small_table();
        table.variables[0].name = name.to_owned();
        let folder = RunFolder::create(parent.path()).unwrap();
        assert_says(save(folder, &table, true), &["cannot be saved"]);
    }
}

#[test]
fn values_are_read_across_tiles_and_pages_and_only_what_is_read_need_be_sound() {
    // A column of one tile takes 2400 bytes, so most lie in two pages.
    let column = |column: usize| Cow::from_iter((0..600).map(|draw| (1000 * column + draw) as f64));
    let chain = Chain {
        statistics: std::array::from_fn(|index| Some(column(7 + index))),
        columns: (0..7).map(column).collect(),
    };
    let parent = tempfile::tempdir().unwrap();
    let mut writer = begin(RunFolder::create(parent.path()).unwrap(), &small_table()).unwrap();
    for tile in [0..300, 300..600] {
        let draws = NewDraws {
            info: info(),
            chains: &[chain.rows(tile.clone()), chain.rows(tile)],
            unconstrained: &[vec![0.0; 300], vec![0.0; 300]],
        };
        writer.append(&draws).unwrap();
    }
    let values = writer.values().unwrap();
    assert_eq!(values.rows(1, 298..303).unwrap(), chain.rows(298..303));
    for first in 0..7 {
        assert_eq!(
            values.columns(first..7).unwrap()[1].columns,
            chain.columns[first..]
        );
    }
    let path = parent.path().join("chain_2_values.bin");
    let mut bytes = fs::read(&path).unwrap();
    *bytes.iter_mut().nth_back(10).unwrap() ^= 1;
    fs::write(&path, bytes).unwrap();
    assert_eq!(values.columns(0..5).unwrap()[1].columns, chain.columns[..5]);
    assert_says(
        values.columns(6..7),
        &["chain_2_values.bin: the file is damaged"],
    );
    assert_says(
        values.rows(1, 300..301),
        &["chain_2_values.bin: the file is damaged"],
    );
}
