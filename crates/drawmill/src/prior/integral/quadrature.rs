//! Integrals over the real line of densities that may be narrow, far out, kinked or cut off.
//!
//! Many are taken in step, because one compiled program gives all their values at once.

use std::f64::consts::LN_10;

/// The scan has this many even steps a unit up to [`NEAR`], and as many a decade from 1e-3 to 1e12.
const SCAN_STEPS: (i32, i32) = (16, 4);
const NEAR: i32 = 4;
/// From there it goes on by these many decades at a time, up to 1e72, whose fourth power is finite.
const FAR_DECADES: (usize, i32) = (3, 72);

/// A peak has been found once the log density falls by less than this to the points beside it.
const RESOLVED_DROP: f64 = 1.0;
/// Each round halves a gap, so this many take one from its size to its last bit, twice over.
const MAX_ROUNDS: usize = 110;
/// How near to zero those rounds come.
const LEAST_GAP: f64 = 1e-36;
/// A density with more peaks or panels than these is too rough to follow.
const MAX_PEAKS: usize = 32;
const MAX_PANELS: usize = 20_000;
/// The most that Simpson's rule may be off in one panel, as a share of the whole. Boole's rule, which
/// gives the result, does a thousand times better where the density is smooth.
const PANEL_TOLERANCE: f64 = 1e-9;
/// A tail or a pole that still holds this share of the mass where it is lost from sight diverges.
const OPEN_TAIL: f64 = 1e-4;

/// Why there is no integral.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failure {
    /// The density was zero wherever it was tried.
    Empty,
    /// It does not fall off on the side with this sign.
    Open(f64),
    /// It rises without limit about this point.
    Pole(f64),
}

/// The logarithm of an integral, and a bound on its error.
pub(super) type Outcome = Result<(f64, f64), Failure>;

/// A point and the log density there.
type Point = (f64, f64);

/// Five evenly spaced points.
type Panel = [Point; 5];

/// The integrals of the densities whose logarithms `evaluate` gives, each at its own point. Beyond
/// its `reach`, a density that ends is taken to have overflowed.
pub(super) fn integrate(
    reaches: &[f64],
    evaluate: &mut dyn FnMut(&[f64], &mut [f64]),
) -> Vec<Outcome> {
    let mut curves = evaluate_all(vec![scan(); reaches.len()], evaluate);
    for _ in 0..MAX_ROUNDS {
        let wanted: Vec<Vec<f64>> = curves.iter().map(|curve| beside_peaks(curve)).collect();
        if wanted.iter().all(Vec::is_empty) {
            break;
        }
        for (curve, points) in curves.iter_mut().zip(evaluate_all(wanted, evaluate)) {
            curve.extend(points);
            curve.sort_by(|left, right| left.0.total_cmp(&right.0));
        }
    }
    let inside = |curve: &Vec<Point>| curve.windows(2).flat_map(quarters).collect();
    let inner = evaluate_all(curves.iter().map(inside).collect(), evaluate);
    let mut rules: Vec<Rule> = (curves.iter().zip(inner).map(Rule::new)).collect();
    for _ in 0..MAX_ROUNDS {
        let wanted: Vec<Vec<f64>> = rules.iter_mut().map(Rule::settle).collect();
        if wanted.iter().all(Vec::is_empty) {
            break;
        }
        (rules.iter_mut().zip(evaluate_all(wanted, evaluate)))
            .for_each(|(rule, it)| rule.split(&it));
    }
    let all = rules.iter().zip(&curves).zip(reaches);
    all.map(|((rule, curve), &reach)| rule.outcome(curve, reach))
        .collect()
}

/// The log density of each integrand at each of its points. One that is not finite counts as zero.
fn evaluate_all(
    wanted: Vec<Vec<f64>>,
    evaluate: &mut dyn FnMut(&[f64], &mut [f64]),
) -> Vec<Vec<Point>> {
    let mut found: Vec<Vec<Point>> = vec![Vec::new(); wanted.len()];
    let (mut at, mut heights) = (vec![0.0; wanted.len()], vec![0.0; wanted.len()]);
    for index in 0..wanted.iter().map(Vec::len).max().unwrap_or(0) {
        for (at, wanted) in at.iter_mut().zip(&wanted) {
            *at = wanted.get(index).copied().unwrap_or(0.0);
        }
        evaluate(&at, &mut heights);
        for ((found, wanted), &height) in found.iter_mut().zip(&wanted).zip(&heights) {
            let height = if height.is_finite() {
                height
            } else {
                f64::NEG_INFINITY
            };
            found.extend(wanted.get(index).map(|&at| (at, height)));
        }
    }
    found
}

fn scan() -> Vec<f64> {
    let (per_unit, per_decade) = SCAN_STEPS;
    let even = (0..=NEAR * per_unit).map(|step| f64::from(step) / f64::from(per_unit));
    let powers = (-3 * per_decade..12 * per_decade).map(|it| f64::from(it) / f64::from(per_decade));
    let far = (12..=FAR_DECADES.1).step_by(FAR_DECADES.0).map(f64::from);
    let outward = even.chain(powers.chain(far).map(|power| libm::exp(LN_10 * power)));
    let mut points: Vec<f64> = outward.flat_map(|at| [-at, at]).collect();
    points.sort_by(f64::total_cmp);
    points.dedup();
    points
}

