//! Each reader, driven as far as its input allows. Any result will do, but no panic, abort or hang.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use drawmill::formats::{BoundData, Declaration, Extent, Kind};
use drawmill::model::Generator;
use drawmill::stan::Program;
use drawmill::{Data, Error, LogDensity, Missing, SavedFit};
use rand::SeedableRng;

/// The message of a refusal. Making it is part of the test.
pub type Outcome = Result<(), String>;

fn shown(run: impl FnOnce() -> Result<(), Error>) -> Outcome {
    run().map_err(|error| error.to_string())
}

/// A program, and after a zero byte its data as JSON.
pub fn stan(bytes: &[u8]) -> Outcome {
    let text = String::from_utf8_lossy(bytes);
    let (text, json) = text.split_once('\0').unwrap_or((&text, "{}"));
    shown(|| {
        // The input must not choose files to read.
        let program = Program::from_text("fuzz.stan", &text.replace("#include", "#"))?;
        let model = program.model(Data::new().read_bytes("fuzz.json", json)?)?;
        let (mut density, position) = (model.density(), vec![0.3; model.dimension()]);
        let value = density.log_density_and_gradient(&position, &mut position.clone());
        if !value.is_some_and(f64::is_finite) {
            density.explain_failure(&position);
        }
        let mut draw = vec![0.0; model.layouts().map(|layout| layout.len()).sum()];
        _ = (model.constrainer()).draw(&position, &mut Generator::seed_from_u64(1), &mut draw);
        Ok(model.check_running()?)
    })
}

/// A data file in JSON, or a value typed after `--set`.
pub fn json(bytes: &[u8]) -> Outcome {
    _ = Data::new().assign(&String::from_utf8_lossy(bytes));
    shown(|| read_all(Data::new().read_bytes("fuzz.json", bytes)?))
}

/// A table, of which the columns `x`, `y`, `g` and `X1` onwards are used.
pub fn table(bytes: &[u8]) -> Outcome {
    let read = |missing| {
        shown(|| {
            read_all(
                Data::new()
                    .on_missing(missing)
                    .read_bytes("fuzz.csv", bytes)?,
            )
        })
    };
    read(Missing::Drop).and(read(Missing::Refuse))
}

fn read_all(data: &Data) -> Result<(), Error> {
    let [rows, groups, columns] = ["N", "J", "K"].map(Extent::variable);
    let mut group = Declaration::new("g", Kind::Int, [rows.clone()]);
    (group.lower, group.upper) = (Some(Extent::Literal(1)), Some(groups));
    let declarations = [
        Declaration::new("N", Kind::Int, []),
        Declaration::new("J", Kind::Int, []),
        Declaration::new("K", Kind::Int, []),
        Declaration::new("x", Kind::Real, [rows.clone()]),
        Declaration::new("y", Kind::Int, [rows.clone()]),
        Declaration::new("X", Kind::Real, [rows, columns]),
        group,
    ];
    let bound: BoundData = data.bind(&declarations)?;
    _ = bound.write_json(std::io::sink());
    let outcomes = declarations.map(|Declaration { name, .. }| {
        let shape = bound.array(&name).map_or(&[2][..], |array| array.shape());
        bound.place(&name, 0);
        bound.get(&name, shape).map(drop)
    });
    Ok(outcomes.into_iter().collect::<Result<(), _>>()?)
}

/// One chain in Stan's CSV format.
pub fn stan_csv(bytes: &[u8]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    summarize(file.path())
}

fn summarize(path: &Path) -> Outcome {
    shown(|| {
        SavedFit::open(path)?.overview(0.9)?.to_string();
        Ok(())
    })
}

/// The checkpoint of a small run, without its checksum, or else its manifest. The run is opened and then resumed.
pub fn run_folder(bytes: &[u8]) -> Outcome {
    /// Enough to use every part of the state.
    const TRANSITIONS: usize = 12;
    static FILES: LazyLock<Vec<(OsString, Vec<u8>)>> = LazyLock::new(small_run);

    let folder = tempfile::tempdir().unwrap();
    let write = |name: &OsStr, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    FILES.iter().for_each(|(name, bytes)| write(name, bytes));
    if bytes.starts_with(b"drawmill") {
        let checksum = crc32fast::hash(bytes).to_le_bytes();
        write("checkpoint.bin".as_ref(), &[bytes, &checksum].concat());
    } else {
        write("run.json".as_ref(), bytes);
    }
    let transitions = AtomicUsize::new(0);
    let stop = |_| match transitions.fetch_add(1, Ordering::Relaxed) {
        ..TRANSITIONS => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let resumed = || {
        drawmill::resume(folder.path())?
            .draws(6)
            .on_progress(stop)
            .run()
    };
    summarize(folder.path()).and(shown(|| resumed().map(drop)))
}

/// The files that `drawmill sample` makes of this model with these settings.
fn small_run() -> Vec<(OsString, Vec<u8>)> {
    let program = Program::from_text("model.stan", include_str!("model.stan")).unwrap();
    let (stan, folder) = (
        program.posterior(&Data::new(), 1).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let sampling = drawmill::sample_stan(&stan).seed(1).chains(2).draws(4);
    sampling.save_to(folder.path()).run().unwrap();
    let read = |entry: fs::DirEntry| (entry.file_name(), fs::read(entry.path()).unwrap());
    fs::read_dir(&folder).unwrap().flatten().map(read).collect()
}
