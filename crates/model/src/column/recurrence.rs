//! First-order linear recurrences, such as an autoregression or exponential smoothing.

use std::any::Any;

use drawmill_math::lanes::{Instructions, Kernel, Vector};

use super::scan::Scan;
use crate::expr::Kind;
use crate::{Expr, Operation, Scratch};

/// The steps that are taken as one. Four hide the latency of a fused multiply-add.
const STRIDE: usize = 4;

/// `x[t] = slopes[t] * x[t - 1] + inputs[t]`, or the same from `x[t + 1]` if `backwards`. The entry
/// that comes first is its input, and its slope is ignored. One slope stands for all.
pub(crate) fn recurrence(slopes: &Expr, inputs: &Expr, backwards: bool) -> Expr {
    let (len, first) = (inputs.len(), usize::from(!backwards));
    if len <= 1 {
        return inputs.clone();
    }
    let links = slopes.broadcast(len).slice(first..first + len - 1);
    let operation = Recurrence {
        backwards,
        ..Recurrence::default()
    };
    operation.of(&links, inputs, &1.0.into())
}

/// Forward [`recurrence`]s end to end, from the `links` between neighbours, which are the slopes
/// after the first. Where the constant `joined` is zero the link must be too, and no NaN passes.
pub(crate) fn recurrences(links: &Expr, inputs: &Expr, joined: &Expr) -> Expr {
    Recurrence::default().of(links, inputs, joined)
}

/// The slopes and the inputs of a forward [`recurrence`], which a cumulative sum also is.
pub(crate) fn as_recurrence(expr: &Expr) -> Option<(Expr, Expr)> {
    let Kind::Operation(operation) = expr.kind()? else {
        return None;
    };
    let operation: &dyn Any = &**operation;
    match expr.arguments() {
        [inputs] => Some((
            operation.downcast_ref::<Scan>()?.slopes(expr.len())?,
            inputs.clone(),
        )),
        _ if operation.downcast_ref::<Recurrence>()?.backwards => None,
        [link, inputs, _] if link.len() == 1 => Some((link.clone(), inputs.clone())),
        [links, inputs, _] => Some((Expr::concat([0.0.into(), links.clone()]), inputs.clone())),
        _ => None,
    }
}

/// Takes the links, which are the slopes between neighbours, then the inputs, and whether each pair
/// of neighbours is joined at all. So its transpose is itself the other way.
#[derive(Clone, Copy, Default)]
struct Recurrence {
    backwards: bool,
    /// Whether a state of zero passes on zero whatever the link, as in [`Expr::weight`].
    of_adjoints: bool,
}

impl Recurrence {
    fn of(self, links: &Expr, inputs: &Expr, joined: &Expr) -> Expr {
        let [links, joined] = [links, joined].map(|it| it.repeated().unwrap_or_else(|| it.clone()));
        Expr::apply(self, &[links, inputs.clone(), joined], inputs.len())
    }
}

impl Operation for Recurrence {
    fn name(&self) -> &str {
        "recurrence"
    }

    fn cost_of_entry(&self) -> Option<usize> {
        Some(2)
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.backwards.into(), self.of_adjoints.into(), 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        Instructions::best().run(Run {
            operation: *self,
            links: inputs[0],
            inputs: inputs[1],
            joined: inputs[2],
            states: output,
        });
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let transpose = Self {
            backwards: !self.backwards,
            of_adjoints: true,
        };
        let (links, len) = (&inputs[0], output.len());
        let in_inputs = transpose.of(links, adjoint, &inputs[2]);
        let (from, to) = match self.backwards {
            true => (1..len, 0..len - 1),
            false => (0..len - 1, 1..len),
        };
        let in_links = in_inputs.slice(to).weight(output.slice(from));
        match links.len() {
            1 => vec![in_links.sum(), in_inputs, Expr::default()],
            _ => vec![in_links, in_inputs, Expr::default()],
        }
    }
}

struct Run<'a> {
    operation: Recurrence,
    links: &'a [f64],
    inputs: &'a [f64],
    joined: &'a [f64],
    states: &'a mut [f64],
}

impl Kernel for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, _: V) {
        match (self.operation.backwards, self.links) {
            (false, &[link]) => self.sweep::<false>(|_| link, |_| [link; STRIDE]),
            (true, &[link]) => self.sweep::<true>(|_| link, |_| [link; STRIDE]),
            (false, links) => self.sweep::<false>(|at| links[at], |at| stride(links, at)),
            (true, links) => self.sweep::<true>(|at| links[at], |at| stride(links, at)),
        }
    }
}

#[inline(always)]
fn stride(column: &[f64], start: usize) -> [f64; STRIDE] {
    std::array::from_fn(|offset| column[start..start + STRIDE][offset])
}

