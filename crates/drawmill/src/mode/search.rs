//! Many ascents, and what they show together.

use drawmill_model::{Generator, LogDensity, Model};
use rand::RngExt;
use rayon::prelude::*;

use super::climb::{Climber, End, Hold, MAX_STEPS, approach};
use super::surface::Surface;
use crate::provenance::Purpose;

/// Each radius gives a pair of opposite random starts. A logarithm keeps to the first.
const RADII: [f64; 6] = [2.0, 2.0, 8.0, 2.0, 32.0, 8.0];
/// A model of more coordinates than this takes only so many pairs.
const LARGE: (usize, usize) = (100, 2);
/// A start with no density is drawn again this often, each time nearer to zero by the second factor.
const RETRIES: (usize, f64) = (60, 0.9);
/// A guide that takes a logarithm beyond this has followed the Jacobian of a flat prior, and is ignored.
const ASTRAY: f64 = 100.0;
/// At most this many bounds are probed, of parameters with at most so many coordinates.
const PROBED: (usize, usize) = (16, 8);
/// A probe holds its coordinate this much nearer to the bound, while the others take so many steps.
const PROBE: (f64, usize) = (10.0, 10);
/// Heights this close are equal.
const TIE: f64 = 1e-6;
/// An ascent towards infinity is ended within this of the height that it would reach.
const HORIZON_GAP: f64 = 1e-3;
/// A peak is left this often, by this share of each coordinate's reach, to see that it is found again.
const NUDGES: (usize, f64) = (2, 0.3);
/// Ends within this share of each coordinate's reach are at the same place.
const SAME_PLACE: f64 = 0.01;
/// A corner has no reach, so there the share is of the coordinate's size.
const SAME_CORNER: f64 = 1e-7;
/// A nudge may lead to a higher peak, which is nudged in turn. So many peaks are tried, and as many
/// lower ones.
const MAX_PEAKS: usize = 4;

/// The best that any ascent reached.
pub(super) struct Found {
    pub best: Climber,
    /// Ends as high that lie elsewhere.
    pub twins: Vec<Climber>,
    /// Whether those are joined to it by a ridge.
    pub is_ridge: bool,
    /// Separate peaks that are lower, the highest first.
    pub lower: Vec<Climber>,
    pub starts: usize,
}

/// Climbs from `draws`, in the sampler's coordinates, and from random places. `None` if there is no
/// density at any of them.
pub(super) fn search(model: &Model, surface: &Surface, draws: &[&[f64]]) -> Option<Found> {
    let mut generator = Purpose::Mode.generator(0);
    let starts = starts(model, surface, draws, &mut generator);
    let count = starts.len();
    let mut ends: Vec<Climber> = starts.into_par_iter().filter_map(Start::climb).collect();
    rank(&mut ends);
    let probes = probes(ends.first()?);
    ends.par_extend(probes.into_par_iter().filter_map(follow_probe));

    let mut nudged = Vec::new();
    for _ in 0..MAX_PEAKS {
        rank(&mut ends);
        nudged = nudges(&ends[0], &mut generator);
        let leads_higher = |end: &Climber| merit(end) > merit(&ends[0]) + TIE;
        if !nudged.iter().any(leads_higher) {
            break;
        }
        ends.append(&mut nudged);
    }
    rank(&mut ends);
    let mut best = ends.remove(0);
    let is_ridge = nudged.iter().any(|end| best.is_twin(end));
    // Sweeps can stall on a corner that runs across the coordinates, at a different place each time.
    let is_confirmed = ends.iter().any(|end| best.is_level_with(end));
    if best.end == End::Top && best.holds.contains(&Hold::Corner) && !is_confirmed {
        best.end = End::Lost;
    }
    let (twins, others) = (nudged.into_iter().chain(ends)).partition(|end| best.is_twin(end));
    Some(Found {
        lower: lower_peaks(&best, others, &mut generator),
        best,
        twins,
        is_ridge,
        starts: count,
    })
}

struct Start {
    surface: Surface,
    /// In the sampler's coordinates.
    free: Vec<f64>,
    /// The model, if the ascent begins on the sampler's density. Its Jacobian keeps L-BFGS away from
    /// the bounds, next to which every slope vanishes.
    guide: Option<Model>,
}

impl Start {
    fn climb(mut self) -> Option<Climber> {
        let mut position = self.surface.position(&self.free);
        if let Some(model) = &self.guide {
            approach(&mut model.density(), &mut self.free);
            let guided = self.surface.position(&self.free).into_iter();
            for ((own, guided), axis) in position.iter_mut().zip(guided).zip(&*self.surface.axes) {
                if !axis.is_constrained() || guided.abs() < ASTRAY {
                    *own = guided;
                }
            }
        }
        let scales = approach(&mut self.surface, &mut position);
        Some(Climber::new(self.surface, position, scales)?.climb(MAX_STEPS))
    }
}

fn starts(
    model: &Model,
    surface: &Surface,
    draws: &[&[f64]],
    generator: &mut Generator,
) -> Vec<Start> {
    let start = |free: Vec<f64>, is_guided: bool| Start {
        surface: surface.clone(),
        free,
        guide: is_guided.then(|| model.clone()),
    };
    let mut starts: Vec<Start> = draws
        .iter()
        .map(|draw| start(draw.to_vec(), false))
        .collect();
    let parameters = model.parts().parameters.iter();
    let is_real = parameters.flat_map(|own| vec![own.log_jacobian.is_constant(); own.free.len()]);
    let is_real: Vec<bool> = is_real.collect();
    let pairs = if is_real.len() > LARGE.0 {
        LARGE.1
    } else {
        RADII.len()
    };
    let mut trial = surface.clone();
    for (pair, &radius) in RADII[..pairs].iter().enumerate() {
        let mut shrinkage = 1.0;
        for _ in 0..RETRIES.0 {
            let radius = |&is_real: &bool| shrinkage * if is_real { radius } else { RADII[0] };
            let random = |radius: f64| radius * generator.random_range(-1.0..1.0);
            let free: Vec<f64> = is_real.iter().map(radius).map(random).collect();
            let mut both = vec![free.iter().map(|value| -value).collect(), free];
            both.retain(|free: &Vec<f64>| {
                let position = trial.position(free);
                trial.log_density(&position).is_finite()
            });
            if !both.is_empty() {
                starts.extend(both.into_iter().map(|free| start(free, pair != 1)));
                break;
            }
            shrinkage *= RETRIES.1;
        }
    }
    starts
}

