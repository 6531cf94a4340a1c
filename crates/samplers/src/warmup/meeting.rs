//! What the chains decide together at the end of a stage.

use super::fisher::{self, Budget, Fit};
use super::history::{History, Tally};
use super::step_size::StepSize;
use super::window::{Window, chains_agree, fisher_divergence, has_drifted};
use super::{Family, Method, Tuning, Warmup, covariance};
use crate::cost::Costs;
use crate::run::Chain;
use crate::{Metric, Sampler, Settings};

/// A posterior is nearly normal below this Fisher divergence a coordinate.
const NEAR_NORMAL_DIVERGENCE: f64 = 0.15;

/// It must also have no coordinate whose variance the metric understates by more than this, since
/// a quarter turn would not cross it.
const NEAR_NORMAL_WIDTH: f64 = 2.0;

/// Below this divergence a coordinate, a few dozen points pin the metric down.
const PLAINLY_NORMAL_DIVERGENCE: f64 = 0.05;

/// The metric has stopped improving if the old one's divergence is at most this multiple of the
/// new one's, plus [`DIVERGENCE_NOISE`] a coordinate.
const IMPROVEMENT: f64 = 1.5;

/// A difference in divergence a coordinate that is too small to change the cost of a draw.
const DIVERGENCE_NOISE: f64 = 0.05;

/// Nor is it steady if a variance changed by more than this factor, which chance seldom brings.
const LIKE_VARIANCES: f64 = 6.0;

/// A fit may cost as much as this many draws a chain, beyond what its stage cost.
const FIT_DRAWS: f64 = 50.0;

/// If more than this share of transitions meet an edge of the support, the edges shape the
/// posterior, and gradients know nothing of them.
const EDGE_SHARE: f64 = 0.05;

/// The acceptances that are tried in turn while the last stage has divergences.
const CAUTIOUS_ACCEPTANCES: [f64; 2] = [0.9, 0.97];

impl Warmup {
    /// Ends a stage. Returns the tuning if it was the last.
    pub fn meet(&mut self, settings: &Settings, chains: &mut [Chain]) -> Option<Tuning> {
        let (mut tally, mut pilot) = (Tally::default(), Tally::default());
        for chain in chains.iter_mut() {
            tally = tally.plus(std::mem::take(&mut chain.notes.tally));
            pilot = pilot.plus(std::mem::take(&mut chain.notes.pilot));
            chain.notes.searched = false;
            chain.notes.step.loosen();
        }
        (self.steps, self.search) = (tally.mean_steps(), false);
        if self.calendar.fitting {
            self.refit(settings, chains, &tally);
            self.calendar.turn(self.settled);
            None
        } else if let Some(target) = self.more_caution(settings, &tally) {
            self.target_acceptance = target;
            self.calendar.turn(true);
            None
        } else {
            Some(self.freeze(settings, chains, &tally, &pilot))
        }
    }

    /// Fits a new metric and weighs the evidence that warm-up can end.
    fn refit(&mut self, settings: &Settings, chains: &mut [Chain], tally: &Tally) {
        let (window, agree) = self.pool(chains);
        let at_edges = tally.zero_densities as f64 > EDGE_SHARE * tally.transitions as f64;
        let (mut steady, mut plainly_normal) = (true, false);
        self.near_normal = false;
        let metric = if self.family == Family::Walk || at_edges {
            covariance::fit(&window, &self.metric)
        } else {
            fisher::fit(&window, &self.metric, self.budget(settings, tally)).map(|fit| {
                steady = self.is_steady(&fit, chains);
                plainly_normal = is_normal(&fit, &window, PLAINLY_NORMAL_DIVERGENCE);
                self.near_normal = is_normal(&fit, &window, NEAR_NORMAL_DIVERGENCE);
                self.searched = fit.searched;
                fit.metric
            })
        };
        steady &= (metric.as_ref()).is_some_and(|metric| have_like_scales(metric, &self.metric));
        let changed = metric.is_some_and(|metric| self.change_metric(metric, chains));
        self.near_normal &= changed;
        self.settled = changed && agree && steady && self.calendar.is_ripe(plainly_normal);
        self.search = changed && !(steady && agree);
    }

