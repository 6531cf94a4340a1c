//! Finding a point where a chain can stand, and saying why if there is none.

use drawmill_model::LogDensity;
use rand::RngExt;

use super::climb::climb;
use super::compass::compass_search;
use super::summit::Summit;
use crate::error::describe;
use crate::run::{Chain, Turn, Worker};
use crate::{ChainRng, Error, Metric, Phase, Point, Sampler, Settings};

/// Random starts are uniform within this distance of 0, the custom for unconstrained coordinates.
const RADIUS: f64 = 2.0;

/// Attempts within [`RADIUS`], and then as many again within each of [`LATER_RADII`] in turn.
const ATTEMPTS: usize = 100;

/// Narrower boxes help where large coefficients overflow, wider ones where the support is far off.
const LATER_RADII: [f64; 5] = [0.2, 20.0, 0.002, 2000.0, 2e-6];

/// The random starts that each chain climbs from, if there may be minor modes. Were the main one
/// reached from two starts in five, four chains would all miss it in one run of 500.
const CLIMBS: usize = 3;

/// The further climbs of a chain whose best is still negligible beside another chain's.
pub(super) const CATCH_UP_CLIMBS: usize = 12;

/// Finds the chain's start and, unless nothing is to be tuned, moves it towards the posterior.
pub(crate) fn start(
    settings: &Settings,
    chain: &mut Chain,
    worker: &mut Worker,
    turn: &Turn,
) -> Result<bool, Error> {
    if chain.start.is_some() {
        return Ok(true);
    }
    let identity = Metric::identity(chain.point.position.len());
    let custom = worker.kernels.frozen.as_ref();
    let given = settings.start(turn.chain);
    let scouts = given.iter().all(Option::is_none) && !worker.probe.density.has_one_mode();
    let mut search = Search {
        density: &mut worker.probe.whitened(&identity),
        // The chain is changed only at the end, so that a cancelled start can be made again.
        rng: chain.rng.clone(),
        chain: turn.chain,
        with_gradient: custom.map_or(settings.sampler != Sampler::Metropolis, |kernel| {
            kernel.uses_gradient()
        }),
    };
    let mut point = match search.find(given) {
        Err(Error::NoGradient) if custom.is_none() && settings.sampler == Sampler::Auto => {
            search.with_gradient = false;
            search.find(given)
        }
        found => found,
    }?;
    let (mut start, mut mass) = (point.position.clone(), None);
    let proceed = &|| turn.report(Phase::Warmup, 0);
    let scales = if custom.is_some() || settings.warmup == Some(0) || start.is_empty() {
        Some(vec![1.0; start.len()])
    } else if search.with_gradient {
        let climbs = if scouts { CLIMBS } else { 1 };
        let best = search.best_of(climbs, point.clone(), proceed)?;
        best.map(|(from, summit)| {
            (start, point, mass) = (from, summit.point, scouts.then_some(summit.mass));
            summit.scales
        })
    } else {
        compass_search(search.density, &mut point, proceed)
    };
    let Some(scales) = scales else {
        return Ok(false);
    };
    (chain.notes.scales, chain.notes.with_gradient) = (scales, search.with_gradient);
    (chain.rng, chain.start, chain.point) = (search.rng, Some(start), point);
    chain.notes.mass = mass;
    Ok(true)
}

/// One more random start for a chain, and where it leads, in the density's own coordinates.
pub(super) fn scout(
    rng: &mut ChainRng,
    worker: &mut Worker,
    turn: &Turn,
) -> Result<Option<(Vec<f64>, Summit)>, Error> {
    let identity = Metric::identity(worker.probe.density.dimension());
    let mut search = Search {
        density: &mut worker.probe.whitened(&identity),
        rng: rng.clone(),
        chain: turn.chain,
        with_gradient: true,
    };
    let found = match search.try_at_random(&[])? {
        Ok(point) => search.best_of(1, point, &|| true)?,
        Err(_) => None,
    };
    *rng = search.rng;
    Ok(found)
}

struct Search<'a> {
    density: &'a mut dyn LogDensity,
    rng: ChainRng,
    chain: usize,
    with_gradient: bool,
}

