//! Rank normalisation: each draw becomes the normal score of its rank among all the draws.

use std::cell::RefCell;
use std::hint::select_unpredictable;

use drawmill_math::special::normal_quantile;

use crate::draws::range;
use crate::order::Order;

thread_local! {
    /// The scores for the last number of draws seen, which all variables of a fit share.
    static SCORES: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// The normal score of each of some finite `values`, of which there must be at least one.
pub fn rank_normalised(values: &[f64]) -> Vec<f64> {
    let (least, greatest) = range(values);
    normal_scores(&Order::new(values, least, greatest))
}

/// The normal score of each draw, at the draw's own place. Tied draws share their mean rank.
pub(crate) fn normal_scores(order: &Order) -> Vec<f64> {
    let Order { values, places } = order;
    let count = values.len();
    // A pass each way finds where each run of ties starts and ends, with no branch to mispredict.
    let (mut first, mut before) = (0, f64::NAN);
    let first_of_run = |(index, &value): (usize, &f64)| {
        first = select_unpredictable(value == before, first, index as u32);
        before = value;
        first
    };
    let firsts: Vec<u32> = values.iter().enumerate().map(first_of_run).collect();
    let mut normalised = vec![0.0; count];
    SCORES.with_borrow_mut(|scores| {
        if scores.len() != 2 * count - 1 {
            *scores = scores_by_half_rank(count);
        }
        let (mut last, mut run) = (0, u32::MAX);
        for (index, (&first, &place)) in firsts.iter().zip(places).enumerate().rev() {
            last = select_unpredictable(first == run, last, index);
            run = first;
            normalised[place as usize] = scores[first as usize + last];
        }
    });
    normalised
}

/// Blom's scores for the ranks 1, 1.5, 2, ..., `count`.
fn scores_by_half_rank(count: usize) -> Vec<f64> {
    let mut scores = vec![0.0; 2 * count - 1];
    for index in 0..count - 1 {
        let rank = 1.0 + 0.5 * index as f64;
        let score = normal_quantile((rank - 0.375) / (count as f64 + 0.25));
        scores[index] = score;
        scores[2 * count - 2 - index] = -score;
    }
    scores
}
