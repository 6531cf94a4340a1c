//! Runs that are saved as they go, stopped, resumed and made longer.

mod damage;
mod densities;
mod large;
mod same_bits;

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use drawmill::model::ModelDensity;
use drawmill::samplers::Progress;
use drawmill::stan::{self, Program};
use drawmill::{Data, Error, Fit, Sampling, sample_stan};
use tempfile::TempDir;

/// A hierarchy that is mapped, with random generated quantities that fail now and then.
const SCHOOLS: &str = "
    data { vector[4] y; }
    transformed data { real shift = normal_rng(0, 1); }
    parameters { real mu; real<lower=0> tau; vector[4] theta; }
    model {
      mu ~ normal(shift, 5); tau ~ normal(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, 10);
    }
    generated quantities { real fresh = normal_rng(mu, tau - 0.5); }";

fn schools() -> stan::Posterior {
    let program = Program::from_text("schools.stan", SCHOOLS).unwrap();
    let mut data = Data::new();
    data.insert("y", vec![28.0, 8.0, -3.0, 7.0]);
    program.posterior(&data, 99).unwrap()
}

fn start<'a>(stan: &stan::Posterior) -> Sampling<'a, ModelDensity> {
    sample_stan(stan).seed(1).chains(2)
}

/// A scratch folder, and the path of a run in it.
fn scratch() -> (TempDir, PathBuf) {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("run");
    (parent, path)
}

/// An observer that cancels from its call number `count` on, counted from 0.
fn stop_after(count: usize) -> impl Fn(Progress) -> ControlFlow<()> {
    let calls = AtomicUsize::new(0);
    move |_| match calls.fetch_add(1, Ordering::Relaxed) < count {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    }
}

/// The same draws, the same verdict and the same work. NaN equals NaN here.
#[track_caller]
fn assert_same(found: &Fit, wanted: &Fit) {
    let said = |fit: &Fit| serde_json::to_string(fit.summary()).unwrap();
    assert_eq!(said(found), said(wanted));
    assert!(found.positions().unwrap() == wanted.positions().unwrap());
    assert!(format!("{:?}", found.table()) == format!("{:?}", wanted.table()));
    let work = |fit: &Fit| (fit.gradients(), fit.rejections(), fit.is_complete());
    assert_eq!(work(found), work(wanted));
}

/// A chain's CSV file up to its timing.
fn csv(folder: &Path, id: usize) -> String {
    let text = fs::read_to_string(folder.join(format!("chain_{id}.csv"))).unwrap();
    text[..text.find("#  Elapsed").unwrap()].to_owned()
}

#[track_caller]
fn assert_refused(result: Result<Fit, Error>, part: &str) {
    let error = result.map(drop).unwrap_err();
    assert!(error.to_string().contains(part), "no {part:?} in: {error}");
    assert!(error.is_bad_input(), "{error}");
}
