//! The posteriors of a checkout of posteriordb.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::score::Column;

/// The posteriors that drawmill's defaults are tuned on.
const TUNING: [&str; 24] = [
    "Rate_1_data-Rate_1_model",
    "eight_schools-eight_schools_noncentered",
    "eight_schools-eight_schools_centered",
    "earnings-logearn_interaction",
    "kidiq-kidscore_interaction",
    "nes2000-nes",
    "kilpisjarvi_mod-kilpisjarvi",
    "diamonds-diamonds",
    "arK-arK",
    "wells_data-wells_dae_inter_model",
    "GLMM_Poisson_data-GLMM_Poisson_model",
    "seeds_data-seeds_model",
    "dugongs_data-dugongs_model",
    "radon_mn-radon_variable_intercept_slope_noncentered",
    "radon_all-radon_hierarchical_intercept_centered",
    "irt_2pl-irt_2pl",
    "lsat_data-lsat_model",
    "Mh_data-Mh_model",
    "low_dim_gauss_mix-low_dim_gauss_mix",
    "arma-arma11",
    "garch-garch11",
    "hmm_example-hmm_example",
    "gp_pois_regr-gp_pois_regr",
    "hudson_lynx_hare-lotka_volterra",
];

/// Which posteriors to run.
#[derive(clap::Args)]
pub struct Selection {
    /// A checkout of posteriordb
    posteriordb: PathBuf,
    /// The posteriors to run [default: the 24 that drawmill is tuned on]
    names: Vec<String>,
    /// Run the posteriors that drawmill is not tuned on
    #[arg(long, conflicts_with_all = ["names", "all"])]
    rest: bool,
    /// Run every posterior
    #[arg(long, conflicts_with = "names")]
    all: bool,
}

impl Selection {
    pub fn posteriors(&self) -> Result<Vec<Posterior>> {
        let root = self.posteriordb.join("posterior_database");
        ensure!(
            root.is_dir(),
            "{} is not a checkout of posteriordb: it has no folder posterior_database",
            self.posteriordb.display()
        );
        let names = if self.rest || self.all {
            let mut names = every_name(&root)?;
            names.retain(|name| self.all || !TUNING.contains(&name.as_str()));
            names
        } else if self.names.is_empty() {
            TUNING.map(String::from).into()
        } else {
            self.names.clone()
        };
        let open = |name: String| Posterior::open(&root, name);
        let mut posteriors: Vec<Posterior> = names.into_iter().map(open).collect::<Result<_>>()?;
        posteriors.retain(|posterior| {
            let has_data = posterior.archive().is_file();
            if !has_data {
                eprintln!("{}: left out, as its data are absent", posterior.name);
            }
            has_data
        });
        Ok(posteriors)
    }
}

fn every_name(root: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(root.join("posteriors"))? {
        let file = entry?.file_name();
        names.extend((file.to_string_lossy().strip_suffix(".json")).map(String::from));
    }
    names.sort();
    Ok(names)
}

#[derive(Deserialize)]
struct Description {
    model_name: String,
    data_name: String,
    reference_posterior_name: Option<String>,
}

/// A program with its data.
pub struct Posterior {
    pub name: String,
    root: PathBuf,
    description: Description,
}

/// The two files that every entrant is given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Files {
    pub program: PathBuf,
    pub data: PathBuf,
}

impl Posterior {
    fn open(root: &Path, name: String) -> Result<Self> {
        let path = root.join(format!("posteriors/{name}.json"));
        let text = fs::read_to_string(&path)
            .with_context(|| format!("no posterior `{name}`: cannot read {}", path.display()))?;
        Ok(Self {
            name,
            root: root.into(),
            description: serde_json::from_str(&text)?,
        })
    }

    /// The program, and the data unpacked into `folder`.
    pub fn files(&self, folder: &Path) -> Result<Files> {
        let model = &self.description.model_name;
        let files = Files {
            program: self.root.join(format!("models/stan/{model}.stan")),
            data: folder.join("data.json"),
        };
        fs::write(&files.data, unzip(&self.archive())?)?;
        Ok(files)
    }

    fn archive(&self) -> PathBuf {
        let data = &self.description.data_name;
        self.root.join(format!("data/data/{data}.json.zip"))
    }

    /// The reference draws, if there are any.
    pub fn reference(&self) -> Result<Option<Vec<Column>>> {
        let name = self.description.reference_posterior_name.as_ref();
        let path = name.map(|name| format!("reference_posteriors/draws/draws/{name}.json.zip"));
        let path = path.map(|path| self.root.join(path));
        let Some(path) = path.filter(|path| path.exists()) else {
            return Ok(None);
        };
        let chains: Vec<BTreeMap<String, Vec<f64>>> = serde_json::from_str(&unzip(&path)?)?;
        let mut columns: BTreeMap<String, Vec<Vec<f64>>> = BTreeMap::new();
        for (name, draws) in chains.into_iter().flatten() {
            columns.entry(name).or_default().push(draws);
        }
        let column = |(name, chains)| Column { name, chains };
        Ok(Some(columns.into_iter().map(column).collect()))
    }
}

/// The text of the first file in an archive.
fn unzip(path: &Path) -> Result<String> {
    let read = || {
        let mut archive = zip::ZipArchive::new(File::open(path)?)?;
        anyhow::Ok(io::read_to_string(archive.by_index(0)?)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