impl Search<'_> {
    /// Climbs from `first` and from random starts, `climbs` in all, unless `proceed` says to stop.
    /// Returns a start and its summit. A later one is taken only if it makes the earlier negligible,
    /// so chains stay spread over all modes that matter.
    fn best_of(
        &mut self,
        climbs: usize,
        first: Point,
        proceed: &dyn Fn() -> bool,
    ) -> Result<Option<(Vec<f64>, Summit)>, Error> {
        let (mut next, mut best) = (Some(first), None::<(Vec<f64>, Summit)>);
        for _ in 0..climbs {
            let point = match next.take() {
                Some(point) => Ok(point),
                None => self.try_at_random(&[])?,
            };
            let Ok(point) = point else { break };
            let start = point.position.clone();
            let Some(summit) = climb(self.density, point, proceed) else {
                return Ok(None);
            };
            if (best.as_ref()).is_none_or(|(_, old)| old.is_negligible_beside(&summit)) {
                best = Some((start, summit));
            }
        }
        Ok(best)
    }

    /// A finite point that has the `given` coordinates.
    fn find(&mut self, given: &[Option<f64>]) -> Result<Point, Error> {
        let failed = match self.try_at_random(given)? {
            Ok(point) => return Ok(point),
            Err(failed) => failed,
        };
        if given.iter().all(Option::is_none) {
            return Err(Error::NoStart {
                chain: self.chain,
                attempts: 2 * ATTEMPTS,
                cause: explain(self.density, &failed),
            });
        }
        let coordinate = self.single_out(given)?;
        let mut cause = explain(self.density, &failed);
        if let Some(index) = coordinate {
            let (name, value) = (self.density.coordinate_name(index), failed.position[index]);
            cause = format!("`{name}` = {value:?} is ruled out, since {cause}");
        }
        Err(Error::BadStart {
            chain: self.chain,
            coordinate,
            cause,
        })
    }

    /// Draws the coordinates that are not given until the point is finite, or else returns the
    /// first point that was not.
    fn try_at_random(&mut self, given: &[Option<f64>]) -> Result<Result<Point, Point>, Error> {
        let mut point = Point::zeros(self.density.dimension());
        let fixed = given.iter().flatten().count() == point.position.len();
        let mut first = None;
        let later = LATER_RADII.into_iter().cycle().take(ATTEMPTS);
        let radii = std::iter::repeat_n(RADIUS, ATTEMPTS).chain(later);
        for radius in radii.take(if fixed { 1 } else { usize::MAX }) {
            for (index, value) in point.position.iter_mut().enumerate() {
                let random = radius * (2.0 * self.rng.random::<f64>() - 1.0);
                *value = given.get(index).copied().flatten().unwrap_or(random);
            }
            point.evaluate(self.density, self.with_gradient)?;
            if point.is_finite() {
                return Ok(Ok(point));
            }
            first.get_or_insert_with(|| point.clone());
        }
        Ok(Err(first.unwrap_or(point)))
    }

    /// The given coordinate that spoils a good point, found by bisection on how many are put in.
    fn single_out(&mut self, given: &[Option<f64>]) -> Result<Option<usize>, Error> {
        let Ok(good) = self.try_at_random(&[])? else {
            return Ok(None);
        };
        let mut point = good.clone();
        let (mut harmless, mut harmful) = (0, given.len());
        while harmful - harmless > 1 {
            let count = harmless.midpoint(harmful);
            point.copy_from(&good);
            for (value, given) in point.position.iter_mut().zip(&given[..count]) {
                *value = given.unwrap_or(*value);
            }
            point.evaluate(self.density, self.with_gradient)?;
            if point.is_finite() {
                harmless = count;
            } else {
                harmful = count;
            }
        }
        Ok(given[harmless].map(|_| harmless))
    }
}

/// Why a chain cannot stand at `point`, in the density's own words if it has any.
pub(crate) fn explain(density: &mut dyn LogDensity, point: &Point) -> String {
    let steep = point.gradient.iter().position(|slope| !slope.is_finite());
    let fault = match steep.filter(|_| point.log_density.is_finite()) {
        Some(index) => {
            let name = density.coordinate_name(index);
            format!("the slope along `{name}` is {}", point.gradient[index])
        }
        None => format!("the log density is {}", point.log_density),
    };
    match density.explain_failure(&point.position) {
        Some(reason) => format!("{fault}: {reason}"),
        None if point.position.is_empty() => fault,
        None => format!("{fault} at {}", describe(density, &point.position)),
    }
}