    /// The points of this stage, with those of the one before unless the chains were still on their
    /// way then, and whether the chains agree on them. Only this stage's points are kept.
    fn pool(&self, chains: &mut [Chain]) -> (Window, bool) {
        let dimension = self.metric.dimension();
        let recent = self.calendar.length / self.calendar.stride(dimension, chains.len());
        let keep_recent = |chains: &mut [Chain]| {
            for chain in chains {
                chain.notes.history.keep_last(recent, dimension);
            }
        };
        if self.calendar.index == 1 || has_drifted(&histories(chains), recent) {
            keep_recent(chains);
        }
        let agree = chains_agree(dimension, &histories(chains));
        let window = Window::new(dimension, &histories(chains));
        keep_recent(chains);
        (window, agree)
    }

    fn budget(&self, settings: &Settings, tally: &Tally) -> Budget {
        let costs = Costs::new(self.metric.dimension(), settings.gradient_cost);
        let transitions = tally.transitions as f64 + FIT_DRAWS * settings.chains as f64;
        Budget {
            costs,
            operations: transitions * self.steps * costs.step(self.metric.kind()),
            searched: self.searched,
        }
    }

    /// Whether the present metric did about as well on the last chain's new points as `fit` does.
    fn is_steady(&self, fit: &Fit, chains: &[Chain]) -> bool {
        let history = &chains[chains.len() - 1].notes.history;
        let present = fisher_divergence(&self.metric, &history.positions, &history.gradients);
        let noise = DIVERGENCE_NOISE * self.metric.dimension() as f64;
        !fit.starved && present <= IMPROVEMENT * fit.divergence + noise
    }

    /// A higher target acceptance to repeat the last stage with, if it had divergences.
    fn more_caution(&self, settings: &Settings, tally: &Tally) -> Option<f64> {
        let free = self.calendar.is_open() && settings.target_acceptance.is_none();
        let needed = self.family == Family::Gradient && tally.divergences > 0;
        let mut targets = CAUTIOUS_ACCEPTANCES.into_iter();
        targets.find(|&target| free && needed && target > self.target_acceptance)
    }

    fn freeze(
        &self,
        settings: &Settings,
        chains: &mut [Chain],
        tally: &Tally,
        pilot: &Tally,
    ) -> Tuning {
        let warmup_iterations = self.calendar.elapsed + self.calendar.length;
        let step_size = (settings.step_size.filter(|_| warmup_iterations == 0))
            .unwrap_or_else(|| StepSize::pooled(chains.iter().map(|chain| &chain.notes.step)));
        let method = match (self.family, settings.sampler) {
            (Family::Custom, _) => Method::Custom,
            (Family::Walk, _) => Method::Metropolis,
            (Family::Gradient, Sampler::Hmc) => Method::hmc(tally, step_size, settings.max_depth),
            (Family::Gradient, _) => Method::fastest(tally, pilot),
        };
        for chain in chains {
            chain.notes.history = History::default();
        }
        Tuning {
            method,
            step_size,
            metric: self.metric.clone(),
            warmup_iterations,
            settled: self.settled,
            expected_steps: method.expected_steps(tally),
        }
    }
}

fn histories(chains: &[Chain]) -> Vec<&History> {
    chains.iter().map(|chain| &chain.notes.history).collect()
}

fn have_like_scales(new: &Metric, old: &Metric) -> bool {
    let mut pairs = new.variances().into_iter().zip(old.variances());
    pairs.all(|(new, old)| new.max(old) <= LIKE_VARIANCES * new.min(old))
}

fn is_normal(fit: &Fit, window: &Window, limit: f64) -> bool {
    let mut variances = (window.positions.variances().into_iter()).zip(fit.metric.variances());
    fit.divergence <= limit * window.dimension as f64
        && variances.all(|(seen, assumed)| seen <= NEAR_NORMAL_WIDTH * assumed)
}