impl Run<'_> {
    /// Only the last state of each stride is on the chain, so the processor overlaps the others.
    #[inline(always)]
    fn sweep<const BACKWARDS: bool>(
        self,
        link: impl Fn(usize) -> f64,
        links: impl Fn(usize) -> [f64; STRIDE],
    ) {
        let steps = self.inputs.len() - 1;
        let (first, rest) = match BACKWARDS {
            true => (steps, 0..steps),
            false => (0, 1..steps + 1),
        };
        let start = self.inputs[first];
        self.states[first] = start;
        let (inputs, states) = (&self.inputs[rest.clone()], &mut self.states[rest]);
        // Where `count` of `len` things lie, after `done` of them.
        let place = |done: usize, count: usize, len: usize| match BACKWARDS {
            true => len - done - count,
            false => done,
        };

        let (mut state, mut done) = (start, 0);
        while done + STRIDE <= steps {
            let at = place(done, STRIDE, steps);
            let (links, inputs) = (links(at), stride(inputs, at));
            let states = &mut states[at..at + STRIDE];
            let [mut here, later @ ..]: [usize; STRIDE] =
                std::array::from_fn(|step| place(step, 1, STRIDE));
            let (mut slope, mut input, mut inner) = (links[here], inputs[here], state);
            for next in later {
                inner = links[here].mul_add(inner, inputs[here]);
                states[here] = inner;
                slope *= links[next];
                input = links[next].mul_add(input, inputs[next]);
                here = next;
            }
            state = slope.mul_add(state, input);
            states[here] = state;
            done += STRIDE;
        }
        // A product of links may overflow where no state does. What is not finite stays so.
        if !state.is_finite() {
            (state, done) = (start, 0);
        }
        for at in (done..steps).map(|done| place(done, 1, steps)) {
            let is_start = self.joined[at.min(self.joined.len() - 1)] == 0.0;
            state = match is_start || (self.operation.of_adjoints && state == 0.0) {
                true => inputs[at],
                false => link(at).mul_add(state, inputs[at]),
            };
            states[at] = state;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::running_sums;
    use crate::{evaluate, gradient};

    fn by_steps(slopes: &[f64], inputs: &[f64], backwards: bool) -> Vec<f64> {
        let mut states = inputs.to_vec();
        for step in 1..inputs.len() {
            let (from, to) = match backwards {
                true => (inputs.len() - step, inputs.len() - step - 1),
                false => (step - 1, step),
            };
            states[to] += slopes[to % slopes.len()] * states[from];
        }
        states
    }

    fn waves(len: usize, rate: f64) -> Vec<f64> {
        (1..=len).map(|at| libm::sin(rate * at as f64)).collect()
    }

    #[test]
    fn values_follow_the_steps_and_gradients_their_differences() {
        for (len, backwards) in (1..15).flat_map(|len| [(len, false), (len, true)]) {
            for count in [1, len] {
                let x = Expr::variable(count + len);
                let states = recurrence(&x.slice(0..count), &x.slice(count..x.len()), backwards);
                let slopes = gradient(&states.square(), std::slice::from_ref(&x)).remove(0);
                let point = waves(x.len(), 2.3);
                let got = evaluate(&[states, slopes], &[(&x, &point)]).unwrap();
                let moved = |at: usize, step: f64| {
                    let mut point = point.clone();
                    point[at] += step;
                    by_steps(&point[..count], &point[count..], backwards)
                };
                for (got, want) in got[0].iter().zip(moved(0, 0.0)) {
                    assert!((got - want).abs() < 1e-14, "{got}, not {want}");
                }
                for (at, got) in got[1].iter().enumerate() {
                    let total = |step| moved(at, step).iter().map(|x| x * x).sum::<f64>();
                    let want = (total(1e-6) - total(-1e-6)) / 2e-6;
                    assert!((got - want).abs() < 1e-7, "{got}, not {want}");
                }
            }
        }
    }

    #[test]
    fn neither_the_first_slope_nor_a_product_of_slopes_spoils_a_state() {
        let slopes = Expr::from([f64::NAN, 1e200, 1e200, 1e200, 1e200, 2.0]);
        let inputs = Expr::from([0.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
        let want = [0.0, 0.0, 0.0, 0.0, 1.0, 3.0];
        assert_eq!(recurrence(&slopes, &inputs, false).values().unwrap(), want);
        let mirrored = recurrence(&slopes.reverse(), &inputs.reverse(), true);
        assert_eq!(mirrored.reverse().values().unwrap(), want);
    }

    #[test]
    fn a_state_that_is_not_used_does_not_spoil_the_gradient() {
        let x = Expr::variable(6);
        let slopes = Expr::from([0.0, 2.0, 3.0, f64::NAN, 1.0, 1.0]);
        let third = recurrence(&slopes, &x, false).at(2);
        let slopes = gradient(&third, std::slice::from_ref(&x));
        let got = evaluate(&slopes, &[(&x, &[1.0; 6])]).unwrap();
        assert_eq!(got, [[6.0, 3.0, 1.0, 0.0, 0.0, 0.0]]);
    }

    #[test]
    fn forward_recurrences_and_cumulative_sums_are_recognised() {
        let (x, point) = (Expr::variable(6), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let forwards = [
            recurrence(&x.at(1), &x, false),
            recurrence(&x, &x, false),
            x.cumulative_sum(),
            running_sums(&x, &[1, 2], false),
        ];
        for expr in forwards {
            let (slopes, inputs) = as_recurrence(&expr).unwrap();
            let got = evaluate(&[expr, slopes, inputs], &[(&x, &point)]).unwrap();
            assert_eq!(got[0], by_steps(&got[1], &got[2], false));
        }
        for other in [recurrence(&x, &x, true), running_sums(&x, &[6], true), x] {
            assert!(as_recurrence(&other).is_none());
        }
    }
}