/// What ends are ranked by. Among equal heights, a peak beats an ascent that was lost.
fn merit(climber: &Climber) -> f64 {
    match climber.end {
        End::Pole(_) => f64::INFINITY,
        End::Horizon(_) => climber.here.height + HORIZON_GAP,
        End::Top => climber.here.height,
        End::Lost => climber.here.height - TIE,
    }
}

fn rank(ends: &mut [Climber]) {
    ends.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
}

/// Copies of `best` with one coordinate each held near a bound. No ascent from the bulk finds the
/// pole of a hierarchy whose data are strong, since a valley lies between.
fn probes(best: &Climber) -> Vec<(Climber, usize, f64)> {
    if matches!(best.end, End::Pole(_)) {
        return Vec::new();
    }
    let axes = &best.surface.axes;
    let blocks = axes.chunk_by(|a, b| a.parameter == b.parameter);
    let sizes = blocks.flat_map(|block| vec![block.len(); block.len()]);
    let small = sizes.enumerate().filter(|&(at, size)| {
        let matters = best.holds[at] == Hold::Free && best.scales[at].is_finite();
        size <= PROBED.1 && matters && (size == 1 || axes[at].is_constrained())
    });
    let mut sides: Vec<(usize, f64)> = small
        .flat_map(|(at, _)| [(at, -1.0), (at, 1.0)])
        .filter(|&(at, side)| side < 0.0 || axes[at].has_wall(side))
        .collect();
    // A real scalar comes last: it may be the logarithm of a scale.
    sides.sort_by_key(|&(at, _)| !axes[at].is_constrained());
    let probe = |(at, side)| (best.clone(), at, side);
    sides.into_iter().take(PROBED.0).map(probe).collect()
}

/// The end of the ascent from a probe, if the density rises towards the bound there.
fn follow_probe((mut climber, at, side): (Climber, usize, f64)) -> Option<Climber> {
    climber.here = climber.with([(at, climber.here.position[at] + side * PROBE.0)]);
    if !climber.can_stand(&climber.here) {
        return None;
    }
    climber.holds[at] = Hold::Probe;
    let mut climber = climber.climb(PROBE.1);
    climber.holds[at] = Hold::Free;
    let rises = climber.can_stand(&climber.here) && side * climber.here.gradient[at] > 0.0;
    rises.then(|| climber.climb(MAX_STEPS))
}

/// The ends of ascents from next to `peak`.
fn nudges(peak: &Climber, generator: &mut Generator) -> Vec<Climber> {
    let nudge = |_| {
        let shift = |at: usize| NUDGES.1 * peak.reach(at) * generator.random_range(-1.0..1.0);
        let free = peak.free();
        let shifts: Vec<f64> = free.iter().copied().map(shift).collect();
        let mut climber = peak.clone();
        let moved = |(&at, shift): (&usize, f64)| (at, peak.here.position[at] + shift);
        climber.here = climber.with(free.iter().zip(shifts).map(moved));
        climber.can_stand(&climber.here).then_some(climber)
    };
    let count = if peak.end == End::Top { NUDGES.0 } else { 0 };
    let starts: Vec<Climber> = (0..count).filter_map(nudge).collect();
    (starts.into_par_iter().map(|start| start.climb(MAX_STEPS))).collect()
}

/// The distinct ends below `best` that are found again from nearby, and so are no plateau.
fn lower_peaks(best: &Climber, mut ends: Vec<Climber>, generator: &mut Generator) -> Vec<Climber> {
    ends.retain(|end| end.end == End::Top && merit(end) < merit(best) - TIE);
    ends.retain(|end| !end.holds.contains(&Hold::Corner));
    rank(&mut ends);
    ends.dedup_by(|next, kept| kept.is_level_with(next));
    ends.truncate(MAX_PEAKS);
    ends.retain(|peak| {
        let returns = |end: &Climber| peak.is_level_with(end) && !peak.is_twin(end);
        nudges(peak, generator).iter().all(returns)
    });
    ends
}

impl Climber {
    fn is_level_with(&self, other: &Self) -> bool {
        let gap = (self.here.height - other.here.height).abs();
        other.end == End::Top && gap <= TIE + self.here.noise()
    }

    /// Whether `other` is as high a peak, at another place.
    fn is_twin(&self, other: &Self) -> bool {
        let differs = |at: usize| {
            let (own, others) = (self.here.position[at], other.here.position[at]);
            match (self.holds[at], other.holds[at]) {
                (Hold::Wall { side, .. }, Hold::Wall { side: other, .. }) => side != other,
                (Hold::Wall { .. }, _) => other.scales[at] < 1.0 / SAME_PLACE,
                (_, Hold::Wall { .. }) => self.scales[at] < 1.0 / SAME_PLACE,
                (Hold::Corner, _) => (own - others).abs() > SAME_CORNER * own.abs().max(1.0),
                _ => (own - others).abs() > SAME_PLACE * self.reach(at),
            }
        };
        self.end == End::Top && self.is_level_with(other) && (0..self.holds.len()).any(differs)
    }
}
