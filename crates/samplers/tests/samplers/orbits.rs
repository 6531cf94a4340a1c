//! NUTS against a slow twin that keeps every state and checks every span afresh.
//!
//! Balance shows that the kernel is exact. This shows that it is the kernel of the papers, since a
//! wrong stop rule or a wrong bias towards the new half can be exact too, and only slow.

use std::ops::Range;

use drawmill_model::LogDensity;
use drawmill_samplers::{Choices, Nuts, Point, Refinement, Stop, UTurn, standard_normal, streams};
use libm::exp;

use crate::targets::{Target, normals};

const MAX_DEPTH: u32 = 5;

/// Says yes only to a certainty, so the orbit grows forwards, and keeps the chances it was offered.
#[derive(Default)]
pub struct Reluctant(Vec<f64>);

impl Choices for Reluctant {
    fn coin(&mut self, probability: f64) -> bool {
        self.0.push(probability);
        probability >= 1.0
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The momentum and the energy of each state ahead of a start.
struct Orbit(Vec<(Vec<f64>, f64)>);

impl Orbit {
    fn new(target: &mut Target, start: &Point, mut momentum: Vec<f64>, step: f64) -> Self {
        let (mut position, mut slope) = (start.position.clone(), start.gradient.clone());
        let add = |to: &mut [f64], factor: f64, from: &[f64]| {
            to.iter_mut().zip(from).for_each(|(a, b)| *a += factor * b);
        };
        let next = |_| {
            let energy = 0.5 * dot(&momentum, &momentum) - target.log_density(&position);
            let state = (momentum.clone(), energy);
            add(&mut momentum, step / 2.0, &slope);
            add(&mut position, step, &momentum);
            target.log_density_and_gradient(&position, &mut slope);
            add(&mut momentum, step / 2.0, &slope);
            state
        };
        Self((0..1 << MAX_DEPTH).map(next).collect())
    }

    fn weight(&self, states: Range<usize>) -> f64 {
        states.map(|at| exp(self.0[0].1 - self.0[at].1)).sum()
    }

    fn turn(&self, Range { start, end }: Range<usize>) -> Option<UTurn> {
        let middle = start.midpoint(end);
        let checks = [
            (UTurn::Whole, start..end),
            (UTurn::OlderSide, start..middle + 1),
            (UTurn::NewerSide, middle - 1..end),
        ];
        let turns = |(_, span): &(UTurn, Range<usize>)| {
            let along = |at: usize| {
                span.clone()
                    .map(move |other| dot(&self.0[at].0, &self.0[other].0))
            };
            along(span.start)
                .sum::<f64>()
                .min(along(span.end - 1).sum())
                <= 0.0
        };
        checks.into_iter().find(turns).map(|(turn, _)| turn)
    }

    /// Why it stops, its last state, the state that is drawn, and the chances offered on the way.
    fn follow(&self) -> (Stop, usize, usize, Vec<f64>) {
        let (mut drawn, mut chances) = (0, Vec::new());
        for first in (0..MAX_DEPTH).map(|depth| 1 << depth) {
            chances.push(0.5);
            for end in first + 1..=2 * first {
                if end > first + 1 {
                    chances.push(self.weight(end - 1..end) / self.weight(first..end));
                }
                let lengths = (1..=(end - first).trailing_zeros()).map(|power| 1 << power);
                if let Some(turn) = lengths
                    .into_iter()
                    .find_map(|length: usize| self.turn(end - length..end))
                {
                    return (Stop::SubtreeTurned(turn), end - 1, drawn, chances);
                }
            }
            let ratio = self.weight(first..2 * first) / self.weight(0..first);
            chances.push(ratio);
            drawn = if ratio >= 1.0 { first } else { drawn };
            if let Some(turn) = self.turn(0..2 * first) {
                return (Stop::Turned(turn), 2 * first - 1, drawn, chances);
            }
        }
        (Stop::MaxDepth, self.0.len() - 1, drawn, chances)
    }
}

#[test]
fn nuts_stops_selects_and_reports_as_its_definition_says() {
    let mut target = normals(&[(0.0, 1.0), (0.0, 0.6), (0.0, 1.7)]);
    let mut stops = std::collections::HashSet::new();
    for (index, mut rng) in streams(5).take(1000).enumerate() {
        let [position, momentum] = [(); 2].map(|()| [(); 3].map(|()| standard_normal(&mut rng)));
        let mut point = Point::new(&mut target, &position, true).unwrap();
        let step_size = 0.05 + 0.001 * index as f64;
        let orbit = Orbit::new(&mut target, &point, momentum.into(), step_size);
        let (expected, last, drawn, chances) = orbit.follow();

        let nuts = Nuts::new(step_size).unwrap().with_max_depth(MAX_DEPTH);
        let mut nuts = nuts.unwrap().with_refinement(Refinement::NONE);
        let mut choices = Reluctant::default();
        let (step, stop) = nuts.step_with(&mut target, &mut point, &momentum, &mut choices);
        assert_eq!((stop, step.leapfrog_count as usize), (expected, last));
        let dropped = u32::from(matches!(stop, Stop::SubtreeTurned(_)));
        assert_eq!(step.tree_depth, last.ilog2() + 1 - dropped);
        assert_eq!(step.log_density, target.log_density(&point.position));
        assert!(!step.divergent && !step.zero_density);
        assert_eq!(choices.0.len(), chances.len());
        let acceptances = (1..=last).map(|at| orbit.weight(at..at + 1).min(1.0));
        let reported = [
            (step.accept_stat, acceptances.sum::<f64>() / last as f64),
            (step.energy, orbit.0[drawn].1),
        ];
        for (actual, expected) in choices.0.into_iter().zip(chances).chain(reported) {
            assert!((actual / expected - 1.0).abs() < 1e-10, "{index}");
        }
        stops.insert(stop);
    }
    assert_eq!(stops.len(), 7, "{stops:?}");
}
