//! Checks without randomness: the integrators' geometry, and the balance of NUTS on an orbit.

use std::collections::HashMap;

use drawmill_model::LogDensity;
use rand::RngExt;

use super::integrator::{Halt, Integrator, State, Step};
use super::{Nuts, Point, Refinement, Stop, UTurn};
use crate::{ChainRng, Choices, standard_normal, streams};

/// A skewed coordinate that sets the scale of a second, and a third that may have an edge.
struct Terrain {
    stiffness: f64,
    edge: f64,
}

const SMOOTH: Terrain = Terrain {
    stiffness: 2.0,
    edge: f64::NEG_INFINITY,
};

impl LogDensity for Terrain {
    fn dimension(&self) -> usize {
        3
    }

    fn log_density(&mut self, x: &[f64]) -> f64 {
        self.log_density_and_gradient(x, &mut [0.0; 3]).unwrap()
    }

    fn log_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let precision = libm::exp(x[0]);
        let tension = precision * (1.0 + 0.5 * x[1] * x[1]);
        gradient.copy_from_slice(&[2.0 - tension, -precision * x[1], -self.stiffness * x[2]]);
        let height = 2.0 * x[0] - tension - 0.5 * self.stiffness * x[2] * x[2];
        Some(if x[2] < self.edge { f64::NAN } else { height })
    }
}

/// The state with three positions and then three momenta.
fn state_at(density: &mut Terrain, phase: &[f64]) -> State {
    let mut state = State::default();
    state.resize(3);
    state.momentum.copy_from_slice(&phase[3..]);
    state.place(&Point::new(density, &phase[..3], true).unwrap());
    state
}

fn random_phase(rng: &mut ChainRng) -> [f64; 6] {
    let mut phase: [f64; 6] = std::array::from_fn(|_| standard_normal(rng));
    phase[2] = 0.3 * phase[2].abs();
    phase
}

fn phase_of(state: &State) -> Vec<f64> {
    [&state.point.position[..], &state.momentum].concat()
}

fn distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| (a - b).abs()).sum()
}

fn advance(
    density: &mut Terrain,
    refinement: Refinement,
    step: Step,
    from: &State,
) -> Result<(State, u32), Halt> {
    let (mut integrator, mut to) = (Integrator::default(), from.clone());
    integrator.refinement = refinement;
    let level = integrator.advance(density, step, from, &mut to)?;
    Ok((to, level))
}

/// The end of `count` plain steps on the smooth terrain.
fn travel(step: Step, count: usize, phase: &[f64]) -> State {
    let density = &mut { SMOOTH };
    (0..count).fold(state_at(density, phase), |state, _| {
        advance(density, Refinement::NONE, step, &state).unwrap().0
    })
}

const STEPS: [fn(f64) -> Step; 2] = [Step::straight, Step::rotation];

#[test]
fn every_step_that_stands_is_retraced_at_the_same_level() {
    let (density, refinement) = (&mut { SMOOTH }, Refinement::new(6, 0.1).unwrap());
    for step in STEPS {
        let (mut refined, mut refused) = (0, 0);
        for mut rng in streams(1).take(500) {
            let from = state_at(density, &random_phase(&mut rng));
            let Ok((to, level)) = advance(density, refinement, step(0.9), &from) else {
                refused += 1;
                continue;
            };
            let (back, level_back) = advance(density, refinement, step(-0.9), &to).unwrap();
            assert_eq!(level_back, level);
            assert!(distance(&phase_of(&back), &phase_of(&from)) < 1e-11);
            refined += usize::from(level > 1);
        }
        assert!(refined > 20 && refused > 20, "{refined} and {refused}");
    }
}

#[test]
fn steps_preserve_volume() {
    const NUDGE: f64 = 1e-6;
    for (step, mut rng) in STEPS.into_iter().cycle().zip(streams(2)).take(40) {
        let phase = random_phase(&mut rng);
        let end = |column: usize, nudge: f64| {
            let mut nudged = phase;
            nudged[column] += nudge;
            phase_of(&travel(step(0.2), 4, &nudged))
        };
        let jacobian = nalgebra::Matrix6::from_fn(|row, column| {
            (end(column, NUDGE)[row] - end(column, -NUDGE)[row]) / (2.0 * NUDGE)
        });
        assert!((jacobian.determinant() - 1.0).abs() < 1e-7);
    }
}

