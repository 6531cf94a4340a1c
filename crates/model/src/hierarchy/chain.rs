//! The posterior of a Markov chain's innovations, by an information filter that runs backwards.
//!
//! Each state's curvature and pull gather those of all later states. Given the state before, an
//! innovation is then like the lone effect of any other site.

use super::tie::{following, previous};
use super::whitening::Separate;
use crate::column::recurrence;
use crate::{Expr, Operation, Scratch};

pub(super) struct Chain {
    slopes: Expr,
    drifts: Expr,
    widths: Expr,
    /// The posterior of each innovation, were the state before it zero.
    innovations: Separate,
    /// How much each unit of that state takes from the innovation's tilt.
    drags: Expr,
}

impl Chain {
    /// For states `x[t] = slopes[t] x[t - 1] + drifts[t] + widths[t] w[t]`, under the log
    /// likelihood `-curvatures x² / 2 + pulls x`.
    pub fn new(slopes: &Expr, [drifts, widths, curvatures, pulls]: [&Expr; 4]) -> Self {
        let len = slopes.len();
        let inputs = [curvatures, &slopes.square(), &widths.square()];
        let gathered = Expr::apply(Gather, &inputs.map(|input| input.broadcast(len)), len);
        let precision = 1.0 + &gathered * widths.square();
        let pulls = pulls - drifts.weight(&gathered);
        let passed = following(&(slopes * (1.0 / &precision)));
        Self {
            innovations: Separate {
                tilt: widths * recurrence(&passed, &pulls.broadcast(len), true),
                precision,
            },
            drags: widths * gathered * slopes,
            slopes: slopes.clone(),
            drifts: drifts.clone(),
            widths: widths.clone(),
        }
    }

    pub fn states(&self, mapped: &Expr) -> Expr {
        let (alone, _) = self.innovations.forward(mapped);
        let slopes = &self.slopes * (1.0 / &self.innovations.precision);
        recurrence(&slopes, &(&self.drifts + &self.widths * alone), false)
    }

    pub fn forward(&self, mapped: &Expr) -> (Expr, Expr) {
        let (alone, log_spread) = self.innovations.forward(mapped);
        (alone - self.dragged(&self.states(mapped)), log_spread)
    }

    pub fn backward(&self, standardized: &Expr) -> Expr {
        let innovations = &self.drifts + &self.widths * standardized;
        let states = recurrence(&self.slopes, &innovations, false);
        (self.innovations).backward(&(standardized + self.dragged(&states)))
    }

    /// How far the state before it moves each innovation's mean.
    fn dragged(&self, states: &Expr) -> Expr {
        &self.drags * (1.0 / &self.innovations.precision) * previous(states)
    }
}

/// `j[t - 1] = h[t - 1] + r[t] j[t] / (1 + v[t] j[t])`, from the curvatures `h`, the squared slopes
/// `r` and the squared widths `v`.
struct Gather;

impl Operation for Gather {
    fn name(&self) -> &str {
        "information filter"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([0; 4])
    }

    fn cost_of_entry(&self) -> Option<usize> {
        Some(20)
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let steps = (inputs[0].iter().zip(inputs[1])).zip(inputs[2]);
        let mut passed = 0.0;
        for (gathered, ((curvature, slope), width)) in output.iter_mut().zip(steps).rev() {
            *gathered = curvature + passed;
            passed = slope * *gathered / (1.0 + width * *gathered);
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let variances = 1.0 / (1.0 + output * &inputs[2]);
        let totals = recurrence(&(&inputs[1] * variances.square()), adjoint, false);
        let kept = output * variances;
        let of_slopes = previous(&totals) * &kept;
        let of_widths = -(&of_slopes * &inputs[1] * kept);
        vec![totals, of_slopes, of_widths]
    }
}
