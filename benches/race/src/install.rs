//! Finds stanli's library, and installs it first if need be. Cargo fetches nuts-rs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub const STANLI_VERSION: &str = "0.24.0";
/// `Cargo.toml` pins it.
pub const NUTS_RS_VERSION: &str = "0.19.1";

/// Prints the package's version and folder, without the time that importing it takes.
const LOCATE: &str = "from importlib.metadata import distribution
package = distribution('stanli')
print(package.version)
print(package.locate_file('stanli'))";

/// The folder for what the race installs and writes.
pub fn workplace() -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    repository.unwrap_or(Path::new(".")).join("target/race")
}

/// The library of the stanli in `python`, or else of one in a virtual environment of our own.
pub fn stanli_library(python: Option<&Path>) -> Result<PathBuf> {
    if let Some(python) = python {
        return locate(python);
    }
    let environment = workplace().join("venv");
    let python = environment.join("bin/python");
    locate(&python).or_else(|_| {
        eprintln!("Installing stanli into {}", environment.display());
        run(Command::new("python3")
            .args(["-m", "venv"])
            .arg(&environment))?;
        // Only the library is used, and it needs none of the package's dependencies.
        run(Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "--no-deps"])
            .arg(format!("stanli=={STANLI_VERSION}")))?;
        locate(&python)
    })
}

fn locate(python: &Path) -> Result<PathBuf> {
    let name = python.display();
    let output = Command::new(python).args(["-c", LOCATE]).output();
    let output = output.with_context(|| format!("cannot run {name}"))?;
    let output = String::from_utf8(output.stdout)?;
    let (version, folder) = (output.trim_end().split_once('\n')).with_context(|| {
        format!("{name} has no stanli; leave out --python to have it installed")
    })?;
    ensure!(
        version == STANLI_VERSION,
        "{name} has stanli {version}, and not {STANLI_VERSION}; leave out --python to have it installed"
    );
    let file = libloading::library_filename("stanli");
    Ok(Path::new(folder).join("_bin").join(file))
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(Stdio::from(std::io::stderr())).status();
    ensure!(
        status.is_ok_and(|status| status.success()),
        "{command:?} failed; pass --python with a Python that has stanli {STANLI_VERSION}"
    );
    Ok(())
}