#[test]
fn halving_the_step_quarters_the_energy_error() {
    for (step, mut rng) in STEPS.into_iter().cycle().zip(streams(3)).take(40) {
        let phase = random_phase(&mut rng);
        let initial = travel(step(1.0), 0, &phase).energy;
        let error = |count: usize| travel(step(0.5 / count as f64), count, &phase).energy - initial;
        let ratio = error(200) / error(400);
        assert!((ratio - 4.0).abs() < 0.01, "{ratio}");
    }
}

/// Walks the tree of a kernel's coin tosses, one branch each time that the kernel is run.
#[derive(Default)]
struct Branches {
    tosses: Vec<bool>,
    used: usize,
    probability: f64,
}

impl Choices for Branches {
    fn coin(&mut self, probability: f64) -> bool {
        if !(probability > 0.0 && probability < 1.0) {
            return probability >= 1.0;
        }
        if self.used == self.tosses.len() {
            self.tosses.push(true);
        }
        let heads = self.tosses[self.used];
        self.used += 1;
        self.probability *= if heads {
            probability
        } else {
            1.0 - probability
        };
        heads
    }
}

impl Branches {
    fn for_each(mut visit: impl FnMut(&mut Self)) {
        let mut branches = Self::default();
        loop {
            (branches.used, branches.probability) = (0, 1.0);
            visit(&mut branches);
            let Some(last_heads) = branches.tosses.iter().rposition(|&heads| heads) else {
                return;
            };
            branches.tosses.truncate(last_heads);
            branches.tosses.push(false);
        }
    }
}

/// One orbit and a kernel to run on it.
struct Trial {
    density: Terrain,
    step_size: f64,
    depth: u32,
    refinement: Refinement,
    center: State,
}

impl Trial {
    fn random(index: usize, rng: &mut ChainRng) -> Self {
        let mut density = Terrain {
            stiffness: libm::exp(rng.random_range(-1.0..2.5)),
            edge: [-0.7, f64::NEG_INFINITY][usize::from(!index.is_multiple_of(5))],
        };
        Self {
            center: state_at(&mut density, &random_phase(rng)),
            density,
            step_size: rng.random_range(0.25..1.2),
            depth: if index.is_multiple_of(7) { 2 } else { 3 },
            refinement: [Refinement::NONE, Refinement::new(5, 0.5).unwrap()][index % 2],
        }
    }

    /// Every state from which the kernel could reach the center.
    fn orbit(&mut self) -> Vec<State> {
        let mut states = vec![self.center.clone()];
        for step in [self.step_size, -self.step_size].map(Step::straight) {
            let mut tip = self.center.clone();
            for _ in 1..1 << self.depth {
                let Ok((next, _)) = advance(&mut self.density, self.refinement, step, &tip) else {
                    break;
                };
                states.push(next.clone());
                tip = next;
            }
        }
        states
    }

    /// `sum_i w_i P(i -> center) / w_center`, which is 1 for an exact kernel.
    fn inflow(&mut self, stops: &mut HashMap<Stop, usize>) -> f64 {
        let nuts = Nuts::new(self.step_size).unwrap();
        let nuts = nuts.with_refinement(self.refinement);
        let mut nuts = nuts.with_max_depth(self.depth).unwrap();
        let mut inflow = 0.0;
        for start in self.orbit() {
            let weight = libm::exp(self.center.energy - start.energy);
            let mut point = start.point.clone();
            Branches::for_each(|branches| {
                point.copy_from(&start.point);
                let (_, stop) =
                    nuts.step_with(&mut self.density, &mut point, &start.momentum, branches);
                *stops.entry(stop).or_default() += 1;
                if distance(&point.position, &self.center.point.position) < 1e-7 {
                    inflow += weight * branches.probability;
                }
            });
        }
        inflow
    }
}

#[test]
fn nuts_is_in_exact_balance_on_orbits_where_every_stop_rule_fires() {
    let mut stops = HashMap::new();
    for (index, mut rng) in streams(4).take(600).enumerate() {
        let inflow = Trial::random(index, &mut rng).inflow(&mut stops);
        assert!((inflow - 1.0).abs() < 1e-12, "orbit {index}: {inflow}");
    }
    let turns = [UTurn::Whole, UTurn::OlderSide, UTurn::NewerSide];
    let halts = [Stop::Divergence, Stop::ZeroDensity, Stop::Irreversible];
    let all = (turns.map(Stop::Turned).into_iter())
        .chain(turns.map(Stop::SubtreeTurned))
        .chain(halts)
        .chain([Stop::MaxDepth]);
    for stop in all {
        assert!(stops.get(&stop) >= Some(&20), "{stop:?} in {stops:?}");
    }
}
