//! Recognising a coordinate along which the posterior is improper.

use drawmill_model::LogDensity;

use super::history::History;
use crate::run::Probe;
use crate::{Error, Metric};

/// A coordinate is suspect only once it is this far from 0. An improper one soon is.
const SUSPECT: f64 = 1e3;

/// How many times further out the density is probed. The nearest goes first, and it alone is
/// reached on a proper posterior of ordinary scale.
const PROBES: [f64; 4] = [1e3, 1e9, 1e30, 1e100];

/// The log of the ratio of masses that still counts as not falling off.
const SLACK: f64 = 2.0;

/// Fails if, along the coordinate that has strayed furthest, there is about as much mass at every
/// greater order of magnitude as there is at the chain's latest point.
pub(super) fn check(probe: &mut Probe, history: &History, dimension: usize) -> Result<(), Error> {
    let entries = history
        .positions
        .iter()
        .map(|value| value.abs())
        .enumerate();
    let furthest = entries.max_by(|left, right| left.1.total_cmp(&right.1));
    let Some((entry, reach)) = furthest.filter(|(_, reach)| *reach > SUSPECT) else {
        return Ok(());
    };
    let (coordinate, latest) = (entry % dimension, history.len() - 1);
    let mut position = history.positions[latest * dimension..].to_vec();
    let identity = Metric::identity(dimension);
    let mut density = probe.whitened(&identity);
    let outward = history.positions[entry].signum();
    for sign in [outward, -outward] {
        let mut holds_up = |factor: f64| {
            position[coordinate] = sign * (reach * factor).min(f64::MAX);
            let height = density.log_density(&position);
            height.is_finite() && height + libm::log(factor) + SLACK > history.log_densities[latest]
        };
        if PROBES.into_iter().all(&mut holds_up) {
            return Err(Error::Improper {
                coordinate,
                name: density.coordinate_name(coordinate),
                end: match density.coordinate_end(coordinate, sign * f64::INFINITY) {
                    Some(f64::INFINITY) => "+infinity".into(),
                    Some(f64::NEG_INFINITY) => "-infinity".into(),
                    Some(bound) => format!("its bound of {bound}"),
                    None => "an end of its range".into(),
                },
            });
        }
    }
    Ok(())
}
