//! A way out of the minor modes in which a smooth has lost its finer basis functions.
//!
//! At a long length scale their prior widths are too small for the data to see, so no gradient tells
//! of what they could explain.

use super::trial::Trial;
use crate::hierarchy::site::span;

/// An effect has died away if its prior is narrower than this share of the widest in its site.
const FAINT: f64 = 1e-3;

/// The moves of a scale's coordinate that are tried, in turn.
const MOVES: [f64; 12] = [-1., 1., -2., 2., -3., 3., -4., 4., -6., 6., -8., 8.];

/// A start near the `peak`, in non-centred coordinates, where most basis functions of every site
/// count. There is none if they do at the peak, or if no one scale brings them back.
pub(super) fn start(trial: &mut Trial, peak: &[f64]) -> Option<Vec<f64>> {
    let (model, mut start, mut is_revived) = (trial.model.clone(), peak.to_vec(), false);
    let parts = model.parts();
    for site in 0..trial.sites.len() {
        let entries = trial.entries(site, peak);
        let own = &trial.sites[site];
        let (coordinates, scales) = (own.coordinates(parts), own.scales(parts));
        let mut moved = None;
        if own.is_mixed && !is_alive(trial, site, peak) {
            // A long vector of scales has one for each effect, as a horseshoe does.
            let scales = scales.iter().map(|&scale| span(parts, scale));
            let scales: Vec<usize> = scales
                .filter(|it| it.len() < entries.len())
                .flatten()
                .collect();
            let mut moves = MOVES
                .iter()
                .flat_map(|&by| scales.iter().map(move |&at| (at, by)));
            moved = moves.find(|&(at, by)| {
                let mut position = peak.to_vec();
                position[at] += by;
                is_alive(trial, site, &position)
            });
        }
        for (at, entry) in coordinates.into_iter().zip(entries) {
            start[at] = if moved.is_some() {
                0.0
            } else {
                entry.standardized
            };
        }
        if let Some((at, by)) = moved {
            (start[at], is_revived) = (peak[at] + by, true);
        }
    }
    is_revived.then_some(start)
}

fn is_alive(trial: &mut Trial, site: usize, position: &[f64]) -> bool {
    let entries = trial.entries(site, position);
    let widths = entries.iter().map(|entry| entry.width.abs());
    let least = FAINT * widths.clone().fold(0.0, f64::max);
    2 * widths.filter(|&width| width > least).count() > entries.len()
}
