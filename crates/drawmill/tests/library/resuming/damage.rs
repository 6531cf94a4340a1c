//! Folders that are not as their run left them.

use std::time::Duration;

use ciborium::Value;
use drawmill::{SavedFit, resume};

use super::*;

/// The magic word and the version.
const PREAMBLE: usize = 12;

/// A run that was stopped at its observer's call number `stop`.
fn stopped(stop: usize) -> (TempDir, PathBuf) {
    let (parent, path) = scratch();
    let sampling = start(&schools()).threads(1).warmup(60).draws(100);
    sampling
        .on_progress(stop_after(stop))
        .save_to(&path)
        .run()
        .unwrap();
    (parent, path)
}

fn go_on(path: &Path) -> Result<Fit, Error> {
    resume(path)?.run()
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn each_damaged_or_edited_file_is_named() {
    let (_parent, path) = stopped(330);
    assert!(SavedFit::open(&path).unwrap().table().draws() > 0);
    for (name, part) in [
        ("checkpoint.bin", "checkpoint.bin: the file is damaged"),
        (
            "chain_2_unconstrained.bin",
            "chain_2_unconstrained.bin: the file is damaged",
        ),
        ("chain_1.csv", "chain_1.csv: the file is damaged"),
        ("model.stan", "model.stan: the file has been edited"),
        ("data.json", "data.json: the file has been edited"),
    ] {
        let (file, whole) = (path.join(name), fs::read(path.join(name)).unwrap());
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&flipped[..], &whole[..whole.len() / 2], &[]] {
            _ = fs::remove_file(path.join("chain_1_values.bin"));
            fs::write(&file, damaged).unwrap();
            assert_refused(go_on(&path), part);
        }
        fs::write(&file, whole).unwrap();
    }
    let whole = start(&schools()).warmup(60).draws(100).run().unwrap();
    assert_same(&go_on(&path).unwrap(), &whole);
    fs::remove_file(path.join("checkpoint.bin")).unwrap();
    assert_refused(go_on(&path), "it has no checkpoint.bin");
    assert_eq!(SavedFit::open(&path).unwrap().table().draws(), 100);
}

#[test]
fn a_checkpoint_of_a_newer_format_says_so() {
    let (_parent, path) = stopped(0);
    edit(&path.join("checkpoint.bin"), |bytes| {
        bytes[PREAMBLE - 4] = 2;
        *bytes = with_checksum(bytes[..bytes.len() - 4].to_vec());
    });
    assert_refused(go_on(&path), "format 2, which needs a newer drawmill");
}

#[test]
fn a_map_that_does_not_fit_is_not_blamed_on_the_folders_own_model() {
    let (_parent, path) = stopped(330);
    edit(&path.join("checkpoint.bin"), |bytes| {
        // A list of one site gains a null, as if the model had been found to have two.
        let list = bytes.windows(6).position(|it| it == b"sites\x81").unwrap() + 5;
        bytes.splice(list..=list, [0x82, 0xf6]);
        *bytes = with_checksum(bytes[..bytes.len() - 4].to_vec());
    });
    assert_refused(
        go_on(&path),
        "are the run's, so another version of drawmill began it",
    );
    assert_refused(
        sample_stan(&schools()).resume_from(&path).run(),
        "Either the model",
    );
}

#[test]
fn what_was_written_after_the_checkpoint_is_ignored() {
    let (_parent, path) = stopped(330);
    for name in ["chain_1_unconstrained.bin", "chain_2.csv"] {
        edit(&path.join(name), |bytes| bytes.extend(b"1,2,3"));
    }
    for name in ["checkpoint.new", "run.json.new", "chain_1_values.bin"] {
        fs::write(path.join(name), "half").unwrap();
    }
    let (_other, unbroken) = scratch();
    let whole = start(&schools()).warmup(60).draws(100).save_to(&unbroken);
    assert_same(&go_on(&path).unwrap(), &whole.run().unwrap());
    assert!(csv(&path, 2) == csv(&unbroken, 2));
}