/// Points halfway to the neighbours of each peak that is too sharp for the curve to show.
fn beside_peaks(curve: &[Point]) -> Vec<f64> {
    let is_sharp = |[left, peak, right]: &&[Point; 3]| {
        peak.1 >= left.1.max(right.1) && peak.1 - left.1.min(right.1) > RESOLVED_DROP
    };
    let peaks = curve.array_windows().filter(is_sharp).take(MAX_PEAKS);
    let mut points: Vec<f64> = peaks
        .flat_map(|[left, peak, right]| [(left.0, peak.0), (peak.0, right.0)])
        .filter_map(|(from, to)| Some(from.midpoint(to)).filter(|&at| from < at && at < to))
        .collect();
    points.dedup();
    points
}

fn quarters(ends: &[Point]) -> [f64; 3] {
    [0.25, 0.5, 0.75].map(|share| ends[0].0 + share * (ends[1].0 - ends[0].0))
}

/// An adaptive rule on its way. Masses are in units of the density's greatest value times a length.
struct Rule {
    log_unit: f64,
    /// The panels that may need splitting.
    open: Vec<Panel>,
    /// The mass of the others, and their error.
    settled: (f64, f64),
    /// The highest point seen.
    top: Point,
}

impl Rule {
    fn new((curve, inner): (&Vec<Point>, Vec<Point>)) -> Self {
        let panel = |(ends, it): (&[Point], &[Point])| [ends[0], it[0], it[1], it[2], ends[1]];
        let higher = |top: Point, point: &Point| if point.1 > top.1 { *point } else { top };
        let top = curve.iter().chain(&inner).fold(curve[0], higher);
        Self {
            log_unit: top.1,
            open: curve.windows(2).zip(inner.chunks(3)).map(panel).collect(),
            settled: (0.0, 0.0),
            top,
        }
    }

    /// Boole's rule on a panel, and the error of Simpson's.
    fn weigh(&self, panel: &Panel) -> (f64, f64) {
        let [a, b, c, d, e] = panel.map(|(_, height)| libm::exp(height - self.log_unit));
        let width = panel[4].0 - panel[0].0;
        let coarse = width * (a + 4.0 * c + e) / 6.0;
        let fine = width * (a + 4.0 * (b + d) + 2.0 * c + e) / 12.0;
        (fine + (fine - coarse) / 15.0, (fine - coarse).abs() / 15.0)
    }

    /// Closes the panels that are good enough, and gives the points that split the others.
    fn settle(&mut self) -> Vec<f64> {
        let weights: Vec<(f64, f64)> = self.open.iter().map(|it| self.weigh(it)).collect();
        let total = self.settled.0 + weights.iter().map(|(mass, _)| mass).sum::<f64>();
        let (has_room, mut weights) = (self.open.len() < MAX_PANELS, weights.into_iter());
        self.open.retain(|_| {
            let (mass, error) = weights.next().unwrap_or_default();
            let is_open = has_room && error > PANEL_TOLERANCE * total;
            if !is_open {
                self.settled = (self.settled.0 + mass, self.settled.1 + error);
            }
            is_open
        });
        let gaps = self.open.iter().flat_map(|panel| panel.windows(2));
        gaps.map(|gap| gap[0].0.midpoint(gap[1].0)).collect()
    }

    fn split(&mut self, middles: &[Point]) {
        let halves = |([a, b, c, d, e], new): (Panel, &[Point])| {
            [[a, new[0], b, new[1], c], [c, new[2], d, new[3], e]]
        };
        self.open = (self.open.drain(..).zip(middles.chunks(4)).flat_map(halves)).collect();
    }

    fn outcome(&self, curve: &[Point], reach: f64) -> Outcome {
        let open = self.open.iter().map(|panel| self.weigh(panel));
        let (mass, error) = open.fold(self.settled, |all, one| (all.0 + one.0, all.1 + one.1));
        let holds_much = |length: f64, height: f64| {
            length * libm::exp(height - self.log_unit) > OPEN_TAIL * mass
        };
        let seen = || curve.iter().filter(|(_, height)| height.is_finite());
        let mut ends = seen().take(1).chain(seen().next_back());
        if let Some((at, _)) = ends.find(|(at, it)| at.abs() >= reach && holds_much(at.abs(), *it))
        {
            return Err(Failure::Open(at.signum()));
        }
        if holds_much((f64::EPSILON * self.top.0.abs()).max(LEAST_GAP), self.top.1) {
            return Err(Failure::Pole(self.top.0));
        }
        match mass > 0.0 && mass.is_finite() {
            true => Ok((self.log_unit + libm::log(mass), error / mass)),
            false => Err(Failure::Empty),
        }
    }
}