#[test]
fn a_folder_has_one_writer() {
    let (_parent, path) = stopped(0);
    let first = resume(&path).unwrap();
    assert_refused(go_on(&path), "being written by another process");
    assert_refused(start(&schools()).save_to(&path).run(), "never overwritten");
    assert!(first.run().unwrap().is_complete());
}

#[test]
fn a_fatal_error_is_met_again_by_a_resumed_run() {
    let text = "parameters { real x; } model { x ~ std_normal(); }
                generated quantities { real y = x; if (x > 1.5) fatal_error(\"too far\"); }";
    let program = Program::from_text("fatal.stan", text).unwrap();
    let start = || start(&program.posterior(&Data::new(), 0).unwrap()).warmup(20);
    let (_parent, path) = scratch();
    assert_refused(
        start().checkpoint_every(Duration::MAX).save_to(&path).run(),
        "too far",
    );
    assert!(!path.exists());
    assert_refused(
        start()
            .checkpoint_every(Duration::ZERO)
            .save_to(&path)
            .run(),
        "too far",
    );
    assert_refused(go_on(&path), "too far");
    let saved = SavedFit::open(&path).unwrap();
    assert!(
        saved
            .chains("y")
            .unwrap()
            .concat()
            .iter()
            .all(|&y| y <= 1.5)
    );
}

/// Each way to spoil one part of `value`. Of a list, only the first entry is looked into.
fn spoiled(value: &Value) -> Vec<Value> {
    match value {
        Value::Integer(_) => [0, 1 << 31, u64::MAX].map(Value::from).into(),
        Value::Float(_) => [f64::NAN, 0.0].map(Value::from).into(),
        Value::Bool(flag) => vec![(!flag).into()],
        Value::Array(entries) if !entries.is_empty() => {
            let with_first = |first| Value::Array([&[first], &entries[1..]].concat());
            let mut all: Vec<Value> = spoiled(&entries[0]).into_iter().map(with_first).collect();
            all.extend([Value::Array(entries[1..].to_vec()), Value::Null]);
            all
        }
        Value::Map(fields) => (0..fields.len())
            .flat_map(|index| {
                spoiled(&fields[index].1).into_iter().map(move |field| {
                    let mut fields = fields.clone();
                    fields[index].1 = field;
                    Value::Map(fields)
                })
            })
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
fn no_content_with_a_right_checksum_panics_or_outruns_its_observer() {
    let stan = schools();
    for stop in [170, 330] {
        let (_parent, path) = stopped(stop);
        let files = fs::read_dir(&path)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let files: Vec<_> = files.map(|file| (fs::read(&file).unwrap(), file)).collect();
        let bytes = fs::read(path.join("checkpoint.bin")).unwrap();
        let mut rest = &bytes[PREAMBLE..];
        let [state, extent]: [Value; 2] =
            [(); 2].map(|()| ciborium::from_reader(&mut rest).unwrap());
        let states = spoiled(&state)
            .into_iter()
            .map(|state| [state, extent.clone()]);
        let extents = spoiled(&extent)
            .into_iter()
            .map(|extent| [state.clone(), extent]);
        let mut refusals = 0;
        for values in states.chain(extents) {
            let mut crafted = bytes[..PREAMBLE].to_vec();
            (values.iter()).for_each(|value| ciborium::into_writer(value, &mut crafted).unwrap());
            fs::write(path.join("checkpoint.bin"), with_checksum(crafted)).unwrap();
            let sampling = sample_stan(&stan).threads(1).on_progress(stop_after(300));
            match sampling.resume_from(&path).run() {
                Ok(_) => {}
                Err(error) if error.is_bad_input() => refusals += 1,
                Err(error) => panic!("{error}: {values:?}"),
            }
            files
                .iter()
                .for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
        }
        assert!(refusals > 50, "{refusals}");
    }
}
